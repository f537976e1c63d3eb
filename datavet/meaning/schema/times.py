"""The time of a table's rows: one of its own columns, or that of the event to which each row belongs."""

from collections.abc import Mapping, Sequence
from functools import cache

from datavet.db.frame import Frame
from datavet.db.sql import quoted
from datavet.db.types import CALENDAR, NUMERIC
from datavet.meaning.schema.names import SAME, Name, column_names, likeness
from datavet.meaning.schema.records import Link
from datavet.meaning.schema.sample import SampledTable, matching
from datavet.values.vocabulary import suggests, words_for

LEAST_FILLED = 0.8
LONGEST_EVENT = 0.1
"""As a share of the period that its table covers. What goes on for longer is a subject, such as an account."""


def own_time(frame: Frame, counted_in: str | None = None) -> str | None:
    """The column that tells when each row came to be: of those that are nearly full, the earliest.

    Numbers are a time only beside a base table whose time is `counted_in` a column of numbers, such as `year`.
    """
    usable = [name for name in frame.columns if not _is_of_another_time(name)]
    dates = [name for name in usable if frame.columns[name].type in CALENDAR]
    numbers = [name for name in usable if counted_in and frame.columns[name].type in NUMERIC]
    counted = [name for name in numbers if _counts_alike(name, counted_in or "")]
    for names in (counted, dates):
        if names and (time := _earliest(frame, names)):
            return time
    return None


def _is_of_another_time(name: str) -> bool:
    return suggests(name, "other_time") or any(
        word in name.casefold() for word in words_for("other_time") if len(word) > 5 or not word.isascii()
    )


def _counts_alike(name: str, other: str) -> bool:
    ours, theirs = (column_names([column])[column] for column in (name, other))
    units = words_for("period", "tick").intersection(theirs.words)
    return likeness(ours, theirs) == SAME or (not units.isdisjoint(ours.words) and not suggests(name, "rate"))


def _earliest(frame: Frame, names: Sequence[str]) -> str | None:
    columns = [frame.columns[name] for name in names]
    numbers = [f"epoch({column})" if column.type in CALENDAR else str(column) for column in columns]
    summaries = ", ".join(f"row(count({number}), min({number}) < max({number}), avg({number}))" for number in numbers)
    rows, *found = frame.summary(f"SELECT count(*), {summaries} FROM {frame.rows(*columns)}")[0]
    usable = [
        (filled < 0.98 * rows, mean, at)
        for at, (filled, varies, mean) in enumerate(found)
        if varies and filled >= LEAST_FILLED * rows
    ]
    return names[min(usable)[2]] if usable else None


def times_of(tables: Mapping[str, SampledTable], links: Sequence[Link]) -> dict[str, str]:
    """Each table's own time. One without takes that of the latest event to which it refers."""
    times = {}
    for name, table in tables.items():
        parents = [tables[link.parent] for link in links if link.child == name != link.parent]
        if table.source.time:
            times[name] = table.source.time
        elif events := [parent for parent in parents if parent.source.time and _holds_events(parent, tables, links)]:
            latest = max(
                events, key=lambda parent: parent.db.value(f"SELECT avg({_number(parent)}) FROM {parent.sample}")
            )
            times[name] = f"{latest.name}.{latest.source.time}"
    return times


def _number(table: SampledTable, alias: str = "") -> str:
    time = table.source.time or ""
    return f"epoch({alias}{quoted(time)})" if _has_dates(table) else f"{alias}{quoted(time)}"


def _has_dates(table: SampledTable) -> bool:
    return table.source.types[table.source.time or ""] in CALENDAR


def _holds_events(parent: SampledTable, tables: Mapping[str, SampledTable], links: Sequence[Link]) -> bool:
    """Whether a row is over soon after its time, as a race or an order is. An account's date only opens it."""
    if any(likeness(parent.subject._replace(words=parent.subject.words[-1:]), name) == SAME for name in _subjects()):
        return False
    for link in links:
        child = tables[link.child]
        if link.parent != parent.name or child is parent or not child.source.time:
            continue
        if _has_dates(child) != _has_dates(parent):
            continue
        ours, theirs = _number(child, "child."), _number(parent, "parent.")
        lag, span = parent.db.row(
            f"""SELECT quantile_cont({ours} - {theirs}, 0.75), max({theirs}) - min({theirs})
            FROM {child.sample} AS child JOIN {parent.source.sql} AS parent
            ON {matching(child.source, link.child_columns, parent.source, link.parent_columns)}"""
        )
        if lag is not None and lag > LONGEST_EVENT * span:
            return False
    return True


@cache
def _subjects() -> list[Name]:
    return [column_names([word])[word] for word in words_for("subject", "party", "cluster")]
