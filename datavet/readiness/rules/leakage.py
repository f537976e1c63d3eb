"""Columns that give the target away. All evidence comes from training rows."""

import math
from collections.abc import Collection, Iterator, Mapping

import numpy as np

from datavet.readiness.findings import Finding
from datavet.readiness.rules.association import Association, TrainingSample, correlation, ranks
from datavet.readiness.rules.formulas import formula_of_target
from datavet.readiness.rules.subject import Subject
from datavet.readiness.steps import DropColumns
from datavet.tables.formats import CALENDAR
from datavet.tables.layout.header import YEAR
from datavet.tables.names import LINE, word_set, words_in
from datavet.text.formatting import counted, listed, numeral, percent, shown
from datavet.text.translation import N_, _

ABOUT_THE_OUTCOME = word_set(
    """score prob probability pred predicted prediction risk reason date flag code value label status category class
    band bucket bin log final per rank"""
)
AFTERWARDS = word_set(
    """predicted prediction outcome after afterwards refund refunded recoveries recovered cancellation cancelled
    canceled termination exit closed death settlement"""
)
FOLLOW_UPS = word_set("""reason recovery collection chargeback chargeoff writeoff payout penalty returned""")
NOTHING = ("none", "no", "-", "not applicable", "nothing", "nenhum")
BEFOREHAND = word_set("""previous prev prior last lag past baseline initial history expected""")
VAGUE_WORDS = {"label", "class", "target", "value", "flag", "status", "total", "type", "is", "has"}
FEWEST_ROWS_FOR_A_THRESHOLD = 80


def leaks(
    sample: TrainingSample, subjects: Mapping[str, Subject], identifiers: Collection[str], time: str | None
) -> Iterator[Finding]:
    """`subjects` are the columns that could be features. A row's `time` is known, however well a trend follows it."""
    found: dict[str, str] = {}
    for name, subject in subjects.items():
        if name == time and not sample.classifies:
            evidence = _presence(sample, name)
        elif name in identifiers:
            evidence = _presence(sample, name) or _ordered_identifier(sample, name)
        else:
            evidence = (
                _presence(sample, name)
                or _recoding(sample, subject)
                or _named_for_it(sample, subject)
                or _set_by_the_outcome(sample, subject)
            )
        if evidence:
            found[name] = evidence
    others = [name for name in subjects if name not in found and name not in identifiers and name != time]
    found |= formula_of_target(sample, others)
    for name, evidence in found.items():
        yield subjects[name].finding(
            "target_leakage",
            "high",
            evidence,
            subjects[name].counts.examples(),
            count=subjects[name].counts.present,
            steps=[DropColumns(columns=(name,))],
        )
    if found.keys().isdisjoint(identifiers):
        yield from _sorted_rows(sample)
    yield from _strongest(sample, [subjects[name] for name in others if name not in found])


def _recoding(sample: TrainingSample, subject: Subject) -> str | None:
    found, numbers = sample.association(subject.name), sample.numbers(subject.name)
    rows = counted(len(sample.table), "training row")
    if sample.classifies:
        as_few_values = subject.counts.distinct <= sample.classes.max() + 1
        if found.errors_removed >= (0.93 if as_few_values else 0.99) and (sample.classes > 0).sum() >= 5:
            return _(
                "It is the target in other words: alone it predicts it with {score} on {rows}.", score=found, rows=rows
            )
        enough = numbers is not None and (~np.isnan(numbers)).sum() >= max(
            FEWEST_ROWS_FOR_A_THRESHOLD, 0.8 * len(numbers)
        )
        if numbers is not None and enough and sample.sortedness(numbers) >= 0.98:
            return _(
                "Thresholds on it separate the classes all but perfectly ({score} on {rows}).", score=found, rows=rows
            )
        return None
    if _is_an_earlier_value(subject, sample.goal.target) or _is_the_time_of_a_trend(sample, subject):
        return None
    if abs(found.rank_correlation) >= 0.995 or found.score >= 0.995:
        rho = (
            _("rank correlation {rank_correlation}", rank_correlation=numeral(found.rank_correlation, ".3f"))
            if found.rank_correlation
            else str(found)
        )
        return _("It moves in step with the target ({score} on {rows}).", score=rho, rows=rows)
    if found.score > 0.3 and 1 < subject.counts.distinct <= min(20, sample.target.nunique() / 2):
        spans = sample.target.groupby(sample.table[subject.name]).agg(["min", "max", "size"]).sort_values("min")
        if (spans["max"].to_numpy()[:-1] <= spans["min"].to_numpy()[1:]).all() and len(
            sample.table
        ) >= FEWEST_ROWS_FOR_A_THRESHOLD:
            return _(
                "Its {count} values are bands of the target: their ranges do not overlap on {rows}.",
                count=len(spans),
                rows=rows,
            )
    return None


def _is_an_earlier_value(subject: Subject, target: str) -> bool:
    """`sales_2010` or `sales_lag` for `sales_2011`. A slow series follows these closely, and honestly."""
    ours, theirs = (YEAR.findall(name) for name in (subject.name, target))
    an_earlier_year = YEAR.sub("", subject.name) == YEAR.sub("", target) and ours < theirs
    return an_earlier_year or subject.hints_at(("lag", "previous", "prev", "prior"))


def _is_the_time_of_a_trend(sample: TrainingSample, subject: Subject) -> bool:
    """Prices rise with the year. An age and a year of birth are different: they lie on one straight line."""
    numbers = sample.numbers(subject.name)
    if numbers is None or not (subject.column.type in CALENDAR or words_in(subject.name) in (["year"], ["ano"])):
        return False
    known = ~np.isnan(numbers)
    return abs(correlation(numbers[known], sample.target.to_numpy(dtype=float)[known])) < 0.999


def _presence(sample: TrainingSample, name: str) -> str | None:
    """Cells that are filled only after one outcome. Gaps that merely lean one way are common and harmless."""
    filled = sample.table[name].notna().to_numpy()
    count = int(filled.sum())
    if count < 5 or len(filled) - count < 5:
        return None
    if not sample.classifies:
        inside, outside = sample.target[filled], sample.target[~filled]
        if min(count, len(outside)) >= 20 and (inside.min() > outside.max() or inside.max() < outside.min()):
            return _(
                "Whether it is filled splits the target's range in two ({count} filled training rows).",
                count=numeral(count),
            )
        return None
    label = int(np.bincount(sample.classes[filled]).argmax())
    is_label = sample.classes == label
    hits = int(is_label[filled].sum())
    pure = _only_one_class(count, hits, float(is_label.mean()))
    mostly_empty = count < 0.5 * len(filled) or hits >= 0.9 * is_label.sum()
    if (pure and mostly_empty) or sample.of_groups(filled.astype(np.int64)).errors_removed >= 0.9:
        return _(
            "Whether it is filled gives the target away: {hits} of the {count} training rows with a value are "
            "{label}, against {share} of the others.",
            hits=numeral(hits),
            count=numeral(count),
            label=shown(sample.target[is_label].tolist()[0]),
            share=percent(is_label[~filled].mean()),
        )
    return None


def _set_by_the_outcome(sample: TrainingSample, subject: Subject) -> str | None:
    """A column that says "nothing" with 0 or `none`, and something else for one class only.

    A symptom can look the same, so it must also cover that whole class, or be named for what comes after.
    """
    values = sample.table[subject.name]
    if not sample.classifies or subject.hints_at(BEFOREHAND) or not (subject.is_numeric or subject.is_text):
        return None
    idle = values.str.lower().isin(NOTHING) if subject.is_text else values == 0
    active = ~(idle.fillna(True) | values.isna()).to_numpy(dtype=bool)
    if min(count := int(active.sum()), int(idle.sum())) < 5:
        return None
    is_label = sample.classes == np.bincount(sample.classes[active]).argmax()
    hits = int(is_label[active].sum())
    named = subject.hints_at(AFTERWARDS | FOLLOW_UPS) or _shares_a_word(sample, subject)
    if not _only_one_class(count, hits, float(is_label.mean())) or not (named or hits >= 0.95 * is_label.sum()):
        return None
    if subject.is_text:
        message = N_(
            "It is filled in only after one outcome: {hits} of those {count} training rows are {label}, "
            "against {others} of the others."
        )
    else:
        message = N_(
            "It is other than 0 only after one outcome: {hits} of those {count} training rows are {label}, "
            "against {others} of the others."
        )
    label, others = shown(sample.target[is_label].tolist()[0]), percent(is_label[~active].mean())
    return _(message, hits=numeral(hits), count=numeral(count), label=label, others=others)


def _only_one_class(rows: int, hits: int, share_of_all: float) -> bool:
    return (rows - hits) / rows <= 0.05 * (1 - share_of_all) and hits * math.log(share_of_all) < math.log(1e-9)


def _shares_a_word(sample: TrainingSample, subject: Subject) -> bool:
    stems = {word[:5] for word in words_in(sample.goal.target) if len(word) > 3 and word not in VAGUE_WORDS}
    return not stems.isdisjoint(word[:5] for word in words_in(subject.name))


def _is_strong(found: Association) -> bool:
    return found.score >= (0.9 if found.measure == "AUC" else 0.8)


def _named_for_it(sample: TrainingSample, subject: Subject) -> str | None:
    found = sample.association(subject.name)
    if subject.hints_at(BEFOREHAND) or not _is_strong(found):
        return None
    if (_shares_a_word(sample, subject) and subject.hints_at(ABOUT_THE_OUTCOME)) or subject.hints_at(AFTERWARDS):
        return _(
            "Its name says that it follows from the outcome, and alone it predicts the target with {score}.",
            score=found,
        )
    return None


def _ordered_identifier(sample: TrainingSample, name: str) -> str | None:
    numbers = sample.numbers(name)
    found = sample.of_numbers(ranks(sample.table[name]) if numbers is None else numbers)
    if len(sample.table) >= 40 and found.score >= (0.85 if sample.classifies else 0.7):
        return _(
            "The identifiers were given out in the target's order: alone they predict it with {score}.", score=found
        )
    return None


def _sorted_rows(sample: TrainingSample) -> Iterator[Finding]:
    lines = sample.table[LINE].to_numpy(dtype=float)
    order = sample.sortedness(lines) if sample.classifies else abs(correlation(ranks(lines), ranks(sample.target)))
    if order >= (0.95 if sample.classifies else 0.99):
        yield Finding(
            kind="target_leakage",
            column=None,
            severity="low",
            evidence=_(
                "Rows are sorted by the target: position alone predicts it with {score}.",
                score=sample.association(LINE),
            ),
            count=len(lines),
            advice=_("No feature uses the position. Shuffle before any split of your own, and add no row number."),
        )


def _strongest(sample: TrainingSample, subjects: list[Subject]) -> Iterator[Finding]:
    """One question for all, because a table with one honest strong predictor tends to have several."""
    strong = [each for each in subjects if _is_strong(sample.association(each.name))]
    strong.sort(key=lambda each: -sample.association(each.name).score)
    if strong and len(sample.table) >= 30:
        best, *others = strong
        also = listed(f"{each.name!r} ({numeral(sample.association(each.name).score, '.2f')})" for each in others)
        yield best.finding(
            "strong_predictor",
            "low",
            _(
                "Alone it predicts the target with {score} on {rows}, and the values alone cannot show whether "
                "that is a leak.",
                score=sample.association(best.name),
                rows=counted(len(sample.table), "training row"),
            )
            + (" " + _("Also strong: {also}.", also=also) if others else ""),
            best.counts.examples(),
            count=best.counts.present,
            advice=_("Kept. Is it known at the moment when the prediction is made? If not, leave it out."),
        )
