"""The stored tail: the run's latest rows, from which a later file takes the history that it does not bring itself."""

from collections.abc import Iterator

import pyarrow as pa

from datavet.db.contents import digest
from datavet.db.database import Database
from datavet.db.sql import quoted
from datavet.recipes.context.queries import key_of, ticks, whole_value
from datavet.recipes.context.records import Context, History, Tail, Value

MOST_CELLS = 400_000


def tail_of(db: Database, context: Context, base: str) -> Tail | None:
    """The latest rows, as many as fit in `MOST_CELLS`. It is whole if no window reaches further back."""
    if not context.own:
        return None
    columns = dict(_columns(context))
    time = _time_name(context.own[0])
    reaches = [part.far for history in context.own for summary in history.summaries for part in summary.parts]
    is_one_clock = len(set(map(_time_name, context.own))) == 1
    rows = f"SELECT {', '.join(f'{sql} AS {quoted(name)}' for name, sql in columns.items())} FROM {base} AS own"
    needed = f"WITH rows AS ({rows}) FROM rows WHERE {quoted(time)} IS NOT NULL"
    most = MOST_CELLS // len(columns)
    found = db.rows(f"{needed} ORDER BY {quoted(time)} DESC, COLUMNS(*) LIMIT {most + 1}")
    is_whole = len(found) <= most
    if not is_whole:
        at = list(columns).index(time)
        found = [row for row in found if row[at] > found[-1][at]]
        if is_one_clock and None not in reaches and found:
            is_whole = found[0][at] - found[-1][at] >= max(filter(None, reaches))
    cells = list(zip(*reversed(found), strict=True)) or [() for __ in columns]
    return Tail(columns=dict(zip(columns, cells, strict=True)), is_whole=is_whole)


def own_rows(db: Database, context: Context, base: str) -> str:
    """A table of the given rows and the tail's.

    Where both have rows of one time and keys, those count that know more: of the target first, which is the first of
    the late values. In a tie, the given rows count.
    """
    assert context.tail
    columns = dict(_columns(context))
    name = f"tail_{digest(base)[:16]}"
    stored = {column: pa.array(context.tail.columns[column], pa.int64()) for column in columns}
    db.connection.register(f"{name}_stored", pa.table(stored))
    identity = [quoted(column) for column in columns if not column.startswith("value")]
    late = [quoted(_value_name(value)) for own in context.own for value in own.values if value.column in context.late]
    same = ", ".join(identity)
    known = "".join(f"count({column}) OVER side, " for column in dict.fromkeys(late))
    given = ", ".join(f"{sql} AS {quoted(column)}" for column, sql in columns.items())
    db.run(
        f"""CREATE OR REPLACE TABLE {name} AS FROM (
            SELECT *, [{known}count(*) OVER side, is_given] AS rank
            FROM (SELECT {given}, 1 AS is_given FROM {base} AS own UNION ALL SELECT *, 0 FROM {name}_stored)
            WINDOW side AS (PARTITION BY {same}, is_given))
        QUALIFY rank = max(rank) OVER (PARTITION BY {same})"""
    )
    db.connection.unregister(f"{name}_stored")
    return name


def events_in(rows: str, history: History) -> str:
    """What `events_query` gives, from the table of `own_rows`."""
    time, key = quoted(_time_name(history)), quoted(_key_name(history))
    values = "".join(f", {quoted(_value_name(value))} AS v{at}" for at, value in enumerate(history.values))
    return f"""SELECT {key} AS key, {time} AS happened_at, {time} AS known_at{values} FROM {rows}
        WHERE {key} IS NOT NULL AND {time} IS NOT NULL"""


def _columns(context: Context) -> Iterator[tuple[str, str]]:
    for history in context.own:
        [clock] = history.clocks
        yield _time_name(history), ticks(clock, f"own.{quoted(clock.column)}")
        key = key_of(history.key, [f"own.{quoted(part.other)}" for part in history.key], is_stored=True)
        yield _key_name(history), f"{key}::BIGINT"
        yield from ((_value_name(value), whole_value(value, f"own.{quoted(value.column)}")) for value in history.values)


def _time_name(history: History) -> str:
    return f"time in {history.clocks[0].unit}"


def _key_name(history: History) -> str:
    return f"key {', '.join(part.own for part in history.key)}".strip()


def _value_name(value: Value) -> str:
    """Labels may differ only in case, which SQL's names may not."""
    return f"value {value.column}" + ("" if value.label is None else f" {digest(value.label)[:8]}")
