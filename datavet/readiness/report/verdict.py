"""A run's conclusion: its status, its summary, and the content of `findings.json`."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, Literal

from datavet.readiness.checks.validation import ValidationResult
from datavet.readiness.evaluation import Evaluation
from datavet.readiness.findings import TIMING, Finding, by_importance, with_own_keys
from datavet.readiness.planning.change_list import CellChange
from datavet.readiness.planning.outcomes import Outcome, State, judge_without_steps
from datavet.readiness.planning.plan import Plan
from datavet.readiness.planning.preparation import PreparedTables, StepRecord
from datavet.readiness.scoring.baseline import Score
from datavet.records import Record
from datavet.skipped_parts import SkippedCheck, merged_checks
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
TOLD_ELSEWHERE = {"skipped_parts", "skipped_checks", "findings"}
"""The fields of the score that are not under its key in `findings.json`."""


class JudgedFinding(Record):
    finding: Finding
    outcome: Outcome
    steps: tuple[StepRecord, ...]
    listed: int = 0
    """Its rows in `changes.parquet`."""
    changes: tuple[CellChange, ...] = ()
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
    def standing(self) -> tuple[str, State, bool]:
        """What the findings that are told together share."""
        return self.title, self.outcome.state, self.is_pressing

    @property
    def can_be_undone(self) -> bool:
        """Whether its repair was made, and refusing it would take that back."""
        finding = self.finding
        if finding.is_beyond_decision or finding.refused:
            return False
        # A model's step that the user allowed is no longer among the finding's own.
        is_allowed = bool(finding.offered) and finding.certainty == "confirmed" and not finding.steps
        return is_allowed or (self.outcome.state == "fixed" and finding.has_a_repair)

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

    first: JudgedFinding
    columns: tuple[str, ...]
    keys: tuple[str, ...]


class Verdict(Record):
    status: Status
    summary: str
    summary_without_cells: str = ""
    findings: tuple[JudgedFinding, ...]
    """Open ones first, and the most harmful first among those."""
    dismissed: tuple[Finding, ...]
    decided_by: dict[str, str]
    forced: tuple[str, ...]
    score: Score | None
    skipped: tuple[SkippedCheck, ...] = ()
    """The checks that the table is too large for."""

    @property
    def headline(self) -> str:
        return _(HEADLINES[self.status])

    def main_points(self, most: int = 5) -> list[Point]:
        """What to decide, then the gravest faults that were fixed, then lesser offers and the rest."""
        ranked = sorted(
            self.findings,
            key=lambda judged: (not judged.is_pressing, judged.finding.severity == "low", not judged.is_open),
        )
        return _points(ranked)[:most]

    def content(self) -> dict[str, Any]:
        return {
            "status": self.status,
            "summary": self.summary,
            "decided_by": self.decided_by,
            "findings": published(self.findings, self.score),
            "dismissed": [_described(finding) for finding in self.dismissed],
            "skipped": [check.model_dump(mode="json") for check in self.skipped],
            "score": self.score and self.score.model_dump(mode="json", exclude=TOLD_ELSEWHERE),
        }


def _points(findings: Sequence[JudgedFinding]) -> list[Point]:
    groups: dict[tuple[str, str, bool], list[JudgedFinding]] = {}
    for judged in findings:
        groups.setdefault(judged.standing, []).append(judged)
    return [
        Point(
            first=group[0],
            keys=tuple(judged.finding.key for judged in group),
            columns=tuple(dict.fromkeys(judged.finding.column for judged in group if judged.finding.column)),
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
        **({"where": [stretch.content() for stretch in finding.where]} if finding.where else {}),
    }


def published(findings: Sequence[JudgedFinding], score: Score | None) -> list[dict[str, Any]]:
    """The findings as `findings.json` has them."""
    entries = []
    for judged in findings:
        outcome = {
            "action": judged.outcome.action,
            "state": judged.outcome.state,
            "cells_changed": judged.cells_changed,
        }
        rows = [suspect.row for suspect in score.suspects] if score and judged.lists_suspects else judged.finding.rows
        entries.append(_described(judged.finding) | outcome | ({"rows": list(rows)} if rows else {}))
    return entries


def judged_findings(
    evaluation: Evaluation,
    plan: Plan,
    prepared: PreparedTables,
    scored: Sequence[Finding] = (),
    others: Sequence[Finding] = (),
) -> tuple[JudgedFinding, ...]:
    """The findings with their states, the open ones first. The baseline's are numbered, and the `others` not yet."""
    last = max((finding.id for finding in (*evaluation.findings, *evaluation.dismissed, *scored)), default=0)
    numbered = (
        finding.model_copy(update={"id": at})
        for at, finding in enumerate(with_own_keys((*others, *plan.findings)), last + 1)
    )
    # The baseline may restate a rule's finding under its number.
    found = by_importance({finding.id: finding for finding in (*evaluation.findings, *scored, *numbered)}.values())
    return tuple(sorted((_judged(finding, plan, prepared) for finding in found), key=lambda judged: not judged.is_open))


def reach_verdict(
    evaluation: Evaluation, plan: Plan, prepared: PreparedTables, verified: ValidationResult, score: Score
) -> Verdict:
    has_target = "train" in prepared.rows
    judged = judged_findings(evaluation, plan, prepared, score.findings, verified.findings)
    used = prepared.used_origins
    skipped_parts = [*evaluation.skipped_parts, *prepared.skipped_parts, *verified.skipped_parts, *score.skipped_parts]
    skipped = merged_checks([*evaluation.skipped_checks, *score.skipped_checks])
    overruled = sum(finding.severity == "high" for finding in evaluation.dismissed)
    is_absurd = bool(score.baseline and score.baseline.mean < ABSURD[score.metric])
    unusable = any(
        other.is_open
        and (
            (other.finding.kind == "target_leakage" and other.finding.column in used)
            or (other.finding.kind, other.finding.severity) == ("invalid_target", "high")
        )
        for other in judged
    )
    doubtful = any(other.is_open or other.finding.rule == "ragged_rows" for other in judged)
    has_issues = doubtful or verified.failures or overruled or skipped_parts or skipped or is_absurd
    status: Status = "ready_with_issues" if has_issues else "ready"
    if unusable or (has_target and not prepared.features) or not verified.features_are_complete:
        status = "not_ready"
    opening = list(_what_to_decide(judged))
    if judged or not evaluation.dismissed:
        opening.append(_tally(judged))
    sentences = []
    if verified.failures:
        sentences.append(_("Validation failed for {examples}.", examples=examples(dict(verified.failures))))
    if skipped_parts:
        sentences.append(_("Part of the work failed, so faults may have been missed: see the warnings."))
    sentences += [check.sentence for check in skipped]
    if has_target and not prepared.features:
        sentences.append(
            _("No column is left to predict from: all are identifiers, constants, personal data or leaks.")
        )
    elif has_target and not score.skipped_parts:
        sentences += _about_the_score(score, is_absurd, evaluation, used)
    decisions = {"evaluator_agent": evaluation, "transformer_agent": plan}
    return Verdict(
        status=status,
        summary=" ".join([*opening, *_dismissals(evaluation.dismissed, with_evidence=True), *sentences]),
        summary_without_cells=" ".join([*opening, *_dismissals(evaluation.dismissed, with_evidence=False), *sentences]),
        findings=judged,
        dismissed=evaluation.dismissed,
        decided_by={name: result.decided_by for name, result in decisions.items()},
        forced=tuple(name for name, result in decisions.items() if result.forced),
        score=score if has_target else None,
        skipped=skipped,
    )


def _judged(finding: Finding, plan: Plan, prepared: PreparedTables) -> JudgedFinding:
    outcome = prepared.outcomes.get(finding.id) or judge_without_steps(finding, finding.column in prepared.used_origins)
    if outcome.state == "fixed" and finding.certainty == "guess":
        # Only the transformer takes a step that the policy does not.
        finding = finding.model_copy(update={"certainty": "confirmed", "settled_by": plan.decided_by})
    return JudgedFinding(
        finding=finding,
        outcome=outcome,
        steps=tuple(prepared.steps[at] for at in outcome.steps),
        listed=prepared.clean.changes.totals.get(finding.id, 0),
        changes=prepared.clean.changes.samples.get(finding.id, ()),
    )


def _what_to_decide(judged: Sequence[JudgedFinding]) -> Iterator[str]:
    if points := _points([other for other in judged if other.is_pressing]):
        titles = [point.first.title_in(listed(map(repr, point.columns), 2)) for point in points[:NAMED_IN_THE_SUMMARY]]
        yield _("Decide first: {matters}.", matters="; ".join(title[0].lower() + title[1:] for title in titles))


def _dismissals(dismissed: Sequence[Finding], with_evidence: bool) -> Iterator[str]:
    """Yield a sentence for each dismissal of high severity, and for the gravest others."""
    named = max(NAMED_IN_THE_SUMMARY, sum(finding.severity == "high" for finding in dismissed))
    for finding in by_importance(dismissed)[:named]:
        title = finding.title_in(finding.column and repr(finding.column))
        yield _("The evaluator dismissed a finding: {title}.", title=title[0].lower() + title[1:])
        if with_evidence:
            yield finding.evidence
    if others := dismissed[named:]:
        yield _("The report lists {findings} more that it dismissed.", findings=counted(len(others), "finding"))


def _tally(judged: Sequence[JudgedFinding]) -> str:
    words: dict[State, tuple[str, str]] = {
        "open": (N_("1 for you to decide"), N_("{count} for you to decide")),
        "fixed": (N_("1 fixed"), N_("{count} fixed")),
        "noted": (N_("1 to be aware of"), N_("{count} to be aware of")),
    }
    states = [other.outcome.state for other in judged]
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
    if score.tables:
        yield _("The base table alone scores {alone}.", alone=score_text(score.tables[0].mean))
    if naive := score.naive:
        beside = {"feature": repr(naive.feature), "naive": score_text(naive.mean)}
        if naive.mean > mean:
            yield _("The baseline is worse than the naive forecast {feature}, which scores {naive}.", **beside)
        else:
            yield _("The naive forecast {feature} scores {naive}.", **beside)
    flattering = [split for split in score.other_splits if split.is_lower]
    for other in flattering:
        yield _("With {option} it scores {other}.", option=other.written, other=score_text(other.score.mean))
    if mean - max(score.trivial.mean, 0) <= max(LEAST_GAIN, score.baseline.spread / math.sqrt(score.folds)):
        yield _("That is no better than guessing: on these rows, it learned nothing that holds for others.")
    if is_absurd:
        yield _("So low a score points to extreme target values, or to rows that differ greatly between the folds.")
    findings = (*evaluation.findings, *evaluation.dismissed, *score.findings)
    is_explained = any(
        (finding.kind == "strong_predictor" and finding.suffix != TIMING)
        or (finding.kind == "target_leakage" and finding.column in used)
        for finding in findings
    )
    if mean >= SUSPICIOUSLY_HIGH and not is_explained and not flattering:
        yield _("No single column explains so high a score. Check that several together do not give the target away.")
        if leaned_on := [
            reliance.column for reliance in score.reliance[:NAMED_IN_THE_SUMMARY] if reliance.mean >= LEAST_GAIN
        ]:
            yield _("It leans most on {columns}.", columns=listed(map(repr, leaned_on)))
