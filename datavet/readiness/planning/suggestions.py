"""From findings to the steps that the rules would take."""

from collections.abc import Iterable

from datavet.readiness.findings import Finding
from datavet.readiness.policy import steps_to_take
from datavet.recipes.steps import AnyStep, RankLabels


def suggested_steps(findings: Iterable[Finding]) -> list[AnyStep]:
    """Each step that the policy takes, once: repairs in the findings' order, drops, then what the features need."""
    steps: dict[str, AnyStep] = {}
    for finding in findings:
        for step in steps_to_take(finding):
            steps.setdefault(step.model_dump_json(), step.linked(finding.id))
    repairs = [step for step in steps.values() if step.repairs]
    drops = [step for step in steps.values() if step.effect == "drops columns"]
    dropped = {name for step in drops for name in step.inputs()}
    features = [step for step in steps.values() if not step.repairs and dropped.isdisjoint(step.inputs())]
    # Bands are ranked as they are written, before they are read as numbers.
    features.sort(key=lambda step: (not isinstance(step, RankLabels), not step.parses_for_features))
    return [*repairs, *drops, *features]


def finding_of(step: AnyStep, findings: Iterable[Finding]) -> Finding | None:
    """The finding that a step is linked to, or else the first that suggests it."""
    if step.finding is not None:
        return next((finding for finding in findings if finding.id == step.finding), None)
    return next((finding for finding in findings if step in (*finding.steps, *finding.interim_steps)), None)
