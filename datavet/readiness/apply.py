"""Preparing a later file with a recipe, and checking it against the suite."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from datavet.errors import DatavetError, InputError
from datavet.readiness.checks.expectations import Expectation
from datavet.readiness.checks.run_suite import Check, Validation, most_tolerated, run_expectations
from datavet.readiness.planning.changes import measure
from datavet.readiness.recipe import NewTable, Recipe, match_columns, read_recipe, run_steps, type_like
from datavet.readiness.steps import ParseDates, ParseNumbers
from datavet.records import Record
from datavet.storage.blobs import Blob, store
from datavet.storage.files import read_json
from datavet.tables.cells import Cells
from datavet.tables.db.column_stats import tally
from datavet.tables.db.database import database
from datavet.tables.db.export import write_csv, write_parquet
from datavet.tables.db.frame import Frame
from datavet.tables.layout.grid import lines_named
from datavet.tables.options import ReadOptions
from datavet.tables.reader import read_cells
from datavet.text.formatting import counted, examples
from datavet.text.translation import _, use_language

Suffix = Literal[".parquet", ".csv"]


class Replayed(Record):
    file: Blob
    rows: int
    notes: tuple[str, ...]
    validation: Validation


class ExpectationsBroken(DatavetError):
    def __init__(self, replayed: Replayed) -> None:
        super().__init__(replayed)
        self.replayed = replayed

    def __str__(self) -> str:
        columns = dict.fromkeys(check.column for check in self.replayed.validation.failed)
        return f"The output was written, but the file breaks the expectations for {examples(columns, 50)}."


def output_suffix(out: Path) -> Suffix:
    if out.suffix.lower() not in (".parquet", ".csv"):
        raise InputError(f"--out must end in .parquet or .csv, and {out.name!r} does not.")
    return ".csv" if out.suffix.lower() == ".csv" else ".parquet"


def recipe_files(readiness_dir: Path) -> tuple[Path, Path]:
    folder = readiness_dir.parent if readiness_dir.is_file() else readiness_dir
    recipe, suite = folder / "recipe.json", folder / "suite.json"
    read_recipe(recipe)
    read_suite(suite)
    return recipe, suite


def read_suite(path: Path) -> list[Expectation]:
    expectations = read_json(path).get("expectations")
    if not isinstance(expectations, list) or not all(
        isinstance(each, dict) and "type" in each and "column" in each.get("kwargs", {}) for each in expectations
    ):
        raise InputError(f"{path} is not a valid suite: each of its expectations needs a type and a column.")
    return expectations


def reading_options(recipe: Recipe, options: ReadOptions) -> ReadOptions:
    """The options for a later file, which has no header if the recipe's file had none."""
    is_headless = options.header_line is None and not recipe.dialect.has_header
    return options.model_copy(update={"header_line": 0}) if is_headless else options


def check_inputs(recipe: Recipe, cells: Cells, file_name: str) -> None:
    """Raise `InputError` unless every row of these cells can be prepared with the recipe."""
    if cells.ragged_lines:
        with use_language("en"):
            raise InputError(
                f"{file_name} has more cells than its header on {lines_named(cells.ragged_lines)}, so not every row "
                "can be prepared. Quote the cells that hold the separator."
            )
    if cells.next_table:
        raise InputError(
            f"Another table seems to start on line {cells.next_table} of {file_name}, so not every row can be "
            "prepared. Remove it, or if its rows are data, the empty line above them."
        )
    match_columns(recipe, cells)


def replay(recipe_file: Path, suite_file: Path, path: Path, options: ReadOptions, suffix: Suffix) -> Replayed:
    recipe = read_recipe(recipe_file)
    steps = recipe.row_keeping_steps()
    with database() as db:
        cells = read_cells(db, path, reading_options(recipe, options), recipe.dialect)
        check_inputs(recipe, cells, path.name)
        table = type_like(db, recipe, cells, options)
        has_target = recipe.target in table.present
        checks = list(_reading_checks(recipe, table))
        clean = table.frame
        needed = (*recipe.required, recipe.target)
        for step in steps:
            is_parsing = isinstance(step, ParseNumbers | ParseDates)
            if is_parsing and (name := step.inputs()[0]) in clean.columns and clean.columns[name].origin in needed:
                checks.append(_parsing_check(clean, step.apply(clean), name, recipe.unparsed.get(name, 0)))
            clean = step.apply(clean) if step.repairs else clean
        clean = clean.stored()
        expectations = [
            each for each in read_suite(suite_file) if has_target or each["kwargs"]["column"] != recipe.target
        ]
        checks += run_expectations(clean, expectations)
        prepared = run_steps(clean, (each for each in steps if not each.repairs))
        query = prepared.only([*recipe.features, *([recipe.target] if has_target else [])]).query()
        write = write_csv if suffix == ".csv" else write_parquet
        extra = (
            [_("Ignored columns that the recipe does not know: {examples}.", examples=examples(table.extra, 10))]
            if table.extra
            else []
        )
        return Replayed(
            file=store(suffix, lambda out: write(db, query, out)),
            rows=clean.size,
            notes=(*table.profile.notes, *extra),
            validation=Validation(rows=clean.size, checks=tuple(checks)),
        )


def _reading_checks(recipe: Recipe, table: NewTable) -> Iterator[Check]:
    needed = {name.casefold() for name in (*recipe.required, recipe.target)}
    for column in table.profile.columns:
        if column.type != "text" and column.name.casefold() in needed:
            count = column.unreadable.cells
            yield Check(
                column=column.name,
                check="parses",
                success=not count,
                rows=table.profile.rows,
                unexpected=count,
                message=_(
                    "{cells} no longer parse as {type}, and were taken as missing.",
                    cells=counted(count, "cell"),
                    type=column.type,
                ),
                examples=column.unreadable.examples,
            )


def _parsing_check(before: Frame, after: Frame, name: str, usual_share: float) -> Check:
    old, new = before.columns[name], after.columns[name]
    lost = measure(before, after, (name,)).turned_null
    rows = before.count(f"{old} IS NOT NULL", old)
    return Check(
        column=name,
        check="parses",
        success=lost <= most_tolerated(rows, min(1, 2 * usual_share + 0.002)),
        rows=rows,
        unexpected=lost,
        message=_("{cells} no longer parse, and were taken as missing.", cells=counted(lost, "cell")),
        examples=tally(before, old, f"{old} IS NOT NULL AND {new} IS NULL", new)[1] if lost else (),
    )
