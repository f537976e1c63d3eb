"""The rules of the user's `choices.yaml` that the clean table breaks."""

from collections.abc import Iterator

from datavet.db.frame import Frame
from datavet.readiness.findings import MOST_LISTED_ROWS, Finding
from datavet.readiness.policy import steps_to_take
from datavet.readiness.rules.examination import Examination
from datavet.readiness.rules.relations.rows import ListedRows
from datavet.readiness.split import Split
from datavet.text.translation import _


def broken_user_rules(examination: Examination, repaired: Frame, split: Split) -> Iterator[Finding]:
    """Yield a finding for each broken rule. Raises `InputError` for a rule that does not fit the table.

    `repaired` is the examined table before any column was parsed for the features alone.
    """
    clean = examination.frame
    for step in (step for finding in examination.findings for step in steps_to_take(finding)):
        if step.parses_for_features and (name := step.inputs()[0]) in repaired.columns:
            clean = clean.put(name, repaired.columns[name])
    for rule in examination.choices.user.rules:
        columns = rule.columns_in(clean, split.target.time)
        if breach := rule.breach(clean, columns):
            positions = split.positions(clean.db, breach.lines[:MOST_LISTED_ROWS]).values() if breach.lines else ()
            listed = ListedRows(tuple(sorted(positions)))
            yield Finding(
                kind="broken_rule",
                column=clean.columns[columns[0]].origin if columns else None,
                severity="high",
                evidence=f"{breach.evidence} {listed.sentence}" if positions else breach.evidence,
                rows=listed.positions,
                count=breach.count,
                certainty="proven",
                suffix=rule.suffix,
                advice=_("Correct the table where it is made, or change the rule in choices.yaml."),
            )
