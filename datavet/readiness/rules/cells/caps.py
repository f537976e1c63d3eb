"""Caps that a choices file accepts. None is ever offered.

`outliers:age: {clip: {high: 90}}` caps a feature there. With `{clip: {}}`, the cap is at the last training value before
a wide gap.
"""

import math
from collections.abc import Iterator

import numpy as np

from datavet.db.column_stats import Distribution, tally
from datavet.db.sql import literal
from datavet.readiness.choices.records import ALL
from datavet.readiness.findings import USER, Finding
from datavet.readiness.rules.cells.magnitudes import is_a_quantity, possible
from datavet.readiness.rules.examination import ExaminedColumn
from datavet.recipes.steps import Clip
from datavet.text.translation import _

RULE = "outliers"
FEWEST_ROWS = 30
MOST_CAPPED = 0.03
SPREADS_OUT = 5.0
"""How many standard deviations out a capped value lies."""
SPREADS_AT_95 = 1.645


def capped_values(column: ExaminedColumn) -> Iterator[Finding]:
    if not (cap := accepted_cap(column)):
        return
    view = column.view
    beyond = f"{view.column} < {literal(cap.low)} OR {view.column} > {literal(cap.high)}"
    count, examples = tally(view.frame, view.column, beyond)
    yield column.finding(
        "outliers",
        "low",
        _("Values lie beyond the cap that your choices accept, in {cells}.", cells=view.cells(count)),
        examples,
        count=count,
        steps=[cap],
        advice=_("The clean table keeps them; check them at the source."),
        rule=RULE,
        certainty="confirmed",
        settled_by=USER,
    )


def accepted_cap(column: ExaminedColumn) -> Clip | None:
    choices = column.table.choices
    if not any("clip" in offer.terms for offer in choices.accepted) or not is_a_quantity(column):
        return None
    finding = column.finding("outliers", "low", "", rule=RULE)
    for_all = [offer.terms for offer in choices.accepted if offer.key == ALL and choices.accepts(finding)]
    caps = [terms["clip"] for terms in (*for_all, *choices.terms_for(finding)) if "clip" in terms]
    if not caps:
        return None
    stated = [Clip.model_validate({"column": finding.column, **cap}) for cap in caps if cap]
    own = [cap for cap in stated if cap.column == column.view.name and (cap.low, cap.high) != (None, None)]
    return own[-1] if own else _cap_at_a_gap(column) if not all(caps) else None


def _cap_at_a_gap(column: ExaminedColumn) -> Clip | None:
    view, numbers = column.view, possible(column)
    rest = _before_the_gaps(numbers)
    if len(rest.values) == len(numbers.values):
        return None
    within = f"{view.column} BETWEEN {literal(float(rest.values[0]))} AND {literal(float(rest.values[-1]))}"
    low, high = view.frame.db.row(
        f"SELECT min({view.column}), max({view.column}) FROM {view.frame.training().rows(view.column)} WHERE {within}"
    )
    low = low if rest.values[0] > numbers.values[0] else None
    high = high if rest.values[-1] < numbers.values[-1] else None
    return None if low == high else Clip(column=view.name, low=low, high=high)


def _before_the_gaps(numbers: Distribution) -> Distribution:
    if len(numbers.values) < 4 or numbers.total < FEWEST_ROWS:
        return numbers
    if len(numbers.values) < 10:
        return numbers.where(numbers.values < _lone_top(numbers))
    with np.errstate(over="ignore", invalid="ignore"):
        high, low = _far_from(numbers, is_top=True), -_far_from(numbers.mirrored(), is_top=False)
    return numbers.where((numbers.values > low) & (numbers.values < high))


def _lone_top(numbers: Distribution) -> float:
    """The highest of a few values, as of bedrooms, if it is rare and several times the next. Otherwise infinity."""
    top, second = numbers.values[-1], numbers.values[-2]
    is_rare = numbers.counts[-1] <= max(1, 0.003 * numbers.total) < numbers.counts[-4:-1].max()
    return float(top) if is_rare and top / 5 > second > 0 else math.inf


def _far_from(numbers: Distribution, is_top: bool) -> float:
    """Where the far values among the highest of `numbers` begin, or infinity."""
    middle, shoulder = numbers.quantile(0.5), numbers.quantile(0.95)
    if shoulder == middle:
        return math.inf
    distance = numbers.values - middle
    far = distance > 1.2 * SPREADS_OUT * (shoulder - middle) / SPREADS_AT_95
    if is_top and (positive := numbers.where(numbers.values > 0)).total > 0.3 * numbers.total:
        centre, upper = positive.quantile(0.5), positive.quantile(0.95)
        bound = centre * np.power(upper / centre, SPREADS_OUT / SPREADS_AT_95) if numbers.values[0] >= 0 else 0
        far &= numbers.values > bound
    from_here_up = np.cumsum(numbers.counts[::-1])[::-1]
    after_a_gap = np.concatenate([[False], distance[1:] > 1.7 * distance[:-1]])
    found = np.flatnonzero(far & after_a_gap & (from_here_up <= max(3, MOST_CAPPED * numbers.total)))
    return float(numbers.values[found[0]]) if len(found) else math.inf
