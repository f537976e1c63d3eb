"""The transformer's changes to the plan, and the guards on each."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from datavet.agents.quoting import page, quote
from datavet.db.column_view import ColumnView
from datavet.db.frame import Frame, lineage
from datavet.db.names import match_name
from datavet.errors import Refusal
from datavet.readiness.agents.inspection import ToolContext
from datavet.readiness.agents.losses import Excess, excess, losses_of
from datavet.readiness.agents.repairs import brings_units_together, check_not_converted, has_known_factors, mapping_step
from datavet.readiness.evaluation import Evaluation
from datavet.readiness.findings import RULES, USER, Finding
from datavet.readiness.kinds import Loss
from datavet.readiness.planning.carrying_over import as_chosen
from datavet.readiness.planning.step_runner import AppliedStep, StepRunner
from datavet.readiness.planning.suggestions import suggested_steps
from datavet.readiness.policy import decided, is_an_offer, leaves_column_out, objection, steps_to_take
from datavet.readiness.rules.added import barred_sources
from datavet.recipes.steps import (
    AnyStep,
    Compute,
    ConvertUnits,
    DropColumns,
    DropRows,
    MapValues,
    RankLabels,
    parse_step,
)
from datavet.text.translation import Language, _, use_language

NAME = "transformer_agent"


def waits_for_the_end(step: AnyStep) -> bool:
    """An encoding takes its column's place, so a suggested one waits until the agent has finished with the column."""
    return step.effect == "encodes" and not isinstance(step, RankLabels)


def is_only_the_users(finding: Finding, target: str | None) -> bool:
    """Whether no model may take it: the user refused it, it changes the target, or another model's word fell short."""
    return finding.refused or (is_an_offer(finding) and (finding.column == target or finding.found_by != RULES))


def about_a_drop(name: str, language: Language) -> Finding:
    with use_language(language):
        return Finding(
            kind="destructive_step",
            column=name,
            severity="medium",
            evidence=_("The transformer left this column out of the features, and no finding speaks against it."),
            advice=_("To keep the column, refuse this finding."),
            found_by=NAME,
            suffix="drop_columns",
            offered=(DropColumns(columns=(name,)),),
        )


@dataclass(kw_only=True)
class TransformerToolContext(ToolContext):
    runner: StepRunner
    evaluation: Evaluation
    language: Language = "en"
    confirmed: set[int] = field(default_factory=set)
    """The guesses that were accepted by their numbers."""
    skipped: set[int] = field(default_factory=set)
    """The findings whose steps were taken back."""
    declined: dict[int, str] = field(default_factory=dict)
    deferred: list[AnyStep] = field(default_factory=list)
    """Encodings name their columns after values, so those of withheld values wait until the agent has finished."""
    losses: dict[int, Counter[Loss]] = field(default_factory=dict)
    """Those of the agent's own steps, by their numbers."""
    warned: set[str] = field(default_factory=set)
    """The keys of the findings that a repeat of a refused step would raise."""
    raised: dict[str, Finding] = field(default_factory=dict)

    def apply_plan(self) -> list[str]:
        """Apply the steps that the policy takes, and return a line on each that failed."""
        failures = []
        for step in suggested_steps(self.evaluation.findings):
            try:
                if not (waits_for_the_end(step) or self.runner.has(step) or self._is_for_other_rows(step)):
                    self.runner.add(step)
            except Refusal as refusal:
                failures.append(f"The {step.op} for #{step.finding} failed: {refusal}")
        self.table = self.runner.frame
        return failures

    def _is_for_other_rows(self, step: AnyStep) -> bool:
        held_back = self.evaluation.context.held_back if self.evaluation.context else ()
        return bool(step.inputs()) and all(name in held_back for name in step.inputs())

    def apply_each(self, steps: Iterable[AnyStep | dict[str, Any]]) -> str:
        """Apply the valid steps, and refuse the others together. A step on the column of a failed one is not tried."""
        done, failures, failed = list[str](), list[str](), set[str]()
        for position, given in enumerate(steps, 1):
            named = _columns_named(given)
            try:
                if not failed.isdisjoint(named):
                    raise Refusal("An earlier step on its column failed.")
                if not self.runner.has(step := parse_step(given) if isinstance(given, dict) else given):
                    done += self._guarded([step], None, replaces=False)
            except Refusal as refusal:
                failed |= named
                failures.append(f"Item {position} failed: {refusal}")
        applied = page(done, len(done), self.page_chars, "They were applied.") if done else "No step was applied."
        if failures:
            raise Refusal("\n".join([page(failures, len(failures), self.page_chars, ""), applied]))
        return applied

    def splice(self, number: int, given: Sequence[dict[str, Any]], replaces: bool) -> str:
        """Put the steps before a step or in its place, all or none. A replacement answers the same finding."""
        old, steps = self.runner.numbered(number), list(map(parse_step, given))
        if replaces:
            self.check_may_go(old)
            steps = [step if step.finding else step.linked(old.step.finding) for step in steps]
        before = {applied.number: applied.change for applied in self.runner.applied}
        lines = self._guarded(steps, number, replaces)
        moved = (later for later in self.runner.applied if before.get(later.number, later.change) != later.change)
        return "\n".join([*lines, *(f"Now {self.step_line(later)}" for later in moved)]) or f"Step {number} is gone."

    def check_may_go(self, applied: AppliedStep) -> None:
        if any(found.id == applied.step.finding and found.settled_by == USER for found in self.findings):
            raise Refusal(f"Step {applied.number} is the user's choice, and stays.")

    def take_back(self, finding: Finding) -> None:
        """Undo the finding's own steps."""
        if finding.settled_by == USER and steps_to_take(finding):
            raise Refusal(f"#{finding.id} is the user's choice, and stays.")
        for applied in reversed(list(self.runner.applied)):
            if applied.asked.linked(None) in finding.steps and not applied.is_the_targets:
                self.check_may_go(applied)
                self.runner.undo(applied.number)
        self.skipped.add(finding.id)
        self.confirmed.discard(finding.id)
        self.table = self.runner.frame

    def _guarded(self, steps: Sequence[AnyStep], number: int | None, replaces: bool) -> list[str]:
        """Apply steps at the end or at a step's place. If one of them destroys too much, none is kept."""
        runner, earlier = self.runner, list(self.runner.applied)
        frame = runner.before(runner.numbered(number)) if number else runner.clean
        own = [not self._is_suggested(step) for step in steps]
        steps = [self._checked(step, frame) if is_own else step for step, is_own in zip(steps, own, strict=True)]
        new = runner.splice(number, steps, replaces) if number else [runner.add(step) for step in steps]
        try:
            for applied in (applied for applied, is_own in zip(new, own, strict=True) if is_own):
                if (too_much := self._excess(applied, earlier)) and not self._may_destroy(applied, too_much):
                    runner.applied[:] = earlier
                    return [f"{applied.step.op} was not applied. It goes to the user as an open finding."]
        except Refusal:
            runner.applied[:] = earlier
            raise
        finally:
            self.table = runner.frame
        return [self._line_or_deferral(applied) for applied in new]

    def _line_or_deferral(self, applied: AppliedStep) -> str:
        is_withheld = not self.view.send_values or self.view.personal & set(applied.origins)
        if not (applied.step.names_features_after_values and is_withheld):
            return self.step_line(applied)
        self.deferred.append(self.runner.undo(applied.number).asked)
        self.table = self.runner.frame
        return f"{applied.step.op} {quote(applied.step.inputs()[0])}: accepted, and applied when you finish."

    def _is_suggested(self, step: AnyStep) -> bool:
        target = self.runner.target.name
        return any(
            step.linked(None)
            in (*finding.interim_steps, *(() if is_only_the_users(finding, target) else finding.steps))
            for finding in self.evaluation.findings
            if not finding.refused
        )

    def _scratch(self, until: int | None = None) -> set[str]:
        """Return the columns that the agent's own steps made. Whatever it does to those, the file loses nothing."""
        names = set[str]()
        for applied in self.runner.applied:
            if applied.number == until:
                break
            is_renamed = applied.step.effect == "renames" and not names.isdisjoint(applied.change.removed)
            if is_renamed or (applied.step.effect == "adds" and applied.number in self.losses):
                names = names - set(applied.change.removed) | set(applied.change.added)
        return names

    def _is_on_scratch(self, step: AnyStep, until: int | None = None) -> bool:
        changed = step.inputs()[:1] if step.op in ("recompute", "convert_units") else step.inputs()
        return step.effect != "drops rows" and all(match_name(name, self._scratch(until)) for name in changed)

    def _excess(self, applied: AppliedStep, earlier: Sequence[AppliedStep]) -> Excess | None:
        """Return what the step destroys too much, with what later steps now destroy, and the agent's earlier steps.

        Cells add up within a column. Rows that are dropped for no finding add up over all columns.
        """
        runner = self.runner
        if self._is_on_scratch(applied.step, applied.number):
            self.losses[applied.number] = Counter()
            return None
        caused, changes = losses_of(applied, runner.before(applied)), {old.number: old.change for old in earlier}
        for later in (later for later in runner.applied if later.number in changes):
            if not set(later.origins).isdisjoint(applied.origins):
                caused["nulled"] += max(0, later.change.turned_null - changes[later.number].turned_null)
                caused["dropped"] += max(0, later.change.rows_dropped - changes[later.number].rows_dropped)
        self.losses[applied.number] = caused = +caused
        if isinstance(step := applied.step, ConvertUnits) and caused["rescaled"]:
            check_not_converted(step, (other.step for other in runner.applied if other.number != applied.number))
            if not (has_known_factors(step) and brings_units_together(step, runner.before(applied))):
                return Excess("rescaled", caused["rescaled"], 0, runner.start.size)
            del caused["rescaled"]
        alike = (twin for twin in runner.applied if twin.origins[:1] == applied.origins[:1])
        lost = sum((self.losses.get(twin.number, Counter()) for twin in alike), Counter[Loss]())
        if applied.step.finding is None:
            others = (other for other in runner.applied if other.origins[:1] != applied.origins[:1])
            lost["dropped"] += sum(
                self.losses.get(other.number, Counter())["dropped"] for other in others if other.step.finding is None
            )
        return excess(applied, Counter({way: lost[way] for way in caused}), self.evaluation.findings, runner.start.size)

    def _may_destroy(self, applied: AppliedStep, too_much: Excess) -> bool:
        """Return whether the user has accepted such a step. If not, it is refused at first, and then an offer."""
        with use_language(self.language):
            finding = Finding(
                kind="destructive_step",
                column=next(iter(applied.origins), None),
                severity="high",
                evidence=str(too_much),
                count=too_much.lost,
                steps=(applied.asked.linked(None),),
                found_by=NAME,
                suffix=applied.step.op,
            )
            accepted = self.evaluation.choices.accepts(finding)
            if accepted:
                self.raised[finding.suffixed_key] = as_chosen(finding, applied.step.describe())
                return True
        if finding.key not in self.warned:
            self.warned.add(finding.key)
            raise Refusal(f"{too_much} Narrow it. If you send it again, it goes to the user as an open finding.")
        self.raised[finding.suffixed_key] = finding if accepted is None else decided(finding, USER, accepted)
        return False

    def _checked(self, step: AnyStep, frame: Frame) -> AnyStep:
        """Return a step of the agent's own, or refuse one that changes the target or goes against the user's word."""
        # The choices name the file's columns, whatever a step has made of them since.
        columns = {**self.runner.frame.columns, **self.runner.clean.columns, **frame.columns}
        read = [columns[found] for name in step.inputs() if (found := match_name(name, columns))]
        origins = [column.origin for column in read]
        if self.runner.target.name in origins and not (isinstance(step, DropRows) and step.where == "missing"):
            raise Refusal("The split rests on the target's values, and only the user can change them.")
        if step.effect == "adds" or step.op in ("recompute", "convert_units"):
            self._check_sources(
                step, {column.origin for column in lineage(read if step.effect == "adds" else read[1:])}
            )
        if isinstance(step, Compute):
            # As a part of another column, it could hide that the column itself was dropped.
            return step.model_copy(update={"part_of": None})
        if step.inputs() and self._is_on_scratch(step):
            return step
        if reason := objection(step, origins, self.evaluation.findings, self.evaluation.choices):
            raise Refusal(f"{reason} Leave it as it is.")
        for name in origins if step.effect == "drops columns" else ():
            finding = about_a_drop(name, self.language)
            if self.evaluation.choices.accepts(finding) is False:
                self.raised[finding.suffixed_key] = decided(finding, USER, accepted=False)
                raise Refusal(f"The user keeps {name!r} as a feature. Leave it as it is.")
        if isinstance(step, MapValues) and (mapped := match_name(step.column, frame.columns)):
            return mapping_step(ColumnView(frame, mapped), step.mapping, self.view).linked(step.finding)
        return step

    def _check_sources(self, step: AnyStep, origins: set[str]) -> None:
        findings = self.evaluation.findings
        barred = {found.column for found in findings if found.kind == "target_leakage" and leaves_column_out(found)}
        if leaks := origins & (barred | barred_sources(step, self.evaluation.choices)):
            raise Refusal(f"{min(leaks)!r} is a leak or left out by the user, so nothing may come from it.")
        if step.op in ("compute", "recompute", "convert_units") and (hidden := origins & self.view.personal):
            raise Refusal(f"The cells of {min(hidden)!r} are masked, so {step.op} cannot read them.")

    def step_line(self, applied: AppliedStep) -> str:
        origin = self.view.most_private(applied.origins)
        show = (lambda value: self.view.cell(origin, value)) if self.view.send_values else None
        columns = " ".join(map(quote, applied.step.inputs()))
        finding = f" for #{applied.step.finding}" if applied.step.finding else ""
        return f"step {applied.number} {applied.step.op} {columns}{finding}: {applied.change.describe(show)}"


def _columns_named(step: AnyStep | dict[str, Any]) -> set[str]:
    names = [step.get(key) for key in ("column", "name")] if isinstance(step, dict) else step.inputs()
    return {name.casefold() for name in names if isinstance(name, str)}
