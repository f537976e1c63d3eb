"""The markup of the sheets in an OpenDocument spreadsheet."""

import re
from collections.abc import Iterator
from datetime import timedelta
from xml.etree.ElementTree import Element, iterparse
from zipfile import ZipFile

from pydantic import TypeAdapter

from datavet.settings import Settings
from datavet.tables.readers.sheets.markup import Markup, check_range
from datavet.tables.readers.sheets.number_formats import as_shown, duration_text

CONTENT = "content.xml"
OFFICE, TABLE, TEXT = (f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("office", "table", "text"))
CODE = re.compile(r"0[0-9][-0-9./ ]*|[^-−]*\w-[0-9][-0-9./ ]*")
"""How a number looks that its format pads with zeros, or parts with hyphens."""
DURATION = TypeAdapter(timedelta)


def read_markups(archive: ZipFile, settings: Settings) -> dict[str, Markup]:
    """Return each sheet's markup by its name, and refuse a sheet whose range is too large."""
    markups: dict[str, Markup] = {}
    scan = _Scan(settings)
    with archive.open(CONTENT) as content:
        for __, element in iterparse(content):
            if element.tag == f"{TABLE}table-row":
                scan.add_row(element)
                element.clear()
            elif element.tag == f"{TABLE}table":
                markups[element.get(f"{TABLE}name", "")], scan = scan.markup, _Scan(settings)
                element.clear()
    return markups


class _Scan:
    """One pass over a sheet's rows. An element may stand for many equal rows or cells."""

    def __init__(self, settings: Settings) -> None:
        self.markup = Markup()
        self._settings = settings
        self._height = self._width = 0

    def add_row(self, element: Element) -> None:
        rows = range(self._height, self._height + _count(element, "rows-repeated"))
        self._height = rows.stop
        if not (cells := list(_filled_cells(element))):
            return
        self._width = max(self._width, cells[-1][0].stop)
        check_range(self._height, self._width, self._settings)
        if element.get(f"{TABLE}visibility", "visible") != "visible":
            self.markup.hidden_rows.update(rows)
        for columns, cell in cells:
            self._add_cell(rows, columns, cell)

    def _add_cell(self, rows: range, columns: range, cell: Element) -> None:
        if (text := _as_shown(cell)) is not None:
            for row in rows:
                self.markup.shown.setdefault(row, {}).update(dict.fromkeys(columns, text))
        if cell.get(f"{TABLE}formula") and not cell.get(f"{OFFICE}value-type") and not len(cell):
            self.markup.uncalculated += [(row, column) for row in rows for column in columns]
        down, across = _count(cell, "rows-spanned") - 1, _count(cell, "columns-spanned") - 1
        if down or across:
            self.markup.merged += [((row, columns.start), (row + down, columns.start + across)) for row in rows]


def _count(element: Element, what: str) -> int:
    return max(1, int(element.get(f"{TABLE}number-{what}", 1)))


def _filled_cells(row: Element) -> Iterator[tuple[range, Element]]:
    """Yield each cell that has a value or a formula, with the columns that it stands for."""
    columns = range(0)
    for cell in row:
        columns = range(columns.stop, columns.stop + _count(cell, "columns-repeated"))
        if cell.get(f"{OFFICE}value-type") or cell.get(f"{TABLE}formula"):
            yield columns, cell


def _as_shown(cell: Element) -> str | None:
    """Return a cell's text, or None if its stored number says it all. The file holds the text that was shown."""
    kind, value = cell.get(f"{OFFICE}value-type"), cell.get(f"{OFFICE}value")
    if kind == "time" and (span := cell.get(f"{OFFICE}time-value")):
        duration = DURATION.validate_python(span)
        return None if timedelta(0) <= duration < timedelta(days=1) else duration_text(duration)
    if kind == "percentage" and value:
        return as_shown(float(value), "0%")
    if kind == "float" and value and CODE.fullmatch(text := cell.findtext(f"{TEXT}p", "")):
        is_whole = float(value).is_integer() and float(re.sub("[^0-9]", "", text)) == float(value)
        is_decimal = re.fullmatch(r"[0-9]{3,}\.[0-9]+", text) and float(text) == float(value)
        return text if is_whole or is_decimal else None
    return None
