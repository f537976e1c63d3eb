"""How much a model's own step destroys, against what the findings counted."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from datavet.db.frame import Frame
from datavet.readiness.findings import RULES, Finding
from datavet.readiness.kinds import Loss
from datavet.readiness.planning.step_runner import AppliedStep
from datavet.recipes.steps import ConvertUnits, Recompute, Rescale
from datavet.text.formatting import counted, numeral
from datavet.text.translation import N_, _

SENTENCES: dict[Loss, str] = {
    "dropped": N_("The step would drop {lost} of {rows}, and the findings count {allowed}."),
    "nulled": N_("The step would turn a value into null in {lost} of {rows}, and the findings count {allowed}."),
    "merged": N_("The step would make different values alike in {lost} of {rows}, and the findings count {allowed}."),
    "rescaled": N_("The step would rescale only {lost} of {rows}, and the findings count {allowed}."),
    "rewritten": N_("The step would give another value to {lost} of {rows}, and the findings count {allowed}."),
}
STRAYS = 0.02
"""The share of rows that steps for no finding may touch, for faults too rare for the rules."""


@dataclass(frozen=True)
class Excess:
    way: Loss
    lost: int
    allowed: int
    rows: int

    def __str__(self) -> str:
        return _(
            SENTENCES[self.way], lost=numeral(self.lost), rows=counted(self.rows, "row"), allowed=numeral(self.allowed)
        )


def losses_of(applied: AppliedStep, before: Frame) -> Counter[Loss]:
    lost: Counter[Loss] = Counter({"dropped": applied.change.rows_dropped, "nulled": applied.change.turned_null})
    step, changed = applied.step, applied.change.cells_changed
    if isinstance(step, ConvertUnits) or (isinstance(step, Rescale) and step.beyond_words()):
        lost["rescaled"] = changed
    if isinstance(step, Recompute):
        old = before.columns[step.column]
        becomes_text = old.type != "text" == applied.after.columns[step.column].type
        lost["rewritten"] = before.count(f"{old} IS NOT NULL", old) if becomes_text else changed
    elif changed and step.changes_values and not isinstance(step, ConvertUnits):
        lost["merged"] = merged_cells(before, applied.after, step.inputs()[0])
    return +lost


def merged_cells(before: Frame, after: Frame, name: str) -> int:
    """Return how many of a column's cells can no longer be told from a commoner value."""
    old = before.columns[name]
    # A step may move part of a cell to a new column.
    made = [column for key, column in after.columns.items() if key == name or key not in before.columns]
    new = ", ".join(map(str, made))
    return int(
        before.db.value(
            f"""SELECT coalesce(sum(others), 0) FROM (SELECT sum(n) - max(n) AS others FROM (
                SELECT row({new}) AS made, count(*) AS n FROM {before.rows(old, *made)}
                WHERE {old} IS NOT NULL AND {made[0]} IS NOT NULL GROUP BY {old}, {new}) GROUP BY made)"""
        )
    )


def excess(applied: AppliedStep, lost: Counter[Loss], findings: Sequence[Finding], rows: int) -> Excess | None:
    """Return the first of the losses that passes what the step's finding, or else those of its column, counted."""
    changed = applied.origins[:1] if isinstance(applied.step, Recompute | ConvertUnits) else applied.origins
    own = [finding for finding in findings if finding.column in (changed or (None,)) and not finding.refused]
    # A model's own offer or question counts cells that nothing bears out.
    own = [finding for finding in own if finding.found_by == RULES or finding.certainty != "guess"]
    linked = [finding for finding in own if finding.id == applied.step.finding]
    for way, count in lost.items():
        fitting = [finding for finding in linked or own if way in finding.traits.justifies]
        allowed = sum(finding.count for finding in fitting)
        if count > allowed + (0 if linked and fitting else max(1, STRAYS * rows)):
            return Excess(way, count, allowed, rows)
    return None
