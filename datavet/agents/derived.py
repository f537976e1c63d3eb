"""The figures that a reader works out from two facts: a sum, a difference, a ratio or a share.

Among many facts, some pair gives any value. So such a match counts only if chance would seldom give one.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import permutations, product

from datavet.agents.facts import COUNTS, Fact
from datavet.agents.numerals import Numeral

MOST_PAIRED = 8
"""A line, row or column with more candidates than this is not searched."""
DECOYS = [factor for step in range(1, 21) for factor in (1.02**step, 1.02**-step)]
"""Factors from 2/3 to 3/2, by which a figure might be wrong."""
ADDITIVE = frozenset({"", *COUNTS})


def derived(figure: Numeral, operands: Sequence[Fact], wholes: Sequence[Fact]) -> Iterator[Fact]:
    """Yield what the figure could be, from two operands that stand together, or from one and a whole."""
    by_place = defaultdict(list)
    for fact in operands:
        for place in fact.places:
            by_place[place, fact.role].append(fact)
    for facts in by_place.values():
        for first, second in permutations(facts if len(facts) <= MOST_PAIRED else (), 2):
            if first.label == second.label or {first.label, second.label} <= ADDITIVE:
                yield from _of_two(figure, first, second)
    for part, whole in product(operands, wholes):
        if part.role == "value" and part.label in ADDITIVE and 0 < part.value < whole.value:
            if figure.role == "share":
                yield replace(part, value=100 * part.value / whole.value, role="share", share_of=part.value)
            elif figure.label in ("", "count") and not part.groups:
                yield replace(part, value=whole.value - part.value, label="")


def _of_two(figure: Numeral, first: Fact, second: Fact) -> Iterator[Fact]:
    one, other, is_alike = first.value, second.value, first.label == second.label
    groups = tuple(group for group in first.groups if group in second.groups)
    about, label = first.about | second.about, first.label if is_alike else ""
    result = Fact(0, figure.role, about, label=label, groups=groups, words=first.words, places=first.places)
    if one > other and figure.label != "ratio" and figure.role in (first.role, "value"):
        yield replace(result, value=one - other)
        if label in ADDITIVE:
            yield replace(result, value=one + other)
    if other and figure.role == "value" and (figure.label == "ratio" or len(figure.text) > 1):
        yield replace(result, value=one / other, label="ratio" if figure.label == "ratio" else "")
    if other and figure.role == "share":
        yield replace(result, value=100 * (one - other) / other, share_of=one - other)
        if one < other:
            yield replace(result, value=100 * one / other, share_of=one)


def chance_of_a_match(figure: Numeral, candidates: Sequence[Fact]) -> float:
    """Return how often one of the other candidates would match, had the figure been wrong."""
    others = {fact.value for fact in candidates if not figure.stands_for(fact.value)}
    near = [
        value for value in others if any(abs(said) / 2 < abs(value) < abs(said) * 2 for said, __ in figure.readings)
    ]
    matched = sum(any(figure.stands_for(value * factor) for value in near) for factor in DECOYS)
    return matched / len(DECOYS)
