"""The markup of a sheet in an .xlsx workbook.

Patterns pick out the few cells that matter. Parsing every cell's XML in Python takes half as long as all the rest.
"""

import re
from collections.abc import Collection, Iterator
from functools import cache
from xml.etree import ElementTree
from zipfile import ZipFile

from datavet.settings import Settings
from datavet.tables.readers.sheets.markup import Markup, Position, check_range
from datavet.tables.readers.sheets.number_formats import BUILT_IN, changes_meaning
from datavet.tables.readers.sheets.package import read_part, related_parts

WORKBOOK = "xl/workbook.xml"
TRUE = ("1", "true")
CELL_REFERENCE = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]{1,3})([0-9]+)"[^>/]*>')
PREFIX = rb"(?:\w+:)?"
ROW = re.compile(rb"<%srow\b([^>]*)>" % PREFIX)
ROW_END = re.compile(rb"</%srow>" % PREFIX)
CELL = re.compile(rb"<%sc\b" % PREFIX)
ATTRIBUTE = re.compile(r"""(\w+)\s*=\s*["']([^"']*)""")


def check_ranges(archive: ZipFile, settings: Settings) -> None:
    for name in archive.namelist():
        if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
            width = height = 0
            for chunk in _chunks(archive, name):
                if found := CELL_REFERENCE.findall(chunk):
                    used = {letters for letters, __ in found}
                    width = max(width, *(_column_index(letters.decode()) + 1 for letters in used))
                    height = max(height, int(found[-1][1]))
            check_range(height, width, settings)


def read_markup(archive: ZipFile, sheet_name: str) -> Markup:
    workbook = ElementTree.fromstring(read_part(archive, WORKBOOK))
    sheet = next(sheet for sheet in workbook.iterfind(".//{*}sheet") if sheet.get("name") == sheet_name)
    part = related_parts(archive, WORKBOOK)[next(value for key, value in sheet.items() if key.endswith("}id"))]
    markup, formats = Markup(), _formats(archive)
    wanted = _cell_pattern(formats)
    zero_results: list[Position] = []
    calculated_columns: set[int] = set()
    for row, is_hidden, content in _rows(archive, part):
        if is_hidden:
            markup.hidden_rows.add(row)
        for found in wanted.finditer(content):
            cell, value = _attributes(found["attributes"]), (found["value"] or b"").strip()
            letters, is_number = cell.get("r", "").rstrip("0123456789"), cell.get("t", "n") == "n"
            column = _column_index(letters) if letters else len(CELL.findall(content, 0, found.start()))
            if is_number and value and (code := formats.get(cell.get("s", "0"))):
                markup.add_number(row, column, float(value), code)
            if cell.get("t") == "e" and value:
                markup.shown.setdefault(row, {})[column] = value.decode()
            if found["formula"] and is_number and value in (b"", b"0"):
                (zero_results if value else markup.uncalculated).append((row, column))
            elif found["formula"]:
                calculated_columns.add(column)
    # A program that cannot calculate saves 0 as each result, and asks for a calculation when the file is opened.
    if any(options.get("fullCalcOnLoad") in TRUE for options in workbook.iterfind("{*}calcPr")):
        markup.uncalculated += [(row, column) for row, column in zero_results if column not in calculated_columns]
    return markup


def _cell_pattern(styles: Collection[str]) -> re.Pattern[bytes]:
    """Return a pattern for the cells with a formula, an error or one of these styles. A cell need not name style 0."""
    signs = [
        rb">\s*<%sf\b" % PREFIX,
        rb"""\bt=["']e["']""",
        *(rb"""\bs=["']%s["']""" % style.encode() for style in styles),
    ]
    has_sign = b"" if "0" in styles else rb"(?=[^>]*(?:%s))" % b"|".join(signs)
    formula = rb"(?P<formula><%sf\b[^>]*(?:/>|>[^<]*<[^>]*>))?" % PREFIX
    value = rb"(?:<%sv\b[^>/]*>(?P<value>[^<]*))?" % PREFIX
    return re.compile(CELL.pattern + has_sign + rb"(?P<attributes>[^>/]*)>\s*" + formula + rb"\s*" + value)


def _rows(archive: ZipFile, part: str) -> Iterator[tuple[int, bool, bytes]]:
    """Yield each row's number, whether it is hidden, and its XML. A row without a number follows the one before."""
    row = -1
    for chunk in _chunks(archive, part):
        __, *pieces = ROW.split(chunk)
        for tag, content in zip(pieces[::2], pieces[1::2], strict=True):
            attributes = _attributes(tag)
            row = int(attributes.get("r", row + 2)) - 1
            yield row, attributes.get("hidden") in TRUE, content


def _attributes(tag: bytes) -> dict[str, str]:
    return dict(ATTRIBUTE.findall(tag.decode()))


def _chunks(archive: ZipFile, name: str) -> Iterator[bytes]:
    """Yield a sheet's XML in pieces that end with a row."""
    with archive.open(name) as content:
        rest = b""
        while chunk := content.read(1 << 22):
            rest += chunk
            name_at = rest.rfind(b"row>")
            if end := ROW_END.match(rest, max(0, rest.rfind(b"<", 0, max(0, name_at)))):
                yield rest[: end.end()]
                rest = rest[end.end() :]
        yield rest


def _formats(archive: ZipFile) -> dict[str, str]:
    """Return, by the number of a cell style, its number format if that changes what a cell means."""
    styles = ElementTree.fromstring(read_part(archive, "xl/styles.xml") or "<none/>")
    codes = {str(number): code for number, code in BUILT_IN.items()}
    codes |= {form.get("numFmtId", ""): form.get("formatCode", "") for form in styles.iterfind("{*}numFmts/{*}numFmt")}
    by_style = (codes.get(style.get("numFmtId", "0"), "") for style in styles.iterfind("{*}cellXfs/{*}xf"))
    return {str(number): code for number, code in enumerate(by_style) if changes_meaning(code)}


@cache
def _column_index(letters: str) -> int:
    return sum((ord(letter) - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters))) - 1
