"""What one column's values are like, from the sample in time order and a few exact figures of the whole table."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from datavet.recipes.contract.chance import LIKELY, correlation
from datavet.recipes.contract.conditions import shape_of
from datavet.recipes.contract.days import YEAR, by_hour, early_days
from datavet.recipes.contract.figures import distances
from datavet.recipes.contract.learning.replay import Codes, Habit, Replay
from datavet.recipes.contract.limits import LARGEST
from datavet.recipes.contract.records import MOST_BINS, MOST_COMMON, Dates, Labels, Measure, Numbers, is_wandering
from datavet.recipes.contract.scales import sizes_of
from datavet.recipes.contract.trees import Floats
from datavet.system.cached import cached_property

MOST_LABELS = 200
MOST_SHAPES = 3
LONGEST_CODE = 40
MOST_LENGTHS = 50
Habits = dict[Measure, tuple[float, ...]]


@dataclass(frozen=True)
class Sampled:
    """A column of the sample."""

    values: Floats
    """NaN for a gap. A label is its place in `labels`."""
    labels: Sequence[str] = ()
    """The commonest first."""

    @property
    def is_present(self) -> Any:
        return ~np.isnan(self.values)

    @cached_property
    def codes(self) -> Codes:
        """A number from 0 for each distinct value, and -1 for a gap."""
        return np.where(self.is_present, np.unique(self.values, return_inverse=True)[1], -1)


def sampled_labels(cells: Sequence[str | None]) -> Sampled:
    counts = Counter(cell for cell in cells if cell is not None)
    labels = sorted(counts, key=lambda label: (-counts[label], label))
    places: dict[str | None, int] = {label: at for at, label in enumerate(labels)}
    return Sampled(np.array([places.get(cell, np.nan) for cell in cells], dtype=float), labels)


def habits_of_gaps(column: Sampled, replay: Replay) -> Iterator[Habit]:
    every_row = np.ones(len(column.values), dtype=bool)
    yield from replay.share("gaps", ~column.is_present, every_row)
    yield from replay.share("filled", column.is_present, every_row)


def learn_numbers(column: Sampled, whole: Mapping[str, Any], replay: Replay | None) -> tuple[Numbers, Habits]:
    values, present = column.values, np.sort(column.values[column.is_present])
    distinct, counts = np.unique(present, return_counts=True)
    edges = distinct if len(distinct) <= MOST_BINS else np.unique(_quantiles(present, np.arange(1, MOST_BINS + 1)))
    sizes = Counter(sizes_of(present[present != 0]).tolist())
    habits, least_factor = Habits(), 0.75
    if replay:
        habits |= [*replay.repeated(column.codes), *replay.of_numbers(values, edges)]
        habits |= replay.share("whole", values == np.floor(values), column.is_present)
    if replay and sizes:
        powers = np.log10(np.abs(np.where(values == 0, np.nan, values)))
        least_factor = max(least_factor, round(1.5 * replay.range_of_means(powers), 2))
        habits |= replay.of_sizes(values, sizes, least_factor)
    trend = _trend(column) if "distance" in habits else 0
    least, most = whole["least"], whole["most"]
    low = least - _room(-present[::-1], -least, -most) + 10 * min(trend, 0)
    high = most + _room(present, most, least) + 10 * max(trend, 0)
    commonest = np.argsort(-counts, kind="stable")[:MOST_COMMON]
    numbers = Numbers(
        least=least,
        most=most,
        limits=(max(low, -LARGEST), min(high, LARGEST)),
        never_negative=_is_never_negative(present, least, is_wandering(habits) or trend < 0),
        fractions=whole["fractions"],
        median=present[len(present) // 2],
        trend=trend,
        edges=tuple(edges.tolist()),
        bins=tuple(np.bincount(np.searchsorted(edges, present), minlength=len(edges) + 1).tolist()),
        common=tuple((distinct[at], counts[at]) for at in commonest if counts[at] > 1),
        sizes=dict(sorted(sizes.items())),
        least_factor=least_factor,
    )
    return numbers, habits


def _quantiles(ordered: Floats, steps: Any) -> Floats:
    """At so many steps of `MOST_BINS`."""
    return np.asarray(ordered[(np.asarray(steps) / MOST_BINS * (len(ordered) - 1)).astype(int)])


def _room(ordered: Floats, top: float, bottom: float) -> float:
    """How far above the highest value a sound one may lie. The longer the tail, the further."""
    middle, high = _quantiles(ordered, [0.5 * MOST_BINS, 0.9 * MOST_BINS]).tolist()
    if not (reach := top - middle):
        return 3 * (top - bottom or abs(top) or 1)
    tail = min(50, max(3, reach / (high - middle))) if high > middle else 50
    return max(tail * reach, top - bottom) * (3 if len(ordered) < 100 else 1)


def _is_never_negative(ordered: Floats, least: float, may_sink: bool) -> bool:
    """Whether 0 is a bound of the values, and not merely a point that they have not reached yet."""
    if least < 0 or len(ordered) < 50:
        return False
    low, higher, middle = _quantiles(ordered, np.array([0.02, 0.12, 0.5]) * MOST_BINS).tolist()
    if low == 0 or 3 * (middle - least) < ordered[-1] - middle:
        return True
    if may_sink:
        return bool(least > ordered[-1] - least)
    return bool(low - least <= higher - low or least > 0.7 * (low - least))


def _trend(column: Sampled) -> float:
    """How far the values went up from the table's start to its end, or 0 if they kept no direction."""
    values = column.values[column.is_present]
    if abs(correlation(np.arange(len(values), dtype=float), values)) < max(0.05, 4 / np.sqrt(len(values))):
        return 0
    first, __, last = np.array_split(values.clip(*np.quantile(values, [0.01, 0.99])), 3)
    return float(f"{1.5 * (last.mean() - first.mean()):.4g}")


def learn_labels(
    column: Sampled, exact: Mapping[str, int] | None, may_respell: bool, replay: Replay | None
) -> tuple[Labels, Habits]:
    """`exact` are the counts of the whole table, if it has few labels."""
    codes = np.nan_to_num(column.values, nan=-1).astype(np.int64)
    present = codes[codes >= 0]
    totals, habits = np.bincount(present), Habits()
    if replay:
        habits |= [*replay.repeated(codes), *replay.of_labels(codes, codes.clip(max=MOST_LABELS))]
    if exact and len(exact) <= MOST_LABELS and 2 * len(exact) <= sum(exact.values()):
        counts = dict(sorted(exact.items(), key=lambda item: (-item[1], item[0])))
        # The share of labels seen once estimates the share of fresh cells with an unseen one.
        unlisted, is_whole = sum(count == 1 for count in counts.values()) / sum(counts.values()), True
    else:
        # A cell that hardly recurs may be free text, which is not kept.
        listed = min(MOST_LABELS, int((totals > 2).sum()))
        counts, is_whole = dict(zip(column.labels, totals[:listed].tolist(), strict=False)), False
        # The commonest labels owe a part of their lead to chance, which fresh cells do not repeat.
        earlier, later = np.array_split(present, 2)
        leading = np.argsort(-np.bincount(earlier, minlength=len(totals)), kind="stable")[:listed]
        unlisted = 1 - float(np.isin(later, leading).mean()) if len(later) else 1
    labels = Labels(
        counts=counts,
        cells=sum(counts.values()) if is_whole else len(present),
        is_whole=is_whole,
        unlisted=round(unlisted, 4),
        shapes=() if is_whole and not unlisted else _shapes(column.labels),
        one_spelling=may_respell,
        lengths=() if is_whole else _lengths(column.labels),
    )
    return labels, habits


def _lengths(labels: Sequence[str]) -> tuple[int, ...]:
    lengths = sorted(map(len, labels))
    if len(lengths) < MOST_LENGTHS or lengths[0] == lengths[-1]:
        return ()
    return tuple(lengths[(2 * step + 1) * len(lengths) // (2 * MOST_LENGTHS)] for step in range(MOST_LENGTHS))


def _shapes(labels: Sequence[str]) -> tuple[str, ...]:
    """How codes with digits are written, if a few patterns cover them all and each is common."""
    shapes = Counter[str]()
    for label in labels:
        shapes[shape := shape_of(label)] += 1
        if len(shapes) > MOST_SHAPES or "9" not in shape or len(shape) > LONGEST_CODE or not shape.isascii():
            return ()
    # Numbers that count up gain a digit now and then.
    lengths_only = len({shape.replace("9", "") for shape in shapes}) < len(shapes)
    return tuple(sorted(shapes)) if min(shapes.values()) >= 20 and not lengths_only else ()


def learn_dates(column: Sampled, whole: Mapping[str, Any], replay: Replay | None) -> tuple[Dates, Habits]:
    """Later files have later dates. Those far earlier, or decades later, are a system's default or a misread year."""
    first, last, present = whole["least"], whole["most"], column.values[column.is_present]
    days = early_days(present)
    dates = Dates(
        first=first,
        last=last,
        limits=(float(np.floor(first - max(5 * YEAR, last - first))), float(np.ceil(last + 50 * YEAR))),
        busiest=round(int(np.unique(present, return_counts=True)[1].max()) * whole["present"] / len(present), 1),
        fractions=whole["fractions"],
        any_day=bool(days.all() and days.max() <= days.sum() / 6),
        hours=_steady_hours(present) if whole["fractions"] else (),
        longest_pause=float(f"{np.diff(np.sort(present)).max():.6g}") if len(np.unique(present)) >= 30 else 0,
    )
    is_midnight = column.values == np.floor(column.values)
    return dates, dict(replay.share("whole", is_midnight, column.is_present)) if replay else {}


def _steady_hours(moments: Floats) -> tuple[int, ...]:
    """Those of a sunrise follow the season, and so are not kept."""
    usual, periods = by_hour(moments), np.array([by_hour(some) for some in np.array_split(moments, 8)])
    distance, surprises = distances(periods, usual, is_ordered=False)
    return () if ((distance > 0.2) & (surprises >= LIKELY)).any() else tuple(usual.astype(int).tolist())
