"""What the user wants predicted."""

from datavet.db.frame import Frame
from datavet.errors import InputError
from datavet.meaning.records import Role
from datavet.readiness.findings import Finding
from datavet.readiness.horizon import parse_horizon
from datavet.recipes.recipe import run_steps
from datavet.recipes.steps import AnyStep
from datavet.recipes.steps.base import NO_GOAL, Goal, Task
from datavet.records import Record
from datavet.skipped_parts import SkippedCheck
from datavet.tables.cells import Cells
from datavet.text.translation import _, option

FEWEST_ROWS = 20


class TargetSpec(Record):
    """What the user wants predicted, and how rows relate to each other."""

    target: str | None = None
    task: Task | None = None
    group: str | None = None
    time: str | None = None
    as_of: str | None = None
    horizon: str | None = None
    has_test_table: bool = False
    has_related: bool = False

    @property
    def columns(self) -> tuple[str | None, ...]:
        return self.target, self.group, self.time, self.as_of

    def resolved(self, cells: Cells) -> "TargetSpec":
        """The request with its columns as the table names them."""
        target, group, time, as_of = (column if column is None else cells.find(column) for column in self.columns)
        if target is None:
            needless = {
                "--group": group and not time,
                "--test": self.has_test_table,
                "--task": self.task,
                "--horizon": self.horizon,
            }
            if flag := next((flag for flag, given in needless.items() if given), None):
                raise InputError(
                    _("{needless} is for a table with something to predict. Add --target.", needless=option(flag))
                )
        elif len(cells.names) < 2:
            raise InputError(_("The table has one column only. If it should have more, set --separator."))
        elif self.has_test_table and (group or time):
            first = option("--group" if group else "--time")
            raise InputError(_("Give {first} or {second}, not both.", first=first, second=option("--test")))
        elif target in (group, time):
            raise InputError(_("{target} is the target, so it cannot also be --group or --time.", target=repr(target)))
        if as_of and as_of == target:
            raise InputError(_("{target} is the target, so it cannot also be --as-of.", target=repr(target)))
        if self.horizon:
            parse_horizon(self.horizon)
            if not (time or as_of):
                raise InputError(_("--horizon counts from each row's moment. Name its column with --time or --as-of."))
        if time and time == group:
            raise InputError(_("{name} cannot be both --group and --time.", name=repr(time)))
        return self.model_copy(update={"target": target, "group": group, "time": time, "as_of": as_of})


class Target(Record):
    """Its name and task are None for a table with nothing to predict."""

    name: str | None = None
    task: Task | None = None
    group: str | None = None
    """The column whose values each stay on one side of the split. A panel has none: see `series`."""
    time: str | None = None
    series: str | None = None
    """The group that was given together with a time. Each of its values has a series, and it stays a feature."""
    steps: tuple[AnyStep, ...] = ()
    time_steps: tuple[AnyStep, ...] = ()
    """The steps that make the time column dates or numbers, by which the split orders the rows."""
    group_steps: tuple[AnyStep, ...] = ()
    """The group column's repairs, after which the split tells its values apart."""
    as_of: str | None = None
    as_of_steps: tuple[AnyStep, ...] = ()
    horizon: str | None = None
    is_late: bool = False
    """No feature may be fitted to it, since that would use the targets of later rows."""
    findings: tuple[Finding, ...] = ()
    skipped_parts: tuple[str, ...] = ()
    skipped_checks: tuple[SkippedCheck, ...] = ()

    @property
    def goal(self) -> Goal:
        return Goal(self.name, self.task, is_late=self.is_late) if self.name and self.task else NO_GOAL

    @property
    def moment(self) -> str | None:
        """The column that says when each row's prediction is made."""
        return self.as_of or self.time

    @property
    def moment_steps(self) -> tuple[AnyStep, ...]:
        return self.as_of_steps if self.as_of else self.time_steps

    @property
    def roles(self) -> dict[str, Role]:
        named: list[tuple[str | None, Role]] = [(self.name, "target"), (self.group, "group"), (self.time, "time")]
        return {name: role for name, role in named if name}

    def repaired(self, frame: Frame) -> Frame:
        return run_steps(frame, self.steps)
