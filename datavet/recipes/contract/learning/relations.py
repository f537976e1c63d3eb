"""The run's relations between columns, as the contract keeps them."""

import math
from collections.abc import Iterator, Sequence

from datavet.db.frame import Frame, computed
from datavet.db.sql import counting
from datavet.db.types import CALENDAR
from datavet.meaning.relations.records import DAY, Relation, Term
from datavet.recipes.contract.conditions import breaks
from datavet.recipes.contract.counting import aggregated

LONGEST_WAIT = 4
"""A later row may wait this many times as long as any did."""


def kept_relations(frame: Frame, relations: Sequence[Relation]) -> Iterator[Relation]:
    """Yield those that fit the clean table, each with its share of broken rows in the whole of it."""
    fitting = [(relation, is_met) for relation in relations if (is_met := breaks(relation, frame.columns))]
    counts = aggregated(frame, {at: (counting(met), met) for at, (__, met) in enumerate(fitting)})
    for at, (relation, __) in enumerate(fitting):
        yield relation.model_copy(update={"broken_share": counts[at] / frame.size})
    yield from _longest_waits(frame, [relation for relation, __ in fitting])


def _longest_waits(frame: Frame, relations: Sequence[Relation]) -> Iterator[Relation]:
    """An end that always came soon after its start also has a latest time. A wait as long as the table has none."""
    aggregates, pairs = {}, []
    for relation in relations:
        if relation.comparison == ">=" and all(frame.columns[name].type in CALENDAR for name in relation.columns):
            end, start = (frame.columns[name] for name in relation.columns)
            wait = computed(f"epoch({end}) - epoch({start})", "float", end, start)
            aggregates[relation.columns, "wait"] = f"max({wait})", wait
            aggregates[relation.columns, "span"] = f"epoch(max({start})) - epoch(min({start}))", start
            pairs.append(relation.columns)
    found = aggregated(frame, aggregates)
    for pair in pairs:
        if 0 < (longest := LONGEST_WAIT * (found[pair, "wait"] or 0)) < found[pair, "span"]:
            constant = -math.ceil(longest / DAY) * DAY
            yield Relation(column=pair[1], comparison=">=", terms=(Term.of(pair[0]),), constant=constant, times=pair)
