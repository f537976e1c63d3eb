"""Carrying out a plan: the clean table, the training and test files, and the recipe."""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial

from datavet.db.database import Database, database
from datavet.db.frame import PART, Frame, frame_of, lineage, open_frame
from datavet.db.names import LINE
from datavet.db.sql import parquet_source
from datavet.meaning.records import Meaning
from datavet.readiness.context_plan import ContextPlan
from datavet.readiness.evaluation import Evaluation
from datavet.readiness.planning.change_list import ChangeList, write_change_list
from datavet.readiness.planning.outcomes import Outcome, judge_findings
from datavet.readiness.planning.plan import Plan
from datavet.readiness.planning.step_runner import StepRunner
from datavet.readiness.split import Split
from datavet.recipes.changes import Change
from datavet.recipes.recipe import Recipe, read_recipe, recipe_text, run_steps
from datavet.recipes.steps import AnyStep, FollowDependency
from datavet.recipes.steps.numeric import offset_columns
from datavet.recipes.user_rules import UserRules
from datavet.records import Record
from datavet.storage.blobs import Blob, store_text
from datavet.system.progress import advance, part
from datavet.tables.stored import Table, Written, store_csv, store_query


class StepRecord(Record):
    op: str
    columns: tuple[str, ...]
    origins: tuple[str, ...]
    repairs: bool
    finding: int | None
    description: str
    change: Change


class CleanTable(Record):
    file: Blob
    parts: Blob
    """The line and the part of each row."""
    changes: ChangeList
    repaired: tuple[str, ...]
    """The file's columns in which a step or the reading changed a cell."""


class FittedSteps(Record):
    recipe_file: Blob
    """`recipe.json`, as yet without a contract."""
    source: Blob
    """The split table, to which the recipe's steps apply."""
    origins: dict[str, str]
    """The file's column behind each column of the clean table."""
    used: tuple[str, ...]
    """The columns of the clean table from which features are made. With no target, all that do not name rows."""
    steps: tuple[StepRecord, ...]
    outcomes: dict[int, Outcome]
    rows: dict[str, int]
    features: int
    skipped_parts: tuple[str, ...]
    context: ContextPlan | None = None


class PreparedTables(FittedSteps):
    clean: CleanTable

    @property
    def files(self) -> dict[str, Blob]:
        """The clean table, the list of changes and the recipe, by their names in the run folder."""
        return {
            "clean.parquet": self.clean.file,
            "changes.parquet": self.clean.changes.file,
            "recipe.json": self.recipe_file,
        }

    @property
    def used_origins(self) -> set[str]:
        """The file's columns behind those that are `used`."""
        return {self.origins[name] for name in self.used}

    def recipe(self) -> Recipe:
        return self._recipe

    @cached_property
    def _recipe(self) -> Recipe:
        """Each later stage asks for it, and a wide table's is slow to read."""
        return read_recipe(self.recipe_file.path)

    def open_clean(self, db: Database) -> Frame:
        """The clean table with its hidden columns."""
        repairs = (step for step in self.recipe().steps if step.repairs)
        clean = run_steps(open_frame(db, self.source.path), repairs)
        return clean if clean.is_long and not clean.filters else clean.stored()

    def open_with_context(self, db: Database) -> Frame:
        """The table from which the features are made."""
        repairs = (step for step in self.recipe().steps if step.repairs)
        frame = run_steps(open_frame(db, self.source.path), repairs)
        frame = self.context.added_to(frame) if self.context else frame
        return frame if frame.is_long and not frame.filters else frame.stored()

    def read_as_features(self, clean: Frame) -> Frame:
        """The clean table, with the text that the features take for numbers or dates parsed."""
        return run_steps(clean, (step for step in self.recipe().steps if step.parses_for_features))


def write_clean(table: Table, split: Split, evaluation: Evaluation, plan: Plan) -> CleanTable:
    """The table with the plan's repairs, and the list of their changes."""
    with database() as db:
        with part(1, 2):
            runner = _run(db, split, [step for step in plan.steps if step.repairs])
        advance(1, 2)
        changes = write_change_list(table, runner, evaluation.findings, evaluation.masked)
        changed = (name for applied in runner.applied if applied.change.cells_changed for name in applied.origins)
        return CleanTable(
            file=store_query(db, runner.clean.query()),
            parts=store_query(db, f"SELECT {LINE}, {PART} FROM {runner.clean.rows(PART)}"),
            changes=changes,
            repaired=tuple(dict.fromkeys([*changed, *changes.columns])),
        )


def write_features(
    split: Split, meanings: tuple[Meaning, ...], steps: tuple[AnyStep, ...], context: ContextPlan | None
) -> dict[str, Blob]:
    """`train.parquet` and `test.parquet`. The recipe cannot give them, since it keeps no cross-fitted values."""
    with database() as db:
        with part(1, 2):
            runner = _run(db, split, steps)
            runner.complete(meanings, context)
        advance(1, 2)
        parts = _labelled_parts(runner, are_written=True)
        written = db.side_by_side([partial(store_query, db, frame.query()) for frame in parts.values()])
    return {f"{name}.parquet": file for name, file in zip(parts, written, strict=True)}


def _run(db: Database, split: Split, steps: Sequence[AnyStep]) -> StepRunner:
    runner = StepRunner(db, split)
    after_repairs = max((at for at, step in enumerate(steps, 1) if step.repairs), default=0)
    for at, step in enumerate(steps):
        advance(at, len(steps))
        if at == after_repairs:
            runner.fit_ahead(steps[at:])
        runner.add_where_possible([step])
    return runner


def prepare(table: Table, split: Split, evaluation: Evaluation, plan: Plan) -> FittedSteps:
    """The recipe, with every step fitted, and what it makes of each finding."""
    with database() as db:
        with part(1, 2):
            runner = _run(db, split, plan.steps)
        with part(2, 2):
            skipped_parts = runner.complete(evaluation.meanings, evaluation.context)
        recipe, clean = recipe_of(table, runner, plan, evaluation.user_rules, evaluation.context), runner.clean
        parts = {"clean": clean, **_labelled_parts(runner)}
        return FittedSteps(
            recipe_file=store_text(".json", recipe_text(recipe)),
            source=split.file,
            origins={name: column.origin for name, column in clean.columns.items()},
            used=_used(runner, recipe, evaluation),
            steps=tuple(
                StepRecord(
                    op=applied.step.op,
                    columns=applied.step.inputs(),
                    origins=applied.origins,
                    repairs=applied.step.repairs,
                    finding=applied.step.finding,
                    description=applied.step.describe(),
                    change=applied.change,
                )
                for applied in runner.applied
            ),
            outcomes=judge_findings(runner, evaluation, plan),
            rows={name: frame.count() for name, frame in parts.items()},
            features=len(recipe.features) if split.makes_features else 0,
            skipped_parts=tuple(skipped_parts),
            context=evaluation.context,
        )


def recipe_of(
    table: Table, runner: StepRunner, plan: Plan, user: UserRules, planned: ContextPlan | None = None
) -> Recipe:
    target, cells = runner.target, table.cells
    features = {name: column for name, column in runner.frame.columns.items() if name != target.name}
    context = planned.context if planned else None
    read = (
        [runner.clean.columns[name] for name in context.base_columns() if name not in context.late] if context else []
    )
    needed = set(lineage([*features.values(), *read]))
    return Recipe(
        target=target.name,
        task=target.task,
        decided_by=plan.decided_by,
        dialect=cells.dialect,
        columns={column.name: column.format for column in table.profile.columns},
        headers={name: header for name, header in zip(cells.names, cells.headers, strict=False) if name != header},
        required=tuple(name for name, column in runner.start.columns.items() if column in needed),
        steps=tuple(applied.step for applied in runner.applied),
        features=tuple(features),
        unparsed=_unparsed_shares(runner),
        overruled=dict(_overruled_shares(runner)),
        layout=cells.layout,
        context=context,
        related=planned.recipes if planned else {},
        target_is_late=target.is_late,
        user=user,
    )


def _labelled_parts(runner: StepRunner, are_written: bool = False) -> dict[str, Frame]:
    """The features and the target of the training rows, and of the test rows."""
    if not (target := runner.target.name):
        return {}
    y, features = runner.frame.columns[target], (name for name in runner.frame.columns if name != target)
    labelled = runner.frame.only([*features, target]).where(f"{y} IS NOT NULL", y)
    if are_written and not labelled.is_long:
        # Planning the features of a short table takes as long as computing them, so it is done once for both parts.
        labelled = labelled.stored()
    return {name: labelled.where(f"{PART} = '{name}'", PART) for name in ("train", "test")}


def _used(runner: StepRunner, recipe: Recipe, evaluation: Evaluation) -> tuple[str, ...]:
    offsets = offset_columns(runner.clean).values()
    if not runner.makes_features:
        unused = (
            meaning
            for meaning in evaluation.meanings
            if not (meaning.use.value if meaning.use else meaning.role.value != "identifier")
        )
        origins = {meaning.column for meaning in unused}
        return tuple(
            name
            for name, column in runner.clean.columns.items()
            if column.origin not in origins and name not in offsets
        )
    needed = set(lineage(runner.frame.columns[name] for name in recipe.features))
    return tuple(name for name, column in runner.clean.columns.items() if column in needed and name not in offsets)


def clean_csv(parquet: Blob) -> Written:
    with database() as db:
        return store_csv(db, frame_of(db, parquet_source(parquet.path)).query(), "clean.csv")


def _unparsed_shares(runner: StepRunner) -> dict[str, float]:
    shares = {}
    for applied in runner.applied:
        if applied.step.effect == "parses":
            name = applied.step.inputs()[0]
            column = applied.after.columns[name]
            parsed = applied.after.count(f"{column} IS NOT NULL", column)
            shares[name] = float(f"{applied.change.turned_null / max(1, parsed + applied.change.turned_null):.4g}")
    return shares


def _overruled_shares(runner: StepRunner) -> Iterator[tuple[str, float]]:
    for before, applied in zip(
        [runner.start, *(earlier.after for earlier in runner.applied)], runner.applied, strict=False
    ):
        if isinstance(applied.step, FollowDependency):
            old, new = before.columns[applied.step.column], applied.after.columns[applied.step.column]
            yield applied.step.column, round(before.count(f"{old} <> {new}", old, new) / before.size, 6)
