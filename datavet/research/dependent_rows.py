"""Find the subject and the time by which a table's rows depend on each other.

The search reads all rows, since the split follows from it. It yields only the names of those columns.
"""

from collections.abc import Collection

import numpy as np
import pandas as pd
from scipy import stats

from datavet.db.names import words_in
from datavet.meaning.series.cadence import FEWEST_STEPS, cadence_in
from datavet.meaning.series.timeline import Timeline
from datavet.research.hypotheses.study_design import NUMBERS, StudyDesign
from datavet.research.hypotheses.variables import MOST_LABELS, Columns
from datavet.research.sealing import SplitRule
from datavet.research.statistics.dependence import FEWEST_PERIODS
from datavet.research.statistics.design import FEWEST_CLUSTERS, Array, as_numbers
from datavet.values.vocabulary import suggests, words_for

MOST_MEASURES = 40
FEWEST_TO_HALVE = 2 * FEWEST_CLUSTERS
FEWEST_UNNAMED_SUBJECTS = 15
FEWEST_ROWS = 20
STRETCHES = 12
SUBJECT_WORDS = ("subject", "party", "cluster")
Measures = dict[str, Array]


def find_dependence(columns: Columns, outcome: str | None = None, compared: Collection[str | None] = ()) -> SplitRule:
    """Return the subject and the time that the columns show, whatever the rows' order.

    Neither is the `outcome`, and the subject is none of the columns that are `compared`.
    """
    measures, clocks = _measures(columns), [name for name in _clocks(columns) if name != outcome]
    measures = {name: values for name, values in measures.items() if name not in clocks}
    subject = _subject_among(columns, clocks, (outcome, *compared))
    drifts = {name: _columns_moving_with(columns.table, name, subject, measures) for name in sorted(clocks)}
    # Clustered errors already allow for one column that moves in time. Two could move together in every subject.
    moving = [name for name, count in drifts.items() if count > bool(subject)]
    time = max(moving, key=lambda name: (drifts[name], columns.table[name].nunique()), default=None)
    return SplitRule(group=subject, time=time)


def _subject_among(columns: Columns, clocks: list[str], ruled_out: Collection[str | None]) -> str | None:
    measures = {name: values for name, values in _measures(columns).items() if name not in clocks}
    scores = {
        name: score
        for name in columns.kinds
        if name not in (*ruled_out, *clocks) and (score := _score_as_subject(columns, name, measures, clocks))
    }
    return max(sorted(scores), key=scores.__getitem__, default=None)


def subject_under(rule: SplitRule, columns: Columns) -> str | None:
    """Return the subject that is followed over the rule's time, or None."""
    if not rule.time or rule.group:
        return rule.group if rule.time else None
    table = columns.table
    labels = (name for name, kind in columns.kinds.items() if kind in ("identifier", "personal", "labels"))
    panels = (name for name in labels if _repeats(table[name]) and _forms_a_panel(table, name, [rule.time]))
    # Subjects may also be plain numbers, or be seen at times of their own.
    return next(panels, None) or _subject_among(columns, [rule.time, *_clocks(columns)], ())


def follows_row_order(columns: Columns) -> bool:
    """Whether two columns or more drift from row to row, and sorting does not explain it."""
    table, kinds = columns.table, columns.kinds
    if len(table) < FEWEST_ROWS:
        return False
    measures = {name: values for name, values in _measures(columns).items() if kinds[name] in NUMBERS}
    labels = [_codes(table[name]) for name, kind in kinds.items() if kind in ("labels", "two values")]
    blocks = [np.zeros(len(table)), *(codes for codes in labels if np.count_nonzero(np.diff(codes)) == codes.max())]
    sorted_by = [name for name in measures if any(_is_sorted(table[name], codes) for codes in blocks)]
    is_by_a_measure = any(table[name].diff().nunique() > 1 for name in sorted_by)
    position, rest = np.arange(len(table)), []
    for values in (values for name, values in measures.items() if name not in sorted_by):
        left = values
        for codes in labels[:MOST_MEASURES]:
            left = left - _means(left, codes)[codes]
        rest.append(_without_trend(left, position) if sorted_by else left)
    shares = np.maximum(*(_shares(rest, codes, 0.001) for codes in _neighbours(position)))
    return int((shares > (0.6 if is_by_a_measure else 0.15)).sum()) >= 2


def may_tell_dependence(name: str) -> bool:
    """Whether the name could be that of a subject or a time."""
    return suggests(name, "identifier", "period", *SUBJECT_WORDS)


def names_a_unit(columns: Columns, name: str) -> bool:
    """Whether the column is an identifier, or is named after what holds rows, as `school` and `schoolid` are."""
    words = set(words_in(name)) - words_for("numbering", "code") - {"name"}
    units = words_for(*SUBJECT_WORDS)
    is_named = bool(words) and all(word in units or word.removesuffix("id") in units for word in words)
    return is_named or columns.kinds[name] in ("identifier", "personal")


def names_a_cluster(name: str) -> bool:
    """Whether the name is that of something which holds subjects, such as a clinic."""
    return any(
        word in words_for("cluster") or word.removesuffix("id") in words_for("cluster") for word in words_in(name)
    )


def _measures(columns: Columns) -> Measures:
    """Return the columns that hypotheses could use, as standard scores of their ranks, or of their commonest label."""
    measures: Measures = {}
    for name, kind in columns.kinds.items():
        cells = columns.table[name]
        if kind in NUMBERS:
            values = as_numbers(cells.rank())
        elif kind in ("two values", "labels") and cells.nunique() <= MOST_LABELS:
            values = as_numbers((cells == cells.mode()[0]).astype(float).where(cells.notna()))
        else:
            continue
        measures[name] = np.nan_to_num((values - np.nanmean(values)) / np.nanstd(values))
        if len(measures) == MOST_MEASURES:
            break
    return measures


def _clocks(columns: Columns) -> list[str]:
    """Return the dates, and the numbers that are named and spaced as periods. A time of follow-up is neither."""
    durations = {survival.duration for survival in StudyDesign(columns).survival}

    def counts_periods(name: str) -> bool:
        words = [word for word in words_in(name) if word not in words_for("numbering", "key")]
        if not words or words[-1] not in words_for("period", "tick") or {"per", "of"} & set(words):
            return False
        if name in durations and not is_a_clock(columns, name, None):
            return False
        moments = np.unique(as_numbers(columns.table[name].dropna()))
        return len(moments) <= FEWEST_STEPS or words == ["timestamp"] or _has_a_cadence(moments)

    return [
        name for name, kind in columns.kinds.items() if kind == "date" or (kind in NUMBERS and counts_periods(name))
    ]


def is_a_clock(columns: Columns, name: str, subject: str | None) -> bool:
    """Whether these numbers are moments and no lengths: the rows form a series, or most subjects start together."""
    rows = columns.table[list(filter(None, (name, subject)))].dropna()
    times = as_numbers(rows[name])
    if not subject:
        return _has_a_cadence(times, most_gaps=0.1)
    spans = rows.groupby(subject)[name].agg(["min", "max"])
    start_together = ((spans["min"] == times.min()) & (spans["max"] > times.min())).mean() > 0.5
    return bool(start_together) or _has_a_cadence(times, _codes(rows[subject]))


def _has_a_cadence(times: Array, subjects: Array | None = None, most_gaps: float = 1) -> bool:
    """Whether readiness would take rows at these times as a regular series, with at most this share of it missing."""
    groups = np.zeros(len(times), int) if subjects is None else subjects
    order = np.lexsort((times, groups))
    cadence = cadence_in(Timeline(order, order, groups[order], times[order], times[order], False, False))
    return bool(cadence and len(times) * cadence.step >= (1 - most_gaps) * np.ptp(times))


def _score_as_subject(columns: Columns, name: str, measures: Measures, clocks: list[str]) -> tuple[bool, float] | None:
    """Return how well the column serves as the subject, or None if it is none.

    The less its name says, the more alike its rows must be. The best column has enough subjects to halve, and would
    make plain errors too narrow by the most.
    """
    cells, kind = columns.table[name], columns.kinds[name]
    if kind == "date" or not _repeats(cells):
        return None
    count, codes = cells.nunique(), _codes(cells)
    others = [values for other, values in measures.items() if other != name]
    is_named = names_a_unit(columns, name)
    if kind in NUMBERS and not is_named:
        if count < FEWEST_UNNAMED_SUBJECTS or (as_numbers(cells.dropna()) % 1).any():
            return None
        # An amount, such as an age, moves other columns smoothly. The numbers of subjects do not.
        rest = (_without_trend(values, codes) for values in others)
        shares = _shares([values for values in rest if _is_rough(_means(values, codes))], codes, 0.001)
    else:
        shares = _shares(others, codes, 0.02)
    if is_named:
        is_subject = shares.any() or (kind == "identifier" and count >= FEWEST_TO_HALVE)
    elif kind == "labels" and _forms_a_panel(columns.table, name, clocks):
        is_subject = (shares > 0.1).any()
    else:
        is_subject = count >= FEWEST_UNNAMED_SUBJECTS and (shares > 0.1).sum() >= 2
    inflation = 1 + shares.sum() * (len(cells) / count - 1)
    return (count >= FEWEST_TO_HALVE, float(inflation * (1 + is_named))) if is_subject else None


def _columns_moving_with(table: pd.DataFrame, clock: str, subject: str | None, measures: Measures) -> int:
    """Return how many columns are alike in rows that are close by this clock, apart from what a subject explains."""
    cells = table[clock]
    if len(table) < FEWEST_ROWS or cells.nunique() < FEWEST_PERIODS or cells.isna().mean() > 0.2:
        return 0
    periods, others = _codes(cells), [values for name, values in measures.items() if name != subject]
    if subject:
        codes = _codes(table[subject])
        others = [values - _means(values, codes)[codes] for values in others]
    shares = np.max([_shares(others, codes, 0.003) for codes in (periods, *_neighbours(periods))], axis=0)
    return int((shares > 0.03).sum())


def _shares(measures: Collection[Array], codes: Array, alpha: float) -> Array:
    """Return the variance that rows with the same code share in each measure, or 0 where chance could give as much."""
    rows, groups, shares = len(codes), len(np.unique(codes)), np.zeros(len(measures))
    if not 1 < groups < rows or not len(measures):
        return shares
    limit = stats.f.isf(alpha / len(measures), groups - 1, rows - groups)
    for at, values in enumerate(measures):
        fitted = _means(values, codes)[codes]
        between = ((fitted - values.mean()) ** 2).sum() / (groups - 1)
        within = ((values - fitted) ** 2).sum() / (rows - groups)
        share = (between - within) * groups / rows
        shares[at] = share if between > limit * within and share > 0.01 else 0
    return shares


def _neighbours(periods: Array) -> tuple[Array, Array]:
    """Return codes for pairs of periods, in which a quick drift shows, and for long stretches, for a slow one."""
    return periods // 2, periods * STRETCHES // (periods.max() + 1)


def _codes(cells: "pd.Series[float]") -> Array:
    return pd.factorize(cells, sort=True, use_na_sentinel=False)[0]


def _means(values: Array, codes: Array) -> Array:
    return np.asarray(np.bincount(codes, values) / np.maximum(np.bincount(codes), 1))


def _without_trend(values: Array, places: Array) -> Array:
    return np.asarray(values - np.polynomial.Polynomial.fit(places, values, 3)(places))


def _is_rough(means: Array) -> bool:
    return bool(np.diff(means).var() > 1.2 * means.var())


def _is_sorted(cells: "pd.Series[float]", blocks: Array) -> bool:
    """Whether the column rises or falls within these blocks of rows, but for a few fresh starts."""
    signs = np.sign(np.diff(as_numbers(cells.dropna())))[np.diff(blocks[cells.notna()]) == 0]
    return bool(abs(signs.sum()) > 0.8 * np.abs(signs).sum())


def _repeats(cells: "pd.Series[float]") -> bool:
    return bool(FEWEST_CLUSTERS <= cells.nunique() <= cells.count() / 1.3 and cells.isna().mean() <= 0.2)


def _forms_a_panel(table: pd.DataFrame, name: str, clocks: list[str]) -> bool:
    """Whether, for one of the time columns `clocks`, the labels share their times and have one row at most for each."""
    return any(
        clock != name and table[clock].nunique() <= len(table) / 1.5 and not table.duplicated([name, clock]).any()
        for clock in clocks
    )
