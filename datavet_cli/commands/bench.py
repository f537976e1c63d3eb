"""`datavet bench`."""

from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

from datavet_cli.console.terminal import inert, print_json, results, say
from datavet_cli.options import Json, MaxCost, Model, Unmask, Verbose

if TYPE_CHECKING:
    from flows.benchmark import BenchmarkRun

app = Typer(no_args_is_help=True, rich_markup_mode=None, help="Run, score and compare benchmarks.")
Limit = Annotated[int | None, Option(metavar="N", min=1, help="Run only the first tasks.")]
Resume = Annotated[str | None, Option(metavar="RUN_ID", help="Finish this run: its id or its folder.")]


class Scorer(StrEnum):
    columns = "columns"
    table = "table"


@app.command()
def run(
    dataset_dir: Annotated[Path, Argument(metavar="DATASET_DIR", help="The folder of task_<id> folders.")],
    limit: Limit = None,
    repeats: Annotated[int, Option(metavar="N", min=1, help="How often to run each task.")] = 1,
    votes: Annotated[
        int,
        Option(
            metavar="N", min=1, help="Make this many attempts at each task, and take the result that most agree on."
        ),
    ] = 1,
    resume: Resume = None,
    task: Annotated[list[str] | None, Option(metavar="ID", help="Run only this task. May be repeated.")] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="By default, a new folder in artifacts/runs/.")] = None,
    workers: Annotated[int, Option(metavar="N", min=1, max=256, help="Tasks at a time.")] = 4,
    task_timeout: Annotated[float, Option(metavar="SECONDS", help="For each task; 0 for no limit.")] = 600,
    max_steps: Annotated[int | None, Option(metavar="N", min=1, help="For each task.")] = None,
    dask: Annotated[str | None, Option(metavar="ADDRESS", help="Run the tasks on this Dask scheduler.")] = None,
    model: Model = None,
    max_cost: MaxCost = None,
    fresh: Annotated[bool, Option("--fresh", help="Map the files again. Answers are always fresh.")] = False,
    unmask: Unmask = None,
    verbose: Verbose = False,
) -> None:
    """Answer every question of a dataset, and score the answers where there is gold."""
    chosen = {
        "limit": limit,
        "repeats": repeats,
        "votes": votes,
        "workers": workers,
        "task_timeout": task_timeout,
        "fresh": fresh,
    }
    run_benchmark(
        dataset_dir, task, resume, out, model, max_cost, max_steps=max_steps, dask=dask, unmask=unmask, **chosen
    )


def run_benchmark(
    dataset_dir: Path,
    task: list[str] | None,
    resume: str | None,
    out: Path | None,
    model: str | None,
    max_cost: float | None,
    **more: Any,
) -> None:
    """Check the inputs, run the benchmark flow and print its outcome. `dabench` calls this too."""
    from datavet.answering.agents.team import load_team
    from datavet.answering.evaluation.dataset import choose_questions, input_folder
    from datavet.answering.evaluation.layout import find_run
    from datavet.answering.evaluation.progress import saved_plan
    from datavet.storage.run_folders import check_folder
    from datavet.system.paths import typed_path
    from datavet_cli.launching import run_flow
    from datavet_cli.preflight import checked_team

    root, out = input_folder(typed_path(dataset_dir)), typed_path(out) if out else None
    choose_questions(root, task or (), 1)
    if resume:
        model = model or saved_plan(find_run(resume), root).model
    elif out:
        check_folder(out)
    checked_team(lambda meter: load_team(model, meter), max_cost)

    def call() -> None:
        from flows.benchmark import BenchmarkFailed, benchmark

        # The starter kit's command exits 0 whatever became of the tasks. The summary says what did.
        with suppress(BenchmarkFailed):
            benchmark(
                str(root),
                task=task,
                resume=resume,
                out=str(out) if out else None,
                model=model,
                max_cost=max_cost,
                **more,
            )

    run_flow(call, _print_run, as_bar=True)


def _print_run(run: "BenchmarkRun") -> None:
    for note in run.notes:
        say(note, "yellow")
    results.print(inert(run.summary))
    if run.scores and not run.unfinished:
        results.print(inert(f"Report: {run.out / 'report.html'}"))
    results.print(inert(f"Run {run.out.name}: {run.out}"))


@app.command()
def score(
    run_dir: Annotated[Path, Argument(metavar="RUN_DIR", help="The folder of <task>/prediction.csv.")],
    gold: Annotated[Path, Option(metavar="DIR", help="The folder of <task>/gold.csv.")],
    scorer: Annotated[
        Scorer, Option(help="Give credit for each matching column, or only for the whole table.")
    ] = Scorer.columns,
    configs: Annotated[Path | None, Option(metavar="DIR", help="The table scorer's task_N.json files.")] = None,
    penalty: Annotated[
        float, Option("--penalty", "--lambda", min=0, help="λ, the columns scorer's penalty for extra columns.")
    ] = 0.5,
    json: Json = False,
    verbose: Verbose = False,
) -> None:
    """Score a folder of <task>/prediction.csv, and write scores.json and report.html there."""
    from datavet.answering.evaluation.report import save_scores
    from datavet.answering.evaluation.scoring import score_run

    scores = score_run(run_dir, gold, scorer.value, configs, penalty)
    if json:
        print_json(scores.model_dump())
    else:
        for task in scores.tasks:
            explanation = task.explanation if task.score < 1 or task.by_rounding else ""
            results.print(inert(f"{task.task_id:<12}{task.score:.2f}  {explanation}"))
        results.print(f"\n{scores}")
    try:
        say(f"Report: {save_scores(run_dir, scores).report}")
    except OSError as error:
        say(f"No report was written to {run_dir}: {error.strerror}.", "yellow")


@app.command()
def compare(
    first: Annotated[Path, Argument(metavar="RUN_DIR", help="The folder of the run to compare against.")],
    second: Annotated[Path, Argument(metavar="RUN_DIR", help="The folder of the run that may be better or worse.")],
    gold: Annotated[Path | None, Option(metavar="DIR", help="Score both anew against this folder.")] = None,
    json: Json = False,
    verbose: Verbose = False,
) -> None:
    """Pair two runs by task, and say whether their difference is beyond noise."""
    from datavet.answering.evaluation import comparison
    from datavet.text.formatting import counted, listed

    found = comparison.compare(first, second, gold)
    if json:
        print_json(found.model_dump())
        return
    unpaired = f"; {found.unpaired} that only one run has are left out" if found.unpaired else ""
    verdict = f"The second run is {'better' if found.difference > 0 else 'worse'}, beyond noise"
    lines = [
        f"{found.first:.3f}  {first}\n{found.second:.3f}  {second}",
        f"Difference {found.difference:+.3f} (95% interval {found.ci[0]:+.3f} to {found.ci[1]:+.3f}) over "
        f"{counted(found.tasks, 'paired task')}{unpaired}.",
        *(
            f"{label}: {listed(tasks, 20)}"
            for label, tasks in (("Better", found.better), ("Worse", found.worse))
            if tasks
        ),
        f"{verdict if found.beyond_noise else 'The difference is within noise'} (paired test, p = {found.p:.3g}).",
    ]
    results.print(inert("\n".join(lines)))
