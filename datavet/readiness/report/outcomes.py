"""Whether each finding was really fixed, judged from the resulting table and not from the plan."""

from collections.abc import Iterable, Mapping
from typing import Literal

from datavet.readiness.findings import RULES, Finding
from datavet.readiness.planning.step_runner import Applied, Workbench
from datavet.readiness.rules.cells import Examination
from datavet.readiness.steps import Clip, DropColumns, DropRows, Encode, ExpandDates, Impute
from datavet.records import Record
from datavet.tables.db.frame import lineage
from datavet.text.translation import _

IN_CELLS = {
    "disguised_missing",
    "numeric_as_text",
    "date_as_text",
    "inconsistent_categories",
    "mixed_units",
    "outliers",
}
GONE_WITH_THE_COLUMN = {"target_leakage", "identifier_column", "constant_column", "personal_data", "strong_predictor"}
State = Literal["fixed", "open", "noted"]


class Outcome(Record):
    state: State
    """`open` needs a person's decision. `noted` is worth knowing, and there is nothing to fix."""
    action: str
    steps: tuple[int, ...] = ()
    """Positions in the recipe."""


def judge_findings(bench: Workbench, findings: Iterable[Finding], declined: Mapping[int, str]) -> dict[int, Outcome]:
    findings = list(findings)
    target = bench.target.name
    feeds_features = {each.origin for each in lineage(c for name, c in bench.frame.columns.items() if name != target)}
    recheck = {each.column for each in findings if each.kind in IN_CELLS and each.steps}
    again = Examination(bench.clean)
    again.repair_cells([name for name, column in bench.clean.columns.items() if column.origin in recheck])
    still_found = {(each.kind, each.column) for each in again.findings}
    by_origin: dict[str | None, list[tuple[int, Applied]]] = {}
    for at, applied in enumerate(bench.applied):
        for origin in applied.origins or (None,):
            by_origin.setdefault(origin, []).append((at, applied))
    outcomes = {}
    for finding in findings:
        steps = [(at, each) for at, each in by_origin.get(finding.column, []) if _addresses(each, finding)]
        left_out = finding.column not in {*feeds_features, target, None}
        state = _state(finding, [each for __, each in steps], left_out, (finding.kind, finding.column) in still_found)
        done = [
            _("Left out of the features.") if isinstance(each.step, DropColumns) else each.step.describe()
            for __, each in steps
        ]
        if not done and not finding.fixed_on_reading:
            done = [_("The column is left out of the features.")] if left_out else []
            if finding.id in declined:
                done.append(_("Not changed: {reason}", reason=declined[finding.id]))
            elif finding.steps and not left_out:
                done.append(_("Not changed. Suggested: {suggestion}", suggestion=finding.suggestion))
        says_advice = finding.fixed_on_reading or bool(steps and finding.steps) or not (finding.steps or left_out)
        action = " ".join(dict.fromkeys([*done, finding.advice] if says_advice else done)).strip()
        outcomes[finding.id] = Outcome(
            state=state, action=action or _("Not changed."), steps=tuple(at for at, __ in steps)
        )
    return outcomes


def unaddressed(bench: Workbench, findings: Iterable[Finding]) -> list[Finding]:
    """Weighty findings with a suggested step, about which no step does anything. Gaps are always filled."""
    remaining = {None, *(column.origin for column in bench.frame.columns.values())}
    return [
        finding
        for finding in findings
        if finding.steps
        and finding.severity != "low"
        and finding.kind not in ("missing_values", "high_cardinality")
        and finding.column in remaining
        and not any(finding.column in (each.origins or (None,)) and _addresses(each, finding) for each in bench.applied)
    ]


def _addresses(applied: Applied, finding: Finding) -> bool:
    step = applied.step
    if finding.fixed_on_reading:
        return False
    if step.finding == finding.id or applied.asked.model_copy(update={"finding": None}) in finding.steps:
        return True
    if finding.kind in GONE_WITH_THE_COLUMN:
        return isinstance(step, DropColumns)
    if finding.kind in ("missing_values", "high_cardinality"):
        return isinstance(step, Impute | Encode | ExpandDates)
    if finding.kind == "duplicate_rows":
        return isinstance(step, DropRows)
    return finding.kind in IN_CELLS and step.finding is None and (step.repairs or isinstance(step, Clip))


def _state(finding: Finding, steps: list[Applied], left_out: bool, still_found: bool) -> State:
    if finding.fixed_on_reading or finding.kind in ("missing_values", "high_cardinality"):
        return "fixed"
    if finding.kind == "prompt_injection":
        return "fixed" if any(each.change.cells_changed for each in steps) else "open"
    if left_out:
        return "fixed"
    if finding.kind == "class_imbalance" or (
        finding.severity == "low" and finding.column is None and not finding.steps
    ):
        return "noted"
    if finding.kind in GONE_WITH_THE_COLUMN:
        return "open"
    changed = any(each.change.cells_changed or each.change.rows_dropped for each in steps)
    return "fixed" if changed and not (still_found and finding.found_by == RULES) else "open"
