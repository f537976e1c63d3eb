"""What the result shows of a refused finding: whether its cells are as they were, and what stands in its way."""

from collections.abc import Iterator
from contextlib import suppress

from datavet.db.frame import Column, Frame
from datavet.db.sql import literals, trimmed
from datavet.errors import Refusal
from datavet.readiness.evaluation import Evaluation
from datavet.readiness.findings import Finding
from datavet.readiness.planning.step_runner import StepRunner
from datavet.readiness.policy import leaves_column_out
from datavet.recipes.changes import differs_sql
from datavet.recipes.steps import AnyStep
from datavet.text.formatting import listed
from datavet.text.messages import joined
from datavet.text.translation import _


def holders_of(finding: Finding, evaluation: Evaluation) -> list[Finding]:
    """The other findings that leave its column out, or whose refusal has taken its repair along."""
    others = [other for other in evaluation.findings if other.column == finding.column and other.id != finding.id]
    if finding.is_about_use:
        return list(filter(leaves_column_out, others))
    return [
        other
        for other in others
        if finding.refused
        and other.rule == finding.rule
        and evaluation.choices.accepts(other) is False
        and (finding.needs_other_readings or (finding.steps and finding.steps == other.steps))
    ]


def use_after_refusal(finding: Finding, evaluation: Evaluation, runner: StepRunner, left_out: bool) -> tuple[str, str]:
    """Whether the column has become a feature and lost its mask, and what to type if something else holds it back."""
    holders, command = holders_of(finding, evaluation), ""
    if not runner.makes_features:
        use = _("Not changed, as you chose.")
    elif not left_out:
        use = _("Used in the features, as you chose.")
    elif holders:
        use = _("The column stays out of the features, because of another finding: {titles}.", titles=_titles(holders))
        if not any(holder.is_beyond_decision for holder in holders):
            command = _("To use the column: {refuse}", refuse=" ".join(holder.options[1] for holder in holders))
    else:
        use = _("You refused this, but the column stays out of the features.")
    if not finding.traits.masks:
        return use, command
    mask = _("Its cells stay masked.") if finding.column in evaluation.masked else _("Its cells are no longer masked.")
    return joined([use, mask]), command


def cells_after_refusal(finding: Finding, evaluation: Evaluation, runner: StepRunner) -> str:
    if _is_done_regardless(finding, runner):
        return _("This repair is not made, but another one changes some of the same cells.")
    if finding.if_refused:
        return finding.if_refused
    holders = holders_of(finding, evaluation)
    if holders and evaluation.choices.accepts(finding) is not False:
        return _("Not changed, since you refused a finding that it goes with: {titles}.", titles=_titles(holders))
    return _("Not changed, as you chose.")


def _titles(findings: list[Finding]) -> str:
    return listed(dict.fromkeys(finding.title for finding in findings))


def _is_done_regardless(finding: Finding, runner: StepRunner) -> bool:
    """Whether other steps have done what this finding's repair would do, to some of its cells or to all."""
    steps = [applied for applied in runner.applied if applied.step.repairs and finding.column in applied.origins]
    if any(map(runner.has, finding.steps)):
        return True
    if not steps:
        return False
    if finding.fixed_on_reading:
        return _is_read_regardless(finding, runner.start, runner.clean)
    earlier = [runner.before(applied) for applied in steps]
    return any(
        _has_come_about(old, wanted, runner.clean.columns[name], step, runner.clean)
        for step in finding.steps
        if step.effect in ("parses", "rewrites")
        for name, old, wanted in _trials(step, earlier)
        if name in runner.clean.columns
    )


def _trials(step: AnyStep, frames: list[Frame]) -> Iterator[tuple[str, Column, Column]]:
    """The step's column before and after it, in each of these frames that it fits."""
    name = step.inputs()[0]
    for frame in frames:
        with suppress(Refusal):
            yield name, frame.column(name), step.apply(frame).column(name)


def _has_come_about(old: Column, wanted: Column, final: Column, step: AnyStep, clean: Frame) -> bool:
    if step.effect == "parses":
        return old.type != final.type == wanted.type
    return clean.count(f"({differs_sql(old, wanted)}) AND NOT ({differs_sql(wanted, final)})", old, wanted, final) > 0


def _is_read_regardless(finding: Finding, as_read: Frame, clean: Frame) -> bool:
    old, final = (frame.columns.get(finding.column or "") for frame in (as_read, clean))
    if old is None or final is None or old.type != "text":
        return False
    if finding.kind == "disguised_missing":
        marks = literals([str(example).strip() for example in finding.examples])
        return clean.count(f"{trimmed(str(old))} IN ({marks}) AND {final} IS NULL", old, final) > 0
    if final.type != "text":
        return True
    is_trimmed = f"{old} <> {final} AND {trimmed(str(old))} = {final}"
    return finding.kind == "inconsistent_categories" and clean.count(is_trimmed, old, final) > 0
