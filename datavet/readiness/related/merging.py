"""The findings of related tables among those of the base table."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import count

from datavet.readiness.evaluation import Evaluation
from datavet.readiness.findings import USER, Finding, with_own_keys
from datavet.readiness.policy import is_an_offer, settled
from datavet.readiness.related.records import Related
from datavet.text.messages import joined


def under_its_table(
    table: str, findings: Iterable[Finding], has_a_target: bool, is_a_parent: bool
) -> Iterator[Finding]:
    """A related table's findings as the run shows them. Like the reader's, their repairs need no step of the plan.

    What is probably no fault is left out. With a target, a lesser matter is only noted.
    """
    for finding in findings:
        is_decided = bool(finding.settled_by) or finding.stated
        if finding.incidental and not (is_decided or finding.traits.masks or finding.traits.concern == "cells"):
            continue
        # Rows that differ only in their key are different things once other rows refer to them, as two planes are.
        differ_in_key = finding.kind == "duplicate_rows" and not finding.steps
        if differ_in_key and is_a_parent and not is_decided:
            continue
        is_lesser = differ_in_key or (has_a_target and finding.severity == "low")
        preview = finding.before_and_after if is_an_offer(finding) else ""
        yield finding.model_copy(
            update={
                "table": table,
                "column": table if finding.column is None else f"{table}.{finding.column}",
                "steps": (),
                "offered": finding.offered or finding.steps,
                "fixed_on_reading": finding.has_a_repair,
                "advice": joined([*(step.describe() for step in finding.steps), preview, finding.advice]),
                "incidental": finding.incidental or is_lesser,
            }
        )


def with_related(own: Evaluation, related: Related, earlier: Evaluation | None) -> Evaluation:
    """The base table's evaluation with all that was found in the others."""
    return with_findings(own, related.findings, earlier).model_copy(
        update={
            "skipped_parts": (*own.skipped_parts, *related.skipped_parts),
            "skipped_checks": (*own.skipped_checks, *related.skipped_checks),
            "unused_choices": (*own.unused_choices, *related.unused_choices),
        }
    )


def without_findings(whole: Evaluation, others: Sequence[Finding]) -> Evaluation:
    """The base table's evaluation, without its context and the findings about other rows."""
    known = {finding.identity for finding in others}
    own = {
        part: tuple(finding for finding in getattr(whole, part) if finding.identity not in known)
        for part in ("findings", "dismissed")
    }
    return whole.model_copy(update=own | {"context": None})


def with_findings(own: Evaluation, findings: Sequence[Finding], earlier: Evaluation | None) -> Evaluation:
    """Those of an `earlier` evaluation keep their numbers. A model's word holds where no repair hangs on it."""
    before = (*earlier.findings, *earlier.dismissed) if earlier else ()
    known = {finding.identity: finding.id for finding in before}
    fresh = count(max((finding.id for finding in (*before, *own.findings, *own.dismissed)), default=0) + 1)
    added = [
        (finding if finding.has_a_repair else settled([finding], own.choices, own.opinion)[0]).model_copy(
            update={"id": known.pop(finding.identity, 0) or next(fresh)}
        )
        for finding in with_own_keys(findings)
    ]
    dismissed = [finding for finding in added if finding.refused and finding.settled_by != USER]
    kept = (finding for finding in added if finding not in dismissed)
    return own.model_copy(update={"findings": (*own.findings, *kept), "dismissed": (*own.dismissed, *dismissed)})
