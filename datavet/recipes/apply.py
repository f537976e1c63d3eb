"""Preparing a later file with a recipe, and checking it against the suite."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from datavet.db.column_stats import tally
from datavet.db.database import Database, database
from datavet.db.frame import Frame
from datavet.errors import DatavetError, InputError
from datavet.recipes.changes import measure
from datavet.recipes.headers import renamed_input
from datavet.recipes.later import TypedTable, type_like
from datavet.recipes.later_rows import later_rows
from datavet.recipes.later_table import check_inputs
from datavet.recipes.recipe import Recipe, read_recipe, run_steps
from datavet.recipes.steps import FollowDependency
from datavet.recipes.suite.confirmation import Confirmation
from datavet.recipes.suite.expectations import Expectation, most_tolerated
from datavet.recipes.suite.run_suite import Check, Validation, run_expectations
from datavet.recipes.suite.suite_file import read_suite
from datavet.recipes.suite.whole_table import columns_named
from datavet.records import Record
from datavet.storage.blobs import Blob
from datavet.system.progress import part
from datavet.tables.options import ReadOptions
from datavet.tables.stored import Input, Written, store_csv, store_query
from datavet.text.formatting import counted, examples
from datavet.text.translation import _

Suffix = Literal[".parquet", ".csv"]
SAMPLED_ROWS = 5_000


class Replayed(Record):
    file: Blob
    rows: int
    notes: tuple[str, ...]
    validation: Validation
    sample: Blob | None = None
    """Some rows in their clean form, to set beside those of the run."""
    counts: tuple[Blob, ...] = ()
    """What SQL counted, for `confirm`."""

    def confirmed_by(self, confirmation: Confirmation) -> Self:
        """This result, in which each disagreement with Great Expectations is a failed check."""
        checks = (*self.validation.checks, *confirmation.disagreements)
        validation = self.validation.model_copy(update={"checks": checks})
        return self.model_copy(update={"validation": validation, "notes": (*self.notes, *confirmation.skipped_parts)})


class ExpectationsBroken(DatavetError):
    def __init__(self, replayed: Replayed) -> None:
        super().__init__(replayed)
        self.replayed = replayed

    def __repr__(self) -> str:
        """Prefect logs this, and the usual one would hold every check's example cells."""
        return f"{type(self).__name__}({str(self)!r})"

    def __str__(self) -> str:
        columns = dict.fromkeys(check.column for check in self.replayed.validation.failed)
        return _(
            "The output was written, but the file breaks the expectations for {names}.", names=examples(columns, 50)
        )


def output_suffix(out: Path) -> Suffix:
    if out.suffix.lower() not in (".parquet", ".csv"):
        raise InputError(_("--out must end in .parquet or .csv, and {name} does not.", name=repr(out.name)))
    return ".csv" if out.suffix.lower() == ".csv" else ".parquet"


def recipe_files(readiness_dir: Path) -> tuple[Path, Path]:
    folder = readiness_dir.parent if readiness_dir.is_file() else readiness_dir
    recipe, suite = folder / "recipe.json", folder / "suite.json"
    read_recipe(recipe)
    read_suite(suite)
    return recipe, suite


@dataclass(frozen=True)
class LaterTable:
    """Every row of a later table, taken through a recipe."""

    clean: Frame
    output: Frame
    checks: list[Check]
    counts: Blob
    notes: tuple[str, ...]
    extra: tuple[str, ...]


def later_table(
    db: Database, recipe: Recipe, suite: Sequence[Expectation], source: Input, options: ReadOptions
) -> LaterTable:
    check_inputs(recipe, source.text.cells, source.name)
    source = renamed_input(source, recipe.user.rename)
    cells = later_rows(recipe.layout, source).text.open(db).known_as(list(recipe.columns))
    with part(1, 2):
        table, steps = type_like(db, recipe, cells, options), recipe.row_keeping_steps()
    target = [name for name in [recipe.target] if name and name in table.present]
    checks = list(_reading_checks(recipe, table))
    clean, needed = table.frame, (*recipe.required, recipe.target)
    for step in steps:
        is_parsing = step.effect == "parses"
        if is_parsing and (name := step.inputs()[0]) in clean.columns and clean.columns[name].origin in needed:
            checks.append(_parsing_check(clean, step.apply(clean), name, recipe.unparsed.get(name, 0)))
        if isinstance(step, FollowDependency):
            checks.append(_vote_check(clean, step.apply(clean), step.column, recipe.overruled.get(step.column, 0)))
        clean = step.apply(clean) if step.repairs else clean
    clean = clean.stored()
    due = [expectation for expectation in suite if target or recipe.target not in columns_named(expectation)]
    with part(2, 2):
        expected, counts = run_expectations(clean, due)
    output = run_steps(clean, (other for other in steps if not other.repairs)).only([*recipe.features, *target])
    return LaterTable(clean, output, checks + expected, counts, table.profile.notes, table.extra)


def replay(recipe_file: Path, suite_file: Path, source: Input, options: ReadOptions, suffix: Suffix) -> Replayed:
    with database() as db:
        later = later_table(db, read_recipe(recipe_file), read_suite(suite_file), source, options)
        query = later.output.query()
        written = store_csv(db, query, _("the output")) if suffix == ".csv" else Written(file=store_query(db, query))
        ignored = _("Ignored columns that the recipe does not know: {examples}.", examples=examples(later.extra, 10))
        return Replayed(
            file=written.file,
            rows=later.clean.size,
            notes=(*later.notes, *written.notes, *([ignored] if later.extra else [])),
            validation=Validation(rows=later.clean.size, checks=tuple(later.checks)),
            sample=store_query(db, later.clean.sample(SAMPLED_ROWS).query()),
            counts=(later.counts,),
        )


def _reading_checks(recipe: Recipe, table: TypedTable) -> Iterator[Check]:
    needed = {name.casefold() for name in (*recipe.required, recipe.target) if name}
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


def _vote_check(before: Frame, after: Frame, name: str, usual_share: float) -> Check:
    """The repair would hide a true change, such as a new price list, from every other check."""
    old, new = before.columns[name], after.columns[name]
    count, cells = tally(before, old, f"{old} <> {new}", new)
    return Check(
        column=name,
        check="dependency",
        success=count <= most_tolerated(before.size, min(1, 2 * usual_share + 0.002)),
        rows=before.size,
        unexpected=count,
        message=_("The training rows' vote replaced {cells}.", cells=counted(count, "cell")),
        examples=cells,
    )
