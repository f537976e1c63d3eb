"""Taking the findings that the evaluator added, each at the point of the examination that its repair needs."""

from typing import Literal

from datavet.errors import Refusal
from datavet.readiness.findings import Finding
from datavet.readiness.policy import objection
from datavet.readiness.rules.examination import Examination
from datavet.recipes.recipe import run_steps
from datavet.recipes.steps import ConvertUnits, Extract, MapValues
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
    """Whether its repairs can run, and go against nothing that the user has said since the model did."""
    choices, repairs = examination.choices, [step for step in finding.steps if step.repairs]
    try:
        run_steps(examination.frame, repairs)
    except Refusal:
        return False
    if choices.accepts(finding) is not None:
        return True
    unused = {name for name, correction in choices.columns.items() if correction.use is False}
    return not any(
        objection(step, [finding.column or ""], examination.findings, choices)
        or not unused.isdisjoint(name for name in step.inputs() if step.effect == "adds" or name != finding.column)
        for step in repairs
    )


def _withdrawn(finding: Finding) -> Finding:
    advice = _("The evaluator's repair does not fit your choices, and is not made.")
    changes = {"steps": (), "preview": (), "certainty": "guess", "settled_by": "", "incidental": True, "advice": advice}
    return finding.model_copy(update=changes)
