"""`changes.parquet`: every cell that differs between the file and the clean table, and every dropped row.

Parsing a value into its type is a conversion of the whole column, and is not listed.
"""

from collections.abc import Collection, Iterator, Sequence

from datavet.db.database import Database
from datavet.db.frame import Frame
from datavet.db.names import LINE
from datavet.db.sql import file_literal, is_one_of, literal, literals, parquet_source, trimmed
from datavet.meaning.personal import masked
from datavet.readiness.findings import Finding
from datavet.readiness.planning.step_runner import AppliedStep, StepRunner
from datavet.readiness.planning.suggestions import finding_of
from datavet.readiness.planning.summary_changes import list_summary_rows
from datavet.recipes.changes import differs_sql
from datavet.recipes.steps import ParseNumbers
from datavet.records import Record
from datavet.storage.blobs import Blob
from datavet.tables.stored import Table, store_query
from datavet.text.formatting import shortened
from datavet.values.missing.words import NULL_WORDS

OWN_STEP = "transformer_agent"
"""In place of a key, for a step that fixes no finding."""
SHOWN_PER_FINDING = 6
LONGEST_CELL = 120


class CellChange(Record):
    """The cells of a finding that changed alike, or one dropped row."""

    first_row: int
    column: str | None
    before: str | None
    after: str | None
    cells: int


class ChangeList(Record):
    file: Blob
    columns: tuple[str, ...]
    """Those with a changed cell."""
    totals: dict[int, int]
    """Its rows for each finding, by the finding's number."""
    samples: dict[int, tuple[CellChange, ...]]


def write_change_list(
    table: Table, runner: StepRunner, findings: Sequence[Finding], personal: Collection[str | None]
) -> ChangeList:
    db = runner.start.db
    db.run("CREATE TABLE touched (line BIGINT, origin VARCHAR, turn INTEGER, id INTEGER, key VARCHAR)")
    touches = [*_on_reading(table, runner.start, findings), *_by_steps(runner, findings)]
    for turn, (origin, finding, lines) in enumerate(touches):
        cause = (finding.id, finding.key) if finding else (0, OWN_STEP)
        db.run(f"INSERT INTO touched SELECT {LINE}, {literals([origin, turn, *cause])} FROM ({lines})")
    _list_changes(table, runner.clean)
    list_summary_rows(db, table, findings)
    columns = 'position AS "row", origin AS "column", old AS "before", new AS "after", key AS finding'
    return ChangeList(
        file=store_query(db, f"SELECT {columns} FROM changes ORDER BY position, place"),
        columns=tuple(db.values("SELECT DISTINCT origin FROM changes WHERE origin IS NOT NULL ORDER BY 1")),
        totals=dict(db.rows("SELECT id, count(*) FROM changes GROUP BY 1 ORDER BY 1")),
        samples=_samples(db, personal),
    )


def _list_changes(table: Table, clean: Frame) -> None:
    """Fill the table `changes` from `touched`. A cell is listed once, under the last finding that changed it."""
    db = clean.db
    written = f"read_parquet({file_literal(table.text.path)}, hive_partitioning = false, file_row_number = true)"
    db.run(
        f"""CREATE TABLE changes AS
        SELECT file_row_number AS position, -1 AS place, origin, NULL::VARCHAR AS old, NULL::VARCHAR AS new, id, key
        FROM touched JOIN {written} ON line = {LINE} WHERE origin IS NULL"""
    )
    in_clean = {column.origin: column for column in reversed(list(clean.columns.values()))}
    for origin in set(db.values("SELECT DISTINCT origin FROM touched")) & set(table.cells.names):
        old, new = f"nullif({table.cells.column(origin)}, '')", in_clean[origin]
        db.run(
            f"""INSERT INTO changes
            SELECT file_row_number, {table.cells.names.index(origin)}, {literal(origin)}, {old}, {new}::VARCHAR, id, key
            FROM (SELECT line AS {LINE}, arg_max(id, turn) AS id, arg_max(key, turn) AS key
                  FROM touched WHERE origin = {literal(origin)} GROUP BY 1)
            JOIN {clean.rows(new)} USING ({LINE}) JOIN {written} USING ({LINE})
            WHERE {old} IS DISTINCT FROM {new}::VARCHAR"""
        )


def _samples(db: Database, personal: Collection[str | None]) -> dict[int, tuple[CellChange, ...]]:
    """The commonest changes of each finding, by its number."""
    samples: dict[int, list[CellChange]] = {}
    for number, row, name, old, new, cells in db.rows(
        f"""SELECT id, min(position) AS first, origin, old, new, count(*) AS n FROM changes
        GROUP BY id, origin, old, new, if(origin IS NULL, position, 0)
        QUALIFY row_number() OVER (PARTITION BY id ORDER BY n DESC, first, origin) <= {SHOWN_PER_FINDING}
        ORDER BY id, n DESC, first, origin"""
    ):
        old, new = (cell and shortened(masked(cell) if name in personal else cell, LONGEST_CELL) for cell in (old, new))
        samples.setdefault(number, []).append(
            CellChange(first_row=row, column=name, before=old, after=new, cells=cells)
        )
    return {number: tuple(changes) for number, changes in samples.items()}


Touched = tuple[str | None, Finding | None, str]
"""A column of the file, or None for whole rows; the finding; and a query for the lines."""


def _on_reading(table: Table, as_read: Frame, findings: Sequence[Finding]) -> Iterator[Touched]:
    """The marks that the reader took for missing values, and the labels that trimming merged."""
    text = parquet_source(table.text.path)
    for finding in findings:
        name = finding.column or ""
        if not finding.fixed_on_reading or finding.refused or name not in as_read.columns:
            continue
        raw, typed = table.cells.column(name), as_read.columns[name]
        cells = f"(SELECT {LINE}, {raw} AS raw, {trimmed(raw)} AS cell FROM {text} WHERE {raw} <> '')"
        if finding.kind == "disguised_missing":
            is_a_mark = f"{typed} IS NULL"
            if not any(cell.strip().lower() in NULL_WORDS for cell in table.profiles[name].disguised.examples):
                is_a_mark += f" AND NOT {is_one_of('cell', NULL_WORDS)}"
            yield (
                name,
                finding,
                f"SELECT {LINE} FROM {cells} JOIN {as_read.rows(typed)} USING ({LINE}) WHERE {is_a_mark}",
            )
        elif finding.kind == "inconsistent_categories" and typed.type == "text":
            merged = f"SELECT cell FROM {cells} GROUP BY 1 HAVING count(DISTINCT raw) > 1"
            lines = f"SELECT {LINE} FROM {cells} JOIN {as_read.rows(typed)} USING ({LINE})"
            yield name, finding, f"{lines} WHERE {typed} IS NOT NULL AND raw <> cell AND cell IN ({merged})"


def _by_steps(runner: StepRunner, findings: Sequence[Finding]) -> Iterator[Touched]:
    before = runner.start
    for applied in (applied for applied in runner.applied if applied.step.repairs):
        finding = finding_of(applied.asked, findings)
        if applied.step.effect == "drops rows":
            kept = applied.after.filters[-1]
            yield None, finding, f"SELECT {LINE} FROM {before.rows(kept)} WHERE {kept} IS NOT TRUE"
        else:
            yield from _cells(before, applied, finding, findings)
        before = applied.after


def _cells(
    before: Frame, applied: AppliedStep, finding: Finding | None, findings: Sequence[Finding]
) -> Iterator[Touched]:
    step = applied.step
    for name in step.inputs():
        old, new = before.columns[name], applied.after.columns.get(name)
        if new is None or new is old or not applied.change.cells_changed:
            continue
        rows = f"SELECT {LINE} FROM {before.rows(old, new)}"
        if step.effect != "parses":
            yield old.origin, finding, f"{rows} WHERE {differs_sql(old, new)}"
            continue
        yield old.origin, finding, f"{rows} WHERE {old} IS NOT NULL AND {new} IS NULL"
        if isinstance(step, ParseNumbers):
            same = step.as_written(before)
            asked, converted = applied.asked.linked(None), f"{new} IS NOT NULL AND {same} IS DISTINCT FROM {new}"
            units = next((other for other in findings if other.kind == "mixed_units" and asked in other.steps), finding)
            yield (old.origin, units, f"SELECT {LINE} FROM {before.rows(new, same)} WHERE {converted}")
