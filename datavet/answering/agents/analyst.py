"""One invocation of the analyst agent."""

import math
from collections.abc import Callable
from functools import partial

from datavet.agents.runner import Job, Supervision, run_agent
from datavet.agents.tools.workspace import Workspace
from datavet.agents.transcript import Transcript
from datavet.answering.agents.briefing import briefing
from datavet.answering.agents.team import ANALYST, TOOLS_BY_AGENT, Team
from datavet.answering.agents.tool_context import AnalystToolContext, Answer
from datavet.answering.context.context_map import ContextMap
from datavet.answering.context.sources import Sources
from datavet.records import Record

MAX_BRIEFING_CHARS = 60_000


class Answered(Record):
    """The analyst's answer, and how it got there."""

    answer: Answer
    forced: bool
    transcript: Transcript


def analyse(
    question: str,
    sources: Sources,
    context: ContextMap,
    team: Team,
    supervision: Supervision,
    on_step: Callable[[Transcript], None] = lambda _: None,
    deadline: float = math.inf,
) -> Answered:
    """Return the analyst's answer to the question. Raises `NoAnswer` if it gives none within its limits."""
    from datavet.agents.loop import NoAnswer

    extracted = {f"{each.file}.txt": each.text.path for each in context.documents if each.file.lower().endswith(".pdf")}
    with Workspace(team.analyst, lambda _: context.catalog.path, extracted | sources.paths, deadline) as workspace:
        tool_context = AnalystToolContext(question, sources, context, workspace, team.extractor, supervision)

        def record_step(transcript: Transcript) -> None:
            tool_context.transcript = transcript
            on_step(transcript)

        first_message = partial(briefing, question, context, team.analyst.send_values)
        job = Job(
            TOOLS_BY_AGENT[ANALYST],
            tool_context,
            workspace,
            first_message,
            sources.key,
            record_step,
            MAX_BRIEFING_CHARS,
        )
        try:
            finished = run_agent(job, supervision)
            found, forced = finished.result, finished.forced
        except NoAnswer:
            # If the verifier sent an answer back and no step was left to confirm it, that answer stands.
            if not tool_context.doubted_answer:
                raise
            found, forced = tool_context.doubted_answer, True
    assert tool_context.transcript
    return Answered(answer=found, forced=forced, transcript=tool_context.transcript)
