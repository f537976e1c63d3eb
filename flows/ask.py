"""The ask flow."""

import time
from functools import partial
from pathlib import Path
from typing import Annotated

from prefect import flow
from pydantic import Field

from datavet.agents.definitions.loading import model_settings, warnings_of
from datavet.answering.agents.team import ANALYST, load_team
from datavet.answering.agents.tool_context import Answer
from datavet.answering.context.sources import gather
from datavet.answering.masks.lifting import check_unmask
from datavet.answering.outputs import answer_files, check_question, failure_files, file_warnings, prediction_notes
from datavet.answering.trace import remarks
from datavet.errors import cause_of
from datavet.text.formatting import counted, listed
from datavet.text.translation import _
from flows.parameters import AnyPath, Fresh, MaxCost, Model, Out, Unmask
from tasks import answering as tasks
from tasks import artifacts
from tasks.reporting import progress
from tasks.results import RunResult, conclude
from tasks.run_context import running, shown_in_prefect
from tasks.run_names import run_name


class AskRun(RunResult):
    answer: Answer
    forced: bool

    @property
    def summary(self) -> str:
        if self.answer.source == "none":
            return _("The agent says that the files cannot answer this.")
        return _("The answer has {rows}.", rows=counted(len(self.answer.rows), "row"))


@flow(name="ask", flow_run_name=run_name("question"), persist_result=False)
@shown_in_prefect
def ask(
    question: Annotated[str, Field(description="The question, in your words.")],
    paths: Annotated[list[AnyPath], Field(description="The files and folders that hold the answer.")],
    out: Out = None,
    model: Model = None,
    max_cost: MaxCost = None,
    fresh: Fresh = False,
    unmask: Unmask = None,
) -> AskRun:
    """Answer a question over tables, databases and documents, with the query that produced the answer."""
    started = time.monotonic()
    check_question(question, list(map(Path, paths)))
    with running("ask", question, out, model, max_cost, fresh) as run:
        team, sources = load_team(model, run.meter, unmask=unmask or ()), gather(list(map(Path, paths)))
        run.record.sources += sources.paths.values()
        run.describe(sources.hashes, question=question, models=model_settings(team.agents))
        run.record.content["decided_by"] = {ANALYST: team.analyst.model.name}
        context = tasks.mapped_once(sources)
        check_unmask(team.unmask, sources.paths, context)
        run.warn([*warnings_of(team.agents), *file_warnings(context)])
        try:
            answered = tasks.analyst_agent(question, sources, context, team, run.supervision)
        except Exception as error:
            reason = str(cause_of(error))
            files = failure_files(question, run.supervision.transcripts, reason, time.monotonic() - started)
            run.publish("failed", files, error=reason)
            progress(_("The steps so far are in {path}", path=run.folder / "trace.json"), detail=True)
            raise
        run.warn(remarks({"ungrounded": answered.answer.ungrounded, "forced": answered.forced}))
        notes = remarks({"doubts": answered.answer.doubts})
        notes += prediction_notes(answered.answer)
        if answered.masked:
            notes.append(_("The model saw stand-ins for the personal data in {names}.", names=listed(answered.masked)))
        files = answer_files(question, answered, time.monotonic() - started)
        run.publish("completed", files, unread=context.unread, masked=answered.masked, unmask=team.unmask, notes=notes)
        result = AskRun(**run.basics, notes=notes, answer=answered.answer, forced=answered.forced)
        return conclude(result, partial(artifacts.show_answer, answered.answer))
