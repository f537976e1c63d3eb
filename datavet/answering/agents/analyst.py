"""One invocation of the analyst agent."""

import math
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial

from datavet.agents.runner import Job, Supervision, run_agent
from datavet.agents.transcript import Transcript
from datavet.answering.agents.briefing import briefing, masks_section
from datavet.answering.agents.real_answer import real_answer
from datavet.answering.agents.team import ANALYST, TOOLS_BY_AGENT, Team
from datavet.answering.agents.tool_context import AnalystToolContext, Answer
from datavet.answering.context.context_map import ContextMap
from datavet.answering.context.sources import Sources
from datavet.answering.masks.lifting import EVERYTHING, is_lifted
from datavet.answering.masks.view import masked_view, plain_view
from datavet.records import Record

MAX_BRIEFING_CHARS = 60_000


class Answered(Record):
    """The analyst's answer, and how it got there."""

    answer: Answer
    forced: bool
    transcript: Transcript
    masked: tuple[str, ...] = ()
    """The columns and files of which the model saw stand-ins."""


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

    real, send_values = plain_view(sources, context), team.analyst.send_values
    has_masks = send_values and not is_lifted([EVERYTHING], team.unmask)
    with (
        masked_view(question, sources, context, team.unmask) if has_masks else nullcontext(real) as view,
        view.workspace(team.analyst, deadline=deadline) as workspace,
    ):
        tool_context = AnalystToolContext(question, sources, view, workspace, team.extractor, supervision, deadline)

        def record_step(transcript: Transcript) -> None:
            tool_context.transcript = transcript
            on_step(transcript)

        first_message = partial(briefing, question, view.context_map, send_values, masks=masks_section(view))
        job = Job(
            TOOLS_BY_AGENT[ANALYST],
            tool_context,
            workspace,
            first_message,
            " ".join([sources.key, *team.unmask]),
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
        if view.masked:
            found = real_answer(found, tool_context, real)
    assert tool_context.transcript
    return Answered(answer=found, forced=forced, transcript=tool_context.transcript, masked=view.masked)
