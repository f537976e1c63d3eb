"""Telling a dependency with wrong cells from a habit or a correlation, by how the rows of each key vote."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np
import pandas as pd
from rapidfuzz import process
from rapidfuzz.distance import OSA, Indel

from datavet.db.frame import Frame, as_text
from datavet.db.names import LINE
from datavet.db.types import NUMERIC, ColumnType
from datavet.recipes.steps.dependencies import CLEAR_LEAD, FEWEST_VOTES

FEWEST_KEYS = 4
FEWEST_CONFIRMATIONS = 10
"""Rows that repeat their key's value, other than the column's commonest."""
MOST_WRONG = 0.15
"""Of the votes. Each of the further limits is stricter, for its kind of dissent."""
MOST_MISPLACED = 0.08
"""Of the cells of an average value, those that lie under another value's keys."""
MOST_SHARED = 0.05
"""Of the votes, those for a losing value that also occurs beside other winners."""
MOST_REAL = 0.35
"""Of the dissent, that which looks like a second true value."""
MOST_EXCEPTIONS = 0.035
"""Of the cells that lack the column's commonest value, as many may break a key that has almost no exception."""
FEW_EXCEPTIONS, MOST_UNEVEN = 0.01, 1.5
"""The average key may have this share of exceptions, or so many times the share of all rows."""
CUSTOM_CELLS, CUSTOM_SHARE = 3, 0.1
"""An exception in so many cells of one key, and this share of its winner's, is that key's custom."""
LETTERS_PER_SLIP, LONGEST_CODE, MOST_CODES = 4, 4, 1_000
FEWEST_REPORTED_KEYS = 20
LEAST_PLURALITY = 0.45
LEAST_OWN = 0.6
LEAST_NEAR = 0.7
"""By chance, half the losers are nearer to their own winner than to another."""
MOST_COMPARED = 2_000


@dataclass(frozen=True)
class Votes:
    """How often each key of one column occurs with each value of another."""

    pairs: pd.DataFrame
    """Of the keys with two filled cells or more: `key`, `value`, `n`, and the `start` and `end` lines. Also those of
    the key's commonest value (`winner`, `won`, `won_start`, `won_end`), and whether this is it (`wins`)."""
    gaps: "pd.Series[int]"
    """The empty cells under these keys, by key."""
    type: ColumnType
    """That of the values."""

    @cached_property
    def winners(self) -> pd.DataFrame:
        return self.pairs[self.pairs["wins"]]

    @cached_property
    def losers(self) -> pd.DataFrame:
        return self.pairs[~self.pairs["wins"]]

    @cached_property
    def agreeing(self) -> int:
        return int(self.winners["n"].sum())

    @cached_property
    def dissenting(self) -> int:
        return int(self.losers["n"].sum())

    @property
    def agreement(self) -> float:
        return self.agreeing / max(1, self.agreeing + self.dissenting)

    @cached_property
    def is_strict(self) -> bool:
        """Whether the key settles the value almost without exception, apart from misspellings.

        Errors are rare, and strike every key alike. The exceptions to a habit gather in some keys, and recur there.
        """
        if not self._mostly_holds:
            return False
        exceptions = self.losers[~self._is_misspelt]
        cells, voters = exceptions["n"].sum(), self.agreeing + self.dissenting
        uncommon = voters - self.pairs.groupby("value")["n"].sum().max()
        by_key = (exceptions.groupby("key")["n"].sum() / self.pairs.groupby("key")["n"].sum()).fillna(0).mean()
        customs = exceptions["n"][exceptions["n"] >= np.maximum(CUSTOM_CELLS, CUSTOM_SHARE * exceptions["won"])]
        return bool(
            cells <= MOST_EXCEPTIONS * uncommon
            and by_key <= max(FEW_EXCEPTIONS, MOST_UNEVEN * cells / voters)
            and customs.sum() <= MOST_REAL * self.dissenting
        )

    @cached_property
    def misspellings(self) -> tuple[str, ...]:
        """The values that are only ever a near spelling of their key's winner, if the key settles most cells."""
        if not self._mostly_holds:
            return ()
        values = self.losers["value"]
        return tuple(sorted(set(values[self._is_misspelt]) - set(values[~self._is_misspelt])))

    @cached_property
    def _is_misspelt(self) -> "pd.Series[bool]":
        """The losers that are near their winner in spelling, and are no value in their own right."""
        losers, known = self.losers, self.winners["value"][self.winners["n"] >= FEWEST_VOTES].unique()
        if self.type != "text":
            return pd.Series(False, index=losers.index)

        def is_near(value: str, winner: str) -> bool:
            slips = max(1, len(winner) // LETTERS_PER_SLIP)
            if OSA.distance(value.lower(), winner.lower(), score_cutoff=slips) > slips or len(winner) < 2:
                return False
            # A short code is one letter from several others by chance.
            return len(winner) > LONGEST_CODE or (
                len(known) <= MOST_CODES and len(process.extract(value, known, scorer=OSA.distance, score_cutoff=1)) < 2
            )

        near = pd.Series(list(map(is_near, losers["value"], losers["winner"])), index=losers.index, dtype=bool)
        near &= ~(losers["value"].isin(known) | self._rivals)
        if 2 * losers["n"][near].sum() >= self.dissenting:
            return near
        # Among many other exceptions, some codes and numbers are near their winner by chance.
        ours, theirs = (losers[name].str.replace("[0-9]", "", regex=True) for name in ("value", "winner"))
        return near & (losers["winner"].str.len() > LONGEST_CODE) & (ours != theirs)

    @cached_property
    def troubled_keys(self) -> list[str]:
        """Those with a losing or an empty cell."""
        return sorted({*self.losers["key"], *self.gaps.index})

    @cached_property
    def _mostly_holds(self) -> bool:
        """Whether the key gives the value in all but some scattered cells. A habit does that too."""
        settled = self.winners[self.winners["n"] >= FEWEST_VOTES]
        confirmations = (settled["n"] - 1).groupby(settled["value"]).sum()
        if len(settled) < FEWEST_KEYS or confirmations.sum() - confirmations.max() < FEWEST_CONFIRMATIONS:
            return False
        losers = self.losers
        shared = losers["n"][losers.groupby("value")["winner"].transform("nunique") > 1].sum()
        return bool(
            self.agreement >= 1 - MOST_WRONG
            and shared <= MOST_SHARED * (self.agreeing + self.dissenting)
            and self._misplaced(settled) <= MOST_MISPLACED
            and losers["n"][self._rivals | self._successors].sum() <= MOST_REAL * self.dissenting
        )

    @cached_property
    def are_reports(self) -> bool:
        """Whether the rows of a key look like several reports of one fact, which often disagree a little.

        The values then belong to their key, lie near its winner, and do not follow one another as in a history.
        """
        if len(self.winners) < FEWEST_REPORTED_KEYS or self.agreement < LEAST_PLURALITY or not self.dissenting:
            return False
        own = self.pairs.groupby("value")["n"].max().sum() / self.pairs["n"].sum()
        repeated = self.losers["n"][self.losers["n"] > 1].sum()
        return bool(
            own >= LEAST_OWN
            and self.winners["n"].median() > CLEAR_LEAD
            and self.losers["n"][self._successors].sum() <= MOST_REAL * repeated
            and self._nearness() >= LEAST_NEAR
        )

    @property
    def _rivals(self) -> "pd.Series[bool]":
        """The losers that repeat too often to be slips."""
        return (self.losers["n"] > 1) & (CLEAR_LEAD * self.losers["n"] > self.losers["won"])

    @property
    def _successors(self) -> "pd.Series[bool]":
        """The losers that repeat, all before their winner or all after it: the value changed."""
        losers = self.losers
        return (losers["n"] > 1) & ((losers["start"] > losers["won_end"]) | (losers["end"] < losers["won_start"]))

    def _misplaced(self, settled: pd.DataFrame) -> float:
        """The share of a winning value's cells that lose, with the commonest value and the rest weighed alike."""
        won = settled.groupby("value")["n"].sum().sort_values(ascending=False)
        lost = self.losers.groupby("value")["n"].sum().reindex(won.index, fill_value=0)
        return float(np.mean([lost.iloc[part].sum() / (won + lost).iloc[part].sum() for part in np.s_[:1, 1:]]))

    def _nearness(self) -> float:
        """The share of losers that are nearer to their winner than to that of another key."""
        losers = self.losers.head(MOST_COMPARED)
        others = np.random.default_rng(0).choice(self.winners["value"].to_numpy(), len(losers))

        def distance(one: str, other: str) -> float:
            return abs(float(one) - float(other)) if self.type in NUMERIC else Indel.normalized_distance(one, other)

        triples = zip(losers["value"], losers["winner"], others, strict=True)
        return float(np.mean([distance(value, own) < distance(value, other) for value, own, other in triples]))


def count_votes(frame: Frame, key_name: str, name: str) -> Votes:
    """The votes of all rows."""
    key, value = as_text(frame.columns[key_name]), frame.columns[name]
    table = frame.db.connection.execute(
        f"""SELECT key, value, n, "start", "end", first(value) OVER ranked AS winner, first(n) OVER ranked AS won,
            first("start") OVER ranked AS won_start, first("end") OVER ranked AS won_end,
            row_number() OVER ranked = 1 AS wins
        FROM (SELECT {key} AS key, {value}::VARCHAR AS value, count(*) AS n,
                     min({LINE}) AS "start", max({LINE}) AS "end"
              FROM {frame.rows(key, value)} WHERE {key} IS NOT NULL GROUP BY ALL)
        WINDOW ranked AS (PARTITION BY key ORDER BY value IS NULL, n DESC, value)
        QUALIFY sum(n) FILTER (value IS NOT NULL) OVER (PARTITION BY key) >= {FEWEST_VOTES}
        ORDER BY hash(key), value"""
    ).df()
    empty = table["value"].isna()
    return Votes(table[~empty], table[empty].set_index("key")["n"], value.type)


def troubled(frame: Frame, key_name: str, names: Sequence[str]) -> list[str]:
    """Those of the columns in which some key has two values, or an empty cell to fill. One query serves them all."""
    key, values = frame.columns[key_name], [frame.columns[name] for name in names]
    tests = ", ".join(
        f"min({value}) <> max({value}) OR count({value}) BETWEEN {FEWEST_VOTES} AND count(*) - 1 AS t{at}"
        for at, value in enumerate(values)
    )
    by_key = f"SELECT {tests} FROM {frame.rows(key, *values)} WHERE {key} IS NOT NULL GROUP BY {key}"
    [found] = frame.summary(f"SELECT bool_or(COLUMNS(*)) FROM ({by_key})")
    return list(compress(names, found))
