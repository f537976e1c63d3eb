"""One invocation of the analyst agent."""

import math
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import partial

from datavet.agents.runner import Job, Supervision, run_agent
from datavet.agents.transcript import Transcript
from datavet.answering.agents.briefing import briefing, masks_section
from datavet.answering.agents.follow_up import ShownTurn, masked_turns, plain_turns, question_in_context
from datavet.answering.agents.real_answer import real_answer
from datavet.answering.agents.team import ANALYST, TOOLS_BY_AGENT, Team
from datavet.answering.agents.tool_context import AnalystToolContext
from datavet.answering.answer import Answer, EarlierAnswer
from datavet.answering.charts import with_fitting_chart
from datavet.answering.citations import cited, text_read
from datavet.answering.context.context_map import ContextMap
from datavet.answering.context.sources import Sources
from datavet.answering.doubts.copied_values import copied_values
from datavet.answering.doubts.reading import reading_doubts
from datavet.answering.effects import code_behind
from datavet.answering.explanation import evidence_for, explained
from datavet.answering.masks.lifting import EVERYTHING, is_lifted
from datavet.answering.masks.view import masked_view, plain_view
from datavet.answering.replay import Replayer, all_code, effects_on, inherited_doubts
from datavet.answering.rewriting import in_sql
from datavet.answering.tables import add_result
from datavet.records import Record

MAX_BRIEFING_CHARS = 60_000


class Answered(Record):
    """The analyst's answer, and how it got there."""

    answer: Answer
    forced: bool
    transcript: Transcript
    masked: tuple[str, ...] = ()
    """The columns and files of which the model saw stand-ins."""
    may_be_personal: bool = True
    """False if the files were searched for personal data, and had none."""


def analyse(
    question: str,
    sources: Sources,
    context: ContextMap,
    team: Team,
    supervision: Supervision,
    on_step: Callable[[Transcript], None] = lambda _: None,
    deadline: float = math.inf,
    earlier: Sequence[EarlierAnswer] = (),
) -> Answered:
    """Return the analyst's answer to the question. Raises `NoAnswer` if it gives none within its limits."""
    real, agent = plain_view(sources, context), team.analyst
    asked = "\n".join([*(turn.question for turn in earlier), question])
    has_masks = agent.send_values and not is_lifted([EVERYTHING], team.unmask)
    with (
        masked_view(asked, sources, context, team.unmask) if has_masks else nullcontext(real) as view,
        view.workspace(agent, deadline=deadline) as workspace,
    ):
        is_masked = has_masks and bool(view.masked or any(turn.may_be_personal for turn in earlier))
        if is_masked:
            turns = masked_turns(earlier, asked, Replayer(agent, view, deadline=deadline), team.unmask)
        else:
            turns = plain_turns(earlier, asked, context, agent.send_values)
        tools = AnalystToolContext(asked, sources, view, workspace, team.extractor, supervision, deadline)
        found, forced = _run_analyst(question, turns, tools, " ".join([sources.key, *team.unmask]), on_step)
        transcript = tools.transcript
        assert transcript
        found = cited(found, view.context_map.documents, asked, text_read(transcript))
        found = found.with_method(copied=copied_values(all_code(found), asked, transcript, view.context_map))
        files = {name: path for name, path in real.files.items() if name in view.files}
        replayer = Replayer(agent, view.unmasked(real), files, deadline)
        if is_masked:
            results = {turn.name: turn.answer.table for turn in earlier if turn.answer.columns}
            found = with_fitting_chart(real_answer(found, tools, replayer, results))
        found = explained(found, evidence_for(found, transcript, asked), view.stand_ins.restored)
        if found.source != "none":
            typed_from = code_behind(transcript, context) if found.source == "typed" else ()
            queries = [view.stand_ins.restored(code, in_sql) for code in typed_from]
            doubts = (
                *found.doubts,
                *reading_doubts("\n".join([all_code(found), *queries]), context),
                *inherited_doubts(found, earlier, replayer, sources.key),
            )
            repairs = effects_on(found, earlier, replayer, sources.key, queries)
            found = found.model_copy(update={"repairs": repairs, "doubts": doubts})
    may_be_personal = is_masked or not has_masks or bool(team.unmask)
    return Answered(
        answer=found, forced=forced, transcript=transcript, masked=view.masked, may_be_personal=may_be_personal
    )


def _run_analyst(
    question: str,
    turns: Sequence[ShownTurn],
    tools: AnalystToolContext,
    data_key: str,
    on_step: Callable[[Transcript], None],
) -> tuple[Answer, bool]:
    """Return the answer as the model gave it, and whether the model had to give it at a limit."""
    from datavet.agents.loop import NoAnswer

    workspace, view = tools.workspace, tools.view
    for turn in turns:
        if turn.table:
            add_result(workspace, turn.name, turn.table)
            tools.earlier_results[turn.name] = turn.table

    def record_step(transcript: Transcript) -> None:
        tools.transcript = transcript
        on_step(transcript)

    in_context, send_values = question_in_context(question, turns), workspace.agent.send_values
    first_message = partial(briefing, in_context, view.context_map, send_values, masks=masks_section(view))
    job = Job(TOOLS_BY_AGENT[ANALYST], tools, workspace, first_message, data_key, record_step, MAX_BRIEFING_CHARS)
    try:
        finished = run_agent(job, tools.supervision)
    except NoAnswer:
        # If an answer was sent back and no step was left to confirm it, that answer stands.
        if not (standing := tools.answer_with_faulty_prose or tools.doubted_answer):
            raise
        return standing, True
    return finished.result, finished.forced
