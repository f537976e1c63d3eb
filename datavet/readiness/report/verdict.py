"""A run's conclusion: its status, its summary, and the content of `findings.json`."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, Literal

from datavet.readiness.checks.baseline import Score
from datavet.readiness.checks.check_output import Verified
from datavet.readiness.findings import Finding, by_importance, with_own_keys
from datavet.readiness.planning.ledger import Changed
from datavet.readiness.planning.outcomes import Outcome, State, judge_without_steps
from datavet.readiness.planning.plan import Evaluation, Plan
from datavet.readiness.planning.preparation import Prepared, StepRecord
from datavet.records import Record
from datavet.text.formatting import counted, examples, listed, numeral, score_text
from datavet.text.translation import N_, _

Status = Literal["ready", "ready_with_issues", "not_ready"]
HEADLINES: dict[Status, str] = {
    "ready": N_("Ready"),
    "ready_with_issues": N_("Ready, with issues"),
    "not_ready": N_("Not ready"),
}
ABSURD = {"R²": -1.0, "AUC": 0.3}
"""A score below this is far worse than guessing, so something is wrong with the table or the split."""
LEAST_GAIN = 0.02
"""A baseline must beat guessing by this, and by its own standard error."""
SUSPICIOUSLY_HIGH = 0.99
NAMED_IN_THE_SUMMARY = 3
PUBLISHED = {
    "id",
    "kind",
    "column",
    "severity",
    "evidence",
    "count",
    "examples",
    "found_by",
    "review",
    "rule",
    "certainty",
    "settled_by",
}
"""The fields of a finding that `findings.json` has as they are."""


class Judged(Record):
    finding: Finding
    outcome: Outcome
    steps: tuple[StepRecord, ...]
    listed: int = 0
    """Its rows in `changes.parquet`."""
    changes: tuple[Changed, ...] = ()
    """The commonest of them."""

    @property
    def title(self) -> str:
        return self.finding.title

    def title_in(self, columns: str | None) -> str:
        return self.finding.title_in(columns)

    @property
    def is_open(self) -> bool:
        return self.outcome.state == "open"

    @property
    def is_pressing(self) -> bool:
        return self.is_open and self.finding.severity != "low"

    @property
    def lists_suspects(self) -> bool:
        return self.finding.rule == "suspect_labels"

    @property
    def cells_changed(self) -> int:
        if self.finding.fixed_on_reading:
            is_about_cells = self.finding.traits.counts_cells and not self.finding.refused
            return self.finding.count if is_about_cells else 0
        return sum(step.change.cells_changed for step in self.steps)


class Point(Record):
    """Findings of one kind and state, told once."""

    first: Judged
    columns: tuple[str, ...]


class Verdict(Record):
    status: Status
    summary: str
    summary_without_cells: str = ""
    findings: tuple[Judged, ...]
    """Open ones first, and the most harmful first among those."""
    dismissed: tuple[Finding, ...]
    decided_by: dict[str, str]
    forced: tuple[str, ...]
    score: Score | None

    @property
    def headline(self) -> str:
        return _(HEADLINES[self.status])

    def main_points(self, most: int = 5) -> list[Point]:
        """What to decide, then the gravest faults that were fixed, then lesser offers and the rest."""
        ranked = sorted(
            self.findings, key=lambda each: (not each.is_pressing, each.finding.severity == "low", not each.is_open)
        )
        return _points(ranked)[:most]

    def content(self) -> dict[str, Any]:
        return {
            "status": self.status,
            "summary": self.summary,
            "decided_by": self.decided_by,
            "findings": [
                {
                    **_described(each.finding),
                    "action": each.outcome.action,
                    "state": each.outcome.state,
                    "cells_changed": each.cells_changed,
                    **(
                        {"rows": [row.row for row in self.score.suspects]} if self.score and each.lists_suspects else {}
                    ),
                }
                for each in self.findings
            ],
            "dismissed": [_described(each) for each in self.dismissed],
            "score": self.score and self.score.model_dump(mode="json", exclude={"setbacks", "findings"}),
        }


def _points(findings: Sequence[Judged]) -> list[Point]:
    groups: dict[tuple[str, str, bool], list[Judged]] = {}
    for each in findings:
        groups.setdefault((each.title, each.outcome.state, each.is_pressing), []).append(each)
    return [
        Point(
            first=group[0], columns=tuple(dict.fromkeys(each.finding.column for each in group if each.finding.column))
        )
        for group in groups.values()
    ]


def _described(finding: Finding) -> dict[str, Any]:
    cells = [cell for cell in finding.examples if cell is not None]
    return {
        **finding.model_dump(mode="json", include=PUBLISHED),
        "key": finding.key,
        "evidence": finding.evidence
        + (" " + _("For example {examples}.", examples=examples(cells, 6)) if cells else ""),
        "preview": [{"before": old, "after": new} for old, new in finding.preview],
    }


def reach_verdict(evaluation: Evaluation, plan: Plan, prepared: Prepared, verified: Verified, score: Score) -> Verdict:
    has_target = "train" in prepared.rows
    last = max((each.id for each in (*evaluation.findings, *evaluation.dismissed, *score.findings)), default=0)
    compared = (
        each.model_copy(update={"id": at})
        for at, each in enumerate(with_own_keys((*verified.findings, *plan.findings)), last + 1)
    )
    found = by_importance((*evaluation.findings, *score.findings, *compared))
    judged = [_judged(each, plan, prepared) for each in found]
    judged.sort(key=lambda each: not each.is_open)
    used = {prepared.origins[name] for name in prepared.used}
    setbacks = [*evaluation.setbacks, *prepared.setbacks, *verified.setbacks, *score.setbacks]
    overruled = sum(each.severity == "high" for each in evaluation.dismissed)
    is_absurd = bool(score.baseline and score.baseline.mean < ABSURD[score.metric])
    unusable = any(
        each.is_open
        and (
            (each.finding.kind == "target_leakage" and each.finding.column in used)
            or (each.finding.kind, each.finding.severity) == ("invalid_target", "high")
        )
        for each in judged
    )
    doubtful = any(each.is_open or each.finding.rule == "ragged_rows" for each in judged)
    status: Status = (
        "ready_with_issues" if doubtful or verified.failures or overruled or setbacks or is_absurd else "ready"
    )
    if unusable or (has_target and not prepared.features) or not verified.features_are_complete:
        status = "not_ready"
    opening = [*_what_to_decide(judged), *[_tally(judged)] * bool(judged or not evaluation.dismissed)]
    sentences = []
    if verified.failures:
        sentences.append(_("Validation failed for {examples}.", examples=examples(dict(verified.failures))))
    if setbacks:
        sentences.append(_("Part of the work failed, so faults may have been missed: see the warnings."))
    if has_target and not prepared.features:
        sentences.append(
            _("No column is left to predict from: all are identifiers, constants, personal data or leaks.")
        )
    elif has_target and not score.setbacks:
        sentences += _about_the_score(score, is_absurd, evaluation, used)
    decisions = {"evaluator_agent": evaluation, "transformer_agent": plan}
    return Verdict(
        status=status,
        summary=" ".join([*opening, *_dismissals(evaluation.dismissed, with_evidence=True), *sentences]),
        summary_without_cells=" ".join([*opening, *_dismissals(evaluation.dismissed, with_evidence=False), *sentences]),
        findings=tuple(judged),
        dismissed=evaluation.dismissed,
        decided_by={name: each.decided_by for name, each in decisions.items()},
        forced=tuple(name for name, each in decisions.items() if each.forced),
        score=score if has_target else None,
    )


def _judged(finding: Finding, plan: Plan, prepared: Prepared) -> Judged:
    outcome = prepared.outcomes.get(finding.id) or judge_without_steps(finding)
    if outcome.state == "fixed" and finding.certainty == "guess":
        # Only the transformer takes a step that the policy does not.
        finding = finding.model_copy(update={"certainty": "confirmed", "settled_by": plan.decided_by})
    return Judged(
        finding=finding,
        outcome=outcome,
        steps=tuple(prepared.steps[at] for at in outcome.steps),
        listed=prepared.ledger.totals.get(finding.id, 0),
        changes=prepared.ledger.samples.get(finding.id, ()),
    )


def _what_to_decide(judged: Sequence[Judged]) -> Iterator[str]:
    if points := _points([each for each in judged if each.is_pressing]):
        titles = [each.first.title_in(listed(map(repr, each.columns), 2)) for each in points[:NAMED_IN_THE_SUMMARY]]
        yield _("Decide first: {matters}.", matters="; ".join(each[0].lower() + each[1:] for each in titles))


def _dismissals(dismissed: Sequence[Finding], with_evidence: bool) -> Iterator[str]:
    """Yield a sentence for each dismissal of high severity, and for the gravest others."""
    named = max(NAMED_IN_THE_SUMMARY, sum(each.severity == "high" for each in dismissed))
    for each in by_importance(dismissed)[:named]:
        title = each.title_in(each.column and repr(each.column))
        yield _("The evaluator dismissed a finding: {title}.", title=title[0].lower() + title[1:])
        yield from [each.evidence] * with_evidence
    if others := dismissed[named:]:
        yield _("The report lists {findings} more that it dismissed.", findings=counted(len(others), "finding"))


def _tally(judged: Sequence[Judged]) -> str:
    words: dict[State, tuple[str, str]] = {
        "open": (N_("1 for you to decide"), N_("{count} for you to decide")),
        "fixed": (N_("1 fixed"), N_("{count} fixed")),
        "noted": (N_("1 to be aware of"), N_("{count} to be aware of")),
    }
    states = [each.outcome.state for each in judged]
    tally = listed(
        _(one) if states.count(state) == 1 else _(many, count=numeral(states.count(state)))
        for state, (one, many) in words.items()
        if state in states
    )
    return f"{counted(len(judged), 'finding')}: {tally}." if judged else _("No fault was found.")


def _about_the_score(score: Score, is_absurd: bool, evaluation: Evaluation, used: set[str]) -> Iterator[str]:
    if not (score.baseline and score.trivial):
        yield _("There are too few rows of each kind to cross-validate a baseline.")
        return
    mean = score.baseline.mean
    figures = {"metric": score.metric, "baseline": score_text(mean), "trivial": score_text(score.trivial.mean)}
    if score.with_leaks and score.with_leaks.mean - mean >= 0.005:
        yield _(
            "A baseline scores {metric} {baseline}, against {trivial} for guessing; with the leaks it would "
            "have claimed {with_leaks}.",
            with_leaks=score_text(score.with_leaks.mean),
            **figures,
        )
    else:
        yield _("A baseline scores {metric} {baseline}, against {trivial} for guessing.", **figures)
    flattering = [each for each in score.other_splits if each.is_lower]
    for other in flattering:
        yield _("With {option} it scores {other}.", option=other.written, other=score_text(other.score.mean))
    if mean - max(score.trivial.mean, 0) <= max(LEAST_GAIN, score.baseline.spread / math.sqrt(score.folds)):
        yield _("That is no better than guessing: on these rows, it learned nothing that holds for others.")
    if is_absurd:
        yield _("So low a score points to extreme target values, or to rows that differ greatly between the folds.")
    findings = (*evaluation.findings, *evaluation.dismissed)
    is_explained = any(
        each.kind == "strong_predictor" or (each.kind == "target_leakage" and each.column in used) for each in findings
    )
    if mean >= SUSPICIOUSLY_HIGH and not is_explained and not flattering:
        yield _("No single column explains so high a score. Check that several together do not give the target away.")
        if leaned_on := [each.column for each in score.reliance[:NAMED_IN_THE_SUMMARY] if each.mean >= LEAST_GAIN]:
            yield _("It leans most on {columns}.", columns=listed(map(repr, leaned_on)))
