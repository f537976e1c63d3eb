"""Whether a chart fits a result."""

from datavet.answering.answer import Answer, ChartSpec, Table
from datavet.db.names import match_name
from datavet.errors import Refusal
from datavet.text.formatting import listed
from datavet.text.translation import _


def holds_numbers(table: Table, column: str) -> bool:
    at = table.columns.index(column)
    return all(type(row[at]) in (int, float) for row in table.rows if row[at] is not None)


def checked_chart(chart: ChartSpec, table: Table) -> ChartSpec:
    """Return the chart with the result's own column names, and by default all its other numbers as `y`.

    Raises `Refusal` if it cannot be drawn from this result. The message quotes no cell.
    """

    def column(name: str) -> str:
        if (found := match_name(name, table.columns)) is None:
            raise Refusal(_("The chart needs the column {name}, which the result lacks.", name=repr(name)))
        return found

    x, by = column(chart.x), column(chart.by) if chart.by else None
    others = (name for name in table.columns if name not in (x, by) and holds_numbers(table, name))
    y = () if chart.kind == "histogram" else tuple(map(column, chart.y)) or tuple(others)
    if chart.kind != "histogram" and not y:
        raise Refusal(_("The chart needs a column of numbers."))
    measured = (x, *y) if chart.kind in ("histogram", "scatter") else y
    if wrong := [name for name in measured if not holds_numbers(table, name)]:
        raise Refusal(_("The chart needs numbers in {names}.", names=listed(wrong)))
    if (by and len(y) > 1) or (chart.kind == "pie" and (by or len(y) > 1)):
        raise Refusal(_("A pie chart takes one column of numbers, and so does a chart with a series for each value."))
    if chart.kind == "pie" and any(float(row[table.columns.index(y[0])] or 0) < 0 for row in table.rows):
        raise Refusal(_("A pie chart cannot show negative numbers."))
    places = [table.columns.index(name) for name in (x, by) if name is not None]
    is_repeated = len({tuple(row[at] for at in places) for row in table.rows}) < len(table.rows)
    if is_repeated and chart.kind in ("bar", "line", "pie"):
        names = listed(table.columns[at] for at in places)
        raise Refusal(_("The chart needs one row for each value of {names}.", names=names))
    return ChartSpec(kind=chart.kind, x=x, y=y, by=by)


def with_fitting_chart(answer: Answer) -> Answer:
    """Return the answer, with a note in place of a chart that its rows no longer fit."""
    try:
        return answer.model_copy(update={"chart": answer.chart and checked_chart(answer.chart, answer)})
    except Refusal as refusal:
        note = _("There is no chart. {why}", why=str(refusal))
        return answer.model_copy(update={"chart": None, "notes": (*answer.notes, note)})
