"""Checking one later table against a run's contract, with no server."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

from datavet.db.database import database
from datavet.errors import InputError
from datavet.recipes.contract.alarms import Alarm, Report
from datavet.recipes.contract.counting import count_part
from datavet.recipes.contract.counts import Counts, PartCounts
from datavet.recipes.contract.judging import judge
from datavet.recipes.contract.merging import merged
from datavet.recipes.later_related import check_suits_parts
from datavet.recipes.later_table import later_table, reading_options
from datavet.recipes.recipe import Recipe
from datavet.recipes.related_tables import RelatedFiles
from datavet.recipes.suite.expectations import Expectation, expectations_of
from datavet.recipes.suite.run_suite import Check, run_expectations
from datavet.recipes.suite.suite_file import read_suite
from datavet.recipes.suite.whole_table import columns_named
from datavet.recipes.user_checks import (
    KeptColumns,
    WholeTable,
    idle_entries,
    kept_columns,
    put_together,
    rule_alarms,
    whole_table,
)
from datavet.storage.blobs import Blob, blobs_kept_in
from datavet.storage.scratch import remove_abandoned, scratch_folder
from datavet.system.paths import typed_path
from datavet.tables.databases.address import Location
from datavet.tables.folders import parts_in, read_part
from datavet.tables.options import ReadOptions
from datavet.tables.stored import Input, read_input
from datavet.text.translation import _

MOVEMENTS = ("higher", "lower", "rarer", "commoner", "strays")
"""The checks of a released suite that are about a column's distribution."""


@contextmanager
def temporary_blobs() -> Iterator[None]:
    """Within this, a check leaves no copy of a cell behind."""
    remove_abandoned()
    with scratch_folder() as folder, blobs_kept_in(folder):
        yield


def suite_beside(recipe_path: str | PathLike[str]) -> list[Expectation] | None:
    """Return the suite of the run whose folder or `recipe.json` this is, if it is there."""
    path = typed_path(recipe_path)
    suite = path / "suite.json" if path.is_dir() else path.with_name("suite.json")
    return read_suite(suite) if suite.is_file() and (path.is_dir() or path.name == "recipe.json") else None


def check_location(
    recipe: Recipe, suite: Sequence[Expectation] | None, location: Location, options: ReadOptions, related: RelatedFiles
) -> Report:
    """Return the verdict on a file, a database's table or a folder of parts."""
    reading = reading_options(recipe, options)
    if not isinstance(location, Path) or not location.is_dir():
        return check_table(recipe, suite, read_input(location, reading, recipe.dialect), options, related)
    _check_has_terms(recipe, suite)
    check_suits_parts(recipe)
    own, kept = own_expectations(recipe, suite), list[KeptColumns]()

    def counts_of_parts() -> Iterator[PartCounts]:
        for part in parts_in(location):
            if source := read_part(part, reading, recipe.dialect):
                with database() as db:
                    try:
                        later = later_table(db, recipe, source, options, related)
                    except InputError as error:
                        raise InputError(f"{part.name}: {error}") from None
                    kept.append(kept_columns(recipe, own, later))
                    counts = count_part(recipe, later)
                yield counts

    if not (whole := merged(recipe, counts_of_parts())).rows:
        raise InputError(_("No file in {path} has any rows.", path=location))
    with database() as db:
        return verdict(recipe, suite, whole, put_together(db, kept))[0]


def check_table(
    recipe: Recipe, suite: Sequence[Expectation] | None, source: Input, options: ReadOptions, related: RelatedFiles
) -> Report:
    """Return the verdict on a table. `suite` is the run's `suite.json`, if that is at hand."""
    _check_has_terms(recipe, suite)
    with database() as db:
        later = later_table(db, recipe, source, options, related)
        return verdict(recipe, suite, merged(recipe, [count_part(recipe, later)]), whole_table(later))[0]


def _check_has_terms(recipe: Recipe, suite: Sequence[Expectation] | None) -> None:
    if not recipe.contract and suite is None:
        raise InputError(
            _(
                "This recipe has no contract, since a Preparer or an earlier datavet made it. Load it from a run "
                "folder that has its suite.json, or run readiness again."
            )
        )


def verdict(
    recipe: Recipe,
    suite: Sequence[Expectation] | None,
    counts: Counts,
    table: WholeTable,
    further: Iterable[Alarm] = (),
) -> tuple[Report, tuple[Blob, ...], list[Check]]:
    """Return the report of `check` and `apply`, the suite's counts, which `confirm` takes, and the suite's checks."""
    due = [entry for entry in own_expectations(recipe, suite) if table.absent.isdisjoint(columns_named(entry))]
    checks, counted = run_expectations(table.clean, due) if due else ([], None)
    further = [*further, *rule_alarms(recipe, table), *suite_alarms(recipe, checks, table)]
    counts = counts.model_copy(update={"notes": (*counts.notes, *idle_entries(recipe, table))})
    report = judge(recipe, counts, [*waived(recipe, suite), *recipe.user.ignore], further)
    return report, (counted,) if counted else (), checks


def own_expectations(recipe: Recipe, suite: Sequence[Expectation] | None) -> list[Expectation]:
    """Those that the contract does not judge by itself: what the user added or edited, and all of a released suite."""
    learned = expectations_of(recipe.contract)
    return [entry for entry in suite or () if not _is_among(entry, learned)]


def waived(recipe: Recipe, suite: Sequence[Expectation] | None) -> Collection[str]:
    """The keys of the alarms whose expectation the user has edited or deleted in the suite."""
    if suite is None:
        return ()
    return {entry["meta"]["alarm"] for entry in expectations_of(recipe.contract) if not _is_among(entry, suite)}


def _is_among(entry: Expectation, others: Sequence[Expectation]) -> bool:
    return any(entry["kwargs"] == other["kwargs"] and entry["type"] == other["type"] for other in others)


def suite_alarms(recipe: Recipe, checks: Iterable[Check], table: WholeTable) -> Iterator[Alarm]:
    """Yield an alarm for each failed check of `own_expectations`."""
    for check in checks:
        if not check.success:
            has_moved = check.check in MOVEMENTS
            yield Alarm(
                kind="drift" if has_moved else "expectation",
                column=check.column or None,
                level="drifted" if has_moved else "broken",
                evidence=check.explained(),
                rows=check.unexpected,
                examples=table.examples(
                    recipe, check.lines, columns_named(check.expectation) if check.expectation else ()
                ),
            )
