"""Checking one later table against a run's contract, with no server."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from datavet.db.database import database
from datavet.recipes.contract.alarms import Alarm, Report
from datavet.recipes.contract.counting import count_part
from datavet.recipes.contract.counts import Counts
from datavet.recipes.contract.judging import judge
from datavet.recipes.contract.merging import merged
from datavet.recipes.later_table import later_table
from datavet.recipes.recipe import Recipe
from datavet.recipes.suite.expectations import Expectation
from datavet.recipes.suite.run_suite import Check, run_expectations
from datavet.recipes.suite.whole_table import columns_named
from datavet.recipes.user_checks import WholeTable, rule_alarms, whole_table
from datavet.storage.blobs import Blob
from datavet.tables.options import ReadOptions
from datavet.tables.stored import Input

MOVEMENTS = ("higher", "lower", "rarer", "commoner", "strays")
"""The checks of a released suite that are about a column's distribution."""


def check_table(recipe: Recipe, suite: Sequence[Expectation] | None, source: Input, options: ReadOptions) -> Report:
    """Return the verdict on a table. `suite` is the run's `suite.json`, if that is at hand."""
    with database() as db:
        later = later_table(db, recipe, source, options)
        return verdict(recipe, suite, merged(recipe, [count_part(recipe, later)]), whole_table(later))[0]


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
    report = judge(recipe, counts, [*waived(recipe, suite), *recipe.user.ignore], further)
    return report, (counted,) if counted else (), checks


def own_expectations(recipe: Recipe, suite: Sequence[Expectation] | None) -> list[Expectation]:
    """Those that the contract does not judge by itself: what the user added or edited, and all of a released suite."""
    return list(suite or ())


def waived(recipe: Recipe, suite: Sequence[Expectation] | None) -> Collection[str]:
    """The keys of the alarms whose expectation the user has edited or deleted in the suite."""
    return ()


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
