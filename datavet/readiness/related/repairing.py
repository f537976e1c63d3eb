"""Repairing one related table as any table without a target is, and reading its time."""

from collections.abc import Sequence
from contextlib import suppress

from datavet.db.database import database
from datavet.db.frame import Frame
from datavet.db.names import LINE
from datavet.db.types import CALENDAR, NUMERIC
from datavet.errors import InputError, Refusal
from datavet.meaning.schema.times import own_time
from datavet.readiness.choices.merged_cells import with_merged_cells_as_chosen
from datavet.readiness.choices.reading import reading_policy
from datavet.readiness.choices.records import Choices
from datavet.readiness.evaluation import Evaluation
from datavet.readiness.findings import Finding
from datavet.readiness.opinion import Opinion
from datavet.readiness.planning.change_list import write_change_list
from datavet.readiness.planning.plan import plan_by_rules
from datavet.readiness.planning.preparation import recipe_of
from datavet.readiness.planning.step_runner import StepRunner
from datavet.readiness.policy import is_an_offer
from datavet.readiness.related.records import RelatedTable
from datavet.readiness.rules.engine import detect
from datavet.readiness.rules.summary_rows import rows_as_chosen
from datavet.readiness.split import split_table
from datavet.readiness.target import Target
from datavet.recipes.user_rules import UserRules
from datavet.records import Record
from datavet.storage.blobs import Blob
from datavet.tables.options import ReadOptions
from datavet.tables.stored import TextTable, store_query, type_table
from datavet.text.translation import _


class TimeSpec(Record):
    """How to find a table's own time."""

    column: str | None = None
    """The one that the user names."""
    is_sought: bool = True
    counted_in: str | None = None
    """The base table's time, if that is a number such as a year."""
    preferred: str | None = None
    """The one that a model names. It is passed over if it cannot be read as a time."""


class RepairedTable(Record):
    table: RelatedTable
    evaluation: Evaluation
    """Under the table's own names."""
    changes: Blob | None
    time: str | None
    notes: tuple[str, ...]


def repair_table(
    name: str, text: TextTable, reading: ReadOptions, choices: Choices, time: TimeSpec, opinion: Opinion
) -> RepairedTable:
    """`choices` and `opinion` are those about this table, under its own names."""
    try:
        return _repaired(text, reading, choices, time, opinion)
    except InputError as error:
        raise InputError(_("The related table {name}: {error}", name=repr(name), error=error)) from None


def _repaired(
    text: TextTable, reading: ReadOptions, choices: Choices, spec: TimeSpec, opinion: Opinion
) -> RepairedTable:
    text = rows_as_chosen(with_merged_cells_as_chosen(text, choices), choices)
    table = type_table(text, reading, reading_policy(choices, text.cells.names))
    split = split_table(table, Target())
    evaluation = detect(table, split, choices, Evaluation(findings=(), opinion=opinion))
    plan = plan_by_rules(evaluation)
    with database() as db:
        runner = StepRunner(db, split)
        runner.add_where_possible(step for step in plan.steps if step.repairs)
        changes = write_change_list(table, runner, evaluation.findings, evaluation.masked)
        time, reading_of_time = time_in(runner.clean, evaluation.findings, spec)
        findings = evaluation.findings
        if reading_of_time:
            runner.add_where_possible(reading_of_time.steps)
            findings = tuple(_as_taken(found) if found is reading_of_time else found for found in findings)
        clean = runner.clean
        related = RelatedTable(
            file=store_query(db, f"SELECT * EXCLUDE ({_others_hidden(clean)}) FROM ({clean.query(hidden=True)})"),
            recipe=recipe_of(table, runner, plan, UserRules()),
            meanings=evaluation.meanings,
            masked=tuple(sorted(filter(None, evaluation.masked))),
        )
    evaluation = evaluation.model_copy(update={"findings": findings, "meanings": (), "relations": ()})
    return RepairedTable(
        table=related,
        evaluation=evaluation,
        changes=changes.file if changes.totals else None,
        time=time,
        notes=table.profile.notes,
    )


def _others_hidden(frame: Frame) -> str:
    return ", ".join(name for name in frame.hidden if name != LINE)


def _as_taken(offer: Finding) -> Finding:
    advice = _("It is the table's time, so it is read in this way unless you refuse that.")
    return offer.model_copy(
        update={"steps": (), "offered": offer.steps, "advice": advice, "incidental": True, "is_in_effect": True}
    )


def time_in(clean: Frame, findings: Sequence[Finding], spec: TimeSpec) -> tuple[str | None, Finding | None]:
    """A table's own time column, and any open offer that has to be taken to read it."""
    if not (spec.column or spec.is_sought):
        return None, None
    if spec.preferred:
        with suppress(InputError):
            return time_in(clean, findings, TimeSpec(column=spec.preferred))
    named = clean.name(spec.column) if spec.column else None
    offers: dict[str | None, Finding] = {}
    for finding in filter(is_an_offer, findings):
        is_named = named is not None and finding.column == named
        is_a_reading = finding.kind == "date_as_text" or (is_named and finding.kind == "numeric_as_text")
        if is_a_reading and finding.column not in offers and finding.steps and (is_named or not finding.incidental):
            with suppress(Refusal):
                clean = with_offer(clean, finding)
                offers[finding.column] = finding
    if named and clean.columns[named].type not in (*CALENDAR, *NUMERIC):
        raise InputError(_("Its time, {name}, holds neither dates nor numbers.", name=repr(named)))
    time = named or own_time(clean, spec.counted_in)
    return time, offers.get(time) if time else None


def with_offer(frame: Frame, offer: Finding) -> Frame:
    for step in offer.steps:
        frame = step.apply(frame)
    return frame
