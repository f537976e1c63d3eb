"""Numbers of the wrong size: a second unit, impossible values and outliers."""

import math
from collections.abc import Iterator

import numpy as np

from datavet.db.column_stats import Distribution, Mask, tally
from datavet.db.column_view import ColumnView
from datavet.db.sql import literal
from datavet.meaning.records import NUMBER_KINDS, Measure
from datavet.readiness.findings import Finding, Severity
from datavet.readiness.rules.examination import ExaminedColumn
from datavet.recipes.steps import Clip, CodesToNull, Rescale
from datavet.records import Scalar
from datavet.text.formatting import counted, figure, listed
from datavet.text.translation import N_, _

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
FEWEST_ROWS_FOR_OUTLIERS = 30
MOST_OUTLIERS = 0.03
SPREADS_OUT = 5.0
"""How many standard deviations out an outlier lies."""
SPREADS_AT_95 = 1.645


def is_a_quantity(column: ExaminedColumn) -> bool:
    meaning = column.meaning
    return column.view.is_numeric and meaning.kind.value in NUMBER_KINDS and meaning.role.value != "identifier"


def _without_codes(column: ExaminedColumn) -> Distribution:
    """A column's numbers, less the suspected codes for "missing", which have a finding of their own."""
    numbers = column.view.numbers
    return numbers.where(~np.isin(numbers.values, [float(claim.value or 0) for claim in column.meaning.missing]))


def two_scales(column: ExaminedColumn) -> Iterator[Finding]:
    """Two tight clusters that a familiar conversion would lay on top of each other."""
    view, measure = column.view, column.meaning.measure
    units_were_written = column.read and column.read.type == "text"
    if not is_a_quantity(column) or units_were_written:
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


def _possible(column: ExaminedColumn) -> Distribution:
    """A column's numbers, less those that another offer would make missing."""
    numbers, bounds = _without_codes(column), column.meaning.bounds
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
    too_low, too_high = _out_of_bounds(_without_codes(column), low, high)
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


def outliers(column: ExaminedColumn) -> Iterator[Finding]:
    """A few values, cut off by a gap, that are far out on a linear and on a logarithmic scale.

    The long tail of a skewed column is not reported, nor are values that another offer would repair.
    """
    view = column.view
    if not is_a_quantity(column):
        return
    is_target = column.meaning.role.value == "target"
    numbers = _without_codes(column) if is_target else _possible(column)
    rest = without_outliers(numbers)
    if len(rest.values) == len(numbers.values):
        return
    count, examples, evidence = beyond(view, rest)
    within = f"{view.column} BETWEEN {literal(float(rest.values[0]))} AND {literal(float(rest.values[-1]))}"
    ends = (
        f"SELECT min({view.column}), max({view.column}) FROM {view.frame.training().rows(view.column)} WHERE {within}"
    )
    low, high = view.frame.db.row(ends)
    low, high = (
        (low if rest.values[0] > numbers.values[0] else None),
        (high if rest.values[-1] < numbers.values[-1] else None),
    )
    if is_target or low == high:
        advice = _("Kept. Check these values at the source.")
        yield column.finding("outliers", "low", evidence, examples, count=count, advice=advice, incidental=True)
    else:
        advice = _("The clean table keeps them; check them at the source.")
        step = Clip(column=view.name, low=low, high=high)
        yield column.finding("outliers", "low", evidence, examples, count=count, steps=[step], advice=advice)


def beyond(view: ColumnView, rest: Distribution) -> tuple[int, tuple[Scalar, ...], str]:
    """How many cells lie outside the range of `rest`, some of them, and a sentence that says so."""
    low, high = float(rest.values[0]), float(rest.values[-1])
    count, examples = tally(
        view.frame, view.column, f"{view.column}::DOUBLE NOT BETWEEN {literal(low)} AND {literal(high)}"
    )
    evidence = _(
        "{values_lie} far outside the rest, which run from {low} to {high} with a median of {median}.",
        values_lie=counted(count, "value lies", "values lie"),
        low=figure(low),
        high=figure(high),
        median=figure(rest.quantile(0.5)),
    )
    return count, examples, evidence


def without_outliers(numbers: Distribution) -> Distribution:
    if len(numbers.values) < 4 or numbers.total < FEWEST_ROWS_FOR_OUTLIERS:
        return numbers
    if len(numbers.values) < 10:
        return numbers.where(numbers.values < _lone_top(numbers))
    with np.errstate(over="ignore", invalid="ignore"):
        high, low = _outliers_from(numbers, is_top=True), -_outliers_from(numbers.mirrored(), is_top=False)
    return numbers.where((numbers.values > low) & (numbers.values < high))


def _lone_top(numbers: Distribution) -> float:
    """The highest of a few values, as of bedrooms, if it is rare and several times the next. Otherwise infinity."""
    top, second = numbers.values[-1], numbers.values[-2]
    is_rare = numbers.counts[-1] <= max(1, 0.003 * numbers.total) < numbers.counts[-4:-1].max()
    return float(top) if is_rare and top / 5 > second > 0 else math.inf


def _outliers_from(numbers: Distribution, is_top: bool) -> float:
    """Where the outliers among the highest of `numbers` begin, or infinity."""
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
    found = np.flatnonzero(far & after_a_gap & (from_here_up <= max(3, MOST_OUTLIERS * numbers.total)))
    return float(numbers.values[found[0]]) if len(found) else math.inf
