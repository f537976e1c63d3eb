"""Totals, remarks and further header lines among the data: their findings, and the rows that the choices keep."""

from collections.abc import Iterable, Iterator
from typing import get_args

from datavet.readiness.choices.records import Choices
from datavet.readiness.findings import Finding
from datavet.tables.kept_rows import with_summary_rows
from datavet.tables.layout.cell_kinds import is_name
from datavet.tables.layout.grid import lines_named
from datavet.tables.layout.summary_rows import Role, SummaryRows, label_of
from datavet.tables.stored import Table, TextTable
from datavet.text.formatting import shortened
from datavet.text.translation import N_, _

PROOFS: dict[Role, str] = {
    "description": N_("The texts on {lines} describe the columns, and are unlike the cells below them."),
    "units": N_("The cells on {lines} are the units of the numbers below them."),
    "dashes": N_("Only dashes stand on {lines}, directly below the header."),
    "header": N_("The header is repeated on {lines}."),
    "title": N_("A title or remark stands alone on {lines}."),
    "footer": N_("A remark stands below the table, on {lines}."),
    "subtotal": N_("The numbers on {lines} are the sums of groups of rows."),
    "total": N_("The numbers on {lines} are the sums of other rows."),
    "statistic": N_("The numbers on {lines} are the means of other rows."),
}
DOUBTS: dict[Role, str] = {
    "description": N_("The texts on {lines} are unlike the cells below them, and may describe the columns."),
    "title": N_("Only the first cell is filled on {lines}, as in the title of a section."),
    "subtotal": N_("There may be a subtotal on {lines}, but the numbers do not prove it."),
    "total": N_("There may be a total on {lines}, but the numbers do not prove it."),
    "statistic": N_("The rows on {lines} seem to hold statistics of the others, such as a mean or a maximum."),
}
MOST_EXAMPLES = 6


def summary_rows(table: Table) -> Iterator[Finding]:
    return map(finding_about, table.cells.summary_rows)


def finding_about(group: SummaryRows) -> Finding:
    labels = dict.fromkeys(shortened(label_of(cells)) for cells in group.rows.values())
    return Finding(
        kind="summary_rows",
        column=None,
        rule="summary_rows",
        suffix=f"proven_{group.role}" if group.proven else group.role,
        severity="low" if group.proven and group.role not in ("total", "subtotal") else "medium",
        certainty="proven" if group.proven else "guess",
        evidence=_((PROOFS if group.proven else DOUBTS)[group.role], lines=lines_named(group.rows)),
        count=len(group.rows),
        examples=tuple(labels)[:MOST_EXAMPLES],
        advice=_("Left out.") if group.left_out else _("Leave these rows out."),
        fixed_on_reading=True,
        cells=() if group.proven else tuple((group.role, label) for label in labels),
    )


def rows_as_chosen(text: TextTable, choices: Choices) -> TextTable:
    """Return the table with the rows that the choices keep. Its layout says what becomes of those of later files."""
    groups = []
    for group in text.cells.summary_rows:
        word = choices.accepts(finding_about(group))
        groups.append(group.model_copy(update={"left_out": group.proven if word is None else word}))
    chosen = with_summary_rows(text, groups)
    # Rows like those that this file lost are left out of later files too, and the user may say so of any.
    fates = {group.role: True for group in groups if group.proven and group.left_out}
    for role in get_args(Role):
        any_such_rows = finding_about(SummaryRows(role=role, proven=True, left_out=True, rows={}))
        if (word := choices.accepts(any_such_rows)) is not None:
            fates[role] = word
    totals = [group for group in groups if group.proven and group.role in ("total", "subtotal", "statistic")]
    layout = chosen.cells.layout.model_copy(
        update={
            "leaves_out": fates,
            "accepted_labels": _labels(group for group in groups if not group.proven),
            "total_labels": tuple(filter(is_name, _labels(totals))),
        }
    )
    return chosen.model_copy(update={"cells": chosen.cells.model_copy(update={"layout": layout})})


def _labels(groups: Iterable[SummaryRows]) -> tuple[str, ...]:
    """The labels of the rows that are left out."""
    return tuple(dict.fromkeys(label_of(cells) for group in groups if group.left_out for cells in group.rows.values()))
