"""Finding a catalog table's repairs, and the query that makes them."""

import uuid
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from datavet.answering.context.repairs.personal_spellings import personal_spellings
from datavet.answering.context.repairs.records import Repair
from datavet.db.contents import Contents
from datavet.db.database import Database
from datavet.db.frame import TYPES_BY_SQL, Frame, frame_of
from datavet.db.names import LINE, RESERVED
from datavet.db.sql import matches, quoted
from datavet.errors import Refusal
from datavet.readiness.findings import Finding
from datavet.readiness.proven import faults_of, stays_in_its_column
from datavet.recipes.steps import AnyStep, ParseDates, ParseNumbers
from datavet.recipes.steps.base import NO_GOAL
from datavet.text.formatting import examples
from datavet.text.translation import _
from datavet.values.conventions import Conventions

ISO = "[0-9]{4}-[0-9]{2}.*|[0-9]{2}:[0-9]{2}:[0-9]{2}"
WHOLE_NUMBER = "-?[0-9]{1,18}"
AS_EXAMINED = {"DECIMAL": "DOUBLE", "TIMESTAMP WITH TIME ZONE": "TIMESTAMP"}


def column_types(db: Database, table: str) -> dict[str, str]:
    return {name: kind for name, kind, *__ in db.rows(f"DESCRIBE FROM {table}")}


def _examined_type(kind: str) -> str | None:
    return kind if kind in TYPES_BY_SQL else AS_EXAMINED.get(kind.partition("(")[0])


def _place(columns: Iterable[str]) -> str:
    """Return SQL for a row's number from 1. DuckDB's own is quicker, unless a column hides it."""
    return "row_number() OVER ()" if "rowid" in map(str.lower, columns) else "rowid + 1"


def open_table(db: Database, table: str) -> Frame:
    """Return the frame of a stored table. A column of a type that steps do not know is text in it."""
    types = column_types(db, table)
    columns = (
        f"{quoted(name)}::{_examined_type(kind) or 'VARCHAR'} AS {quoted(name)}"
        for name, kind in types.items()
        if name not in RESERVED
    )
    frame = frame_of(db, f"(SELECT {_place(types)} AS {LINE}, {', '.join(columns)} FROM {table})")
    # Within this frame, each count and each parsed column is computed once.
    return replace(frame, contents=Contents(frame.source, {LINE: uuid.uuid4().hex}))


def find_repairs(
    db: Database, table: str, conventions: Conventions, untouched: Collection[str | None] = ()
) -> tuple[list[Repair], list[str]]:
    """Return a table's proven repairs and open offers in the order in which they apply, and what was not checked."""
    frame, types = open_table(db, table), column_types(db, table)
    db.suit_to(frame.size)
    names = [name for name in frame.columns if name not in untouched and _examined_type(types[name])]
    findings, skipped = faults_of(frame, names, conventions, [personal_spellings])
    repairs: list[Repair] = []
    waiting: set[str | None] = set()
    for finding in _distinct(
        _with_integers_kept(found, frame) for found in findings if _bears_on_answers(found, frame)
    ):
        steps = _steps(finding)
        is_in_place = all(stays_in_its_column(step) or step.effect == "drops rows" for step in steps)
        is_proven = bool(steps) and finding.certainty == "proven"
        if is_proven and not is_in_place:
            # The column's later repairs rest on this one.
            waiting.add(finding.column)
        repairs.append(_repair(finding, taken=is_proven and finding.column not in waiting))
    return repairs, skipped


def _steps(finding: Finding) -> tuple[AnyStep, ...]:
    return tuple(step for step in finding.steps if step.repairs)


def _all_match(frame: Frame, name: str, pattern: str) -> bool:
    cell = frame.columns[name]
    return cell.type == "text" and not frame.count(f"NOT {matches(str(cell), pattern)}", cell)


def _with_integers_kept(finding: Finding, frame: Frame) -> Finding:
    """Readiness reads whole numbers as floats, since a later file may have fractions. Here there is no later file."""
    steps = tuple(
        step.model_copy(update={"integer": True})
        if isinstance(step, ParseNumbers)
        and step.column in frame.columns
        and _all_match(frame, step.column, WHOLE_NUMBER)
        else step
        for step in finding.steps
    )
    return finding.model_copy(update={"steps": steps})


def _bears_on_answers(finding: Finding, frame: Frame) -> bool:
    """Whether it says that values are wrong. Further columns made of a cell's parts are only of use as features."""
    steps = _steps(finding)
    if finding.incidental or finding.column not in (None, *frame.columns):
        return False
    if any(step.effect == "adds" for step in steps):
        return finding.kind == "mixed_units"
    if finding.column and any(isinstance(step, ParseDates) for step in steps):
        # A database's ISO dates and times sort and compare as they are, and its queries treat them as text.
        return not _all_match(frame, finding.column, ISO)
    if finding.column and finding.kind == "numeric_as_text" and _all_match(frame, finding.column, "[0-9]+"):
        # So do its codes, such as 201308, as long as they have one length.
        cell = frame.columns[finding.column]
        return bool(frame.summary(f"SELECT count(DISTINCT length({cell})) > 1 FROM {frame.rows(cell)}")[0][0])
    return bool(steps) or finding.severity != "low"


def _distinct(findings: Iterable[Finding]) -> list[Finding]:
    """Return one finding for each repair. Of `numeric_as_text` and `mixed_units`, the later says more."""
    return list({repr(finding.steps) if finding.steps else finding.key: finding for finding in findings}.values())


def _repair(finding: Finding, taken: bool) -> Repair:
    cells = [cell for cell in finding.examples if cell is not None]
    shown = _("For example {examples}.", examples=examples(cells)) if cells else ""
    is_told = finding.kind == "disguised_missing" or not shown
    return Repair(
        key=finding.key,
        column=finding.column,
        taken=taken,
        evidence=finding.evidence,
        action=" ".join(step.describe() for step in _steps(finding)),
        examples=finding.before_and_after or ("" if is_told else shown),
        steps=_steps(finding),
    )


def with_steps(frame: Frame, repairs: Iterable[Repair]) -> Frame:
    """Return the frame with the cells that the taken repairs give. One that rests on an untaken one has no effect."""
    for step in (step for repair in repairs if repair.taken for step in repair.steps if step.effect != "drops rows"):
        with suppress(Refusal):
            frame = step.fit(frame, NO_GOAL).apply(frame)
    return frame


def drops_repeats(repairs: Iterable[Repair]) -> bool:
    return any(repair.taken and repair.column is None and repair.steps for repair in repairs)


def repaired_query(db: Database, table: str, repairs: Sequence[Repair]) -> str:
    """Return the query for a stored table with the taken repairs. Its columns, and its rows' order, stay."""
    before = open_table(db, table)
    after, types = with_steps(before, repairs), column_types(db, table)
    changed = [name for name, column in before.columns.items() if after.columns[name] is not column]

    def cell(name: str) -> str:
        if name not in changed:
            return f"given.{quoted(name)}"
        # Money stays exact, and a time keeps its zone, if the repair only empties some cells.
        only_empties = all(
            step.op == "codes_to_null"
            for repair in repairs
            if repair.taken
            for step in repair.steps
            if name in step.inputs()
        )
        if only_empties:
            return f"if(mended.{quoted(name)} IS NULL, NULL, given.{quoted(name)}) AS {quoted(name)}"
        return f"mended.{quoted(name)}"

    mended = f" POSITIONAL JOIN ({after.only(changed).query()}) AS mended" if changed else ""
    query = f"SELECT {', '.join(map(cell, types))} FROM {table} AS given{mended}"
    if not drops_repeats(repairs):
        return query
    names = ", ".join(map(quoted, types))
    firsts = f"SELECT min({LINE}) FROM (SELECT *, {_place(types)} AS {LINE} FROM {table}) GROUP BY {names}"
    numbered = f"SELECT *, row_number() OVER () AS {LINE} FROM ({query})"
    return f"SELECT {names} FROM ({numbered}) WHERE {LINE} IN ({firsts}) ORDER BY {LINE}"


def reversed_in(repairs: Iterable[Repair], chosen: Repair) -> list[Repair]:
    """Return the repairs, with the chosen one undone if it was taken, and taken if it was on offer."""
    return [repair.model_copy(update={"taken": not repair.taken}) if repair is chosen else repair for repair in repairs]
