"""What the rules and the evaluator found in a table."""

from datavet.meaning.records import Meaning
from datavet.meaning.relations.records import Relation
from datavet.meaning.series.cadence import Cadence
from datavet.readiness.choices.records import Choices
from datavet.readiness.context_plan import ContextPlan
from datavet.readiness.findings import RULES, Finding
from datavet.readiness.opinion import Opinion
from datavet.recipes.user_rules import UserRules
from datavet.records import Record
from datavet.reports.traces import Trace
from datavet.skipped_parts import SkippedCheck
from datavet.storage.blobs import Blob


class AgentResult(Record):
    decided_by: str = RULES
    remarks: str = ""
    forced: bool = False
    """The agent was made to answer, at one of its limits."""
    transcript: Blob | None = None


class Evaluation(AgentResult):
    findings: tuple[Finding, ...]
    """In the order in which their repairs apply."""
    dismissed: tuple[Finding, ...] = ()
    meanings: tuple[Meaning, ...] = ()
    relations: tuple[Relation, ...] = ()
    """Those that nearly all rows keep, among the clean table's columns that feed features."""
    cadence: Cadence | None = None
    """None unless a time was given and the rows are a regular series."""
    traces: tuple[Trace, ...] = ()
    """The series that the report draws."""
    lags: dict[str, int] = {}
    """The user's own columns that hold only earlier targets, each with the rows back to the latest that it uses."""
    context: ContextPlan | None = None
    for_transformer: str | None = None
    """The work that the evaluator leaves to the transformer. It is empty if it says that there is none."""
    choices: Choices = Choices()
    opinion: Opinion = Opinion()
    skipped_parts: tuple[str, ...] = ()
    skipped_checks: tuple[SkippedCheck, ...] = ()
    unused_choices: tuple[str, ...] = ()
    """Warnings of stated values and kinds that do not fit the table. They may quote cells."""

    @property
    def user_rules(self) -> UserRules:
        return self.choices.rules_with(self.findings)

    @property
    def masked(self) -> set[str | None]:
        """The columns that may be personal. Only the user's refusal takes one off this list."""
        found = [finding for finding in (*self.findings, *self.dismissed) if finding.kind == "personal_data"]
        claimed = {meaning.column for meaning in self.meanings if meaning.personal and meaning.role.value != "target"}
        return {name for name in {finding.column for finding in found} | claimed if not self.choices.unmasks(name)}
