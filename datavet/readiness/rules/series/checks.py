"""Running the checks of a series."""

from collections.abc import Iterator, Sequence

from datavet.meaning.series.series import MOST_CELLS, MOST_ROWS, Series
from datavet.readiness.rules.cells.magnitudes import is_a_quantity
from datavet.readiness.rules.examination import Examination, ExaminedColumn
from datavet.readiness.rules.series.places import Places, Spots
from datavet.readiness.rules.series.times import time_faults
from datavet.readiness.rules.series.traces import traces_of
from datavet.readiness.rules.series.values import value_faults
from datavet.recipes.steps.numeric import offset_columns
from datavet.reports.traces import Trace
from datavet.skipped_parts import skip_for_size
from datavet.text.formatting import numeral
from datavet.text.translation import _


def examine_series(table: Examination) -> list[Trace]:
    """Check the time and the measures. The target, or else the first measure, is drawn even if it is sound."""
    if not (series := table.series) or not (cadence := series.cadence):
        return []
    if is_too_long(series, _("The checks of the series")):
        return []
    places, columns = Places(table, series), _measures(table, series)
    marked: list[Spots] = []
    for finding, spots in (*time_faults(places, cadence), *value_faults(places, cadence, columns)):
        table.take(finding.kind, [finding])
        marked += [spots] if spots else []
    return list(_traces(places, columns, marked))


def is_too_long(series: Series, check: str) -> bool:
    """If so, the verdict says that the check was skipped."""
    if series.frame.size > MOST_ROWS:
        skip_for_size(check, _("at most {most} rows are put in order of time", most=numeral(MOST_ROWS)))
    return series.frame.size > MOST_ROWS


def no_series() -> str:
    return _(
        "The rows are no regular series with about one row for each time, so gaps, stuck values and shifts were "
        "not looked for. If the table holds several series, name the column that tells them apart with --group."
    )


def _measures(table: Examination, series: Series) -> list[ExaminedColumn]:
    """A lag or a window of the target would only repeat the target's faults."""
    target = table.target
    unwanted = {name for name, correction in table.choices.columns.items() if correction.use is False}
    skipped = {target.name, *table.left_out, *table.lags, *unwanted, *offset_columns(table.frame).values()}
    names = [name for name in table.frame.columns if name not in skipped]
    names = [target.name, *names] if target.name and target.task == "regression" else names
    columns = [
        column
        for column in map(table.column, names)
        if is_a_quantity(column)
        and column.view.counts.distinct > 2
        and column.view.column.origin != series.time
        and not column.meaning.personal
    ]
    most = MOST_CELLS // series.frame.size
    if len(columns) > most:
        reason = _("a series is searched in at most {most} cells", most=numeral(MOST_CELLS))
        skip_for_size(_("The search for stuck values and shifts"), reason, [rest.view.name for rest in columns[most:]])
    return columns[:most]


def _traces(places: Places, columns: Sequence[ExaminedColumn], marked: Sequence[Spots]) -> Iterator[Trace]:
    for column in columns:
        is_first = column is columns[0]
        own = [spots for spots in marked if spots.column in (column.view.name, is_first and places.series.time)]
        if own or is_first:
            yield from traces_of(places, column, own)
