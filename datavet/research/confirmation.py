"""Test a frozen plan on the confirmation rows, and correct the results for multiple tests."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from datavet.errors import DatavetError
from datavet.records import Record
from datavet.research.hypotheses.planning import PlannedTest, digest
from datavet.research.ledger import note_tests
from datavet.research.results import Result
from datavet.research.sealing import confirmation_mask, load
from datavet.research.statistics.estimation import Estimate, estimate
from datavet.research.statistics.holm import holm_correction
from datavet.storage.blobs import Blob
from datavet.tables.db.database import database
from datavet.tables.stored import Table, store_query


class Plan(Record):
    """The approved tests, with a hash that shows any later change."""

    tests: tuple[PlannedTest, ...]
    hash: str


class Estimates(Record):
    found: tuple[Estimate, ...]
    data: Blob
    """The columns that the tests use, and one column for each test that marks its rows."""


class Confirmed(Record):
    """The final results, corrected for this run's tests and for those of earlier runs."""

    plan_hash: str
    results: tuple[Result, ...]
    earlier_p_values: tuple[float, ...]
    data: Blob


def freeze(approved: Sequence[PlannedTest]) -> Plan:
    return Plan(tests=tuple(approved), hash=digest(approved))


def rows_column(number: int) -> str:
    """Return the name of the column that marks the rows given to hypothesis `number`."""
    return f"__rows_of_H{number}"


def estimate_planned(table: pd.DataFrame, planned: PlannedTest) -> tuple[Estimate, pd.DataFrame]:
    """Return the test's estimate, and the rows that its split and conditions allow it."""
    allowed = table[confirmation_mask(table, planned.sealed_by)] if planned.sealed_by else table
    rows = planned.selected(allowed)
    if planned.objection:
        return Estimate(0, {}, notes=(planned.objection,)), rows[:0]
    found = estimate(rows, planned.test)
    return replace(found, left_out={**found.left_out, "where": len(allowed) - len(rows)}), rows


def run_tests(table: Table, plan: Plan) -> Estimates:
    """Return the uncorrected estimate of each test. Nothing else computes a result from the confirmation rows."""
    if digest(plan.tests) != plan.hash:
        raise DatavetError("The plan has changed since it was approved.")
    rules = [name for each in plan.tests if each.sealed_by for name in dict(each.sealed_by).values() if name]
    data = load(table.file, [*(name for each in plan.tests for name in each.columns), *rules])
    found = []
    for number, planned in enumerate(plan.tests, 1):
        one, rows = estimate_planned(data, planned)
        found.append(one)
        data[rows_column(number)] = data.index.isin(rows.index)
    with database() as db:
        db.connection.register("data", data)
        return Estimates(found=tuple(found), data=store_query(db, "FROM data"))


def holm_corrected_results(
    tests: Sequence[PlannedTest], found: Sequence[Estimate], earlier: Sequence[float]
) -> tuple[Result, ...]:
    """Return the results, with p-values corrected over these tests and the `earlier` p-values."""
    own = _p_values(tests, found)
    adjusted = dict(zip(own, holm_correction([*own.values(), *earlier]), strict=False))
    return tuple(
        Result(id=f"H{number}", planned=planned, found=one, p_adjusted=adjusted.get(planned.key))
        for number, (planned, one) in enumerate(zip(tests, found, strict=True), 1)
    )


def _p_values(tests: Sequence[PlannedTest], found: Sequence[Estimate]) -> dict[str, float]:
    """Return the p-value of each different test that has an estimate, by the test's key."""
    return {planned.key: one.adjusted.p for planned, one in zip(tests, found, strict=True) if one.adjusted}


def record_and_correct(file_hash: str, sheet: str | None, plan: Plan, estimates: Estimates) -> Confirmed:
    """Return the results corrected for all of the table's tests, after entering the new ones in its ledger."""
    earlier = note_tests(file_hash, _p_values(plan.tests, estimates.found), sheet)
    results = holm_corrected_results(plan.tests, estimates.found, earlier)
    return Confirmed(plan_hash=plan.hash, results=results, earlier_p_values=tuple(earlier), data=estimates.data)
