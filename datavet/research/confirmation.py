"""Test a frozen plan on the confirmation rows, and correct the results for multiple tests."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from datavet.db.database import database
from datavet.errors import DatavetError
from datavet.records import Record
from datavet.research.descriptives import baseline_table, group_table
from datavet.research.hypotheses.planned import PlannedTest, digest
from datavet.research.hypotheses.variables import Columns
from datavet.research.ledger import known_before, note_tests
from datavet.research.results import ALPHA, Context, HypothesisResult
from datavet.research.sealing import confirmation_rows, load
from datavet.research.statistics.design import cases_in, usable_rows
from datavet.research.statistics.estimation import Estimate, estimate
from datavet.research.statistics.holm import holm_correction
from datavet.storage.blobs import Blob
from datavet.tables.stored import Table, store_query
from datavet.text.translation import _

COLUMNS_DESCRIBED = 40


class AnalysisPlan(Record):
    """The approved tests, with a hash that shows any later change."""

    tests: tuple[PlannedTest, ...]
    hash: str


class Estimates(Record):
    found: tuple[Estimate, ...]
    contexts: tuple[Context, ...]
    data: Blob
    """The columns that the tests use, and for each test one that marks its rows."""


class Confirmed(Record):
    """The final results, corrected for this run's tests and for those of earlier runs."""

    plan_hash: str
    results: tuple[HypothesisResult, ...]
    earlier_p_values: tuple[float, ...]
    data: Blob
    before_primary: tuple[float, ...] = ()
    """The p-values that were known when the primary hypothesis was first named."""


def freeze(approved: Sequence[PlannedTest]) -> AnalysisPlan:
    return AnalysisPlan(tests=tuple(approved), hash=digest(approved))


def rows_column(number: int) -> str:
    """Return the name of the column that marks the rows given to hypothesis `number`."""
    return f"__rows_of_H{number}"


def cases_column(number: int) -> str:
    """Return the name of the column that, in a table of counts, says how many of each row's cases it was given."""
    return f"__cases_of_H{number}"


def given_rows(data: pd.DataFrame, number: int, planned: PlannedTest) -> pd.DataFrame:
    """Return the rows of `Estimates.data` that hypothesis `number` was given."""
    cases = {name: data[cases_column(number)]} if (name := planned.test.frequency) else {}
    return data.assign(**cases)[data[rows_column(number)]]


def estimate_planned(table: pd.DataFrame, planned: PlannedTest, in_full: bool = True) -> tuple[Estimate, pd.DataFrame]:
    """Return the test's estimate, and the rows that its split and conditions allow it."""
    allowed = confirmation_rows(table, planned.sealed_by) if planned.sealed_by else table
    rows = planned.selected(allowed)
    if planned.objection:
        return Estimate(0, {}, notes=(planned.objection,)), rows[:0]
    found, outside = (
        estimate(rows, planned.test, in_full),
        cases_in(allowed, planned.test) - cases_in(rows, planned.test),
    )
    return replace(found, left_out={**found.left_out, "where": outside}), rows


def _context(columns: Columns, planned: PlannedTest, found: Estimate, given: pd.DataFrame) -> Context:
    if not found.adjusted and found.point is None:
        return Context()
    test, rows = planned.test, given.loc[usable_rows(given, planned.test)[0].index]
    whole = estimate(planned.selected(columns.table), test, in_full=False) if planned.sealed_by else Estimate(0, {})
    return Context(
        whole=whole.adjusted,
        whole_n=whole.n,
        groups=group_table(rows, test),
        baseline=baseline_table(rows, test, columns),
    )


def run_tests(table: Table, plan: AnalysisPlan) -> Estimates:
    """Return the uncorrected estimate of each test. Nothing else computes a result from the confirmation rows."""
    if digest(plan.tests) != plan.hash:
        raise DatavetError(_("The plan has changed since it was approved."))
    rules = [name for test in plan.tests if test.sealed_by for name in dict(test.sealed_by).values() if name]
    used = list(dict.fromkeys([*(name for test in plan.tests for name in test.columns), *rules]))
    columns = Columns(load(table.file, [*table.cells.names[:COLUMNS_DESCRIBED], *used]))
    data, found, contexts = columns.table[used].copy(), [], []
    for number, planned in enumerate(plan.tests, 1):
        one, rows = estimate_planned(columns.table, planned)
        found.append(one)
        contexts.append(_context(columns, planned, one, rows))
        data[rows_column(number)] = data.index.isin(rows.index)
        if planned.test.frequency:
            data[cases_column(number)] = rows[planned.test.frequency]
    with database() as db:
        db.connection.register("data", data)
        return Estimates(found=tuple(found), contexts=tuple(contexts), data=store_query(db, "FROM data"))


def holm_corrected_results(
    tests: Sequence[PlannedTest],
    found: Sequence[Estimate],
    earlier: Sequence[float],
    before_primary: Sequence[float] = (),
) -> tuple[HypothesisResult, ...]:
    """Return the results, with p-values corrected over these tests and the `earlier` p-values.

    A primary hypothesis is corrected only for those `before_primary`, and must be supported for any other to be.
    """
    results = [
        HypothesisResult(id=f"H{number}", planned=planned, found=one, p_adjusted=None)
        for number, (planned, one) in enumerate(zip(tests, found, strict=True), 1)
    ]
    own, first, gate = _p_values(tests, found), dict[str, float](), 0.0
    if primary := next((result for result in results if result.planned.hypothesis.primary), None):
        key = primary.planned.key
        first = holm_correction({key: own.pop(key)}, before_primary) if key in own else {}
        gate = gate_of(primary.model_copy(update={"p_adjusted": first.get(key)}))
    ungated, corrected = holm_correction(own, earlier), holm_correction(own, earlier, gate) | first
    return tuple(
        result
        if result.planned.hypothesis.sensitivity
        else result.model_copy(
            update={
                "p_adjusted": corrected.get(result.planned.key),
                "held_back": ungated.get(result.planned.key, 1) < ALPHA <= gate,
            }
        )
        for result in results
    )


def gate_of(primary: HypothesisResult) -> float:
    """Return the least corrected p-value that this primary result leaves to the other hypotheses."""
    return (
        primary.p_adjusted if primary.p_adjusted is not None and primary.verdict in ("supported", "inconclusive") else 1
    )


def _p_values(tests: Sequence[PlannedTest], found: Sequence[Estimate], sensitivity: bool = False) -> dict[str, float]:
    """Return the p-value of each different claim, or else sensitivity analysis, that has one, by the test's key."""
    pairs = zip(tests, found, strict=True)
    return {
        test.key: min(1, one.adjusted.p * test.picked_among)
        for test, one in pairs
        if one.adjusted and test.hypothesis.sensitivity == sensitivity
    }


def record_and_correct(ledger: str, plan: AnalysisPlan, estimates: Estimates) -> Confirmed:
    """Return the results corrected for all of the table's tests, after entering the new ones in its ledger."""
    claims, variants = (_p_values(plan.tests, estimates.found, flag) for flag in (False, True))
    primary = next((test.key for test in plan.tests if test.hypothesis.primary), None)
    before = known_before(ledger, primary) if primary else []
    earlier = note_tests(ledger, claims, variants)
    results = zip(holm_corrected_results(plan.tests, estimates.found, earlier, before), estimates.contexts, strict=True)
    return Confirmed(
        plan_hash=plan.hash,
        results=tuple(result.model_copy(update={"context": context}) for result, context in results),
        earlier_p_values=tuple(earlier),
        before_primary=tuple(before),
        data=estimates.data,
    )
