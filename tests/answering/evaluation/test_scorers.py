import csv
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from datavet.answering.evaluation.columns_scorer import score_columns
from datavet.answering.evaluation.comparison import compare
from datavet.answering.evaluation.csv_tables import CsvTable, read_table
from datavet.answering.evaluation.report import save_scores
from datavet.answering.evaluation.scoring import score_run
from datavet.answering.evaluation.statistics import interval_of_mean, paired_p
from datavet.answering.evaluation.table_scorer import TaskRules, gold_values, score_table
from datavet.errors import InputError
from tests.support.answering import folder_of

TEXT = {"type": "text"}


def table(*rows):
    return CsvTable([f"c{at}" for at in range(len(rows[0]))], [list(row) for row in rows])


def config(*columns, ordered=False):
    listed = [{"gold_index": at, "gold_name": "c", **column} for at, column in enumerate(columns)]
    return {"schema_version": "1.0", "task_id": "task_1", "order_sensitive": ordered, "columns": listed}


def whole_score(prediction, gold, *columns, ordered=False):
    rules = TaskRules.model_validate(config(*columns, ordered=ordered))
    return score_table(prediction, gold_values(gold, rules), rules).value


def number(mode, digits=None, **more):
    return {"type": "number", "comparison": {"mode": mode, "digits": digits}, **more}


@pytest.mark.parametrize(
    ("prediction", "gold", "score"),
    [
        ([["a", "9"]], [["a"]], 0.75),
        ([["a"]], [["a", "b"]], 0.5),
        ([["a", "x", "y"]], [["a", "b"]], 0.5 - 0.5 * 2 / 3),
        ([["x", "y"]], [["a"]], 0),
        ([["a"]], [["a", "a"]], 0.5),
        ([["a"], ["a"]], [["a"]], 0),
        ([["2.675"]], [["2.68"]], 1),
        ([["1e2"], ["-0.001"]], [["100.00"], ["0"]], 1),
        ([["NaN"], [" a "]], [["<NA>"], ["a"]], 1),
        ([["A"]], [["a"]], 0),
        ([["2024-03-01T02:00:00+02:00"]], [["2024-03-01 00:00:00Z"]], 1),
        ([["Ada Byron"]], [["Ada", "Byron"]], 1),
        ([["Byron", "Ada"]], [["Ada Byron"]], 1),
    ],
)
def test_columns_scorer(prediction, gold, score):
    assert score_columns(table(*prediction), table(*gold)).value == pytest.approx(score)


@pytest.mark.parametrize(
    ("rule", "cell", "gold", "score"),
    [
        (TEXT, "e\u0301 ", "é", 1),
        (TEXT, "null", "", 0),
        (number("integer"), "1,200.0", "1200", 1),
        (number("integer"), "12,00", "1200", 0),
        (number("integer"), "3.1", "3", 0),
        (number("decimal_places", 1), "0.25", "0.3", 1),
        (number("significant_digits", 2), "1250", "1300", 1),
        (number("decimal_places", 2), "5%", "5", 0),
        (number("decimal_places", 2, allow_percent_sign=True), "5%", "5", 1),
        (number("decimal_places", 2, allow_percent_sign=True, unit="fraction"), "5%", "0.05", 1),
        ({"type": "date"}, "2024-03-01T02:00:00+02:00", "2024-03-01", 1),
        ({"type": "date"}, "2024-03-01T02:00:00", "2024-03-01", 0),
        ({"type": "datetime"}, "2024-03-01T00:00:00Z", "2024-03-01T00:00:00", 0),
        ({"type": "boolean"}, "是", "TRUE", 1),
    ],
)
def test_table_scorer_cells(rule, cell, gold, score):
    assert whole_score(table([cell]), table([gold]), rule) == score


def test_the_table_scorer_keeps_rows_intact_and_order_where_it_matters():
    gold = table("ax", "by")
    assert whole_score(table("ay", "bx"), gold, TEXT, TEXT) == 0
    assert score_columns(table("ay", "bx"), gold).value == 1
    assert whole_score(table("yb", "xa"), gold, TEXT, TEXT, ordered=True) == 0
    assert whole_score(table("xa", "yb"), gold, TEXT, TEXT, ordered=True) == 1


@given(
    st.integers(1, 4).flatmap(
        lambda n: st.lists(st.lists(st.sampled_from("ab1 "), min_size=n, max_size=n), min_size=1)
    ),
    st.randoms(),
)
def test_shuffling_keeps_a_full_score_and_a_changed_cell_loses_it(rows, chance):
    width = len(rows[0])
    order = chance.sample(range(width), width)
    shuffled = [[row[at] for at in order] for row in chance.sample(rows, len(rows))]
    assert score_columns(table(*shuffled), table(*rows)).value == 1
    assert whole_score(table(*shuffled), table(*rows), *[TEXT] * width) == 1
    shuffled[0][0] = "other"
    assert score_columns(table(*shuffled), table(*rows)).value < 1
    assert whole_score(table(*shuffled), table(*rows), *[TEXT] * width) == 0


@pytest.mark.parametrize(
    ("content", "reason"), [(None, "no prediction"), (b"a\n\xe9\n", "UTF-8"), ("a\n1,2\n", "ragged"), ("a," * 70, "64")]
)
def test_a_bad_prediction_fails_its_own_task(content, reason):
    files = {"gold/task_1/gold.csv": "a\nx\n", "configs/task_1.json": json.dumps(config(TEXT)), "run/note": ""}
    root = folder_of(files | ({"run/task_1/prediction.csv": content} if content else {}))
    [task] = score_run(root / "run", root / "gold", "table", root / "configs").tasks
    assert task.score == 0
    assert reason in task.explanation


def test_a_bad_config_stops_the_scoring():
    root = folder_of({"task_1/gold.csv": "a\nx\n", "task_1.json": json.dumps(config({"type": "number"}))})
    with pytest.raises(InputError, match="needs a comparison"):
        score_run(root, root, "table", root)


def test_intervals_and_paired_tests_match_worked_values():
    assert interval_of_mean([1] * 8 + [0] * 2) == pytest.approx((0.4902, 0.9433), abs=1e-4)
    assert paired_p([1] * 6 + [0] * 20) == 2 / 64
    assert paired_p([0, 0]) == 1


@pytest.mark.parametrize(("gained", "beyond_noise"), [(2, False), (8, True)])
def test_runs_are_paired_by_task(gained, beyond_noise):
    def run(name, right):
        return folder_of({f"task_{at}/prediction.csv": "a\n1\n" for at in range(right)}, name)

    gold = folder_of({f"task_{at}/gold.csv": "a\n1\n" for at in range(20)}, "gold")
    found = compare(run("first", 5), run("second", 5 + gained), gold)
    assert (found.difference, found.beyond_noise, len(found.better)) == (gained / 20, beyond_noise, gained)


def test_a_long_cell_is_read_without_touching_the_limit_that_threads_share(tmp_path, monkeypatch):
    (tmp_path / "gold.csv").write_text("text\n" + "x" * 200_000)
    monkeypatch.delattr(csv, "field_size_limit")
    assert read_table(tmp_path / "gold.csv").rows == [["x" * 200_000]]


@pytest.mark.parametrize(
    ("predicted", "wanted", "is_marked"),
    [("0", "0.004", True), ("12.35", "12.3456", True), ("0.33333333", "0.333333333333", False), ("5.0", "5", False)],
)
def test_a_match_that_holds_only_by_rounding_is_marked(predicted, wanted, is_marked):
    run = folder_of({"task_1/prediction.csv": f"x,y\n{predicted},a\n,b\n"}, "run")
    scores = score_run(run, folder_of({"task_1/gold.csv": f"y,share\nb,\na,{wanted}\n"}, "gold"))
    assert (scores.mean, scores.tasks[0].by_rounding) == (1, is_marked)
    assert ("by rounding in task_1" in str(scores)) == is_marked
    assert (f"only by rounding: {predicted} for {wanted}." in save_scores(run, scores).report.read_text()) == is_marked
