"""What labels and words say about the target, learned so that no row sees its own target."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from datavet.db.frame import UNIT, Column, Frame, computed
from datavet.db.names import LINE
from datavet.db.sql import literal, texts
from datavet.recipes.steps.base import Goal, slug
from datavet.records import Record

FOLDS = 5
MOST_CLASSES = 10
MOST_WORDS = 50
WORD_SAMPLE_ROWS = 50_000
LARGEST = 1e100
"""Sums of squares of larger numbers may overflow."""
Numbers = NDArray[np.float64]


class TargetMeans(Record):
    name: str
    prior: float
    values: tuple[float, ...]
    out_of_fold: tuple[tuple[float, ...], ...] = Field(default=(), exclude=True)
    """For the training rows only, so never stored: the values without each fold's own rows."""
    informative: bool = Field(default=True, exclude=True)


def fold_column(frame: Frame, fitted: Sequence[TargetMeans]) -> Column:
    """Each row's column of `by_fold`: that of its own fold if it is a training row, and otherwise the last."""
    if not any(means.out_of_fold for means in fitted):
        return computed("-1", "integer")
    is_training = frame.is_training
    return computed(f"if({is_training}, (hash({UNIT}) % {FOLDS})::INTEGER, -1)", "integer", is_training, UNIT)


def by_fold(means: TargetMeans) -> Numbers:
    """A column of values for each fold, fitted without it, and a last one that was fitted on all."""
    return np.column_stack([*means.out_of_fold, means.values])


def outcomes(train: Frame, goal: Goal) -> dict[str, Column]:
    """The target as numbers: itself, or a 0/1 column for each class that needs one."""
    if not goal.target or goal.is_late:
        return {}
    target = train.column(goal.target)
    if goal.task == "regression":
        return {
            "mean_target": computed(
                f"if(abs({target}::DOUBLE) > {LARGEST}, sign({target}) * {LARGEST}, {target}::DOUBLE)", "float", target
            )
        }
    found = train.summary(
        f"""SELECT {target}::VARCHAR FROM {train.rows(target)} WHERE {target} IS NOT NULL
        GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT {MOST_CLASSES}"""
    )
    classes = [label for (label,) in found]
    return {
        f"rate_{slug(label)}": computed(f"({target}::VARCHAR = {literal(label)})::DOUBLE", "float", target)
        for label in (sorted(classes)[1:] if len(classes) == 2 else sorted(classes))
    }


def _moments(train: Frame, outcome: Column) -> tuple[float, float]:
    """The mean and the variance."""
    [(mean, variance)] = train.summary(f"SELECT favg({outcome}), var_pop({outcome}) FROM {train.rows(outcome)}")
    return _rounded(mean or 0), _rounded(variance or 0)


def _rounded(value: float) -> float:
    """The value to nine digits. Parallel sums differ in their last bits from run to run."""
    return float(f"{value:.9g}")


def fit_target_means(train: Frame, text: Column, labels: list[str], wanted: Mapping[str, Column]) -> list[TargetMeans]:
    if not labels:
        return []
    fitted, places = [], {label: at for at, label in enumerate(labels)}
    for name, outcome in wanted.items():
        prior, variance = _moments(train, outcome)
        counts, sums = np.zeros((2, FOLDS, len(labels)))
        for fold, label, count, total in train.summary(
            f"""SELECT hash({UNIT}) % {FOLDS}, {text}, count({outcome}), coalesce(fsum({outcome} - {literal(prior)}), 0)
            FROM {train.rows(text, outcome, UNIT)} WHERE {text} IN (SELECT unnest({texts(labels)})) GROUP BY 1, 2"""
        ):
            counts[fold, places[label]], sums[fold, places[label]] = count, total
        n, total = counts.sum(axis=0), sums.sum(axis=0)
        # Under no relation each term has mean 1. Their excess gives the variance between labels.
        terms = total**2 / np.maximum(n, 1) / (variance or 1)
        excess = terms.sum() - len(labels)
        weight = float(np.clip(n.sum() / excess - 1, 1, 100)) if excess > 0 else 100.0
        spread = max(math.sqrt(2 * len(labels)), float(terms.std()) * math.sqrt(len(labels)) / 2)
        fitted.append(
            TargetMeans(
                name=name,
                prior=prior,
                values=_shrunk(n, total, prior, weight),
                out_of_fold=tuple(_shrunk(n - counts[k], total - sums[k], prior, weight) for k in range(FOLDS)),
                informative=bool(excess > 3 * spread),
            )
        )
    return fitted


def _shrunk(counts: Numbers, deviations: Numbers, prior: float, weight: float) -> tuple[float, ...]:
    return tuple(map(_rounded, (prior + np.where(counts > 1, deviations / (counts + weight), 0)).tolist()))


def words_sql(text: str, ascii_letters: bool = False) -> str:
    """With `ascii_letters`, the text has no others. A pattern for all scripts takes milliseconds to compile."""
    word = r"[a-z][a-z\pN]+" if ascii_letters else r"\pL[\pL\pN]+"
    return rf"regexp_extract_all(lower(left({text}, 2000)), '\p{{Han}}|{word}|[0-9]+')"


def telling_words(train: Frame, text: Column, wanted: Mapping[str, Column]) -> list[str]:
    """Common words whose relation to the target is well beyond chance."""
    every = train.size // WORD_SAMPLE_ROWS
    sample = train.where(f"hash({LINE}) % {every} = 0") if every > 1 else train
    words = words_sql(str(text), train.has_only_ascii_letters(text))
    strength: dict[str, float] = {}
    for outcome in wanted.values():
        prior, variance = _moments(sample, outcome)
        rows = sample.rows(text, outcome)
        for word, z in sample.summary(
            f"""SELECT word, round(abs(fsum(y)) / sqrt(sum(n) * {literal(variance or 1.0)}), 6) AS z
            FROM (SELECT unnest(list_distinct({words})) AS word, n, y
                  FROM (SELECT {text}, count(*) AS n, fsum({outcome} - {literal(prior)}) AS y FROM {rows} GROUP BY 1))
            GROUP BY 1 HAVING sum(n) >= 20 AND count(*) >= 5 AND z > 4"""
        ):
            strength[word] = max(z, strength.get(word, 0))
    return sorted(strength, key=lambda word: (-strength[word], word))[:MOST_WORDS]
