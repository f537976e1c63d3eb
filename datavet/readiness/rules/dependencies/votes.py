"""Telling a dependency with wrong cells from a mere correlation, by how the rows of each key vote."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from rapidfuzz.distance import Indel

from datavet.db.frame import Frame, as_text
from datavet.db.names import LINE
from datavet.db.types import NUMERIC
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
    gaps: int
    """Empty cells under these keys."""
    is_numeric: bool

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
    def is_dependency(self) -> bool:
        """Whether the key settles the value, but for a few scattered cells."""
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
            return abs(float(one) - float(other)) if self.is_numeric else Indel.normalized_distance(one, other)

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
    return Votes(table[~empty], int(table["n"][empty].sum()), value.type in NUMERIC)
