"""The search for relations in a table under examination. It learns from training rows alone."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property

from datavet.db.frame import Column, Frame
from datavet.db.types import NUMERIC, TEMPORAL
from datavet.meaning.relations.candidates import TIMES_IN_REACH
from datavet.meaning.relations.fitting import Fit
from datavet.meaning.relations.sample import Sample, sample_of
from datavet.meaning.relations.search import SAMPLE_ROWS, equations
from datavet.readiness.rules.examination import Examination
from datavet.skipped_parts import skip_for_size
from datavet.text.translation import _


@dataclass(frozen=True)
class RelationSearch:
    frame: Frame
    names: tuple[str, ...]
    """The columns of numbers and times that take part, the target among them."""
    target: str | None

    @cached_property
    def sample(self) -> Sample:
        return training_sample(self.frame, self.names, SAMPLE_ROWS)

    def equations(self, without: Collection[str] = ()) -> list[Fit]:
        names = tuple(name for name in self.names if name not in without)
        return self.frame.remembered(
            ("equations", names, self.target),
            _read(self.frame, names),
            lambda: equations(self.sample.only(names), self.target),
        )


def search_among(examination: Examination, names: Iterable[str], target: str | None) -> RelationSearch:
    """A target of classes takes part if they are numbers, such as a score from 0 to 10."""
    frame = examination.frame
    columns = (examination.column(name) for name in names if frame.columns[name].type in (*NUMERIC, *TEMPORAL))
    used = [
        column.view.name
        for column in columns
        if column.view.counts.distinct > 1 and column.meaning.role.value != "identifier"
    ]
    if sum(frame.columns[name].type in TEMPORAL for name in used) > TIMES_IN_REACH + 1:
        reason = _("only dates up to {most} date columns apart were compared", most=TIMES_IN_REACH)
        skip_for_size(_("Part of the search for relations"), reason)
    if target and examination.column(target).view.is_numeric and examination.column(target).view.counts.distinct > 2:
        return RelationSearch(frame, (*used, target), target)
    return RelationSearch(frame, tuple(used), None)


def training_sample(frame: Frame, names: tuple[str, ...], most: int) -> Sample:
    if len(names) < 2:
        return Sample({}, {})
    return frame.remembered(
        ("numbers", names, most), _read(frame, names), lambda: sample_of(frame.training(), names, most)
    )


def _read(frame: Frame, names: Iterable[str]) -> list[Column]:
    return [*(frame.columns[name] for name in names), frame.is_training]
