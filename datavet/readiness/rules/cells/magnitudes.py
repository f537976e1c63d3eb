"""Numbers of the wrong size: a second unit, and impossible values."""

import math
from collections.abc import Iterator

import numpy as np

from datavet.db.column_stats import Distribution, Mask, tally
from datavet.meaning.records import NUMBER_KINDS, Measure
from datavet.readiness.findings import Finding, Severity
from datavet.readiness.rules.examination import ExaminedColumn
from datavet.recipes.steps import CodesToNull, MendRange, Rescale
from datavet.text.formatting import figure, listed
from datavet.text.translation import N_, _
from datavet.values.numbers.thousandfold import THOUSAND, has_thousandfold

Conversion = tuple[float, float, str]
"""A factor, an offset, and their description."""
DECIMAL_STEPS: list[Conversion] = [(100, 0, N_("a factor of 100")), (1000, 0, N_("a factor of 1,000"))]
YEARS_AND_MONTHS: Conversion = (12, 0, N_("a factor of 12, years and months"))
CONVERSIONS: dict[Measure, list[Conversion]] = {
    "length": [
        (2.54, 0, N_("a factor of 2.54, inches to cm")),
        (30.48, 0, N_("a factor of 30.48, feet to cm")),
        (10, 0, N_("a factor of 10")),
    ],
    "mass": [(2.20462, 0, N_("a factor of 2.2, kg to pounds"))],
    "age": [YEARS_AND_MONTHS],
    "pay": [YEARS_AND_MONTHS],
    "duration": [(60, 0, N_("a factor of 60"))],
    "temperature": [(1.8, 32, N_("Celsius and Fahrenheit"))],
}
FEWEST_VALUES_FOR_TWO_SCALES = 12
MOST_UNITS = 30


def is_a_quantity(column: ExaminedColumn) -> bool:
    meaning = column.meaning
    return column.view.is_numeric and meaning.kind.value in NUMBER_KINDS and meaning.role.value != "identifier"


def without_codes(column: ExaminedColumn) -> Distribution:
    """A column's numbers, less the suspected codes for "missing", which have a finding of their own."""
    numbers = column.view.numbers
    return numbers.where(~np.isin(numbers.values, [float(claim.value or 0) for claim in column.meaning.missing]))


def two_scales(column: ExaminedColumn) -> Iterator[Finding]:
    """Two tight clusters that a familiar conversion would lay on each other, or decimals that lost their point."""
    view, measure = column.view, column.meaning.measure
    units_were_written = column.read and column.read.type == "text"
    if not is_a_quantity(column) or not view.counts.present:
        return
    if has_thousandfold(without_codes(column)):
        yield _thousandfold(column)
        return
    if units_were_written:
        return
    if len(view.numbers.values) < FEWEST_VALUES_FOR_TWO_SCALES or view.numbers.values[0] < 0:
        return
    numbers = view.numbers.where(view.numbers.values > 0)
    below = np.cumsum(numbers.counts)[:-1]
    enough = np.minimum(below, numbers.total - below) >= max(5, 0.01 * numbers.total)
    gaps = np.where(enough, np.diff(np.log(numbers.values)), 0)
    at = int(gaps.argmax())
    border = float(f"{math.sqrt(numbers.values[at]) * math.sqrt(numbers.values[at + 1]):.3g}")
    small, large = numbers.where(numbers.values < border), numbers.where(numbers.values > border)
    if gaps[at] < 0.15 or min(len(small.values), len(large.values)) < 4:
        return
    spread = max(
        math.log(distribution.quantile(0.9)) - math.log(distribution.quantile(0.1)) for distribution in (small, large)
    )
    for factor, offset, name in [*DECIMAL_STEPS, *(CONVERSIONS.get(measure.value, []) if measure else [])]:
        mismatch = abs(math.log(small.quantile(0.5) * factor + offset) - math.log(large.quantile(0.5)))
        # The clusters must be much further apart than they are wide.
        if mismatch < max(0.03, 0.3 * spread) and gaps[at] > 0.5 * spread and spread < (0.7 if factor == 10 else 2):
            step = Rescale(column=view.name, below=border, factor=factor, offset=offset)
            odd, usual = small, large
            if small.total > large.total:
                step = Rescale(column=view.name, above=border, factor=1 / factor, offset=-offset / factor)
                odd, usual = large, small
            changed = f"({' OR '.join(step.beyond_sql(view.column))}) AND ({view.column} <> 0 OR {offset} <> 0)"
            count, examples = tally(view.frame, view.column, changed)
            evidence = _(
                "{cells} lie around {odd} and the rest around {usual}, with nothing between. The two differ by "
                "{factor}, as units would.",
                cells=view.cells(count),
                odd=figure(odd.quantile(0.5)),
                usual=figure(usual.quantile(0.5)),
                factor=_(name),
            )
            severity: Severity = "high" if measure else "medium"
            yield column.finding("mixed_units", severity, evidence, examples, count=count, steps=[step])
            return


def _thousandfold(column: ExaminedColumn) -> Finding:
    view, values = column.view, without_codes(column).values
    ranges = [(THOUSAND, THOUSAND**2)] if values[-1] >= THOUSAND else []
    ranges += [(-(THOUSAND**2), -THOUSAND)] if values[0] <= -THOUSAND else []
    steps = [MendRange(column=view.name, low=low, high=high, factor=1 / THOUSAND) for low, high in ranges]
    count, examples = tally(view.frame, view.column, " OR ".join(step.covers_sql(view.column) for step in steps))
    evidence = _(
        "Whole numbers 1,000 times the size of the others stand in {cells}. A spreadsheet makes those when it takes "
        "a decimal point for a thousands mark.",
        cells=view.cells(count),
    )
    return column.finding("mixed_units", "high", evidence, examples, count=count, steps=steps)


def unit_in_another_column(column: ExaminedColumn) -> Iterator[Finding]:
    if not (claim := column.meaning.unit_column):
        return
    units, name = column.table.column(claim.value).view, repr(claim.value)
    if units.is_text and 1 < units.counts.distinct <= MOST_UNITS:
        count = units.counts.present - max(units.counts.values.values())
        yield column.finding(
            "mixed_units",
            "medium",
            _(
                "{name} names {distinct} units, with a rarer one in {cells}.",
                name=name,
                distinct=units.counts.distinct,
                cells=column.view.cells(count),
            ),
            units.counts.examples(),
            count=count,
            advice=_("Not converted. Convert the values to one unit, or keep {name} beside them.", name=name),
        )


def _has_firm_bounds(column: ExaminedColumn) -> bool:
    """Whether a value beyond its bounds is an error. A negative amount may be a refund."""
    return bool(column.meaning.measure and column.meaning.measure.value in ("age", "length", "mass"))


def possible(column: ExaminedColumn) -> Distribution:
    """A column's numbers, less those that another offer would make missing."""
    numbers, bounds = without_codes(column), column.meaning.bounds
    if not (bounds and _has_firm_bounds(column)):
        return numbers
    too_low, too_high = _out_of_bounds(numbers, *bounds.value)
    return numbers.where(~(too_low | too_high))


def _out_of_bounds(numbers: Distribution, low: float | None, high: float | None) -> tuple[Mask, Mask]:
    """Which of the values are below `low`, and which are above `high`."""
    return numbers.values < (-math.inf if low is None else low), numbers.values > (math.inf if high is None else high)


def impossible_values(column: ExaminedColumn) -> Iterator[Finding]:
    """Values beyond the bounds that the column's name suggests."""
    view, bounds = column.view, column.meaning.bounds
    if not bounds:
        return
    low, high = bounds.value
    numbers = without_codes(column)
    too_low, too_high = (
        beyond & (beyond.any() and not column.is_explained_in_time(numbers.values[beyond]))
        for beyond in _out_of_bounds(numbers, low, high)
    )
    below, above = (low if too_low.any() else None), (high if too_high.any() else None)
    if below is None and above is None:
        return
    step = CodesToNull(column=view.name, below=below, above=above)
    count, examples = tally(view.frame, view.column, " OR ".join(step.beyond_sql(view.column)))
    evidence = _(
        "{values} stand in {cells}. By its name, the column cannot hold them.",
        values=listed(step.beyond_words()).capitalize(),
        cells=view.cells(count),
    )
    if _has_firm_bounds(column):
        yield column.finding("outliers", "medium", evidence, examples, [bounds], count=count, steps=[step])
    else:
        advice = _("Kept. Are they errors, or reversals such as refunds?")
        yield column.finding("outliers", "medium", evidence, examples, [bounds], count=count, advice=advice)
