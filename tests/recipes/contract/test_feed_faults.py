"""Faults of a feed that leave every cell within its range."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import datavet

WORDS = ["pump", "valve", "leak", "noise", "filter", "broken", "replaced", "urgent", "slow", "display", "error"]


def claims(start, days, seed):
    chance, rows = np.random.default_rng(seed), 5 * days
    seconds = np.arange(rows) // 5 * 86_400 + (chance.normal(13, 2, rows) * 3_600).astype(int)
    table = pd.DataFrame(
        {
            "filed": pd.Timestamp(start) + pd.to_timedelta(seconds, unit="s"),
            "birth_date": pd.Timestamp("1950-01-01") + pd.to_timedelta(chance.integers(0, 18_000, rows), unit="D"),
            "text": [" ".join(chance.choice(WORDS, chance.integers(4, 14))) for __ in range(rows)],
            "amount": chance.lognormal(6, 1, rows).round(2),
            "fee": chance.gamma(5, 8, rows).round(2),
            "km": chance.normal(60, 12, rows).round(1),
            "rating": np.where(chance.random(rows) < 0.3, np.nan, chance.integers(1, 6, rows)),
            "doors": chance.integers(2, 6, rows),
        }
    )
    return table.assign(paid=(0.6 * table["amount"] + chance.normal(500, 60, rows)).round(2))


MARCH = claims("2024-03-01", 31, seed=1)
FILED, DAY = MARCH["filed"], MARCH["filed"].dt.day


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    first = claims("2023-07-01", 240, seed=0)
    return datavet.vet(first, "paid", time="filed").save(tmp_path_factory.mktemp("feed") / "run")


def raised(folder, table):
    return {alarm.key for alarm in datavet.load_recipe(folder).check(table).alarms if alarm.level != "note"}


def exchanged(time):
    return time.replace(month=time.day, day=time.month) if time.day <= 12 else time


@pytest.mark.parametrize(
    ("table", "keys"),
    [
        (MARCH.assign(filed=FILED.map(exchanged)), {"format:filed"}),
        (MARCH.assign(filed=FILED - pd.Timedelta(hours=8)), {"drift:filed"}),
        (MARCH.assign(filed=FILED + pd.DateOffset(years=20)), {"out_of_range:filed"}),
        (MARCH.assign(filed=FILED.mask(DAY < 4, FILED + pd.DateOffset(years=20))), {"out_of_range:filed"}),
        (MARCH[(DAY < 8) | (DAY > 15)], {"absent_period:filed"}),
        (MARCH.assign(text=MARCH["text"].str[:40]), {"format:text"}),
        (MARCH.assign(fee=MARCH["km"], km=MARCH["fee"]), {"swapped:fee", "swapped:km"}),
        (MARCH.fillna({"rating": 3}), {"stuck:rating"}),
        (MARCH.assign(doors=MARCH["doors"].mask(DAY < 5, 0)), {"stuck:doors"}),
        (MARCH.assign(birth_date=pd.Timestamp("1900-01-01")), {"stuck:birth_date"}),
        (MARCH.assign(filed=FILED + pd.Timedelta(hours=1), rating=MARCH["rating"].ffill().bfill()), set()),
        (MARCH.sample(15, random_state=0), set()),
    ],
)
def test_only_a_fault_raises_an_alarm_and_in_its_own_column(folder, table, keys):
    assert raised(folder, table) == keys


def test_an_ignored_alarm_hides_only_what_its_rows_explain(folder):
    for name in ("recipe.json", "suite.json"):
        Path(name).write_bytes((folder / name).read_bytes())
    Path("choices.yaml").write_text("ignore: [negative:amount, scale:fee]")
    refunded = MARCH.assign(amount=MARCH["amount"].mask(MARCH.index < 2, -5))
    assert raised("recipe.json", refunded.assign(fee=MARCH["fee"] * 100)) == set()
    assert raised("recipe.json", refunded.assign(amount=refunded["amount"] * 100)) == {"scale:amount"}


def test_a_mistyped_key_under_ignore_is_named(folder):
    for name in ("recipe.json", "suite.json"):
        Path(name).write_bytes((folder / name).read_bytes())
    Path("choices.yaml").write_text("ignore: ['drift: KM', scale:amuont, gaps]\nrename: {Cost: fees}")
    ignored, renamed = datavet.load_recipe("recipe.json").check(MARCH).notes
    assert "Did you mean 'amount'" in ignored
    assert "Did you mean 'fee'" in renamed
    Path("choices.yaml").write_text("ignore:\n  - drfit:km")
    with pytest.raises(datavet.DatavetError, match=r"line 2.*Did you mean 'drift'"):
        datavet.load_recipe("recipe.json")


def test_a_jump_of_years_is_told_from_time_that_goes_on():
    def loans(start, months=60):
        day = pd.Series(pd.date_range(start, periods=months, freq="MS"))
        return pd.DataFrame({"day": day, "due": day + pd.DateOffset(years=15), "year": day.dt.year})

    recipe, year = datavet.vet(loans("1990"), time="day").recipe, pd.Timestamp.now().year

    def levels(table):
        return {alarm.column: alarm.level for alarm in recipe.check(table).alarms if alarm.kind == "out_of_range"}

    assert levels(loans("1995", 120)) == levels(loans("1998")) == {}
    assert levels(loans(str(year - 1), 12)) == {"day": "drifted", "due": "drifted", "year": "drifted"}
    assert levels(loans(str(year + 3), 12)) == {"day": "broken", "due": "drifted", "year": "broken"}
