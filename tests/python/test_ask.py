"""`datavet.ask` on frames."""

import gc
from pathlib import Path

import pandas as pd
import pytest

import datavet
from tests.support.scripted import call


def test_frames_are_asked_followed_up_and_saved_for_a_rerun(model):
    orders = pd.DataFrame({"region": ["North", "South", "South"], "day": pd.to_datetime(["2024-01-05"] * 3)})
    targets = pd.DataFrame({"goal": [1, None]}, pd.Index(["North", "South"], name="region"), dtype="Int64")
    model.will(
        call(
            "answer",
            sql="SELECT region, goal, min(day) AS day FROM orders NATURAL JOIN targets GROUP BY ALL ORDER BY 1",
        ),
        call(
            "answer", sql="SELECT count(*) AS n FROM orders SEMI JOIN (FROM result_1 WHERE goal IS NULL) USING (region)"
        ),
    )
    first = datavet.ask("Which goals?", {"orders": orders, "targets": targets}, model="scripted")
    assert (first.table["goal"].tolist(), first.table["day"].dt.day.tolist()) == ([1, pd.NA], [5, 5])
    second = first.ask("How many orders have none?")
    del first
    gc.collect()
    assert (second.table["n"].tolist(), second.chart, second.doubts) == ([2], None, [])
    assert "How many orders have none?" in second._repr_html_()
    second.save("saved").rename("moved")
    del second
    gc.collect()
    assert datavet.rerun("moved").table["n"].tolist() == [2]
    orders.head(2).to_csv("orders.csv", index=False)
    assert datavet.rerun("moved", ["orders.csv", {"targets": targets}]).table["n"].tolist() == [1]
    assert not Path("moved/frames").stat().st_mode & 0o077


def test_votes_and_reading_options_take_effect_and_last_for_a_rerun(model):
    Path("days.csv").write_text("day,n\n03/04/24,1\n05/04/24,2\n")
    model.will(*(call("answer", sql=f"SELECT DISTINCT {part}(day) FROM days") for part in ("year", "month", "month")))
    answer = datavet.ask(
        "Which month?", "days.csv", model="scripted", read="days.csv:date-order=dmy", votes=3, out="saved"
    )
    assert "2 of 3 attempts" in answer.doubts[0]
    assert datavet.rerun("saved", Path("days.csv").rename("later.csv")).table.values.tolist() == [[4]]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (None, "the files or folders"),
        ({"../up": pd.DataFrame({"a": [1]})}, "cannot name a table"),
        ([pd.DataFrame({"a": [1]})] * 2, "a name of its own"),
        ({"a": pd.Series([1])}, "not Series"),
        ("absent.csv", "absent.csv"),
    ],
)
def test_data_that_cannot_be_asked_is_refused_before_any_call(model, data, message):
    with pytest.raises(datavet.InputError, match=message):
        datavet.ask("How many?", data, model="scripted")
    assert model.requests == []
