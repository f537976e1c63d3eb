"""The rules of the user's `choices.yaml` that the clean table breaks."""

from collections.abc import Iterator

from datavet.db.frame import Frame
from datavet.readiness.findings import Finding
from datavet.readiness.policy import steps_to_take
from datavet.readiness.rules.examination import Examination
from datavet.tables.layout.grid import lines_named
from datavet.text.translation import _


def broken_user_rules(examination: Examination, repaired: Frame, time: str | None) -> Iterator[Finding]:
    """Yield a finding for each broken rule. Raises `InputError` for a rule that does not fit the table.

    `repaired` is the examined table before any column was parsed for the features alone.
    """
    clean = examination.frame
    for step in (step for finding in examination.findings for step in steps_to_take(finding)):
        if step.parses_for_features and (name := step.inputs()[0]) in repaired.columns:
            clean = clean.put(name, repaired.columns[name])
    for rule in examination.choices.user.rules:
        columns = rule.columns_in(clean, time)
        if breach := rule.breach(clean, columns):
            where = _(" See {lines}.", lines=lines_named(breach.lines)) if breach.lines else ""
            yield Finding(
                kind="broken_rule",
                column=clean.columns[columns[0]].origin if columns else None,
                severity="high",
                evidence=breach.evidence + where,
                count=breach.count,
                certainty="proven",
                suffix=rule.suffix,
                advice=_("Correct the table where it is made, or change the rule in choices.yaml."),
            )
