"""What readiness makes of a column of dates: unasked, and with every offer accepted."""

from datetime import date

import pandas as pd
import pytest

import datavet
from datavet.values.dates.century import first_year
from tests.support.tables import Run, plain_table, saved

NOW = date.today().year
PROVEN = {
    "japanese": (["2024年3月15日", "2023年12月1日(金)"], ["2024-03-15", "2023-12-01"]),
    "chinese": (["2024年03月15日 下午2:30", "2023年12月01日 9时5分"], ["2024-03-15 14:30", "2023-12-01 09:05"]),
    "korean": (["2024년 3월 15일", "2023. 12. 1."], ["2024-03-15", "2023-12-01"]),
    "new_york": (["2023-01-28 21:31:00 EST", "2023-08-29 09:00:00 EDT"], ["2023-01-29 02:31", "2023-08-29 13:00"]),
    "berlin": (["28.01.2023 12:00 CET", "29.08.2023 12:00 CEST"], ["2023-01-28 11:00", "2023-08-29 10:00"]),
    "unix": (
        ["Sat Jan 28 12:31:00 PST 2023", "Tue Aug 29 01:00:00 PDT 2023"],
        ["2023-01-28 20:31", "2023-08-29 08:00"],
    ),
    "recent": (["25/03/98", "14/07/04", "30/11/19"], ["1998-03-25", "2004-07-14", "2019-11-30"]),
}
OFFERED = {
    "born": ([f"21/03/{(NOW + ahead) % 100}" for ahead in (12, 15, 20)], [f"{NOW - 88}-03-21"]),
    "india": (["2023-01-28 12:00 IST", "2023-02-28 13:00 IST"], ["2023-01-28 06:30"]),
    "dotted_months": (["4.2020", "08.2019", "11.2021"], ["2020-04-01", "2019-08-01"]),
    "compact": ([f"24{month:02}{day}" for month in range(1, 9) for day in (11, 17, 28)], ["2024-01-11"]),
}
LABELS = {"python": ["3.10.14", "3.9.18", "3.8.10", "3.11.12"]}
LABELS["floor"] = [f"{floor} out of {floors}" for floors in (2, 3, 4, 5, 6, 7, 8, 12, 14) for floor in range(1, floors)]
CASES = {name: cells for name, (cells, __) in (PROVEN | OFFERED).items()} | LABELS


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    return saved(plain_table(72, **CASES), tmp_path_factory.mktemp("dates") / "table.csv")


@pytest.fixture(scope="module")
def unasked(table):
    return Run(table, None)


@pytest.fixture(scope="module")
def accepted(table):
    return Run(table, None, accept=["all"])


def is_read_as(run, name, expected):
    return list(run.output("clean")[name][: len(expected)]) == list(map(pd.Timestamp, expected))


@pytest.mark.parametrize("name", PROVEN)
def test_dates_with_one_reading_are_read_unasked(unasked, name):
    assert is_read_as(unasked, name, PROVEN[name][1])


@pytest.mark.parametrize("name", OFFERED)
def test_a_guessed_century_or_zone_is_an_offer(unasked, accepted, name):
    cells, expected = OFFERED[name]
    assert str(unasked.output("clean")[name][0]) == cells[0]
    assert unasked.states[f"date_as_text:{name}"] == {"open"}
    assert is_read_as(accepted, name, expected)


@pytest.mark.parametrize("name", LABELS)
def test_what_only_looks_like_a_date_is_none(unasked, name):
    assert ("date_as_text", name) not in unasked.found
    assert list(unasked.output("clean")[name][:4]) == LABELS[name][:4]


def test_years_of_another_calendar_are_not_proven():
    assert Run(plain_table(30, day=["19/10/2563", "25/01/2564"]), None).states["date_as_text:day"] == {"open"}


def test_dotted_dates_that_read_both_ways_are_an_offer():
    cells = ["03.07.2024", "11.01.2024", "07.11.2024"]
    result = datavet.vet(saved(plain_table(30, paid=cells)))
    [finding] = result.findings.filter(kind="date_as_text", column="paid")
    assert (finding.certainty, finding.state, list(result.clean["paid"][:3])) == ("guess", "open", cells)


def test_a_later_file_may_name_another_zone(unasked):
    later = pd.read_csv(unasked.path, dtype=str)[:1].assign(new_york="2023-01-28 20:00 CET")
    clean = datavet.load_recipe(unasked.recipe_file).transform(later)
    assert (clean["new_york"][0], clean["new_york_utc_offset"][0]) == (pd.Timestamp("2023-01-28 19:00"), 60)


def test_a_run_of_two_digit_years_stays_one_run():
    start = first_year(range(30, 70), "matures").value
    years = [start + (year - start) % 100 for year in range(30, 70)]
    assert years == list(range(years[0], years[0] + 40))


def test_the_user_sets_the_century():
    run = Run(plain_table(30, due=OFFERED["born"][0]), None, choices=f"columns: {{due: {{first_year: {NOW}}}}}")
    assert is_read_as(run, "due", [f"{NOW + 12}-03-21"])


@pytest.mark.parametrize("as_frame", [False, True])
def test_the_features_have_the_local_hour_and_day(as_frame):
    times = pd.date_range("2023-01-31 21:00", periods=60, freq="7D").tz_localize("America/New_York")
    table = plain_table(60).assign(at=times)
    result = datavet.vet(table if as_frame else saved(table), "y")
    features = result.recipe.transform(table)
    assert (set(features["at_hour"]), list(features["at_day"])) == ({21}, list(times.day))
    assert not any("offset" in name for name in features)
    if not as_frame:
        assert list(result.clean["at"]) == list(times.tz_convert(None))
        assert set(result.clean["at_utc_offset"]) == {-300, -240}


@pytest.mark.parametrize("pattern", ["%b-%Y", "%Y%m%d", "%Y年%m月%d日"])
def test_any_column_of_dates_can_be_the_time(pattern):
    months = pd.date_range("2019-01-13", periods=24, freq=pd.DateOffset(months=1))
    cells = list(months.strftime(pattern))
    if pattern == "%b-%Y":
        cells.append("unknown")
    run = Run(plain_table(200, month=cells).sample(frac=1, random_state=0), time="month")
    written = pd.to_datetime(pd.read_csv(run.path, dtype=str)["month"], format=pattern, errors="coerce")
    is_test = run.parts["__part"] == "test"
    assert written[~is_test].max() < written[is_test].min()
