import numpy as np
import pandas as pd
import pytest

from datavet.db.database import database
from datavet.db.frame import frame_of
from datavet.db.names import LINE
from datavet.meaning.series.cadence import cadence_of
from tests.support.tables import Run

CHANCE = np.random.default_rng(0)
START = pd.Timestamp("2020-01-01")


def cadence(times, groups=None):
    rows = pd.DataFrame({"t": times, "g": groups or "one"}).sample(frac=1, random_state=0)
    with database() as db:
        db.connection.register("given", rows)
        time = "t::TIMESTAMP" if rows["t"].dtype.kind == "M" else "t"
        db.run(f"CREATE TABLE series AS SELECT row_number() OVER () AS {LINE}, {time} AS t, g FROM given")
        found = cadence_of(frame_of(db, "series"), "t", "g" if groups else None)
    return found and (found.unit, pytest.approx(found.step, rel=1e-3), found.seasons)


def every(step, periods):
    return pd.date_range(START, periods=periods, freq=step)


@pytest.mark.parametrize(
    ("times", "expected"),
    [
        (every("h", 400), ("seconds", 3600, (24, 168))),
        (every("15min", 400), ("seconds", 900, (96,))),
        (every("min", 400) + pd.to_timedelta(CHANCE.integers(-3, 4, 400), "s"), ("seconds", 60, ())),
        (every("D", 800), ("seconds", 86400, (7, 364))),
        (every("D", 300)[CHANCE.random(300) > 0.2], ("seconds", 86400, (7,))),
        (every("B", 100), ("seconds", 86400, (5,))),
        (every("W", 120), ("seconds", 604800, (52,))),
        (every("28D", 40), ("seconds", 28 * 86400, (13,))),
        (every("ME", 40), ("months", 1, (12,))),
        (every("QS", 40), ("months", 3, (4,))),
        (every("YS", 40), ("months", 12, ())),
        (np.arange(1950, 2000, 5), ("number", 5, ())),
        (np.round(1949 + np.arange(60) / 12, 3), ("number", 1 / 12, (12,))),
    ],
)
def test_the_step_and_the_seasons_are_found_in_any_order(times, expected):
    assert cadence(times) == expected


@pytest.mark.parametrize("a_day", [0.3, 0.7, 1, 5])
def test_events_are_no_series(a_day):
    times = START + pd.to_timedelta(CHANCE.uniform(0, 1000, int(1000 * a_day)), "D")
    assert cadence(times.floor("s")) is None
    assert cadence(times.floor("D")) is None


def test_a_panel_is_a_series_only_within_its_groups():
    times = every("D", 30).repeat(2)
    assert cadence(times) is None
    assert cadence(times, ["a", "b"] * 30) == ("seconds", 86400, (7,))


def test_a_panel_is_split_by_time_and_its_numbered_groups_stay_as_labels():
    table = pd.DataFrame({"day": every("D", 60).repeat(2), "shop": [3, 8] * 60, "y": CHANCE.normal(size=120)})
    run = Run(table, target="y", time="day", group="shop")
    assert (run.split.method, run.target.group, run.target.series) == ("time", None, "shop")
    assert run.evaluation.cadence.seasons == (7,)
    assert any(name.startswith("shop") and name != "shop" for name in run.output("train"))
    assert Run(table, target=None, time="day", group="shop").evaluation.cadence == run.evaluation.cadence


@pytest.mark.parametrize("series", [1, 40])
def test_a_long_table_is_judged_by_a_part_of_it(monkeypatch, series):
    monkeypatch.setattr("datavet.meaning.series.cadence.SAMPLE_ROWS", 200)
    times = every("D", 2000 // series).repeat(series)
    assert cadence(times, list(range(series)) * (2000 // series)) == ("seconds", 86400, (7,))
