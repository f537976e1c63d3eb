"""What in a context may come from the future. Each doubt is a finding, and most hold columns back until refused."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import pandas as pd

from datavet.db.frame import Frame, computed
from datavet.db.types import CALENDAR, NUMERIC
from datavet.readiness.choices.records import NO_CHOICES
from datavet.readiness.context.histories import Candidates
from datavet.readiness.context.setting import Setting
from datavet.readiness.context.target_means import target_means
from datavet.readiness.findings import Finding
from datavet.readiness.opinion import Opinion
from datavet.readiness.rules.examination import examination_of
from datavet.readiness.rules.leaks.columns import leaks
from datavet.readiness.rules.relations.search import search_among
from datavet.recipes.context.columns import context_columns
from datavet.recipes.context.records import Attribute, Context, History, Lookup
from datavet.recipes.steps import DropColumns
from datavet.tables.stored import Table
from datavet.text.formatting import numeral, percent
from datavet.text.translation import _

LEAST_LATER_SHARE = 0.1
FOLLOWS_THE_TOTAL, LEANS_TO_THE_TOTAL = 0.7, 0.2


def link_of(history: History) -> str:
    """The column under which a finding about a whole table stands."""
    part = history.key[0]
    return f"{history.table}.{history.join.key[0].own if part.is_joined and history.join else part.other}"


def links_of(history: History) -> set[str]:
    """Those of each table on the way to its rows."""
    part = history.key[0]
    return {link_of(history), *([f"{history.join.table}.{part.other}"] if part.is_joined and history.join else [])}


def _holding_back(kind: str, column: str, evidence: str, count: int, rule: str, advice: str = "") -> Finding:
    drop = (DropColumns(columns=(column,)),)
    return Finding(
        kind=kind,
        column=column,
        severity="high",
        evidence=evidence,
        count=count,
        rule=rule,
        advice=advice,
        steps=drop,
        interim_steps=drop,
    )


def untimed_tables(setting: Setting, candidates: Sequence[Candidates]) -> Iterator[Finding]:
    """One for each table with no time. The base row's own children are used meanwhile, and other rows are not."""
    seen = set[str]()
    for history, timing, __ in candidates:
        table = history.table
        if not table or not setting.moment or table in setting.schema.at_once:
            continue
        # A grandchild with no time of its own stands or falls with the child.
        if timing != "untimed" and (history.clocks or history.key[0].is_joined):
            continue
        if (column := link_of(history)) in seen:
            continue
        seen.add(column)
        advice = _("Under `tables` in choices.yaml, give it a `time`, `known: at_once` or `use: false`.")
        rows = setting.frames[table].size
        if timing == "untimed":
            evidence = _(
                "{table} has no time, so its rows may be from after the moment of prediction.", table=repr(table)
            )
            if time := setting.schema.times.get(table):
                evidence = _(
                    "The time of {table}, {time}, cannot be compared with {moment}, so its rows may be from after the "
                    "moment of prediction.",
                    table=repr(table),
                    time=repr(time),
                    moment=repr(setting.moment.column),
                )
            yield _holding_back("untimed_table", column, evidence, rows, "untimed_table", advice).model_copy(
                update={"severity": "medium"}
            )
        else:
            evidence = _(
                "{table} has no time, so its rows count as known together with the row that they belong to. That holds "
                "for an order's items, and not for its returns.",
                table=repr(table),
            )
            yield Finding(
                kind="untimed_table",
                column=column,
                severity="medium",
                evidence=evidence,
                count=rows,
                rule="untimed_table",
                advice=advice,
            )


def joined_leaks(table: Table, setting: Setting, rows: Frame, names: Sequence[str]) -> Iterator[Finding]:
    """The leak rules, on the joined columns that count as known at the moment itself. `rows` are training rows."""
    target = setting.target
    own = [
        name
        for name, column in setting.clean.columns.items()
        if name not in setting.left_out | setting.late and column.type in (*NUMERIC, *CALENDAR)
    ]
    frame = rows.only([*own, *names, target.goal.target]).stored()
    examination = examination_of(table, frame, NO_CHOICES, Opinion(), roles=target.roles)
    search = search_among(examination, [*own, *names], target.name)
    origins = {frame.columns[name].origin for name in names}
    for finding in leaks(examination, [*own, *names], target.goal, search):
        if finding.kind == "target_leakage" and finding.column in origins:
            yield _holding_back("target_leakage", finding.column, finding.evidence, finding.count, "joined_leak")


def updated_later(setting: Setting, context: Context, asking: Frame, rows: pd.DataFrame) -> Iterator[Finding]:
    """A parent's dates and counters that the other tables show to be from after the moment."""
    found = set[str]()
    for lookup in context.lookups if setting.moment else ():
        later = {attribute: _share_later(attribute, rows) for attribute in lookup.attributes if attribute.is_an_age}
        dates = [attribute for attribute, share in later.items() if share >= LEAST_LATER_SHARE]
        doubts = {
            attribute: _(
                "It lies after the moment of prediction in {share} of the training rows.",
                share=percent(later[attribute]),
            )
            for attribute in dates
        }
        doubts |= dict(_counters(setting, context, lookup, asking, rows, dates))
        for attribute, evidence in doubts.items():
            if attribute.origin not in found:
                found.add(attribute.origin)
                count = int(rows[attribute.name].notna().sum())
                yield _holding_back("target_leakage", attribute.origin, evidence, count, "updated_later")


def means_of_the_target(setting: Setting, context: Context, rows: pd.DataFrame) -> Iterator[Finding]:
    evidence = _(
        "It matches the mean of {target} over each parent's rows more closely than chance allows, so it seems to have "
        "been computed from those rows' own targets.",
        target=repr(setting.target.name),
    )
    for origin, name in {cell.origin: cell.name for cell in target_means(setting, context, rows)}.items():
        yield _holding_back("target_leakage", origin, evidence, int(rows[name].notna().sum()), "updated_later")


def _share_later(attribute: Attribute, rows: pd.DataFrame) -> float:
    ages = rows[attribute.name].dropna()
    return float((ages < -1).mean()) if len(ages) else 0


def _counters(
    setting: Setting, context: Context, lookup: Lookup, asking: Frame, rows: pd.DataFrame, dates: Sequence[Attribute]
) -> Iterator[tuple[Attribute, str]]:
    """Numbers that follow a count or a sum over all the training period better than one up to the moment."""
    counters = [
        attribute
        for attribute in lookup.attributes
        if attribute.type in NUMERIC and not attribute.is_joined and _may_count(rows[attribute.name])
    ]
    totals = _totals(setting, context, lookup, asking) if counters else pd.DataFrame()
    for attribute in counters if not totals.empty else ():
        cells = rows[attribute.name].astype(float)
        ranks = cells.rank()
        closeness = {name: _correlation(ranks, totals[name]) for name in totals.columns}
        for name, at_the_end in sorted(closeness.items(), key=lambda entry: -entry[1]):
            so_far = _correlation(ranks, rows[name])
            is_that_total = (cells >= 0.99 * totals[name])[
                cells.notna()
            ].mean() >= 0.95 and cells.median() <= 4 * totals[name].median()
            if at_the_end > so_far > 0 and at_the_end >= (
                LEANS_TO_THE_TOTAL if dates else FOLLOWS_THE_TOTAL if is_that_total else 2
            ):
                evidence = _(
                    "It seems to have been updated after the moment of prediction: it follows {total} at the end of "
                    "the training rows (rank correlation {at_the_end}) more closely than at the moment ({so_far}).",
                    total=repr(name),
                    at_the_end=numeral(at_the_end, ".2f"),
                    so_far=numeral(so_far, ".2f"),
                )
                yield attribute, evidence
                break


def _may_count(cells: "pd.Series[float]") -> bool:
    """A count or a sum is never negative, and is many times greater for some than for most."""
    values = cells.dropna().astype(float)
    return bool(values.nunique() > 2 and values.min() >= 0 and values.max() >= 2 * values.median())


def _totals(setting: Setting, context: Context, lookup: Lookup, asking: Frame) -> pd.DataFrame:
    """The counts and sums by the lookup's key, as they stand at the last moment of the training rows."""
    key = [part.own for part in lookup.key]
    timed = (history for history in context.histories if history.moment and [part.own for part in history.key] == key)
    names = [
        summary.name
        for history in timed
        for summary in history.summaries
        if summary.far is None and summary.statistic in ("count", "sum")
    ]
    if not names or not setting.moment:
        return pd.DataFrame()
    moment = asking.columns[setting.moment.column]
    last = computed(f"(SELECT max({moment}) FROM {asking.rows(moment)})", moment.type)
    at_the_end = asking.put(setting.moment.column, last)
    wanted = context.model_copy(update={"lookups": ()}).keeping(names)
    columns = context_columns(setting.clean, wanted, setting.related, at_the_end)
    return replace(asking, columns={name: columns[name] for name in names}).to_pandas()


def _correlation(ranks: "pd.Series[float]", other: "pd.Series[float]") -> float:
    both = ranks.notna() & other.notna()
    is_varied = ranks[both].nunique() > 1 and other[both].nunique() > 1
    return float(ranks[both].corr(other[both].rank())) if is_varied else 0
