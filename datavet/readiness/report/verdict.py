"""A run's conclusion: its status, its summary, and the content of `findings.json`."""

from typing import Any, Literal

from datavet.readiness.checks.baseline import Score
from datavet.readiness.checks.check_output import Verified
from datavet.readiness.findings import Finding
from datavet.readiness.planning.plan import Evaluation, Plan
from datavet.readiness.planning.preparation import Prepared, StepRecord
from datavet.readiness.report.outcomes import Outcome, State
from datavet.readiness.rules.engine import by_importance
from datavet.records import Record
from datavet.text.formatting import counted, examples, listed, numeral
from datavet.text.translation import N_, _

Status = Literal["ready", "ready_with_issues", "not_ready"]
HEADLINES: dict[Status, str] = {
    "ready": N_("Ready"),
    "ready_with_issues": N_("Ready, with issues"),
    "not_ready": N_("Not ready"),
}
TITLES = {
    "target_leakage": N_("Target leakage"),
    "missing_target": N_("Missing target"),
    "prompt_injection": N_("Instructions to a model"),
    "disguised_missing": N_("Disguised missing values"),
    "mixed_units": N_("Mixed units"),
    "numeric_as_text": N_("Numbers stored as text"),
    "date_as_text": N_("Dates stored as text"),
    "inconsistent_categories": N_("Inconsistent labels"),
    "duplicate_rows": N_("Duplicate rows"),
    "personal_data": N_("Personal data"),
    "identifier_column": N_("Identifier"),
    "strong_predictor": N_("Very strong predictor"),
    "outliers": N_("Outliers"),
    "class_imbalance": N_("Class imbalance"),
    "missing_values": N_("Missing values"),
    "constant_column": N_("Constant column"),
    "high_cardinality": N_("Many labels"),
}


class Judged(Record):
    finding: Finding
    outcome: Outcome
    steps: tuple[StepRecord, ...]

    @property
    def title(self) -> str:
        return (
            _("Sorted rows")
            if (self.finding.kind, self.finding.column) == ("target_leakage", None)
            else _(TITLES[self.finding.kind])
        )

    def title_in(self, columns: str | None) -> str:
        return _("{title} in {columns}", title=self.title, columns=columns) if columns else self.title

    @property
    def cells_changed(self) -> int:
        if self.finding.fixed_on_reading:
            return 0 if self.finding.kind in ("missing_target", "constant_column") else self.finding.count
        return sum(step.change.cells_changed for step in self.steps)


class Point(Record):
    """Findings of one kind and state, told once."""

    first: Judged
    columns: tuple[str, ...]


class Verdict(Record):
    status: Status
    summary: str
    findings: tuple[Judged, ...]
    dismissed: tuple[Finding, ...]
    decided_by: dict[str, str]
    forced: tuple[str, ...]
    score: Score

    @property
    def headline(self) -> str:
        return _(HEADLINES[self.status])

    def main_points(self, most: int = 5) -> list[Point]:
        groups: dict[tuple[str, str], list[Judged]] = {}
        for each in sorted(
            self.findings, key=lambda each: each.outcome.state != "open" and each.finding.severity != "high"
        ):
            groups.setdefault((each.title, each.outcome.state), []).append(each)
        return [
            Point(first=group[0], columns=tuple(each.finding.column for each in group if each.finding.column))
            for group in list(groups.values())[:most]
        ]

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
                }
                for each in self.findings
            ],
            "dismissed": [_described(each) for each in self.dismissed],
            "score": self.score.model_dump(mode="json"),
        }


def _described(finding: Finding) -> dict[str, Any]:
    cells = [cell for cell in finding.examples if cell is not None]
    content = finding.model_dump(mode="json", exclude={"steps", "advice", "fixed_on_reading"})
    return {
        **content,
        "evidence": finding.evidence
        + (" " + _("For example {examples}.", examples=examples(cells, 6)) if cells else ""),
    }


def score_sentence(score: Score) -> str:
    if not (score.baseline and score.trivial):
        return _("There are too few rows of each kind to cross-validate a baseline.")
    baseline, trivial = score.baseline.mean, round(score.trivial.mean, 2) + 0
    if score.with_leaks and score.with_leaks.mean - baseline >= 0.005:
        return _(
            "A baseline scores {metric} {baseline}, against {trivial} for guessing; with the leaks it would "
            "have claimed {with_leaks}.",
            metric=score.metric,
            baseline=numeral(baseline, ".2f"),
            trivial=numeral(trivial, ".2f"),
            with_leaks=numeral(score.with_leaks.mean, ".2f"),
        )
    return _(
        "A baseline scores {metric} {baseline}, against {trivial} for guessing.",
        metric=score.metric,
        baseline=numeral(baseline, ".2f"),
        trivial=numeral(trivial, ".2f"),
    )


def _suspicion(score: Score, evaluation: Evaluation) -> list[str]:
    explained = any(each.kind == "strong_predictor" for each in evaluation.findings)
    if not (score.baseline and score.trivial):
        return []
    if score.baseline.mean <= max(score.trivial.mean, 0):
        return [_("That is no better than guessing: on these rows, it learned nothing that holds for others.")]
    if score.baseline.mean < 0.99 or explained:
        return []
    return [_("No single column explains so high a score. Check that several together do not give the target away.")]


def reach_verdict(evaluation: Evaluation, plan: Plan, prepared: Prepared, verified: Verified, score: Score) -> Verdict:
    judged = [
        Judged(
            finding=each,
            outcome=(outcome := prepared.outcomes[each.id]),
            steps=tuple(prepared.steps[at] for at in outcome.steps),
        )
        for each in by_importance(evaluation.findings)
    ]
    states = [each.outcome.state for each in judged]
    still_open = [each.finding for each in judged if each.outcome.state == "open"]
    overruled = sum(each.severity == "high" for each in evaluation.dismissed)
    status: Status = "ready_with_issues" if still_open or verified.failures or overruled else "ready"
    if not verified.features_are_complete or any(each.kind == "target_leakage" for each in still_open):
        status = "not_ready"
    words: dict[State, tuple[str, str]] = {
        "fixed": (N_("1 fixed"), N_("{count} fixed")),
        "open": (N_("1 for you to decide"), N_("{count} for you to decide")),
        "noted": (N_("1 to be aware of"), N_("{count} to be aware of")),
    }
    tally = listed(
        _(one) if states.count(state) == 1 else _(many, count=numeral(states.count(state)))
        for state, (one, many) in words.items()
        if state in states
    )
    sentences = [f"{counted(len(judged), 'finding')}: {tally}." if judged else _("No fault was found.")]
    if overruled:
        sentences.append(
            _("The evaluator dismissed {findings} of high severity.", findings=counted(overruled, "finding"))
        )
    if verified.failures:
        sentences.append(_("Validation failed for {examples}.", examples=examples(dict(verified.failures))))
    decisions = {"evaluator_agent": evaluation, "transformer_agent": plan}
    return Verdict(
        status=status,
        summary=" ".join([*sentences, score_sentence(score), *_suspicion(score, evaluation)]),
        findings=tuple(judged),
        dismissed=evaluation.dismissed,
        decided_by={name: each.decided_by for name, each in decisions.items()},
        forced=tuple(name for name, each in decisions.items() if each.forced),
        score=score,
    )
