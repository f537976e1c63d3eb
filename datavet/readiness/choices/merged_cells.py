"""Taking a sheet's merged cells the other way, where the user refuses how they were read."""

from datavet.db.database import database
from datavet.db.names import LINE
from datavet.db.sql import among_lines
from datavet.readiness.choices.records import Choices
from datavet.tables.source_facts import Merged, SourceFacts
from datavet.tables.stored import TextTable, store_query


def with_merged_cells_as_chosen(text: TextTable, choices: Choices) -> TextTable:
    """The table, in which a refused label stands only in its first row, and a refused number in every row.

    Its dialect records the choice, so that later files are read alike.
    """
    cells = text.cells
    by_name = {cells.names[at]: merged for at, merged in cells.facts.merged.items()}
    refused = {name: merged for name, merged in by_name.items() if choices.undoes("merged_cells", name, "merged")}
    if not refused:
        return text
    replaced = ", ".join(_other_reading(cells.column(name), merged) for name, merged in refused.items())
    with database() as db:
        text.open(db)
        file = store_query(db, f"SELECT * REPLACE ({replaced}) FROM cells ORDER BY {LINE}")
    dialect = cells.dialect.model_copy(
        update={"fills_merged": {name: not merged.filled for name, merged in refused.items()}}
    )
    as_chosen = {
        at: merged.model_copy(update={"filled": dialect.fills_merged.get(cells.names[at], merged.filled)})
        for at, merged in cells.facts.merged.items()
    }
    outdated = set(cells.facts.merged_notes(cells.names))
    notes = tuple(note for note in cells.notes if note not in outdated)
    notes += tuple(SourceFacts(merged=as_chosen).merged_notes(cells.names))
    return TextTable(file=file, cells=cells.model_copy(update={"dialect": dialect, "notes": notes}))


def _other_reading(column: str, merged: Merged) -> str:
    covered = among_lines(LINE, merged.lines)
    value = "NULL" if merged.filled else f"last_value({column} IGNORE NULLS) OVER (ORDER BY {LINE})"
    return f"CASE WHEN {covered} THEN {value} ELSE {column} END AS {column}"
