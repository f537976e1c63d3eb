"""Saying where in a series a fault lies."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from datavet.db.names import LINE
from datavet.db.sql import among_lines
from datavet.db.types import json_scalar
from datavet.meaning.personal import masked
from datavet.meaning.series.series import Series, covered
from datavet.meaning.series.timeline import DAY, Integers
from datavet.readiness.findings import MOST_LISTED_ROWS, Stretch
from datavet.readiness.rules.examination import Examination
from datavet.records import Scalar
from datavet.text.formatting import numeral
from datavet.text.translation import _


class Spots(NamedTuple):
    """The faults of one kind in one column, each by its first and last row in the timeline."""

    kind: str
    column: str
    first: Integers
    last: Integers
    counts: Integers

    @property
    def largest(self) -> list[int]:
        """Those that are listed, the largest first."""
        return list(np.argsort(-self.counts, kind="stable")[:MOST_LISTED_ROWS].tolist())


@dataclass(frozen=True)
class Places:
    table: Examination
    series: Series

    @cached_property
    def _has_whole_days(self) -> bool:
        return not (self.series.timeline.local % DAY).any()

    def time(self, row: int) -> str | int | float:
        """A row's time, as its own clock showed it."""
        timeline = self.series.timeline
        local, ahead = float(timeline.local[row]), float(timeline.local[row] - timeline.times[row])
        if not timeline.is_calendar:
            return int(local) if local.is_integer() else local
        moment = datetime(1970, 1, 1) + timedelta(seconds=local)
        if self._has_whole_days:
            return moment.date().isoformat()
        return str(moment.replace(tzinfo=timezone(timedelta(seconds=round(ahead)))) if timeline.has_offsets else moment)

    def groups(self, rows: Sequence[int]) -> list[Scalar]:
        """The labels of these rows' series, masked if they are personal."""
        if not (name := self.series.group) or not rows:
            return [None for __ in rows]
        frame, lines = self.series.frame, self.series.timeline.lines[rows].tolist()
        key = frame.columns[name]
        labels = dict[int, Any](
            frame.summary(f"SELECT {LINE}, {key} FROM {frame.rows(key)} WHERE {among_lines(LINE, lines)}")
        )
        is_personal = any((found.kind, found.column) == ("personal_data", name) for found in self.table.findings)
        cells = [json_scalar(labels[line]) for line in lines]
        if is_personal and not self.table.choices.unmasks(name):
            return [cell if cell is None else masked(cell) for cell in cells]
        return list(map(self.table.column(name).shown, cells))

    def fields(self, spots: Spots, details: Sequence[dict[str, float]] = ()) -> dict[str, Any]:
        """A finding's `count`, `rows` and `where`."""
        timeline, listed = self.series.timeline, spots.largest
        rows = np.sort(timeline.rows[covered(len(timeline.rows), spots.first, spots.last)])
        where = (
            Stretch(
                group=group,
                start=self.time(spots.first[at]),
                end=self.time(spots.last[at]),
                count=int(spots.counts[at]),
                **(details[at] if details else {}),
            )
            for at, group in zip(listed, self.groups(spots.first[listed].tolist()), strict=True)
        )
        return {"count": int(spots.counts.sum()), "rows": rows[:MOST_LISTED_ROWS].tolist(), "where": tuple(where)}

    def spread(self, spots: Spots) -> list[str]:
        """Sentences on how many of a panel's series have the fault, and on the length of the list."""
        timeline, sentences = self.series.timeline, []
        if (total := len(timeline.bounds) - 1) > 1:
            some = numeral(len(np.unique(timeline.groups[spots.first])))
            sentences.append(_("That concerns {some} of the {total} series.", some=some, total=numeral(total)))
        if len(spots.first) > MOST_LISTED_ROWS:
            sentences.append(_("Only the {count} largest are listed.", count=numeral(MOST_LISTED_ROWS)))
        return sentences
