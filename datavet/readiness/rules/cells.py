"""Running the detectors of bad cells, each on the column as the ones before it would leave it."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial

from datavet.readiness.findings import Finding
from datavet.readiness.rules import codes, dates, magnitudes, numbers, placeholders
from datavet.readiness.rules import labels as spellings
from datavet.readiness.rules.subject import Subject
from datavet.tables.db.frame import Frame
from datavet.tables.options import DateOrder

Detector = Callable[[Subject], Iterable[Finding]]


@dataclass
class Examination:
    """A frame that takes each suggested repair as it is found."""

    frame: Frame
    findings: list[Finding] = field(default_factory=list)
    _subjects: dict[str, Subject] = field(default_factory=dict)

    def subject(self, name: str) -> Subject:
        known = self._subjects.get(name)
        if known is None or known.column is not self.frame.columns[name]:
            known = self._subjects[name] = Subject(self.frame, name)
        return known

    def run(self, detector: Detector, names: Iterable[str]) -> None:
        for name in names:
            self.take(detector(self.subject(name)))

    def take(self, findings: Iterable[Finding]) -> None:
        applied = []
        for finding in list(findings):
            self.findings.append(finding)
            for step in finding.steps:
                if step.repairs and step not in applied:
                    applied.append(step)
                    self.frame = step.apply(self.frame)

    def neighbours(self, names: list[str]) -> Iterator[tuple[Subject, Subject]]:
        for at, name in enumerate(names):
            for other in [*names[at + 1 : at + 2], *names[max(0, at - 1) : at]]:
                yield self.subject(name), self.subject(other)

    def repair_cells(
        self,
        names: list[str],
        labels: Collection[str] = (),
        undecided: Collection[str] = (),
        date_order: DateOrder | None = None,
    ) -> None:
        """`labels` are never read as quantities. `undecided` columns wait for an option, and are left alone."""
        names = [name for name in names if name not in undecided]
        measures = [name for name in names if name not in labels]
        self.run(placeholders.words_for_missing, names)
        self.run(numbers.years_in_brackets, measures)
        self.run(numbers.pairs_of_numbers, measures)
        self.run(partial(dates.dates_in_text, given_order=date_order), measures)
        self.run(numbers.numbers_in_text, measures)
        for subject, neighbour in self.neighbours(names):
            self.take(spellings.spilled_values(subject, neighbour))
        self.run(spellings.variant_spellings, names)
        self.run(placeholders.placeholder_dates, names)
        shared = codes.shared_codes(map(self.subject, names))
        self.run(partial(codes.numeric_codes, shared=shared), names)
        spelled_out = {each.column for each in self.findings if each.kind == "numeric_as_text" and each.steps}
        self.run(magnitudes.two_scales, [name for name in measures if name not in spelled_out])
        self.run(magnitudes.impossible_values, measures)
