"""A series' own past as features, and the naive forecast."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

import datavet
from datavet.meaning.series.cadence import Cadence
from datavet.readiness.horizon import horizon_in_ticks, working_horizon
from datavet.recipes.context.records import DAY, TICKS
from tests.support.tables import saved


def panel(days=240, frequency="D"):
    chance = np.random.default_rng(0)
    rows = pd.MultiIndex.from_product(
        [["north", "south", "west"], pd.date_range("2022-01-01", periods=days, freq=frequency)], names=["shop", "day"]
    ).to_frame(index=False)
    weekly = chance.normal(0, 30, 7)[np.arange(len(rows)) % days % 7]
    rows["warmth"] = chance.normal(15, 5, len(rows)).round(1)
    rows["sold"] = (300 + weekly + chance.normal(0, 3, len(rows)).cumsum() + chance.normal(0, 5, len(rows))).round(1)
    return rows


def vet(rows, **options):
    return datavet.vet(rows, "sold", time="day", group="shop", **options)


@cache
def with_gaps():
    rows = panel().sample(frac=0.95, random_state=0).reset_index(drop=True)
    return rows, vet(rows, horizon="2d")


def earlier(rows, name, back):
    moved = rows.assign(day=rows.day + back).set_index(["shop", "day"])[name]
    return rows.join(moved.rename("then"), on=["shop", "day"]).then


def test_lags_go_by_time_within_the_group():
    rows, result = with_gaps()
    features = pd.concat([result.train, result.test]).sort_index()
    assert "sold_lag_1" not in features
    for name, days in [("sold", 2), ("sold", 7), ("warmth", 2)]:
        expected, lag = earlier(rows, name, pd.Timedelta(days=days)), f"{name}_lag_{days}"
        assert features[f"{lag}_missing"].astype(bool).tolist() == expected.isna().tolist()
        assert features[lag][expected.notna()].tolist() == pytest.approx(expected.dropna().tolist())


def test_months_are_lagged_by_the_calendar():
    rows = panel(72, "ME")
    features = vet(rows, horizon="1mo").test
    for months in (1, 12):
        expected = earlier(rows, "sold", pd.offsets.MonthEnd(months))[features.index]
        assert features[f"sold_lag_{months}"].tolist() == pytest.approx(expected.tolist())


def test_same_row_measurements_are_asked_about_once_and_left_out_meanwhile():
    rows = panel(120).assign(
        rain=lambda t: t.warmth.sample(frac=1, random_state=0).to_numpy(), month=lambda t: t.day.dt.month
    )
    result = vet(rows, horizon="1")
    [asked] = [finding for finding in result.findings if finding.kind == "unknown_in_advance"]
    assert asked.state == "open"
    assert {"warmth", "rain", "month"} & set(result.train) == {"month"}
    assert {"warmth", "rain"} <= set(result.choose(refuse=asked.key).train)
    told = vet(
        rows, horizon="1", choices=saved("columns: {rain: {known: in_advance}, warmth: {known: later}}", "choices.yaml")
    )
    assert {"warmth", "rain", "warmth_lag_1"} & set(told.train) == {"rain", "warmth_lag_1"}
    assert "unknown_in_advance" not in {finding.kind for finding in told.findings}


def test_the_score_stands_beside_the_naive_forecast_and_says_when_it_loses():
    result = vet(panel())
    assert result.score["naive"]["feature"] == "sold_lag_7"
    assert result.score["naive"]["mean"] > result.score["baseline"]["mean"]
    assert "worse than" in result.summary
    assert not [name for name in result.train if name.startswith("sold_")]


def test_a_fold_learns_from_no_row_whose_target_is_still_unknown(monkeypatch):
    from datavet.readiness.scoring import baseline

    folds, original = [], baseline.folds_of
    monkeypatch.setattr(baseline, "folds_of", lambda *given: [folds.append(fold) or fold for fold in original(*given)])
    rows = panel()
    assert vet(rows, horizon="10d").score["baseline"]
    for fold in folds:
        days = rows.day.to_numpy()[fold.lines - fold.lines.min()]
        assert days[fold.held_out].min() - days[fold.train].max() == pd.Timedelta("10D")


def test_a_later_file_continues_from_the_tail_and_a_distant_one_is_warned_of():
    rows, result = with_gaps()
    last = rows[rows.shop == "north"].sort_values("day").iloc[-1]
    row = {"shop": "north", "day": last.day + pd.Timedelta("2D")}
    assert result.recipe.transform(row).sold_lag_2.item() == pytest.approx(last.sold)
    distant = pd.DataFrame({"shop": "north", "day": pd.date_range("2024-01-01", periods=20)})
    with pytest.warns(UserWarning, match="too little history"):
        result.recipe.transform(distant)


@pytest.mark.parametrize(
    ("text", "unit", "cadence", "ticks"),
    [
        ("7d", "seconds", None, 7 * DAY),
        ("4 weeks", "seconds", None, 28 * DAY),
        ("1mo", "seconds", None, 31 * DAY),
        ("3", "seconds", Cadence(unit="seconds", step=3_600), DAY // 8),
        ("1y", "months", Cadence(unit="months", step=3), 12 * TICKS),
        ("2", "months", Cadence(unit="months", step=3), 6 * TICKS),
        ("2w", "number", None, 14 * TICKS),
        ("5", "number", None, 5 * TICKS),
    ],
)
def test_a_horizon_is_a_span_or_a_number_of_steps(text, unit, cadence, ticks):
    assert horizon_in_ticks(text, unit, cadence) == ticks


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"time": "day", "horizon": "soon"}, "cannot be 'soon'"),
        ({"time": "day", "horizon": "0d"}, "above 0"),
        ({"horizon": "7d"}, "--time or --as-of"),
        ({"time": "day", "horizon": "2"}, "no regular series"),
    ],
)
def test_a_wrong_horizon_names_its_cause(options, cause):
    with pytest.raises(datavet.InputError, match=cause):
        datavet.vet(panel(40), "sold", **options)


def test_a_lag_of_the_users_own_is_known_in_advance_only_beyond_the_horizon():
    rows = panel(120).drop(columns="warmth")
    rows = rows.assign(yesterday=rows.groupby("shop").sold.shift(1), last_week=rows.groupby("shop").sold.shift(7))
    assert {"yesterday", "last_week"} & set(vet(rows, horizon="3d").train) == {"last_week"}


def test_working_days_are_lagged_over_the_weekend():
    rows = panel(120, "B")
    features = vet(rows, horizon="1").test
    for steps in (1, 5):
        expected = rows.groupby("shop").sold.shift(steps)[features.index]
        assert features[f"sold_lag_{steps}"].tolist() == pytest.approx(expected.tolist())


@pytest.mark.parametrize(("text", "days"), [("7", 7), ("3d", 3), ("6d", 5), ("2w", 10)])
def test_a_horizon_in_working_days_is_never_shorter_than_by_the_calendar(text, days):
    assert working_horizon(text, Cadence(unit="seconds", step=86_400, days_off=(5, 6))) == days * DAY


def test_later_rows_with_measurements_and_no_target_do_not_blank_the_tail():
    rows, result = with_gaps()
    features = result.recipe.transform(rows.loc[result.test.index].drop(columns="sold"))
    pd.testing.assert_frame_equal(features, result.test.drop(columns="sold"), check_dtype=False)


def test_a_related_table_of_the_same_days_measurements_is_asked_about_too():
    rows = panel(80)
    weather = rows[["shop", "day", "warmth"]].assign(is_fair=lambda t: t.index % 9 == 0)
    result = vet(rows.drop(columns="warmth"), horizon="2d", table="sales", related={"weather": weather})
    assert {"weather.warmth", "weather.is_fair"} & set(result.train) == {"weather.is_fair"}
    assert "weather.warmth" in result.choose(refuse="unknown_in_advance:weather.warmth").train


def test_as_of_orders_the_split_where_nothing_else_does():
    rows = panel(60).query("shop == 'north'").drop(columns="shop")
    result = datavet.vet(rows, "sold", as_of="day", horizon="1d")
    assert rows["day"][result.train.index].max() < rows["day"][result.test.index].min()


def test_as_of_alone_is_said_to_have_no_effect():
    with pytest.warns(UserWarning, match="as.of.* has no effect"):
        datavet.vet(panel(20), "sold", as_of="day")
