"""Writing one sheet in each format of workbook. A cell is a value, or a number with its format."""

import struct
import zipfile
from datetime import timedelta
from pathlib import Path
from xml.sax.saxutils import escape

import openpyxl
import xlwt

PACKAGE = "http://schemas.openxmlformats.org/package/2006/relationships"


def cells_of(rows):
    for row, cells in enumerate(rows):
        for column, cell in enumerate(cells):
            if cell is not None:
                yield row, column, *(cell[:2] if isinstance(cell, tuple) else (cell, "General"))


def xlsx(rows, merged=(), hidden=()):
    """A merged range is its first row, last row, first column and last column, from 0."""
    book = openpyxl.Workbook()
    for row, column, value, code in cells_of(rows):
        book.active.cell(row + 1, column + 1, value).number_format = code
    for top, bottom, first, last in merged:
        book.active.merge_cells(None, top + 1, first + 1, bottom + 1, last + 1)
    for row in hidden:
        book.active.row_dimensions[row + 1].hidden = True
    book.save("book.xlsx")
    return Path("book.xlsx")


def xls(rows, merged=(), hidden=()):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Sheet")
    for row, column, value, code in cells_of(rows):
        sheet.write(row, column, value, xlwt.easyxf(num_format_str=code))
    for cells in merged:
        sheet.merge(*cells)
    for row in hidden:
        sheet.row(row).hidden = True
    book.save("book.xls")
    return Path("book.xls")


def record(kind, fields=b""):
    def varying(number):
        return bytes([number]) if number < 128 else bytes([number & 127 | 128, number >> 7])

    return varying(kind) + varying(len(fields)) + fields


def wide(text):
    return struct.pack("<I", len(text)) + text.encode("utf-16-le")


def xlsb(rows, merged=(), hidden=()):
    codes = list(dict.fromkeys(["General", *(code for *__, code in cells_of(rows))]))
    count = struct.pack("<I", len(codes))
    formats = b"".join(record(44, struct.pack("<H", 164 + at) + wide(code)) for at, code in enumerate(codes))
    styles = b"".join(record(47, struct.pack("<HH12x", 0, 164 + at)) for at in range(len(codes)))
    sheet = record(129) + record(148, struct.pack("<4I", 0, len(rows) - 1, 0, max(map(len, rows)) - 1)) + record(145)
    for row, cells in enumerate(rows):
        sheet += record(0, struct.pack("<IIHBBBI", row, 0, 300, 0, 0x10 if row in hidden else 0, 0, 0))
        for __, column, value, code in cells_of([cells]):
            place = struct.pack("<II", column, codes.index(code))
            if isinstance(value, str):
                sheet += record(6, place + wide(value))
            elif isinstance(value, int):
                sheet += record(2, place + struct.pack("<i", value << 2 | 2))
            else:
                sheet += record(5, place + struct.pack("<d", value))
    ranges = b"".join(record(176, struct.pack("<4I", *cells)) for cells in merged)
    sheet += record(146) + record(177, struct.pack("<I", len(merged))) + ranges + record(178) + record(130)
    listed = record(143) + record(156, struct.pack("<II", 0, 1) + wide("rId1") + wide("Sheet")) + record(144)
    link = f'<Relationships xmlns="{PACKAGE}"><Relationship Id="rId1" Type="{{}}" Target="{{}}"/></Relationships>'
    kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    parts = {
        "_rels/.rels": link.format(f"{kinds}/officeDocument", "xl/workbook.bin"),
        "xl/workbook.bin": record(131) + listed + record(157, bytes(26)) + record(132),
        "xl/_rels/workbook.bin.rels": link.format(f"{kinds}/worksheet", "worksheets/sheet1.bin"),
        "xl/styles.bin": record(615, count) + formats + record(616) + record(617, count) + styles + record(618),
        "xl/worksheets/sheet1.bin": sheet,
    }
    return zipped("book.xlsb", parts)


def ods_cell(cell, spans):
    """A cell with a format has its shown text as a third item."""
    if cell is None:
        return "<table:table-cell/>"
    value, code, text = (*cell, cell[0])[:3] if isinstance(cell, tuple) else (cell, "", cell)
    if isinstance(value, str) and value.startswith("="):
        return f'<table:table-cell table:formula="of:{value}"/>'
    if isinstance(value, str):
        typed = '"string"'
    elif "h" in code:
        seconds = round(timedelta(days=abs(value)).total_seconds(), 3)
        span = f"PT{seconds // 3600:02.0f}H{seconds // 60 % 60:02.0f}M{seconds % 60:06.3f}S".replace(".000", "")
        typed = f'"time" office:time-value="{"-" if value < 0 else ""}{span}"'
    else:
        typed = f'"{"percentage" if code.endswith("%") else "float"}" office:value="{value}"'
    return (
        f"<table:table-cell office:value-type={typed} {spans}><text:p>{escape(str(text))}</text:p></table:table-cell>"
    )


def ods(rows, merged=(), hidden=(), more=""):
    spans = {
        (
            top,
            first,
        ): f'table:number-rows-spanned="{bottom - top + 1}" table:number-columns-spanned="{last - first + 1}"'
        for top, bottom, first, last in merged
    }
    body = "".join(
        f'<table:table-row table:visibility="{"collapse" if row in hidden else "visible"}">'
        + "".join(ods_cell(cell, spans.get((row, column), "")) for column, cell in enumerate(cells or [None]))
        + "</table:table-row>"
        for row, cells in enumerate(rows)
    )
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table", "text")
    )
    parts = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest/>",
        "content.xml": f"<office:document-content {spaces}><office:body><office:spreadsheet>"
        f'<table:table table:name="S">{body}{more}</table:table>'
        "</office:spreadsheet></office:body></office:document-content>",
    }
    return zipped("book.ods", parts)


def zipped(name, parts):
    with zipfile.ZipFile(name, "w") as archive:
        for part, content in parts.items():
            archive.writestr(part, content)
    return Path(name)
