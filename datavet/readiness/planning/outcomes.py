"""Each finding's state, judged from the resulting table and not from the plan."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Literal

from datavet.db.frame import COPY, lineage
from datavet.errors import InputError, Refusal
from datavet.readiness.evaluation import Evaluation
from datavet.readiness.findings import RULES, USER, Finding
from datavet.readiness.planning.plan import Plan
from datavet.readiness.planning.refusals import cells_after_refusal, holders_of, use_after_refusal
from datavet.readiness.planning.step_runner import AppliedStep, StepRunner
from datavet.readiness.policy import is_an_offer, steps_to_take
from datavet.recipes.changes import measure
from datavet.recipes.steps import CodesToNull
from datavet.records import Record
from datavet.text.front_ends import front_end
from datavet.text.messages import joined
from datavet.text.translation import _

State = Literal["fixed", "open", "noted"]


class Outcome(Record):
    state: State
    """`fixed`: the fault is gone from the output. `open` needs a person's decision. `noted` needs none."""
    explanation: str
    """What was done about the finding, or what is on offer."""
    steps: tuple[int, ...] = ()
    """Positions in the recipe."""
    command: str = ""
    """What to type to decide it."""
    is_moot: bool = False
    """Its repair would change nothing in the output."""
    held_by: tuple[int, ...] = ()
    """The other findings that leave its column out, or whose refusal has taken its repair along."""
    is_used: bool = False
    """Its column feeds the features."""
    may_be_used: bool = True
    """The run makes features, and its column is not the subject of the split."""
    is_masked: bool = True
    """Its column's cells are kept from reports and models."""

    @property
    def action(self) -> str:
        """The explanation and, unless the front end has buttons, what to type."""
        return self.explanation if front_end().has_buttons else joined([self.explanation, self.command])


def judge_findings(runner: StepRunner, evaluation: Evaluation, plan: Plan) -> dict[int, Outcome]:
    target = runner.target.name
    used = {
        other.origin for other in lineage(column for name, column in runner.frame.columns.items() if name != target)
    }
    unwanted = {meaning.column for meaning in evaluation.meanings if meaning.use and not meaning.use.value}
    by_origin: dict[str | None, list[tuple[int, AppliedStep]]] = {}
    for at, applied in enumerate(runner.applied):
        for origin in applied.origins or (None,):
            by_origin.setdefault(origin, []).append((at, applied))
    outcomes, masked = {}, evaluation.masked
    for finding in evaluation.findings:
        places = [(at, applied) for at, applied in by_origin.get(finding.column, []) if _addresses(applied, finding)]
        steps = [applied for __, applied in places]
        left_out = finding.column in runner.start.columns and finding.column not in {*used, target}
        left_out = left_out or bool(evaluation.context and finding.column in evaluation.context.held_back)
        state = _state(finding, plan, steps, left_out, runner)
        if state == "open" and not steps and finding.settled_by == USER:
            _check_steps_apply(finding, runner)
        if state == "open" and finding.column in unwanted and finding.traits.concern in ("cells", "use"):
            state = "noted"
        if state == "open" and runner.makes_features and left_out and _is_an_offer_on_cells(finding):
            state = "noted"
        explanation, command = _explained(finding, state, steps, left_out, plan.declined.get(finding.id))
        is_moot = state == "noted" and left_out and not finding.refused and _shapes_only_features(finding)
        repaired = any(applied.step.repairs for __, applied in by_origin.get(finding.column, []))
        if state == "open" and repaired and _only_nulls(finding) and _nothing_to_do(finding, runner):
            state, explanation, command, is_moot = "noted", _("Another repair has dealt with these cells."), "", True
        holders = holders_of(finding, evaluation)
        if finding.refused and finding.is_about_use:
            explanation, command = use_after_refusal(finding, evaluation, runner, left_out)
        elif finding.refused:
            explanation = cells_after_refusal(finding, evaluation, runner)
        outcomes[finding.id] = Outcome(
            state=state,
            explanation=explanation,
            command="" if is_moot else command,
            steps=tuple(at for at, __ in places),
            is_moot=is_moot,
            held_by=tuple(holder.id for holder in holders),
            is_used=runner.makes_features and not left_out,
            may_be_used=runner.makes_features and finding.column != runner.target.group,
            is_masked=finding.column in masked,
        )
    return outcomes


def _is_an_offer_on_cells(finding: Finding) -> bool:
    """Such an offer needs no decision while its column feeds no feature."""
    return finding.traits.concern == "cells" and is_an_offer(finding) and not finding.interim_steps


def _check_steps_apply(finding: Finding, runner: StepRunner) -> None:
    """Raise `InputError` if the runner cannot take a step that the user asked for."""
    try:
        for step in finding.steps:
            if step.repairs and set(step.inputs()) <= runner.clean.columns.keys():
                runner.undo(runner.add(step).number)
    except Refusal as refusal:
        raise InputError(_("{key} cannot be accepted. {reason}", key=repr(finding.key), reason=refusal)) from None


def judge_without_steps(finding: Finding, is_used: bool = False) -> Outcome:
    """The outcome of a finding that no step can mend."""
    state: State = "noted" if finding.refused or finding.incidental else "open"
    explanation, command = _explained(finding, state, [], left_out=False, declined=None)
    return Outcome(state=state, explanation=explanation, command=command, is_used=is_used)


def unaddressed(runner: StepRunner, findings: Iterable[Finding]) -> list[Finding]:
    """Weighty findings whose steps the policy takes, and about which no step does anything."""
    remaining = {None, *(column.origin for column in runner.frame.columns.values())}
    return [
        finding
        for finding in findings
        if steps_to_take(finding) == finding.steps != ()
        and finding.severity != "low"
        and finding.traits.concern != "encoding"
        and finding.column in remaining
        and not any(
            finding.column in (applied.origins or (None,)) and _addresses(applied, finding)
            for applied in runner.applied
        )
    ]


def _addresses(applied: AppliedStep, finding: Finding) -> bool:
    """Whether a step was meant for this finding, or is of a kind that could mend it."""
    step = applied.step
    if finding.fixed_on_reading or finding.refused or step.parses_for_features:
        return False
    if step.finding == finding.id or applied.asked.linked(None) in finding.steps:
        return True
    if finding.traits.concern == "use":
        return step.effect == "drops columns"
    if finding.traits.concern == "encoding":
        return step.effect == "encodes"
    if finding.kind == "duplicate_rows":
        return step.effect == "drops rows"
    is_own_step = step.finding is None and not applied.is_the_targets
    return finding.traits.concern == "cells" and is_own_step and step.changes_values


def _state(finding: Finding, plan: Plan, steps: list[AppliedStep], left_out: bool, runner: StepRunner) -> State:
    if finding.refused:
        return "noted"
    if finding.fixed_on_reading and is_an_offer(finding):
        return "noted" if finding.incidental and (finding.table or finding.proposed_rule) else "open"
    if finding.fixed_on_reading or (finding.traits.concern == "encoding" and runner.makes_features):
        return "fixed"
    is_a_guess = finding.certainty == "guess" and finding.id not in plan.confirmed
    if finding.traits.concern == "use" and left_out:
        if not is_a_guess:
            return "fixed"
        if finding.interim_steps or (finding.kind == "personal_data" and plan.decided_by == RULES):
            return "open"
        return (
            "fixed" if any(applied.step.finding is None for applied in steps) and plan.decided_by != RULES else "noted"
        )
    if finding.traits.concern != "use" and steps and _is_gone(finding, steps, runner):
        return "fixed"
    if finding.traits.concern == "features":
        return "noted"
    return "noted" if finding.incidental or (left_out and _shapes_only_features(finding)) else "open"


def _shapes_only_features(finding: Finding) -> bool:
    return bool(finding.steps) and not any(step.repairs for step in finding.steps)


def _is_gone(finding: Finding, steps: list[AppliedStep], runner: StepRunner) -> bool:
    """Whether the output no longer has the fault: its own steps have run, or others did their work."""
    taken = [applied.asked.linked(None) for applied in steps]
    if finding.steps and all(step in taken for step in finding.steps):
        return True
    clean = runner.clean
    if finding.kind == "duplicate_rows":
        return bool(finding.steps) and not clean.count(str(COPY), COPY)
    if not any(applied.change.cells_changed or applied.change.rows_dropped for applied in steps):
        return False
    if finding.kind in ("numeric_as_text", "date_as_text"):
        return all(column.type != "text" for column in clean.columns.values() if column.origin == finding.column)
    if not finding.steps:
        return any(applied.step.finding == finding.id for applied in steps)
    return _nothing_to_do(finding, runner)


def _only_nulls(finding: Finding) -> bool:
    return bool(finding.steps) and all(isinstance(step, CodesToNull) for step in finding.steps)


def _nothing_to_do(finding: Finding, runner: StepRunner) -> bool:
    """Whether a finding's steps would change no cell of the output."""
    with suppress(Refusal):
        tables = [(step, runner.clean if step.repairs else runner.frame) for step in finding.steps]
        return not any(
            measure(table, step.fit(table, runner.target.goal).apply(table), step.inputs()).cells_changed
            for step, table in tables
        )
    return False


def _explained(
    finding: Finding, state: State, steps: list[AppliedStep], left_out: bool, declined: str | None
) -> tuple[str, str]:
    """What was done about a finding or what the user can do, and what to type to decide it."""
    if finding.refused:
        return _("Not changed, as you chose."), ""
    is_split = any(step.effect == "adds" for step in finding.steps)
    dropped = _("Its parts take its place in the features.") if is_split else _("Left out of the features.")
    done = [dropped if applied.step.effect == "drops columns" else applied.step.describe() for applied in steps]
    if state == "fixed":
        if not done and left_out and not finding.fixed_on_reading:
            done = [_("The column is left out of the features.")]
        accepted = [_("You chose this.")] if finding.settled_by == USER and finding.certainty == "confirmed" else []
        return " ".join(dict.fromkeys(filter(None, [*done, finding.advice, *accepted]))), ""
    (accept, refuse), command = finding.options, ""
    sentences = [_("Not changed: {reason}", reason=declined)] if declined else []
    if is_an_offer(finding) and finding.interim_steps == finding.steps and left_out:
        sentences += [_("Left out of the features until you decide."), finding.advice]
        command = _("To confirm that: {accept}. To use the column: {refuse}.", accept=accept, refuse=refuse)
    elif (
        state == "noted"
        and left_out
        and not (finding.steps and _is_an_offer_on_cells(finding) and not finding.incidental)
    ):
        sentences.append(_("The column is left out of the features."))
    elif finding.fixed_on_reading:
        sentences += [
            "" if finding.proposed_rule else _("Not changed."),
            _("Offer: {suggestion}", suggestion=finding.advice),
        ]
        command = _("To accept it: {accept}", accept=accept)
    elif finding.steps:
        offer = " ".join(step.describe() for step in finding.steps)
        sentences += [] if declined else [_("Not changed.")]
        sentences += [step.describe() for step in finding.interim_steps if not left_out and step not in finding.steps]
        sentences += [_("Offer: {suggestion}", suggestion=offer), finding.before_and_after, finding.advice]
        command = _("To accept it: {accept}", accept=accept)
    elif finding.is_in_effect:
        sentences.append(finding.advice)
        command = _("To refuse it: {refuse}", refuse=refuse)
    else:
        sentences += [finding.advice or _("Not changed.")]
        command = _("To close this: {refuse}", refuse=refuse) if state == "open" else ""
    return joined(sentences), command
