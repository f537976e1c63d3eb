"""Reading one sheet of an Excel or OpenDocument workbook."""

import re
import zipfile
from collections.abc import Iterator
from datetime import timedelta
from itertools import islice
from pathlib import Path

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from datavet.db.database import Database
from datavet.db.names import match_name
from datavet.db.sql import literals, matches
from datavet.errors import InputError, suggestion
from datavet.tables.cells import Cells, Dialect
from datavet.tables.layout.extract import cells_from_grid, split_header
from datavet.tables.layout.grid import Row, load_rows
from datavet.tables.limits import check_columns, check_size
from datavet.tables.options import ReadOptions
from datavet.text.formatting import examples
from datavet.text.translation import _
from datavet.values.numbers.grammar import PLAIN, number_pattern

BYTES_PER_CELL = 8
NO_RESULT = re.compile(rb'(?<!t="str")><f>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')
DOUBTFUL_TEXT = re.compile(r".*[0-9]\.(?:[0-9]{3}|[0-9]*0)")
CELL_REFERENCE = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]{1,3})([0-9]+)"[^>/]*>')


def read_workbook(db: Database, path: Path, options: ReadOptions, recorded: Dialect, most_rows: int | None) -> Cells:
    """Return the table in one sheet, or its first `most_rows` rows."""
    try:
        uncomputed = _scan_sheets(db, path)
        with path.open("rb") as file:
            workbook = CalamineWorkbook.from_filelike(file)
        sheet, notes = _choose_sheet(workbook, options.sheet, recorded.sheet)
        check_columns(sheet.width, db.settings)
        text_cells: set[str] = set()
        header, body = split_header(db, _rows(sheet, text_cells), options.header_line, most_rows)
        cells = cells_from_grid(db, load_rows(db, body, len(header.cells)), header, Dialect(sheet=sheet.name))
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(_("It is not a workbook, or is damaged or has a password ({error}).", error=error)) from None
    if uncomputed:
        notes.append(
            _("Some formulas have no saved result, and are read as empty. Open and save the workbook to add them.")
        )
    _unify_decimal_marks(db, text_cells)
    native = [
        name
        for name in cells.names
        if not text_cells
        or text_cells.isdisjoint(db.values(f"SELECT DISTINCT {cells.column(name)} FROM cells LIMIT 100"))
    ]
    others = tuple(name for name in workbook.sheet_names if name != sheet.name)
    return cells.model_copy(update={"notes": (*notes, *cells.notes), "native": tuple(native), "other_sheets": others})


def _unify_decimal_marks(db: Database, text_cells: set[str]) -> None:
    """Give numeric cells a decimal comma in columns where text cells have one, as in `2,5`.

    The column is then read with that mark, under which 1.125 would have become 1125.
    """
    for column in (name for name in db.values("DESCRIBE grid") if name != "line"):
        with_comma = f"{matches(column, number_pattern(','))} AND NOT {matches(column, number_pattern('.'))}"
        if db.rows(f"SELECT 1 FROM grid WHERE contains({column}, ',') AND {with_comma} LIMIT 1"):
            real = f"{matches(column, PLAIN)} AND NOT list_contains([{literals(text_cells)}]::VARCHAR[], {column})"
            db.run(f"UPDATE grid SET {column} = replace({column}, '.', ',') WHERE {real}")


def _scan_sheets(db: Database, path: Path) -> bool:
    """Return whether any formula lacks a saved result, and refuse a sheet whose range is too large.

    A sheet is held as a full rectangle, so one cell in a far corner could exhaust memory.
    """
    uncomputed = False
    if not zipfile.is_zipfile(path):
        check_size(path.stat().st_size, "the workbook", "max_in_memory_mb", db.settings)
        return uncomputed
    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                width = height = 0
                with archive.open(name) as sheet:
                    while chunk := sheet.read(1 << 22):
                        uncomputed = uncomputed or bool(NO_RESULT.search(chunk))
                        if found := CELL_REFERENCE.findall(chunk):
                            width = max(width, *map(_column_number, {letters for letters, __ in found}))
                            height = max(height, int(found[-1][1]))
                check_size(width * height * BYTES_PER_CELL, "the sheet's range", "max_in_memory_mb", db.settings)
    return uncomputed


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))


def _choose_sheet(
    workbook: CalamineWorkbook, given: str | None, recorded: str | None
) -> tuple[CalamineSheet, list[str]]:
    """Return the sheet to read, and a note on the others.

    It is the given or recorded one, or else the first that is no cover, unless that is small beside a later one.
    """
    sheets = [each for each in workbook.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    names = [each.name for each in sheets]
    if given is not None:
        by_number = names[int(given) - 1] if given.isdecimal() and 0 < int(given) <= len(names) else None
        if (name := match_name(given, names) or by_number) is None:
            raise InputError(_("There is no sheet {given}. {hint}", given=repr(given), hint=suggestion(given, names)))
        return workbook.get_sheet_by_name(name), []
    visible = [each.name for each in sheets if each.visible == SheetVisibleEnum.Visible] or names
    chosen = None
    for name in [recorded] if recorded and recorded in names else visible:
        sheet = workbook.get_sheet_by_name(name)
        if chosen is None or (_is_cover(chosen) and sheet.height * sheet.width > chosen.height * chosen.width):
            chosen = sheet
        if not _is_cover(chosen) and chosen.height > 30:
            break
        if sheet.height * sheet.width > 5 * chosen.height * chosen.width:
            chosen = sheet
    if chosen is None or not chosen.height:
        raise InputError(_("It is empty."))
    others = [name for name in names if name != chosen.name]
    note = _(
        "Read the sheet {name}. For {examples}, set --sheet.", name=repr(chosen.name), examples=examples(others, 20)
    )
    return chosen, [note] if others else []


def _is_cover(sheet: CalamineSheet) -> bool:
    """Whether the sheet's name or shape shows that it describes the workbook and holds no table."""
    if sheet.height < 2 or re.search("(?i)read ?me|notes?$|about|cover|contents|info$|instructions", sheet.name):
        return True
    return sum(sum(cell != "" for cell in row) > 1 for row in islice(sheet.iter_rows(), 50)) < 2


def _text(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if value.is_integer() and abs(value) < 1e18 else repr(value)
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    return str(value)


def _rows(sheet: CalamineSheet, text_cells: set[str]) -> Iterator[Row]:
    """Yield the rows, with merged cells filled in except in titles.

    Text cells that resemble `1.234` or `1.10` are added to `text_cells`, to tell them from numeric cells later.
    """
    left = sheet.start[1] if sheet.start else 0
    starting: dict[int, list[tuple[int, int, int]]] = {}
    for (top, first), (bottom, last) in sheet.merged_cell_ranges or []:
        if left <= first < left + sheet.width:
            starting.setdefault(top, []).append((bottom, first - left, min(last - left, sheet.width - 1)))
    open_ranges: list[tuple[int, int, int, str]] = []
    above_table = True
    for at, values in enumerate(sheet.iter_rows()):
        cells = [_text(value) for value in values[-sheet.width :]]
        text_cells.update(v for v in values if isinstance(v, str) and len(v) < 30 and DOUBTFUL_TEXT.fullmatch(v))
        above_table = above_table and sum(map(bool, cells)) < 2
        is_title = sum(map(bool, cells)) == 1 and (cells[0] or above_table)
        open_ranges = [each for each in open_ranges if each[0] >= at]
        if not is_title:
            open_ranges += [(bottom, first, last, cells[first]) for bottom, first, last in starting.get(at, [])]
        for __, first, last, text in open_ranges:
            cells[first : last + 1] = [text] * (last - first + 1)
        yield Row(at + 1, cells)
