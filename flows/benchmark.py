"""The benchmark flow."""

import uuid
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from prefect import flow
from prefect.exceptions import Pause
from prefect.futures import PrefectFuture, as_completed
from prefect.task_runners import TaskRunner
from pydantic import Field

from datavet.agents.definitions.loading import model_settings, warnings_of
from datavet.answering.agents.team import ANALYST, load_team
from datavet.answering.evaluation.attempt import Attempt, AttemptResult, SharedState, saved_result
from datavet.answering.evaluation.dataset import Question, choose_questions, gold_folder, input_folder
from datavet.answering.evaluation.layout import find_run, folder_begun_by, new_folder, task_folder
from datavet.answering.evaluation.progress import AttemptKey, BenchmarkPlan, Progress, saved_plan
from datavet.answering.evaluation.report import save_scores, scores_picture
from datavet.answering.evaluation.scoring import Scores, score_run
from datavet.answering.evaluation.shares import Shares
from datavet.errors import DatavetError, InputError, cause_of
from datavet.storage.permissions import restrict
from datavet.text.formatting import counted, listed, shortened
from datavet.text.translation import _
from flows.parameters import AnyPath, Fresh, MaxCost, Model, Unmask
from tasks import answering as tasks
from tasks import artifacts
from tasks.parallel import limit_the_load, task_runner
from tasks.reporting import count_progress, log, may_share_values, warn
from tasks.results import RunResult, conclude
from tasks.run_context import (
    after_its_earlier_process,
    is_deployed,
    own_place,
    run_context,
    shown_in_prefect,
    writing_to,
)
from tasks.run_names import run_name
from tasks.secret_blocks import load_secret_blocks

MOST_WORKERS = 256
SHOWN_FAILURES = 5


class BenchmarkRun(RunResult):
    attempts: int
    answered: int
    unfinished: int
    failures: dict[str, str]
    scores: Scores | None
    """Where some attempts are unfinished, these count them as wrong, and are no measure of the model."""
    has_no_answer: bool = False

    @property
    def summary(self) -> str:
        answered = f"Answered {self.answered} of {counted(self.attempts, 'task')}: {self.usage}."
        if self.unfinished:
            going_on = _("Go on with {option}", option=f"--resume {self.out}")
            return f"{answered} {self.unfinished} did not finish, so there is no score. {going_on}"
        if self.has_no_answer:
            return f"{answered} The model gave no answer to any task, so the run has failed."
        return f"{answered} {self.scores or 'There is no usable gold to score them against.'}"


class BenchmarkFailed(DatavetError):
    """Some attempts are unfinished, or none has an answer. The run's folder holds all that was done."""


@flow(name="benchmark", flow_run_name=run_name("dataset_dir", "model"), persist_result=False)
@shown_in_prefect
def benchmark(
    dataset_dir: Annotated[AnyPath, Field(description="The folder of task_<id> folders.")],
    limit: Annotated[int | None, Field(description="Run only the first tasks.", ge=1)] = None,
    repeats: Annotated[int, Field(description="How often to run each task.", ge=1)] = 1,
    resume: Annotated[AnyPath | None, Field(description="The id or folder of a run to finish.")] = None,
    task: Annotated[list[str] | None, Field(description="Run only these tasks.")] = None,
    out: Annotated[AnyPath | None, Field(description="A new folder. By default, one under artifacts/runs/.")] = None,
    workers: Annotated[int, Field(description="Tasks at a time.", ge=1, le=MOST_WORKERS)] = 4,
    task_timeout: Annotated[float, Field(description="Seconds for each task; 0 for no limit.")] = 600,
    max_steps: Annotated[int | None, Field(description="Steps for each task. By default, the agent's.", ge=1)] = None,
    temperature: Annotated[float | None, Field(description="By default, the agent's.", ge=0)] = None,
    dask: Annotated[
        str | None, Field(description="A Dask scheduler's address, to run the tasks on its workers.")
    ] = None,
    model: Model = None,
    max_cost: MaxCost = None,
    fresh: Fresh = False,
    unmask: Unmask = None,
    votes: Annotated[int, Field(description="Attempts at each task. The result that most agree on counts.", ge=1)] = 1,
) -> BenchmarkRun:
    """Answer every question of a dataset afresh, and score the answers where there is gold."""
    with run_context(model, max_cost, fresh) as run, ExitStack() as held:
        held.enter_context(after_its_earlier_process(run.id))
        root = input_folder(Path(dataset_dir))
        begun = find_run(resume) if resume else folder_begun_by(run.id, Path(out) if out else None)
        plan = saved_plan(begun, root) if begun else None
        if plan:
            task, limit, max_steps, temperature = list(plan.tasks), None, plan.max_steps, plan.temperature
            model, task_timeout = model or plan.model, plan.task_timeout
            unmask = unmask or list(plan.unmask)
            load_secret_blocks(model)
        questions = {question.task_id: question for question in choose_questions(root, task or (), limit)}
        team = load_team(
            model, run.meter, max_steps, temperature, task_timeout if task_timeout > 0 else 1e9, unmask or ()
        )
        named = f"{team.analyst.model.provider}:{team.analyst.model.name}"
        if plan and named != plan.model:
            raise InputError(
                f"That run used {plan.model}, and its tasks would not be comparable with those of {named}."
            )
        plan = plan or BenchmarkPlan(
            dataset=str(root),
            tasks=tuple(questions),
            repeats=repeats,
            model=named,
            max_steps=max_steps,
            temperature=temperature,
            task_timeout=task_timeout,
            unmask=team.unmask,
            votes=votes,
            scope=uuid.uuid4().hex,
        )
        runner = task_runner(dask, MOST_WORKERS)
        folder = begun or (own_place(Path(out)) if out else new_folder(None))
        held.enter_context(writing_to(folder, run.id))
        if out and not begun:
            new_folder(folder)
        restrict(folder, (path for asked in questions.values() for path in asked.context.rglob("*")), folder)
        log(f"The run's folder, which Resume takes, is {folder.absolute()}")
        chosen = {"max_cost": run.meter.max_cost, "workers": workers, "models": model_settings(team.agents)}
        about = {"id": run.id, "settings": chosen, "decided_by": {ANALYST: team.analyst.model.name}}
        progress = Progress(folder, plan, workers, about)
        for warning in (warnings := warnings_of(team.agents)):
            warn(warning)
        limited = limit_the_load(workers, create=bool(dask))
        shared = SharedState(team, plan.scope, task_timeout, folder.absolute(), plan.votes)
        shares = None if run.meter.max_cost is None else Shares(run.meter.max_cost, progress.spent)
        with runner:
            _run_unfinished(progress, questions, shared, shares, workers, runner, limited)
        return _concluded(progress, root, warnings)


def _concluded(progress: Progress, root: Path, warnings: list[str]) -> BenchmarkRun:
    """Return the result. Raises `BenchmarkFailed` instead if the run is no measure of the model's answers."""
    failures = {
        task: attempt_result.failure_reason
        for (task, __), attempt_result in progress.results.items()
        if attempt_result.failure_reason
    }
    notes = [f"{task}: {shortened(reason, 300)}" for task, reason in list(failures.items())[:SHOWN_FAILURES]]
    if len(failures) > len(notes):
        notes.append(f"summary.json has the failures of all {len(failures)} tasks.")
    scores = picture = None
    if (gold := gold_folder(root)) and not (progress.unfinished and is_deployed()):
        try:
            scores = score_run(progress.folder, gold)
            picture = scores_picture(scores, save_scores(progress.folder, scores).by_difficulty)
        except InputError as error:
            warn(warning := f"The run was not scored. {error}", may_quote_cells=True)
            warnings = [*warnings, warning]
    result = BenchmarkRun(
        out=progress.folder,
        notes=tuple(notes),
        warnings=tuple(warnings),
        attempts=len(progress.results),
        answered=progress.answered,
        unfinished=len(progress.unfinished),
        failures=failures,
        usage=progress.usage,
        scores=scores,
        has_no_answer=progress.has_no_answer,
    )
    if progress.status != "completed":
        return conclude(result, failure=BenchmarkFailed(f"{_at_fault(progress)} {result.summary}"))
    if scores and picture:
        return conclude(result, partial(artifacts.show_scores, scores, picture))
    return conclude(result)


def _at_fault(progress: Progress) -> str:
    """Return the tasks that make the run fail and, unless it is withheld, their most common cause."""
    attempt_keys = progress.unfinished or list(progress.results)
    [(cause, __)] = Counter(progress.results[key].failure_reason for key in attempt_keys).most_common(1)
    names = listed(dict.fromkeys(task_id for task_id, __ in attempt_keys), SHOWN_FAILURES)
    return f"{names}: {cause if may_share_values() else 'summary.json has the causes.'}"


def _run_unfinished(
    progress: Progress,
    questions: Mapping[str, Question],
    shared: SharedState,
    shares: Shares | None,
    workers: int,
    runner: TaskRunner[Any],
    limited: bool,
) -> None:
    """Run the unfinished attempts, `workers` at a time, and save the progress after each.

    An attempt that outgrows its share of the cost limit goes on with a larger one, until one has had all that is left.
    """
    waiting, total = progress.unfinished, len(progress.results)
    before = dict(progress.results)
    running: dict[PrefectFuture[AttemptResult], AttemptKey] = {}
    with _saved_if_cut_short(progress, shared, running):
        while waiting or running:
            progress.save("running")
            count_progress(total - len(waiting) - len(running), total)
            while waiting and len(running) < workers:
                task_id, repeat = attempt_key = waiting[0]
                so_far, starting = progress.results[attempt_key], min(len(waiting), workers - len(running))
                share = shares.reserve(attempt_key, so_far.committed, starting) if shares else None
                if shares and not share:
                    break
                folder = task_folder(progress.folder.absolute(), *waiting.pop(0))
                seconds_used = so_far.e2e_elapsed_seconds - before[attempt_key].e2e_elapsed_seconds
                attempt = Attempt(questions[task_id], folder, repeat, shared, share, seconds_used)
                future = runner.submit(tasks.question, {"task_id": task_id, "attempt": attempt, "limited": limited})
                running[future] = attempt_key
            done = next(as_completed(list(running)))
            result, attempt_key = done.result(raise_on_failure=False), running.pop(done)
            reported = isinstance(result, AttemptResult)
            if not isinstance(result, AttemptResult):
                saved = saved_result(task_folder(progress.folder, *attempt_key))
                result = AttemptResult(failure_reason=str(cause_of(result)), usage=saved.usage)
            progress.results[attempt_key] = result
            if not shares:
                continue
            share = shares.settle(attempt_key, result.committed if reported else None, result.next_call)
            if result.next_call is not None and share.is_all_that_is_left:
                stopped = {"failure_reason": result.failure_reason}
                progress.results |= {key: progress.results[key].model_copy(update=stopped) for key in waiting}
                waiting.clear()
            elif result.next_call is not None:
                waiting.insert(0, attempt_key)
    count_progress(total, total)
    progress.save(progress.status)


@contextmanager
def _saved_if_cut_short(
    progress: Progress, shared: SharedState, running: Mapping[PrefectFuture[AttemptResult], AttemptKey]
) -> Iterator[None]:
    """If the block is cut short, stop the `running` attempts and save the progress.

    At a pause they may end first, since a call that is given up would be paid for again.
    """
    try:
        try:
            yield
        except Pause:
            for future in running:
                with suppress(Pause):
                    future.wait()
            raise
    except BaseException:
        shared.stop.set()
        progress.read_again(running.values())
        progress.save("interrupted")
        raise
