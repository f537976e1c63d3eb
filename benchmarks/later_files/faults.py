"""Faults that exports and pipelines really have. Each is planted in a sound period, if the table allows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from tables import Table

Planted = tuple[pd.DataFrame, set[str]] | None
"""The rows, and the columns that an alarm may name. With none, any alarm about repeats counts."""


@dataclass(frozen=True)
class Sound:
    table: Table
    first: pd.DataFrame
    rows: pd.DataFrame
    chance: np.random.Generator

    def one_of(self, names: Sequence[str], suits: Callable[[pd.Series], bool] = lambda cells: True) -> str | None:
        """A column in whose cells, in the first table, the fault would be one."""
        suited = [name for name in names if suits(self.first[name]) and self.rows[name].nunique() > 1]
        return str(self.chance.choice(suited)) if suited else None

    def some(self, share: float) -> np.ndarray:
        return self.chance.permutation(len(self.rows)) < max(2, share * len(self.rows))

    def changed(self, name: str | None, change: Callable[[pd.Series], object], rows: object = True) -> Planted:
        if name is None:
            return None
        cells = self.rows[name]
        kept = ~(np.zeros(len(cells), dtype=bool) | rows)
        return self.rows.assign(**{name: cells.astype(object).where(kept, change(cells)).infer_objects()}), {name}

    def number(self, change: Callable[[pd.Series], object], share: float = 1, **suits: Callable) -> Planted:
        return self.changed(self.one_of(self.table.numbers, **suits), change, self.some(share))

    def label(self, change: Callable[[pd.Series], object], share: float = 1) -> Planted:
        return self.changed(self.one_of(self.table.labels), change, self.some(share))


def one_segment_in_cents(sound: Sound) -> Planted:
    if not (by := sound.one_of(sound.table.labels)):
        return None
    segment = sound.rows[by] == sound.chance.choice(sound.rows[by].dropna())
    return sound.changed(sound.one_of(sound.table.numbers), lambda cells: cells * 100, segment.to_numpy())


def a_segment_is_missing(sound: Sound) -> Planted:
    if not (name := sound.one_of(sound.table.labels, lambda cells: cells.nunique() <= 10)):
        return None
    return sound.rows[sound.rows[name] != sound.first[name].mode()[0]], {name}


def a_label_is_renamed(sound: Sound) -> Planted:
    name = sound.one_of(sound.table.labels, lambda cells: cells.dtype.kind not in "if")
    return sound.changed(name, lambda cells: cells.replace(sound.rows[name].mode()[0], "X1"))


def two_columns_swapped(sound: Sound) -> Planted:
    if len(sound.table.numbers) < 2:
        return None
    first, second = map(str, sound.chance.choice(sound.table.numbers, 2, replace=False))
    return sound.rows.assign(**{first: sound.rows[second], second: sound.rows[first]}), {first, second}


def an_end_before_its_start(sound: Sound) -> Planted:
    start, end = sound.table.time, sound.table.end
    planted = sound.changed(end, lambda cells: sound.rows[start] - pd.Timedelta(days=3), sound.some(0.1))
    return planted and (planted[0], {start, str(end)})


def _is_positive(cells: pd.Series) -> bool:
    return bool(cells.min() > 0)


def _is_full(cells: pd.Series) -> bool:
    return bool(cells.notna().all())


def _has_fractions(cells: pd.Series) -> bool:
    return bool((cells % 1 > 0).mean() > 0.5)


FAULTS: dict[str, Callable[[Sound], Planted]] = {
    "one segment in cents": one_segment_in_cents,
    "a fifth of the rows × 1,000": lambda sound: sound.number(lambda cells: cells * 1_000, 0.2),
    "a column ÷ 100": lambda sound: sound.number(lambda cells: cells / 100),
    "a column × 2.2": lambda sound: sound.number(lambda cells: cells * 2.2),
    "10% gaps in a full column": lambda sound: sound.number(lambda cells: np.nan, 0.1, suits=_is_full),
    "an empty column": lambda sound: sound.changed(
        sound.one_of(sound.table.numbers + sound.table.labels), lambda cells: np.nan
    ),
    "5% negative": lambda sound: sound.number(lambda cells: -cells, 0.05, suits=_is_positive),
    "5% are 99999": lambda sound: sound.number(lambda cells: 99_999, 0.05),
    "30% are 0": lambda sound: sound.number(lambda cells: 0, 0.3, suits=_is_positive),
    "a number stuck at its median": lambda sound: sound.number(lambda cells: cells.median()),
    "decimals cut off": lambda sound: sound.number(np.trunc, suits=_has_fractions),
    "5% text among numbers": lambda sound: sound.number(lambda cells: "see note", 0.05),
    "two columns swapped": two_columns_swapped,
    "one label everywhere": lambda sound: sound.label(lambda cells: cells.mode()[0]),
    "a label renamed": a_label_is_renamed,
    "a segment is missing": a_segment_is_missing,
    "every row twice": lambda sound: (pd.concat([sound.rows, sound.rows]), set()),
    "all dates empty": lambda sound: sound.changed(sound.table.time, lambda cells: pd.NaT),
    "10% of dates in 1970": lambda sound: sound.changed(
        sound.table.time, lambda cells: pd.Timestamp("1970-01-01"), sound.some(0.1)
    ),
    "an end before its start": an_end_before_its_start,
}
