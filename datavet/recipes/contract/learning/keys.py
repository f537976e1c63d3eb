"""The columns in which the first table's rows do not repeat."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from datavet.db.frame import Frame
from datavet.db.uniqueness import few_tell_apart
from datavet.recipes.contract.counting import key_hash
from datavet.recipes.contract.learning.columns import Sampled
from datavet.recipes.contract.learning.pairs import Sample
from datavet.recipes.contract.records import ColumnContract, Key

FEWEST_ROWS = 20
MOST_IDENTIFIERS = 3
MOST_TRIED = 30


def learn_keys(
    frame: Frame,
    columns: Sequence[ColumnContract],
    sample: Sample,
    rows: Sequence[Sequence[str]],
    identifiers: Collection[str],
    clock: str | None,
) -> Iterator[Key]:
    """`rows` are the sets of columns that make a whole row, the widest first."""
    if frame.size < FEWEST_ROWS:
        return
    unique = [name for name in list(identifiers)[:MOST_IDENTIFIERS] if not _repeats(frame, [name], skips_gaps=True)]
    in_every_row = {column.name for column in columns if column.name in unique and not column.missing}
    for names in dict.fromkeys(map(tuple, filter(None, rows))):
        distinct = {name: _about_distinct(frame, sample[name]) for name in names if name in sample}
        differ = not in_every_row.isdisjoint(names) or few_tell_apart(frame, distinct)
        yield Key(kind="row", columns=names, repeats=0 if differ else _repeats(frame, names, skips_gaps=False))
    yield from (Key(kind="identifier", columns=(name,), repeats=0) for name in unique)
    names = _one_row_a_moment(clock, columns, sample) if clock else ()
    if names and (repeats := _repeats(frame, names, skips_gaps=True)) <= frame.size / 1_000:
        yield Key(kind="moment", columns=names, repeats=repeats)


def _about_distinct(frame: Frame, column: Sampled) -> float:
    """A value that the sample has once stands for others that it lacks."""
    counts = np.bincount(column.codes + 1)
    return float((counts > 1).sum() + (counts == 1).sum() * frame.size / len(column.codes))


def _repeats(frame: Frame, names: Sequence[str], skips_gaps: bool) -> int:
    key = key_hash([frame.columns[name] for name in names], skips_gaps)
    return int(frame.summary(f"SELECT count({key}) - count(DISTINCT {key}) FROM {frame.rows(key)}")[0][0])


def _one_row_a_moment(clock: str, columns: Sequence[ColumnContract], sample: Sample) -> tuple[str, ...]:
    """The clock alone if it ticks evenly, or with a column such as a shop, if chance would have made rows agree."""
    moments = sample[clock].values[sample[clock].is_present]
    steps = np.diff(np.sort(moments))
    if len(steps) and (steps == 0).mean() <= 0.001:
        return (clock,) if np.isclose(steps, steps[steps > 0].min(), rtol=0.15).mean() >= 0.2 else ()
    ticks = sample[clock].codes
    pairs_at_once = float((np.bincount(ticks + 1)[1:] ** 2).sum() - len(moments)) / 2
    named = [column.name for column in columns if column.labels or (column.numbers and not column.numbers.fractions)]
    for name in named[:MOST_TRIED]:
        codes = sample[name].codes
        both = (codes >= 0) & (ticks >= 0)
        by_chance = pairs_at_once * float(((np.bincount(codes + 1)[1:] / len(codes)) ** 2).sum() - 1 / len(codes))
        repeats = both.sum() - len(np.unique(ticks[both] * (codes.max() + 1) + codes[both]))
        if by_chance >= 20 and repeats <= both.sum() / 1_000:
            return name, clock
    return ()
