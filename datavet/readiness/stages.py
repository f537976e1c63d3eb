"""The stages of a readiness run, and running them in this process. The flow makes a Prefect task of each."""

import weakref
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, ParamSpec, TypeVar, cast

from datavet.agents.agent import Agent
from datavet.agents.runner import Supervision
from datavet.db.database import Session
from datavet.learners.running import SCIKIT_LEARN
from datavet.readiness.agents import evaluator, transformer
from datavet.readiness.checks.contract import contract_of, keep_baseline
from datavet.readiness.checks.validation import validate
from datavet.readiness.context.stage import choose_context
from datavet.readiness.evaluation import Evaluation
from datavet.readiness.planning.plan import Plan, plan_by_rules
from datavet.readiness.planning.preparation import clean_csv, prepare, write_clean, write_features
from datavet.readiness.related.linking import base_time, link_tables
from datavet.readiness.related.records import OtherRows
from datavet.readiness.related.repairing import repair_table
from datavet.readiness.report.render import ReadinessReport, ReportContent, write_report
from datavet.readiness.rules.engine import detect
from datavet.readiness.rules.target_repair import repair_target
from datavet.readiness.scoring.baseline import score, with_reliance
from datavet.readiness.split import Split, split_table
from datavet.readiness.target import Target
from datavet.recipes.suite.confirmation import confirm
from datavet.system.thread_pools import without_thread_pools
from datavet.tables.stored import Input, Table, type_table
from datavet.text.front_ends import front_end
from datavet.text.translation import N_, language

P = ParamSpec("P")
R = TypeVar("R")
RESULTS_KEPT = 8
"""For each stage, so that taking a few choices back costs nothing."""


@dataclass(frozen=True)
class Stage(Generic[P, R]):
    name: str
    doing: str
    """Its progress message."""
    function: Callable[P, R]
    results_kept: int = RESULTS_KEPT


def _split(table: Table, target: Target, test: Input | None = None, tested_elsewhere: bool = False) -> Split:
    if target.name:
        SCIKIT_LEARN.warm_up()
    return split_table(table, target, test, tested_elsewhere)


def _evaluate(
    table: Table,
    split: Split,
    detected: Evaluation,
    goal: str | None,
    agent: Agent | None,
    supervision: Supervision,
    others: OtherRows,
) -> Evaluation:
    return evaluator.evaluate(table, split, detected, goal, agent, supervision, others) if agent else detected


def _choose_steps(
    split: Split, evaluation: Evaluation, goal: str | None, agent: Agent | None, supervision: Supervision
) -> Plan:
    return transformer.transform(split, evaluation, goal, agent, supervision) if agent else plan_by_rules(evaluation)


def _report(**content: Any) -> ReadinessReport:
    return write_report(ReportContent(**content))


PROFILE = Stage("profile", N_("Profiling"), type_table)
REPAIR_TARGET = Stage("repair-target", N_("Repairing the target"), repair_target)
SPLIT = Stage("split", N_("Setting test rows aside"), _split)
DETECT = Stage("detect", N_("Looking for faults"), detect)
FIND_TIME = Stage("find-time", N_("Finding the rows' time"), base_time)
REPAIR_RELATED = Stage("repair-related", N_("Repairing a related table"), repair_table, results_kept=1_000)
LINK_TABLES = Stage("link-tables", N_("Finding keys and links"), link_tables)
EVALUATE = Stage("evaluator-agent", N_("Evaluating the findings"), _evaluate)
CHOOSE_CONTEXT = Stage("choose-context", N_("Choosing features from other rows"), choose_context)
CHOOSE_STEPS = Stage("transformer-agent", N_("Choosing the steps"), _choose_steps)
WRITE_CLEAN = Stage("write-clean", N_("Applying the steps"), write_clean)
PREPARE = Stage("prepare", N_("Fitting the features"), prepare)
WRITE_FEATURES = Stage("write-features", N_("Writing the features"), write_features)
LEARN_CONTRACT = Stage("learn-contract", N_("Learning the contract"), contract_of)
KEEP_BASELINE = Stage("keep-baseline", N_("Keeping the baseline in the contract"), keep_baseline)
VALIDATE = Stage("validate", N_("Validating"), validate)
CONFIRM = Stage("confirm", N_("Validating with Great Expectations"), confirm)
SCORE = Stage("score", N_("Scoring a baseline"), score)
MEASURE_RELIANCE = Stage("measure-reliance", N_("Measuring what the baseline leans on"), with_reliance)
WRITE_CSV = Stage("write-csv", N_("Writing the clean table as CSV"), clean_csv)
REPORT = Stage("report", N_("Writing the report"), _report)


class StageRunner:
    """Runs stages on one database, and gives a stage's earlier result while its arguments are unchanged."""

    confirms_validation = False
    """Whether Great Expectations validates what SQL counted. Its import alone takes longer than a short run."""

    def __init__(self) -> None:
        self.session = Session()
        self.close = weakref.finalize(self, self.session.close)
        self._results: dict[str, deque[tuple[object, object]]] = {}

    def __call__(self, stage: Stage[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
        arguments, results = (
            (language(), front_end(), args, kwargs),
            self._results.setdefault(stage.name, deque(maxlen=stage.results_kept)),
        )
        for earlier, result in list(results):
            if earlier == arguments:
                return cast(R, result)
        with self.session.entered(), without_thread_pools():
            result = self.run(stage, *args, **kwargs)
        results.append((arguments, result))
        return cast(R, result)

    def run(self, stage: Stage[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        return stage.function(*args, **kwargs)
