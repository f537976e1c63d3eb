"""The transformer agent: it starts from the plan that the findings give, and does what that leaves undone."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from pydantic import SkipValidation

from datavet.agents.agent import Agent
from datavet.agents.evidence import Evidence
from datavet.agents.quoting import page, quote
from datavet.agents.runner import Job, Supervision, run_agent
from datavet.agents.tools.base import Provisional, Tool, tool
from datavet.db.database import database
from datavet.errors import Refusal, suggestion
from datavet.readiness.agents.edits import (
    NAME,
    TransformerToolContext,
    about_a_drop,
    is_only_the_users,
    waits_for_the_end,
)
from datavet.readiness.agents.inspection import Columns, Start, finding_numbered, list_findings
from datavet.readiness.agents.masking import masked_workspace
from datavet.readiness.agents.prose import readiness_evidence
from datavet.readiness.agents.reference import reference, short_reference
from datavet.readiness.agents.statements import Remark, parsed
from datavet.readiness.agents.views import View, columns_page, findings_page, task_lines
from datavet.readiness.evaluation import Evaluation
from datavet.readiness.findings import RULES, Finding, by_importance
from datavet.readiness.planning.carrying_over import as_chosen
from datavet.readiness.planning.outcomes import unaddressed
from datavet.readiness.planning.plan import Plan, plan_by_rules
from datavet.readiness.planning.step_runner import StepRunner
from datavet.readiness.planning.suggestions import suggested_steps
from datavet.readiness.policy import decided, is_an_offer, leaves_column_out
from datavet.readiness.split import Split
from datavet.recipes.steps import STEPS
from datavet.text.translation import _, for_a_model, language, use_language

__all__ = ["NAME", "TOOLS", "transform"]


@tool("changes")
def accept_suggestions(context: TransformerToolContext, findings: Sequence[int] = (), skip: Sequence[int] = ()) -> str:
    """Confirm guesses by their numbers, in your name: the steps of these `findings` are applied, and those of the
    findings in `skip` are taken back. Proven and confirmed findings are applied already."""
    known, target = context.evaluation.findings, context.runner.target.name
    chosen, skipped = ([finding_numbered(known, number) for number in numbers] for numbers in (findings, skip))
    if barred := [finding.id for finding in chosen if is_only_the_users(finding, target)]:
        raise Refusal(f"#{barred[0]} is the user's to decide, and no model's.")
    for finding in skipped:
        context.take_back(finding)
    if not findings:
        return _steps_page(context, 0)
    context.confirmed.update(finding.id for finding in chosen if is_an_offer(finding))
    context.skipped -= set(findings)
    chosen = [
        decided(finding, NAME, accepted=True) for finding in known if finding in chosen and finding.id not in skip
    ]
    for finding in chosen:
        context.runner.withdraw(step for step in finding.interim_steps if step not in finding.steps)
    context.table = context.runner.frame
    return context.apply_each(suggested_steps(chosen))


@tool("changes")
def apply_steps(
    context: TransformerToolContext, steps: list[dict[str, Any]], before: int | None = None, replace: int | None = None
) -> str:
    """Apply steps in order, each such as {"op": "clip", "column": "age", "high": 100}, and see what they changed.
    Add "finding": id to a step that fixes one. With a step's number, they go `before` it or `replace` it, and later
    steps run again. The ops, with optional arguments after the semicolon:"""
    if before is not None and replace is not None:
        raise Refusal("Give `before` or `replace`, and not both.")
    if (number := replace if before is None else before) is None:
        return context.apply_each(steps)
    return context.splice(number, steps, replaces=before is None)


@tool(trusted=True)
def explain_steps(ops: list[str]) -> str:
    """The arguments and the effect of these ops."""
    if unknown := [op for op in ops if op not in STEPS]:
        raise Refusal(f"There is no step {unknown[0]!r}. {suggestion(unknown[0], STEPS)}")
    return reference(ops)


@tool("changes")
def undo_step(context: TransformerToolContext, step: int) -> str:
    """Take a step back, by its number. Later steps are fitted again."""
    context.check_may_go(context.runner.numbered(step))
    undone = context.runner.undo(step)
    context.confirmed -= {undone.step.finding}
    context.table = context.runner.frame
    return f"Undid step {step} ({undone.step.op})."


@tool()
def show_table(context: TransformerToolContext, columns: Columns = None, start: Start = 0) -> str:
    """Columns as the steps so far leave them (default: all), on the training rows."""
    return context.each(columns, start, lambda name: context.view.column_line(context.table.training(), name))


@tool()
def show_steps(context: TransformerToolContext, start: Start = 0) -> str:
    """The steps so far, in the order in which they run."""
    return _steps_page(context, start)


def _steps_page(context: TransformerToolContext, start: int) -> str:
    applied = context.runner.applied[start:]
    return page(map(context.step_line, applied), len(applied), context.page_chars, "Add {shown} to start.")


@tool("finishes")
def finish(context: TransformerToolContext, summary: str, decline: Sequence[SkipValidation[Remark]] = ()) -> Plan:
    """Finish. `decline` takes a finding's steps back, with a reason. A high or medium finding whose step you undid
    needs that, or another step."""
    runner, problems = context.runner, []
    for position, given in enumerate(decline, 1):
        try:
            _decline(context, parsed(Remark, given))
        except Refusal as refusal:
            problems.append(f"decline, item {position}: {refusal}")
    settled = {*context.declined, *(step.finding for step in context.deferred)}
    pending = [found for found in context.findings if found.id not in settled]
    due = (found for found in pending if not all(map(waits_for_the_end, found.steps)))
    if ignored := unaddressed(runner, due):
        numbers = ", ".join(f"#{finding.id}" for finding in ignored[:30])
        problems.append(f"Nothing was done about {numbers}. Decline them with a reason, or their steps come back.")
    if list(runner.frame.columns) == [runner.target.name] and any(
        applied.step.finding is None and applied.step.effect == "drops columns" for applied in runner.applied
    ):
        raise Refusal("No column is left besides the target. Undo a step that drops columns.")
    plan = _plan(context, summary, ignored, [found for found in pending if found.id not in context.skipped])
    with use_language(context.language):
        faults = _evidence(context).faults(summary, *context.declined.values())
    if news := context.news(problems, faults):
        raise Provisional(news, plan)
    return plan


def _decline(context: TransformerToolContext, remark: Remark) -> None:
    finding = finding_numbered(context.findings, remark.id)
    if not is_an_offer(finding) or finding.id in context.confirmed:
        context.take_back(finding)
    context.declined[finding.id] = remark.reason


def _plan(context: TransformerToolContext, summary: str, ignored: Sequence[Finding], kept: Sequence[Finding]) -> Plan:
    """Return the plan as it stands, with the steps of the `ignored` findings and the encodings of the `kept` ones."""
    runner, so_far = context.runner, list(context.runner.applied)
    in_order = [finding for finding in context.evaluation.findings if finding in ignored or finding in kept]
    encodings = [step for step in suggested_steps(in_order) if waits_for_the_end(step)]
    runner.add_where_possible([*suggested_steps(found for found in in_order if found in ignored), *context.deferred])
    steps = [applied.asked for applied in runner.applied if not applied.is_the_targets]
    encoded = {name for step in steps if waits_for_the_end(step) for name in step.inputs()}
    left = runner.frame.columns.keys() - encoded
    findings = (*context.raised.values(), *_unexplained_drops(context))
    runner.applied[:] = so_far
    return Plan(
        steps=(*steps, *(step for step in encodings if left.issuperset(step.inputs()))),
        declined=context.declined,
        confirmed=tuple(sorted(context.confirmed)),
        remarks=summary,
        findings=findings,
    )


def _unexplained_drops(context: TransformerToolContext) -> Iterator[Finding]:
    """Yield an open finding for each of the file's columns that the agent left out with no finding against it."""
    doubted = {other.column for other in context.evaluation.findings if not other.refused}
    dropped = (
        name
        for applied in context.runner.applied
        if applied.step.effect == "drops columns" and applied.step.finding is None
        for name in applied.origins
        if name in context.runner.start.columns
    )
    kept = {column.origin for column in context.runner.frame.columns.values()}
    for name in (dropped_name for dropped_name in dict.fromkeys(dropped) if dropped_name not in doubted | kept):
        finding = about_a_drop(name, context.language)
        if (accepted := context.evaluation.choices.accepts(finding)) is None:
            yield finding
        elif accepted:
            with use_language(context.language):
                chosen = as_chosen(finding, _("Left out of the features."))
            yield chosen


def _evidence(context: TransformerToolContext) -> Evidence:
    start, evaluation = context.runner.start, context.evaluation
    own_words = [evaluation.for_transformer] if evaluation.for_transformer else []
    own_steps = [applied.asked for applied in context.runner.applied if applied.number in context.losses]
    return readiness_evidence(
        context.transcript, evaluation.findings, context.split, list(start.columns), start.size, own_words, own_steps
    )


TOOLS = (accept_suggestions, apply_steps, explain_steps, undo_step, show_table, show_steps, list_findings, finish)


def _tools(agent: Agent) -> list[Tool]:
    """Return the tools. An agent that cannot ask about a step is told of them all."""
    steps = short_reference() if explain_steps.name in agent.tools else reference(STEPS)
    described = replace(apply_steps, description=f"{apply_steps.description}\n{steps}")
    return [described if other is apply_steps else other for other in TOOLS]


def _work(context: TransformerToolContext, failures: Sequence[str], goal: str | None, agent: Agent) -> list[str]:
    """Return what is left for the agent. With nothing, its model is not called."""
    evaluation, work = context.evaluation, list(failures)
    if evaluation.for_transformer:
        work.append(f"The evaluator asks for: {quote(evaluation.for_transformer[:2_000])}")
    elif evaluation.decided_by == RULES:
        work.append("No evaluator has reviewed the findings. Check what the steps changed.")
    elif goal and evaluation.for_transformer is None:
        work.append("Do what the goal asks beyond these steps.")
    if not agent.definition.is_bundled:
        work.append("Do what your instructions ask beyond these steps.")
    left_out = {finding.column for finding in evaluation.findings if leaves_column_out(finding)}
    unseen = {finding.id for finding in evaluation.findings if not (finding.review or finding.settled_by)}
    work += [
        f"Step {applied.number} could not read some cells, and made them null."
        for applied in context.runner.applied
        if applied.step.effect == "parses" and applied.step.repairs and applied.change.turned_null
        if applied.step.finding in unseen and left_out.isdisjoint(applied.origins)
    ]
    return work


def _briefing(context: TransformerToolContext, work: Sequence[str], goal: str | None, agent: Agent, chars: int) -> str:
    context.page_chars = chars // 2
    runner, remarks = context.runner, context.evaluation.remarks
    steps = page(map(context.step_line, runner.applied), len(runner.applied), chars // 4, "Call show_steps for them.")
    lines = [
        *task_lines(context.split, goal, agent, context.language),
        *([f"The evaluator's summary: {quote(remarks[:1_000])}"] if remarks else []),
        "\n# What is left",
        page(work, len(work), chars // 8, ""),
        "\n# The steps that are applied",
        steps,
        "\n# Columns after those steps (training rows)",
        columns_page(context.view, runner.frame.training(), chars // 3, "show_table"),
    ]
    opening = "\n".join(lines)
    return f"{opening}\n\n# Findings\n{findings_page(context.view, context.findings, chars - len(opening))}"


def transform(split: Split, evaluation: Evaluation, goal: str | None, agent: Agent, supervision: Supervision) -> Plan:
    findings = [finding for finding in evaluation.findings if not finding.fixed_on_reading]
    prose = language()
    with for_a_model(), database() as db:
        runner = StepRunner(db, split)
        start = runner.frame.training()
        context = TransformerToolContext(
            table=runner.frame,
            view=View(evaluation.masked, agent.send_values),
            findings=by_importance(findings),
            split=split,
            runner=runner,
            evaluation=evaluation,
            language=prose,
        )
        if not (work := _work(context, context.apply_plan(), goal, agent)):
            return plan_by_rules(evaluation).model_copy(update={"needed_no_model": True})
        briefing = partial(_briefing, context, work, goal, agent)
        with masked_workspace(agent, start, context.view.personal) as workspace:
            job = Job(_tools(agent), context, workspace, briefing, split.data_key, context.follow)
            answer = run_agent(job, supervision)
    plan: Plan = answer.result
    for_user = _evidence(context).for_user
    said = {"remarks": for_user(plan.remarks), "declined": {at: for_user(why) for at, why in plan.declined.items()}}
    return plan.model_copy(
        update={**said, "decided_by": agent.model.name, "forced": answer.forced, "transcript": answer.transcript}
    )
