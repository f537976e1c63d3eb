"""Alarms about one value that fills too many of a column's cells."""

from collections import Counter
from typing import Any

import numpy as np

from datavet.recipes.contract.alarms import Alarm, Level
from datavet.recipes.contract.chance import exceeds, surprise_beside
from datavet.recipes.contract.counts import Tally
from datavet.recipes.contract.later_column import Alarms, LaterColumn
from datavet.recipes.contract.records import MOST_COMMON
from datavet.recipes.contract.wording import cells_text, value_text
from datavet.text.formatting import percent
from datavet.text.translation import _

SURELY_DEAD = 9.0
FEWEST_CELLS = 5
MANY_VALUES = 10


def stuck(column: LaterColumn) -> Alarms:
    cells = Counter(cell for cell in column.cells if cell is not None)
    if not column.known.has_values or cells.total() < FEWEST_CELLS:
        return
    [(value, count)] = cells.most_common(1)
    if column.known.dates:
        usual, level = 0.0, _level_of_a_date(column, count / cells.total())
    else:
        usual, level = _level(column, value, count, cells.total())
    if level:
        yield _alarm(column, level, value, usual)


def new_code(column: LaterColumn) -> Alarms:
    """Nearly all numbers outside the first table's range are one number, as if 0 or 999 now stood for a gap."""
    numbers = column.known.numbers
    if not numbers or len(numbers.edges) < MANY_VALUES or column.may_be_anything:
        return
    # A column that keeps leaving its range may rest at a new value nearby.
    room = (numbers.most - numbers.least) / 2 if "outside" in column.known.habits else 0
    low, high = numbers.least - room + 3 * min(numbers.trend, 0), numbers.most + room + 3 * max(numbers.trend, 0)
    strays = Counter(column.numbers[(column.numbers < low) | (column.numbers > high)].tolist())
    for value, count in strays.most_common(1):
        if count >= max(3, 0.9 * strays.total()) and exceeds(count, column.is_present.sum(), 0.001, column.usual_cells):
            yield _alarm(column, "drifted", value, 0)


def _alarm(column: LaterColumn, level: Level, value: Any, usual: float) -> Alarm:
    tally, present = column.tally_of(np.array([cell == value for cell in column.cells])), column.counts.present
    tally, shown = (
        Tally(count=min(tally.count, present), among=present, examples=tally.examples),
        value_text(column.known, value),
    )
    before, after = (
        _("{share} are {value}", share=percent(share), value=shown) for share in (usual, tally.count / present)
    )
    if usual and not column.known.dates:
        evidence = _(
            "It is {value} in {cells}, against {usual} before.",
            value=shown,
            cells=cells_text(tally),
            usual=percent(usual),
        )
    else:
        evidence = _(
            "It is {value} in {cells}. That value was rare or unknown before.", value=shown, cells=cells_text(tally)
        )
        before = _("{value} is rare or unknown", value=shown)
    return column.alarm("stuck", level, evidence, tally, before, after)


def _level_of_a_date(column: LaterColumn, share: float) -> Level | None:
    """A file may well cover one day. But then it has about as many rows as a day used to have."""
    assert column.known.dates
    rows = share * column.counts.present
    return "broken" if share >= 0.5 and rows >= max(20, 4 * column.known.dates.busiest) else None


def _level(column: LaterColumn, value: Any, count: int, cells: int) -> tuple[float, Level | None]:
    """The value's share in the first table, and how bad its share is now."""
    numbers, labels = column.known.numbers, column.known.labels
    common: dict[Any, int] = labels.counts if labels else dict(numbers.common if numbers else ())
    sampled = labels.cells if labels else sum(numbers.bins if numbers else ())
    usual, share = common.get(value, 0) / sampled, count / cells
    if column.may_be_anything:
        return usual, None
    is_commonest = value == next(iter(common), None)
    # A value that is not listed may have been as common as the last that is.
    unlisted = min(common.values(), default=0) / sampled if numbers and len(common) == MOST_COMMON else 0
    furthest = max(usual, unlisted, column.habit("commonest") if is_commonest else 0)
    if not is_commonest or usual < 0.5:
        furthest = max(furthest, column.habit("spike"))
    if column.counts.least is not None and column.counts.least == column.counts.most:
        count = cells = column.counts.present
    elif labels and value in common:
        count, cells = column.counts.bins[list(common).index(value) + 1], column.counts.present
    rest = 1 - furthest
    # The other values are gone, though no period came near to losing them.
    if rest >= max((1 - usual) / 3, 1e-9) and cells - count <= cells * rest / 10:
        expected = 1 - (rest if furthest == usual else rest / 2)
        if surprise_beside(count, cells, expected * sampled, sampled) >= SURELY_DEAD:
            return usual, "broken"
    is_varied = len(numbers.edges) >= MANY_VALUES if numbers else bool(labels and not labels.is_whole)
    # Within a period, the values of a column that wanders lie closer together, and so repeat more.
    allowed = (3 if column.wanders else 2) * furthest + 0.01
    if is_varied and share >= max(0.04, 4 * usual) and exceeds(count, cells, allowed, sampled):
        return usual, "broken" if share >= 0.25 and not column.wanders else "drifted"
    return usual, None
