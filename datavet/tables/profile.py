"""A table's profile: each column's type and range, and what reading did to its cells."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from datavet.db import lookup
from datavet.db.database import Database
from datavet.db.names import LINE
from datavet.db.sql import is_one_of, matches, quoted, trimmed
from datavet.db.types import NUMERIC, SQL_TYPES, ColumnType, json_scalar
from datavet.records import Record, Scalar
from datavet.system.progress import advance
from datavet.tables.cells import Cells
from datavet.tables.options import ReadOptions
from datavet.tables.parsing import inference
from datavet.tables.parsing.inference import Choice, Context
from datavet.tables.parsing.spellings import Block, Spellings, in_blocks, of_columns
from datavet.text.formatting import counted, examples, listed, shortened
from datavet.text.translation import N_, _
from datavet.values.conventions import DateOrder, DecimalMark
from datavet.values.dates import grammar as dates
from datavet.values.formats import ColumnFormat, typed_sql
from datavet.values.missing.words import NULL_WORDS, UNKNOWN_WORDS
from datavet.values.numbers import grammar as numbers


class Tally(Record):
    """A count of some of a column's cells, with the commonest of them as written."""

    cells: int = 0
    examples: tuple[str, ...] = ()


class ColumnProfile(Record):
    """One column's format, counts and range, and the cells that reading changed."""

    name: str
    format: ColumnFormat
    missing: int
    distinct: int
    min: Scalar
    max: Scalar
    disguised: Tally = Tally()
    """Blanks, and marks such as `?` among numbers, which were read as missing."""
    converted: Tally = Tally()
    """Numbers and dates that were not in the plain spelling."""
    padded: Tally = Tally()
    respelled: Tally = Tally()
    """Padded labels that also occur with other padding, or none."""
    unreadable: Tally = Tally()
    """Cells that do not fit a recorded format."""
    settled_by: str | None = None
    """The option that would give a type to this column, if it was kept as text for being ambiguous."""
    zoned: bool = False
    """Whether the times named their zone, and were converted to UTC."""
    label: str = ""
    """What a Stata, SPSS or SAS file says that it is."""
    remark: str | None = None
    """What the notes say of how it was read."""
    shows_decimal: DecimalMark | None = None
    shows_order: DateOrder | None = None
    depends_on_others: bool = False
    """Whether its cells are ambiguous, so that it follows the decimal mark or date order that other columns show."""

    @property
    def type(self) -> ColumnType:
        return self.format.type


class Profile(Record):
    """A table's row count, its columns' profiles, and the notes on reading it."""

    rows: int
    columns: tuple[ColumnProfile, ...]
    notes: tuple[str, ...]
    given_date_order: DateOrder | None = None
    given_decimal: DecimalMark | None = None

    def summary(self) -> dict[str, Any]:
        """Return the content of `datavet profile --json`."""
        keys = ("name", "type", "missing", "distinct", "min", "max")
        columns = [{key: getattr(each, key) for key in (*keys, *["label"] * bool(each.label))} for each in self.columns]
        return {"rows": self.rows, "columns": columns, "notes": list(self.notes)}


def profile_cells(
    db: Database,
    cells: Cells,
    options: ReadOptions,
    only: Collection[str] | None = None,
    recorded: Mapping[str, ColumnFormat] | None = None,
    known: Iterable[ColumnProfile] = (),
) -> Profile:
    """Return the profile of the view `cells`. Columns with a `recorded` format keep its type.

    `known` are earlier profiles of these cells. They stand, unless the column depends on others or is `recorded`.
    """
    names = [name for name in cells.names if only is None or name in only]
    db.suit_to(cells.rows)

    def chosen(column: Spellings, context: Context) -> Choice:
        context = replace(context, native=column.name in native)
        if recorded is None or column.name not in recorded:
            return inference.choose_format(column, context)
        return inference.follow_format(column, recorded[column.name], context)

    def examined(names: list[str], context: Context) -> dict[str, ColumnProfile]:
        found: dict[str, ColumnProfile] = {}

        def examine(some: Sequence[str], db: Database) -> None:
            block = Block(db, cells, some)
            found.update(
                {each.name: each for each in _measured(block, [chosen(each, context) for each in block.columns()])}
            )
            advance(len(found), len(names))

        db.side_by_side([partial(examine, some) for some in in_blocks(names, cells.rows)])
        return found

    context, native = Context(options, separator=cells.dialect.separator), set(cells.native)
    results = {each.name: each for each in known if not (each.depends_on_others or each.name in (recorded or ()))}
    results |= examined([name for name in names if name not in results], context)
    marks = {each.shows_decimal for each in results.values()} - {None}
    orders = {each.shows_order for each in results.values()} - {None}
    if len(marks) == 1 or len(orders) == 1:
        context = replace(
            context,
            decimal=marks.pop() if len(marks) == 1 else None,
            date_order=orders.pop() if len(orders) == 1 else None,
        )
        again = [name for name in names if results[name].depends_on_others]
        results |= examined(again, context)
    labels = dict(zip(cells.names, cells.descriptions, strict=False))
    columns = tuple(results[name].model_copy(update={"label": labels.get(name, "")}) for name in names)
    notes = _column_notes(columns)
    if renamed := [name for name, header in zip(cells.names, cells.headers, strict=False) if name != header]:
        notes.insert(0, _("Blank or repeated headers were named {examples}.", examples=examples(renamed, 10)))
    return Profile(
        rows=cells.rows,
        columns=columns,
        notes=(*cells.notes, *notes),
        given_date_order=options.date_order,
        given_decimal=options.decimal,
    )


def typed_query(db: Database, cells: Cells, profile: Profile) -> str:
    """Return a query for the view `cells` with its real names and types."""
    values = [
        f"{_value_sql(db, cells.column(column.name), column, profile.rows)} AS {quoted(column.name)}"
        for column in profile.columns
    ]
    return f"SELECT {', '.join([LINE, *values])} FROM cells"


def _value_sql(db: Database, raw: str, column: ColumnProfile, rows: int) -> str:
    def parse(cell: str) -> str:
        padded = column.padded.cells or column.disguised.cells
        return typed_sql(trimmed(cell) if padded and not column.format.keeps_spaces else cell, column.format)

    costly = column.type not in ("text", "boolean") and not column.format.plain
    if costly and rows >= lookup.FROM_ROWS:
        return lookup.per_spelling(db.rows, "cells", raw, parse, SQL_TYPES[column.type])
    return parse(raw)


def _measured(block: Block, choices: Sequence[Choice]) -> Iterator[ColumnProfile]:
    """Yield each column's profile. Those of one format are measured together."""
    db, by_format = block.db, dict[ColumnFormat, list[int]]()
    for col, choice in enumerate(choices):
        by_format.setdefault(choice.format, []).append(col)
    for form, cols in by_format.items():
        db.run(f"CREATE OR REPLACE TEMP TABLE judged AS {_judged_sql(form, cols)}")
        tallies = {
            key: _tallies(db, f"FROM judged WHERE {key}") for key in ("disguised", "converted", "padded", "unreadable")
        }
        if form.type == "text" and tallies["padded"]:
            twins = "FROM judged WHERE present QUALIFY count(*) OVER (PARTITION BY col, text) > 1"
            tallies["respelled"] = _tallies(db, f"FROM ({twins}) WHERE raw <> text")
        is_one_to_one = not tallies["padded"] and (form.type == "text" or (form.plain and form.type == "integer"))
        for col, missing, distinct, lowest, highest in db.rows(
            f"""SELECT col, coalesce(sum(n) FILTER (value IS NULL), 0),
                count({"" if is_one_to_one else "DISTINCT"} value), min(value), max(value) FROM judged GROUP BY col"""
        ):
            yield (
                ColumnProfile(
                    name=block.names[col],
                    format=form,
                    missing=missing,
                    distinct=distinct,
                    min=json_scalar(lowest),
                    max=json_scalar(highest),
                    settled_by=choices[col].settled_by,
                    zoned=choices[col].zoned,
                    remark=choices[col].note,
                    shows_decimal=choices[col].shows_decimal,
                    shows_order=choices[col].shows_order,
                    depends_on_others=choices[col].depends_on_others,
                    **{key: found[col] for key, found in tallies.items() if col in found},
                )
            )


def _judged_sql(form: ColumnFormat, cols: list[int]) -> str:
    """Return a query for these columns' spellings, each with its value and what reading did to it."""
    if form.type in ("text", "boolean") or form.plain:
        unusual = "false"
    elif form.type in NUMERIC:
        unusual = f"NOT {matches('text', numbers.PLAIN if form.decimal == '.' else '-?[0-9]+')}"
    else:
        unusual = f"NOT {matches('text', dates.ISO_TIME if form.type == 'time' else dates.ISO)}"
    means_missing = f"(NOT present OR {is_one_of('text', UNKNOWN_WORDS)})"
    flags = f"""CASE WHEN value IS NULL THEN raw <> '' AND {means_missing} AND NOT {is_one_of("text", NULL_WORDS)} END
            AS disguised,
        value IS NOT NULL AND {unusual} AS converted,
        value IS NOT NULL AND raw <> text AND {not form.keeps_spaces} AS padded,
        CASE WHEN value IS NULL THEN NOT {means_missing} END AS unreadable"""
    value = typed_sql("raw" if form.keeps_spaces else "text", form)
    return f"SELECT *, {flags} FROM (SELECT *, {value} AS value FROM {of_columns(cols, only_present=False)})"


def _tallies(db: Database, spellings: str) -> dict[int, Tally]:
    found = db.rows(f"SELECT col, sum(n), min_by(raw, (-n, raw), 4) FROM ({spellings}) GROUP BY col")
    return {
        col: Tally(cells=count, examples=tuple(shortened(each, 200) for each in cells)) for col, count, cells in found
    }


def _column_notes(columns: tuple[ColumnProfile, ...]) -> list[str]:
    """Return the notes on columns. Columns with the same remark share one note."""
    by_remark: dict[str, list[str]] = {}
    for each in columns:
        if each.remark:
            by_remark.setdefault(each.remark, []).append(repr(each.name))
    notes = [
        _(
            N_("Column {names} {remark}") if len(names) == 1 else N_("Each of {names} {remark}"),
            names=listed(names, 50),
            remark=remark,
        )
        for remark, names in by_remark.items()
    ]
    notes += [
        _(
            "Column {name}: read {cells} of {examples} as missing.",
            name=repr(each.name),
            cells=counted(each.disguised.cells, "cell"),
            examples=examples(each.disguised.examples),
        )
        for each in columns
        if each.disguised.cells
    ]
    notes += [
        _("Column {name} may hold a spreadsheet's day numbers, which stand for dates.", name=repr(each.name))
        for each in columns
        if isinstance(each.min, int | float)
        and isinstance(each.max, int | float)
        and dates.are_day_numbers(each.name, each.min, each.max)
    ]
    if padded := [each for each in columns if each.padded.cells]:
        total = counted(sum(each.padded.cells for each in padded), "cell")
        notes.append(
            _(
                "Trimmed outer spaces from {total} in {names}.",
                total=total,
                names=listed(repr(each.name) for each in padded),
            )
        )
    return notes
