"""`scores.json` and the benchmark's HTML report."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from datavet.answering.evaluation.csv_tables import CsvTable, Unscorable, read_table
from datavet.answering.evaluation.layout import read_json_or_empty, task_folder
from datavet.answering.evaluation.scoring import Scores, TaskScore
from datavet.answering.evaluation.statistics import interval_of_mean
from datavet.answering.trace import remarks
from datavet.reports.charts import Bar, Chart
from datavet.reports.html import render_page
from datavet.reports.picture import picture
from datavet.storage.blobs import Blob, store_text
from datavet.storage.files import replacing, write_json
from datavet.text.formatting import counted, shortened

TEMPLATE = Path(__file__).with_name("templates") / "benchmark.html"
DIFFICULTIES = ("easy", "medium", "hard", "extreme")
SHOWN_ROWS = 10
SHOWN_CHARS = 1_500


@dataclass(frozen=True)
class TaskReport:
    """A task's score, with the trace of its worst repeat and, if it is wrong, the two tables."""

    score: TaskScore
    trace: dict[str, Any]
    prediction: CsvTable | None
    gold: CsvTable | None

    @property
    def remarks(self) -> list[str]:
        return [*filter(None, [self.trace.get("failure_reason")]), *remarks(self.trace.get("provenance"))]

    @property
    def steps(self) -> list[dict[str, Any]]:
        def text(value: object) -> str:
            return shortened(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False), SHOWN_CHARS)

        def result(observation: Any) -> object:
            is_ours = isinstance(observation, dict)
            return (observation.get("content") or observation.get("error") or "") if is_ours else observation

        return [
            {
                "action": step.get("action"),
                "ok": step.get("ok"),
                "thought": text(step.get("thought") or ""),
                "input": text(step.get("action_input") or ""),
                "result": text(result(step.get("observation"))),
            }
            for step in self.trace.get("steps") or ()
            if isinstance(step, dict)
        ]


@dataclass(frozen=True)
class SavedReport:
    report: Path
    by_difficulty: Chart | None


def _table(path: Path) -> CsvTable | None:
    with suppress(Unscorable):
        return read_table(path)
    return None


def _trace(path: Path) -> dict[str, Any]:
    """Return a trace, or {} if it is unreadable. The starter kit's own traces are accepted too."""
    with suppress(OSError, ValueError):
        return content if isinstance(content := json.loads(path.read_bytes()), dict) else {}
    return {}


def _task_report(run: Path, gold: Path, score: TaskScore) -> TaskReport:
    folder = task_folder(run, score.task_id, 1 + score.repeats.index(min(score.repeats)))
    tables = (
        [_table(folder / "prediction.csv"), _table(gold / score.task_id / "gold.csv")]
        if score.score < 1 or score.by_rounding
        else [None] * 2
    )
    return TaskReport(score, _trace(folder / "trace.json") | {"answer": None}, *tables)


def _bar(name: str, scores: list[float]) -> Bar:
    mean, (low, high) = fmean(scores), interval_of_mean(scores)
    return Bar(name, mean, f"{mean:.2f} ({low:.2f} to {high:.2f}), {counted(len(scores), 'task')}")


def _by_difficulty(tasks: list[TaskReport]) -> Chart | None:
    """Return a chart of the mean score by difficulty, or None if no task has a difficulty."""
    groups: dict[str, list[float]] = {name: [] for name in DIFFICULTIES}
    for task in tasks:
        groups.setdefault(str(task.trace.get("difficulty") or ""), []).append(task.score.score)
    if not any(name and scores for name, scores in groups.items()):
        return None
    bars = [_bar(name or "not given", scores) for name, scores in groups.items() if scores]
    return Chart("Mean by difficulty, with 95% intervals", bars, full_scale=1)


def scores_picture(scores: Scores, by_difficulty: Chart | None) -> Blob:
    """Return an SVG chart of the scores, for the Prefect UI."""
    overall = Chart("Mean, with its 95% interval", [_bar("all", [task.score for task in scores.tasks])], full_scale=1)
    return store_text(".svg", picture([("Scores", [by_difficulty or overall])]))


def save_scores(run: Path, scores: Scores) -> SavedReport:
    """Return the report's path and chart, after writing `scores.json` and `report.html` in the run's folder."""
    tasks = [_task_report(run, Path(scores.gold), task) for task in scores.tasks]
    chart = _by_difficulty(tasks)
    about = read_json_or_empty(run / "run.json")
    page = render_page(
        TEMPLATE, name=run.resolve().name, scores=scores, tasks=tasks, chart=chart, about=about, shown_rows=SHOWN_ROWS
    )
    write_json(run / "scores.json", scores.model_dump())
    with replacing(run / "report.html") as draft:
        draft.write_text(page, encoding="utf-8", errors="replace")
    return SavedReport(run / "report.html", chart)
