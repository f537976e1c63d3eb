"""A later file against the run's own, column by column."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from datavet.db.database import database
from datavet.db.sql import parquet_source
from datavet.recipes.apply import SAMPLED_ROWS
from datavet.recipes.contract.alarms import Alarm, Report
from datavet.recipes.recipe import read_recipe
from datavet.reports.markdown import escaped
from datavet.text.formatting import figure, listed, numeral, percent, shortened
from datavet.text.translation import N_, _
from datavet_cli.app.parts.controls import paged
from datavet_cli.app.parts.tables import exact_table
from datavet_cli.app.stored.runs import PageRun
from datavet_cli.app.stored.user_rules import ignore

BARS, ON_A_PAGE = 8, 10
BADGES = {
    "broken": ("red", N_("Broken")),
    "drifted": ("orange", N_("Drifted")),
    "note": ("blue", N_("Note")),
    "ignored": ("gray", N_("Ignored")),
    None: ("green", N_("As before")),
}


def show(run: PageRun, report: Report, checked: Sequence[str], folder: Path) -> None:
    """Draw a card for each column with an alarm, the gravest first, and then for the other `checked` ones.

    `folder` is that of the readiness run.
    """
    by_column: dict[str, list[Alarm]] = {}
    for alarm in report.alarms:
        by_column.setdefault(alarm.column or "", []).append(alarm)
    by_column |= {name: [] for name in checked if name and name not in by_column}
    old, new = sample(folder / "clean.parquet"), sample(run.folder / "sample.parquet")
    ignored = read_recipe(folder).user.ignore if (folder / "recipe.json").exists() else None
    for at, (name, alarms) in enumerate(paged(list(by_column.items()), f"{run.key}-drift", ON_A_PAGE)):
        if at % 2 == 0:
            places = st.columns(2)
        with places[at % 2].container(border=True, gap="xsmall"):
            is_muted = any((alarm.column or "") == name and alarm.level != "note" for alarm in report.ignored)
            colour, word = BADGES[alarms[0].level if alarms else "ignored" if is_muted else None]
            st.markdown(f"**{escaped(name or _('Whole rows'))}** :{colour}-badge[{_(word)}]")
            for number, alarm in enumerate(alarms):
                _show_alarm(alarm, f"{run.key}-{name}-{number}", folder, ignored)
            if name in old and name in new:
                shares = shares_of(old[name], new[name]).set_axis([_("Earlier file"), _("New file")], axis=1)
                colours: list[Any] = ["#8792a0", "#2f6fb3"]
                st.bar_chart(shares, y_label=_("% of rows"), color=colours, stack=False, sort=False, height=260)
    if report.ignored:
        keys = listed(dict.fromkeys(alarm.key for alarm in report.ignored), 20)
        st.caption(escaped(_("Ignored, as you chose: {keys}.", keys=keys)))


def _show_alarm(alarm: Alarm, key: str, folder: Path, ignored: Sequence[str] | None) -> None:
    """`ignored` is None if the readiness run is gone. A rule of the user's is removed, and not ignored."""
    st.caption(escaped(alarm.evidence))
    if alarm.before and alarm.after:
        st.caption(escaped(_("Before: {before}. Now: {after}.", before=alarm.before, after=alarm.after)))
    if alarm.harm and alarm.level != "note":
        st.caption(_("The baseline's predictions move by {harm} of their usual spread.", harm=percent(alarm.harm)))
    with st.container(horizontal=True, vertical_alignment="center"):
        if alarm.examples:
            names = list(dict.fromkeys(name for row in alarm.examples for name in row.cells))
            rows = exact_table([[row.cells.get(name) for name in names] for row in alarm.examples], names)
            with st.popover(_("Its first rows"), key=f"{key}-rows"):
                st.dataframe(rows.reindex(range(len(alarm.examples))).set_axis([row.line for row in alarm.examples]))
                st.caption(_("Each row starts with its line in the file."))
        if ignored is None or alarm.level == "note" or alarm.kind == "rule":
            return
        if alarm.key in ignored:
            st.markdown(f":blue-badge[{_('Ignored from now on')}]")
        else:
            st.button(_("Ignore from now on"), f"{key}-ignore", on_click=ignore, args=[folder, alarm.key])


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
