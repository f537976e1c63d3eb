"""The markup of a sheet in an .xls workbook."""

import io
from pathlib import Path

from datavet.errors import InputError
from datavet.tables.readers.sheets.markup import Markup
from datavet.tables.readers.sheets.number_formats import changes_meaning
from datavet.text.translation import _


def read_markup(path: Path, sheet_name: str) -> Markup:
    import xlrd

    options = {"formatting_info": True, "on_demand": True, "ragged_rows": True, "ignore_workbook_corruption": True}
    try:
        book = xlrd.open_workbook(file_contents=path.read_bytes(), logfile=io.StringIO(), **options)
        sheet = book.sheet_by_name(sheet_name)
    except (xlrd.XLRDError, xlrd.compdoc.CompDocError, AssertionError) as error:
        raise InputError(_("Its cell formats cannot be read ({error}). Save it again as .xlsx.", error=error)) from None
    with book:
        codes = {key: form.format_str or "" for key, form in book.format_map.items()}
        by_style = (codes.get(style.format_key, "") for style in book.xf_list)
        formats = {number: code for number, code in enumerate(by_style) if changes_meaning(code)}
        markup = Markup(hidden_rows={row for row, about in sheet.rowinfo_map.items() if about.hidden})
        for row in range(sheet.nrows if formats else 0):
            for column, number in enumerate(sheet.row_values(row)):
                if isinstance(number, float) and (code := formats.get(sheet.cell_xf_index(row, column))):
                    markup.add_number(row, column, number, code)
    return markup
