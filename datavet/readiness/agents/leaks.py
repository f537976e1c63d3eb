"""What code can say of a leak that the evaluator names."""

from collections.abc import Collection
from typing import NamedTuple

from datavet.db.expressions import Expression, parse_expression
from datavet.db.frame import Frame, computed
from datavet.db.names import LINE
from datavet.db.types import NUMERIC
from datavet.errors import Refusal
from datavet.readiness.rules.leaks.association import TrainingSample
from datavet.readiness.rules.leaks.one_column import is_strong
from datavet.text.formatting import counted, percent
from datavet.text.translation import _

CLOSE = 0.05
"""A formula gives a number if it misses by no more than this share of the target's spread, or of the number."""
LEAST_SHARE = 0.9
MISSES_LEFT = 0.25
"""The share of its misses with another row's cell that a formula may keep with the row's own."""
FEWEST_ROWS = 20


class Support(NamedTuple):
    evidence: str
    is_borne_out: bool


def support_for(sample: TrainingSample, name: str, formula: str | None, left_out: Collection[str]) -> Support:
    """Without a formula, the claim is that the column is known only afterwards, which no score can refute."""
    score = sample.association(name)
    rows = counted(len(sample.table), "training row")
    alone = _("Alone it predicts the target with {score} on {rows}.", score=score, rows=rows)
    if not formula:
        timing = _("When it becomes known is the evaluator's word, since the values cannot show that.")
        return Support(alone if is_strong(score) else f"{timing} {alone}", is_strong(score))
    expression, target = parse_expression(formula), sample.goal.target
    names = {sample.frame.name(read) for read in expression.names}
    if target in names or name not in names:
        raise Refusal(f"`formula` must give the target {target!r} from {name!r} and other columns, without naming it.")
    hits, filled = _hits(sample.frame, expression, target, sample.classifies)
    about = {
        "formula": f"{target!r} = {' '.join(formula.split())}",
        "share": percent(hits, max(filled, 1)),
        "rows": counted(filled, "training row"),
    }
    column = sample.frame.columns[name]
    # Every other row's cell is taken from half the table away, since neighbours may be alike.
    far = f"lag({column}, {len(sample.table) // 2}) OVER (ORDER BY {LINE})"
    moved = sample.frame.put(name, computed(far, column.type, column))
    lucky, tried = _hits(moved, expression, target, sample.classifies)
    is_close = filled >= FEWEST_ROWS and hits >= LEAST_SHARE * filled
    if not is_close:
        failure = _("The evaluator's formula, {formula}, holds closely in only {share} of {rows}.", **about)
        return Support(f"{failure} {alone}", is_strong(score))
    if (1 - hits / filled) >= MISSES_LEFT * (1 - lucky / max(tried, 1)) or not names.isdisjoint({*left_out} - {name}):
        aside = _("{formula} holds closely in {share} of {rows}, but through another column.", **about)
        return Support(f"{aside} {alone}", is_strong(score))
    return Support(_("It gives the target away: {formula} holds closely in {share} of {rows}.", **about), True)


def _hits(frame: Frame, expression: Expression, target: str, classifies: bool) -> tuple[int, int]:
    """Return the rows in which the expression gives the target, and those in which it gives anything."""
    given, actual = expression.over(frame), frame.columns[target]
    rows = f"(SELECT {given} AS given, {actual} AS actual FROM {frame.rows(given, actual)} WHERE {given} IS NOT NULL)"
    if classifies:
        # Each result stands for its commonest class, so a condition need not spell the classes out.
        results, hits, filled = frame.db.row(
            f"""SELECT count(*), sum(most), sum(n) FROM (SELECT max(n) AS most, sum(n) AS n
                FROM (SELECT given, count(*) AS n FROM {rows} GROUP BY given, actual) GROUP BY given)"""
        )
        classes = frame.db.value(f"SELECT count(DISTINCT {actual}) FROM {frame.rows(actual)}")
        return (int(hits or 0) if results <= classes else 0), int(filled or 0)
    if given.type not in NUMERIC:
        raise Refusal(f"`formula` gives {given.type}, and the target is a number.")
    spread = f"(SELECT mad(actual::DOUBLE) FROM {rows})"
    hits, filled = frame.db.row(
        f"""SELECT count(*) FILTER (abs(given::DOUBLE - actual) <= {CLOSE} * greatest({spread}, abs(actual))), count(*)
        FROM {rows}"""
    )
    return hits, filled
