"""Set the confirmation rows aside: by the group or time column, or else by their places, which `row_order` gives."""

import hashlib
from collections.abc import Sequence

import numpy as np
import pandas as pd

from datavet.db.database import database
from datavet.db.names import LINE, find_column
from datavet.db.sql import parquet_source, quoted
from datavet.errors import InputError
from datavet.records import Record
from datavet.research.statistics.design import Array, as_labels
from datavet.storage.blobs import Blob
from datavet.tables.stored import Table, store_query
from datavet.text.translation import _

SEED = 20_240_229
MOST_EXPLORED_ROWS = 20_000


class SplitRule(Record):
    """How the rows are halved: by whole groups, or else by time, or else at random."""

    group: str | None = None
    time: str | None = None
    frequency: str | None = None
    """The column of a table of counts, whose cases are halved in place of its rows."""

    def __str__(self) -> str:
        if self.time and not self.group:
            return _("the later half by {name}", name=self.time)
        return (
            _("half of the values of {name}, chosen at random", name=self.group) if self.group else _("a random half")
        )


class SealedSplit(Record):
    """The exploration rows, and only the number of the confirmation rows. Agents may see all of it."""

    rule: SplitRule
    exploration: Blob
    exploration_rows: int
    confirmation_rows: int

    def sample(self) -> pd.DataFrame:
        """Return the exploration rows, thinned to `MOST_EXPLORED_ROWS` at most."""
        return load(self.exploration, most_rows=MOST_EXPLORED_ROWS)


def split_rule(types: dict[str, str], group: str | None, time: str | None) -> SplitRule:
    """Return the rule for `--group` and `--time`, after checking them against the columns' `types`."""
    rule = SplitRule(group=group and find_column(group, types), time=time and find_column(time, types))
    if rule.time and types[rule.time] in ("text", "boolean"):
        raise InputError(
            _(
                "--time needs dates or numbers, and {name} is {type}. Try --date-order.",
                name=repr(rule.time),
                type=types[rule.time],
            )
        )
    return rule


def load(file: Blob, columns: Sequence[str] = (), most_rows: int | None = None) -> pd.DataFrame:
    """Return a stored table in its own order. If it has over `most_rows` rows, evenly spaced ones are taken."""
    source, chosen = parquet_source(file.path), ", ".join(map(quoted, dict.fromkeys(columns))) or "*"
    with database() as db:
        every = -(-db.value(f"SELECT count(*) FROM {source}") // most_rows) if most_rows else 1
        thinned = f"QUALIFY row_number() OVER () % {every} = 0" if every > 1 else ""
        table = db.connection.execute(f"SELECT {chosen} FROM {source} {thinned}").df()
    return table if columns else table.drop(columns=LINE, errors="ignore")


def confirmation_mask(table: pd.DataFrame, rule: SplitRule) -> Array:
    """Return which rows are sealed for confirmation.

    Later runs rely on getting the same rows, so this must never change. NumPy guarantees the stream of `RandomState`.
    """
    if rule.time and not rule.group:
        times = table[rule.time]
        known = np.sort(times.dropna().to_numpy())
        if not len(known):
            return np.zeros(len(table), bool)
        middle = known[len(known) // 2]
        return np.asarray((times > middle if middle == known[0] else times >= middle).fillna(False), dtype=bool)
    if rule.group:
        labels = as_labels(table[rule.group])
        shuffled = sorted(labels.dropna().unique(), key=lambda label: hashlib.sha256(label.encode()).digest())
        return labels.isin(shuffled[len(shuffled) // 2 :]).to_numpy()
    return np.random.RandomState(SEED).permutation(len(table)) >= len(table) // 2


def confirmation_rows(table: pd.DataFrame, rule: SplitRule) -> pd.DataFrame:
    """Return the sealed rows or, of a table of counts, every row with its sealed cases. This must never change."""
    if not rule.frequency:
        return table[confirmation_mask(table, rule)]
    counts = table[rule.frequency].fillna(0).to_numpy(dtype=np.int64)
    return table.assign(**{rule.frequency: np.random.RandomState(SEED).binomial(counts, 0.5)})


def _seal_cases(table: Table, rule: SplitRule, frequency: str) -> SealedSplit:
    """Return the split of a table of counts. The exploration rows are one for each case, or for a sample of them."""
    rows = load(table.file)
    sealed = confirmation_rows(rows, rule)[frequency].to_numpy()
    left = rows[frequency].fillna(0).to_numpy(dtype=np.int64) - sealed
    copies = np.random.RandomState(SEED).binomial(left, min(1, MOST_EXPLORED_ROWS / max(1, left.sum())))
    with database() as db:
        shuffled = np.random.RandomState(SEED).permutation(np.repeat(rows.index, copies))
        db.connection.register("copies", pd.DataFrame({"row": shuffled}).reset_index())
        numbered = f"SELECT *, row_number() OVER () - 1 AS __row FROM {parquet_source(table.file.path)}"
        cases = f"SELECT t.* EXCLUDE ({LINE}, __row) REPLACE (1::BIGINT AS {quoted(frequency)}) FROM ({numbered}) t"
        file = store_query(db, f"{cases} JOIN copies ON copies.row = t.__row ORDER BY copies.index")
    return SealedSplit(rule=rule, exploration=file, exploration_rows=left.sum(), confirmation_rows=sealed.sum())


def seal(table: Table, rule: SplitRule) -> SealedSplit:
    """Return the split, with the exploration rows stored as a file of their own."""
    if rule.frequency:
        return _seal_cases(table, rule, rule.frequency)
    keys = load(table.file, [name for name in (LINE, rule.group, rule.time) if name])
    sealed = confirmation_mask(keys, rule)
    with database() as db:
        db.connection.register("open_rows", keys.loc[~sealed, [LINE]])
        rows = f"SELECT * FROM {parquet_source(table.file.path)} SEMI JOIN open_rows USING ({LINE}) ORDER BY {LINE}"
        file = store_query(db, f"SELECT * EXCLUDE ({LINE}) FROM ({rows})")
    return SealedSplit(
        rule=rule, exploration=file, exploration_rows=int((~sealed).sum()), confirmation_rows=int(sealed.sum())
    )
