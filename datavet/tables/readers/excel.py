"""Reading one sheet of an Excel or OpenDocument workbook."""

import re
import struct
import zipfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import timedelta
from itertools import islice
from pathlib import Path

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from datavet.db.database import Database
from datavet.db.names import LINE, distinct_names, match_name
from datavet.db.sql import among_lines, literals, matches
from datavet.errors import InputError, suggestion
from datavet.settings import Settings
from datavet.tables.cells import Cells, Dialect
from datavet.tables.layout.extract import cells_from_grid, split_header
from datavet.tables.layout.grid import Row, lines_named, load_rows
from datavet.tables.limits import check_columns, check_size
from datavet.tables.options import ReadOptions
from datavet.tables.readers.sheets import ods, xls, xlsb, xlsx
from datavet.tables.readers.sheets.markup import Markup
from datavet.tables.readers.sheets.merged import MergedCells
from datavet.tables.readers.sheets.number_formats import duration_text
from datavet.tables.source_facts import Merged, SourceFacts
from datavet.text.formatting import examples, listed
from datavet.text.translation import _
from datavet.values.numbers.grammar import PLAIN, number_pattern

DOUBTFUL_TEXT = re.compile(r".*[0-9]\.(?:[0-9]{3}|[0-9]*0)")
COVER_WORDS = "read ?me|notes?|about|cover|contents|info|instructions"
WIDEST_COVER = 3
DAMAGE = (CalamineError, zipfile.BadZipFile, SyntaxError, struct.error, LookupError, ValueError)


def read_workbook(db: Database, path: Path, options: ReadOptions, recorded: Dialect, most_rows: int | None) -> Cells:
    """Return the table in one sheet, or its first `most_rows` rows."""
    try:
        sheet, markup, others = _open_sheet(path, options.sheet, recorded.sheet, db.settings)
    except InputError:
        raise
    except DAMAGE as error:
        raise InputError(_("It is not a workbook, or is damaged or has a password ({error}).", error=error)) from None
    check_columns(sheet.width, db.settings)
    if recorded.raw_numbers:
        markup.shown.clear()
    for row, column in markup.uncalculated:
        markup.shown.setdefault(row, {})[column] = ""
    left = sheet.start[1] if sheet.start else 0
    text_cells: set[str] = set()
    merged_cells = MergedCells()
    rows = merged_cells.filling(_rows(sheet, markup, left, text_cells), markup.merged, left)
    header, body = split_header(db, rows, options.header_line, most_rows)
    grid = load_rows(db, body, len(header.cells))
    names = distinct_names(header.cells)
    chosen = {
        at: recorded.raw_numbers or recorded.fills_merged[name]
        for at, name in enumerate(names)
        if recorded.raw_numbers or name in recorded.fills_merged
    }
    lines = range(*db.row("SELECT coalesce(min(line), 0), coalesce(max(line), 0) + 1 FROM grid"))
    merged = {at: covered for at, covered in merged_cells.among(lines, chosen).items() if at < len(names)}
    _empty_covered_cells(db, merged)
    cells = cells_from_grid(db, grid, header, Dialect(sheet=sheet.name))
    _unify_decimal_marks(db, text_cells)
    native = [
        name
        for name in cells.names
        if not text_cells
        or text_cells.isdisjoint(db.values(f"SELECT DISTINCT {cells.column(name)} FROM cells LIMIT 100"))
    ]
    facts = _facts(db, markup, merged, names, cells, left)
    notes = [*_sheet_notes(sheet.name, others, options), *_fact_notes(facts, cells.names), *cells.notes]
    return cells.model_copy(
        update={"notes": tuple(notes), "native": tuple(native), "other_sheets": tuple(others), "facts": facts}
    )


def sheets_with_tables(path: Path, settings: Settings) -> list[str]:
    """Return the names of the visible sheets that are no cover."""
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                (ods.read_markups if ods.CONTENT in archive.namelist() else xlsx.check_ranges)(archive, settings)
        else:
            check_size(path.stat().st_size, _("the workbook"), "max_in_memory_mb", settings)
        with path.open("rb") as file:
            workbook = CalamineWorkbook.from_filelike(file)
        return [
            about.name
            for about in workbook.sheets_metadata
            if (about.typ, about.visible) == (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
            and not _is_cover(workbook.get_sheet_by_name(about.name, load_merged_cells=False))
        ]
    except InputError:
        raise
    except DAMAGE as error:
        raise InputError(_("It is not a workbook, or is damaged or has a password ({error}).", error=error)) from None


def _open_sheet(
    path: Path, given: str | None, recorded: str | None, settings: Settings
) -> tuple[CalamineSheet, Markup, list[str]]:
    """Return the sheet to read, its markup, and the names of the other sheets."""

    def load(with_merged: bool) -> tuple[CalamineSheet, list[str]]:
        with path.open("rb") as file:
            return _choose_sheet(CalamineWorkbook.from_filelike(file), given, recorded, with_merged)

    with path.open("rb") as file:
        is_zipped = file.read(2) == b"PK"
    if is_zipped:
        with zipfile.ZipFile(path) as archive:
            if ods.CONTENT in archive.namelist():
                markups = ods.read_markups(archive, settings)
                sheet, others = load(with_merged=False)
                return sheet, markups[sheet.name], others
            xlsx.check_ranges(archive, settings)
            sheet, others = load(with_merged=True)
            markup = (xlsb if xlsb.WORKBOOK in archive.namelist() else xlsx).read_markup(archive, sheet.name)
    else:
        check_size(path.stat().st_size, _("the workbook"), "max_in_memory_mb", settings)
        sheet, others = load(with_merged=True)
        markup = xls.read_markup(path, sheet.name)
    markup.merged = sheet.merged_cell_ranges
    return sheet, markup, others


def _choose_sheet(
    workbook: CalamineWorkbook, given: str | None, recorded: str | None, with_merged: bool
) -> tuple[CalamineSheet, list[str]]:
    """Return the sheet to read, and the names of the others.

    It is the given or recorded one, or else the first that is no cover, unless that is small beside a later one.
    """
    sheets = [about for about in workbook.sheets_metadata if about.typ == SheetTypeEnum.WorkSheet]
    names = [about.name for about in sheets]
    candidates = [about.name for about in sheets if about.visible == SheetVisibleEnum.Visible] or names
    if given is not None:
        by_number = names[int(given) - 1] if given.isdecimal() and 0 < int(given) <= len(names) else None
        if (name := match_name(given, names) or by_number) is None:
            raise InputError(_("There is no sheet {given}. {hint}", given=repr(given), hint=suggestion(given, names)))
        candidates = [name]
    elif recorded and recorded in names:
        candidates = [recorded]
    chosen = None
    for name in candidates:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=with_merged)
        if chosen is None or (_is_cover(chosen) and sheet.height * sheet.width > chosen.height * chosen.width):
            chosen = sheet
        if not _is_cover(chosen) and chosen.height > 30:
            break
        if sheet.height * sheet.width > 5 * chosen.height * chosen.width:
            chosen = sheet
    if chosen is None or not chosen.height:
        raise InputError(_("It is empty."))
    return chosen, [name for name in names if name != chosen.name]


def _is_cover(sheet: CalamineSheet) -> bool:
    """Whether the sheet describes the workbook and holds no table.

    A name such as `Notes` shows that. One such as `Credit notes` does so only on a narrow sheet without numbers.
    """
    if sheet.height < 2 or re.fullmatch(rf"(?i)[\W\d_]*(?:{COVER_WORDS})[\W\d_]*", sheet.name):
        return True
    rows = [[cell for cell in row if cell != ""] for row in islice(sheet.iter_rows(), 50)]
    if re.search(rf"(?i)(?<![a-z])(?:{COVER_WORDS})(?![a-z])", sheet.name) and sheet.width <= WIDEST_COVER:
        with_values = sum(any(not isinstance(cell, str) for cell in row) for row in rows)
        if with_values < sum(map(bool, rows)) / 2:
            return True
    return sum(len(row) > 1 for row in rows) < 2


def _text(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if value.is_integer() and abs(value) < 1e18 else repr(value)
    return duration_text(value) if isinstance(value, timedelta) else str(value)


def _rows(sheet: CalamineSheet, markup: Markup, left: int, text_cells: set[str]) -> Iterator[Row]:
    """Yield the rows as text, from the sheet's column `left`.

    Text cells that resemble `1.234` or `1.10` are added to `text_cells`, to tell them from numeric cells later.
    """
    for at, values in enumerate(sheet.iter_rows()):
        cells = [value if isinstance(value, str) else _text(value) for value in values[-sheet.width :]]
        for column, text in markup.shown.get(at, {}).items():
            if 0 <= column - left < len(cells):
                cells[column - left] = text
        text_cells.update(
            v for v in values if isinstance(v, str) and "." in v and len(v) < 30 and DOUBTFUL_TEXT.fullmatch(v)
        )
        yield Row(at + 1, cells)


def _empty_covered_cells(db: Database, merged: Mapping[int, Merged]) -> None:
    for at, covered in merged.items():
        if not covered.filled:
            db.run(f"UPDATE grid SET c{at} = NULL WHERE {among_lines('line', covered.lines)}")


def _unify_decimal_marks(db: Database, text_cells: set[str]) -> None:
    """Give numeric cells a decimal comma in columns where text cells have one, as in `2,5`.

    The column is then read with that mark, under which 1.125 would have become 1125.
    """
    for column in (name for name in db.values("DESCRIBE grid") if name != "line"):
        with_comma = f"{matches(column, number_pattern(','))} AND NOT {matches(column, number_pattern('.'))}"
        if db.rows(f"SELECT 1 FROM grid WHERE contains({column}, ',') AND {with_comma} LIMIT 1"):
            is_number = matches(column, f"(?:{PLAIN})%?")
            real = f"{is_number} AND NOT list_contains([{literals(text_cells)}]::VARCHAR[], {column})"
            db.run(f"UPDATE grid SET {column} = replace({column}, '.', ',') WHERE {real}")


def _facts(
    db: Database, markup: Markup, merged: Mapping[int, Merged], names: Sequence[str], cells: Cells, left: int
) -> SourceFacts:
    """Return what the markup says of the cells that are data. `names` are those of all the sheet's columns."""
    if not (markup.hidden_rows or markup.uncalculated or merged):
        return SourceFacts()
    lines = set(db.values(f"SELECT {LINE} FROM cells"))
    positions = {at: cells.names.index(name) for at, name in enumerate(names) if name in cells.names}
    uncalculated = Counter(column - left for row, column in markup.uncalculated if row + 1 in lines)
    return SourceFacts(
        hidden_lines=tuple(sorted(lines.intersection(row + 1 for row in markup.hidden_rows))),
        uncalculated={positions[at]: count for at, count in uncalculated.items() if at in positions},
        merged={
            positions[at]: covered.model_copy(update={"lines": tuple(sorted(kept))})
            for at, covered in merged.items()
            if at in positions and (kept := lines.intersection(covered.lines))
        },
    )


def _sheet_notes(name: str, others: Sequence[str], options: ReadOptions) -> Iterator[str]:
    if others and options.sheet is None:
        yield _("Read the sheet {name}. For {examples}, set --sheet.", name=repr(name), examples=examples(others, 20))


def _fact_notes(facts: SourceFacts, names: Sequence[str]) -> Iterator[str]:
    if facts.uncalculated:
        yield _(
            "Formulas in {names} have no saved result, and are read as empty. Recalculate and save the workbook.",
            names=listed((repr(names[at]) for at in facts.uncalculated), 10),
        )
    if facts.hidden_lines:
        yield _("Read the rows that the sheet hides, on {lines}.", lines=lines_named(facts.hidden_lines))
    yield from facts.merged_notes(names)
