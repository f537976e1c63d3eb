"""What the user wants predicted."""

from datavet.db.frame import Frame
from datavet.errors import InputError
from datavet.meaning.records import Role
from datavet.readiness.findings import Finding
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
    has_test_table: bool = False

    @property
    def columns(self) -> tuple[str | None, ...]:
        return self.target, self.group, self.time

    def resolved(self, cells: Cells) -> "TargetSpec":
        """The request with its columns as the table names them."""
        target, group, time = (column if column is None else cells.find(column) for column in self.columns)
        if target is None:
            needless = {"--group": group and not time, "--test": self.has_test_table, "--task": self.task}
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
        if time and time == group:
            raise InputError(_("{name} cannot be both --group and --time.", name=repr(time)))
        return self.model_copy(update={"target": target, "group": group, "time": time})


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
    findings: tuple[Finding, ...] = ()
    skipped_parts: tuple[str, ...] = ()
    skipped_checks: tuple[SkippedCheck, ...] = ()

    @property
    def goal(self) -> Goal:
        return Goal(self.name, self.task) if self.name and self.task else NO_GOAL

    @property
    def roles(self) -> dict[str, Role]:
        named: list[tuple[str | None, Role]] = [(self.name, "target"), (self.group, "group"), (self.time, "time")]
        return {name: role for name, role in named if name}

    def repaired(self, frame: Frame) -> Frame:
        return run_steps(frame, self.steps)
