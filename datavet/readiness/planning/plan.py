"""What the evaluator and the transformer decide, whether they are models or rules."""

from datavet.readiness.findings import RULES, Finding
from datavet.readiness.planning.suggestions import suggested_steps
from datavet.readiness.steps import AnyStep
from datavet.records import Record
from datavet.storage.blobs import Blob


class Decided(Record):
    decided_by: str = RULES
    remarks: str = ""
    forced: bool = False
    """The agent was made to answer, at one of its limits."""
    transcript: Blob | None = None


class Evaluation(Decided):
    findings: tuple[Finding, ...]
    dismissed: tuple[Finding, ...] = ()


class Plan(Decided):
    steps: tuple[AnyStep, ...]
    declined: dict[int, str] = {}
    """Reasons, by finding."""


def plan_by_rules(evaluation: Evaluation) -> Plan:
    return Plan(steps=tuple(suggested_steps(evaluation.findings)))
