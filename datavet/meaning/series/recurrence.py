"""Spells that come back with the calendar, as nights, weekends and closed seasons do."""

from dataclasses import dataclass

import numpy as np

from datavet.meaning.series.cadence import Cadence
from datavet.meaning.series.timeline import Flags, Floats, Integers, Timeline

CYCLES_AWAY = (-2, -1, 1, 2)
MOST_CYCLES = 0.6
LIKE_LENGTH = 1.5
SHORTEST = 4
"""In steps. Shorter spells fall on the same hour of neighbouring days by chance."""


@dataclass(frozen=True)
class Spells:
    """Stretches of time that do not overlap, in the timeline's order."""

    groups: Integers
    starts: Floats
    ends: Floats

    def follow_the_calendar(self, timeline: Timeline, cadence: Cadence) -> Flags:
        """Whether each comes back daily, weekly or yearly. A series has few years, so one other is enough."""
        found, lengths = np.zeros(len(self.groups), dtype=bool), self.ends - self.starts
        for period in cadence.periods:
            is_a_year = period == cadence.periods[-1]
            is_telling = lengths >= max(period / 30, 0 if is_a_year else SHORTEST * cadence.step)
            found |= is_telling & self.recur(period, timeline, cadence.axis(timeline), fewest=1 if is_a_year else 2)
        return found

    def recur(self, period: float, timeline: Timeline, axis: Floats, fewest: int) -> Flags:
        """Whether a spell of like length stands at the same point of most cycles nearby, and of at least `fewest`."""
        if not len(self.groups):
            return np.zeros(0, dtype=bool)
        first, last = axis[timeline.bounds[:-1]][self.groups], axis[timeline.bounds[1:] - 1][self.groups]
        # The groups are laid end to end, so that one search serves all.
        apart = self.groups * (2 * np.ptp(axis)) - axis.min()
        lengths, middles = self.ends - self.starts, (self.starts + self.ends) / 2
        chances, matches = np.zeros((2, len(lengths)))
        for cycles in CYCLES_AWAY:
            then = middles + cycles * period
            other = np.maximum(np.searchsorted(self.starts + apart, then + apart, side="right") - 1, 0)
            covers = (self.groups[other] == self.groups) & (self.starts[other] <= then) & (then <= self.ends[other])
            is_alike = np.maximum(lengths, lengths[other]) <= LIKE_LENGTH * np.minimum(lengths, lengths[other])
            is_cut_short = (self.starts[other] <= first) | (self.ends[other] >= last)
            is_cut_short |= (self.starts <= first) | (self.ends >= last)
            chances += (first <= then) & (then <= last)
            matches += covers & (is_alike | is_cut_short)
        return np.asarray((lengths < period) & (matches >= np.maximum(fewest, MOST_CYCLES * chances)))
