"""Running every detector over a split table."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import get_args

from datavet.readiness.findings import Finding, Kind, Severity, by_share
from datavet.readiness.planning.suggestions import default_step
from datavet.readiness.rules import leakage, magnitudes, reading, roles
from datavet.readiness.rules.association import TrainingSample
from datavet.readiness.rules.cells import Detector, Examination
from datavet.readiness.rules.subject import Subject
from datavet.readiness.split import Split
from datavet.readiness.steps import DropColumns, DropRows
from datavet.tables.db.database import database
from datavet.tables.profile import ColumnProfile
from datavet.tables.stored import Table
from datavet.text.formatting import counted, numeral, percent
from datavet.text.translation import _


def detect(table: Table, split: Split) -> list[Finding]:
    """Findings, numbered in the order in which their repairs apply."""
    target = split.target
    read = {column.name: column for column in table.profile.columns if column.name != target.name}
    with database() as db:
        examination = Examination(target.repaired(split.open(db)), list(target.findings))
        for name, column in read.items():
            examination.take(reading.met_on_reading(examination.subject(name), column))
        examination.run(roles.prompt_injection, examination.frame.columns)
        examination.repair_cells(
            list(read),
            labels=[target.group] if target.group else [],
            undecided=[name for name, column in read.items() if column.settled_by],
            date_order=table.profile.given_date_order,
        )
        examination.take(_duplicates(split, table.profile.rows))
        examination.take(reading.unnamed_and_empty(name, table.profile.rows) for name in table.cells.empty_columns)
        _examine_columns(examination, split, read)
    return [each.model_copy(update={"id": at}) for at, each in enumerate(examination.findings, 1)]


def by_importance(findings: Iterable[Finding]) -> list[Finding]:
    severities, kinds = get_args(Severity), get_args(Kind)
    return sorted(findings, key=lambda each: (severities.index(each.severity), kinds.index(each.kind), -each.count))


def _examine_columns(examination: Examination, split: Split, read: dict[str, ColumnProfile]) -> None:
    target = split.target
    names = [name for name in examination.frame.columns if name not in (target.name, target.group)]

    def run(detector: Detector, among: Iterable[str]) -> set[str]:
        found = {name: list(detector(examination.subject(name))) for name in among}
        examination.take(finding for findings in found.values() for finding in findings)
        return {name for name, findings in found.items() if any(_drops(each) for each in findings)}

    constants = run(roles.constant, names)
    varying = [name for name in names if name not in constants]
    constants |= run(partial(roles.empty_in_training, train_rows=split.train_rows), varying)
    names = [name for name in names if name not in constants]
    keys = [name for name in names if name != target.time and not (name in read and read[name].settled_by)]
    identifiers = run(partial(roles.identifier, repeated_rows=split.repeats.count), keys)
    personal = run(roles.personal_data, [*names, *filter(None, [target.group])])
    subjects = {name: examination.subject(name) for name in names}
    leaks = list(leakage.leaks(TrainingSample(examination.frame, target.goal), subjects, identifiers, target.time))
    examination.take(leaks)
    kept = [name for name in names if name not in identifiers | personal]
    run(roles.many_labels, kept)
    run(magnitudes.outliers, kept)
    for subject, neighbour in examination.neighbours(kept):
        examination.take(magnitudes.unit_in_another_column(subject, neighbour))
    if target.task == "regression":
        advice = _("The target is never capped. Check these values at the source.")
        found = magnitudes.outliers(examination.subject(target.name))
        examination.take(each.model_copy(update={"steps": (), "advice": advice}) for each in found)
    for name, column in read.items():
        if name not in constants:
            examination.take(_gaps(examination.subject(name), column))


def _drops(finding: Finding) -> bool:
    return any(isinstance(step, DropColumns) for step in finding.steps)


def _gaps(subject: Subject, read: ColumnProfile) -> Iterator[Finding]:
    if count := read.missing - read.disguised.cells:
        yield subject.finding(
            "missing_values",
            by_share(count, subject.counts.rows, medium=0.2),
            _("No value in {cells}.", cells=subject.cells(count)),
            [None],
            count=count,
            steps=[default_step(subject.name, subject.column)],
        )


def _duplicates(split: Split, rows: int) -> Iterator[Finding]:
    exact, alike = split.repeats, split.repeats_but_for_identifiers
    repeats = exact if exact.count else alike
    if not repeats.count or (repeats.by_chance and (not exact.count or exact.count < 0.01 * rows)):
        return
    first, last = repeats.example_lines
    amount = f"{counted(repeats.count, 'row')} ({percent(repeats.count, rows)})"
    example = _("line {last} equals line {first}", last=numeral(last), first=numeral(first))
    finding = partial(Finding, kind="duplicate_rows", column=None, count=repeats.count)
    if repeats.by_chance:
        yield finding(
            severity="low",
            evidence=_(
                "{amount} equal an earlier row ({example}). With so few possible rows, chance explains that.",
                amount=amount,
                example=example,
            ),
            advice=_("Kept, as they are probably different people or events."),
        )
    elif exact.count:
        yield finding(
            severity=by_share(exact.count, rows, medium=0.01, high=0.1),
            evidence=_(
                "An earlier row is repeated exactly in {amount}: {example}. Chance does not explain that.",
                amount=amount,
                example=example,
            ),
            steps=(DropRows(where="duplicate"),),
        )
    elif alike.count >= 0.01 * rows:
        yield finding(
            severity="medium",
            evidence=_(
                "{amount} repeat an earlier row in everything but its identifier: {example} otherwise.",
                amount=amount,
                example=example,
            ),
            advice=_("Kept, and on the same side of the split. Were they entered twice?"),
        )
