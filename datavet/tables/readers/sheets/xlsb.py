"""The markup of a sheet in an .xlsb workbook. The records and their fields are those of [MS-XLSB]."""

from collections.abc import Iterator
from struct import pack, unpack, unpack_from
from zipfile import ZipFile

from datavet.tables.readers.sheets.markup import Markup
from datavet.tables.readers.sheets.number_formats import BUILT_IN, changes_meaning
from datavet.tables.readers.sheets.package import read_part, related_parts

WORKBOOK = "xl/workbook.bin"
ROW, SHORT_NUMBER, NUMBER, FORMULA_NUMBER = 0, 2, 5, 9
FORMAT, STYLE, SHEET, BEGIN_CELL_STYLES = 44, 47, 156, 617
ZERO_HEIGHT = 0x10


def read_markup(archive: ZipFile, sheet_name: str) -> Markup:
    markup, formats, row = Markup(), _formats(archive), 0
    for kind, fields in _records(archive.read(_sheet_parts(archive)[sheet_name])):
        if kind == ROW:
            (row,) = unpack_from("<I", fields)
            if fields[11] & ZERO_HEIGHT:
                markup.hidden_rows.add(row)
        elif kind in (SHORT_NUMBER, NUMBER, FORMULA_NUMBER):
            column, style = unpack_from("<II", fields)
            if code := formats.get(style & 0xFFFFFF):
                number = _short_number(fields) if kind == SHORT_NUMBER else unpack_from("<d", fields, 8)[0]
                markup.add_number(row, column, number, code)
    return markup


def _sheet_parts(archive: ZipFile) -> dict[str, str]:
    parts, by_name = related_parts(archive, WORKBOOK), {}
    for kind, fields in _records(read_part(archive, WORKBOOK)):
        if kind == SHEET and (relationship := _string(fields, 8)) in parts:
            by_name[_string(fields, 12 + 2 * len(relationship))] = parts[relationship]
    return by_name


def _formats(archive: ZipFile) -> dict[int, str]:
    """Return, by the number of a cell style, its number format if that changes what a cell means."""
    codes, by_style = dict(BUILT_IN), list[str]()
    for kind, fields in _records(read_part(archive, "xl/styles.bin")):
        if kind == FORMAT:
            codes[unpack_from("<H", fields)[0]] = _string(fields, 2)
        elif kind == BEGIN_CELL_STYLES:
            by_style = []
        elif kind == STYLE:
            by_style.append(codes.get(unpack_from("<H", fields, 2)[0], ""))
    return {number: code for number, code in enumerate(by_style) if changes_meaning(code)}


def _records(content: bytes) -> Iterator[tuple[int, bytes]]:
    at = 0
    while at < len(content):
        kind, at = _varying_integer(content, at)
        size, at = _varying_integer(content, at)
        yield kind, content[at : at + size]
        at += size


def _varying_integer(content: bytes, at: int) -> tuple[int, int]:
    """Return an integer that is written seven bits to a byte, and the offset after it."""
    value = shift = 0
    while content[at] & 0x80 and shift < 21:
        value, shift, at = value | (content[at] & 0x7F) << shift, shift + 7, at + 1
    return value | (content[at] & 0x7F) << shift, at + 1


def _string(fields: bytes, at: int) -> str:
    (length,) = unpack_from("<I", fields, at)
    return fields[at + 4 : at + 4 + 2 * length].decode("utf-16-le", errors="replace")


def _short_number(fields: bytes) -> float:
    """Return an RkNumber: 30 bits of an integer or of a double, which may stand for hundredths."""
    (bits,) = unpack_from("<i", fields, 8)
    number: float = float(bits >> 2) if bits & 2 else unpack("<d", pack("<ii", 0, bits & ~3))[0]
    return number / 100 if bits & 1 else number
