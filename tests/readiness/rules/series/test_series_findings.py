import numpy as np
import pandas as pd
import pytest

from tests.support.series import every
from tests.support.tables import Run

pytestmark = pytest.mark.usefixtures("shared_work")

KINDS = {"time_gaps", "repeated_times", "clock_change", "stuck_values", "level_shift"}


def plants(rows=600):
    chance, hours = np.random.default_rng(0), every("h", rows, "2021-06-01")
    table = pd.DataFrame({"plant": np.repeat(["north", "<b>south"], rows), "hour": np.tile(hours, 2)})
    return table.assign(heat=chance.normal(60, 4, 2 * rows).round(2), y=chance.normal(200, 9, 2 * rows).round(2))


def found(run):
    return {finding.wide_key for finding in run.evaluation.findings if finding.kind in KINDS}


def test_faults_are_listed_by_series_time_and_row_in_a_shuffled_file_and_drawn():
    table = plants()
    table.loc[700:715, "y"] *= 30
    table.loc[100:129, "heat"] = 61.5
    table = pd.concat([table.drop(range(300, 310)), table.loc[[50]].assign(y=201.0)]).sample(frac=1, random_state=0)
    run = Run(table, time="hour", group="plant")
    findings = {finding["key"]: finding for finding in run.content["findings"]}
    assert set(findings) == {"level_shift:y", "stuck_values:heat", "time_gaps:hour", "repeated_times:hour"}
    assert findings["level_shift:y"]["where"] == [
        {"group": "<b>south", "from": "2021-06-05 04:00:00", "to": "2021-06-05 19:00:00", "count": 16}
        | {"factor": pytest.approx(30, rel=0.1)}
    ]
    assert sorted(table.index[findings["stuck_values:heat"]["rows"]]) == list(range(100, 130))
    assert table.index[findings["repeated_times:hour"]["rows"]].tolist() == [50, 50]
    assert findings["time_gaps:hour"]["count"] == 10
    assert run.output("clean")["y"].tolist() == table["y"].tolist()
    page = run.report.files["report.html"].text()
    assert '<rect class="level_shift"' in page
    assert "<b>south" not in page


def test_a_stretch_on_another_scale_is_no_outlier_but_a_lone_slip_is():
    table = plants()
    table.loc[700:711, ["heat", "y"]] *= 10
    assert {("outliers", "heat"), ("invalid_target", "y")} <= Run(table).found
    assert Run(table, time="hour", group="plant").found == {("level_shift", "heat"), ("level_shift", "y")}
    table = plants()
    table.loc[700, "heat"] *= 10
    assert Run(table, time="hour", group="plant").found == {("outliers", "heat")}


def test_a_change_of_clock_is_asked_once_and_offsets_avoid_it():
    hours = pd.date_range("2021-03-01", "2021-11-30", freq="h", tz="America/Chicago")
    table = pd.DataFrame({"hour": hours, "load": np.random.default_rng(0).normal(50, 3, len(hours)).round(2)})
    assert found(Run(table, target=None, time="hour")) == set()
    run = Run(table.assign(hour=hours.tz_localize(None)), target=None, time="hour")
    assert run.states == {"clock_change:hour": {"open"}, "time_gaps:hour": {"noted"}, "repeated_times:hour": {"noted"}}
    assert "2021-03-14 and 2021-11-07" in run.finding("clock_change", "hour").evidence


def test_rows_that_are_no_series_get_a_warning_and_no_finding():
    run = Run(plants(), target=None, time="hour")
    assert (found(run), run.evaluation.cadence) == (set(), None)
    assert "--group" in run.warnings[0]


def test_a_series_name_that_is_personal_stays_masked():
    table = plants(60).assign(plant=np.repeat([f"person{number}@example.com" for number in range(2)], 60))
    run = Run(table.drop(range(20, 25)), target=None, time="hour", group="plant")
    assert run.finding("time_gaps", "hour").count == 5
    assert "person0" not in run.report.files["report.html"].text() + run.report.files["findings.json"].text()


def test_a_window_with_the_rows_own_target_leaks_and_honest_ones_stay():
    table = plants(300)
    table["y"] = (np.linspace(100, 9000, 600) + np.random.default_rng(0).normal(0, 9, 600).cumsum()).round(1)
    y = table.groupby("plant")["y"]
    table = table.assign(
        a=y.transform(lambda own: own.rolling(24).mean()),
        b=y.diff(),
        c=y.shift(),
        d=y.transform(lambda own: own.shift().rolling(3).mean()),
    )
    run = Run(table.sample(frac=1, random_state=0), time="hour", group="plant")
    asked = {column for kind, column in run.found if kind in ("target_leakage", "strong_predictor")}
    assert (asked, run.evaluation.lags) == ({"a", "b"}, {"c": 1, "d": 1})
    assert "mean over 24 rows that end with this one" in run.finding("target_leakage", "a").evidence


def test_a_placeholder_among_the_times_opens_no_gap_of_centuries():
    table = plants(100).astype({"hour": str})
    table.loc[9, "hour"] = "9999-12-31 00:00:00"
    assert Run(table, target=None, time="hour", group="plant").finding("time_gaps", "hour").count == 1
