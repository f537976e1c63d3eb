"""Repairs of wrong cells."""

from collections.abc import Iterator

import pandas as pd
from cases import Case, dirty_tables
from runs import Runs

from datavet.db.database import database
from datavet.values.dates.grammar import time_sql
from scorers.base import Scorer


class Repairs(Scorer):
    """The wrong cells that a run puts right when it accepts every offer.

    --data is a folder with pairs of `NAME_dirty.csv` and `NAME_clean.csv`, alike in their rows and columns. Precision
    is right repairs over changed cells, and recall is right repairs over wrong cells. A change of type is no repair.
    The target is an added column of random numbers.
    """

    cases = staticmethod(dirty_tables)

    def score(self, case: Case, runs: Runs) -> Iterator[str]:
        dirty, truth, run = case.truth["dirty"], case.truth["clean"], runs.accepting_all
        ours = run.clean[run.names].reindex(dirty.index)
        wrong = changed = right = 0
        for at in range(len(dirty.columns)):
            before, after, true = (_values(table.iloc[:, at], ours.iloc[:, at]) for table in (dirty, ours, truth))
            wrong += (before != true).sum()
            changed += (before != after).sum()
            right += ((before != after) & (after == true)).sum()
        yield f"{wrong} wrong cells, {changed} changed, {right} rightly"
        precision, recall = right / max(changed, 1), right / wrong
        yield f"precision {precision:.3f}, recall {recall:.3f}, F1 {2 * right / (wrong + changed):.3f}"


def _values(cells: pd.Series, like: pd.Series) -> pd.Series:
    """Return the cells as text in which a number or a time has one spelling, if `like` has that type."""
    cells = cells.astype("string").str.strip().fillna("")
    if like.dtype.kind in "if":
        numbers = pd.to_numeric(cells.str.extract(r"^([0-9.]+)(?: ?%| [a-z]+)?$")[0])
        return numbers.astype(float).astype("string").fillna(cells.replace("empty", ""))
    if like.notna().any() and hasattr(like.dropna().iloc[0], "hour"):
        with database() as db:
            db.connection.register("cells", cells.to_frame("cell"))
            return pd.Series(db.values(f"SELECT coalesce(({time_sql('cell')})::VARCHAR, cell) FROM cells"))
    return cells
