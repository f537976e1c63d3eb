"""Numbers that stand apart from their column, and that a slip explains."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from datavet.db.column_stats import Distribution, tally
from datavet.readiness.findings import Finding
from datavet.readiness.policy import is_an_offer
from datavet.readiness.rules.cells.caps import accepted_cap
from datavet.readiness.rules.cells.magnitudes import CONVERSIONS, is_a_quantity, possible
from datavet.readiness.rules.examination import ExaminedColumn
from datavet.recipes.steps import MendRange
from datavet.records import Scalar
from datavet.text.formatting import counted, figure
from datavet.text.translation import _
from datavet.values.numbers.slips import Run, Strays, strays_in

MOST_BORNE_OUT = 200
"""No other column bears out a value that is so many times the last usual one."""
LEAST_CORRELATION = 0.5
SAMPLE_ROWS = 5_000
EXTREME = 0.02
"""The share of a column's values, at either end, that are its extremes."""


def outliers(column: ExaminedColumn) -> Iterator[Finding]:
    """Slips are offered for repair. Strays that no slip explains are only noted, and a long tail is no finding."""
    if not is_a_quantity(column) or column.meaning.role.value in ("target", "time") or accepted_cap(column):
        return
    if not (strays := strays_of(column, possible(column))):
        return
    slips = [side for side in strays if side.are_slips]
    steps, count, examples, evidence = described(column, slips or strays)
    yield column.finding("outliers", "low", evidence, examples, count=count, steps=steps, incidental=not slips)


def strays_of(column: ExaminedColumn, numbers: Distribution) -> list[Strays]:
    """The strays among these numbers of a column, unless an offer about a second unit or a swap covers them."""
    measure, findings = column.meaning.measure, column.table.findings
    units = [conversion[:2] for conversion in CONVERSIONS.get(measure.value, [])] if measure else []
    if not (strays := strays_in(numbers, units, scattered=column.meaning.role.value == "target")):
        return []
    rivals = (
        finding
        for finding in findings
        if is_an_offer(finding) and (finding.rule == "two_scales" or finding.kind == "swapped_columns")
    )
    if any(column.view.name in step.inputs() for finding in rivals for step in finding.steps):
        return []
    strays = [side for side in strays if not column.is_explained_in_time(side.numbers.values)]
    return [_as_real(side) if side.are_slips and _are_borne_out(column, side) else side for side in strays]


def _as_real(strays: Strays) -> Strays:
    return replace(strays, are_slips=False, runs=(Run(strays.runs[0].low, strays.runs[-1].high, None),))


def _are_borne_out(column: ExaminedColumn, strays: Strays) -> bool:
    """Whether the strays' rows are also extreme in a column that moves with this one. A slip strikes a single cell."""
    if strays.have_a_repair or strays.factor > MOST_BORNE_OUT:
        return False
    view, table = column.view, column.table
    others = [
        other for name in table.frame.columns if name != view.name and (other := table.column(name).view).is_numeric
    ]
    if not others:
        return False
    is_stray = MendRange(column=view.name, low=strays.runs[0].low, high=strays.runs[-1].high).covers_sql(view.column)
    [medians] = table.frame.summary(
        f"""SELECT {", ".join(f"median({other.column}::DOUBLE)" for other in others)}
        FROM {table.frame.rows(view.column, *(other.column for other in others))} WHERE {is_stray}"""
    )
    for other, median in zip(others, medians, strict=True):
        if median is None or other.numbers.quantile(EXTREME) <= median <= other.numbers.quantile(1 - EXTREME):
            continue
        sample = table.frame.only([view.name, other.name]).where(f"NOT {is_stray}", view.column).sample(SAMPLE_ROWS)
        correlation = sample.to_pandas().astype(float).corr(method="spearman").to_numpy()[0, 1]
        is_same_way = (median > other.numbers.quantile(0.5)) == strays.are_above
        if (correlation if is_same_way else -correlation) >= LEAST_CORRELATION:
            return True
    return False


def described(column: ExaminedColumn, strays: Sequence[Strays]) -> tuple[list[MendRange], int, tuple[Scalar, ...], str]:
    """The steps that mend these strays, the number of their cells, some of them, and the evidence."""
    view, usual = column.view, strays[0].usual
    steps = [
        MendRange(column=view.name, low=low, high=high, factor=repair and repair[0], offset=repair[1] if repair else 0)
        for side in strays
        for low, high, repair in side.runs
    ]
    count, examples = tally(view.frame, view.column, " OR ".join(step.covers_sql(view.column) for step in steps))
    evidence = _(
        "{values_lie} far outside the rest, which run from {low} to {high} with a median of {median}.",
        values_lie=counted(count, "value lies", "values lie"),
        low=figure(usual.values[0]),
        high=figure(usual.values[-1]),
        median=figure(usual.quantile(0.5)),
    )
    if not all(side.are_slips for side in strays):
        cause = _("No slip accounts for that, so it may be real.")
    elif all(side.have_a_repair for side in strays):
        cause = _("A moved point, a lost zero or another unit accounts for that.")
    else:
        cause = _("A slip of a digit or a point may account for that, but the true value cannot be told.")
    return steps, count, examples, f"{evidence} {cause}"
