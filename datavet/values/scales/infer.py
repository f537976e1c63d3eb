"""Whether a column's labels have an order, and which."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from datavet.db.names import words_in
from datavet.values.dates.grammar import MONTHS
from datavet.values.scales.bands import band_places, numbered_places
from datavet.values.scales.words import graded_places, listed_places

FEWEST_STEPS, MOST_LABELS = 3, 60
LONGEST_LABEL = 100
LEAST_SHARE = 0.6
"""Of the labels. The others, such as `Prefer not to say`, have no place."""
LEAST_SHARE_OF_ROWS = 0.25


class Order(NamedTuple):
    ranks: dict[str, float]
    """From 1. Labels that mean the same share a rank."""
    shown_by: Literal["numbers", "words"]


def infer_order(counts: Mapping[str, int]) -> Order | None:
    """Return the order of these labels, given each one's number of rows, or None if they show none."""
    if not FEWEST_STEPS <= len(counts) <= MOST_LABELS:
        return None
    labels = [label for label in counts if len(label) <= LONGEST_LABEL]
    numbered = [label for label in labels if any(map(str.isdigit, label))]
    if len(numbered) >= FEWEST_STEPS:
        ranks = _ranks(counts, band_places(labels)) or _ranks(counts, numbered_places(labels))
        return Order(ranks, "numbers") if ranks else None
    if len(worded := [label for label in labels if words_in(label) and label not in numbered]) < FEWEST_STEPS:
        return None
    months = {label: int(MONTHS[label.lower()]) for label in worded if label.lower() in MONTHS}
    ranks = max((_ranks(counts, places) for places in (listed_places(worded), graded_places(worded), months)), key=len)
    return Order(ranks, "words") if ranks else None


def _ranks(counts: Mapping[str, int], places: Mapping[str, Any]) -> dict[str, float]:
    """Return the ranks of the places, lowest first, if enough of the labels have one."""
    steps, rows = sorted(set(places.values())), sum(counts[label] for label in places)
    if (
        len(steps) < FEWEST_STEPS
        or len(places) < LEAST_SHARE * len(counts)
        or rows < LEAST_SHARE_OF_ROWS * sum(counts.values())
    ):
        return {}
    return {
        label: steps.index(places[label]) + 1.0 for label in sorted(places, key=lambda label: (places[label], label))
    }
