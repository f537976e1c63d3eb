"""A strong baseline that leans on one or two columns. No values can show whether they leak, so the user is asked."""

from collections.abc import Collection, Iterator, Sequence

from datavet.readiness.evaluation import Evaluation
from datavet.readiness.findings import USER, Finding
from datavet.readiness.rules.leaks.one_column import STRONG_AUC, STRONG_R2
from datavet.readiness.scoring.cross_validation import CrossValidation
from datavet.readiness.scoring.folds import estimate
from datavet.readiness.scoring.reliance import Reliance
from datavet.text.formatting import listed, score_text
from datavet.text.translation import _

MOST_COLUMNS = 2
DOMINANT = 0.8
"""The columns' share of all the score that shuffling loses."""
LEAST_LOSS = {"AUC": 0.08, "R²": 0.1}
TIMES_THE_ERROR = 2.5


def is_strong(baseline: CrossValidation) -> bool:
    whole = estimate(fold.score for fold in baseline.folds)
    return bool(whole and whole.mean >= (STRONG_AUC if baseline.metric == "AUC" else STRONG_R2))


def leaning_on_few(
    baseline: CrossValidation, reliance: Sequence[Reliance], evaluation: Evaluation, explained: Collection[str | None]
) -> Iterator[Finding]:
    """A finding for each such column, with the score without them. It replaces a rule's finding about that column.

    `explained` are the subjects and times of which another finding says that the split flatters them.
    """
    whole = estimate(fold.score for fold in baseline.folds)
    if not (whole and is_strong(baseline)):
        return
    if not (columns := _dominant(reliance)) or any(name in explained for name in columns):
        return
    asked = [
        name
        for name in columns
        if name != baseline.split.target.series
        and not _is_settled(name, evaluation)
        and not _is_from_the_past(name, evaluation)
    ]
    rest = [fold.without(columns) for fold in baseline.folds] if asked else []
    without = estimate(fold.score if fold.origins else fold.score_of_guessing for fold in rest)
    if not without or whole.mean - without.mean < LEAST_LOSS[baseline.metric]:
        return
    if 1 - without.mean < TIMES_THE_ERROR * (1 - whole.mean):
        return
    leaning = _(
        "The baseline leans on {columns}: it scores {metric} {whole}, and only {without} without that information.",
        columns=listed(map(repr, columns)),
        metric=baseline.metric,
        whole=score_text(whole.mean),
        without=score_text(without.mean),
    )
    earlier = {finding.column: finding for finding in evaluation.findings if finding.kind == "strong_predictor"}
    for name in asked:
        if finding := earlier.get(name):
            yield finding.model_copy(update={"severity": "medium", "evidence": f"{leaning} {finding.evidence}"})
        else:
            yield Finding(
                kind="strong_predictor",
                column=name,
                severity="medium",
                evidence=leaning,
                count=baseline.sample.size,
                advice=_("Kept. Is it known at the moment when the prediction is made? If not, leave it out."),
                rule="leaning",
            )


def _dominant(reliance: Sequence[Reliance]) -> list[str]:
    losses = [max(column.mean, 0) for column in reliance]
    for count in range(1, MOST_COLUMNS + 1):
        if sum(losses[:count]) >= DOMINANT * sum(losses) > 0:
            return [column.column for column in reliance[:count]]
    return []


def _is_from_the_past(name: str, evaluation: Evaluation) -> bool:
    context = evaluation.context.context if evaluation.context else None
    return any(
        summary.origin == name and (summary.near or history.clocks[0].delay)
        for history in (context.histories if context else ())
        if history.clocks
        for summary in history.summaries
    )


def _is_settled(name: str, evaluation: Evaluation) -> bool:
    """Whether the user or the evaluator has already said that the column may be used, or it is an honest lag."""
    if name in evaluation.lags:
        return True
    correction = evaluation.choices.columns.get(name)
    return bool(correction and correction.use) or any(
        finding.column == name and finding.refused and (finding.kind == "target_leakage" or finding.settled_by != USER)
        for finding in (*evaluation.findings, *evaluation.dismissed)
        if finding.kind in ("target_leakage", "strong_predictor")
    )
