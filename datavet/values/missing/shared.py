"""Placeholders that show only across columns, whatever the language: a form's default, and a point at 0, 0."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from datavet.db.column_view import ColumnView
from datavet.db.sql import literal
from datavet.records import Scalar
from datavet.text.formatting import numeral
from datavet.text.translation import _
from datavet.values.claims import Claim, from_values
from datavet.values.missing.words import ZERO_WORDS
from datavet.values.vocabulary import scales, suggests

FEWEST_COLUMNS = 3
FEWEST_OTHER_LABELS = 3
FEWEST_ROWS = 5
NEARLY_THE_COMMONEST = 0.8
MOST_SHARED_LABELS = 0.25
COMPARED_LABELS = 50
FEWEST_PLACES = 12
"""Distinct ones."""
WORLDWIDE = 60
"""Points that span so many degrees may surround 0, 0."""

Found = tuple[str, Claim[Scalar]]
"""A column's name, and a claim about it."""


def shared_placeholders(views: Sequence[ColumnView]) -> dict[str, list[Claim[Scalar]]]:
    """The guesses for each column that has any."""
    claims = defaultdict(list)
    for name, claim in (*_leading_words([view for view in views if view.is_text]), *_points_at_zero(views)):
        claims[name].append(claim)
    return dict(claims)


def may_share_a_placeholder(view: ColumnView) -> bool:
    """Whether it is worth looking at the other columns for this one's sake."""
    return bool(_commonest_words(view)) if view.is_text else _may_be_degrees_with_zeros(view)


def _leading_words(views: Sequence[ColumnView]) -> Iterator[Found]:
    """A word that is the commonest in several columns, which have nothing else in common, answers none of them."""
    led = defaultdict(list)
    for view in views:
        for word in _commonest_words(view):
            led[word].append(view)
    for word, columns in led.items():
        if len(columns) >= FEWEST_COLUMNS and _are_unrelated(columns, word):
            evidence = _("It is the commonest value of {columns} unrelated columns.", columns=numeral(len(columns)))
            for view in columns:
                yield view.name, from_values(word, evidence, proven=False)


def _commonest_words(view: ColumnView) -> list[str]:
    if view.counts.distinct <= 2:
        return []
    counts = view.counts.values
    fewest = max(FEWEST_ROWS, NEARLY_THE_COMMONEST * max(counts.values()))
    words = dict.fromkeys(cell.lower() for cell in view.counts.first(2) if counts[cell] >= fewest)
    return list(filter(_may_be_a_placeholder, words))


def _may_be_a_placeholder(word: str) -> bool:
    """A number, a letter or a step of a scale, such as `none` or `good`, is an answer to many questions."""
    is_an_answer = word in ZERO_WORDS or any(word in scale for scale in scales())
    return not is_an_answer and not re.search(r"\d|^[a-z]$", word)


def _are_unrelated(views: Sequence[ColumnView], word: str) -> bool:
    """Whether enough of the columns share no other labels, and do not follow from each other as towns and states do."""
    labels = {view.name: {cell.lower() for cell in view.counts.first(COMPARED_LABELS)} - {word} for view in views}

    def overlap(one: ColumnView, other: ColumnView) -> bool:
        ours, theirs = labels[one.name], labels[other.name]
        return len(ours & theirs) > MOST_SHARED_LABELS * min(len(ours), len(theirs))

    unrelated: list[ColumnView] = []
    for view in (view for view in views if view.counts.distinct > FEWEST_OTHER_LABELS):
        if not any(overlap(view, other) or _one_settles_the_other(view, other, word) for other in unrelated):
            unrelated.append(view)
        if len(unrelated) == FEWEST_COLUMNS:
            return True
    return False


def _one_settles_the_other(one: ColumnView, other: ColumnView, word: str) -> bool:
    a, b = one.column, other.column
    [(rows, pairs, finer)] = one.frame.summary(
        f"""SELECT count(*), count(DISTINCT ({a}, {b})), greatest(count(DISTINCT {a}), count(DISTINCT {b}))
        FROM {one.frame.rows(a, b)} WHERE lower({a}) <> {literal(word)} AND lower({b}) <> {literal(word)}"""
    )
    return bool(0 < 2 * finer <= rows and pairs <= 1.2 * finer)


def _points_at_zero(views: Sequence[ColumnView]) -> Iterator[Found]:
    """Two columns of degrees that are 0 in the same rows, which is where maps put an address that was not found."""
    candidates = [(at, view) for at, view in enumerate(views) if _may_be_degrees_with_zeros(view)]
    for (at, one), (other_at, other) in combinations(candidates, 2):
        zeros = [view.counts.values[0] for view in (one, other)]
        are_named = all(suggests(view.name, "coordinate") for view in (one, other))
        if max(zeros) > 1.1 * min(zeros) or not (are_named or (other_at == at + 1 and _look_like_a_map(one, other))):
            continue
        if one.frame.count(f"{one.column} = 0 AND {other.column} = 0", one.column, other.column) >= 0.9 * max(zeros):
            for view, partner in ((one, other), (other, one)):
                evidence = _("With {other}, it gives the point 0, 0, which is at sea.", other=repr(partner.name))
                yield view.name, from_values(0, evidence, proven=False)


def _may_be_degrees_with_zeros(view: ColumnView) -> bool:
    if view.column.type != "float" or view.counts.distinct < FEWEST_PLACES or 0 not in view.counts.values:
        return False
    values = view.numbers.values
    return bool(np.abs(values).max() <= 180 and (values != values.round(2)).mean() > 0.5)


def _look_like_a_map(one: ColumnView, other: ColumnView) -> bool:
    """Whether the points keep away from 0, 0, or cover the globe. Measurements that are 0 together do neither."""
    sides = [view.numbers.values[view.numbers.values != 0] for view in (one, other)]
    if min(np.abs(side).max() for side in sides) > 90:
        return False
    keep_away = any(np.abs(side).min() > max(1, 0.2 * np.ptp(side)) for side in sides)
    return keep_away or all(side[0] < 0 < side[-1] and np.ptp(side) > WORLDWIDE for side in sides)
