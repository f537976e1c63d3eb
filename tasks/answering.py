"""The tasks of the ask and benchmark flows."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

from filelock import FileLock
from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect.transactions import CommitMode, transaction

from datavet.agents.runner import Supervision
from datavet.answering.agents.analyst import Answered
from datavet.answering.agents.team import Team
from datavet.answering.answer import EarlierAnswer
from datavet.answering.asking import Stages, best_answer, computed_again
from datavet.answering.context.context_map import ContextMap
from datavet.answering.context.opening import open_catalog
from datavet.answering.context.sources import Sources
from datavet.answering.evaluation.attempt import Attempt, AttemptResult
from datavet.answering.saved import SavedAnswer
from datavet.settings import private_folder
from datavet.text.translation import N_
from tasks.caching import as_it_is, cached_task
from tasks.parallel import model_slot
from tasks.reporting import progress, values_withheld
from tasks.run_context import Run
from tasks.secret_blocks import load_keys


@cached_task(N_("Mapping the files"))
def map_context(sources: Sources) -> ContextMap:
    return open_catalog(sources)


def mapped_once(sources: Sources) -> ContextMap:
    """Return the context map. Questions about the same files wait for the first, and find its map in the cache."""
    # Inside another task, Prefect would save the map only when that task ends.
    with FileLock(private_folder("locks") / sources.key), transaction(commit_mode=CommitMode.EAGER):
        return map_context(sources)


@cached_task(N_("Answering"))
def analyst_agent(
    question: str,
    sources: Sources,
    context: ContextMap,
    team: Team,
    supervision: Supervision,
    earlier: Sequence[EarlierAnswer],
    votes: int,
) -> Answered:
    return best_answer(question, sources, context, team, supervision, earlier, votes)


@task(name="compute-again", cache_policy=NO_CACHE, persist_result=False)
def compute_again(saved: SavedAnswer, sources: Sources, context: ContextMap) -> SavedAnswer:
    """It is never cached, since a query may read the clock or a database server."""
    with values_withheld():
        return computed_again(saved, sources, context)


class TaskStages(Stages):
    """Runs each stage of a question as a Prefect task."""

    def __init__(self, run: Run) -> None:
        self._run = run

    def map(self, sources: Sources) -> ContextMap:
        return mapped_once(sources)

    def answer(self, *arguments: Any) -> Answered:
        answered = analyst_agent(*map(as_it_is, arguments))
        self.is_cached = "analyst-agent" in self._run.cached_tasks
        return answered

    def rerun(self, saved: SavedAnswer, sources: Sources, context: ContextMap) -> SavedAnswer:
        progress(N_("Computing the answer again"))
        return compute_again(as_it_is(saved), sources, context)

    def warn(self, warnings: Sequence[str]) -> None:
        self._run.warn(warnings)


@task(name="question", task_run_name="{task_id}", cache_policy=NO_CACHE, persist_result=False)
def question(task_id: str, attempt: Attempt, limited: bool) -> AttemptResult:
    """Return the result of one benchmark question. The task is never cached, and a failure is part of its result."""
    if not attempt.folder.parent.is_dir():
        return AttemptResult(
            failure_reason=f"This worker cannot see {attempt.folder.parent}. Workers must share that folder."
        )
    load_keys(agent.model.key_variable for agent in attempt.shared.team.agents)
    with model_slot() if limited else nullcontext(), values_withheld():
        return attempt.run(mapped_once)
