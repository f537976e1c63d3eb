"""Applying steps to a split table one at a time, with every value fitted on its training rows."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import count

import duckdb

from datavet.db.database import Database
from datavet.db.frame import Column, Frame
from datavet.db.types import NUMERIC
from datavet.errors import Refusal, suggestion
from datavet.meaning.records import Meaning
from datavet.readiness.context_plan import ContextPlan
from datavet.readiness.split import Split
from datavet.readiness.target import FEWEST_ROWS
from datavet.recipes.changes import Change, loses_most, measure
from datavet.recipes.features import remaining_steps
from datavet.recipes.steps import AnyStep, DropColumns
from datavet.skipped_parts import SkippedParts
from datavet.text.translation import _


@dataclass(frozen=True)
class AppliedStep:
    number: int
    asked: AnyStep
    step: AnyStep
    """With its fitted values."""
    after: Frame
    change: Change
    origins: tuple[str, ...]
    """The file's columns that it touched."""
    is_the_targets: bool
    """It is one of the steps on which the split rests."""


class StepRunner:
    """Repairs are kept ahead of the steps that make features, in whatever order they are added."""

    def __init__(self, db: Database, split: Split) -> None:
        self.start = split.open(db)
        self.target, self.makes_features = split.target, split.makes_features
        self.applied: list[AppliedStep] = []
        self._numbers = count(1)
        self._context: dict[str, Column] = {}
        self._context_at = -1
        """The position of the first step that sees the context's columns."""
        for step in split.target.steps:
            self.add(step)

    @property
    def frame(self) -> Frame:
        return self._before(len(self.applied))

    @property
    def clean(self) -> Frame:
        repairs = self._repairs()
        return self.applied[repairs - 1].after if repairs else self.start

    def add(self, step: AnyStep) -> AppliedStep:
        if not (step.repairs or self.makes_features):
            raise Refusal(f"{step.op} shapes features, and a table with no target gets none. Only repairs apply.")
        at = self._repairs() if step.repairs else len(self.applied)
        if isinstance(step, DropColumns) and (early := self._clean_names(step)):
            step, at = step.model_copy(update={"columns": early}), self._repairs()
        elif step.repairs and (made := set(step.inputs()) & self.frame.columns.keys() - self.clean.columns.keys()):
            raise Refusal(f"{made.pop()!r} is a feature made by a later step. Repairs apply before those.")
        new = self._apply(self._before(at), step, 0)
        later = self.applied[at:]
        if new.step.effect == "drops columns":
            later = [
                applied
                for applied in later
                if set(new.origins).isdisjoint(applied.origins) or applied.step.effect == "drops columns"
            ]
        replayed = self._replay(new.after, later)
        new = replace(new, number=next(self._numbers))
        self.applied[at:] = [new, *replayed]
        return new

    def splice(self, number: int, steps: Sequence[AnyStep], replaces: bool) -> list[AppliedStep]:
        """Put steps before the step of this number, or in its place, all at once. Later steps are fitted again."""
        at = self._place_of(number)
        later, frame, new = self.applied[at + 1 if replaces else at :], self._before(at), []
        order = [
            step.repairs for step in (*(old.step for old in self.applied[:at]), *steps, *(old.step for old in later))
        ]
        if order != sorted(order, reverse=True) or not (self.makes_features or all(order)):
            raise Refusal("Repairs run before every step that shapes only the features, so that place does not fit.")
        for step in steps:
            new.append(self._apply(frame, step, 0))
            frame = new[-1].after
        replayed = self._replay(frame, later)
        new = [replace(applied, number=next(self._numbers)) for applied in new]
        self.applied[at:] = [*new, *replayed]
        return new

    def numbered(self, number: int) -> AppliedStep:
        """The step of this number. Raises `Refusal` for one of the target's, which nothing may move."""
        return self.applied[self._place_of(number)]

    def before(self, applied: AppliedStep) -> Frame:
        return self._before([other.number for other in self.applied].index(applied.number))

    def undo(self, number: int) -> AppliedStep:
        at = self._place_of(number)
        undone = self.applied[at]
        self.applied[at:] = self._replay(self._before(at), self.applied[at + 1 :])
        return undone

    def _place_of(self, number: int) -> int:
        numbers = [applied.number for applied in self.applied]
        free = [applied.number for applied in self.applied if not applied.is_the_targets]
        if number not in free:
            reason = (
                "The split rests on that repair of the target." if number in numbers else f"There is no step {number}."
            )
            raise Refusal(f"{reason} {suggestion(str(number), map(str, free))}")
        return numbers.index(number)

    def withdraw(self, steps: Iterable[AnyStep]) -> None:
        """Undo those of these steps that were applied, and every later step on the features that came of them."""
        for step in steps:
            origins = {
                origin for applied in self.applied if applied.asked.linked(None) == step for origin in applied.origins
            }
            for applied in reversed(self.applied[self._repairs() :]):
                if not origins.isdisjoint(applied.origins) and applied.step.effect != "drops columns":
                    self.undo(applied.number)

    def add_where_possible(self, steps: Iterable[AnyStep]) -> None:
        for step in steps:
            if not self.has(step):
                with suppress(Refusal):
                    self.add(step)

    def fit_ahead(self, steps: Iterable[AnyStep]) -> None:
        """Fit those of these steps that encode a column, side by side. `add` then finds their queries done."""
        train = self.frame.training()
        train.work_ahead(partial(step.fit, train, self.target.goal) for step in steps if step.effect == "encodes")

    def has(self, step: AnyStep) -> bool:
        unlinked = step.linked(None)
        return any(
            applied.asked.inputs() == step.inputs() and applied.asked.linked(None) == unlinked
            for applied in self.applied
        )

    def complete(self, meanings: Sequence[Meaning] = (), context: ContextPlan | None = None) -> SkippedParts:
        """Make every wanted column that is left, and each of the context, a numeric feature without nulls.

        Returns the warnings.
        """
        if not self.makes_features:
            return SkippedParts()
        use = {self.target.group: False} | {meaning.column: meaning.use.value for meaning in meanings if meaning.use}
        unwanted = {column.origin for column in self.frame.columns.values() if not use.get(column.origin, True)}
        if names := tuple(name for name, column in self.clean.columns.items() if column.origin in unwanted):
            self.add(DropColumns(columns=names))
        if context:
            joined = context.added_to(clean := self.clean).columns
            self._context = {name: column for name, column in joined.items() if name not in clean.columns}
            self._context_at = len(self.applied)
        skipped_parts = SkippedParts()
        while remaining := remaining_steps(self.frame, self.target.name, meanings):
            self.fit_ahead(remaining)
            for step in remaining:
                warned = len(skipped_parts)
                with skipped_parts.on_error(_("Making features of {name}", name=repr(step.inputs()[0]))):
                    self.add(step)
                if len(skipped_parts) > warned:
                    self._drop_features(step.inputs())
        if context and (superseded := tuple(name for name in context.superseded if name in self.frame.columns)):
            self._drop_features(superseded)
        return skipped_parts

    def _drop_features(self, names: tuple[str, ...]) -> None:
        self.applied.append(self._apply(self.frame, DropColumns(columns=names), next(self._numbers)))

    def _repairs(self) -> int:
        return next((at for at, applied in enumerate(self.applied) if not applied.step.repairs), len(self.applied))

    def _before(self, position: int) -> Frame:
        frame = self.applied[position - 1].after if position else self.start
        return replace(frame, columns={**frame.columns, **self._context}) if position == self._context_at else frame

    def _clean_names(self, step: DropColumns) -> tuple[str, ...]:
        """The clean table's names for the columns of a drop that has to go before the steps that encode them."""
        clean = self.clean
        if not any(not applied.step.repairs and applied.step.effect != "drops columns" for applied in self.applied):
            return ()
        with suppress(Refusal):
            return tuple(map(clean.name, step.columns))
        return ()

    def _replay(self, frame: Frame, later: list[AppliedStep]) -> list[AppliedStep]:
        replayed = []
        for applied in later:
            try:
                replayed.append(self._apply(frame, applied.asked, applied.number))
            except Refusal as error:
                raise Refusal(
                    f"Step {applied.number} ({applied.step.op}) would no longer work: {error} Undo it first."
                ) from None
            frame = replayed[-1].after
        return replayed

    def _apply(self, frame: Frame, asked: AnyStep, number: int) -> AppliedStep:
        asked = asked.with_names_of(frame)
        names = asked.inputs()
        is_the_targets = asked in self.target.steps
        if (
            self.target.name in names
            and not is_the_targets
            and (not asked.repairs or asked.effect in ("adds", "renames"))
        ):
            raise Refusal(
                f"{self.target.name!r} is the target. It keeps its name and values, and no feature may use it."
            )
        try:
            step = asked.fit(frame.training(), self.target.goal)
            after = step.apply(frame)
            change = measure(frame, after, names)
        except (duckdb.InvalidInputException, duckdb.BinderException, duckdb.DataError) as error:
            why = str(error).splitlines()[0][:200] if frame.db.settings.send_values else type(error).__name__
            raise Refusal(f"{asked.op} cannot be computed: {why}") from None
        self._check(frame, after, step, change)
        return AppliedStep(
            number, asked, step, after, change, tuple(frame.columns[name].origin for name in names), is_the_targets
        )

    def _check(self, before: Frame, after: Frame, step: AnyStep, change: Change) -> None:
        if step.effect == "parses" and change.turned_null and loses_most(step, before):
            raise Refusal(f"That would turn {change.turned_null:,} cells, most of {step.inputs()[0]!r}, into nulls.")
        if step.effect == "drops rows" and not after.count():
            raise Refusal("That would leave no row.")
        if self.target.name and (
            step.effect == "drops rows" or (self.target.name in step.inputs() and step not in self.target.steps)
        ):
            target = after.columns[self.target.name]
            rows, values = after.db.row(
                f"SELECT count({target}), count(DISTINCT {target}) FROM {after.training().rows(target)}"
            )
            was_numeric = before.columns[self.target.name].type in NUMERIC
            lost_its_type = self.target.task == "regression" and was_numeric and target.type not in NUMERIC
            if rows < FEWEST_ROWS / 2 or values < 2 or lost_its_type:
                raise Refusal(f"That would leave {rows} training rows, with {values} target values: nothing to learn.")
