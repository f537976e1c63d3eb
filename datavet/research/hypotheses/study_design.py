"""Notice the columns that say how a study was designed. A name suggests each, and the values must fit."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from datavet.db.names import words_in
from datavet.research.hypotheses.variables import AFFIRMATIVE, MOST_LABELS, Columns
from datavet.research.statistics.design import as_labels, as_numbers
from datavet.values.vocabulary import scales, suggests, words_for

NUMBERS = ("quantity", "count")
MOST_ORDERED_LEVELS = 7
MOST_SEARCHED = 60
VISIT = re.compile(r"^(.+?)(?:(?:week|wk|month|day|year|visit)[1-9][0-9]*|[1-9][0-9]*(?:w|m|y|weeks?|months?|years?))$")
"""A name that ends in a later visit, such as `wt_week12`, with its stem."""


@dataclass(frozen=True)
class Survival:
    duration: str
    flag: str
    event: str


class StudyDesign:
    """What the columns seem to be. Each is a guess, which shapes proposals and warnings, and never a stated test."""

    def __init__(self, columns: Columns, frequency: str | None = None) -> None:
        self._columns, self._table, self._frequency = columns, columns.table, frequency
        numbers = (name for name, kind in columns.kinds.items() if kind in NUMBERS)
        self._amounts = [name for name in numbers if self._table[name].min() >= 0]

    @cached_property
    def survival(self) -> list[Survival]:
        """Each time of follow-up with the flag that says whether it ended in the event, the likeliest first."""
        times = [name for name in self._amounts if _names_a_follow_up(name) and self._varies_freely(name)]
        flags = [name for name in self._columns.kinds if times and _names_an_event(name) and self._holds_events(name)]

        def likeness(pair: tuple[str, str]) -> tuple[int, bool, bool]:
            """Of `dtime` and `rtime`, the first goes with `death`."""
            time, flag = map(words_in, pair)
            return len(set(time) & set(flag)), not suggests(pair[0], "unit_of_time"), time[0][0] == flag[0][0]

        pairs = sorted(((time, flag) for time in times for flag in flags if flag != time), key=likeness, reverse=True)
        return [Survival(time, flag, self._event_of(flag, time)) for time, flag in pairs]

    def _holds_events(self, flag: str) -> bool:
        """Whether the values are codes, yes and no, or labels such as dead and censored."""
        if not 2 <= (count := self._table[flag].nunique()) <= MOST_ORDERED_LEVELS:
            return False
        levels = self._columns.levels(flag)
        is_coded = self._columns.is_numeric(flag) or levels[-1].lower() in AFFIRMATIVE
        return count <= 3 if is_coded else any(suggests(level, "event_happened", "event_absent") for level in levels)

    def entry_for(self, duration: str) -> str | None:
        """Return the column of the time at which each row's follow-up began, if some began late."""
        table = self._table
        named = (
            name for name in self._columns.kinds if suggests(name, "entry_time") and table[name].dtype.kind in "iuf"
        )
        return next(
            (name for name in named if table[name].max() > 0 and not (table[name] >= table[duration]).any()), None
        )

    def _varies_freely(self, name: str) -> bool:
        """Whether these are times that were observed, and no schedule of visits or calendar."""
        counts, cells = self._columns.label_counts(name), self._table[name]
        return (
            len(counts) > 7
            and counts.max() > (counts.min() if counts.min() > 1 else 0)
            and cells.min() < cells.max() / 3
        )

    def _event_of(self, flag: str, time: str) -> str:
        """Return the flag's value for the event: one named so, or 1, or else the common one whose times end soonest."""
        levels = self._columns.levels(flag)
        if named := [level for level in levels if suggests(level, "event_happened")]:
            return named[0]
        if len(levels) == 2 and levels[0].lower() in ("0", "false", "no") and not suggests(flag, "censoring"):
            return levels[1]
        ranks = self._table[time].rank().groupby(as_labels(self._table[flag])).agg(["mean", "size"])
        return str(ranks.loc[ranks["size"] >= ranks["size"].max() / 5, "mean"].idxmin())

    def offset_for(self, outcome: str) -> str | None:
        """Return the time at risk or the population over which the outcome was counted, if there is one."""
        if outcome not in self._amounts or (as_numbers(self._table[outcome].dropna()) % 1).any():
            return None
        is_a_count = self._columns.kinds[outcome] == "count" or suggests(outcome, "event_count", "event_flag")
        if suggests(outcome, "at_risk", "unit_of_time", "follow_up_time"):
            return None
        others = [name for name in self._amounts if name != outcome]
        named = [name for name in others if _ends_with(name, "at_risk")]
        if named and suggests(outcome, "event_count", "event_flag"):
            return named[0]
        sizes = [
            name
            for name in others
            if _ends_with(name, "size_of_row")
            or (_names_a_follow_up(name) and not self._table[name].is_monotonic_increasing)
        ]
        candidates = [*named, *sizes] if is_a_count or len(outcome) == 1 else named
        # A textbook's `y` of `n` needs no such test.
        terse = [
            name
            for name in sizes
            if len(outcome) == len(name) == 1 and (self._table[outcome] <= self._table[name]).all()
        ]
        return next((name for name in candidates if name in terse or self._is_proportional(outcome, name)), None)

    def _is_proportional(self, count: str, size: str) -> bool:
        """Whether rows of a larger size have a larger count, by about the same factor."""
        rows = self._table[[count, size]].dropna().astype(float).sort_values(size)
        small, large = rows[: len(rows) // 2].mean(), rows[len(rows) // 2 :].mean()
        if len(rows) < 4 or not 0 < 2 * small[size] < large[size] or not small[count]:
            return False
        return bool(0.5 < np.log(large[count] / small[count]) / np.log(large[size] / small[size]) < 1.5)

    @cached_property
    def weights(self) -> str | None:
        """The sampling weights. A plain "weight" is one only if it is spread and written as no body's weight is."""
        for name in self._amounts:
            words, cells = words_in(name), self._table[name].dropna()
            if suggests(name, "sampling_weight") or (suggests(name, "weight") and suggests(name, "sampling")):
                return name
            is_named = len(words) == 1 and (suggests(name, "weight") or re.search("wgt|wght", words[0]))
            if is_named and ((as_numbers(cells) % 1).any() or cells.median() > 1_000):
                digits = np.median([len(f"{cell:.6g}".replace(".", "").strip("0")) for cell in cells[:500]])
                if abs(cells.mean() - 1) < 0.05 or (digits >= 4 and cells.std() > 0.45 * cells.mean()):
                    return name
        return None

    @cached_property
    def frequency(self) -> str | None:
        return self._frequency or frequency_column(self._table)

    @cached_property
    def pairs(self) -> dict[str, str]:
        """The earlier column of each two that measure one thing at two times, by the later."""
        names = [name for name, kind in self._columns.kinds.items() if kind in (*NUMBERS, "two values")]
        earlier = {stem: name for name in names for stem in _stems(name, "earlier_of_a_pair")}
        return {
            name: earlier[stem]
            for name in names
            for stem in (*_stems(name, "later_of_a_pair"), *VISIT.findall("".join(words_in(name))))
            if earlier.get(stem, name) != name
        }

    def order_of(self, name: str) -> list[str] | None:
        """Return the column's levels from lowest to highest, if they are those of an ordered scale."""
        if not 3 <= self._table[name].nunique() <= MOST_ORDERED_LEVELS:
            return None
        levels = self._columns.levels(name)
        if self._columns.is_numeric(name):
            steps = self._table[name].dtype.kind != "M" and (np.diff(list(map(float, levels))) == 1).all()
            return levels if steps and suggests(name, "ordered") else None
        for scale in scales():
            places = {label: scale.get(" ".join(words_in(label))) for label in levels}
            if None not in places.values():
                return sorted(levels, key=lambda label: places[label] or 0)
        return None

    @property
    def columns(self) -> set[str]:
        """Those that describe the design, and so are no exposure or confounder."""
        counts = [name for name in self._amounts[:MOST_SEARCHED] if self._columns.kinds[name] == "count"]
        survival = (name for pair in self.survival[:1] for name in (pair.duration, pair.flag))
        return set(filter(None, (self.weights, self.frequency, *survival, *map(self.offset_for, counts))))


def frequency_column(table: pd.DataFrame) -> str | None:
    """Return the column that counts the cases, if the others only list combinations of a few values, each once."""
    for name in (column_name for column_name in table if "".join(words_in(str(column_name))) in words_for("frequency")):
        cells, others = table[name].dropna(), table.drop(columns=name)
        if cells.dtype.kind not in "iuf" or not len(cells) or cells.min() < 0 or (as_numbers(cells) % 1).any():
            continue
        few = (others.nunique() <= min(MOST_LABELS, len(table) / 2)).all()
        if len(others.columns) > 1 and few and not others.duplicated().any():
            return str(name)
    return None


def _ends_with(name: str, concept: str) -> bool:
    """Whether the name is of this concept, and not only about it, as `population_density` is."""
    words = words_in(name)
    return (
        bool(words)
        and not suggests(name, "rate")
        and not words_for(concept).isdisjoint(["".join(words[-2:]), words[-1]])
    )


def _names_a_follow_up(name: str) -> bool:
    """Whether the name is that of a time until something. `years_smoking` and `diag_time` are not."""
    words, times = words_in(name), words_for("follow_up_time", "unit_of_time")
    if len(words) == 1 and words[0].endswith("time"):
        return not suggests(name, "no_follow_up")
    return not times.isdisjoint(words) and set(words) <= times | words_for("about_follow_up", "event_flag")


def _names_an_event(name: str) -> bool:
    """Whether the name says that an event came. `marital_status` does not, and `status` alone may."""
    words = words_in(name)
    qualifiers = words_for("status_of_follow_up")
    return suggests(name, "event_flag", "censoring") or ("status" in words and set(words) - {"status"} <= qualifiers)


def _stems(name: str, concept: str) -> list[str]:
    """Return what is left of the name without each word of the concept that starts or ends it."""
    joined = "".join(words_in(name))
    found = (re.fullmatch(f"{word}(.*)|(.*){word}", joined) for word in sorted(words_for(concept)))
    return [candidate[1] or candidate[2] or "" for candidate in found if candidate]
