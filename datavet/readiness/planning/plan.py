"""What the evaluator and the transformer decide, whether they are models or rules."""

from datavet.meaning.records import Meaning
from datavet.readiness.choices.records import Choices
from datavet.readiness.findings import RULES, Finding
from datavet.readiness.planning.suggestions import suggested_steps
from datavet.readiness.policy import Opinion
from datavet.recipes.steps import AnyStep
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
    """In the order in which their repairs apply."""
    dismissed: tuple[Finding, ...] = ()
    meanings: tuple[Meaning, ...] = ()
    choices: Choices = Choices()
    opinion: Opinion = Opinion()
    setbacks: tuple[str, ...] = ()
    unused_choices: tuple[str, ...] = ()
    """Warnings of stated values and kinds that do not fit the table. They may quote cells."""

    @property
    def masked(self) -> set[str | None]:
        """The columns that may be personal. Only the user's refusal takes one off this list."""
        found = [each for each in (*self.findings, *self.dismissed) if each.kind == "personal_data"]
        claimed = {each.column for each in self.meanings if each.personal and each.role.value != "target"}
        return {name for name in {each.column for each in found} | claimed if not self.choices.unmasks(name)}


class Plan(Decided):
    steps: tuple[AnyStep, ...]
    declined: dict[int, str] = {}
    """Reasons, by finding."""
    confirmed: tuple[int, ...] = ()
    """The guesses that the transformer took, by their numbers."""
    findings: tuple[Finding, ...] = ()
    """The transformer's steps that destroy more than any finding counted."""


def plan_by_rules(evaluation: Evaluation) -> Plan:
    return Plan(steps=tuple(suggested_steps(evaluation.findings)))
