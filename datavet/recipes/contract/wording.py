"""Cells and distributions as alarms show them."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import pairwise
from typing import Any

import numpy as np

from datavet.recipes.contract.alarms import Share
from datavet.recipes.contract.counts import Tally
from datavet.recipes.contract.records import ColumnContract
from datavet.recipes.contract.trees import Floats
from datavet.records import Scalar
from datavet.text.formatting import counted, examples, figure, percent, shortened, shown
from datavet.text.translation import _

MOST_BARS = 8
EPOCH = datetime(1970, 1, 1)
FIRST_DAY, LAST_DAY = -719_162, 2_932_896
"""Those of the years 1 and 9999."""


def moment(days: float) -> datetime:
    return EPOCH + timedelta(seconds=round(min(max(days, FIRST_DAY), LAST_DAY) * 86_400))


def cell_of(column: ColumnContract, value: Any) -> Scalar:
    """A sampled value as the clean table has it."""
    if value is None or isinstance(value, str):
        return value and shortened(value, 200)
    if column.dates:
        return moment(value).isoformat().removesuffix("T00:00:00")
    return int(value) if value == int(value) and abs(value) < 1e15 else float(value)


def value_text(column: ColumnContract, value: Any) -> str:
    return shown(value) if isinstance(value, str) else str(cell_of(column, value)) if column.dates else figure(value)


def span_text(column: ColumnContract, low: float, high: float) -> str:
    return _("{low} to {high}", low=value_text(column, low), high=value_text(column, high))


def cells_text(tally: Tally) -> str:
    """Such as `12 cells (3%)`."""
    return f"{counted(tally.count, 'cell')} ({percent(tally.count, tally.among)})"


def rows_text(tally: Tally) -> str:
    return f"{counted(tally.count, 'row')} ({percent(tally.count, tally.among)})"


def with_examples(evidence: str, tally: Tally) -> str:
    """The sentence, followed by some of the cells that it is about."""
    cells = dict.fromkeys(cell for row in tally.examples for cell in list(row.cells.values())[:1] if cell is not None)
    return f"{evidence} {_('For example {examples}.', examples=examples(list(cells)[:3]))}" if cells else evidence


def shares_of(column: ColumnContract, usual: Floats, counts: Floats) -> Iterator[Share]:
    """Yield a few bars that cover all of the first table's cells and the later file's."""
    if not usual.sum() or not counts.sum():
        return
    before, after = usual / usual.sum(), counts / counts.sum()
    for label, places in _label_bars(column, before, after) if column.labels else _number_bars(column):
        if before[places].sum() or after[places].sum():
            yield Share(label=label, before=round(before[places].sum(), 4), after=round(after[places].sum(), 4))


def _label_bars(column: ColumnContract, before: Floats, after: Floats) -> Iterator[tuple[str, list[int]]]:
    assert column.labels
    labels = list(column.labels.counts)
    leading = sorted(1 + np.argsort(-np.maximum(before, after)[1:], kind="stable")[: MOST_BARS - 1])
    yield from ((shortened(labels[at - 1], 40), [at]) for at in leading)
    yield _("(other)"), [at for at in range(len(before)) if at not in leading]


def _number_bars(column: ColumnContract) -> Iterator[tuple[str, list[int]]]:
    assert column.numbers
    edges = column.numbers.edges
    ends = sorted({round(step * (len(edges) - 1) / (MOST_BARS - 2)) for step in range(MOST_BARS - 1)})
    yield f"≤ {figure(edges[0])}", [0]
    for low, high in pairwise(ends):
        is_one = not column.numbers.fractions and edges[high] - edges[low] == 1
        label = figure(edges[high]) if is_one else f"{figure(edges[low])} – {figure(edges[high])}"
        yield label, list(range(low + 1, high + 1))
    yield f"> {figure(edges[-1])}", [len(edges)]
