"""Repairing the target, before the split that depends on it."""

from collections.abc import Iterator, Sequence

from datavet.db.column_view import ColumnView
from datavet.db.database import database
from datavet.db.frame import Frame, frame_of
from datavet.db.sql import parquet_source
from datavet.db.types import CALENDAR, NUMERIC, TEMPORAL
from datavet.errors import InputError, RepairOnOffer
from datavet.meaning.records import LABEL_KINDS, NUMBER_KINDS
from datavet.readiness.choices.records import NO_CHOICES, Choices
from datavet.readiness.findings import Finding
from datavet.readiness.opinion import Opinion
from datavet.readiness.policy import is_an_offer, steps_to_take
from datavet.readiness.rules import catalog, targets
from datavet.readiness.rules.added import take_added
from datavet.readiness.rules.examination import Examination, examination_of
from datavet.readiness.target import FEWEST_ROWS, Target, TargetSpec
from datavet.recipes.recipe import run_steps
from datavet.recipes.steps import AnyStep
from datavet.recipes.steps.base import Task
from datavet.tables.stored import Table
from datavet.text.formatting import counted, examples, numeral, shown
from datavet.text.translation import _, option

MOST_NUMERIC_CLASSES = 10
MOST_CLASSES = 1_000
FEWEST_GROUPS = 5
REGRESSION = "--task regression"
NO_OPINION = Opinion()


def repair_target(
    table: Table, request: TargetSpec, choices: Choices = NO_CHOICES, opinion: Opinion = NO_OPINION
) -> Target:
    """The target with its task, its findings, and the steps that the policy takes for them.

    `opinion` has the evaluator's repairs of the target, the group and the time that the user accepts.
    """
    request = request.resolved(table.cells)
    if not (request.horizon or request.has_related):
        request = request.model_copy(update={"as_of": None})
    time_flag = "--time"
    if request.target and request.as_of and not (request.time or request.group or request.has_test_table):
        # In a random split, the features of a training row could summarise the targets of earlier test rows.
        request, time_flag = request.model_copy(update={"time": request.as_of, "as_of": None}), "--as-of"
    if (name := request.target) is None:
        return _without_a_target(table, request, choices, opinion)
    if needed := table.profiles[name].option_needed:
        raise InputError(
            _("The target {target} can be read in two ways. Set {option}.", target=repr(name), option=needed)
        )
    kind = choices.columns[name].kind if name in choices.columns else None
    given = request.task or (
        "classification" if kind in LABEL_KINDS else "regression" if kind in NUMBER_KINDS else None
    )
    few = table.profiles[name].distinct <= MOST_NUMERIC_CLASSES
    with database() as db:
        frame = frame_of(db, parquet_source(table.file.path))
        labels = [name] if given == "classification" or (few and not given) else []
        examination = examination_of(table, frame, choices, opinion, roles={name: "target"}, labels=labels)
        time_steps = _time_steps(table, frame, request.time, choices, opinion, time_flag) if request.time else ()
        examination.target = Target(time=request.time, series=request.group, time_steps=time_steps)
        _examine_cells(examination, name)
        task = _examine_as_target(examination, name, given)
        as_of_steps = _time_steps(table, frame, request.as_of, choices, opinion, "--as-of") if request.as_of else ()
        group = None if request.time else request.group
        group_steps = _group_steps(table, frame, group, choices, opinion) if group else ()
    _check_split_columns(table, request, time_flag)
    steps = [step for finding in examination.findings for step in steps_to_take(finding)]
    return Target(
        name=name,
        task=task,
        group=group,
        group_steps=group_steps,
        time=request.time,
        series=request.group if request.time else None,
        steps=_without_repeats(steps),
        time_steps=time_steps,
        as_of=request.as_of,
        as_of_steps=as_of_steps,
        horizon=request.horizon,
        is_late=bool(request.horizon or (request.has_related and (request.time or request.as_of))),
        findings=tuple(examination.findings),
        skipped_parts=tuple(examination.skipped_parts),
        skipped_checks=tuple(examination.skipped_parts.for_size),
    )


def _examine_cells(examination: Examination, name: str) -> None:
    examination.run(catalog.AS_READ, [name])
    as_read = list(examination.findings)
    examination.run(catalog.CELLS, [name])
    seen, by_rules = examination.frame, list(examination.findings)
    take_added(examination, "target")
    if examination.frame is not seen:
        # What the rules left undone is about cells that may have changed, so they look again.
        undone = [found for found in by_rules if not any(step.repairs for step in steps_to_take(found))]
        examination.findings = [found for found in examination.findings if found in as_read or found not in undone]
        examination.run(catalog.CELLS, [name])


def _without_a_target(table: Table, request: TargetSpec, choices: Choices, opinion: Opinion) -> Target:
    if not request.time:
        return Target()
    with database() as db:
        time_steps = _time_steps(table, frame_of(db, parquet_source(table.file.path)), request.time, choices, opinion)
    return Target(time=request.time, series=request.group, time_steps=time_steps)


def _examine_as_target(examination: Examination, name: str, given: Task | None) -> Task:
    """The task. The findings that depend on it are added to the examination."""
    in_clean_table = examination.frame.columns[name]
    examination.read_as_features()
    has_more_columns = len(examination.frame.columns) > len(examination.context.as_read.columns)
    if has_more_columns and examination.column(name).view.is_numeric:
        units = next(finding for finding in examination.findings if finding.kind == "mixed_units")
        raise InputError(
            _(
                "The target {name} has units that do not convert. {evidence} Use one unit.",
                name=repr(name),
                evidence=units.evidence,
            )
        )
    try:
        task = task_for(examination.column(name).view, given)
    except InputError as error:
        if not (offers := [finding.key for finding in examination.findings if is_an_offer(finding)]):
            raise
        message = _("{error} Or take the repair on offer, with --accept {key}.", error=error, key=repr(offers[0]))
        raise RepairOnOffer(message, offers[0]) from None
    rule = targets.impossible_target if task == "regression" else targets.stray_classes
    if examination.frame.columns[name] is in_clean_table:
        examination.run([rule], [name])
    else:
        # Its repair has to wait until the clean table holds numbers too.
        found = rule(examination.column(name))
        examination.take(rule.__name__, (finding.model_copy(update={"steps": (), "advice": ""}) for finding in found))
    examination.findings = list(_asked_once(examination.findings))
    for_classes = [targets.class_imbalance] if task == "classification" else []
    examination.run([targets.missing_target, *for_classes], [name])
    return task_for(examination.column(name).view, task)


def _asked_once(findings: Sequence[Finding]) -> Iterator[Finding]:
    """A code for "missing" is only noted while an offer on impossible targets covers the same cells."""
    covered = {
        cell
        for finding in findings
        if finding.kind == "invalid_target" and is_an_offer(finding)
        for cell in finding.examples
    }
    for finding in findings:
        is_an_echo = (
            finding.kind == "disguised_missing"
            and is_an_offer(finding)
            and finding.examples
            and {*finding.examples} <= covered
        )
        yield finding.model_copy(update={"incidental": True}) if is_an_echo else finding


def _without_repeats(steps: Sequence[AnyStep]) -> tuple[AnyStep, ...]:
    return tuple(step for at, step in enumerate(steps) if step not in steps[:at])


def _repairs(examination: Examination, name: str) -> list[AnyStep]:
    """The repairs that are taken for the cells of a column on which the split rests."""
    take_added(examination, "as_read", only=name)
    examination.run(catalog.CELLS, [name])
    take_added(examination, "repaired", only=name)
    return [step for finding in examination.findings for step in steps_to_take(finding) if step.repairs]


def _group_steps(table: Table, frame: Frame, name: str, choices: Choices, opinion: Opinion) -> tuple[AnyStep, ...]:
    """The group column's repairs. Two spellings that become one subject must be on one side of the split."""
    steps = _repairs(examination_of(table, frame, choices, opinion, roles={name: "group"}, labels=[name]), name)
    return _without_repeats([step for step in steps if step.effect in ("parses", "rewrites")])


def _time_steps(
    table: Table, frame: Frame, name: str, choices: Choices, opinion: Opinion, flag: str = "--time"
) -> tuple[AnyStep, ...]:
    """The time column's repairs. To name a column as the time is to say that its dates may order the rows."""
    examination = examination_of(table, frame, choices, opinion, roles={name: "time"})
    steps = _repairs(examination, name)
    offers = [finding for finding in examination.findings if is_an_offer(finding)]
    steps += [
        step for finding in offers if finding.kind in ("date_as_text", "numeric_as_text") for step in finding.steps
    ][:1]
    taken = _without_repeats(steps)
    time = ColumnView(run_steps(frame, taken), name)
    if time.column.type not in (*CALENDAR, *NUMERIC):
        needed = table.profiles[name].option_needed
        raise InputError(
            _(
                "{flag} {name} is {type}, such as {max}. {fix}",
                flag=option(flag),
                name=repr(name),
                type=time.column.type,
                max=shown(table.profiles[name].max),
                fix=_("Set {option}.", option=needed) if needed else _("Name a column of dates or numbers."),
            )
        )
    return taken


def _check_split_columns(table: Table, request: TargetSpec, time_flag: str = "--time") -> None:
    read = table.profiles
    flag, name = (time_flag, request.time) if request.time else ("--group", request.group)
    if name and read[name].distinct < FEWEST_GROUPS:
        raise InputError(
            _(
                "{flag} {name} has {distinct}; a split needs at least {fewest_groups}. Name another column, "
                "or leave {flag} out.",
                flag=option(flag),
                name=repr(name),
                distinct=counted(read[name].distinct, "distinct value"),
                fewest_groups=FEWEST_GROUPS,
            )
        )


def task_for(view: ColumnView, given: Task | None) -> Task:
    """The task that suits a repaired target. Raises `InputError` if nothing can be learned from it."""
    counts, name = view.counts, view.name
    if counts.present < FEWEST_ROWS:
        raise InputError(
            _(
                "Too few rows: {name} has a value in {present} of {rows}, and at least {fewest_rows} are "
                "needed. Add rows, or choose another --target.",
                name=repr(name),
                present=counts.present,
                rows=counted(counts.rows, "row"),
                fewest_rows=FEWEST_ROWS,
            )
        )
    if counts.distinct == 1:
        raise InputError(
            _(
                "The target {name} has only one value, {first}. Choose another --target.",
                name=repr(name),
                first=shown(counts.first(1)[0]),
            )
        )
    if view.column.type in TEMPORAL:
        raise InputError(
            _("The target {name} holds dates or times. Predict a number, such as a duration, instead.", name=repr(name))
        )
    if given == "regression" and not view.is_numeric:
        raise InputError(
            _(
                "{option} needs numbers, but {name} holds {first}.",
                option=REGRESSION,
                name=repr(name),
                first=examples(counts.first(3), 3),
            )
        )
    few = counts.distinct <= MOST_NUMERIC_CLASSES and counts.distinct <= counts.present / 5
    is_label = not view.is_numeric or counts.distinct == 2 or (few and all(v == int(v) for v in counts.values))
    task = given or ("classification" if is_label else "regression")
    if task == "classification" and counts.distinct > min(MOST_CLASSES, counts.present / 2):
        fix = _("Use {option}.", option=REGRESSION) if view.is_numeric else _("Choose another --target.")
        raise InputError(
            _(
                "{name} has {distinct} values in {present} rows: too many classes. {fix}",
                name=repr(name),
                distinct=numeral(counts.distinct),
                present=numeral(counts.present),
                fix=fix,
            )
        )
    if task == "classification" and sorted(counts.values.values())[-2] < 3:
        raise InputError(
            _(
                "Too few rows: no class of {name} but {first} has three. Add rows of the others.",
                name=repr(name),
                first=shown(counts.first(1)[0]),
            )
        )
    return task
