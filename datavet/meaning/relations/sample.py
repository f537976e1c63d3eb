"""The numbers and times of some rows, and how each column is rounded."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from datavet.db.frame import Frame
from datavet.db.names import LINE
from datavet.db.types import TEMPORAL, ColumnType
from datavet.meaning.relations.records import DAY

Numbers = NDArray[np.float64]
Mask = NDArray[np.bool_]
LARGEST = 1e30
MOST_DECIMALS = 9
ROUND_SHARE = 0.95
LARGEST_COUNT = 100


@dataclass(frozen=True)
class Sample:
    cells: dict[str, Numbers]
    """In a random order of rows. A gap is NaN, and a time is its seconds since 1970."""
    times: dict[str, ColumnType]
    """The columns of dates and times, with their types."""

    def only(self, names: Collection[str | None]) -> "Sample":
        return Sample({name: values for name, values in self.cells.items() if name in names}, self.times)

    def without_copies(self, kept: str | None = None) -> "Sample":
        """Without the columns that equal an earlier one in every row. `kept` stays, and so does its first copy."""
        firsts = {values.tobytes(): name for name, values in reversed(self.cells.items()) if name != kept}
        return self.only({kept, *firsts.values()})

    def numbers(self) -> list[str]:
        return [name for name in self.cells if name not in self.times]

    def table(self, names: Iterable[str]) -> Numbers:
        return np.column_stack([self.cells[name] for name in names])

    def present(self, name: str) -> Numbers:
        values = self.cells[name]
        return values[~np.isnan(values)]

    def unit(self, name: str) -> float:
        """The step to which a column is rounded, such as 0.01, 50 or a day. 0 if it keeps every digit."""
        if name not in self._units:
            self._units[name] = (_time_unit if name in self.times else _unit)(self.present(name))
        return self._units[name]

    def is_a_count(self, name: str) -> bool:
        """Whether a column holds small whole numbers or few values, which are usually exact and not rounded."""
        values = self.present(name)
        is_small = self.unit(name) >= 1 and np.median(np.abs(values)) < LARGEST_COUNT
        return name not in self.times and bool(is_small or len(np.unique(values)) <= len(values) / 50)

    @cached_property
    def _units(self) -> dict[str, float]:
        return {}


def sample_of(frame: Frame, names: Collection[str], most: int) -> Sample:
    """At most `most` rows of these columns, the same ones each time."""
    columns = {name: frame.columns[name] for name in names}
    times = {name: column.type for name, column in columns.items() if column.type in TEMPORAL}
    values = (f"epoch({column})" if name in times else f"{column}::DOUBLE" for name, column in columns.items())
    selected = ", ".join(f"{value} AS c{at}" for at, value in enumerate(values))
    chosen = f"SELECT {LINE} FROM {frame.rows()} ORDER BY hash({LINE}) LIMIT {most}"
    query = f"SELECT {selected} FROM {frame.rows(*columns.values())} WHERE {LINE} IN ({chosen}) ORDER BY hash({LINE})"
    fetched = (np.ma.filled(values, np.nan) for values in frame.db.connection.execute(query).fetchnumpy().values())
    bounded = (np.where(np.abs(values) < LARGEST, values, np.nan) for values in fetched)
    return Sample(dict(zip(columns, bounded, strict=True)), times)


def _unit(values: Numbers) -> float:
    values = values[values != 0][:400]
    for decimals in range(MOST_DECIMALS + 1):
        scaled = values * 10.0**decimals
        is_whole = (np.abs(scaled - scaled.round()) < 1e-6 * np.minimum(np.abs(scaled), 1)) & (np.abs(scaled) < 2**53)
        if len(values) and is_whole.mean() >= ROUND_SHARE:
            return float(np.gcd.reduce(scaled[is_whole].round().astype(np.int64)) / 10.0**decimals)
    return 0


def _time_unit(seconds: Numbers) -> float:
    return next((unit for unit in (DAY, 3_600, 60, 1) if (seconds % unit == 0).mean() >= ROUND_SHARE), 0.001)
