"""Counting what a format makes of a column's distinct cells."""

from collections.abc import Collection, Mapping

from datavet.db.sql import is_one_of, literals, matches, texts
from datavet.db.types import NUMERIC, json_scalar
from datavet.tables.columns import ColumnProfile, ColumnReading, Tally
from datavet.tables.spellings import Block, of_columns
from datavet.text.formatting import shortened
from datavet.values.dates.grammar import ISO, ISO_TIME
from datavet.values.missing.words import NULL_WORDS, UNKNOWN_WORDS
from datavet.values.numbers.grammar import PLAIN


def measured(
    block: Block, readings: Mapping[int, ColumnReading], without_twins: Collection[int] = ()
) -> dict[int, ColumnProfile]:
    """Return the profiles of these columns of a block. Those of one format are measured in one query.

    A cast gives each spelling of the columns `without_twins` a value of its own, so those need no counting.
    """
    alike: dict[tuple[object, ...], list[int]] = {}
    for col, read in readings.items():
        alike.setdefault((read.format, read.plain), []).append(col)
    profiles = {}
    for cols in alike.values():
        for col, counts in _counts(block, readings[cols[0]], cols, without_twins).items():
            reading = {field: getattr(readings[col], field) for field in ColumnReading.model_fields}
            profiles[col] = ColumnProfile.model_validate({**reading, **counts, "name": block.names[col]})
    return profiles


def _counts(
    block: Block, read: ColumnReading, cols: list[int], without_twins: Collection[int]
) -> dict[int, dict[str, object]]:
    """Return, for each column, the fields that a profile adds to its reading."""
    is_padded = read.format.trims and not block.padded.isdisjoint(cols)
    casts_apart = read.type == "integer" or all(col in without_twins for col in cols)
    is_one_to_one = not is_padded and (read.type == "text" or (read.plain and casts_apart))
    effects = _effects(block, read, cols, is_padded)
    tallies = [f"(sum(n) FILTER ({effect}), min_by(raw, (-n, raw), 4) FILTER ({effect}))" for effect in effects]
    flags = ", ".join(f"{condition} AS {effect}" for effect, condition in effects.items())
    is_a_gap = f"NOT present OR list_contains({texts(sorted(UNKNOWN_WORDS))}, lower(text))"
    found = block.db.rows(
        f"""SELECT col, coalesce(sum(n) FILTER (value IS NULL), 0), count(value),
            count({"" if is_one_to_one else "DISTINCT"} value), min(value), max(value), {", ".join(tallies)}
        FROM (SELECT *, {flags}
              FROM (SELECT *, CASE WHEN value IS NULL THEN {is_a_gap} END AS is_a_gap FROM {_with_values(read, cols)}))
        GROUP BY col"""
    )
    counts, merging = {}, []
    for col, missing, spellings, distinct, lowest, highest, *tallied in found:
        counts[col] = {
            "missing": missing,
            "distinct": distinct,
            "min": json_scalar(lowest),
            "max": json_scalar(highest),
        }
        counts[col] |= {effect: _tally(*tally) for effect, tally in zip(effects, tallied, strict=True)}
        if distinct < spellings:
            merging.append(col)
    for col, cells, examples in block.db.rows(_respelled_sql(read, merging)) if merging else ():
        counts[col]["respelled"] = _tally(cells, examples)
    return counts


def _with_values(read: ColumnReading, cols: list[int]) -> str:
    """Return a subquery for these columns' spellings, each with its value."""
    value = read.sql("text" if read.format.trims else "raw")
    return f"(SELECT *, {value} AS value FROM {of_columns(cols, only_present=False)})"


def _effects(block: Block, read: ColumnReading, cols: list[int], is_padded: bool) -> dict[str, str]:
    """Return the SQL condition for each thing that this reading may do to a cell, by the name of its tally."""
    # A file's one way to write a gap is no disguise, be it `NA` or an empty cell.
    several = [col for col in cols if sum(not gap or gap.lower() in NULL_WORDS for gap in block.gaps[col]) > 1]
    is_a_mark = f"NOT {is_one_of('text', NULL_WORDS)} OR col IN ({literals([-1, *several])})"
    effects = {"disguised": f"CASE WHEN is_a_gap THEN raw <> '' AND ({is_a_mark}) END", "unreadable": "NOT is_a_gap"}
    if is_padded:
        effects["padded"] = "value IS NOT NULL AND raw <> text"
    if read.type not in ("text", "boolean") and not read.plain:
        effects["converted"] = f"value IS NOT NULL AND NOT {matches('text', _plain_spelling(read))}"
    return effects


def _plain_spelling(read: ColumnReading) -> str:
    """Return the pattern of the cells that need no conversion."""
    if read.type not in NUMERIC:
        return ISO_TIME if read.type == "time" else ISO
    return PLAIN if read.format.numbers and read.format.numbers.decimal == "." else "-?[0-9]+"


def _respelled_sql(read: ColumnReading, cols: list[int]) -> str:
    """Of labels, the padded ones that have a twin. Of other values, all that have one. `-0.0` is no twin of `0.0`."""
    twins = (
        f"FROM {_with_values(read, cols)} QUALIFY count(DISTINCT ltrim(raw, '-')) OVER (PARTITION BY col, value) > 1"
    )
    order, condition = ("(-n, raw)", "raw <> text") if read.type == "text" else ("(value, raw)", "true")
    return f"""SELECT col, sum(n), min_by(raw, {order}, 4) FROM ({twins})
        WHERE value IS NOT NULL AND {condition} GROUP BY col"""


def _tally(cells: int | None, examples: list[str] | None) -> Tally:
    return Tally(cells=cells or 0, examples=tuple(shortened(cell, 200) for cell in examples or ()))
