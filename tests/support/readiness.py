"""What a readiness run writes, and the shortest replies that see its agents through."""

import re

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
HAND_OVER = call("submit_evaluation", summary="Fine.", for_transformer="Check the steps.")
AGENTS = (HAND_OVER, call("accept_suggestions"), call("finish", summary="Done."))


def evaluated(run, goal=None):
    agent = load_team("scripted", Meter()).evaluator
    return evaluate(run.table, run.split, run.evaluation, goal, agent, Supervision(Meter()))


def planned(run, goal=None):
    agent = load_team("scripted", Meter()).transformer
    return transform(run.split, run.evaluation, goal, agent, Supervision(Meter()))


def step_number(request, op, column):
    """That of the first such step that the transformer has been shown."""
    shown = "\n".join(message["content"] or "" for message in request["messages"])
    return int(re.findall(rf'step (\d+) {op} "{column}"', shown)[0])
