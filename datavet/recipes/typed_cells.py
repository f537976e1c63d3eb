"""Reading a frame's cells in a recipe's formats. A cell's value never depends on the other rows.

Numbers, dates and booleans are respelled as SQL writes them, so that a cast is all that the recipe's query needs.
Most cells are spelled so already. The others are parsed, each spelling once.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from datavet.db.frame import Column, computed
from datavet.db.names import LINE
from datavet.db.sql import is_one_of, matches, trimmed
from datavet.db.types import CALENDAR, SQL_TYPES, ColumnType
from datavet.recipes.later import match_columns, number_format_of
from datavet.recipes.recipe import Recipe
from datavet.recipes.statements import ROWS, Statements
from datavet.tables.cells import Cells
from datavet.text.formatting import counted, examples, shortened
from datavet.text.translation import _
from datavet.values.conventions import ORDER_NAMES
from datavet.values.dates.grammar import ISO_LOCAL
from datavet.values.formats import ColumnFormat
from datavet.values.missing.words import GAP_WORDS
from datavet.values.numbers.grammar import PLAIN, other_mark

WHOLE = "-?(?:0|[1-9][0-9]{0,17})"
DAY = (
    "[1-9][0-9]{3}-(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1[0-9]|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31)"
    "(?:[T ](?:[01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9])?"
)
"""ISO dates and times that are sure to exist. The 29th of February is not."""
Texts = Any
"""An Arrow column of text."""


class Spelling(NamedTuple):
    """What a format makes of a cell."""

    value: str | None
    needs_float: bool
    is_in_other_convention: bool
    is_unreadable: bool


@dataclass(frozen=True)
class TypedCells:
    texts: dict[str, Texts]
    """By the recipe's name for the column."""
    widened: frozenset[str]
    """The columns of integers that must be floats here."""
    warnings: list[str]


def typed_cells(statements: Statements, recipe: Recipe, cells: Cells, names: Collection[str]) -> TypedCells:
    """Return these of the recipe's columns from the view `cells`. Those that it lacks are all null."""
    cells = cells.naming(recipe.columns)
    matched, formats = match_columns(recipe, cells), recipe.columns
    read = []
    for name in names:
        raw = cells.column(matched[name]) if name in matched else "NULL::VARCHAR"
        is_native = matched.get(name) in cells.native
        read.append(_as_written(raw, name, recipe) if is_native and formats[name].type == "text" else raw)
    fetched = statements.db.connection.sql(f"SELECT {', '.join([*read, LINE])} FROM cells").to_arrow_table()
    texts, widened, warnings = dict(zip(names, fetched.columns, strict=False)), set(), list[str]()
    for name in names:
        form, is_native = formats[name], matched.get(name) in cells.native
        if form.type == "text" or not (counts := _unusual(texts[name], form, is_native)):
            continue
        query = partial(_spellings_query, form, is_native)
        found = statements.run((form.model_dump_json(), is_native), query, [[cell] for cell in counts]).fetchall()
        spellings = {cell: Spelling(*row) for cell, row in zip(counts, found, strict=True)}
        texts[name] = _respelled(texts[name], spellings)
        if any(spelling.needs_float for spelling in spellings.values()):
            widened.add(name)
        if name in recipe.required:
            warnings += _warnings(name, form, spellings, counts)
    return TypedCells(texts, frozenset(widened), warnings)


def typed_columns(recipe: Recipe, texts: Mapping[str, Column], widened: Collection[str]) -> dict[str, Column]:
    """Return the recipe's columns in their types, given the columns of `TypedCells.texts`."""
    columns = {}
    for name, form in recipe.columns.items():
        kind: ColumnType = "float" if name in widened else form.type
        if (text := texts.get(name)) is None:
            column = computed(f"NULL::{SQL_TYPES[kind]}", kind)
        elif kind == "text":
            text = computed(trimmed(str(text)), kind, text) if form.trims else text
            column = computed(form.sql(str(text)), kind, text)
        else:
            column = computed(f"{text}::{SQL_TYPES[kind]}", kind, text)
        columns[name] = replace(column, origin=name)
    return columns


def _as_written(raw: str, name: str, recipe: Recipe) -> str:
    """SQL for a source's own numbers as text, with the decimal mark that the step which parses them expects."""
    text = rf"regexp_replace({raw}, '\.0$', '')"
    form = number_format_of(recipe, name)
    return f"replace({text}, '.', ',')" if form and form.decimal == "," else text


def _has_point(form: ColumnFormat, is_native: bool) -> bool:
    return is_native or bool(form.numbers and form.numbers.decimal == ".")


def _unusual(texts: Texts, form: ColumnFormat, is_native: bool) -> dict[str, int]:
    """Return the cells that a cast might misread or refuse, each with its number of rows."""
    usual = None
    if form.numbers:
        usual = WHOLE + (r"(?:\.[0-9]+)?" if form.type == "float" and _has_point(form, is_native) else "")
    elif form.type == "boolean":
        usual = "[Tt]rue|[Ff]alse"
    elif form.type in CALENDAR and (is_native or not (form.dates and form.dates.pattern)):
        usual = DAY
    others = texts.filter(pc.invert(pc.match_substring_regex(texts, f"^(?:{usual})$"))) if usual else texts.drop_null()
    if not len(others):
        return {}
    counts = others.value_counts()
    return dict(zip(counts.field("values").to_pylist(), counts.field("counts").to_pylist(), strict=True))


def _spellings_query(form: ColumnFormat, is_native: bool) -> str:
    """A query for the `Spelling` of each cell. Only what cannot be in the recorded convention is read in the other."""
    wide = form.model_copy(update={"type": "float"}) if form.type == "integer" else form
    recorded, whole = wide.sql("text"), "NULL::BIGINT"
    if form.numbers and _has_point(form, is_native):
        recorded = f"CASE WHEN {matches('text', PLAIN)} THEN {wide.cast_sql('text')} ELSE {recorded} END"
    elif form.type in CALENDAR:
        iso = f"CASE WHEN {matches('text', ISO_LOCAL)} THEN {form.cast_sql('text')} END"
        has_pattern = form.dates and form.dates.pattern and not is_native
        recorded = f"coalesce({recorded}, {iso})" if has_pattern else f"coalesce({iso}, {recorded})"
    if form.type == "integer":
        whole = form.sql("text")
        if _has_point(form, is_native):
            cast = f"if({matches('text', '-?[0-9]+')}, {form.cast_sql('text')}, NULL)"
            whole = f"CASE WHEN {matches('text', PLAIN)} THEN {cast} ELSE {whole} END"
    other = other_form.sql("text") if (other_form := form.in_other_convention()) else "NULL"
    read = (
        f"SELECT text, {recorded} AS recorded, {whole} AS whole FROM (SELECT {trimmed('cells[1]')} AS text FROM {ROWS})"
    )
    return f"""SELECT coalesce(whole::VARCHAR, recorded::VARCHAR, other::VARCHAR) AS value,
        {form.type == "integer"} AND whole IS NULL AND value IS NOT NULL, other IS NOT NULL,
        value IS NULL AND text <> '' AND NOT {is_one_of("text", GAP_WORDS)}
        FROM (SELECT *, CASE WHEN recorded IS NULL THEN {other} END AS other FROM ({read}))"""


def _respelled(texts: Texts, spellings: Mapping[str, Spelling]) -> Texts:
    places = pc.index_in(texts, value_set=pa.array(list(spellings), texts.type))
    values = pa.array([spelling.value for spelling in spellings.values()], texts.type)
    return pc.if_else(places.is_valid(), values.take(places), texts)


def _warnings(
    name: str, form: ColumnFormat, spellings: Mapping[str, Spelling], counts: Mapping[str, int]
) -> Iterator[str]:
    if any(spelling.is_in_other_convention for spelling in spellings.values()):
        yield f"{name!r}: {_other_convention(form)} A cell that fits both conventions is read in the recipe's."
    if lost := [cell for cell, spelling in spellings.items() if spelling.is_unreadable]:
        commonest = [shortened(cell, 200) for cell in sorted(lost, key=lambda cell: (-counts[cell], cell))[:4]]
        yield (
            f"{name!r}: {counted(sum(map(counts.__getitem__, lost)), 'cell')} such as {examples(commonest, 2)} are "
            f"not {form.type}, and are taken as missing."
        )


def _other_convention(form: ColumnFormat) -> str:
    if form.numbers:
        mark = repr(other_mark(form.numbers.decimal))
        return _("It has the decimal mark {decimal}, unlike the recipe's file.", decimal=mark)
    is_day_first = form.dates and form.dates.order == "dmy"
    return _("It has the {order}, unlike the recipe's file.", order=_(ORDER_NAMES["mdy" if is_day_first else "dmy"]))
