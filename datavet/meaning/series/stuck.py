"""Runs of one value that are far longer than the series' own habit allows."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from datavet.meaning.series.cadence import Cadence
from datavet.meaning.series.recurrence import Spells
from datavet.meaning.series.timeline import Flags, Floats, Integers, Timeline, starts_of

SHORTEST = 6
FEWEST_RUNS = 12
BY_CHANCE = 1e-4
"""That a sound column has such a run."""
BURSTS = 0.6
"""Repeats come in bursts, so a run counts for this share of its length."""
NEIGHBOURS = 10
TIMES_THE_USUAL, TIMES_A_STEP = 4, 10
"""Against the longer runs of a series that mostly moves, and of one that mostly stays."""
STAYS_OFTEN, RUNS_OF_A_GAUGE = 0.3, 200
"""A series that often stays is set by someone, as a rate is, unless it flickers as a coarse gauge does."""
FEWEST_RETURNS = 4


class Runs(NamedTuple):
    """Runs of one value, by their first and last rows in the timeline."""

    first: Integers
    last: Integers
    value: Floats
    is_stuck: Flags
    is_habit: Flags
    """The series rests at that value, or at that time. A run may be neither this nor stuck."""

    def where(self, chosen: Flags) -> "Runs":
        return Runs(*(field[chosen] for field in self))  # type: ignore[arg-type]


@dataclass(frozen=True)
class _AllRuns:
    groups: Integers
    values: Floats
    lengths: Integers


def long_runs(timeline: Timeline, cadence: Cadence, values: Floats) -> Runs:
    """Those of at least `SHORTEST` rows. An empty cell neither ends a run nor counts in it."""
    known = np.flatnonzero(~np.isnan(values))
    starts = starts_of(timeline.groups[known], values[known])
    lengths = np.diff(np.r_[starts, len(known)])
    long = np.flatnonzero(lengths >= SHORTEST)
    first, last = known[starts[long]], known[starts[long] + lengths[long] - 1]
    if not len(long):
        return Runs(first, last, values[first], *np.zeros((2, 0), dtype=bool))
    runs = _AllRuns(timeline.groups[known[starts]], values[known[starts]], lengths)
    rests = _at_rest(runs)
    is_stuck = np.where(rests[long], _outlasts_its_rests(runs, rests)[long], _outlasts_chance(runs, rests, long))
    axis = cadence.axis(timeline)
    recurs = Spells(timeline.groups[first], axis[first], axis[last]).follow_the_calendar(timeline, cadence)
    return Runs(first, last, values[first], is_stuck & ~recurs, recurs | rests[long])


def frozen_with(runs: Runs, first: Integers, last: Integers) -> Runs:
    """The runs, of which those are stuck too that start and end with a stuck run of another column."""
    if not len(first) or not len(runs.first):
        return runs
    middle = np.maximum(np.searchsorted(runs.first, (first + last) // 2, side="right") - 1, 0)
    shared = np.minimum(last, runs.last[middle]) - np.maximum(first, runs.first[middle])
    whole = np.maximum(last, runs.last[middle]) - np.minimum(first, runs.first[middle])
    is_stuck = runs.is_stuck.copy()
    is_stuck[middle[(shared >= 0.7 * whole) & ~runs.is_habit[middle]]] = True
    return runs._replace(is_stuck=is_stuck)


def _at_rest(runs: _AllRuns) -> Flags:
    """Runs at 0, or at the series' floor or ceiling, if it starts there, comes back often or gets there gently."""
    starts = starts_of(runs.groups)
    sizes = np.diff(np.r_[starts, len(runs.groups)])
    low, high = (np.repeat(end.reduceat(runs.values, starts), sizes) for end in (np.minimum, np.maximum))
    is_first = np.zeros(len(low), dtype=bool)
    is_first[starts] = True
    is_gentle = np.abs(runs.values - np.roll(runs.values, 1)) <= 0.1 * (high - low)
    rests = is_first & (runs.values == 0)
    for is_there in (runs.values == 0, runs.values == low, runs.values == high):
        returns = np.repeat(np.add.reduceat(is_there.astype(np.int64), starts), sizes)
        rests |= is_there & ((returns >= FEWEST_RETURNS) | (is_gentle & ((runs.values == low) | (runs.values == high))))
    return np.asarray(rests)


def _outlasts_its_rests(runs: _AllRuns, rests: Flags) -> Flags:
    """A dry spell may last any time. Nights are all alike, and a series that seldom rests does so briefly."""
    found = np.zeros(len(rests), dtype=bool)
    if not rests.any():
        return found
    lengths, groups = runs.lengths[rests], runs.groups[rests]
    alike = pd.Series(lengths).groupby([groups, runs.values[rests]])
    which = alike.ngroup().to_numpy()
    middle, long = (alike.quantile(share).to_numpy()[which] for share in (0.5, 0.9))
    count, rows = np.bincount(which)[which], np.bincount(runs.groups, runs.lengths)[groups]
    is_regular = (middle >= SHORTEST) & (long <= 2 * middle) & (lengths >= TIMES_THE_USUAL * long)
    is_seldom = np.bincount(which, lengths)[which] - lengths <= 0.1 * (rows - lengths)
    is_seldom &= lengths >= TIMES_A_STEP * np.maximum(long, 2)
    is_first = np.r_[True, np.diff(runs.groups) != 0][rests]
    found[rests] = (count >= FEWEST_RUNS) & (is_regular | is_seldom) & ~is_first
    return found


def _outlasts_chance(runs: _AllRuns, rests: Flags, long: Integers) -> Flags:
    """Whether these runs are too long for how often the series repeats a value, over all and near them."""
    moving, group = ~rests, runs.groups[long]
    repeats = moving & (runs.lengths > 1)
    count = np.bincount(runs.groups, moving)[group]
    overall = np.bincount(runs.groups, repeats)[group] / np.maximum(count, 1)
    start = np.maximum(long - NEIGHBOURS, np.searchsorted(runs.groups, group))
    end = np.minimum(long + NEIGHBOURS + 1, np.searchsorted(runs.groups, group, side="right"))
    repeated, counted = (np.r_[0, np.cumsum(flags)] for flags in (repeats, moving))
    nearby = (repeated[end] - repeated[start] - 1) / np.maximum(counted[end] - counted[start] - 1, 1)
    chance = np.clip(np.maximum(overall, nearby), 1e-9, 1)
    lengths = runs.lengths[long]
    found = BURSTS * (lengths - 1) * np.log(chance) < np.log(BY_CHANCE / len(moving))
    found &= count >= np.where(overall < STAYS_OFTEN, FEWEST_RUNS, RUNS_OF_A_GAUGE)
    if found.any():
        chosen = moving & np.isin(runs.groups, group[found])
        usual = pd.Series(runs.lengths[chosen]).groupby(runs.groups[chosen]).quantile(0.95, interpolation="lower")
        found &= lengths >= usual.reindex(group).to_numpy() * np.where(
            overall < STAYS_OFTEN, TIMES_THE_USUAL, TIMES_A_STEP
        )
        # A list price comes back after each promotion.
        same = pd.Series(lengths).groupby([group, runs.values[long]]).transform("size").to_numpy()
        found &= (same < FEWEST_RETURNS) | (chance < 0.1)
    return np.asarray(found)
