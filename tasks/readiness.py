"""The tasks of the readiness and apply flows."""

from datavet.agents.agent import Agent
from datavet.agents.runner import Supervision
from datavet.readiness import stages, target
from datavet.readiness.checks import validation
from datavet.readiness.choices.records import Choices
from datavet.readiness.evaluation import Evaluation
from datavet.readiness.planning import preparation
from datavet.readiness.planning.plan import Plan
from datavet.readiness.report.render import ReadinessReport, ReportContent, write_report
from datavet.readiness.rules import engine, target_repair
from datavet.readiness.scoring import baseline
from datavet.readiness.split import Split, split_table
from datavet.recipes import apply
from datavet.recipes.suite import gx_worker
from datavet.storage.blobs import Blob
from datavet.tables.options import ReadOptions
from datavet.tables.stored import Input, SourceFile, Table, Written
from datavet.text.translation import N_
from tasks import tables
from tasks.caching import cached_task, side_by_side


@cached_task(N_("Repairing the target"))
def repair_target(table: Table, request: target.TargetSpec, choices: Choices) -> target.Target:
    return target_repair.repair_target(table, request, choices)


@cached_task(N_("Setting test rows aside"))
def split(table: Table, target: target.Target, test: Input | None) -> Split:
    return split_table(table, target, test)


@cached_task(N_("Looking for faults"))
def detect(table: Table, split: Split, choices: Choices, earlier: Evaluation | None) -> Evaluation:
    # This task runs only if it is not cached, and then validation will most likely have to run too.
    gx_worker.warm_up()
    return engine.detect(table, split, choices, earlier)


@cached_task(N_("Evaluating the findings"))
def evaluator_agent(
    table: Table, split: Split, detected: Evaluation, goal: str | None, agent: Agent | None, supervision: Supervision
) -> Evaluation:
    return stages.evaluate(table, split, detected, goal, agent, supervision)


@cached_task(N_("Choosing the steps"))
def transformer_agent(
    split: Split, evaluation: Evaluation, goal: str | None, agent: Agent | None, supervision: Supervision
) -> Plan:
    return stages.choose_steps(split, evaluation, goal, agent, supervision)


@cached_task(N_("Applying the steps"))
def prepare(table: Table, split: Split, evaluation: Evaluation, plan: Plan) -> preparation.PreparedTables:
    return preparation.prepare(table, split, evaluation, plan)


@cached_task(N_("Validating"))
def validate(
    prepared: preparation.PreparedTables, split: Split, evaluation: Evaluation, options: ReadOptions
) -> validation.ValidationResult:
    return validation.validate(prepared, split, evaluation, options)


@cached_task(N_("Scoring a baseline"))
def score(prepared: preparation.PreparedTables, split: Split, evaluation: Evaluation) -> baseline.Score:
    return baseline.score(prepared, split, evaluation)


@cached_task(N_("Writing the clean table as CSV"))
def write_csv(parquet: Blob) -> Written:
    return preparation.clean_csv(parquet)


@cached_task(N_("Writing the report"))
def report(results: ReportContent) -> ReadinessReport:
    return write_report(results)


@cached_task(N_("Applying the recipe"))
def apply_recipe(
    recipe: SourceFile, suite: SourceFile, source: Input, options: ReadOptions, suffix: apply.Suffix
) -> apply.Replayed:
    return apply.replay(recipe.path, suite.path, source, options, suffix)


STAGES = stages.Stages(
    profile=tables.profile,
    repair_target=repair_target,
    split=split,
    detect=detect,
    evaluate=evaluator_agent,
    choose_steps=transformer_agent,
    prepare=prepare,
    verify=validate,
    score=score,
    write_csv=write_csv,
    report=report,
    side_by_side=side_by_side,
)
