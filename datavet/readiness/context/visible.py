"""What the training rows could see of a source's rows. Windows, scales and labels are learned from that alone."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from datavet.db.types import NUMERIC
from datavet.meaning.records import LABEL_KINDS
from datavet.readiness.context.setting import Setting
from datavet.recipes.context.queries import raw_events_query
from datavet.recipes.context.records import DAY, TICKS, Source, Value

MOST_ROWS = 30_000
MOST_LABELS, COMMON_LABELS, LEAST_SHARE = 50, 4, 0.02
DIGITS = 12
MINUTE, HOUR = DAY // 1_440, DAY // 24
SPANS = {
    MINUTE: "1min",
    10 * MINUTE: "10min",
    HOUR: "1h",
    6 * HOUR: "6h",
    DAY: "1d",
    **{days * DAY: f"{days}d" for days in (7, 30, 90, 365, 1825)},
}
COUNTS = {count * TICKS: str(count) for count in (1, 3, 7, 12, 30, 90, 365, 3_650, 86_400, 604_800, 2_592_000)}
MOST_WINDOWS = 3


@dataclass(frozen=True)
class Visible:
    """A sample of keys with their rows."""

    source: Source
    rows: pd.DataFrame
    """With `key` and `known_at`, and the columns under their places."""
    columns: Sequence[str]
    is_joined: bool

    def cells(self, column: str) -> "pd.Series[Any]":
        return self.rows[f"c{self.columns.index(column)}"].dropna()

    def number(self, column: str) -> Value | None:
        """None for a column that does not vary."""
        numbers = self.cells(column).to_numpy(dtype=float)
        if len(np.unique(numbers := numbers[np.isfinite(numbers)])) < 2:
            return None
        unit = 10.0 ** max(math.ceil(math.log10(np.abs(numbers).max())) - DIGITS, -22)
        return Value(column=column, is_joined=self.is_joined, unit=unit)

    def labels(self, column: str) -> list[Value]:
        """The commonest. Of two, the rarer says it all."""
        shares = (
            self.cells(column)
            .astype(str)
            .value_counts(normalize=True)
            .sort_index()
            .sort_values(ascending=False, kind="stable")
        )
        if not 1 < len(shares) <= MOST_LABELS:
            return []
        common = shares.index[1:] if len(shares) == 2 else shares[shares >= LEAST_SHARE].index[:COMMON_LABELS]
        return [Value(column=column, is_joined=self.is_joined, label=label) for label in common]

    def windows(self) -> dict[int, str]:
        """A few lengths with their names. The shortest holds about three rows of a key."""
        if not (moment := self.source.moment) or self.rows.empty:
            return {}
        times = self.rows.known_at
        gaps = times.diff()[(self.rows.key == self.rows.key.shift()) & (times.diff() > 0)]
        span = int(times.max() - times.min())
        least, found = 3 * gaps.median() if len(gaps) >= 10 else span / 20, dict[int, str]()
        for length, name in (SPANS if moment.unit in ("seconds", "year") else COUNTS).items():
            if least <= length < span and len(found) < MOST_WINDOWS:
                name += "mo" if moment.unit == "months" else ""
                found[length], least = name.replace("d", "wd") if moment.days_off else name, 3 * length
        return found


def visible(setting: Setting, source: Source, table: str, columns: Sequence[str]) -> Visible:
    """`columns` are those of `table`, which is the source's own or its joined one."""
    is_joined = table != (source.table or setting.base)
    as_text = {name for name in columns if holds_labels(setting, table, name)}
    tables = {
        name: setting.sql_of(name) for name in (source.table or setting.base, source.join and source.join.table) if name
    }
    events = raw_events_query(source, tables.get(setting.base, ""), tables, columns, is_joined, as_text)
    cut = f"WHERE known_at <= {setting.last_training_moment(source.moment)}" if source.moment else ""
    order = "key, known_at, COLUMNS(*)" if source.key else "known_at DESC, COLUMNS(*)"
    query = f"SELECT * FROM (FROM ({events}) {cut} ORDER BY {order} LIMIT {MOST_ROWS}) ORDER BY key, known_at"
    return Visible(source, setting.clean.db.connection.execute(query).df(), columns, is_joined)


def holds_labels(setting: Setting, table: str, name: str) -> bool:
    if table == setting.base and name == setting.target.name:
        return setting.target.task == "classification"
    meaning = setting.meanings[table].get(name)
    return setting.frames[table].columns[name].type not in NUMERIC or bool(
        meaning and meaning.kind.value in LABEL_KINDS
    )


def values_in(setting: Setting, seen: Visible, table: str, columns: Sequence[str]) -> Iterator[Value]:
    for name in columns:
        yield from seen.labels(name) if holds_labels(setting, table, name) else filter(None, [seen.number(name)])
