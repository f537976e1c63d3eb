"""The certainty policy: which findings change the table.

What the values prove is fixed unasked. A guess is an offer, until the user or a model confirms it.
The user's word beats a model's, which beats a rule's.
"""

from collections.abc import Iterable, Sequence

from datavet.meaning.corrections import Correction
from datavet.meaning.records import LABEL_KINDS
from datavet.readiness.choices.records import Choices
from datavet.readiness.findings import USER, Finding
from datavet.readiness.opinion import Opinion
from datavet.recipes.steps import AnyStep


def steps_to_take(finding: Finding) -> tuple[AnyStep, ...]:
    """The steps that a settled finding puts in the recipe."""
    if finding.refused:
        return ()
    return finding.interim_steps if finding.certainty == "guess" else finding.steps


def is_an_offer(finding: Finding) -> bool:
    """Whether it has a repair that waits for someone's word."""
    return finding.certainty == "guess" and finding.has_a_repair and not finding.refused


def leaves_column_out(finding: Finding) -> bool:
    """Whether it keeps its column out of the features, for good or until someone decides."""
    return finding.is_about_use and bool(steps_to_take(finding))


def settled(findings: Sequence[Finding], choices: Choices, opinion: Opinion) -> list[Finding]:
    """The findings of one rule and column, as the user and the evaluator leave them.

    Findings with the same steps stand or fall together.
    """
    results = []
    for finding in findings:
        twins = twins_of(finding, findings)
        users = {choices.accepts(twin) for twin in twins} - {None}
        dismissal = next(filter(None, (opinion.dismissed.get(twin.identity) for twin in twins)), "")
        remark = next(filter(None, (opinion.confirmed.get(twin.identity) for twin in twins)), "")
        finding = finding.model_copy(update={"review": dismissal or remark or finding.review})
        if users:
            finding = decided(finding, USER, accepted=all(users))
        elif finding.settled_by != USER and (dismissal or remark):
            finding = decided(finding, opinion.model, accepted=not dismissal)
        results.append(finding)
    return results


def twins_of(finding: Finding, findings: Iterable[Finding]) -> list[Finding]:
    """The finding, and those among `findings` that have the same steps."""
    same = (other for other in findings if other.steps and other.steps == finding.steps)
    return [finding, *(other for other in same if other is not finding and other.rule == finding.rule)]


def decided(finding: Finding, who: str, accepted: bool) -> Finding:
    """The finding, accepted or refused by `who`. Only the user can have the file read in another way."""
    if not accepted:
        return finding.model_copy(update={"refused": True, "settled_by": who})
    is_vouched_for = finding.is_in_effect and who != USER
    if not (finding.steps or is_vouched_for or (finding.fixed_on_reading and who == USER)):
        return finding
    certainty = "proven" if finding.certainty == "proven" else "confirmed"
    return finding.model_copy(update={"certainty": certainty, "settled_by": who})


def objection(step: AnyStep, columns: Sequence[str], findings: Sequence[Finding], choices: Choices) -> str | None:
    """Why a model's own step on these `columns` of the file goes against what the user said, or None."""
    refused = [finding for finding in findings if finding.refused and finding.settled_by == USER]
    if step.effect == "drops rows" and not step.inputs():
        return (
            "The user keeps the repeated rows."
            if any(finding.kind == "duplicate_rows" for finding in refused)
            else None
        )
    if step.effect in ("adds", "renames"):
        return None
    parses = step.effect == "parses"
    for name in columns:
        correction = choices.columns.get(name, Correction())
        concerns = {finding.traits.concern for finding in refused if finding.column == name}
        if step.effect == "drops columns":
            if correction.use or (correction.use is None and "use" in concerns):
                return f"The user keeps {name!r} as a feature."
        elif correction.kind in (LABEL_KINDS if parses else ("code", "text") if step.repairs else ()):
            return f"The user says that {name!r} is of the kind {correction.kind!r}."
        elif (step.repairs and (correction.missing is not None or correction.merge)) or (
            step.changes_values and "cells" in concerns
        ):
            return f"The user has settled the values of {name!r}."
    return None
