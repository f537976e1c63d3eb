"""Settling the summary rows of a later file. One is left out only as in the run, or by the user's word."""

from datavet.db.database import database
from datavet.db.names import LINE
from datavet.errors import InputError
from datavet.tables.cells import Layout
from datavet.tables.kept_rows import with_summary_rows
from datavet.tables.layout.grid import Row, lines_named
from datavet.tables.layout.summary_rows import HEADER_ROLES, ROLE_NAMES, SummaryRows, as_found, label_of, text_of
from datavet.tables.stored import Input, TextTable
from datavet.text.formatting import examples
from datavet.text.translation import _


def later_rows(layout: Layout, source: Input) -> Input:
    """Return the file with the rows to prepare, given the `layout` of the run's own file.

    Raises `InputError` for a row that is proven to be no data, if the run settled nothing about such rows.
    """
    header_lines = _recorded_header_lines(layout, source.text)
    known = {row.line for row in header_lines}
    groups = [as_found(header_lines, "description", proven=True)]
    for group in source.text.cells.summary_rows:
        fates = {line: _is_left_out(layout, group, cells) for line, cells in group.rows.items() if line not in known}
        if unsettled := [line for line, fate in fates.items() if fate is None]:
            raise InputError(
                _(
                    "{file_name} has {what} on {lines}: {texts}. Every row must be prepared, so remove it. Or run "
                    "readiness again with --accept summary_rows to leave such rows out of every later file, or with "
                    "--refuse summary_rows to keep them.",
                    file_name=source.name,
                    what=_(ROLE_NAMES[group.role]),
                    lines=lines_named(unsettled),
                    texts=examples((text_of(group.rows[line]) for line in unsettled), 2),
                )
            )
        for left_out in (True, False):
            rows = {line: group.rows[line] for line, fate in fates.items() if fate == left_out}
            groups.append(group.model_copy(update={"rows": rows, "left_out": left_out}))
    return source.model_copy(update={"text": with_summary_rows(source.text, groups)})


def _is_left_out(layout: Layout, group: SummaryRows, cells: tuple[str, ...]) -> bool | None:
    """Return whether a row of the group is left out, or None if only the user can say."""
    if label_of(cells) in layout.accepted_labels:
        return True
    if not group.proven:
        return False
    if group.role in layout.leaves_out:
        return layout.leaves_out[group.role]
    if group.role == "header" or (group.role in HEADER_ROLES and layout.header_lines != ()):
        return True
    return None


def _recorded_header_lines(layout: Layout, text: TextTable) -> list[Row]:
    """Return the first rows, if they are further header lines of the run's file. A short file cannot prove them."""
    if not layout.header_lines:
        return []
    with database() as db:
        text.open(db)
        first = db.rows(f"FROM cells ORDER BY {LINE} LIMIT {len(layout.header_lines)}")
    rows = [Row(line, [cell or "" for cell in cells]) for line, *cells in first]
    return [row for row in rows if text_of(row.cells) in layout.header_lines]
