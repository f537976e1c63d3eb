"""The steps that the transformer chose, whether it is a model or the rules."""

from datavet.readiness.evaluation import AgentResult, Evaluation
from datavet.readiness.findings import Finding
from datavet.readiness.planning.suggestions import suggested_steps
from datavet.recipes.steps import AnyStep


class Plan(AgentResult):
    steps: tuple[AnyStep, ...]
    declined: dict[int, str] = {}
    """Reasons, by finding."""
    confirmed: tuple[int, ...] = ()
    """The guesses that the transformer took, by their numbers."""
    findings: tuple[Finding, ...] = ()
    """The transformer's steps that destroy more than any finding counted."""
    needed_no_model: bool = False
    """A model is named for the transformer, and was not called because nothing was left for it."""


def plan_by_rules(evaluation: Evaluation) -> Plan:
    return Plan(steps=tuple(suggested_steps(evaluation.findings)))
