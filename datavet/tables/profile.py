"""A table's profile: each column's type and range, and what reading did to its cells."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from datetime import date, time
from typing import Any

from datavet.records import Record, Scalar
from datavet.tables.cells import Cells
from datavet.tables.db.database import Database
from datavet.tables.db.sql import matches, quoted, trimmed
from datavet.tables.formats import NUMERIC, SQL_TYPES, ColumnFormat, ColumnType, is_one_of, typed_sql
from datavet.tables.names import LINE
from datavet.tables.options import DateOrder, DecimalMark, ReadOptions
from datavet.tables.parsing import dates, inference, lookup, numbers, value_patterns
from datavet.tables.parsing.inference import Choice, Context
from datavet.tables.parsing.missing import NULL_WORDS, UNKNOWN_WORDS
from datavet.text.formatting import counted, examples, listed, shortened
from datavet.text.translation import N_, _

WIDE = 100
BLOCK = 50
MOST_BLOCK_CELLS = 5_000_000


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
) -> Profile:
    """Return the profile of the view `cells`. Columns with a `recorded` format keep its type."""
    names = [name for name in cells.names if only is None or name in only]

    def examine(name: str, source: str, context: Context) -> tuple[Choice, ColumnProfile]:
        sample = value_patterns.gather(db, source, cells.column(name))
        context = replace(context, native=name in cells.native)
        if recorded is None or name not in recorded:
            choice = inference.choose_format(db, name, sample, context)
        else:
            choice = inference.follow_format(db, recorded[name], context)
        return choice, _measure(db, name, choice)

    context = Context(options, separator=cells.dialect.separator)
    results = {name: examine(name, source, context) for name, source in _with_sources(db, cells, names)}
    marks = {choice.shows_decimal for choice, __ in results.values()} - {None}
    orders = {choice.shows_order for choice, __ in results.values()} - {None}
    if len(marks) == 1 or len(orders) == 1:
        context = replace(
            context,
            decimal=marks.pop() if len(marks) == 1 else None,
            date_order=orders.pop() if len(orders) == 1 else None,
        )
        again = [name for name in names if results[name][0].depends_on_others]
        results |= {name: examine(name, source, context) for name, source in _with_sources(db, cells, again)}
    labels = dict(zip(cells.names, cells.descriptions, strict=False))
    columns = tuple(column.model_copy(update={"label": labels.get(name, "")}) for name, (__, column) in results.items())
    notes = _column_notes({name: choice.note for name, (choice, __) in results.items()}, columns)
    if renamed := [name for name, header in zip(cells.names, cells.headers, strict=False) if name != header]:
        notes.insert(0, _("Blank or repeated headers were named {examples}.", examples=examples(renamed, 10)))
    return Profile(
        rows=cells.rows,
        columns=columns,
        notes=(*cells.notes, *notes),
        given_date_order=options.date_order,
        given_decimal=options.decimal,
    )


def _with_sources(db: Database, cells: Cells, names: list[str]) -> Iterator[tuple[str, str]]:
    """Yield each column's name with the table to read it from.

    Planning a query is slow on a table with many columns, so those are copied to a narrow table, a block at a time.
    """
    if len(cells.names) <= WIDE or cells.rows * BLOCK > MOST_BLOCK_CELLS:
        yield from ((name, "cells") for name in names)
        return
    for start in range(0, len(names), BLOCK):
        block = names[start : start + BLOCK]
        db.run(f"CREATE OR REPLACE TEMP TABLE block AS SELECT {', '.join(map(cells.column, block))} FROM cells")
        yield from ((name, "block") for name in block)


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
        return lookup.per_spelling(db, "cells", raw, parse, SQL_TYPES[column.type])
    return parse(raw)


def _measure(db: Database, name: str, choice: Choice) -> ColumnProfile:
    """Return the profile of the column whose distinct cells are in the table `spellings`."""
    form = choice.format
    if form.type in ("text", "boolean") or form.plain:
        unusual = "false"
    elif form.type in NUMERIC:
        unusual = f"NOT {matches('text', numbers.PLAIN if form.decimal == '.' else '-?[0-9]+')}"
    else:
        unusual = f"NOT {matches('text', dates.ISO_TIME if form.type == 'time' else dates.ISO)}"
    means_missing = f"(NOT present OR {is_one_of('text', UNKNOWN_WORDS)})"
    conditions = {
        "disguised": f"value IS NULL AND raw <> '' AND {means_missing} AND NOT {is_one_of('text', NULL_WORDS)}",
        "converted": f"value IS NOT NULL AND {unusual}",
        "padded": "false" if form.keeps_spaces else "value IS NOT NULL AND raw <> text",
        "unreadable": f"value IS NULL AND NOT {means_missing}",
    }
    value = typed_sql("raw" if form.keeps_spaces else "text", form)
    flags = ", ".join(f"coalesce({condition}, false) AS {key}" for key, condition in conditions.items())
    tallies = ", ".join(
        f"coalesce(sum(n) FILTER ({key}), 0), min_by(raw, (-n, raw), 4) FILTER ({key})" for key in conditions
    )
    missing, distinct, lowest, highest, *found = db.row(
        f"""SELECT coalesce(sum(n) FILTER (value IS NULL), 0), count(DISTINCT value), min(value), max(value),
            {tallies}
        FROM (SELECT *, {flags} FROM (SELECT *, {value} AS value FROM spellings))"""
    )
    return ColumnProfile(
        name=name,
        format=form,
        missing=missing,
        distinct=distinct,
        min=json_scalar(lowest),
        max=json_scalar(highest),
        settled_by=choice.settled_by,
        zoned=choice.zoned,
        respelled=_respelled(db) if form.type == "text" and found[4] else Tally(),
        **{
            key: Tally(cells=count, examples=tuple(shortened(cell, 200) for cell in cells or ()))
            for key, count, cells in zip(conditions, found[0::2], found[1::2], strict=True)
        },
    )


def _respelled(db: Database) -> Tally:
    """Return the tally of padded labels that also occur with other padding, or none."""
    count, cells = db.row(
        """SELECT coalesce(sum(n), 0), min_by(raw, (-n, raw), 4) FROM spellings
        WHERE present AND raw <> text AND text IN (SELECT text FROM spellings GROUP BY 1 HAVING count(*) > 1)"""
    )
    return Tally(cells=count, examples=tuple(shortened(cell, 200) for cell in cells or ()))


def json_scalar(value: Any) -> Scalar:
    """Return a value for JSON: a date or time in ISO form, and long text shortened."""
    if isinstance(value, date | time):
        return value.isoformat()
    return shortened(value, 200) if isinstance(value, str) else value


def _column_notes(remarks: Mapping[str, str | None], columns: tuple[ColumnProfile, ...]) -> list[str]:
    """Return the notes on columns. Columns with the same remark share one note."""
    by_remark: dict[str, list[str]] = {}
    for name, remark in remarks.items():
        if remark:
            by_remark.setdefault(remark, []).append(repr(name))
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
