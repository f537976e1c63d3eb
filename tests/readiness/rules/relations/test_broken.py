"""Broken rules, gaps that a formula fills, and swapped columns."""

import numpy as np
import pandas as pd
import pytest

from tests.support.tables import Run, plain_table

pytestmark = pytest.mark.usefixtures("shared_work")


def with_a_total(rows=600):
    table = plain_table(rows, net=lambda t, c: c.integers(20, 900, len(t)), tax=lambda t, c: c.integers(5, 200, len(t)))
    return table.assign(total=table.net + table.tax)


def test_rows_that_miss_their_total_are_listed_and_left():
    table = with_a_total()
    table.loc[[3, 50, 51, 599], "total"] += [1, 40, -7, 300]
    run = Run(table, accept=["all"])
    [finding] = [finding for finding in run.content["findings"] if finding["kind"] == "broken_rule"]
    assert (finding["column"], finding["state"], finding["rows"]) == ("total", "open", [3, 50, 51, 599])
    assert finding["evidence"].startswith("'total' = 'net' + 'tax' holds in 99.3% of the rows")
    assert run.content["status"] == "ready_with_issues"
    assert run.output("clean").total[50] == table.total[50]
    assert [relation.describe() for relation in run.evaluation.relations] == ["'total' = 'net' + 'tax'"]


def test_an_end_before_its_start_is_found_with_no_target():
    chance = np.random.default_rng(0)
    start = pd.Timestamp("2022-01-01") + pd.to_timedelta(chance.integers(0, 500, 600), "D")
    table = pd.DataFrame({"start": start, "end": start + pd.to_timedelta(chance.integers(1, 20, 600), "D")})
    table.loc[:7, ["start", "end"]] = table.loc[:7, ["end", "start"]].to_numpy()
    assert Run(table, None).finding("broken_rule", "end").rows == tuple(range(8))


def test_a_part_that_the_sample_never_saw_breaks_no_rule():
    table = with_a_total(20_000).assign(extra=0)
    table.loc[[77, 9_000, 15_001], "extra"] = [30, 45, 12]
    run = Run(table.assign(total=table.total + table.extra))
    assert ("broken_rule", "total") not in run.found


def test_gaps_are_filled_from_a_formula_only_when_accepted():
    whole = with_a_total()
    table = whole.astype({"tax": "Int64", "net": "Int64"})
    table.loc[:39, "tax"], table.loc[39, "net"] = pd.NA, pd.NA
    assert Run(table).output("clean").tax.isna().sum() == 40
    run = Run(table, accept=["derivable_gaps:tax"])
    assert run.output("clean").tax[:39].tolist() == whole.tax[:39].tolist()
    assert run.output("clean").tax.isna().sum() == 1
    assert set(run.output("changes").finding) == {"derivable_gaps:tax"}


def test_no_gap_is_filled_from_the_target():
    table = with_a_total().drop(columns="y").astype({"tax": "Int64"})
    table.loc[:39, "tax"] = pd.NA
    assert Run(table, "net", accept=["all"]).output("clean").tax.isna().sum() == 40


@pytest.mark.parametrize(
    ("first", "second"),
    [
        pytest.param(
            lambda t, c: c.normal(7, 0.4, len(t)).round(1), lambda t, c: c.integers(150, 900, len(t)), id="apart"
        ),
        pytest.param(
            lambda t, c: c.normal(-23, 1, len(t)).round(4),
            lambda t, c: c.normal(-47, 1.5, len(t)).round(4),
            id="places",
        ),
        pytest.param(
            lambda t, c: c.choice(["Lyon", "Porto", "Graz"], len(t)),
            lambda t, c: c.choice(["cash", "card", "voucher"], len(t)),
            id="labels",
        ),
    ],
)
def test_swapped_columns_are_put_back_when_accepted(first, second):
    whole = plain_table(600, a=first, b=second)
    table = whole.astype({"a": object, "b": object})
    table.loc[200:229, ["a", "b"]] = table.loc[200:229, ["b", "a"]].to_numpy()
    offered = Run(table)
    assert offered.finding("swapped_columns", "a").rows == tuple(range(200, 230))
    assert {kind for kind, column in offered.found if column in ("a", "b")} == {"swapped_columns"}
    assert offered.output("changes").empty
    run = Run(table, accept=["all"])
    assert run.output("clean")[["a", "b"]].to_numpy().tolist() == whole[["a", "b"]].to_numpy().tolist()
    assert len(run.output("changes")) == 60
