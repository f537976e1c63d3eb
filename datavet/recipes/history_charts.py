"""A history as charts: the size of each file, and each column by period."""

from collections.abc import Callable, Iterator, Sequence

from datavet.recipes.contract.alarms import ColumnSummary
from datavet.recipes.history import Entry, History, usual_size
from datavet.reports.lines import Line, Point
from datavet.text.formatting import counted, figure, numeral, percent
from datavet.text.translation import _


def history_sentence(history: History) -> str:
    files, since = counted(len(history.entries), "file"), history.entries[0].time[:10]
    sentence = _("The history has {files}, since {day}. A red point raised an alarm.", files=files, day=since)
    if usual := usual_size(history.entries):
        return sentence + " " + _("A file usually has {rows}.", rows=counted(usual, "row"))
    return sentence


def history_lines(history: History, with_means: bool = True) -> list[Line]:
    """Return the charts, or none for a single file. The columns with an alarm in the latest file come first."""
    entries = history.entries
    if len(entries) < 2:
        return []
    periods = _periods(entries)
    sizes = [
        Point(period, entry.rows, numeral(entry.rows), "bad" if _has_alarm(entry, None) else "plain")
        for period, entry in zip(periods, entries, strict=True)
    ]
    by_name = [{column.column: column for column in entry.columns} for entry in entries]
    names = dict.fromkeys(name for columns in reversed(by_name) for name in columns)
    lines = [Line(_("Size of the file"), _("Rows"), sizes)]
    for name in sorted(names, key=lambda name: not _has_alarm(entries[-1], name)):
        summaries = [columns.get(name) for columns in by_name]
        for field, measure, worded in _measures(summaries, with_means):
            values = [getattr(summary, field, None) for summary in summaries]
            points = [
                Point(period, value, worded(value or 0), "bad" if _has_alarm(entry, name) else "plain")
                for period, value, entry in zip(periods, values, entries, strict=True)
            ]
            lines.append(Line(name, measure, points))
    return lines


def _measures(
    summaries: Sequence[ColumnSummary | None], with_means: bool
) -> Iterator[tuple[str, str, Callable[[float], str]]]:
    """A column's mean, or else how far its mix has moved. Its gaps follow if it ever had any, or has no other chart."""
    known = [summary for summary in summaries if summary]
    has_mean = with_means and any(summary.mean is not None for summary in known)
    has_distance = any(summary.distance is not None for summary in known)
    if has_mean:
        yield "mean", _("Mean"), figure
    elif has_distance:
        yield "distance", _("Distance from the first table's values"), percent
    if any(summary.missing for summary in known) or not (has_mean or has_distance):
        yield "missing", _("Share of gaps"), percent


def _periods(entries: Sequence[Entry]) -> list[str]:
    """The files' names if they tell them apart, as `march.csv` does, and else the days or times of their checks."""
    for labels in ([entry.name for entry in entries], [entry.time[:10] for entry in entries]):
        if len(set(labels)) == len(labels):
            return labels
    return [entry.time[:16].replace("T", " ") for entry in entries]


def _has_alarm(entry: Entry, column: str | None) -> bool:
    return any(level != "note" and (key.partition(":")[2] or None) == column for key, level in entry.alarms.items())
