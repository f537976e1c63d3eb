"""Rows below the header that are no data, or may be none, and the note that accounts for them."""

from collections.abc import Iterable, Sequence
from typing import Literal

from datavet.db.sql import WHITESPACE
from datavet.records import Record
from datavet.tables.layout.grid import Row, lines_named
from datavet.text.formatting import examples
from datavet.text.translation import N_, _

Role = Literal["description", "units", "dashes", "header", "title", "footer", "subtotal", "total", "statistic"]
ROLE_NAMES: dict[Role, str] = {
    "description": N_("a description of the columns"),
    "units": N_("a line that gives units"),
    "dashes": N_("a line of dashes"),
    "header": N_("a repeat of the header"),
    "title": N_("a title or remark"),
    "footer": N_("the footer"),
    "subtotal": N_("a subtotal"),
    "total": N_("a row of totals"),
    "statistic": N_("a row of statistics"),
}
HEADER_ROLES: tuple[Role, ...] = ("description", "units", "dashes")
"""These stand between the names and the first row of data."""


class SummaryRows(Record):
    """The rows of one role and one certainty. The reader leaves the proven ones out of the view `cells`."""

    role: Role
    proven: bool
    left_out: bool
    rows: dict[int, tuple[str, ...]]
    """The cells as written, by line."""

    @property
    def note(self) -> str:
        what, lines = _(ROLE_NAMES[self.role]), lines_named(self.rows)
        texts = examples(dict.fromkeys(map(text_of, self.rows.values())), 2)
        if self.left_out and self.role == "dashes":
            return _("Skipped line {line}, which holds only dashes.", line=min(self.rows))
        if self.left_out:
            return _("Skipped {what} on {lines}: {texts}.", what=what, lines=lines, texts=texts)
        kept = _("Kept what may be {what} on {lines}: {texts}.", what=what, lines=lines, texts=texts)
        return f"{kept} {_('If it is a total, leave it out of any sum.')}" if "total" in self.role else kept


def as_found(rows: Iterable[Row], role: Role, proven: bool) -> SummaryRows:
    return SummaryRows(role=role, proven=proven, left_out=proven, rows={row.line: tuple(row.cells) for row in rows})


def merged(groups: Iterable[SummaryRows]) -> tuple[SummaryRows, ...]:
    """Return one group for each role, certainty and fate, in the order of their first lines."""
    rows: dict[tuple[Role, bool, bool], dict[int, tuple[str, ...]]] = {}
    for group in groups:
        rows.setdefault((group.role, group.proven, group.left_out), {}).update(group.rows)
    joined = [
        SummaryRows(role=role, proven=proven, left_out=left_out, rows=dict(sorted(by_line.items())))
        for (role, proven, left_out), by_line in rows.items()
        if by_line
    ]
    return tuple(sorted(joined, key=lambda group: min(group.rows)))


def rows_left_out(groups: Iterable[SummaryRows]) -> dict[int, tuple[str, ...]]:
    return {line: cells for group in groups if group.left_out for line, cells in group.rows.items()}


def text_of(cells: Sequence[str]) -> str:
    """Return a row's filled cells, with spaces between."""
    return " ".join(filter(None, (cell.strip(WHITESPACE) for cell in cells)))


def label_of(cells: Sequence[str]) -> str:
    """Return a row's first filled cell."""
    return next(filter(None, (cell.strip(WHITESPACE) for cell in cells)), "")
