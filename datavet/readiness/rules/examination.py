"""A table under examination: what a rule sees of it, and how a finding changes it for the rules that follow."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from datavet.db.column_view import ColumnView
from datavet.db.frame import Frame
from datavet.db.types import NUMERIC
from datavet.meaning.corrections import Stated
from datavet.meaning.infer import Context, infer
from datavet.meaning.personal import masked
from datavet.meaning.records import Meaning
from datavet.meaning.series.series import Series
from datavet.readiness.choices.records import Choices
from datavet.readiness.choices.terms import divided, within
from datavet.readiness.findings import USER, Finding, Severity
from datavet.readiness.opinion import Opinion
from datavet.readiness.policy import settled, steps_to_take
from datavet.readiness.target import Target
from datavet.recipes.changes import measure
from datavet.recipes.recipe import run_steps
from datavet.recipes.steps import AnyStep, CodesToNull, DatesFromText
from datavet.recipes.steps.base import NO_GOAL
from datavet.records import Scalar
from datavet.skipped_parts import SkippedParts
from datavet.system.cached import cached_property
from datavet.tables.columns import ColumnProfile
from datavet.tables.stored import Table
from datavet.text.formatting import shortened
from datavet.text.translation import _, language
from datavet.values.claims import Claim, weakest

LONGEST_EXAMPLE = 120


@dataclass(frozen=True)
class ExaminedColumn:
    """One column, as a rule sees it. A rule learns what it is from `meaning`, never from its name."""

    view: ColumnView
    table: "Examination"

    @cached_property
    def meaning(self) -> Meaning:
        """It is inferred once for the same cells and the same context, so most columns keep theirs after a choice."""
        view, context = self.view, self.table.context
        if not view.frame.contents:
            return infer(view, context)
        key = ("meaning", language(), view.name, view.column.origin, _bearing_on(view.name, context))
        read = [view.column]
        if context.target and view.is_numeric:
            # Whether a counter is a feature depends on how it predicts the target in the training rows.
            read += [view.frame.columns[context.target], view.frame.is_training]
        return view.frame.remembered(key, read, lambda: infer(view, context))

    @property
    def read(self) -> ColumnProfile | None:
        """What the reader made of it, or would have. None for a column that a step added."""
        return self.table.profiles.get(self.view.name)

    @property
    def is_a_list(self) -> bool:
        """Whether its items are its features."""
        found = (
            finding
            for finding in self.table.findings
            if (finding.kind, finding.column) == ("list_values", self.view.name)
        )
        return any(map(steps_to_take, found))

    @property
    def is_a_doubtful_counter(self) -> bool:
        """Whether its numbers count up, and may all the same be a rank or a quantity."""
        role = self.meaning.role
        return (role.value, role.certainty, role.source) == ("identifier", "guess", "values")

    @property
    def keeps_spaces(self) -> bool:
        """Whether the user has undone the trimming of its labels."""
        return bool(self.read and not self.read.format.trims)

    def is_explained_in_time(self, odd: NDArray[np.float64]) -> bool:
        """Whether these odd values are those of a stuck or shifted stretch, which has a finding of its own."""
        return bool(self.table.series and self.table.series.explains(self.view.column, odd))

    def shown(self, cell: Scalar) -> Scalar:
        """A cell as a finding may hold it: masked if it is personal, unless the user says that it is not."""
        is_masked = self.meaning.personal and not self.table.choices.unmasks(self.view.column.origin)
        cell = masked(cell) if is_masked and cell is not None else cell
        return shortened(cell, LONGEST_EXAMPLE) if isinstance(cell, str) else cell

    def finding(
        self,
        kind: str,
        severity: Severity,
        evidence: str,
        examples: Iterable[Scalar] = (),
        claims: Iterable[Claim[Any]] = (),
        **more: Any,
    ) -> Finding:
        """A finding about this column. It is as certain as the weakest of its `claims`, and by default a guess.

        Example cells go in `examples` and not in `evidence`, so that they can be masked or withheld.
        """
        if claims := list(claims):
            sources = {claim.source for claim in claims}
            more["certainty"] = weakest(claim.certainty for claim in claims)
            if more["certainty"] == "confirmed":
                more["settled_by"] = USER if "user" in sources else self.table.opinion.model
                more["stated"] = "user" in sources
                more["review"] = next((claim.evidence for claim in claims if claim.source == "model"), "")
        cells, origin = tuple(map(self.shown, examples)), self.view.column.origin
        part = self.view.name.removeprefix(origin)
        return Finding(
            kind=kind, column=origin, part=part, severity=severity, evidence=evidence, examples=cells, **more
        )


def _bearing_on(name: str, context: Context) -> str:
    """All that `infer` learns about a column from outside its cells."""
    as_read = context.as_read.columns.get(name)
    own: list[object] = [
        context.corrections.get(name),
        context.profiles.get(name),
        name in context.labels,
        name == context.series,
        str(as_read),
    ]
    own.append(context.shared_placeholders.get(name))
    table = [context.roles, context.conventions, context.repeated_rows, sorted(context.shared_codes)]
    return repr([*own, context.unit_column(name), *table])


Rule = Callable[[ExaminedColumn], Iterable[Finding]]


@dataclass
class Examination:
    """Takes each proven or confirmed repair as it is found. Later rules see the cells of an open offer unchanged."""

    frame: Frame
    context: Context
    profiles: dict[str, ColumnProfile]
    choices: Choices
    opinion: Opinion
    findings: list[Finding] = field(default_factory=list)
    left_out: set[str] = field(default_factory=set)
    """Columns that will feed no feature."""
    skipped_parts: SkippedParts = field(default_factory=SkippedParts)
    target: Target = field(default_factory=Target)
    """It says how the rows lie in time."""
    lags: dict[str, int] = field(default_factory=dict)
    """As in `Evaluation`."""
    _columns: dict[str, ExaminedColumn] = field(default_factory=dict)

    @cached_property
    def series(self) -> Series | None:
        """None without a time. Ask only once the labels are repaired, since the group's tell the series apart."""
        time, group = self.target.time, self.target.series
        if not time:
            return None
        timed = run_steps(replace(self.context.as_read, filters=()), self.target.time_steps)
        # A date that seems to stand for "none" would open a gap of centuries.
        codes = [claim.value for claim in self.column(time).meaning.missing if not claim.unlikely]
        if codes and timed.columns[time].type == self.frame.columns[time].type:
            timed = CodesToNull(column=time, codes=tuple(code for code in codes if code is not None)).apply(timed)
        return Series(timed.put(group, self.frame.columns[group]) if group else timed, time, group)

    def column(self, name: str) -> ExaminedColumn:
        known = self._columns.get(name)
        if known is None or known.view.column is not self.frame.columns[name]:
            unchanged = self.frame.columns[name] is self.context.as_read.columns.get(name)
            view = self.context.view(name) if unchanged else ColumnView(self.frame, name)
            known = self._columns[name] = ExaminedColumn(view, self)
        return known

    def infer_ahead(self, names: Iterable[str]) -> None:
        """Work out these columns' meanings side by side, before the rules ask for them in turn."""
        columns = [self.column(name) for name in names]
        # Each meaning rests on the counts of all columns.
        self.frame.work_ahead(
            partial(getattr, column.view, "numbers" if column.view.is_numeric else "counts") for column in columns
        )
        self.frame.work_ahead(partial(getattr, column, "meaning") for column in columns)

    def run(self, rules: Iterable[Rule], names: Iterable[str]) -> None:
        """Run each rule on each of these columns."""
        names = list(names)
        for rule in rules:
            for name in names:
                with self.skipped_parts.on_error(_("The rule {rule} on {name}", rule=rule.__name__, name=repr(name))):
                    self.take(rule.__name__, rule(self.column(name)))

    def take(self, rule: str, found: Iterable[Finding]) -> None:
        """Settle one rule's findings about one column, and apply the repairs that the policy allows."""
        named: list[Finding] = []
        for finding in found:
            named.append(self._told_apart(finding.model_copy(update={"rule": finding.rule or rule}), named))
        halves = {at: steps for at, finding in enumerate(named) if (steps := self._divided(finding))}
        self._settle([finding for at, finding in enumerate(named) if at not in halves])
        for at, (accepted, rest) in halves.items():
            self._settle([self._half(named[at], accepted, is_new=False)])
            if rest:
                self._settle([self._half(named[at], rest, is_new=True)])

    def _told_apart(self, finding: Finding, others: list[Finding]) -> Finding:
        """The finding, with a number after its suffix if an earlier one has the same."""
        alike = (other for other in (*self.findings, *others) if other.column == finding.column)
        taken, numbered, number = {other.suffixed_key for other in alike}, finding, 1
        while numbered.suffixed_key in taken:
            number += 1
            numbered = finding.model_copy(update={"part": "", "suffix": f"{finding.own_suffix}_{number}"})
        return numbered

    def _divided(self, finding: Finding) -> tuple[AnyStep, AnyStep | None] | None:
        """The steps for the accepted part of an offer and for its rest, unless the user accepts all of it."""
        terms = self.choices.terms_for(finding)
        if not terms or finding.certainty == "proven" or self.choices.accepts(finding):
            return None
        return divided(finding, terms)

    def _half(self, offer: Finding, step: AnyStep, is_new: bool) -> Finding:
        column = self.column(step.inputs()[0])
        change = measure(self.frame, step.apply(self.frame), step.inputs()[:1])
        cells = column.view.cells(change.cells_changed)
        if is_new:
            sentence = _("What you accepted before does not cover {cells}.", cells=cells)
        else:
            sentence = _("What you accepted before covers {cells}.", cells=cells)
        return within(offer, step).model_copy(
            update={
                "evidence": f"{offer.evidence} {sentence}",
                "count": change.cells_changed,
                "examples": tuple(column.shown(old) for old, __ in change.examples),
                "is_new": is_new,
            }
        )

    def _settle(self, named: list[Finding]) -> None:
        findings = [self._with_preview(finding) for finding in settled(named, self.choices, self.opinion)]
        frame, taken = self.frame, []
        for step in (step for finding in findings for step in steps_to_take(finding)):
            if step.repairs and step not in taken:
                frame = step.apply(frame)
            taken.append(step)
        self.frame = frame
        self.findings += findings
        self.left_out.update(name for step in taken if step.effect == "drops columns" for name in step.inputs())

    def read_as_features(self) -> None:
        """Give columns with an open offer the type that they will have in the features."""
        for step in (step for finding in self.findings for step in steps_to_take(finding)):
            if step.parses_for_features and self._is_unread(step):
                self.frame = step.apply(self.frame)

    def _is_unread(self, step: AnyStep) -> bool:
        kind = self.frame.columns[step.inputs()[0]].type
        return kind == "text" or (kind in NUMERIC and isinstance(step, DatesFromText))

    def _with_preview(self, finding: Finding) -> Finding:
        steps: list[AnyStep] = [other for other in finding.steps if other.effect not in ("drops rows", "drops columns")]
        is_due = finding.certainty == "guess" and not finding.preview
        if not is_due or not steps or (finding.column or "") not in self.frame.columns:
            return finding
        after = self.frame
        for step in steps:
            after = step.fit(after, NO_GOAL).apply(after)
        shown = self.column(steps[0].inputs()[0]).shown
        pairs = measure(self.frame, after, steps[0].inputs()[:1]).examples
        return finding.model_copy(update={"preview": tuple((shown(old), shown(new)) for old, new in pairs)})


def examination_of(table: Table, frame: Frame, choices: Choices, opinion: Opinion, **context: Any) -> Examination:
    """An examination of `frame`, which holds the rows of `table`. `context` has further fields of `Context`."""
    corrections = {name: [Stated(correction=correction, source="user")] for name, correction in choices.columns.items()}
    # To accept a finding that a model's correction removed is to overrule that correction.
    overruled = {finding.column for finding in opinion.explained_away if choices.accepts(finding)}
    for name, stated in opinion.corrections.items():
        if name not in overruled:
            corrections.setdefault(name, []).append(stated)
    known = Context(
        frame, corrections=corrections, conventions=table.profile.conventions, profiles=table.profiles, **context
    )
    return Examination(frame, known, table.profiles, choices, opinion)
