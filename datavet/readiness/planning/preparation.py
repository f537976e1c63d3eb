"""Carrying out a plan: the clean table, the training and test files, and the recipe."""

from collections.abc import Iterator
from functools import partial

from datavet.db.database import Database, database
from datavet.db.frame import PART, Frame, frame_of, lineage, open_frame
from datavet.db.sql import parquet_source
from datavet.readiness.evaluation import Evaluation
from datavet.readiness.planning.change_list import ChangeList, write_change_list
from datavet.readiness.planning.outcomes import Outcome, judge_findings
from datavet.readiness.planning.plan import Plan
from datavet.readiness.planning.step_runner import StepRunner
from datavet.readiness.split import Split
from datavet.recipes.changes import Change
from datavet.recipes.recipe import Recipe, read_recipe, recipe_text, run_steps
from datavet.recipes.steps import FollowDependency
from datavet.recipes.steps.numeric import offset_columns
from datavet.records import Record
from datavet.storage.blobs import Blob, store_text
from datavet.system.progress import advance, part
from datavet.tables.stored import Table, Written, store_csv, store_query

PARTS = 4
"""The plan's steps, the default steps, writing the tables, and listing the changes."""


class StepRecord(Record):
    op: str
    columns: tuple[str, ...]
    origins: tuple[str, ...]
    repairs: bool
    finding: int | None
    description: str
    change: Change


class PreparedTables(Record):
    files: dict[str, Blob]
    """By their names in the run folder."""
    parts: Blob
    """The hidden columns of the clean table, row for row."""
    origins: dict[str, str]
    """The file's column behind each column of the clean table."""
    used: tuple[str, ...]
    """The columns of the clean table from which features are made. With no target, all that do not name rows."""
    steps: tuple[StepRecord, ...]
    outcomes: dict[int, Outcome]
    rows: dict[str, int]
    features: int
    changes: ChangeList
    skipped_parts: tuple[str, ...]

    def recipe(self) -> Recipe:
        return read_recipe(self.files["recipe.json"].path)

    def open_clean(self, db: Database) -> Frame:
        """The clean table with its hidden columns."""
        return open_frame(db, self.files["clean.parquet"].path, self.parts.path)

    def read_as_features(self, clean: Frame) -> Frame:
        """The clean table, with the text that the features take for numbers or dates parsed."""
        return run_steps(clean, (step for step in self.recipe().steps if step.parses_for_features))


def prepare(table: Table, split: Split, evaluation: Evaluation, plan: Plan) -> PreparedTables:
    with database() as db:
        runner = StepRunner(db, split)
        with part(1, PARTS):
            for at, step in enumerate(plan.steps):
                advance(at, len(plan.steps))
                runner.add_where_possible([step])
        advance(1, PARTS)
        skipped_parts = runner.complete(evaluation.meanings)
        advance(2, PARTS)
        recipe, clean = recipe_of(table, runner, plan), runner.clean
        parts = {"clean": clean, **_labelled_parts(runner, recipe)}
        written = db.side_by_side([partial(store_query, query=frame.query()) for frame in parts.values()])
        advance(3, PARTS)
        files = {f"{name}.parquet": file for name, file in zip(parts, written, strict=True)}
        files["recipe.json"] = store_text(".json", recipe_text(recipe))
        changes = write_change_list(table, runner, evaluation.findings, evaluation.masked)
        files["changes.parquet"] = changes.file
        return PreparedTables(
            files=files,
            parts=store_query(db, clean.only([]).query(hidden=True)),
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
            changes=changes,
            skipped_parts=tuple(skipped_parts),
        )


def recipe_of(table: Table, runner: StepRunner, plan: Plan) -> Recipe:
    target, cells = runner.target, table.cells
    features = {name: column for name, column in runner.frame.columns.items() if name != target.name}
    needed = set(lineage(features.values()))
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
    )


def _labelled_parts(runner: StepRunner, recipe: Recipe) -> dict[str, Frame]:
    """The features and the target of the training rows, and of the test rows."""
    if not recipe.target:
        return {}
    y = runner.frame.columns[recipe.target]
    labelled = runner.frame.only([*recipe.features, recipe.target]).where(f"{y} IS NOT NULL", y)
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
    for before, applied in zip([runner.start, *(each.after for each in runner.applied)], runner.applied, strict=False):
        if isinstance(applied.step, FollowDependency):
            old, new = before.columns[applied.step.column], applied.after.columns[applied.step.column]
            yield applied.step.column, round(before.count(f"{old} <> {new}", old, new) / before.size, 6)
