"""Labelled cells that readiness puts right."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd
from cases import Case, labelled_tables
from runs import Run, Runs

from scorers.base import Scorer


class Cells(Scorer):
    """The labelled cells that are right when a run accepts every offer.

    --data is as for `findings`. A table's `cells` lists each cell's `row`, `column`, `raw` text and right `value`,
    which may be null, or be multiplied by any of its `factors`. A cell is right if the clean table holds that value,
    within 0.5%, in its column or in one made from it. A cell whose row was dropped is wrong.
    """

    cases = staticmethod(labelled_tables)

    def score(self, case: Case, runs: Runs) -> Iterator[str]:
        cells, wrong = case.truth.get("cells", []), []
        for cell in cells:
            held = _held(runs.accepting_all, cell)
            enough = all if cell["value"] is None else any
            if not held or not enough(_is_right(value, cell) for value in held):
                wrong.append(f"wrong: {cell['raw']!r} in {cell['column']} is {held}, not {cell['value']!r}")
        self.counts.update(cells=len(cells), right=len(cells) - len(wrong))
        yield f"{len(cells) - len(wrong)} of {len(cells)} cells right"
        yield from wrong

    def totals(self) -> Iterator[str]:
        yield f"Cells right with every offer accepted: {self.share('right', 'cells')}"


def _held(run: Run, cell: dict[str, Any]) -> list[Any]:
    """The values that the clean table made of a cell."""
    if cell["row"] not in run.clean.index:
        return []
    values = (run.clean.at[cell["row"], name] for name in run.made_from(run.name_of(cell["column"])))
    return [pd.Timestamp(value) if hasattr(value, "year") else value for value in values]


def _is_right(ours: Any, cell: dict[str, Any]) -> bool:
    value = cell["value"]
    if value is None or pd.isna(ours):
        return value is None and pd.isna(ours)
    if isinstance(value, str):
        return ours == (pd.Timestamp(value) if isinstance(ours, pd.Timestamp) else value)
    return pd.api.types.is_number(ours) and any(
        math.isclose(ours, value * factor, rel_tol=0.005) for factor in cell.get("factors", [1])
    )
