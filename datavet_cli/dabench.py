"""The `dabench` command of the DataAgent-Bench starter kit, as a front end to the benchmark flow."""

import os
from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from datavet_cli.commands.bench import Limit, Resume, run_benchmark
from datavet_cli.console.terminal import inert, results, run_app
from datavet_cli.options import MaxCost, Verbose

app = Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
Config = Annotated[Path | None, Option(metavar="PATH", help="The kit's YAML config.")]
TaskId = Annotated[str, Argument(metavar="ID", help="The name of the task's folder, such as task_1, or its number.")]
Output = Annotated[Path | None, Option("--out", "--output", metavar="DIR", help="Write task_<id>/ straight here.")]


@app.command()
def status(config: Config = None, verbose: Verbose = False) -> None:
    """Show the dataset, the model and where runs go."""
    from datavet.answering.evaluation.dataset import choose_questions, gold_folder
    from datavet.answering.evaluation.kit_config import read_kit_config
    from datavet.settings import settings

    kit = read_kit_config(config)
    root = kit.dataset.root_path
    questions = choose_questions(root)
    levels = Counter(question.difficulty or "not given" for question in questions)
    facts = {
        "dataset": root if root.is_dir() else f"{root} (missing)",
        "tasks": f"{len(questions)}" + "".join(f", {count} {level}" for level, count in levels.items()),
        "gold": gold_folder(root) or "none",
        "model": kit.agent.model or settings().model or "none named here",
        "runs": kit.run.output_dir,
    }
    results.print(inert("\n".join(f"{label:<9}{value}" for label, value in facts.items())))


@app.command()
def inspect_task(task_id: TaskId, config: Config = None, verbose: Verbose = False) -> None:
    """Show a task's question and files."""
    from datavet.answering.evaluation.dataset import choose_questions, input_folder
    from datavet.answering.evaluation.kit_config import read_kit_config

    question = choose_questions(input_folder(read_kit_config(config).dataset.root_path), [task_id])[0]
    files = [path for path in sorted(question.context.rglob("*")) if path.is_file()]
    lines = [f"  {path.relative_to(question.context).as_posix()} ({path.stat().st_size:,} bytes)" for path in files]
    opening = [f"{question.task_id} ({question.difficulty or 'no difficulty'})", question.fault or question.text]
    results.print(inert("\n".join([*opening, *lines])))


@app.command()
def run_task(
    task_id: TaskId, config: Config = None, out: Output = None, max_cost: MaxCost = None, verbose: Verbose = False
) -> None:
    """Answer one task."""
    _run(config, [task_id], None, None, out, max_cost)


@app.command("run-benchmark")
def run_all(
    config: Config = None,
    limit: Limit = None,
    resume: Resume = None,
    out: Output = None,
    max_cost: MaxCost = None,
    verbose: Verbose = False,
) -> None:
    """Answer every task."""
    _run(config, None, limit, resume, out, max_cost)


def _run(
    config: Path | None,
    task: list[str] | None,
    limit: int | None,
    resume: str | None,
    out: Path | None,
    max_cost: float | None,
) -> None:
    from datavet.answering.evaluation.kit_config import read_kit_config
    from datavet.answering.evaluation.layout import find_run, unused_folder
    from datavet.errors import InputError

    kit = read_kit_config(config)
    agent, runs = kit.agent, kit.run.output_dir
    # The key goes through the environment, since a flow's parameters are shown in the Prefect UI.
    if agent.api_key and agent.api_key.get_secret_value():
        os.environ["OPENAI_API_KEY"] = agent.api_key.get_secret_value()
    if agent.api_base:
        os.environ["DATAVET_MODEL_URL"] = agent.api_base
    if not (resume or out):
        out = runs / kit.run.run_id.strip() if kit.run.run_id and kit.run.run_id.strip() else unused_folder(runs)
        if out.exists():
            raise InputError(f"{out} already exists. Change run.run_id, or finish it with --resume {out.name}.")
    run_benchmark(
        kit.dataset.root_path,
        task,
        resume and str(find_run(resume, runs)),
        out,
        f"openai:{agent.model}" if agent.model else None,
        max_cost,
        limit=limit,
        workers=kit.run.max_workers,
        task_timeout=kit.run.task_timeout_seconds,
        max_steps=agent.max_steps,
        temperature=agent.temperature,
        unmask=["all"],
    )


def run() -> None:
    run_app(app, "dabench")
