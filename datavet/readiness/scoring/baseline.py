"""A quick, honest baseline: cross-validated on training rows, with the features refitted in each fold."""

import math
from collections.abc import Iterable
from functools import partial
from typing import Any

from datavet.db.database import database
from datavet.db.frame import Frame
from datavet.readiness.evaluation import Evaluation
from datavet.readiness.findings import Finding
from datavet.readiness.opinion import Opinion
from datavet.readiness.planning.preparation import PreparedTables
from datavet.readiness.policy import settled
from datavet.readiness.scoring.context_scores import Naive, TableScore, naive_score, scores_by_table, with_a_gap
from datavet.readiness.scoring.cross_validation import CrossValidation, metric_of
from datavet.readiness.scoring.folds import FOLDS_AT_ONCE, Estimate, Fold, estimate, folds_of
from datavet.readiness.scoring.leaning import is_strong, leaning_on_few
from datavet.readiness.scoring.reliance import Reliance, reliance
from datavet.readiness.scoring.split_checks import OtherSplit, repeated_subjects, time_order
from datavet.readiness.scoring.suspects import Suspect, suspect_labels
from datavet.readiness.split import Split
from datavet.recipes.recipe import run_steps
from datavet.recipes.steps import AnyStep, DropColumns
from datavet.recipes.steps.base import Goal
from datavet.records import Record
from datavet.skipped_parts import SkippedCheck, SkippedParts
from datavet.system.progress import advance
from datavet.text.translation import _

SAMPLE_ROWS = 20_000
SAMPLE_CELLS = 1_000_000
MOST_CHANCES = 20_000_000
"""The folds keep a chance for each row and class."""
LATEST_FOLDS = "folds that await their reliance"


class Score(Record):
    metric: str
    model: str = ""
    rows: int = 0
    sampled: bool = False
    folds: int = 0
    baseline: Estimate | None = None
    """None if no fold could be scored."""
    trivial: Estimate | None = None
    with_leaks: Estimate | None = None
    leaks: tuple[str, ...] = ()
    naive: Naive | None = None
    """For a series, the better of the last value and the last season's."""
    tables: tuple[TableScore, ...] = ()
    """With a context: the base table alone, and with each other table."""
    skipped_parts: tuple[str, ...] = ()
    skipped_checks: tuple[SkippedCheck, ...] = ()
    reliance: tuple[Reliance, ...] = ()
    other_splits: tuple[OtherSplit, ...] = ()
    suspects: tuple[Suspect, ...] = ()
    findings: tuple[Finding, ...] = ()
    """Those that only the baseline shows, numbered after the rules' own, or that it restates. None has a step."""


def score(prepared: PreparedTables, split: Split, evaluation: Evaluation) -> Score:
    """The baseline's score. It has none without a target or features, or if scoring fails.

    It has `reliance` only if a finding may follow from that. `with_reliance` adds it otherwise.
    """
    skipped_parts = SkippedParts()
    with skipped_parts.on_error(_("Scoring the baseline")):
        if split.target.name and prepared.features:
            with database() as db:
                clean = prepared.open_with_context(db)
                baseline = _cross_validated(clean, prepared, split, evaluation)
                scored = _scored(baseline, clean, prepared, evaluation)
                db.memory[LATEST_FOLDS] = None if scored.reliance else ((prepared, split, evaluation), baseline.folds)
                return scored
    return Score(metric=metric_of(split), skipped_parts=tuple(skipped_parts))


def with_reliance(scored: Score, prepared: PreparedTables, split: Split, evaluation: Evaluation) -> Score:
    """The score with the columns on which the baseline leans. Its folds are fitted again if the session has none."""
    if scored.reliance or not scored.folds:
        return scored
    skipped_parts, found = SkippedParts(scored.skipped_parts), scored.reliance
    with skipped_parts.on_error(_("Measuring what the baseline leans on")), database() as db:
        latest, folds = db.memory.pop(LATEST_FOLDS, None) or (None, ())
        if latest != (prepared, split, evaluation):
            folds = _cross_validated(prepared.open_with_context(db), prepared, split, evaluation).folds
        found = reliance(folds)
    return scored.model_copy(update={"reliance": found, "skipped_parts": tuple(dict.fromkeys(skipped_parts))})


def _cross_validated(clean: Frame, prepared: PreparedTables, split: Split, evaluation: Evaluation) -> CrossValidation:
    goal, in_time = split.target.goal, split.method == "time"
    used = prepared.used_origins
    leaks = [finding.column for finding in evaluation.findings if finding.kind == "target_leakage" and finding.column]
    own = set(prepared.origins.values()) - used - {split.target.group}
    leaks = [name for name in dict.fromkeys(leaks) if name in own]
    leaking = {name for name, origin in prepared.origins.items() if origin in leaks}
    steps = [step for step in prepared.recipe().steps if not step.repairs]
    # While the offer to parse it is open, the clean table has the target as text.
    parsing = [step for step in steps if step.parses_for_features and step.inputs() == (goal.target,)]
    clean, steps = run_steps(clean, parsing), [step for step in steps if step not in parsing]
    y = clean.columns[goal.target]
    labelled = clean.where(f"{y} IS NOT NULL", y)
    sample = labelled.training().sample(_most_rows(labelled.training(), goal, prepared.features))
    numbers = range(1, split.folds + 1) if in_time else range(split.folds)
    plan = evaluation.context
    with_leaking = list(_keeping(leaking, steps))

    def fitted(number: int) -> tuple[Fold, float | None] | None:
        """The fold without the leaks, and its score with them. None if it cannot be scored."""
        [whole] = folds_of(with_a_gap(sample, plan if in_time else None, number), with_leaking, goal, [number], in_time)
        if not (honest := whole.without(leaks)).can_be_scored:
            return None
        honest.score  # noqa: B018
        return honest, whole.score if leaking else None

    scored = list(filter(None, clean.db.side_by_side((partial(fitted, number) for number in numbers), FOLDS_AT_ONCE)))
    folds, with_leaks = [fold for fold, __ in scored], [leaked for __, leaked in scored if leaked is not None]
    advance(len(numbers), len(numbers) + 1)
    return CrossValidation(labelled, sample, steps, split, evaluation.meanings, leaks, folds, with_leaks)


def _scored(baseline: CrossValidation, clean: Frame, prepared: PreparedTables, evaluation: Evaluation) -> Score:
    folds, sample, split, plan = baseline.folds, baseline.sample, baseline.split, evaluation.context
    return Score(
        metric=baseline.metric,
        model=folds[0].learner_name if folds else "",
        rows=sample.size,
        sampled=sample.size < prepared.rows["train"],
        folds=len(folds),
        baseline=estimate(fold.score for fold in folds),
        trivial=estimate(fold.score_of_guessing for fold in folds),
        with_leaks=estimate(baseline.with_leaks),
        leaks=tuple(baseline.leaks),
        naive=naive_score(clean, sample, split.target.goal.target, folds, plan.naive)
        if plan and split.method == "time"
        else None,
        tables=tuple(scores_by_table(folds, plan.context)) if plan else (),
        **(_shown_by(baseline, evaluation) if folds else {}),
    )


def _most_rows(train: Frame, goal: Goal, features: int) -> int:
    """The size of the sample, which shrinks with many features or with thousands of classes. The report gives it."""
    most = min(SAMPLE_ROWS, max(2_000, SAMPLE_CELLS // features))
    # A sample has no more classes than rows.
    if goal.task != "classification" or min(most, train.size) ** 2 <= MOST_CHANCES:
        return most
    y = train.columns[goal.target]
    [(classes,)] = train.summary(f"SELECT count(DISTINCT {y}) FROM {train.rows(y)}")
    return min(most, max(math.isqrt(MOST_CHANCES), MOST_CHANCES // max(1, int(classes))))


def _shown_by(baseline: CrossValidation, evaluation: Evaluation) -> dict[str, Any]:
    """The fields of `Score` that build on the folds. Each part may fail without the others."""
    skipped_parts, fields = SkippedParts(), dict[str, Any]()
    findings, splits = list[Finding](), []
    with skipped_parts.on_error(_("Measuring what the baseline leans on")):
        fields["reliance"] = reliance(baseline.folds) if is_strong(baseline) else ()
    for search in (repeated_subjects, time_order) if baseline.split.method == "stratified" else ():
        with skipped_parts.on_error(_("The check of the split")):
            for finding, other in search(baseline):
                findings.append(finding)
                splits.append(other)
    with skipped_parts.on_error(_("Measuring what the baseline leans on")):
        flattered = [other.column for other in splits if other.is_lower]
        findings += leaning_on_few(baseline, fields.get("reliance", ()), evaluation, flattered)
    with skipped_parts.on_error(_("The search for wrong labels")):
        for finding, suspects in suspect_labels(baseline):
            fields["suspects"] = suspects
            findings.append(finding)
    last = max((finding.id for finding in (*evaluation.findings, *evaluation.dismissed)), default=0)
    numbered = [finding.model_copy(update={"id": finding.id or at}) for at, finding in enumerate(findings, last + 1)]
    return fields | {
        "findings": tuple(settled(numbered, evaluation.choices, Opinion())),
        "other_splits": tuple(splits),
        "skipped_parts": tuple(skipped_parts),
        "skipped_checks": tuple(skipped_parts.for_size),
    }


def _keeping(names: set[str], steps: Iterable[AnyStep]) -> Iterable[AnyStep]:
    for step in steps:
        kept = tuple(name for name in step.inputs() if name not in names)
        yield step.model_copy(update={"columns": kept}) if isinstance(step, DropColumns) else step
