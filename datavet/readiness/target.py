"""Repairing the target, before the split that depends on it."""

from pathlib import Path

from datavet.errors import InputError
from datavet.readiness.findings import Finding, by_share
from datavet.readiness.rules.cells import Examination
from datavet.readiness.rules.reading import met_on_reading
from datavet.readiness.rules.subject import Subject
from datavet.readiness.steps import AnyStep, Goal, Task
from datavet.records import Record
from datavet.tables.db.database import database
from datavet.tables.db.frame import Frame, frame_of
from datavet.tables.db.sql import parquet_source
from datavet.tables.formats import CALENDAR, NUMERIC, TEMPORAL
from datavet.tables.names import find_column
from datavet.tables.options import ReadOptions
from datavet.tables.profile import ColumnProfile, Profile, profile_cells, typed_query
from datavet.tables.reader import read_cells
from datavet.tables.stored import Table
from datavet.text.formatting import counted, examples, numeral, shown
from datavet.text.translation import _, use_language

FEWEST_ROWS = 20
MOST_NUMERIC_CLASSES = 10
MOST_CLASSES = 1_000
FEWEST_GROUPS = 5


class Request(Record):
    """What the user wants predicted, and how rows relate to each other."""

    target: str
    task: Task | None = None
    group: str | None = None
    time: str | None = None


class Target(Record):
    name: str
    task: Task
    group: str | None
    time: str | None
    steps: tuple[AnyStep, ...]
    findings: tuple[Finding, ...]

    @property
    def goal(self) -> Goal:
        return Goal(self.name, self.task)

    def repaired(self, frame: Frame) -> Frame:
        for step in self.steps:
            frame = step.apply(frame)
        return frame


def repair_target(table: Table, request: Request) -> Target:
    with database() as db:
        return _repair(frame_of(db, parquet_source(table.file.path)), table.profile, request)


def check_request(path: Path, options: ReadOptions, request: Request) -> None:
    """Raise what the flow would raise about the file and these columns, without profiling the others."""
    with database() as db:
        cells = read_cells(db, path, options)
        names = [
            find_column(name, cells.names) for name in (request.target, request.group, request.time) if name is not None
        ]
        if len(cells.names) < 2:
            raise InputError("The table has one column only. If it should have more, set --separator.")
        profile = profile_cells(db, cells, options, only=names)
        if any(column.settled_by for column in profile.columns):
            profile = profile_cells(db, cells, options)
        db.run(f"CREATE TABLE typed AS {typed_query(db, cells, profile)}")
        _repair(frame_of(db, "typed"), profile, request)


def _repair(frame: Frame, profile: Profile, request: Request) -> Target:
    name, group, time = (
        each if each is None else frame.name(each) for each in (request.target, request.group, request.time)
    )
    assert name is not None
    read = {column.name: column for column in profile.columns}
    if group and time:
        raise InputError("Give --group or --time, not both.")
    if name in (group, time):
        raise InputError(f"{name!r} is the target, so it cannot also be --group or --time.")
    if read[name].settled_by:
        raise InputError(f"The target {name!r} can be read in two ways. Set {read[name].settled_by}.")
    _check_split_column(read[group] if group else None, read[time] if time else None)
    examination = Examination(frame)
    examination.take(met_on_reading(examination.subject(name), read[name]))
    labels = examination.subject(name).counts.distinct <= MOST_NUMERIC_CLASSES and request.task != "regression"
    examination.repair_cells([name], labels=[name] if labels or request.task == "classification" else [])
    subject = examination.subject(name)
    if len(examination.frame.columns) > len(frame.columns):
        units = next(each for each in examination.findings if each.kind == "mixed_units")
        raise InputError(f"The target {name!r} has units that do not convert. {units.evidence} Use one unit.")
    task = _check_target(subject, request.task)
    findings = [*examination.findings, *_missing(subject), *(_imbalance(subject) if task == "classification" else [])]
    steps = [step for finding in findings for step in finding.steps]
    unique = tuple(step for at, step in enumerate(steps) if step not in steps[:at])
    return Target(name=name, task=task, group=group, time=time, steps=unique, findings=tuple(findings))


def _check_split_column(group: ColumnProfile | None, time: ColumnProfile | None) -> None:
    if time and time.type not in (*CALENDAR, *NUMERIC):
        fix = f"Set {time.settled_by}." if time.settled_by else "Name a column of dates or numbers."
        raise InputError(f"--time {time.name!r} is {time.type}, such as {shown(time.max)}. {fix}")
    for flag, column in (("--group", group), ("--time", time)):
        if column and column.distinct < FEWEST_GROUPS:
            with use_language("en"):
                raise InputError(
                    f"{flag} {column.name!r} has {counted(column.distinct, 'distinct value')}; a split needs at least "
                    f"{FEWEST_GROUPS}. Name another column, or leave {flag} out."
                )


def _check_target(subject: Subject, given: Task | None) -> Task:
    counts, name = subject.counts, subject.name
    if counts.present < FEWEST_ROWS:
        with use_language("en"):
            raise InputError(
                f"Too few rows: {name!r} has a value in {counts.present} of {counted(counts.rows, 'row')}, and "
                f"at least {FEWEST_ROWS} are needed. Add rows, or choose another --target."
            )
    if counts.distinct == 1:
        raise InputError(
            f"The target {name!r} has only one value, {shown(counts.first(1)[0])}. Choose another --target."
        )
    if subject.column.type in TEMPORAL:
        raise InputError(f"The target {name!r} holds dates or times. Predict a number, such as a duration, instead.")
    if given == "regression" and not subject.is_numeric:
        with use_language("en"):
            raise InputError(f"--task regression needs numbers, but {name!r} holds {examples(counts.first(3), 3)}.")
    few = counts.distinct <= MOST_NUMERIC_CLASSES and counts.distinct <= counts.present / 5
    is_label = not subject.is_numeric or counts.distinct == 2 or (few and all(v == int(v) for v in counts.values))
    task = given or ("classification" if is_label else "regression")
    if task == "classification" and counts.distinct > min(MOST_CLASSES, counts.present / 2):
        fix = "Use --task regression." if subject.is_numeric else "Choose another --target."
        raise InputError(f"{name!r} has {counts.distinct:,} values in {counts.present:,} rows: too many classes. {fix}")
    if task == "classification" and sorted(counts.values.values())[-2] < 3:
        raise InputError(
            f"Too few rows: no class of {name!r} but {shown(counts.first(1)[0])} has three. Add rows of the others."
        )
    return task


def _missing(subject: Subject) -> list[Finding]:
    if not (count := subject.counts.missing):
        return []
    return [
        subject.finding(
            "missing_target",
            by_share(count, subject.counts.rows, medium=0.01, high=0.1),
            _("The target is missing in {cells}.", cells=subject.cells(count)),
            [None],
            count=count,
            advice=_("These rows are left out of training and testing, and stay in the clean table."),
            fixed_on_reading=True,
        )
    ]


def _imbalance(subject: Subject) -> list[Finding]:
    counts = subject.counts
    (common, most), *__, (rare, fewest) = counts.values.items()
    if most < (2.5 if counts.distinct == 2 else 4) * fewest:
        return []
    return [
        subject.finding(
            "class_imbalance",
            "medium" if most >= 9 * fewest else "low",
            _(
                "The rarest class has {rows} ({rare_share}) and the commonest {most}, so always guessing that one "
                "is right {common_share} of the time.",
                rows=counted(fewest, "row"),
                rare_share=numeral(fewest / counts.present, ".1%"),
                most=numeral(most),
                common_share=numeral(most / counts.present, ".0%"),
            ),
            [rare, common],
            count=fewest,
            advice=_("Nothing is resampled. Judge models by AUC or recall, not accuracy, and consider class weights."),
        )
    ]
