import pytest

from datavet.answering.evaluation.report import save_scores
from datavet.answering.evaluation.scoring import score_run
from tests.support.answering import folder_of


@pytest.mark.parametrize(
    ("difficulties", "labels"),
    [(["", ""], None), (["hard", "easy"], ["easy", "hard"]), (["", "tricky"], ["not given", "tricky"])],
)
def test_scores_are_charted_by_difficulty_if_any_task_has_one(tmp_path, difficulties, labels):
    for at, difficulty in enumerate(difficulties):
        folder_of({"prediction.csv": "a\n1\n", "trace.json": f'{{"difficulty": "{difficulty}"}}'}, f"run/task_{at}")
        folder_of({"gold.csv": "a\n1\n"}, f"gold/task_{at}")
    chart = save_scores(tmp_path / "run", score_run(tmp_path / "run", tmp_path / "gold")).by_difficulty
    assert (chart and [bar.label for bar in chart.bars]) == labels
