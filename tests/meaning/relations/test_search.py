"""The search for relations, on columns of numbers."""

import duckdb
import numpy as np
import pandas as pd
import pytest

from datavet.meaning.relations.fitting import keeps
from datavet.meaning.relations.sample import Sample
from datavet.meaning.relations.search import equations, rules_among
from datavet.meaning.relations.swaps import swapped_numbers

ROWS = 600


def columns(seed=0, count=4):
    chance = np.random.default_rng(seed)
    table = pd.DataFrame(chance.lognormal(4, 0.8, (ROWS, count)).round(2), columns=[f"c{at}" for at in range(count)])
    return table.assign(n=chance.integers(1, 9, ROWS), off=chance.choice([0, 0.1, 0.15, 0.3], ROWS)), chance


def sample_of(table, times=()):
    return Sample({name: table[name].to_numpy(dtype=float) for name in table}, dict.fromkeys(times, "datetime"))


def rules_of(table, times=()):
    sample = sample_of(table, times)
    return rules_among(equations(sample), sample)


def broken_rows(relation, table):
    with np.errstate(all="ignore"):
        return set(np.flatnonzero(~keeps(relation, sample_of(table).cells)))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "formula",
    [
        "c0 + c1",
        "c0 + c1 + c2 - c3",
        "c0 * n",
        "c0 / c1",
        "c0 * n * (1 - off)",
        "c0 * n + c1",
        "10000 * c0 / c1**2",
        "15.6 * c0",
    ],
)
def test_a_formula_is_found_despite_rounding_gaps_and_wrong_rows(formula, seed):
    table, chance = columns(seed)
    table["result"] = table.eval(formula).round(2)
    table.loc[:9, "result"] = table.loc[:9, "result"] * chance.choice([3, 1000], 10) + 50
    table.loc[chance.choice(range(10, ROWS), 90), "c0"] = np.nan
    [relation] = [rule for rule in rules_of(table) if rule.comparison == "="]
    assert set(relation.columns) == {"result", *(name for name in table if name in formula)}
    assert broken_rows(relation, table) == set(range(10))


def test_sql_and_numpy_agree_on_the_broken_rows():
    table, __ = columns()
    table = table.assign(ratio=(table.c0 / table.c1).round(3), total=table.c2 + table.c3)
    table.loc[:4, ["ratio", "total"]] *= 2
    table.loc[5, "c1"], table.loc[6, "c2"] = 0, np.nan
    rules = [rule for rule in rules_of(table) if rule.comparison == "="]
    assert len(rules) == 2
    rows = table.reset_index()  # noqa: F841
    for rule in rules:
        found = duckdb.sql(f"SELECT index FROM rows WHERE NOT ({rule.holds({name: name for name in table})})")
        assert {row for (row,) in found.fetchall()} == broken_rows(rule, table) >= set(range(5))


def test_twelve_parts_are_found_among_two_hundred_columns():
    table, __ = columns(count=200)
    parts = [f"c{at}" for at in range(5, 185, 15)]
    [rule] = [rule for rule in rules_of(table.assign(year=table[parts].sum(axis=1))) if rule.comparison == "="]
    assert (rule.column, set(rule.inputs)) == ("year", set(parts))


def test_parts_that_were_rounded_one_by_one_break_nothing():
    shares = np.random.default_rng(0).dirichlet(np.ones(4), ROWS) * 100
    table = pd.DataFrame(shares.round(1), columns=list("abcd"))
    [rule] = rules_of(table)
    assert (rule.constant, broken_rows(rule, table)) == (100, set())


@pytest.mark.parametrize("seed", range(5))
def test_columns_that_merely_go_together_have_no_rule(seed):
    chance = np.random.default_rng(seed)
    size = chance.lognormal(3, 1, (ROWS, 1))
    table = pd.DataFrame((size * chance.lognormal(np.arange(8) / 4, 0.3, (ROWS, 8))).round(1)).add_prefix("c")
    answers = pd.DataFrame((chance.normal(3, 1, (ROWS, 1)) + chance.normal(0, 0.6, (ROWS, 8))).round().clip(1, 5))
    table = table.join(answers.add_prefix("q"))
    assert [rule.describe() for rule in rules_of(table) if rule.comparison == "=" or broken_rows(rule, table)] == []
    assert not list(swapped_numbers(sample_of(table)))


def test_a_date_that_is_only_usually_the_later_one_is_no_rule():
    chance = np.random.default_rng(0)
    planned = chance.integers(19_000, 20_000, ROWS)
    table = pd.DataFrame({"planned": planned, "done": planned + chance.normal(20, 10, ROWS).round()}) * 86_400
    assert rules_of(table, times=table) == []


def test_a_bare_date_is_not_before_a_time_of_its_own_day():
    chance = np.random.default_rng(0)
    placed = chance.integers(1_600_000_000, 1_700_000_000, ROWS)
    table = pd.DataFrame({"placed": placed, "sent": (placed // 86_400 + chance.integers(0, 30, ROWS)) * 86_400})
    [rule] = rules_of(table, times=table)
    assert (rule.describe(), broken_rows(rule, table)) == ("'sent' ≥ 'placed'", set())


@pytest.mark.parametrize("kind", ["debit and credit", "shares of a whole", "two kinds of row"])
def test_these_are_no_swaps(kind):
    chance = np.random.default_rng(0)
    amount, is_odd = chance.lognormal(4, 1, ROWS).round(2), chance.random(ROWS) < 0.1
    share = (100 * chance.beta(0.6, 3, ROWS)).round(1)
    first, second = {
        "debit and credit": (amount * is_odd, amount * ~is_odd),
        "shares of a whole": (share, 100 - share + chance.normal(0, 1, ROWS).round(1)),
        "two kinds of row": (chance.normal(np.where(is_odd, 60, 10), 1), chance.normal(np.where(is_odd, 30, 100), 5)),
    }[kind]
    assert not list(swapped_numbers(sample_of(pd.DataFrame({"a": first, "b": second}))))


def test_a_low_above_its_high_breaks_an_order():
    chance = np.random.default_rng(0)
    low = chance.normal(10, 8, ROWS).round(1)
    table = pd.DataFrame({"low": low, "high": (low + chance.exponential(6, ROWS)).round(1)})
    table.loc[:7] = table.loc[:7].to_numpy()[:, ::-1]
    [rule] = rules_of(table)
    assert (rule.describe(), broken_rows(rule, table)) == ("'high' ≥ 'low'", set(range(8)))


def test_a_count_that_is_only_usually_the_greater_breaks_nothing():
    chance = np.random.default_rng(0)
    games = chance.exponential(40, 2000)
    assert rules_of(pd.DataFrame({"hits": chance.poisson(games), "runs": chance.poisson(games / 3)})) == []
