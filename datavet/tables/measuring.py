"""Counting what a format makes of a column's distinct cells."""

from collections.abc import Mapping

from datavet.db.database import Database
from datavet.db.sql import is_one_of, literals, matches
from datavet.db.types import NUMERIC, json_scalar
from datavet.tables.columns import ColumnProfile, ColumnReading, Tally
from datavet.tables.spellings import Block, of_columns
from datavet.text.formatting import shortened
from datavet.values.dates.grammar import ISO, ISO_TIME
from datavet.values.missing.words import NULL_WORDS, UNKNOWN_WORDS
from datavet.values.numbers.grammar import PLAIN


def measured(block: Block, readings: Mapping[int, ColumnReading]) -> dict[int, ColumnProfile]:
    """Return the profiles of these columns of a block. Those of one format are measured together."""
    db, profiles, alike = block.db, {}, dict[str, list[int]]()
    for col, read in readings.items():
        alike.setdefault(read.sql("text") + str(read.format.trims), []).append(col)
    for cols in alike.values():
        read = readings[cols[0]]
        db.run(f"CREATE OR REPLACE TEMP TABLE judged AS {_judged_sql(block, read, cols)}")
        keys = ("disguised", "converted", "padded", "unreadable")
        tallies = {key: _tallies(db, f"FROM judged WHERE {key}") for key in keys}
        is_one_to_one = not tallies["padded"] and (read.type == "text" or (read.plain and read.type == "integer"))
        found = db.rows(
            f"""SELECT col, coalesce(sum(n) FILTER (value IS NULL), 0), count(value),
                count({"" if is_one_to_one else "DISTINCT"} value), min(value), max(value) FROM judged GROUP BY col"""
        )
        if merging := [col for col, __, spellings, distinct, *__ in found if distinct < spellings]:
            tallies["respelled"] = _respelled(db, merging, read)
        for col, missing, __, distinct, lowest, highest in found:
            profiles[col] = ColumnProfile(
                **{field: getattr(readings[col], field) for field in ColumnReading.model_fields},
                name=block.names[col],
                missing=missing,
                distinct=distinct,
                min=json_scalar(lowest),
                max=json_scalar(highest),
                **{key: by_column[col] for key, by_column in tallies.items() if col in by_column},
            )
    return profiles


def _judged_sql(block: Block, read: ColumnReading, cols: list[int]) -> str:
    """Return a query for these columns' spellings, each with its value and what reading did to it."""
    if read.type in ("text", "boolean") or read.plain:
        unusual = "false"
    elif read.type in NUMERIC:
        has_point = read.format.numbers and read.format.numbers.decimal == "."
        unusual = f"NOT {matches('text', PLAIN if has_point else '-?[0-9]+')}"
    else:
        unusual = f"NOT {matches('text', ISO_TIME if read.type == 'time' else ISO)}"
    means_missing = f"(NOT present OR {is_one_of('text', UNKNOWN_WORDS)})"
    # A file's one way to write a gap is no disguise, be it `NA` or an empty cell.
    several = [col for col in cols if sum(not gap or gap.lower() in NULL_WORDS for gap in block.gaps[col]) > 1]
    is_a_mark = f"NOT {is_one_of('text', NULL_WORDS)} OR col IN ({literals([-1, *several])})"
    flags = f"""CASE WHEN value IS NULL THEN raw <> '' AND {means_missing} AND ({is_a_mark}) END AS disguised,
        value IS NOT NULL AND {unusual} AS converted,
        value IS NOT NULL AND raw <> text AND {read.format.trims} AS padded,
        CASE WHEN value IS NULL THEN NOT {means_missing} END AS unreadable"""
    value = read.sql("text" if read.format.trims else "raw")
    return f"SELECT *, {flags} FROM (SELECT *, {value} AS value FROM {of_columns(cols, only_present=False)})"


def _respelled(db: Database, cols: list[int], read: ColumnReading) -> dict[int, Tally]:
    """Of labels, the padded ones that have a twin. Of other values, all that have one. `-0.0` is no twin of `0.0`."""
    twins = f"""FROM judged WHERE col IN ({literals(cols)}) AND value IS NOT NULL
        QUALIFY count(DISTINCT ltrim(raw, '-')) OVER (PARTITION BY col, value) > 1"""
    if read.type == "text":
        return _tallies(db, f"FROM ({twins}) WHERE raw <> text")
    return _tallies(db, twins, order="(value, raw)")


def _tallies(db: Database, spellings: str, order: str = "(-n, raw)") -> dict[int, Tally]:
    found = db.rows(f"SELECT col, sum(n), min_by(raw, {order}, 4) FROM ({spellings}) GROUP BY col")
    return {
        col: Tally(cells=count, examples=tuple(shortened(cell, 200) for cell in cells)) for col, count, cells in found
    }
