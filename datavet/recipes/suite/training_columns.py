"""The columns from which expectations are learned. One query fetches many of a short table's numeric ones."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from datavet.db.column_stats import MOST_VALUES, Distribution
from datavet.db.column_view import ColumnView
from datavet.db.frame import Frame
from datavet.db.types import NUMERIC

CELLS_PER_QUERY = 1_000_000


@dataclass(frozen=True, eq=False)
class TrainingColumn(ColumnView):
    fetched: "np.ma.MaskedArray | None" = None
    """All its numbers, if they were fetched."""

    @property
    def rows(self) -> int:
        return self.counts.rows if self.fetched is None else len(self.fetched)

    @property
    def present(self) -> int:
        return self.counts.present if self.fetched is None else int(self.fetched.count())

    @cached_property
    def numbers(self) -> Distribution:
        if self.fetched is not None:
            values, counts = np.unique(self.fetched.compressed(), return_counts=True)
            if len(values) <= MOST_VALUES:
                return Distribution(values, counts.astype(float))
        return super().numbers


def training_columns(train: Frame, names: Sequence[str]) -> Iterator[TrainingColumn]:
    width = max(1, CELLS_PER_QUERY // max(1, train.size))
    for start in range(0, len(names), width):
        batch = names[start : start + width]
        numeric = {name: column for name in batch if (column := train.columns[name]).type in NUMERIC}
        fetched = {}
        if numeric and not train.is_long:
            numbers = ", ".join(f"{column}::DOUBLE AS c{at}" for at, column in enumerate(numeric.values()))
            arrays = train.db.connection.execute(f"SELECT {numbers} FROM {train.rows(*numeric.values())}").fetchnumpy()
            fetched = dict(zip(numeric, map(np.ma.asarray, arrays.values()), strict=True))
        yield from (TrainingColumn(train, name, fetched.get(name)) for name in batch)
