"""Alarms about a column's numbers or dates: their sign, range, scale, precision and distribution."""

import numpy as np

from datavet.recipes.contract.alarms import Level
from datavet.recipes.contract.chance import LIKELY, MARGIN, SURE, UNLIKELY, exceeds
from datavet.recipes.contract.counts import Tally
from datavet.recipes.contract.later_column import Alarms, LaterColumn
from datavet.recipes.contract.limits import is_past_a_limit
from datavet.recipes.contract.records import Numbers
from datavet.recipes.contract.scales import STEPS, Mixtures, sizes_of
from datavet.recipes.contract.wording import cells_text, span_text, with_examples
from datavet.text.formatting import figure, percent
from datavet.text.translation import _

LEAST_MOVE = 0.1
"""As a distance. At the median, that is a quarter of a standard deviation."""
NOTHING_IN_COMMON = 0.9
LEAST_GAIN = 15


def _spans(column: LaterColumn) -> tuple[str, str]:
    known, counts = column.known, column.counts
    first, last = (known.dates.first, known.dates.last) if known.dates else column.range
    return span_text(known, first, last), span_text(known, counts.least or 0, counts.most or 0)


def negative(column: LaterColumn) -> Alarms:
    tally, known = column.tally("negative"), column.known
    if not tally.count:
        return
    is_broken = is_past_a_limit(column.file.contract, known, "negative", tally.count, tally.among)
    # A column that moves by itself may sink below 0, but then its other values come close to 0 too.
    is_detached = not (np.abs(column.numbers) < column.range[0] / 2).any() and column.range[0] > 0
    is_no_drift = "distance" not in known.habits or (is_detached and 2 * tally.count < tally.among)
    if is_broken or (is_no_drift and exceeds(tally.count, tally.among, 0, column.usual_cells, LIKELY)):
        evidence = _("Negative numbers in {cells}. The first table had none.", cells=cells_text(tally))
        # A load or a temperature that has been near 0 may cross it altogether.
        is_within_reach = column.range[0] <= max(known.habits.get("fall", [0])) + max(known.habits.get("rise", [0]))
        has_crossed = known.wanders and is_within_reach and 2 * tally.count >= tally.among
        yield column.alarm(
            "negative", "drifted" if has_crossed else "broken", with_examples(evidence, tally), tally, *_spans(column)
        )


def out_of_range(column: LaterColumn) -> Alarms:
    tally, contract = column.tally("out_of_range"), column.file.contract
    if tally.count:
        is_broken = exceeds(tally.count, tally.among, 0, column.usual_cells, UNLIKELY) or any(
            is_past_a_limit(contract, column.known, kind, column.tally(kind).count, tally.among)
            for kind in ("out_of_range", "absurd")
        )
        before, after = _spans(column)
        evidence = _("Values far outside the first table's {span} in {cells}.", span=before, cells=cells_text(tally))
        level: Level = "broken" if is_broken else "note"
        yield column.alarm("out_of_range", level, with_examples(evidence, tally), tally, before, after)


def other_scale(column: LaterColumn) -> Alarms:
    """All of the cells, or a part of them, are the usual ones times one factor."""
    numbers, counts = column.known.numbers, column.counts.sizes
    if not numbers or not numbers.sizes or not counts or column.may_be_anything:
        return
    sizes = np.array(sorted(counts))
    cells = np.array([counts[size] for size in sizes], dtype=float)
    mixtures = Mixtures(numbers.sizes, sizes, numbers.least_factor)
    gain, shift, part = (found.item() for found in mixtures.likeliest(cells[None]))
    # The first table's own sizes are only as sure as their number makes them.
    if gain * min(1, sum(numbers.sizes.values()) / cells.sum()) < LEAST_GAIN:
        return
    telling = mixtures.telling(int(shift), part)
    plain = cells[np.isin(sizes, telling)].sum()
    # A column that wanders may come close to 0, as a temperature does in winter.
    is_sinking = column.wanders and -7 < shift < 0 and numbers.least <= numbers.median / 2
    if is_sinking or part <= 2 * column.habit("larger" if shift > 0 else "smaller"):
        return
    if plain >= max(3, 0.1 * part * cells.sum()):
        is_sized = np.abs(column.numbers) > 0
        is_met = is_sized & np.isin(sizes_of(np.where(is_sized, column.numbers, 1)), telling)
        count = round(max(plain, part * cells.sum()) if plain < 0.6 * part * cells.sum() else plain)
        tally = Tally(count=count, among=column.counts.present, examples=column.tally_of(is_met).examples)
        evidence = _(
            "About {cells} are on another scale, {factor}.", cells=cells_text(tally), factor=factor_text(shift / STEPS)
        )
        yield column.alarm("scale", "broken", with_examples(evidence, tally), tally, *_spans(column))


def factor_text(powers: float) -> str:
    """A factor, given as a power of ten. One that is near a whole power is called that."""
    size = abs(powers)
    factor = figure(float(f"{10 ** (round(size) if abs(size - round(size)) <= 0.26 else size):.1g}"))
    if powers > 0:
        return _("some {factor} times larger than before", factor=factor)
    return _("some {factor} times smaller than before", factor=factor)


def precision(column: LaterColumn) -> Alarms:
    """Fractions where all was whole, or none where they were common. A date's fraction is its time of day."""
    known, tally = column.known.numbers or column.known.dates, column.tally("fraction")
    if not known or not tally.among:
        return
    usual, cells = known.fractions / column.usual_cells, column.usual_cells
    before, after = (_("{share} with a fraction", share=percent(share)) for share in (usual, tally.count / tally.among))
    if not usual and column.known.numbers and exceeds(tally.count, tally.among, 0.01, cells):
        tally = tally.model_copy(update={"examples": column.tally_of(column.numbers % 1 > 0).examples})
        evidence = _("Fractions in {cells}. The first table had only whole numbers.", cells=cells_text(tally))
        yield column.alarm("format", "broken", with_examples(evidence, tally), tally, before, after)
    whole = max(1 - usual, column.habit("whole"))
    if (
        whole <= 0.6
        and not tally.count
        and not column.may_be_anything
        and exceeds(tally.among, tally.among, whole, cells)
    ):
        if column.known.dates:
            evidence = _("The times of day are gone. The first table had them in {usual}.", usual=percent(usual))
        else:
            evidence = _("All numbers are whole. The first table had fractions in {usual}.", usual=percent(usual))
        yield column.alarm("format", "broken", evidence, column.tally_of(column.is_present), before, after)


def earlier_dates(column: LaterColumn) -> Alarms:
    tally = column.tally("outside")
    if column.known.dates and exceeds(tally.count, tally.among, 0.02, column.usual_cells):
        evidence = _("Dates before all of the first table's in {cells}.", cells=cells_text(tally))
        level: Level = "drifted" if column.name == column.file.contract.clock else column.level_of_a_move()
        yield column.alarm("drift", level, with_examples(evidence, tally), tally, *_spans(column))


def old_dates(column: LaterColumn) -> Alarms:
    """A stretch of the first table's own time may be a test of the contract, or an old export that came again."""
    dates, file = column.known.dates, column.file
    is_a_stretch = column.name == file.contract.clock and column.known.is_calendar and file.period is not None
    if dates and is_a_stretch and (column.counts.most or 0) <= dates.last:
        evidence = _("None of its dates is later than the first table's.")
        yield column.alarm("drift", "note", evidence, column.tally_of(column.is_present), *_spans(column))


def moved_numbers(column: LaterColumn) -> Alarms:
    if not (numbers := column.known.numbers) or not column.is_present.any():
        return
    (distance, surprise), outside = column.distance, column.tally("outside")
    median = float(np.sort(column.numbers[column.is_present])[column.is_present.sum() // 2])
    allowed = 0.02 + 2 * column.habit("outside")
    has_strays = not column.wanders and exceeds(outside.count, outside.among, allowed, column.usual_cells)
    if not has_strays and (surprise < SURE or distance < LEAST_MOVE):
        return
    if has_strays and outside.count >= distance * outside.among / 2:
        tally, evidence = (
            outside,
            _("Values outside the first table's {span} in {cells}.", span=_spans(column)[0], cells=cells_text(outside)),
        )
        before, after = _spans(column)
    else:
        usual, counts = column.bins
        is_common = np.append(counts / counts.sum() > usual / usual.sum(), False)
        bins = np.where(column.is_present, np.searchsorted(numbers.edges, column.numbers), -1)
        tally = column.tally_of(is_common[bins]).model_copy(update={"count": round(distance * column.counts.present)})
        before, after = (_("median {value}", value=figure(value)) for value in (numbers.median, median))
        evidence = _(
            "Its values moved, by {share} of the rows. The median is {after}, and was {before}.",
            share=percent(distance),
            before=figure(numbers.median),
            after=figure(median),
        )
    level: Level = "note"
    if column.known.is_calendar:
        reason = _("It follows the calendar.")
    elif column.may_be_anything or not (has_strays or _is_beyond_its_habits(column, numbers, median)):
        reason = (
            _("It goes on with its trend.")
            if (median - numbers.median) * numbers.trend > 0
            and abs(numbers.trend) > (column.habit("rise") + column.habit("fall")) / 3
            else usual_move(column)
        )
    else:
        # Trees give all values beyond their range one prediction, so the baseline understates the harm of those.
        level = (
            "drifted"
            if distance >= NOTHING_IN_COMMON or 2 * outside.count >= outside.among
            else column.level_of_a_move(1 if has_strays else distance)
        )
        reason = harmless(column) if level == "note" else ""
    yield column.alarm("drift", level, f"{evidence} {reason}".rstrip(), tally, before, after)


def usual_move(column: LaterColumn) -> str:
    return _("It has moved about as far before.") if column.habit("distance") else _("That is little.")


def harmless(column: LaterColumn) -> str:
    if column.is_target or column.file.effects.matters(column.known.origin) is None:
        return _("That is little.")
    return _("The baseline's predictions hardly change.")


def _is_beyond_its_habits(column: LaterColumn, numbers: Numbers, median: float) -> bool:
    (distance, __), change = column.distance, median - numbers.median
    ahead = column.file.ahead if change * numbers.trend > 0 else 0
    allowed = column.habit("distance") * (MARGIN + 4 * ahead) + 0.05
    chance = 0.5 * np.sqrt(column.known.clump) * (column.counts.present**-0.5 + sum(numbers.bins) ** -0.5)
    if allowed < 0.75:
        return bool(distance - chance > allowed)
    # No distance is beyond such habits, so the median must leave the range of the periods' medians.
    rise, fall = column.habit("rise"), column.habit("fall")
    room = (rise + fall) / 2 + 2 * abs(numbers.trend) * ahead
    return bool(room) and not -fall - room <= change <= rise + room
