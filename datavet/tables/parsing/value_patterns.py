"""What a column's distinct values show about its type and conventions.

Every query here reads `spellings`, which `gather` fills for one column: its distinct `raw` cells, each
with its trimmed `text`, its count `n`, and whether it is `present` rather than some form of missing.
"""

from dataclasses import dataclass, field

from datavet.tables.db.database import Database
from datavet.tables.db.sql import contains, literal, literals, matches, trimmed
from datavet.tables.formats import BOOLEANS, is_one_of
from datavet.tables.options import DateOrder, DecimalMark
from datavet.tables.parsing import dates, numbers
from datavet.tables.parsing.missing import MOST_COUNTS_BESIDE_NONE, NOT_A_VALUE, NULL_WORDS, ZERO_WORDS

PRESENT = "(SELECT text, n FROM spellings WHERE present)"


def gather(db: Database, source: str, column: str) -> list[str]:
    """Fill `spellings`, and return a few values with which most types can be ruled out at once."""
    db.run(
        f"""CREATE OR REPLACE TEMP TABLE spellings AS
        SELECT *, text <> '' AND NOT {is_one_of("text", NULL_WORDS | NOT_A_VALUE)} AS present
        FROM (SELECT raw, coalesce({trimmed("raw")}, '') AS text, n
              FROM (SELECT {column} AS raw, count(*) AS n FROM {source} GROUP BY 1))"""
    )
    return db.values(f"SELECT text FROM {PRESENT} LIMIT 30")


def all_boolean(db: Database) -> bool:
    return bool(db.value(f"SELECT bool_and({is_one_of('text', BOOLEANS)}) FROM {PRESENT}"))


def none_may_be_zero(db: Database) -> bool:
    """Whether `None` stands where 0 would, beside a few counts from 1."""
    return bool(
        db.value(
            f"""SELECT bool_or(lower(text) IN ({literals(sorted(ZERO_WORDS))})) AND bool_or(text = '1')
                AND NOT bool_or(text = '0') AND count(*) FILTER (present) <= {MOST_COUNTS_BESIDE_NONE} FROM spellings"""
        )
    )


def looks_like_codes_with_na(db: Database) -> bool:
    """Whether `NA` stands among region codes such as `EU`, and so is a label."""
    if not db.value("SELECT count(*) FROM spellings WHERE text = 'NA'"):
        return False
    codes = matches("text", "[A-Z]{2}|[A-Z]{4,5}")
    pairs, others = db.row(f"SELECT count(*) FILTER (length(text) = 2), count(*) FILTER (NOT {codes}) FROM {PRESENT}")
    if others or pairs < 2:
        return False
    regions = "'EU', 'AS', 'AF', 'SA', 'OC', 'US', 'GB', 'DE', 'ZA', 'FR', 'BR', 'CN', 'EMEA', 'APAC'"
    return bool(db.value(f"SELECT count(*) >= 2 FROM {PRESENT} WHERE text IN ({regions})"))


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


def number_spellings(db: Database) -> NumberSpellings:
    """Return how the column writes its numbers."""
    is_whole = "NOT contains(text, '.') AND NOT contains(text, 'e') AND NOT contains(text, 'E')"
    plain, fractional, too_long, overflows = db.row(
        f"""SELECT bool_and({matches("text", numbers.PLAIN)}), NOT bool_and({is_whole}),
        bool_or(CASE WHEN strlen(text) > 18 THEN {is_whole} AND try_cast(text AS BIGINT) IS NULL END),
        bool_or(CASE WHEN strlen(text) > 300 OR contains(text, 'e') OR contains(text, 'E')
                THEN NOT isfinite(try_cast(text AS DOUBLE)) END)
        FROM {PRESENT}"""
    )
    if plain is None:
        return NumberSpellings(plain=True)
    ambiguous = matches("text", numbers.POINT_THOUSANDS)
    settled = f"SELECT 1 FROM {PRESENT} WHERE contains(text, '.') AND NOT {ambiguous} LIMIT 1"
    if plain and not overflows and (not fractional or db.rows(settled)):
        marks: dict[DecimalMark, int] = {".": int(fractional)}
        return NumberSpellings(plain=True, needs=marks, fractional={".": fractional}, identifiers=bool(too_long))
    return _formatted_numbers(db, plain=plain and not overflows)


def differ_only_in_zeros(db: Database) -> bool:
    """Whether reading numbers would lose zeros that matter, as in `1.10` beside `1.1`, or in `008.45`."""
    return bool(
        db.value(
            f"""SELECT count(DISTINCT text) > count(DISTINCT try_cast(text AS DOUBLE))
                OR bool_or({matches("text", "0[0-9]+[.][0-9]+")})
            FROM {PRESENT} WHERE {matches("text", "[0-9]+[.][0-9]+")}"""
        )
    )


def _formatted_numbers(db: Database, plain: bool) -> NumberSpellings:
    found = db.row(
        f"""SELECT count(*) FILTER (NOT point AND NOT comma OR {contains("text", "[eE][-+]?[0-9]{3}")}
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
            SELECT text, regexp_extract(text, {literal(numbers.SYMBOL)}) AS symbol,
                {matches("text", numbers.number_pattern("."))} AS point,
                {matches("text", numbers.number_pattern(","))} AS comma
            FROM (SELECT {numbers.narrowed_sql("text")} AS text FROM {PRESENT})))"""
    )
    return NumberSpellings(
        plain=plain,
        unreadable=found[0],
        needs={".": found[1], ",": found[2]},
        either={".": found[3], ",": found[4]},
        fractional={".": found[5], ",": found[6]},
        whole_beside_padded=found[7],
        identifiers=found[8],
        symbols=tuple(sorted(found[9] or ())),
        bare_beside_symbol=found[10],
    )


@dataclass(frozen=True)
class DateSpellings:
    plain: bool
    has_time: bool
    unreadable: dict[DateOrder, int]
    """Distinct values that are no date in each order."""
    order_matters: bool = False
    dotted: bool = False
    zoned: bool = False
    short_years: dict[DateOrder, list[int]] = field(default_factory=dict)


def date_spellings(db: Database) -> DateSpellings:
    """Return how the column writes its dates."""
    orders: tuple[DateOrder, ...] = ("dmy", "mdy", "ymd")
    iso = f"{matches('text', dates.ISO_LOCAL)} AND try_cast(text AS TIMESTAMP) IS NOT NULL"
    midnight = "try_cast(text AS TIMESTAMP)::TIME = TIME '00:00'"
    plain, has_time = db.row(f"SELECT bool_and({iso}), NOT bool_and({midnight}) FROM {PRESENT}")
    if plain is not False:
        return DateSpellings(plain=True, has_time=bool(has_time), unreadable=dict.fromkeys(orders, 0))
    days = "{'a': p.a, 'b': p.b, 'c': p.c, 'hour': '', 'minute': '', 'second': '', 'half': '', 'sign': '',"
    days += " 'zone_hours': '', 'zone_minutes': ''}"
    readings = ", ".join(f"{dates.timestamp_from_parts('day', order, 1950)} AS {order}" for order in orders)
    found = db.row(
        f"""SELECT {", ".join(f"count(*) FILTER ({order} IS NULL OR bad_time)" for order in orders)},
            bool_or(has_time), bool_or(dmy IS DISTINCT FROM mdy), bool_or(zoned),
            bool_and(dotted) FILTER (dmy IS DISTINCT FROM mdy),
            list(DISTINCT try_cast(day.c AS INTEGER)) FILTER (length(day.c) = 2 AND length(day.a) <> 4 OR
                                                              length(day.c) = 2 AND day.a >= 'a'),
            list(DISTINCT try_cast(day.a AS INTEGER)) FILTER (length(day.a) = 2)
        FROM (SELECT *, {readings} FROM (
            SELECT {days} AS day, bool_and(contains(left(text, 3), '.')) AS dotted,
                bool_or(p.sign <> '' OR suffix(text, 'Z') OR suffix(text, 'UTC') OR suffix(text, 'GMT')) AS zoned,
                bool_or(p.hour <> '' AND {dates.time_from_parts("p")} IS NULL) AS bad_time,
                bool_or({dates.time_from_parts("p")} <> TIME '00:00' OR p.sign <> '') AS has_time
            FROM (SELECT text, {dates.parts_sql("text")} AS p FROM {PRESENT}) GROUP BY 1))"""
    )
    year_last = found[7] or []
    return DateSpellings(
        plain=False,
        unreadable=dict(zip(orders, found[:3], strict=True)),
        has_time=bool(found[3]),
        order_matters=found[4],
        zoned=bool(found[3] and found[5]),
        dotted=bool(found[6]),
        short_years={"dmy": year_last, "mdy": year_last, "ymd": found[8] or []},
    )


def all_times(db: Database) -> bool:
    """Whether every value is a time of day. `18.30` is not: a time needs a colon, am or pm, or three parts."""
    is_time = f"{dates.time_sql('text')} IS NOT NULL AND NOT {matches('text', '[0-9]+[.][0-9]+')}"
    return bool(db.value(f"SELECT bool_and({is_time}) FROM {PRESENT}"))
