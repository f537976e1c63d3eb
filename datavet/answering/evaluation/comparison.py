"""Compare two runs, paired by task."""

from pathlib import Path
from statistics import fmean

from datavet.answering.evaluation.layout import read_json_or_empty
from datavet.answering.evaluation.scoring import Scores, score_run
from datavet.answering.evaluation.statistics import interval_of_difference, paired_p
from datavet.errors import InputError
from datavet.records import Record


class Comparison(Record):
    tasks: int
    unpaired: int
    first: float
    second: float
    difference: float
    """The second run's mean less the first's."""
    ci: tuple[float, float]
    p: float
    beyond_noise: bool
    better: tuple[str, ...]
    worse: tuple[str, ...]


def _scores(run: Path, gold: Path | None) -> Scores:
    if gold:
        return score_run(run, gold)
    if not (content := read_json_or_empty(run / "scores.json")):
        raise InputError(f"{run} has no scores. Add --gold DIR, or run `datavet bench score` on it first.")
    return Scores.model_validate(content)


def compare(first_run: Path, second_run: Path, gold: Path | None = None) -> Comparison:
    """Return the difference between two runs over the tasks that both have. With `gold`, both are scored anew."""
    one, other = _scores(first_run, gold), _scores(second_run, gold)
    if (one.scorer, one.penalty) != (other.scorer, other.penalty):
        raise InputError("The runs were scored by different rules. Score them alike, or add --gold DIR.")
    first, second = ({task.task_id: task.score for task in scores.tasks} for scores in (one, other))
    if not (changes := {task: second[task] - score for task, score in first.items() if task in second}):
        raise InputError("The runs have no task in common.")
    differences = list(changes.values())
    return Comparison(
        tasks=len(changes),
        unpaired=len(first.keys() ^ second.keys()),
        first=fmean(first[task] for task in changes),
        second=fmean(second[task] for task in changes),
        difference=fmean(differences),
        ci=interval_of_difference(differences),
        p=(p := paired_p(differences)),
        beyond_noise=p < 0.05,
        better=tuple(task for task, change in changes.items() if change > 1e-12),
        worse=tuple(task for task, change in changes.items() if change < -1e-12),
    )
