"""The repairs that a table's values prove, for the jobs that ask no questions."""

from collections.abc import Collection, Sequence
from pathlib import Path

from datavet.db.database import database
from datavet.db.frame import Frame, frame_of, open_frame
from datavet.db.names import LINE
from datavet.db.sql import parquet_source
from datavet.meaning.infer import Context
from datavet.readiness.choices.records import NO_CHOICES
from datavet.readiness.findings import Finding, with_own_keys
from datavet.readiness.opinion import Opinion
from datavet.readiness.policy import steps_to_take
from datavet.readiness.repeats import find_repeats
from datavet.readiness.rules import catalog
from datavet.readiness.rules.cells.magnitudes import unit_in_another_column
from datavet.readiness.rules.duplicates import duplicate_rows
from datavet.readiness.rules.examination import Examination, Rule, examination_of
from datavet.recipes.changes import measure
from datavet.recipes.steps import AnyStep, ParseNumbers
from datavet.tables.stored import Repaired, Table, store_query
from datavet.text.formatting import counted
from datavet.text.translation import _
from datavet.values.conventions import Conventions


def faults_of(
    frame: Frame, names: Sequence[str], conventions: Conventions, more: Sequence[Rule] = ()
) -> tuple[list[Finding], list[str]]:
    """Return the findings about these columns' cells and about repeated rows, and a sentence for each failed rule.

    The findings are in the order in which their repairs apply. `more` has further rules for cells.
    """
    if not frame.size or not names:
        return [], []
    context = Context(frame, conventions=conventions)
    repeats = find_repeats(frame, {name: context.view(name) for name in frame.columns})
    context.repeated_rows = repeats.count
    examination = Examination(frame, context, {}, NO_CHOICES, Opinion())
    examination.run([*catalog.CELLS, unit_in_another_column, *more], names)
    if repeats.count:
        with examination.skipped_parts.on_error(_("The search for duplicates")):
            examination.take("duplicate_rows", duplicate_rows(examination, repeats, repeats))
    return with_own_keys(examination.findings), list(examination.skipped_parts)


def with_proven_repairs(table: Table, evidence: Path, untouched: Collection[str | None]) -> Repaired:
    """Return the table, with all its rows and columns, and the repairs that the Parquet file `evidence` proves."""
    with database() as db:
        rows = (
            f"SELECT row_number() OVER () AS {LINE}, COLUMNS(lambda c: c != '{LINE}') FROM {parquet_source(evidence)}"
        )
        db.run(f"CREATE TABLE evidence AS {rows}")
        examination = examination_of(table, frame_of(db, "evidence"), NO_CHOICES, Opinion())
        names = [column.name for column in table.profile.columns if column.name not in untouched]
        examination.run(catalog.CELLS, names)
        frame, notes, units = open_frame(db, table.file.path), [], {}
        for step in _in_place(
            [other for finding in examination.findings for other in steps_to_take(finding) if other.repairs]
        ):
            after = step.apply(frame)
            change, frame = measure(frame, after, step.inputs()), after
            lost = _("{cells} became empty.", cells=counted(change.turned_null, "cell")) if change.turned_null else ""
            notes.append(f"{step.inputs()[0]}: {step.describe()} {lost}".strip())
            if isinstance(step, ParseNumbers) and step.unit:
                units[step.column] = step.unit
        if not notes:
            return Repaired(table=table)
        file = store_query(db, f"{frame.query(hidden=True)} ORDER BY {LINE}")
    return Repaired(table=table.model_copy(update={"file": file}), notes=tuple(notes), units=units)


def _in_place(steps: list[AnyStep]) -> list[AnyStep]:
    """Return the steps of the columns that need no further column. Later steps rest on earlier ones."""
    spilling = {name for step in steps if not stays_in_its_column(step) for name in step.inputs()}
    kept = [step for step in steps if stays_in_its_column(step) and step.inputs()[0] not in spilling]
    return [step for at, step in enumerate(kept) if step not in kept[:at]]


def stays_in_its_column(step: AnyStep) -> bool:
    splits = isinstance(step, ParseNumbers) and step.split
    return step.effect in ("parses", "rewrites") and len(step.inputs()) == 1 and not splits
