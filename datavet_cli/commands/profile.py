"""`datavet profile`."""

from datavet_cli.console.terminal import inert, print_json, results
from datavet_cli.options import (
    DatabaseTable,
    DateOrder,
    Decimal,
    Encoding,
    File,
    HeaderLine,
    Json,
    Query,
    Separator,
    Sheet,
    Verbose,
)


def profile(
    file: File,
    json: Json = False,
    sheet: Sheet = None,
    separator: Separator = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    date_order: DateOrder = None,
    header_line: HeaderLine = None,
    table: DatabaseTable = None,
    query: Query = None,
    verbose: Verbose = False,
) -> None:
    """Show how a table is read, and each column's type, gaps and range."""
    from rich.table import Table

    from datavet.tables.databases.address import locate
    from datavet.tables.options import read_options
    from datavet.tables.reader import profile_file
    from datavet.text.formatting import counted, shortened

    options = read_options(sheet, separator, encoding, decimal, date_order, header_line, table, query)
    found = profile_file(locate(file), options)
    if json:
        print_json(found.summary())
        return
    listing = Table(box=None, pad_edge=False)
    has_labels = any(column.label for column in found.columns)
    headings = ["column", "type", "missing", "distinct", "min", "max"]
    if has_labels:
        headings.append("label")
    for heading in headings:
        listing.add_column(heading, justify="right" if heading in ("missing", "distinct") else "left", overflow="fold")
    for column in found.columns:
        ends = ("" if end is None else shortened(" ".join(str(end).split()), 20) for end in (column.min, column.max))
        cells = [column.name, column.type, f"{column.missing:,}", f"{column.distinct:,}", *ends]
        if has_labels:
            cells.append(column.label)
        listing.add_row(*map(inert, cells))
    results.print(f"{counted(found.rows, 'row')}, {counted(len(found.columns), 'column')}\n")
    results.print(listing, soft_wrap=False)
    if found.notes:
        results.print(inert("\n" + "\n".join(found.notes)))
