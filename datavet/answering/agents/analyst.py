"""One invocation of the analyst agent."""

import math
from collections.abc import Callable
from functools import partial

from datavet.agents.runner import Job, Supervision, run_agent
from datavet.agents.tools.workspace import Workspace
from datavet.agents.transcript import Transcript
from datavet.answering.agents.briefing import briefing
from datavet.answering.agents.team import ANALYST, TOOLS_BY_AGENT, Team
from datavet.answering.agents.tool_context import Answer, Desk
from datavet.answering.context.context_map import ContextMap
from datavet.answering.context.sources import Sources
from datavet.records import Record

MOST_BRIEFING_CHARS = 60_000


class Answered(Record):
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
    from datavet.agents.loop import NoAnswer

    extracted = {f"{each.file}.txt": each.text.path for each in context.documents if each.file.lower().endswith(".pdf")}
    with Workspace(team.analyst, lambda _: context.catalog.path, extracted | sources.paths, deadline) as workspace:
        desk = Desk(sources, context, workspace, team.extractor, supervision)

        def stepped(transcript: Transcript) -> None:
            desk.transcript = transcript
            on_step(transcript)

        opening = partial(briefing, question, context, team.analyst.send_values)
        job = Job(TOOLS_BY_AGENT[ANALYST], desk, workspace, opening, sources.key, stepped, MOST_BRIEFING_CHARS)
        try:
            finished = run_agent(job, supervision)
            found, forced = finished.result, finished.forced
        except NoAnswer:
            # The verifier's doubt must not cost an answer that there was no step left to defend.
            if not desk.questioned:
                raise
            found, forced = desk.questioned, True
    assert desk.transcript
    return Answered(answer=found, forced=forced, transcript=desk.transcript)
