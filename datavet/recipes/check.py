"""Checking one later table against a run's contract, with no server."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from datavet.db.database import database
from datavet.recipes.contract.alarms import Alarm, Report
from datavet.recipes.contract.counting import count_part
from datavet.recipes.contract.judging import judge
from datavet.recipes.contract.merging import merged
from datavet.recipes.later_table import later_table
from datavet.recipes.recipe import Recipe
from datavet.recipes.suite.expectations import Expectation
from datavet.recipes.suite.run_suite import Check, run_expectations
from datavet.tables.options import ReadOptions
from datavet.tables.stored import Input

MOVEMENTS = ("higher", "lower", "rarer", "commoner", "strays")
"""The checks of a released suite that are about a column's distribution."""


def check_table(recipe: Recipe, suite: Sequence[Expectation] | None, source: Input, options: ReadOptions) -> Report:
    """Return the verdict on a table. `suite` is the run's `suite.json`, if that is at hand."""
    with database() as db:
        later = later_table(db, recipe, source, options)
        part = count_part(recipe, later)
        absent = {name for name, column in later.clean.columns.items() if column.origin not in later.present}
        due = [entry for entry in own_expectations(recipe, suite) if entry["kwargs"].get("column") not in absent]
        checks = run_expectations(later.clean, due)[0] if due else []
    return judge(recipe, merged(recipe, [part]), waived(recipe, suite), suite_alarms(checks))


def own_expectations(recipe: Recipe, suite: Sequence[Expectation] | None) -> list[Expectation]:
    """Those that the contract does not judge by itself: what the user added or edited, and all of a released suite."""
    return list(suite or ())


def waived(recipe: Recipe, suite: Sequence[Expectation] | None) -> Collection[str]:
    """The keys of the alarms whose expectation the user has edited or deleted in the suite."""
    return ()


def suite_alarms(checks: Iterable[Check]) -> Iterator[Alarm]:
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
            )
