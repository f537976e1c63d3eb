"""Turn a hypothesis into the exact test that it gets."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import comb
from typing import Any

from datavet.db.names import match_name
from datavet.errors import InputError, Refusal
from datavet.research.dependent_rows import subject_under
from datavet.research.hypotheses.cautions import cautions_for
from datavet.research.hypotheses.conditions import Condition, parse_conditions, rows_meeting
from datavet.research.hypotheses.families import design_columns, model_for
from datavet.research.hypotheses.planned import PlannedTest
from datavet.research.hypotheses.repeated_measures import (
    auxiliary_columns,
    calendar_column,
    random_effects,
    visit_column,
)
from datavet.research.hypotheses.spec import Hypothesis, Label
from datavet.research.hypotheses.study_design import StudyDesign
from datavet.research.hypotheses.variables import AFFIRMATIVE, MOST_LABELS, Columns
from datavet.research.sealing import SplitRule
from datavet.research.statistics.design import Specification
from datavet.research.statistics.matrix import MOST_TERMS
from datavet.text.translation import _

MOST_STRATA = 8


def plan_stated(
    hypotheses: Sequence[Hypothesis], columns: Columns, rule: SplitRule, is_detected: bool = False
) -> tuple[PlannedTest, ...]:
    """Return the tests of the user's own hypotheses, which may use all rows."""
    planner = Planner(columns, rule, subject_under(rule, columns), stated=True, is_detected=is_detected)
    try:
        return planner.plan_all(hypotheses)
    except Refusal as refusal:
        raise InputError(str(refusal)) from None


@dataclass(frozen=True)
class Planner:
    columns: Columns
    rule: SplitRule
    """The subject and the time that tests allow for."""
    subject: str | None
    """From `subject_under`. It matters only if the rule has a time."""
    stated: bool = False
    """Whether the user gave the hypotheses beforehand."""
    split: SplitRule | None = None
    """How the rows were sealed, if not by `rule`."""
    picked_among: int = 1
    """See `PlannedTest`."""
    explored_pairs: int = 0
    """How many pairs of columns a proposal could have been about. By default, all."""
    is_detected: bool = False
    """Whether `rule` was detected, and so gives way to what a stated hypothesis says of its columns."""

    @cached_property
    def design(self) -> StudyDesign:
        return StudyDesign(self.columns, self.rule.frequency)

    def plan_all(self, hypotheses: Sequence[Hypothesis]) -> tuple[PlannedTest, ...]:
        """Return a test for each hypothesis. Raises `Refusal`, with its number, for the first that does not fit."""
        if sum(hypothese.primary for hypothese in hypotheses) > 1:
            raise Refusal(_("Only one hypothesis can be primary."))
        planned = []
        for number, hypothese in enumerate(hypotheses, 1):
            try:
                planned.append(self.plan_one(hypothese))
            except Refusal as refusal:
                raise Refusal(_("Hypothesis {number}: {reason}", number=number, reason=refusal)) from None
        return tuple(planned)

    def plan_one(self, given: Hypothesis) -> PlannedTest:
        """Return what `plan` does, after a detected subject or time has given way to the hypothesis."""
        return self._suiting(given).plan(given)

    def _suiting(self, given: Hypothesis) -> "Planner":
        """Return the planner without a detected subject or time to which the hypothesis gives another part."""
        if not self.is_detected:
            return self

        def unless_among(name: str | None, *parts: str | None) -> str | None:
            is_taken = name and any(part and match_name(part, [name]) for part in parts)
            return None if is_taken or (given.cluster and given.random is None) or given.frequency else name

        measured = (given.outcome, given.duration, given.offset, given.weights, given.before)
        group = unless_among(self.rule.group, *measured, given.exposure, given.by)
        time = unless_among(self.rule.time, *measured, *((given.exposure, given.by) if group else ()))
        if (rule := SplitRule(group=group, time=time)) == self.rule:
            return self
        columns = Columns(self.columns.table, group)
        return replace(self, columns=columns, rule=rule, subject=group if time else None)

    def plan(self, given: Hypothesis) -> PlannedTest:
        """Return the test for a hypothesis. Raises `Refusal`, saying what to change, if it does not fit the columns."""
        columns, has_chosen, given = self.columns, bool(given.cluster), self._with_exact_names(given)
        roles = _Roles(given, columns, parse_conditions(given.where, columns))
        model = model_for(given, given.outcome, columns, roles.holds_labels(given.outcome), roles.outcome_levels())
        given = self._allowing_for_dependence(given, model["family"], has_chosen)
        roles = replace(roles, given=given)
        test = Specification(
            **given.model_dump(include={"outcome", "exposure", "by", "cluster"}),
            **design_columns(given, columns),
            **model,
            **roles.exposure_terms(),
            adjust_for=tuple(sorted(name for name in given.adjust_for if name != given.by)),
            by_levels=roles.modifier_levels(),
            labels=tuple(sorted(filter(roles.holds_labels, given.adjust_for))),
            time=self.rule.time,
            gls=bool(given.gls),
            impute=given.missing == "impute",
        )
        test = replace(test, **random_effects(test, given, columns, self.rule.group or self.subject, has_chosen))
        test = replace(test, visit=visit_column(test, columns))
        test = replace(test, calendar=calendar_column(test, columns), auxiliary=auxiliary_columns(test, columns))
        if test.levels and not has_chosen:
            # Stated again as it is shown, the hypothesis must get the same model.
            given = given.model_copy(update={"cluster": None})
        if test.family != "gaussian" and given.smallest_effect and given.smallest_effect <= 1:
            raise Refusal(
                _("{name} gets a ratio, so smallest_effect must be one above 1, such as 1.2.", name=repr(test.outcome))
            )
        return PlannedTest(
            hypothesis=given.model_copy(update=self._typed_labels(test)),
            test=test,
            conditions=roles.conditions,
            sealed_by=None if self.stated else self.split or self.rule,
            objection=self._objection(test),
            picked_among=self._picked_among(test),
            cautions=cautions_for(test, self.design),
            contrast_is_a_slope=bool(test.contrast) and not given.contrast and not roles.holds_labels(test.exposure),
        )

    def _picked_among(self, test: Specification) -> int:
        """Where both halves have the same subjects, and those get no terms, a chance pattern shows in both."""
        shares_subjects = self.subject and self.rule.time and not (self.split or self.rule).group
        if self.stated or not shares_subjects or self.subject in test.adjust_for:
            return self.picked_among
        return max(self.picked_among, self.explored_pairs or comb(len(self.columns.kinds), 2))

    def _with_exact_names(self, given: Hypothesis) -> Hypothesis:
        columns = self.columns
        named = {key: name and columns.usable(name) for key, name in given if key in ("outcome", "exposure", "by")}
        frequency = given.frequency or self.rule.frequency
        design = design_columns(given.model_copy(update={"frequency": frequency}), columns)
        adjust_for = list(dict.fromkeys(map(columns.usable, given.adjust_for)))
        cluster = columns.name(given.cluster) if given.cluster else self.rule.group
        outcome, exposure, by = (named[key] for key in ("outcome", "exposure", "by"))
        if outcome in (exposure, by, cluster, *adjust_for, *design.values()) or (
            exposure and exposure in (by, *adjust_for, design.get("duration"))
        ):
            raise Refusal(_("The outcome and the exposure cannot play another part too."))
        if not exposure and (given.contrast or by or given.shape == "curve" or given.randomised):
            raise Refusal(_("`contrast`, `by`, `shape` and `randomised` need an `exposure`."))
        lists = {"adjust_for": adjust_for, "categorical": list(map(columns.name, given.categorical))}
        lists |= {"random": list(dict.fromkeys(map(columns.name, given.random)))} if given.random else {}
        return given.model_copy(update={**named, **design, **lists, "by": by or None, "cluster": cluster})

    def _allowing_for_dependence(self, given: Hypothesis, family: str, has_chosen: bool) -> Hypothesis:
        """Return the hypothesis with a panel's cluster. A proposed one also gets the terms that sharpen its test."""
        time, subject, changes = self.rule.time, self.subject, dict[str, Any]()
        if time and subject and subject != given.outcome:
            changes["cluster"] = given.cluster or subject
            # Both halves have the same subjects, so only variation within subjects is new evidence in the later half.
            is_named = subject in (given.exposure, *given.adjust_for)
            has_both_halves = not (self.split or self.rule).group
            if (
                not self.stated
                and not is_named
                and has_both_halves
                and given.random is None
                and _can_compare_within(self.columns, subject, family)
            ):
                changes["adjust_for"] = [*given.adjust_for, subject]
            # A term for each period takes out the shocks that subjects share, which few periods could not average out.
            if (
                not self.stated
                and _varies_within(self.columns, given.exposure, time)
                and _can_compare_within(self.columns, time, family)
            ):
                changes["adjust_for"] = list(dict.fromkeys([*changes.get("adjust_for", given.adjust_for), time]))
                return given.model_copy(update={**changes, "categorical": [*given.categorical, time], "gls": None})
        is_linear = family in ("gaussian", "lognormal") and not (given.weights or given.frequency)
        may_be_gls = is_linear and bool(time or given.cluster)
        if given.gls and not may_be_gls:
            raise Refusal(_("`gls` needs a cluster or a time, a quantity as the outcome, and no weights."))
        terms = changes.get("adjust_for", given.adjust_for)
        cluster = changes.get("cluster", given.cluster)
        is_mixed = given.random is not None or (cluster and not has_chosen and cluster not in terms)
        if given.gls is None and may_be_gls and not self.stated and not is_mixed:
            changes["gls"] = True
        return given.model_copy(update=changes)

    def _typed_labels(self, test: Specification) -> dict[str, Any]:
        """Return the hypothesis's labels, each as a number if its column holds numbers."""

        def typed(name: str | None, label: str) -> Label:
            if self.columns.table[str(name)].dtype.kind not in "iuf":
                return label
            return int(label) if label.lstrip("-").isdigit() else float(label)

        return {
            "event": test.event and typed(test.outcome, test.event),
            "contrast": test.contrast and [typed(test.exposure, level) for level in test.contrast],
            "order": [typed(test.outcome, level) for level in test.order] or None,
        }

    def _objection(self, test: Specification) -> str | None:
        others = (name for name in (test.exposure, *test.adjust_for, test.by) if name)
        # Counts may follow a column exactly while their rates do not.
        if test.offset or not (
            name := next((other for other in others if self.columns.is_recoding(test.outcome, other)), None)
        ):
            return None
        return _(
            "Not tested: {name} and {outcome} are recodings of each other, or show complete separation.",
            name=name,
            outcome=test.outcome,
        )


def _varies_within(columns: Columns, name: str | None, time: str) -> bool:
    return bool(name and name != time and (columns.table.groupby(time)[name].nunique() > 1).mean() > 0.25)


def _can_compare_within(columns: Columns, name: str, family: str) -> bool:
    """Whether the model can have a term for each value of a column. That inflates ratios unless each has many rows."""
    rows = columns.label_counts(name)
    return len(rows) <= MOST_TERMS and rows.median() >= (15 if family in ("binomial", "ordinal", "cox") else 2)


@dataclass(frozen=True)
class _Roles:
    """How a hypothesis takes each of its columns: as a quantity, or as which labels."""

    given: Hypothesis
    columns: Columns
    conditions: tuple[Condition, ...]

    def holds_labels(self, name: str | None) -> bool:
        is_numbers = not name or (
            self.columns.is_numeric(name) and self.columns.kinds[name] not in ("identifier", "labels")
        )
        return name in self.given.categorical or not is_numbers

    def levels(self, name: str) -> list[str]:
        """Return the column's labels that `where` leaves."""
        own = [condition for condition in self.conditions if condition.column == name]
        if len(left := Columns(rows_meeting(own, self.columns.table[[name]])).levels(name)) < 2 and own:
            raise Refusal(_("`where` leaves fewer than two values of {name} to compare.", name=repr(name)))
        return left

    def outcome_levels(self) -> list[str]:
        given = self.given
        return self.levels(given.outcome) if given.order or given.duration or given.family == "ordinal" else []

    def modifier_levels(self) -> tuple[str, ...]:
        given, by = self.given, self.given.by
        levels = self.levels(by) if by and (self.holds_labels(by) or self.columns.kinds[by] == "two values") else []
        if len(levels) > MOST_STRATA or (len(levels) > 2 and (given.direction or given.smallest_effect)):
            raise Refusal(
                _(
                    "`by` takes up to {most} groups, or two with a direction or smallest_effect, and "
                    "{name} has {count}.",
                    most=MOST_STRATA,
                    name=repr(by),
                    count=len(levels),
                )
            )
        return tuple(levels)

    def exposure_terms(self) -> dict[str, Any]:
        """Return the specification's `contrast`, `groups` or `curve`. A slope has none."""
        given, columns, name = self.given, self.columns, self.given.exposure
        if not name:
            return {}
        if given.contrast:
            if len(labels := tuple(dict.fromkeys(columns.label(name, level) for level in given.contrast))) != 2:
                raise Refusal(_("A contrast is two different values: the first against the second."))
            return {"contrast": labels}
        if columns.kinds[name] == "identifier" and name not in given.categorical:
            raise Refusal(_("{name} is an identifier, not a quantity. It can be the cluster.", name=repr(name)))
        if self.holds_labels(name):
            return self._between_labels(name)
        if given.shape == "curve":
            return {"curve": True}
        is_two_numbers = columns.kinds[name] == "two values" and columns.table[name].dtype.kind != "M"
        if is_two_numbers and columns.table[name].max() - columns.table[name].min() == 1:
            return {"contrast": tuple(sorted(columns.levels(name), key=float, reverse=True))}
        return {}

    def _between_labels(self, name: str) -> dict[str, Any]:
        given, levels = self.given, self.levels(name)
        if given.shape == "curve":
            raise Refusal(_("{name} holds labels, and has no curve.", name=repr(name)))
        if not 2 <= len(levels) <= MOST_LABELS:
            raise Refusal(
                _(
                    "{name} has {count} labels. From 2 to {most} can be compared.",
                    name=repr(name),
                    count=len(levels),
                    most=MOST_LABELS,
                )
            )
        if len(levels) > 2:
            if given.direction or given.smallest_effect or given.by:
                raise Refusal(
                    _(
                        "{name} has {count} labels. For `direction`, `smallest_effect` or `by`, give "
                        "`contrast`, two of them.",
                        name=repr(name),
                        count=len(levels),
                    )
                )
            return {"groups": tuple(levels)}
        if given.direction and levels[1].lower() not in AFFIRMATIVE:
            raise Refusal(_("A direction needs `contrast`, the values of {name} in their order.", name=repr(name)))
        return {"contrast": (levels[1], levels[0])}
