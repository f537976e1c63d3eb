"""A context as SQL. Each query gives one row for each base row, with its line.

A history does not visit the earlier rows once for each base row. It cuts each key's time at the edges of all windows,
puts each row between two edges with one as-of join, and sums up those buckets. A bucket holds no row that became known
after its edge, so nothing later can reach a feature.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence

from datavet.db.names import LINE
from datavet.db.sql import literal, quoted
from datavet.recipes.context.records import (
    DAY,
    TICKS,
    Attribute,
    Clock,
    History,
    KeyPart,
    Lookup,
    Source,
    Summary,
    Value,
)

Tables = Mapping[str, str]
"""For each related table, the SQL of its clean rows with their lines."""
LARGEST = 4e18


def ticks(clock: Clock, cell: str) -> str:
    if clock.days_off:
        return _working_ticks(clock.days_off, cell)
    return {
        "seconds": f"epoch_us({cell}::TIMESTAMP)",
        "months": f"(12 * year({cell}) + month({cell})) * {TICKS}",
        "number": f"try_cast({cell}::DOUBLE * {TICKS} AS BIGINT)",
        "year": f"epoch_us(try(make_timestamp(floor({cell})::BIGINT, 1, 1, 0, 0, 0)))",
    }[clock.unit]


def _working_ticks(days_off: Collection[int], cell: str) -> str:
    """A time on a day off stands for the end of the working day before it."""
    day = f"({cell}::DATE - DATE '0001-01-01')"
    before = [sum(earlier not in days_off for earlier in range(weekday)) for weekday in range(7)]
    of_day = f"if({day} % 7 IN {list(days_off)}, -1, epoch_us({cell}::TIMESTAMP) - epoch_us({cell}::DATE))"
    return f"(({day} // 7 * {7 - len(days_off)} + {before}[{day} % 7 + 1]) * {DAY} + {of_day})"


def whole_value(value: Value, cell: str) -> str:
    """A cell in multiples of the value's unit."""
    if value.label is not None:
        return f"({cell}::VARCHAR = {literal(value.label)})::BIGINT"
    scaled = f"greatest(least({cell}::DOUBLE / {literal(value.unit)}, {LARGEST}), -{LARGEST})"
    return f"CASE WHEN isfinite({cell}::DOUBLE) THEN {scaled}::BIGINT END"


def key_of(parts: Sequence[KeyPart], cells: Sequence[str], is_stored: bool = False) -> str:
    """One number for the cells of a key, or null if one is empty. A stored one is the same in every release."""
    if not parts:
        return "0"
    forms = {"integer": "try_cast({} AS BIGINT)", "time": "try_cast({} AS TIMESTAMP)", "text": "{}::VARCHAR"}
    compared = [forms[part.compared_as].format(cell) for part, cell in zip(parts, cells, strict=True)]
    if is_stored:
        text = " || chr(31) || ".join(f"{cell}::VARCHAR" for cell in compared)
        return f"(md5_number_lower({text}) >> 11)::BIGINT"
    filled = " AND ".join(f"{cell} IS NOT NULL" for cell in compared)
    return f"CASE WHEN {filled} THEN hash({', '.join(compared)}) END"


def lookup_query(lookup: Lookup, base: str, tables: Tables) -> str:
    values = {f"a{at}": _attribute(attribute) for at, attribute in enumerate(lookup.attributes)}
    own, joined = (
        next((_known_at(clock) for clock in lookup.clocks if clock.is_joined == side), "0") for side in (False, True)
    )
    has_joined_time = any(clock.is_joined for clock in lookup.clocks)
    results = []
    for alias, attribute in zip(values, lookup.attributes, strict=True):
        result = f"(moment - {alias}) / {DAY}" if attribute.is_an_age else alias
        if has_joined_time:
            result = f"CASE WHEN joined_at <= moment THEN {result} END"
        results.append(f"{result} AS {quoted(attribute.name)}")
    is_timed = any(not clock.is_joined for clock in lookup.clocks)
    return f"""WITH
    parents AS (
        FROM (SELECT {_source_key(lookup)} AS key, {own} AS known_at, {joined} AS joined_at, own.{LINE} AS line,
                  {_named(values)}
              FROM {_rows(lookup, tables)})
        WHERE key IS NOT NULL AND known_at IS NOT NULL
        QUALIFY row_number() OVER (PARTITION BY key, known_at ORDER BY line) = 1),
    asking AS ({_asking(lookup, base)})
    SELECT {LINE}, {", ".join(results)}
    FROM asking {"ASOF " if is_timed else ""}LEFT JOIN parents
    ON asking.key = parents.key{" AND moment >= known_at" if is_timed else ""}"""


def history_query(history: History, base: str, events: str) -> str:
    """`events` has the columns of `events_query`."""
    parts = [part for summary in history.summaries for part in summary.parts]
    offsets = sorted({0, *(part.near for part in parts), *(part.far for part in parts if part.far)})
    places = {value: at for at, value in enumerate(history.values)}
    buckets: dict[str, str] = {}
    windows = {f"s{at}": _summary(summary, places, buckets, history) for at, summary in enumerate(history.summaries)}
    results = (f"{alias} AS {quoted(summary.name)}" for alias, summary in zip(windows, history.summaries, strict=True))
    # Finding a window's rows by their times takes long, so it is done once for each length, and not for each summary.
    within = (
        f"count(*) OVER (PARTITION BY key ORDER BY edge RANGE {offset - 1} PRECEDING) AS within_{offset}"
        for offset in offsets[1:]
    )
    return f"""WITH
    asking AS ({_asking(history, base)}),
    events AS ({events}),
    edges AS (
        SELECT DISTINCT key, moment - back AS edge FROM asking, unnest({offsets}::BIGINT[]) AS offsets(back)
        WHERE key IS NOT NULL AND moment IS NOT NULL),
    buckets AS (
        SELECT edges.key, edge, {_named(buckets)}
        FROM events ASOF JOIN edges ON events.key = edges.key AND known_at <= edge GROUP BY 1, 2),
    summaries AS (
        SELECT key, edge, {_named(windows)}
        FROM (SELECT {", ".join(["*", *within])} FROM edges) LEFT JOIN buckets USING (key, edge)
        WINDOW by_key AS (PARTITION BY key ORDER BY edge))
    SELECT {LINE}, {", ".join(results)}
    FROM asking LEFT JOIN summaries ON asking.key = summaries.key AND moment = edge"""


def events_query(history: History, base: str, tables: Tables) -> str:
    """Each row of the source: its key, its time, when it became known, and its values."""
    values = (whole_value(value, _cell(value.column, value.is_joined)) for value in history.values)
    return _events(history, base, tables, {f"v{at}": value for at, value in enumerate(values)})


def raw_events_query(
    source: Source, base: str, tables: Tables, columns: Sequence[str], is_joined: bool, as_text: Collection[str]
) -> str:
    """The same, with the cells of some columns in place of values."""
    cells = (f"{_cell(name, is_joined)}::{'VARCHAR' if name in as_text else 'DOUBLE'}" for name in columns)
    return _events(source, base, tables, {f"c{at}": cell for at, cell in enumerate(cells)})


def _events(source: Source, base: str, tables: Tables, values: Mapping[str, str]) -> str:
    clocks, key = source.clocks, _source_key(source)
    known = [_known_at(clock) for clock in clocks]
    columns = {
        "key": key,
        "happened_at": ticks(clocks[0], _cell(clocks[0].column, clocks[0].is_joined)) if clocks else "0::BIGINT",
        "known_at": f"greatest({', '.join(known)})" if clocks else "0::BIGINT",
    }
    is_known = " AND ".join(f"{value} IS NOT NULL" for value in (key, *known))
    rows = _rows(source, tables) if source.table else f"{base} AS own"
    return f"SELECT {_named({**columns, **values})} FROM {rows} WHERE {is_known}"


def _asking(source: Source, base: str) -> str:
    key = key_of(source.key, [f"base.{quoted(part.own)}" for part in source.key], is_stored=source.table is None)
    moment = ticks(source.moment, f"base.{quoted(source.moment.column)}") if source.moment else "0::BIGINT"
    return f"SELECT {LINE}, {key} AS key, {moment} AS moment FROM {base} AS base"


def _rows(source: Source, tables: Tables) -> str:
    """The table as `own`, and as `joined` the first row of the other table that has the key."""
    own = f"{tables[source.table or '']} AS own"
    if not (join := source.join):
        return own
    ours = key_of(join.key, [_cell(part.own, is_joined=False) for part in join.key])
    theirs = key_of(join.key, [_cell(part.other, is_joined=True) for part in join.key])
    order = [*(_known_at(clock) for clock in source.clocks if clock.is_joined), LINE]
    first = f"QUALIFY row_number() OVER (PARTITION BY {theirs} ORDER BY {', '.join(order)}) = 1"
    return f"{own} LEFT JOIN (FROM {tables[join.table]} AS joined {first}) AS joined ON {ours} = {theirs}"


def _source_key(source: Source) -> str:
    return key_of(source.key, [_cell(part.other, part.is_joined) for part in source.key], source.table is None)


def _cell(column: str, is_joined: bool) -> str:
    return f"{'joined' if is_joined else 'own'}.{quoted(column)}"


def _known_at(clock: Clock) -> str:
    time = ticks(clock, _cell(clock.column, clock.is_joined))
    return f"({time} + {clock.delay})" if clock.delay else time


def _attribute(attribute: Attribute) -> str:
    cell = _cell(attribute.column, attribute.is_joined)
    return f"epoch_us({cell}::TIMESTAMP)" if attribute.is_an_age else cell


def _summary(summary: Summary, places: Mapping[Value, int], buckets: dict[str, str], history: History) -> str:
    """Its SQL over the buckets. The aggregates that it needs are added to `buckets`."""

    def terms(sign: str, parts: Sequence[Summary]) -> Iterator[str]:
        return (f"{sign} {_statistic(part, places, buckets, history)}" for part in parts)

    own = _statistic(summary, places, buckets, history)
    return f"({' '.join([own, *terms('+', summary.plus), *terms('-', summary.minus)])})::DOUBLE"


def _statistic(summary: Summary, places: Mapping[Value, int], buckets: dict[str, str], history: History) -> str:
    far = "UNBOUNDED" if summary.far is None else f"within_{summary.far} - 1"
    near = f"within_{summary.near}" if summary.near else "0"
    window = f"OVER (by_key ROWS BETWEEN {far} PRECEDING AND {near} PRECEDING)"

    def over(function: str, name: str, aggregate: str, nulls: str = "") -> str:
        buckets[name] = aggregate
        return f"{function}({name}{nulls}) {window}"

    if not summary.value:
        if summary.statistic == "count":
            return f"coalesce({over('sum', 'n', 'count(*)')}, 0)"
        per_unit = DAY if history.moment and history.moment.unit in ("seconds", "year") else TICKS
        return f"(edge - {over('max', 'latest', 'max(happened_at)')}) / {per_unit}"
    value = f"v{places[summary.value]}"
    if summary.statistic in ("sum", "mean"):
        total = over("sum", f"sum_{value}", f"sum({value})")
        if summary.statistic == "sum":
            result = f"coalesce({total}, 0)"
        else:
            result = f"{total} / nullif({over('sum', f'n_{value}', f'count({value})')}, 0)"
    elif summary.statistic == "last":
        # Of several rows at one time, the greatest value is the last, whatever their order in the file.
        latest = f"(max((known_at, {value})) FILTER ({value} IS NOT NULL))[2]"
        result = over("last_value", f"last_{value}", latest, " IGNORE NULLS")
    else:
        result = over(summary.statistic, f"{summary.statistic}_{value}", f"{summary.statistic}({value})")
    unit = summary.value.unit
    return f"{result} * {literal(unit)}" if unit >= 1 else f"{result} / {literal(float(round(1 / unit)))}"


def _named(columns: Mapping[str, str]) -> str:
    return ", ".join(f"{sql} AS {name}" for name, sql in columns.items())
