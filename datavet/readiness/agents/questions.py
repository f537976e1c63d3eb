"""Findings that put a doubt of the evaluator to the user. None of them changes anything."""

from datavet.readiness.findings import USER, Finding, Severity
from datavet.text.translation import _


def question(column: str | None, evidence: str, reason: str, severity: Severity = "medium") -> Finding:
    return Finding(
        kind="open_question",
        column=column,
        severity="low" if severity == "low" else "medium",
        evidence=evidence,
        advice=_("Check it at the source."),
        review=reason,
    )


def unconfirmed() -> str:
    return _("The evaluator reports this. Code cannot confirm it, and nothing was changed.")


def doubt_about(finding: Finding, reason: str) -> Finding:
    """A dismissal that is not the model's to make. What the user has settled is not asked again."""
    if finding.settled_by == USER or finding.rule == "user_rules":
        evidence = _("The evaluator disagrees with your choice on {key}, which stands.", key=repr(finding.key))
        return question(finding.column, evidence, reason, "low").model_copy(update={"incidental": True, "advice": ""})
    evidence = _("The evaluator doubts the finding {key}, which only you can refuse.", key=repr(finding.key))
    return question(finding.column, evidence, reason, finding.severity)


def would_leak(added: Finding, leak: Finding) -> Finding:
    """A column that the evaluator computed, and that the rules then found to give the target away."""
    evidence = _("The evaluator's new column would be a leak, so it was not added.")
    asked = question(added.column, f"{evidence} {added.steps[0].describe()} {leak.evidence}", added.review)
    return asked.model_copy(update={"advice": _("Is each column behind it known when the prediction is made?")})


def not_taken(column: str | None, reason: str) -> Finding:
    """What the evaluator sent again, or sent last, although it failed a check."""
    evidence = _("A proposal of the evaluator failed its checks, and was not taken.")
    return question(column, evidence, reason, "low").model_copy(update={"incidental": True, "advice": ""})
