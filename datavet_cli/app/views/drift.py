"""A later file against the run's own, column by column."""

from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from datavet.db.database import database
from datavet.db.sql import parquet_source
from datavet.recipes.apply import SAMPLED_ROWS
from datavet.recipes.suite.run_suite import Check, Validation
from datavet.reports.markdown import escaped
from datavet.text.formatting import figure, numeral, shortened
from datavet.text.translation import _
from datavet_cli.app.parts.controls import paged
from datavet_cli.app.stored.runs import PageRun

BARS, ON_A_PAGE = 8, 10


def show(run: PageRun, validation: Validation, earlier: Path, later: Path) -> None:
    """Draw each checked column, those that failed first. The two paths are of clean tables."""
    by_column: dict[str, list[Check]] = {}
    for check in sorted(validation.checks, key=lambda other: other.success):
        by_column.setdefault(check.column, []).append(check)
    old, new = (sample(path) for path in (earlier, later))
    shown = paged(list(by_column.items()), f"{run.key}-drift", ON_A_PAGE)
    for at, (name, checks) in enumerate(shown):
        if at % 2 == 0:
            places = st.columns(2)
        with places[at % 2].container(border=True, gap="xsmall"):
            failed = [other for other in checks if not other.success]
            badge = f":red-badge[{_('Drifted')}]" if failed else f":green-badge[{_('As before')}]"
            st.markdown(f"**{escaped(name)}** {badge}")
            for check in failed or [other for other in checks if other.examples]:
                st.caption(escaped(check.explained()))
            if name in old and name in new:
                shares = shares_of(old[name], new[name]).set_axis([_("Earlier file"), _("New file")], axis=1)
                colours: list[Any] = ["#8792a0", "#2f6fb3"]
                st.bar_chart(shares, y_label=_("% of rows"), color=colours, stack=False, sort=False, height=260)


@st.cache_data(max_entries=10, ttl=3_600, show_spinner=False)
def sample(parquet: Path) -> pd.DataFrame:
    if not parquet.exists():
        return pd.DataFrame()
    with database() as db:
        return db.connection.execute(f"FROM {parquet_source(parquet)} USING SAMPLE {SAMPLED_ROWS} (reservoir, 1)").df()


def _edge(number: Any) -> str:
    """A whole number keeps every digit, since its neighbours may differ only in the last."""
    return numeral(int(number), ",d") if isinstance(number, int | np.integer) else figure(number)


def shares_of(old: "pd.Series[Any]", new: "pd.Series[Any]") -> pd.DataFrame:
    """Return the percentage of each column's cells in each of a few bins that both share, and of its empty ones."""
    both = pd.concat([old, new], ignore_index=True)
    if both.dtype.kind in "iufM" and both.nunique() > BARS:
        is_dates = both.dtype.kind == "M"
        ranks = np.linspace(0, both.count() - 1, BARS + 1).astype(int)[:-1]
        starts = both.dropna().sort_values().iloc[ranks].drop_duplicates()
        edges = [f"{start:%Y-%m-%d}" if is_dates else _edge(start) for start in starts]
        order = [*(f"{low} – {high}" for low, high in pairwise(edges)), f"≥ {edges[-1]}"]
        labels = pd.Series(np.array(order)[starts.searchsorted(both.fillna(starts.iloc[0]), "right") - 1])
    else:
        labels = both.astype(object).map(
            lambda cell: shortened(figure(cell) if isinstance(cell, float) and pd.notna(cell) else str(cell), 20)
        )
        commonest = [
            side.value_counts().index[: BARS // 2]
            for side in (labels[: len(old)][old.notna().to_numpy()], labels[len(old) :][new.notna().to_numpy()])
        ]
        order = [*dict.fromkeys([*commonest[0], *commonest[1], *labels[both.notna()].value_counts().index[:BARS]])][
            :BARS
        ]
        if both.dtype.kind in "iufM":
            order = list(labels[both.dropna().sort_values().index].unique())
        labels = labels.where(labels.isin(order), _("(other)"))
    labels = labels.where(both.notna(), _("(empty)"))
    shares = pd.crosstab(labels, np.arange(len(both)) >= len(old), normalize="columns") * 100
    rows = [label for label in dict.fromkeys([*order, _("(other)"), _("(empty)")]) if label in shares.index]
    return shares.reindex(index=rows, columns=[False, True], fill_value=0).rename_axis(index=None).round(1)
