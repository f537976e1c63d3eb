"""The step that makes labels into numbers."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Literal, Self

from pydantic import model_validator

from datavet.db.frame import UNIT, Column, Frame, as_text, computed
from datavet.db.sql import constants, literal, position_in
from datavet.db.types import NUMERIC
from datavet.meaning.personal_text import personal_spans
from datavet.recipes.steps.base import ColumnStep, Goal, signed_slugs, slug
from datavet.recipes.steps.spelling import axis_sql, fit_spelling_axes, fit_spelling_scores, score_sql, trigrams_sql
from datavet.recipes.steps.target_means import FOLDS, TargetMeans, fit_target_means, outcomes, telling_words, words_sql
from datavet.records import Record
from datavet.text.translation import _

FEW_LABELS, FEW_ROWS, FEWEST_SCARCE = 8, 50, 3
MOST_ONE_HOT = 40
MOST_LABELS = 5_000
MAY_BE_PERSONAL = re.compile(r"@|[0-9](?:\W{0,2}[0-9]){5}")
Method = Literal["one_hot", "target", "frequency", "words"]


class Encoding(Record):
    method: Method
    labels: tuple[str, ...] = ()
    """Labels seen at least twice in training, commonest first. Any other is rare or unseen."""
    names: tuple[str, ...] = ()
    """For one-hot, how each label's feature is named after the column's name: `A-` gives `A_minus`."""
    shares: tuple[float, ...] = ()
    means: tuple[TargetMeans, ...] = ()
    words: tuple[str, ...] = ()
    axes: tuple[tuple[float, ...], ...] = ()
    spelling: tuple[TargetMeans, ...] = ()
    has_rare: bool = False
    has_missing: bool = False

    @model_validator(mode="after")
    def _names_every_label(self) -> Self:
        if self.method == "one_hot" and len(self.names) != len(self.labels):
            raise ValueError("give one name for each label")
        return self


class Encode(ColumnStep):
    """Labels to numbers, with rare, unseen and missing ones handled: "one_hot", "target" (cross-fitted, for
    many labels), "frequency", "words", or "auto". With `keep`, a number stays a feature too."""

    op: Literal["encode"] = "encode"
    method: Method | Literal["auto"] = "auto"
    keep: bool = False
    fitted: Encoding | None = None

    effect = "encodes"
    repairs = False
    names_features_after_values = True

    @property
    def reads_target(self) -> bool:
        fitted = self.fitted
        return bool(fitted and fitted.method != "one_hot" and (fitted.means or fitted.words))

    def _text(self, frame: Frame) -> Column:
        return as_text(frame.column(self.column, "text", "boolean", *NUMERIC))

    def fit(self, train: Frame, goal: Goal) -> Self:
        text = self._text(train)
        counts, rows, distinct, has_missing = _label_counts(train, text)
        if self.method == "one_hot" or (self.method == "auto" and distinct <= MOST_ONE_HOT):
            labels = list(counts)[: MOST_ONE_HOT if self.method == "auto" else 5 * MOST_ONE_HOT]
            encoding = Encoding(
                method="one_hot",
                labels=tuple(labels),
                names=tuple(signed_slugs(labels)),
                has_rare=len(labels) < distinct,
                means=tuple(_means_of_scarce(train, goal, text, counts)) if self.method == "auto" else (),
            )
        else:
            read = [text, UNIT, train.column(goal.target)] if goal.target and self.method != "frequency" else [text]
            work = ("encoding", self.method, goal)
            encoding = train.remembered(work, read, lambda: self._fit_many(train, goal, text, counts, rows))
        fitted = encoding.model_copy(update={"has_missing": has_missing and not self.keep})
        return self.model_copy(update={"fitted": fitted})

    def _fit_many(self, train: Frame, goal: Goal, text: Column, counts: dict[str, int], rows: int) -> Encoding:
        wanted = outcomes(train, goal) if self.method != "frequency" else {}
        means = fit_target_means(train, text, list(counts), wanted) if self.method != "words" else []
        if self.method == "auto" and not any(mean.informative for mean in means):
            means = []
        sparse = sum(count for count in counts.values() if count >= 10) < 0.8 * rows
        words = (
            telling_words(train, text, wanted) if self.method == "words" or (self.method == "auto" and sparse) else []
        )
        if self.method == "words":
            return Encoding(method="words", words=tuple(words))
        reads_spelling = self.method == "auto" and train.column(self.column).type == "text"
        return Encoding(
            axes=fit_spelling_axes(train, text) if reads_spelling and sparse else (),
            spelling=tuple(fit_spelling_scores(train, text, wanted)) if reads_spelling else (),
            method="target" if means else "words" if words else "frequency",
            labels=tuple(counts),
            shares=tuple(float(f"{count / rows:.6g}") for count in counts.values()),
            means=tuple(means),
            words=tuple(words),
        )

    def apply(self, frame: Frame) -> Frame:
        made = [(f"{self.column}_{suffix}", column) for suffix, column in self._columns(frame)]
        kept = [(self.column, frame.column(self.column))] if self.keep else []
        return frame.swap(self.column, kept + made)

    def _columns(self, frame: Frame) -> Iterator[tuple[str, Column]]:
        fitted = self.fitted
        assert fitted
        text = self._text(frame)
        place = computed(position_in(str(text), fitted.labels), "integer", text)

        def flag(condition: str, *inputs: Column) -> Column:
            return computed(f"coalesce({condition}, false)::INTEGER", "integer", *inputs, never_null=True)

        def pick(values: tuple[float, ...]) -> str:
            return f"{constants(values)}[{place}]"

        if fitted.method == "one_hot":
            yield from ((name, flag(f"{place} = {at}", place)) for at, name in enumerate(fitted.names, 1))
            if fitted.has_rare:
                yield "other", flag(f"{place} IS NULL AND {text} IS NOT NULL", place, text)
        elif fitted.labels:
            yield ("frequency", computed(f"coalesce({pick(fitted.shares)}, 0)", "float", place, never_null=True))
        for means in fitted.means:
            yield means.name, _cross_fitted(frame, means, pick, place)
        trigrams = computed(trigrams_sql(str(text)), "text", text)
        for score in fitted.spelling:
            yield score.name, _cross_fitted(frame, score, partial(_spelling_score, score.prior, trigrams), trigrams)
        for at, axis in enumerate(fitted.axes, 1):
            along = f"coalesce({axis_sql(str(trigrams), axis)}, 0)"
            yield f"spelling_{at}", computed(along, "float", trigrams, never_null=True)
        words = computed(words_sql(str(text)), "text", text)
        for word in fitted.words:
            yield f"has_{slug(word)}", flag(f"list_contains({words}, {literal(word)})", words)
        if fitted.has_missing:
            yield "missing", flag(f"{text} IS NULL", text)

    def describe(self) -> str:
        how = {
            "auto": _("encode it as numbers; missing, rare and unseen labels are handled"),
            "one_hot": _("give each label a 0/1 column"),
            "target": _("encode each label by its frequency and its mean target, cross-fitted on the training rows"),
            "frequency": _("encode each label by its frequency"),
            "words": _("mark its most telling words in 0/1 columns"),
        }[self.fitted.method if self.fitted else self.method]
        if self.fitted and self.fitted.method == "one_hot" and self.fitted.means:
            how = _("{how}, and add its cross-fitted mean target", how=how)
        if self.fitted and self.fitted.words and self.fitted.means:
            how = _("{how}, and mark its most telling words", how=how)
        if self.fitted and (self.fitted.spelling or self.fitted.axes):
            how = _("{how}; its spelling is used too", how=how)
        if self.fitted and self.fitted.has_missing:
            return _("In the features, {how}; gaps get a 0/1 column.", how=how)
        return _("In the features, {how}.", how=how)


def _label_counts(train: Frame, text: Column) -> tuple[dict[str, int], int, int, bool]:
    """The labels that recur with their rows, the commonest first; all rows; all labels; and whether there are gaps."""
    counted = f"(SELECT {text}, count(*) AS cells FROM {train.rows(text)} GROUP BY 1)"
    totals = f"sum(cells), count({text}), count(*)"
    # Labels that occur once share a row with the gaps, so that a column of prose is neither sorted nor fetched.
    found = train.summary(
        f"""SELECT CASE WHEN cells > 1 THEN {text} END AS label, max(cells) AS n, {totals} FROM {counted}
        GROUP BY 1 ORDER BY n DESC, 1 LIMIT {MOST_LABELS}"""
    )
    whole = found if len(found) < MOST_LABELS else train.summary(f"SELECT {totals} FROM {counted}")
    rows, distinct, with_null = (sum(row[at] for row in whole) for at in (-3, -2, -1))
    counts = {label: n for label, n, *__ in found if label is not None and not _is_a_personal_remark(label)}
    return counts, rows, distinct, with_null > distinct


def _is_a_personal_remark(label: str) -> bool:
    """Whether a label has a contact or an account among its words. It then counts as rare, and is not stored."""
    if " " not in label or not MAY_BE_PERSONAL.search(label):
        return False
    spans = personal_spans(label)
    return bool(spans) and spans[0][:2] != (0, len(label))


def _means_of_scarce(train: Frame, goal: Goal, text: Column, counts: dict[str, int]) -> Iterator[TargetMeans]:
    """A tree cannot split on the flag of a label that has few rows. By their means, it can take several together."""
    if len(counts) > FEW_LABELS and sum(rows < FEW_ROWS for rows in counts.values()) >= FEWEST_SCARCE:
        fitted = fit_target_means(train, text, list(counts), outcomes(train, goal))
        yield from (means for means in fitted if means.informative)


def _spelling_score(prior: float, trigrams: Column, weights: tuple[float, ...]) -> str:
    return f"{literal(prior)} + {score_sql(str(trigrams), weights)}"


def _cross_fitted(frame: Frame, means: TargetMeans, sql: Callable[[tuple[float, ...]], str], source: Column) -> Column:
    """The feature that `sql` makes of the fitted values. A training row gets those that were fitted without it."""
    value, inputs = sql(means.values), [source]
    if means.out_of_fold:
        folds = " ".join(f"WHEN {at} THEN {sql(values)}" for at, values in enumerate(means.out_of_fold))
        value = f"if({frame.is_training}, CASE hash({UNIT}) % {FOLDS} {folds} END, {value})"
        inputs += [frame.is_training, UNIT]
    return computed(f"coalesce({value}, {literal(means.prior)})", "float", *inputs, never_null=True)
