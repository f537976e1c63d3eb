"""What later files should look like, learned from the clean training rows.

Every expectation is about single rows, with `mostly` as its tolerance, so that batches add up exactly. That
tolerance includes what chance adds in a file with at least as many rows as were learned from.
"""

import math
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from datavet.db.column_stats import Distribution
from datavet.db.frame import Frame
from datavet.db.types import CALENDAR
from datavet.meaning.personal import personal_claim
from datavet.recipes.steps.base import Goal
from datavet.recipes.steps.encoding import MOST_ONE_HOT
from datavet.recipes.suite.training_columns import TrainingColumn, training_columns
from datavet.system.progress import advance

SHIFT = 0.2
"""How far a share may move before it is drift. At a median, that is half a standard deviation."""
STRAYS = 0.04
"""The share of rows that may lie outside the training range."""
ABSURD = 10
"""One value this many ranges out fails a file, however large."""
Expectation = dict[str, Any]


def learn_expectations(
    train: Frame, names: Sequence[str], goal: Goal, time: str | None, unparsed: Collection[str] = ()
) -> list[Expectation]:
    """Expectations for these columns. The text of `unparsed` ones stands for numbers or dates, and is no label."""
    found: list[Expectation] = []
    for at, view in enumerate(training_columns(train, names)):
        advance(at, len(names))
        name = view.name
        if not view.present or view.column.origin == time:
            continue
        drifts = name != goal.target
        if drifts:
            found += _filled(view)
        if name in unparsed:
            continue
        if view.is_numeric and (drifts or goal.task == "regression"):
            found += [*_range(view), *(_centre(view) if drifts else [])]
        elif view.column.type in CALENDAR and not personal_claim(view):
            found += _plausible_dates(view)
        elif view.column.type in ("text", "boolean", "integer", "float") and not personal_claim(view):
            found += _labels(view, drifts)
    return found


def _expect(kind: str, view: TrainingColumn, check: str, mostly: float, **kwargs: Any) -> Iterator[Expectation]:
    if mostly > 0.05:
        rows = view.rows if check == "missing" else view.present
        share = round(1 - mostly, 6)
        arguments = {"column": view.name, "mostly": _rounded_down(1 - _with_chance(share, rows)), **kwargs}
        meta = {"check": check, "share": share, "from_rows": rows}
        yield {"type": f"expect_column_values_to_{kind}", "kwargs": arguments, "meta": meta}


def for_rows(expectation: Expectation, rows: int) -> Expectation:
    """The expectation for so many rows: as written, or more lenient in a file shorter than it allows for."""
    meta, mostly = expectation.get("meta", {}), expectation["kwargs"].get("mostly", 1)
    if mostly == 1 or not 0 < rows < meta.get("from_rows", 0):
        return expectation
    share = meta.get("share", 1 - mostly)
    if mostly != _rounded_down(1 - _with_chance(share, meta["from_rows"])):
        return expectation  # The user has edited it.
    return {**expectation, "kwargs": {**expectation["kwargs"], "mostly": _rounded_down(1 - _with_chance(share, rows))}}


def most_tolerated(rows: int, allowed_share: float) -> int:
    """How many cells may be unexpected."""
    return math.floor(rows * _with_chance(allowed_share, rows)) if rows else 0


def _with_chance(share: float, rows: int) -> float:
    """A share with three standard errors added."""
    return min(1, share + 3 * math.sqrt(share * (1 - share) / rows))


def _rounded_down(share: float) -> float:
    return math.floor(share * 1e6) / 1e6


def _doubt(share: float, rows: float) -> float:
    """How wrong the training rows' own share may be."""
    return 2 * math.sqrt(max(share * (1 - share), 1 / rows) / rows)


def _filled(view: TrainingColumn) -> Iterator[Expectation]:
    share = view.present / view.rows
    yield from _expect("not_be_null", view, "missing", share - 0.1 - _doubt(share, view.rows))


def _reach(numbers: Distribution) -> float:
    """A bound above the highest value that fresh rows will not cross. Long tails get far more room."""
    middle, top = numbers.quantile(0.5), float(numbers.values[-1])
    whole = top - float(numbers.values[0])
    if top == middle:
        return top + 3 * (whole or abs(top) or 1)
    long_tail = top - middle > 5 * (numbers.quantile(0.75) - middle) and top - middle > 0.7 * whole
    return top + (50 if long_tail else 2) * max(top - middle, whole / 2) * (3 if numbers.total < 100 else 1)


def _range(view: TrainingColumn) -> Iterator[Expectation]:
    numbers = view.numbers
    low, high, least = -_reach(numbers.mirrored()), _reach(numbers), float(numbers.values[0])
    bounded = numbers.counts[0] > 1 if least == 0 else least > 2 * (numbers.quantile(0.05) - least)
    room = ABSURD * (high - low)
    yield from _between(view, 1, low - room, high + room)
    if least >= 0 and bounded and numbers.total >= 50:
        low = max(low, 0)
    # Whatever the distribution, about two fresh rows in n lie outside the range of n earlier ones.
    yield from _between(view, 1 - 2 / numbers.total, low, high)
    # A new missing code, or a second unit, often lies inside those wide bounds.
    seen = {"min_value": _widened(least, -math.inf), "max_value": _widened(float(numbers.values[-1]), math.inf)}
    yield from _expect("be_between", view, "strays", 1 - STRAYS - 8 / numbers.total, **seen)


def _widened(end: float, outwards: float) -> float:
    """A bound that holds every integer for which this float may stand."""
    return math.nextafter(end, outwards) if 2**53 <= abs(end) <= 2**63 else end


def _plausible_dates(view: TrainingColumn) -> Iterator[Expectation]:
    """Later files have later dates. Those far earlier, or decades later, are a system's default or a misread year."""
    [(first, last)] = view.frame.summary(
        f"SELECT min(year({view.column})), max(year({view.column})) FROM {view.frame.rows(view.column)}"
    )
    # Great Expectations compares a bound only with values of its own type.
    has_time = view.column.type == "datetime"
    earliest = f"{max(1, first - max(5, last - first)):04}-01-01" + ("T00:00:00" if has_time else "")
    yield from _expect("be_between", view, "earlier", 1 - STRAYS, min_value=earliest)
    latest = f"{min(9999, last + 50):04}-12-31" + ("T23:59:59" if has_time else "")
    yield from _expect("be_between", view, "later", 1 - STRAYS, max_value=latest)


def _between(view: TrainingColumn, mostly: float, low: float, high: float) -> Iterator[Expectation]:
    # Rounding must not move a bound inwards, as it would for long numbers that differ in their last digits.
    rounded = [float(f"{bound:.12g}") for bound in (low, high)]
    low, high = rounded if high - low > 1e-9 * abs(high) else (low, high)
    bounds = {"min_value": low, "max_value": high}
    if all(map(math.isfinite, bounds.values())):
        yield from _expect("be_between", view, "range", mostly, **bounds)


def _centre(view: TrainingColumn) -> Iterator[Expectation]:
    numbers = view.numbers
    middle = numbers.quantile(0.5)
    for bound, side, check in (
        ({"max_value": _widened(middle, math.inf)}, numbers.values <= middle, "higher"),
        ({"min_value": _widened(middle, -math.inf)}, numbers.values >= middle, "lower"),
    ):
        share = float(numbers.counts[side].sum()) / numbers.total
        if share < 1:
            yield from _expect("be_between", view, check, share - SHIFT - _doubt(share, numbers.total), **bound)
    if len(numbers.values) < 10 and middle in (numbers.values[0], numbers.values[-1]):
        share = 1 - float(numbers.counts[numbers.values == middle].sum()) / numbers.total
        yield from _expect(
            "not_be_in_set", view, "commoner", share - SHIFT - _doubt(share, numbers.total), value_set=[middle]
        )


def _labels(view: TrainingColumn, drifts: bool) -> Iterator[Expectation]:
    counts = view.counts
    if counts.distinct > 10 * MOST_ONE_HOT:
        return
    # The share of labels seen once estimates the share of fresh rows with an unseen one.
    unseen = sum(n == 1 for n in counts.values.values()) / counts.present
    tolerance = 1.5 * unseen + 0.005 + 2 * _doubt(unseen, counts.present)
    yield from _expect("be_in_set", view, "labels", 1 - tolerance, value_set=sorted(counts.values))
    if drifts:
        label, count = next(iter(counts.values.items()))
        share = count / counts.present
        slack = SHIFT + _doubt(share, counts.present)
        yield from _expect("be_in_set", view, "rarer", share - slack, value_set=[label])
        yield from _expect("not_be_in_set", view, "commoner", 1 - share - slack, value_set=[label])
