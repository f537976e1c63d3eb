"""Taking the findings that the evaluator added, each at the point of the examination that its repair needs."""

from typing import Literal

from datavet.errors import Refusal
from datavet.readiness.choices.records import Choices
from datavet.readiness.findings import Finding
from datavet.readiness.policy import objection
from datavet.readiness.rules.examination import Examination
from datavet.recipes.recipe import run_steps
from datavet.recipes.steps import AnyStep, ConvertUnits, Extract, MapValues
from datavet.text.translation import _

Phase = Literal["as_read", "repaired", "last"]


def phase_of(finding: Finding) -> Phase:
    """A mapping or a pattern is written for the cells as they were read, and the rules on cells go on from its result.

    Other repairs compute with the repaired cells, and the rules on the whole table see what they make.
    """
    if any(isinstance(step, MapValues | Extract) for step in finding.steps):
        return "as_read"
    return "repaired" if any(step.repairs for step in finding.steps) else "last"


def take_added(examination: Examination, phase: Phase) -> None:
    for finding in examination.opinion.added:
        if phase_of(finding) == phase and finding.proposed_rule not in examination.choices.user.rules:
            examination.take("", [finding if _still_fits(examination, finding) else _withdrawn(finding)])
    if phase == "last":
        steps = (step for finding in examination.findings for step in finding.steps)
        converted = {step.column for step in steps if isinstance(step, ConvertUnits)}
        # The conversion says the same, and has a repair.
        examination.findings = [
            finding
            for finding in examination.findings
            if finding.rule != "unit_in_another_column" or finding.column not in converted
        ]


def _still_fits(examination: Examination, finding: Finding) -> bool:
    """Whether its repairs can run, and go against nothing that has been said since, by the user or of a leak."""
    choices, repairs = examination.choices, [step for step in finding.steps if step.repairs]
    try:
        run_steps(examination.frame, repairs)
    except Refusal:
        return False
    if choices.accepts(finding) is not None:
        return True
    named = (added for added in examination.opinion.added if added.kind == "target_leakage")
    leaks = {leak.column for leak in named if choices.accepts(leak) is not False}
    return not any(
        objection(step, [finding.column or ""], examination.findings, choices)
        or not barred_sources(step, choices).isdisjoint(sources_of(step))
        or (not isinstance(step, Extract) and not leaks.isdisjoint(sources_of(step)))
        for step in repairs
    )


def sources_of(step: AnyStep) -> tuple[str, ...]:
    """The columns whose values a step carries into another."""
    return step.inputs() if step.effect == "adds" else step.inputs()[1:]


def barred_sources(step: AnyStep, choices: Choices) -> set[str]:
    """The columns that the user keeps out of the features. One that is known in time may still name a unit."""
    unused = {name: said for name, said in choices.columns.items() if said.use is False}
    return {name for name, said in unused.items() if said.known == "later" or not isinstance(step, ConvertUnits)}


def _withdrawn(finding: Finding) -> Finding:
    advice = _("The evaluator's repair no longer fits your choices or the other findings, and is not made.")
    changes = {"steps": (), "preview": (), "certainty": "guess", "settled_by": "", "incidental": True, "advice": advice}
    return finding.model_copy(update=changes)
