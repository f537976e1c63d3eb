import pandas as pd
import pytest

from datavet.text.messages import settings_of
from datavet.text.translation import _
from datavet_cli.app.stored.runs import Failure, PageRun
from datavet_cli.app.views.drift import shares_of


@pytest.mark.parametrize(
    ("old", "new", "moved"),
    [
        (range(100), range(100, 200), "≥ 174"),
        (pd.date_range("2020", periods=50), pd.date_range("2021", periods=50), "2021-01-12 – 2021-01-25"),
        (list("abcdefghij"), ["z"], "z"),
        ([1.5, 2.5], [None, 2.5], "(empty)"),
        ([True, True], [False, True], "False"),
    ],
)
def test_both_files_share_their_bins(old, new, moved):
    shares = shares_of(pd.Series(old), pd.Series(new))
    assert list(shares.sum()) == pytest.approx([100, 100], abs=0.5)
    assert shares.loc[moved, False] == 0 < shares.loc[moved, True]


def test_a_few_numbers_stand_in_their_order():
    assert list(shares_of(pd.Series([3, 3, 1, 10]), pd.Series([2, 3])).index) == ["1", "2", "3", "10"]


def test_a_failure_keeps_its_settings_and_its_offer(tmp_path):
    run, failure = PageRun(tmp_path), Failure(message=_("Set --sheet."), offer="outliers:it's")
    run.end(error=failure.model_dump(mode="json"))
    assert (run.failure, settings_of(run.failure.message)) == (failure, ("sheet",))


def test_a_failure_of_format_1_opens(tmp_path):
    (tmp_path / "ending.json").write_text('{"format": 1, "error": "It is empty."}')
    assert PageRun(tmp_path).failure == Failure(message="It is empty.")
