"""What a readiness run writes, and the shortest replies that see its agents through."""

from datavet.agents.llm.costs import Meter
from datavet.agents.runner import Supervision
from datavet.readiness.agents.evaluator import evaluate
from datavet.readiness.agents.team import load_team
from datavet.readiness.agents.transformer import transform
from tests.support.scripted import call

OUTPUTS = {
    "findings.json",
    "clean.parquet",
    "clean.csv",
    "changes.parquet",
    "choices.yaml",
    "train.parquet",
    "test.parquet",
    "recipe.json",
    "suite.json",
    "validation.json",
    "report.html",
    "run.json",
}
AGENTS = (call("submit_evaluation", summary="Fine."), call("accept_suggestions"), call("finish", summary="Done."))


def evaluated(run, goal=None):
    agent = load_team("scripted", Meter()).evaluator
    return evaluate(run.table, run.split, run.evaluation, goal, agent, Supervision(Meter()))


def planned(run):
    agent = load_team("scripted", Meter()).transformer
    return transform(run.split, run.evaluation, None, agent, Supervision(Meter()))
