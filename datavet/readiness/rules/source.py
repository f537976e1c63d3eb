"""What the file says beyond its cells, and what had to be guessed to read it."""

from collections.abc import Iterator

from datavet.readiness.findings import Finding, by_share
from datavet.readiness.rules.examination import Examination
from datavet.tables.cells import Cells
from datavet.tables.layout.grid import lines_named
from datavet.tables.source_facts import Merged
from datavet.tables.stored import Table
from datavet.text.formatting import counted, shown
from datavet.text.translation import _


def examine_source(examination: Examination, table: Table) -> None:
    cells = table.cells
    for rule in (guessed_encoding, hidden_rows):
        examination.take(rule.__name__, rule(cells))
    for at, count in cells.facts.uncalculated.items():
        examination.take("uncalculated_formulas", [uncalculated_formulas(cells.names[at], count, cells.rows)])
    for at, merged in cells.facts.merged.items():
        examination.take("merged_cells", [merged_cells(cells.names[at], merged)])


def guessed_encoding(cells: Cells) -> Iterator[Finding]:
    if (cell := cells.facts.guessed_cell) is not None:
        yield Finding(
            kind="guessed_encoding",
            column=None,
            severity="low",
            evidence=_(
                "The file is not in Unicode, so its encoding is a guess: {encoding}, which gives {cell}.",
                encoding=cells.dialect.encoding,
                cell=shown(cell),
            ),
            examples=(cell,),
            advice=_("If letters look wrong, set --encoding."),
        )


def hidden_rows(cells: Cells) -> Iterator[Finding]:
    if lines := cells.facts.hidden_lines:
        yield Finding(
            kind="hidden_rows",
            column=None,
            severity="low",
            evidence=_(
                "The sheet hides {rows}, on {lines}.", rows=counted(len(lines), "row"), lines=lines_named(lines)
            ),
            count=len(lines),
            advice=_("Hidden rows are read like the others. If they are no data, delete them from the sheet."),
        )


def uncalculated_formulas(name: str, count: int, rows: int) -> Finding:
    return Finding(
        kind="uncalculated_formulas",
        column=name,
        severity=by_share(count, rows, medium=0, high=0.5),
        evidence=_("The workbook has no result for the formula in {cells}.", cells=counted(count, "cell")),
        count=count,
        advice=_("Read as missing. Recalculate and save the workbook, and run again."),
        certainty="proven",
    )


def merged_cells(name: str, merged: Merged) -> Finding:
    """The sheet proves which cells are merged. Refusing the finding gives them the other reading."""
    return Finding(
        kind="merged_cells",
        column=name,
        severity="low",
        evidence=_(
            "Merged cells cover {cells}, on {lines}.",
            cells=counted(len(merged.lines), "cell"),
            lines=lines_named(merged.lines),
        ),
        count=len(merged.lines),
        advice=_("Each repeats the merged label. Refuse this to leave them empty.")
        if merged.filled
        else _("They are empty, so that each number counts once. Refuse this to repeat it in them."),
        if_refused="" if merged.filled else _("Each repeats the merged number, as you chose."),
        certainty="proven",
        fixed_on_reading=True,
        suffix="merged",
    )
