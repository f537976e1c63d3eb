"""The columns that a cast reads without loss: plain numbers, ISO dates and booleans."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from datavet.db.sql import is_one_of, matches
from datavet.db.types import ColumnType
from datavet.tables.spellings import Block, of_columns
from datavet.values.dates.grammar import ISO_LOCAL
from datavet.values.formats import BOOLEANS
from datavet.values.numbers.grammar import PLAIN
from datavet.values.numbers.infer import keeps_every_digit


class Cast(NamedTuple):
    type: ColumnType
    is_certain: bool = True
    """False if the cells may have another reading, as `1.234`, `3.10`, `4.2020` and `11E9` do, or would lose digits."""
    has_no_twins: bool = False
    """True if no value can have two spellings, as `1.5` and `1.50` are."""


def casts(block: Block) -> dict[int, Cast]:
    """Return the cast of each column whose values, all of them, are written as SQL writes them."""

    def columns_of(fits: Callable[[str], object]) -> list[int]:
        return [col for col, sample in block.samples.items() if sample and all(map(fits, sample))]

    found: dict[int, Cast] = {}
    if cols := columns_of(re.compile(PLAIN).fullmatch):
        found.update(_numbers(block, cols))
    if cols := columns_of(re.compile(ISO_LOCAL).fullmatch):
        found.update(_dates(block, cols))
    if cols := columns_of(lambda cell: cell.lower() in BOOLEANS):
        query = f"SELECT col FROM {of_columns(cols)} GROUP BY col HAVING bool_and({is_one_of('text', BOOLEANS)})"
        found.update(dict.fromkeys(block.db.values(query), Cast("boolean")))
    return found


def _numbers(block: Block, cols: list[int]) -> Iterator[tuple[int, Cast]]:
    parts = f"""SELECT *, instr(text, '.') AS point, contains(text, 'e') OR contains(text, 'E') AS has_exponent,
        strlen(text) AS size, point > 0 AS has_point, if(has_point, size - point, 0) AS places
        FROM {of_columns(cols)}"""
    may_be_months = any(all(".19" in cell or ".20" in cell for cell in block.samples[col]) for col in cols)
    is_a_month = "CASE WHEN places = 4 THEN contains(text, '.19') OR contains(text, '.20') ELSE false END"
    # Of two spellings of a short decimal, one has more places and ends in 0, starts with the point, or is `-0`.
    is_odd = "CASE WHEN text < '-1' THEN point = 2 OR try_cast(text AS DOUBLE) = 0 ELSE point = 1 END"
    for col, is_whole, overflows, shows_decimals, may_be_codes, has_no_twins, long in block.db.rows(
        f"""SELECT col, NOT bool_or(has_point OR has_exponent),
            bool_or(CASE WHEN has_exponent OR size > 300 THEN NOT isfinite(try_cast(text AS DOUBLE))
                         WHEN size > 18 AND NOT has_point THEN try_cast(text AS BIGINT) IS NULL END),
            bool_or(CASE WHEN places = 3 THEN NOT {matches("text", "-?[1-9][0-9]{0,2}[.].*")} ELSE has_point END),
            (bool_or(CASE WHEN places = 2 THEN suffix(text, '.10') END) AND bool_or(places = 1))
                OR {f"bool_and({is_a_month})" if may_be_months else "false"},
            max(if(suffix(text, '0'), places, 0)) <= min(places) AND NOT bool_or(has_exponent OR size > 15 OR {is_odd}),
            list_concat(max_by(text, size, 5) FILTER (size > 15),
                        max_by(text, if(has_point, point, size + 1), 5) FILTER (size > 15))
        FROM ({parts}) GROUP BY col HAVING bool_and({matches("text", PLAIN)})"""
    ):
        is_exact = not overflows and (is_whole or all(map(keeps_every_digit, long or ())))
        is_certain = is_exact and (is_whole or (shows_decimals and not may_be_codes) or block.is_native(col))
        yield col, Cast("integer" if is_whole else "float", bool(is_certain), has_no_twins)


def _dates(block: Block, cols: list[int]) -> Iterator[tuple[int, Cast]]:
    for col, are_days in block.db.rows(
        f"""SELECT col, bool_and(try_cast(text AS TIMESTAMP)::TIME = TIME '00:00') FROM {of_columns(cols)} GROUP BY col
        HAVING bool_and({matches("text", ISO_LOCAL)} AND try_cast(text AS TIMESTAMP) IS NOT NULL)"""
    ):
        yield col, Cast("date" if are_days else "datetime")
