"""Score a folder of predictions, whichever tool made them."""

from collections.abc import Callable
from pathlib import Path
from statistics import fmean
from typing import Literal

from datavet.answering.evaluation import table_scorer
from datavet.answering.evaluation.columns_scorer import DEFAULT_PENALTY, score_columns
from datavet.answering.evaluation.csv_tables import Score, Unscorable, read_table
from datavet.answering.evaluation.dataset import in_natural_order
from datavet.answering.evaluation.layout import read_json_or_empty, repeats_in, task_folder
from datavet.answering.evaluation.statistics import interval_of_mean
from datavet.errors import InputError
from datavet.records import Record
from datavet.text.formatting import counted, listed

Scorer = Literal["columns", "table"]


class TaskScore(Record):
    task_id: str
    score: float
    """The mean over repeats."""
    explanation: str
    """Why the worst repeat got its score."""
    repeats: tuple[float, ...]
    by_rounding: bool = False
    """Whether in some repeat a column matches only because the scorer rounds."""


class Scores(Record):
    scorer: Scorer
    penalty: float | None
    mean: float
    ci: tuple[float, float]
    gold: str
    tasks: tuple[TaskScore, ...]

    def __str__(self) -> str:
        rule = f"scorer {self.scorer}" + ("" if self.penalty is None else f", λ = {self.penalty:g}")
        interval = f"95% interval {self.ci[0]:.3f} to {self.ci[1]:.3f}"
        mean = f"Mean {self.mean:.3f} ({interval}) over {counted(len(self.tasks), 'task')}; {rule}."
        rounded = [task.task_id for task in self.tasks if task.by_rounding]
        return f"{mean} A match holds only by rounding in {listed(rounded)}." if rounded else mean


def score_run(
    run: Path, gold: Path, scorer: Scorer = "columns", configs: Path | None = None, penalty: float = DEFAULT_PENALTY
) -> Scores:
    """Return each task's score, and their mean. A prediction that is missing or unreadable scores 0."""
    for folder in filter(None, (run, gold, configs)):
        if not folder.is_dir():
            raise InputError(f"There is no folder {folder}.")
    tasks = []
    for task_id in _task_ids(run, gold, scorer, configs):
        score_file = _task_scorer(task_id, gold, configs if scorer == "table" else None, penalty)
        scores = []
        for repeat in range(1, repeats_in(run) + 1):
            try:
                scores.append(score_file(task_folder(run, task_id, repeat) / "prediction.csv"))
            except Unscorable as reason:
                scores.append(Score(0, str(reason)))
        values = tuple(score.value for score in scores)
        worst = min(scores, key=lambda score: (score.value, not score.by_rounding))
        rounded = any(score.by_rounding for score in scores)
        tasks.append(
            TaskScore(
                task_id=task_id, score=fmean(values), explanation=worst.explanation, repeats=values, by_rounding=rounded
            )
        )
    means = [task.score for task in tasks]
    return Scores(
        scorer=scorer,
        penalty=penalty if scorer == "columns" else None,
        mean=fmean(means),
        ci=interval_of_mean(means),
        gold=str(gold.absolute()),
        tasks=tuple(tasks),
    )


def _task_ids(run: Path, gold: Path, scorer: Scorer, configs: Path | None) -> list[str]:
    """Return the tasks to score: those with a config for `table`, and those with gold for `columns`.

    For `columns`, a run of ours that planned only some of them is scored on those.
    """
    if scorer == "table":
        if not configs or not (found := [path.stem for path in configs.glob("task_*.json")]):
            raise InputError("The table scorer needs --configs, a folder of task_N.json files.")
        return in_natural_order(found)
    found = [path.parent.name for path in gold.glob("*/gold.csv")]
    planned = read_json_or_empty(run / "run.json").get("plan", {}).get("tasks", found)
    if not (shared := set(found) & set(planned)):
        raise InputError(f"{gold} holds no <task>/gold.csv for this run's tasks.")
    return in_natural_order(shared)


def _task_scorer(task_id: str, gold: Path, configs: Path | None, penalty: float) -> Callable[[Path], Score]:
    """Return a function that scores a prediction file against this task's gold."""
    try:
        truth = read_table(gold / task_id / "gold.csv")
    except Unscorable as reason:
        raise InputError(f"{gold / task_id}: {reason}") from None
    if not configs:
        return lambda path: score_columns(read_table(path), truth, penalty)
    rules = table_scorer.read_rules(configs / f"{task_id}.json")
    wanted = table_scorer.gold_values(truth, rules)
    return lambda path: table_scorer.score_table(table_scorer.read_prediction(path), wanted, rules)
