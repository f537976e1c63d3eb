"""Warn when the split, or the assumption of independent rows, does not suit the table."""

import numpy as np
import pandas as pd

from datavet.research.hypotheses.study_design import StudyDesign
from datavet.research.hypotheses.variables import Columns
from datavet.research.sealing import SealedSplit, SplitRule
from datavet.research.statistics.design import as_numbers
from datavet.text.formatting import counted
from datavet.text.translation import _
from datavet.values.vocabulary import suggests

FEWEST_USEFUL_ROWS = 100
FEWEST_USEFUL_GROUPS = 10


def likely_subject(columns: Columns, time: str | None = None) -> str | None:
    """Return the column that seems to name a subject with several rows, such as a patient or a firm, or None.

    That is an identifier that repeats, or labels whose rows are much alike and that are many or form a panel. With
    `time`, it is any column that forms a panel over that one: shocks that subjects share can hide how alike each is.
    """
    table = columns.table
    clocks = [name for name, kind in columns.kinds.items() if kind == "date" or suggests(name, "period")]
    numbers = [name for name, kind in columns.kinds.items() if kind in ("quantity", "count")][:20]
    for name, kind in columns.kinds.items():
        distinct = table[name].nunique()
        if kind not in ("identifier", "personal", "labels") or not 5 <= distinct <= table[name].count() / 1.3:
            continue
        if table[name].isna().mean() > 0.02 or (time and not _forms_a_panel(table, name, [time])):
            continue
        within = (table[each] - table.groupby(name)[each].transform("mean") for each in numbers)
        by_chance = 1 - distinct / len(table)
        alike = any(
            rest.var() < 0.7 * by_chance * table[each].var() for rest, each in zip(within, numbers, strict=True)
        )
        if time or kind == "identifier" or (alike and (distinct >= 15 or _forms_a_panel(table, name, clocks))):
            return name
    return None


def subject_under(rule: SplitRule, columns: Columns) -> str | None:
    """Return the likely subject of a table that is split by `rule`. None if the user named the subject as the group."""
    return None if rule.frequency or (rule.group and not rule.time) else likely_subject(columns, rule.time)


def _forms_a_panel(table: pd.DataFrame, name: str, clocks: list[str]) -> bool:
    """Whether, for one of the time columns `clocks`, the labels share their times and have one row at most for each."""
    return any(
        clock != name and table[clock].nunique() <= len(table) / 1.5 and not table.duplicated([name, clock]).any()
        for clock in clocks
    )


def _is_autocorrelated(values: "pd.Series[float]") -> bool:
    """Whether consecutive values are closer than chance allows, in a column that is not simply sorted."""
    numbers = as_numbers(values.dropna())
    steps = np.diff(numbers)
    is_sorted = (steps >= 0).all() or (steps <= 0).all()
    return (
        len(numbers) >= 20 and not is_sorted and bool(steps.var() < (1.4 - 4 / np.sqrt(len(numbers))) * numbers.var())
    )


def _time_order_warning(columns: Columns) -> str | None:
    """Return a warning if the rows seem to be in time order."""
    table, kinds = columns.table, columns.kinds
    # Rows sorted by their survival are in no order of time, and a split by that would be one by the outcome.
    if any(table[each.duration].is_monotonic_increasing for each in StudyDesign(columns).survival):
        return None
    in_order = [
        name
        for name in kinds
        if table[name].nunique() >= 4
        and columns.is_numeric(name)
        and (table[name].is_monotonic_increasing or table[name].is_monotonic_decreasing)
    ]
    clock = next((name for name in in_order if kinds[name] == "date" or suggests(name, "period")), None)
    numbers = table[[name for name, kind in kinds.items() if kind in ("quantity", "count")][:20]].astype(float)
    for name in (name for name, kind in kinds.items() if kind in ("labels", "two values") and not clock):
        # Remove each label's mean, since sorting by a label also makes neighbouring rows alike.
        numbers = numbers - numbers.groupby(table[name]).transform("mean")
    drifting = sum(_is_autocorrelated(numbers[name]) for name in numbers)
    advice = _("If they are, name the time (--time), or intervals may be too narrow.")
    if clock and (drifting or kinds[clock] == "date"):
        return f"{_('Rows look ordered in time, by {name}.', name=repr(clock))} {advice}"
    if drifting > len(numbers.columns) / 2:
        return f"{_('Rows resemble their neighbours, as if ordered in time.')} {advice}"
    return None


def dependence_warnings(columns: Columns, sealed: SealedSplit, subject: str | None) -> list[str]:
    """Return a warning if rows seem repeated by subject or ordered in time, and the user named neither."""
    if sealed.rule != SplitRule():
        return []
    if subject:
        return [
            _(
                "Rows look repeated for each {name}. If they are, name it as the subject (--group). Otherwise the "
                "same subjects are on both sides of a split, and errors that are not clustered are too narrow.",
                name=repr(subject),
            )
        ]
    return list(filter(None, [_time_order_warning(columns)]))


def panel_warnings(sealed: SealedSplit, subject: str | None) -> list[str]:
    """Return a warning if a split by time leaves the same subjects on both sides."""
    if not (sealed.rule.time and subject):
        return []
    return [
        _(
            "Each {name} is followed over time, so the later half has the same ones. It cannot confirm what only "
            "differs between them: for that, name the subject (--group) in place of the time.",
            name=repr(subject),
        )
    ]


def halving_warnings(rows: int) -> list[str]:
    """Return a warning if a table of this many rows is too small to halve."""
    if rows >= 2 * FEWEST_USEFUL_ROWS:
        return []
    return [
        _(
            "The table is too small to split usefully: half of its {rows} can show only large effects. Hypotheses "
            "stated beforehand, with --hypotheses, use all rows.",
            rows=counted(rows, "row"),
        )
    ]


def few_groups_warnings(columns: Columns, sealed: SealedSplit) -> list[str]:
    """Return a warning if too few groups are sealed to show any but large effects."""
    group = sealed.rule.group
    if not group or (groups := columns.table[group].nunique()) >= FEWEST_USEFUL_GROUPS:
        return []
    return [
        _(
            "The table is too small to split usefully: about {count} values of {name} on each side can show only "
            "large effects. Hypotheses stated beforehand, with --hypotheses, use all rows.",
            count=groups,
            name=repr(group),
        )
    ]
