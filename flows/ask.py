"""The ask flow."""

from functools import partial
from pathlib import Path
from typing import Annotated

from prefect import flow
from pydantic import Field

from datavet.answering.agents.team import load_team
from datavet.answering.answer import Answer
from datavet.answering.asking import Asking, check_question, checked_inputs
from datavet.answering.options import HELP
from datavet.answering.outputs import Outcome, failure_files
from datavet.answering.saved import Inputs, read_answer
from datavet.errors import cause_of
from datavet.tables.options import read_options
from datavet.text.formatting import counted
from datavet.text.translation import Language, _, use_language
from flows.parameters import (
    AnyPath,
    DatabaseTable,
    DateOrder,
    Decimal,
    Encoding,
    Fresh,
    HeaderLine,
    MaxCost,
    Model,
    Out,
    Query,
    Separator,
    Sheet,
    Unmask,
)
from tasks import artifacts
from tasks.answering import TaskStages
from tasks.reporting import progress
from tasks.results import RunResult, conclude
from tasks.run_context import Run, running, shown_in_prefect
from tasks.run_names import run_name
from tasks.tables import location_of

PageLanguage = Annotated[Language, Field(description=HELP["language"])]


class AskRun(RunResult):
    answer: Answer
    forced: bool
    cached: bool = False

    @property
    def summary(self) -> str:
        if self.answer.source == "none":
            return _("The agent says that the files cannot answer this.")
        return _("The answer has {rows}.", rows=counted(len(self.answer.rows), "row"))


@flow(name="ask", flow_run_name=run_name("question"), persist_result=False)
@shown_in_prefect
def ask(
    question: Annotated[str, Field(description="The question, in your words.")],
    paths: Annotated[list[AnyPath] | None, Field(description=HELP["paths"])] = None,
    out: Out = None,
    model: Model = None,
    max_cost: MaxCost = None,
    fresh: Fresh = False,
    unmask: Unmask = None,
    after: Annotated[AnyPath | None, Field(description=HELP["after"])] = None,
    votes: Annotated[int, Field(description=HELP["votes"], ge=1)] = 1,
    language: PageLanguage = "en",
    sheet: Sheet = None,
    separator: Separator = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    date_order: DateOrder = None,
    header_line: HeaderLine = None,
    table: DatabaseTable = None,
    query: Query = None,
    read: Annotated[list[str] | None, Field(description=HELP["read"])] = None,
) -> AskRun:
    """Answer a question over tables, databases and documents, with the query that produced the answer."""
    with use_language(language):
        check_question(question, votes)
        reading = read_options(sheet, separator, encoding, decimal, date_order, header_line, table, query)
        given = Inputs(paths=places(paths), reading=reading, read=tuple(read or ()))
        earlier = read_answer(Path(after)) if after else None
        checked_inputs(given, earlier)
        with running("ask", question, out, model, max_cost, fresh) as run:
            team = load_team(model, run.meter, unmask=unmask or ())
            asking = Asking.open(given, earlier, TaskStages(run))
            run.record.sources += [*asking.sources.locations, *([Path(after)] if after else [])]
            run.describe(asking.sources.hashes, **asking.settings(question, team, after=after, votes=votes))
            try:
                outcome = asking.ask(question, team, run.supervision, votes)
            except Exception as error:
                if run.supervision.transcripts:
                    reason = str(cause_of(error))
                    files = failure_files(question, run.supervision.transcripts, reason, asking.seconds)
                    run.publish("failed", files, error=reason)
                    progress(_("The steps so far are in {path}", path=run.folder / "trace.json"), detail=True)
                raise
            return published(run, outcome)


def places(paths: list[str] | None) -> tuple[str, ...]:
    """Return the paths and addresses of a parameter, which may hold no password."""
    return tuple(str(location_of(path)) for path in paths or ())


def published(run: Run, outcome: Outcome) -> AskRun:
    """Return the flow's result, after writing its folder and its artifacts."""
    saved, files = outcome.saved, outcome.files()
    run.publish("completed", files, **outcome.record)
    result = AskRun(**run.basics, notes=outcome.notes, answer=saved.answer, forced=saved.forced, cached=saved.cached)
    return conclude(result, partial(artifacts.show_answer, saved.answer, files.get("chart.svg")))
