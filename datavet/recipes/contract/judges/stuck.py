"""Alarms about one value that fills too many of a column's cells."""

from collections import Counter
from itertools import compress
from typing import Any

import numpy as np

from datavet.db.types import CALENDAR
from datavet.recipes.contract.alarms import Alarm, Level
from datavet.recipes.contract.chance import LIKELY, exceeds, surprise_beside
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


def stuck_personal_date(column: LaterColumn) -> Alarms:
    """The contract holds no cell of a birth date, but the features that are made of it show a default."""
    baseline, is_a_date = column.file.contract.baseline, column.known.type in CALENDAR or column.known.is_parsed
    if not baseline or column.known.has_values or not is_a_date:
        return
    own = {at: feature for at, feature in enumerate(baseline.features) if feature.origin == column.known.origin}
    # Where rows come in groups, a short file may be about one person.
    contract = column.file.contract
    has_groups = any(other.is_calendar and not (other.dates or other.numbers) for other in contract.columns)
    if has_groups and column.file.counts.rows < contract.rows / 10:
        return
    if not any(len(set(feature.quantiles)) == len(feature.quantiles) for feature in own.values()):
        return
    dates = [tuple(row.features[at] for at in own) for row in column.file.sample]
    [(commonest, count)] = Counter(compress(dates, column.is_present)).most_common(1) or [((), 0)]
    if count >= max(20, column.is_present.sum() / 2):
        tally = column.tally_of(column.is_present & np.array([date == commonest for date in dates]))
        evidence = _("One value, which is not shown, fills {cells}.", cells=cells_text(tally))
        yield column.alarm("stuck", "drifted", evidence, tally, percent(0), percent(tally.count, tally.among))


def filled_gaps(column: LaterColumn) -> Alarms:
    """The gaps are gone, and one value has gained about as many cells."""
    contract, rows, cells = column.file.contract, column.file.counts.rows, Counter(column.cells)
    gaps, numbers, labels = column.known.missing / contract.rows, column.known.numbers, column.known.labels
    if not (numbers or labels) or "filled" in column.known.habits or column.wanders or column.may_be_anything:
        return
    if cells[None] or not exceeds(column.counts.present, rows, 1 - gaps, contract.rows):
        return
    common, sampled = _common(column)
    value = max(cells, key=lambda value: cells[value] / cells.total() - common.get(value, 0) / sampled)
    usual = common.get(value, min(common.values()) if len(common) >= MOST_COMMON else 0) / sampled
    # Gaps that were filled with true values leave each value's share as it was.
    has_gained = cells[value] / cells.total() - usual >= 0.6 * gaps * (1 - usual)
    if has_gained and exceeds(cells[value], cells.total(), usual + 0.001, sampled, LIKELY):
        alarm = _alarm(column, "drifted", value, usual)
        cause = _("It seems to stand for the gaps, which were {share} of the cells and are gone.", share=percent(gaps))
        yield alarm.model_copy(update={"evidence": f"{alarm.evidence} {cause}"})


def _common(column: LaterColumn) -> tuple[dict[Any, int], int]:
    """The first table's commonest values with their counts, and the cells among which they were counted."""
    numbers, labels = column.known.numbers, column.known.labels
    if labels:
        return labels.counts, labels.cells
    return dict(numbers.common if numbers else ()), sum(numbers.bins if numbers else ())


def new_code(column: LaterColumn) -> Alarms:
    """Nearly all numbers outside the first table's range are one number, as if 0 or 999 now stood for a gap."""
    numbers = column.known.numbers
    if not numbers or column.may_be_anything:
        return
    # A few numbers are like labels: one more is news only if they were settled, and it is not rare.
    is_coded = len(numbers.edges) < MANY_VALUES
    if is_coded and column.known.habits.keys() & {"outside", "distance"}:
        return
    fewest = max(3, 0.05 * column.is_present.sum() if is_coded else 0)
    # A column that keeps leaving its range may rest at a new value nearby.
    room = (numbers.most - numbers.least) / 2 if "outside" in column.known.habits else 0
    low, high = numbers.least - room + 3 * min(numbers.trend, 0), numbers.most + room + 3 * max(numbers.trend, 0)
    strays = Counter(column.numbers[(column.numbers < low) | (column.numbers > high)].tolist())
    for value, count in strays.most_common(1):
        if count >= max(fewest, 0.9 * strays.total()) and exceeds(
            count, column.is_present.sum(), 0.001, column.usual_cells
        ):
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
    common, sampled = _common(column)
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
