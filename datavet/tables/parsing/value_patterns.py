"""What a column's distinct values show about its type and conventions.

Each function examines several columns of the table `spellings`, and answers for each that has a value.
"""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from datavet.db.database import Database
from datavet.db.sql import contains, is_one_of, literal, literals, matches
from datavet.tables.parsing.spellings import of_columns
from datavet.values.conventions import DateOrder, DecimalMark
from datavet.values.dates import grammar as dates
from datavet.values.formats import BOOLEANS
from datavet.values.missing.words import MOST_COUNTS_BESIDE_NONE, ZERO_WORDS
from datavet.values.numbers import grammar as numbers

Columns = Collection[int]
ORDERS: tuple[DateOrder, ...] = ("dmy", "mdy", "ymd")


def _each(db: Database, aggregate: str, rows: str) -> dict[int, Any]:
    return dict(db.rows(f"SELECT col, {aggregate} FROM {rows} GROUP BY col"))


def all_boolean(db: Database, cols: Columns) -> dict[int, bool]:
    return _each(db, f"bool_and({is_one_of('text', BOOLEANS)})", of_columns(cols))


def first_text(db: Database, cols: Columns) -> dict[int, str]:
    return _each(db, "min(text)", of_columns(cols))


def texts(db: Database, cols: Columns) -> dict[int, list[str]]:
    return _each(db, "list(DISTINCT text)", of_columns(cols))


def none_may_be_zero(db: Database, cols: Columns) -> dict[int, bool]:
    """Whether `None` stands where 0 would, beside a few counts from 1."""
    does = f"""bool_or(lower(text) IN ({literals(sorted(ZERO_WORDS))})) AND bool_or(text = '1')
        AND NOT bool_or(text = '0') AND count(*) FILTER (present) <= {MOST_COUNTS_BESIDE_NONE}"""
    return _each(db, does, of_columns(cols, only_present=False))


def looks_like_codes_with_na(db: Database, cols: Columns) -> dict[int, bool]:
    """Whether `NA` stands among region codes such as `EU`, and so is a label."""
    if not (with_na := db.values(f"SELECT col FROM {of_columns(cols, only_present=False)} WHERE text = 'NA'")):
        return {}
    regions = "'EU', 'AS', 'AF', 'SA', 'OC', 'US', 'GB', 'DE', 'ZA', 'FR', 'BR', 'CN', 'EMEA', 'APAC'"
    are_codes = f"bool_and({matches('text', '[A-Z]{2}|[A-Z]{4,5}')})"
    return _each(db, f"{are_codes} AND count(*) FILTER (text IN ({regions})) >= 2", of_columns(with_na))


@dataclass(frozen=True)
class NumberSpellings:
    """How a column writes its numbers. Counts are of distinct values."""

    plain: bool
    unreadable: int = 0
    needs: dict[DecimalMark, int] = field(default_factory=dict)
    """Values that are a number under one decimal mark only."""
    either: dict[DecimalMark, int] = field(default_factory=dict)
    """Values such as `1.234`, by their mark, which may be decimal or for thousands."""
    fractional: dict[DecimalMark, bool] = field(default_factory=dict)
    whole_beside_padded: bool = False
    """Whether `850` stands beside `12.500`, which shows that the point marks thousands."""
    identifiers: bool = False
    symbols: tuple[str, ...] = ()
    bare_beside_symbol: bool = False


def number_spellings(db: Database, cols: Columns) -> dict[int, NumberSpellings]:
    """Return how each column writes its numbers."""
    is_whole = "NOT contains(text, '.') AND NOT contains(text, 'e') AND NOT contains(text, 'E')"
    ambiguous = matches("text", numbers.POINT_THOUSANDS)
    found, formatted = {}, {}
    for col, plain, fractional, too_long, overflows, settled in db.rows(
        f"""SELECT col, bool_and({matches("text", numbers.PLAIN)}), NOT bool_and({is_whole}),
        bool_or(CASE WHEN strlen(text) > 18 THEN {is_whole} AND try_cast(text AS BIGINT) IS NULL END),
        bool_or(CASE WHEN strlen(text) > 300 OR contains(text, 'e') OR contains(text, 'E')
                THEN NOT isfinite(try_cast(text AS DOUBLE)) END),
        bool_or(CASE WHEN text LIKE '%.___' THEN NOT {ambiguous}
                ELSE contains(text, '.') END)
        FROM {of_columns(cols)} GROUP BY col"""
    ):
        if plain and not overflows and (not fractional or settled):
            marks: dict[DecimalMark, int] = {".": int(fractional)}
            found[col] = NumberSpellings(
                plain=True, needs=marks, fractional={".": fractional}, identifiers=bool(too_long)
            )
        else:
            formatted[col] = plain and not overflows
    return found | (_formatted_numbers(db, formatted) if formatted else {})


def differ_only_in_zeros(db: Database, cols: Columns) -> dict[int, bool]:
    """Whether reading numbers would lose zeros that matter, as in `1.10` beside `1.1`, or in `008.45`."""
    would = f"""count(DISTINCT text) > count(DISTINCT try_cast(text AS DOUBLE))
        OR bool_or({matches("text", "0[0-9]+[.][0-9]+")})"""
    return _each(db, would, f"{of_columns(cols)} WHERE {matches('text', '[0-9]+[.][0-9]+')}")


def _formatted_numbers(db: Database, plain: dict[int, bool]) -> dict[int, NumberSpellings]:
    rows = db.rows(
        f"""SELECT col, count(*) FILTER (NOT point AND NOT comma OR {contains("text", "[eE][-+]?[0-9]{3}")}
                                    AND NOT coalesce(isfinite(try_cast(text AS DOUBLE)), false)),
            count(*) FILTER (point AND NOT comma), count(*) FILTER (comma AND NOT point),
            count(*) FILTER (point AND comma AND contains(bare, '.')),
            count(*) FILTER (point AND comma AND contains(bare, ',')),
            bool_or(contains(bare, '.') OR {contains("bare", "[0-9][eE]")}),
            bool_or(contains(bare, ',') OR {contains("bare", "[0-9][eE]")}),
            bool_or({matches("bare", "-?[1-9][0-9]{0,2}")}) AND bool_or({contains("bare", "[.][0-9]{2}0$")}),
            bool_or({matches("text", numbers.IDENTIFIER_DIGITS)}
                    OR {matches("bare", "[^.,]*[0-9]{19}[^.,]*|[^0-9]*[0-9]{1,3}([^0-9][0-9]{3}){6,}[^0-9]*")}),
            list(DISTINCT symbol) FILTER (symbol <> ''), bool_or(symbol = '' AND text <> '0')
        FROM (SELECT *, replace(text, symbol, '') AS bare FROM (
            SELECT col, text, regexp_extract(text, {literal(numbers.SYMBOL)}) AS symbol,
                {matches("text", numbers.number_pattern("."))} AS point,
                {matches("text", numbers.number_pattern(","))} AS comma
            FROM (SELECT col, {numbers.narrowed_sql("text")} AS text FROM {of_columns(plain)}))) GROUP BY col"""
    )
    return {
        col: NumberSpellings(
            plain=plain[col],
            unreadable=found[0],
            needs={".": found[1], ",": found[2]},
            either={".": found[3], ",": found[4]},
            fractional={".": found[5], ",": found[6]},
            whole_beside_padded=found[7],
            identifiers=found[8],
            symbols=tuple(sorted(found[9] or ())),
            bare_beside_symbol=found[10],
        )
        for col, *found in rows
    }


@dataclass(frozen=True)
class DateSpellings:
    plain: bool
    has_time: bool
    unreadable: dict[DateOrder, int] = field(default_factory=lambda: dict.fromkeys(ORDERS, 0))
    """Distinct values that are no date in each order."""
    order_matters: bool = False
    dotted: bool = False
    zoned: bool = False
    short_years: dict[DateOrder, list[int]] = field(default_factory=dict)


def date_spellings(db: Database, cols: Columns) -> dict[int, DateSpellings]:
    """Return how each column writes its dates."""
    iso = f"{matches('text', dates.ISO_LOCAL)} AND try_cast(text AS TIMESTAMP) IS NOT NULL"
    midnight = "try_cast(text AS TIMESTAMP)::TIME = TIME '00:00'"
    found = db.rows(f"SELECT col, bool_and({iso}), NOT bool_and({midnight}) FROM {of_columns(cols)} GROUP BY col")
    written = [col for col, plain, __ in found if not plain]
    in_iso = {col: DateSpellings(plain=True, has_time=bool(has_time)) for col, plain, has_time in found if plain}
    return in_iso | (_written_dates(db, written) if written else {})


def _written_dates(db: Database, cols: Columns) -> dict[int, DateSpellings]:
    days = "{'a': p.a, 'b': p.b, 'c': p.c, 'hour': '', 'minute': '', 'second': '', 'half': '', 'sign': '',"
    days += " 'zone_hours': '', 'zone_minutes': ''}"
    readings = ", ".join(f"{dates.timestamp_from_parts('day', order, 1950)} AS {order}" for order in ORDERS)
    rows = db.rows(
        f"""SELECT col, {", ".join(f"count(*) FILTER ({order} IS NULL OR bad_time)" for order in ORDERS)},
            bool_or(has_time), bool_or(dmy IS DISTINCT FROM mdy), bool_or(zoned),
            bool_and(dotted) FILTER (dmy IS DISTINCT FROM mdy),
            list(DISTINCT try_cast(day.c AS INTEGER)) FILTER (length(day.c) = 2 AND length(day.a) <> 4 OR
                                                              length(day.c) = 2 AND day.a >= 'a'),
            list(DISTINCT try_cast(day.a AS INTEGER)) FILTER (length(day.a) = 2)
        FROM (SELECT *, {readings} FROM (
            SELECT col, {days} AS day, bool_and(contains(left(text, 3), '.')) AS dotted,
                bool_or(p.sign <> '' OR suffix(text, 'Z') OR suffix(text, 'UTC') OR suffix(text, 'GMT')) AS zoned,
                bool_or(p.hour <> '' AND {dates.time_from_parts("p")} IS NULL) AS bad_time,
                bool_or({dates.time_from_parts("p")} <> TIME '00:00' OR p.sign <> '') AS has_time
            FROM (SELECT col, text, {dates.parts_sql("text")} AS p FROM {of_columns(cols)}) GROUP BY 1, 2))
        GROUP BY col"""
    )
    return {
        col: DateSpellings(
            plain=False,
            unreadable=dict(zip(ORDERS, found[:3], strict=True)),
            has_time=bool(found[3]),
            order_matters=found[4],
            zoned=bool(found[3] and found[5]),
            dotted=bool(found[6]),
            short_years={"dmy": found[7] or [], "mdy": found[7] or [], "ymd": found[8] or []},
        )
        for col, *found in rows
    }


def all_times(db: Database, cols: Columns) -> dict[int, bool]:
    """Whether every value is a time of day. `18.30` is not: a time needs a colon, am or pm, or three parts."""
    is_time = f"{dates.time_sql('text')} IS NOT NULL AND NOT {matches('text', '[0-9]+[.][0-9]+')}"
    return _each(db, f"bool_and({is_time})", of_columns(cols))
