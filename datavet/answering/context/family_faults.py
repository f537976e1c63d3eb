"""Signs that a family's table has some rows twice, lacks some, or adds up different things."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

from datavet.answering.context.context_map import HowRead, TableInfo
from datavet.answering.context.families import Typed
from datavet.answering.context.table_names import common_stems, extension_of, folder_of
from datavet.db.database import Database
from datavet.db.sql import quoted
from datavet.text.formatting import counted, examples, listed
from datavet.values.vocabulary import suggests

NEARLY_ALL = 2 / 3


def with_faults(db: Database, family: TableInfo, parts: Sequence[Typed], apart: Sequence[str]) -> TableInfo:
    """Return the family's description, with what was found in its `reading` and at the start of its notes."""
    repeated, copies, has_identifier = _repeats(db, family)
    found = {"copies": copies, "overlap": repeated if has_identifier else 0, "symbols": _symbols(parts)}
    reading = family.reading.model_copy(update=found | {"apart": tuple(apart)})
    return family.model_copy(update={"reading": reading, "notes": (*_notes(reading, repeated), *family.notes)})


def _notes(reading: HowRead, repeated: int) -> Iterator[str]:
    if reading.apart:
        yield f"It lacks the rows of {listed(reading.apart, 5)}, whose columns differ or could not be read."
    if repeated:
        yield f"More than one file has the same row, for {counted(repeated, 'row')}."
    if reading.copies:
        yield f"Every row of {listed(reading.copies, 5)} is in another file too."
    if reading.symbols:
        yield f"The files give {examples(reading.symbols)} in different units."


def _repeats(db: Database, family: TableInfo) -> tuple[int, dict[str, str], bool]:
    """Return how many rows several files have, the files that add none, and whether rows have an identifier."""
    table, file = f"catalog.{quoted(family.name)}", quoted(family.file_column)
    names = [column.name for column in family.columns if column.name != family.file_column]
    cells = ", ".join(map(quoted, names))
    shared = f"SELECT 1 FROM {table} GROUP BY {cells} HAVING count(DISTINCT {file}) > 1"
    if not (repeated := db.value(f"SELECT count(*) FROM ({shared})")):
        return 0, {}, False
    # A row belongs to the largest file that has it equally often. Of two copies, that is the one with the shorter name.
    copies = db.rows(f"""
        WITH rows AS (SELECT {file} AS file, hash({cells}) AS row, count(*) AS n FROM {table} GROUP BY ALL),
            files AS (SELECT file, sum(n) AS size FROM rows GROUP BY file)
        SELECT file, min(owner) FROM (
            SELECT *, first(file) OVER (PARTITION BY row, n ORDER BY size DESC, length(file), file) AS owner
            FROM rows JOIN files USING (file) WHERE size > 1)
        GROUP BY file HAVING min(owner) = max(owner) AND min(owner) <> file ORDER BY file""")
    are_keys = (
        db.value(f"SELECT count(DISTINCT ({file}, {quoted(name)})) = count(*) FROM {table}")
        for name in names
        if suggests(name, "identifier")
    )
    return repeated, dict(copies), any(are_keys)


def _symbols(parts: Sequence[Typed]) -> dict[str, tuple[str, ...]]:
    """A bare number may well be in the other files' currency, but beside percentages it may be a fraction."""
    found: dict[str, set[str]] = defaultdict(set)
    for part in parts:
        for column in part.columns:
            if column.type in ("integer", "float") and column.missing < part.rows:
                found[column.name.casefold()].add((column.format.numbers and column.format.numbers.symbol) or "")
    symbols = ((column.name, found[column.name.casefold()]) for column in parts[0].columns)
    return {name: tuple(sorted(kinds)) for name, kinds in symbols if len(kinds if "%" in kinds else kinds - {""}) > 1}


def files_apart(files: Sequence[str], columns: Collection[str], others: Mapping[str, Collection[str]]) -> list[str]:
    """Return those of the `others` that have nearly these files' columns, or are named as they are.

    Each is given with its columns, of which one that could not be read has none.
    """
    stems, members, kinds = common_stems(files), set(files), set(map(extension_of, files))

    def belongs(file: str, theirs: Collection[str]) -> bool:
        shared = len(set(columns).intersection(theirs))
        if shared >= NEARLY_ALL * max(len(columns), len(theirs)):
            return True
        is_named_alike = (
            bool(stems) and extension_of(file) in kinds and common_stems([files[0], files[-1], file]) == stems
        )
        return is_named_alike and shared >= min(len(columns), len(theirs)) / 2

    beside = (file for file in others if file not in members and folder_of(file) == folder_of(files[0]))
    return sorted(file for file in beside if belongs(file, others[file]))
