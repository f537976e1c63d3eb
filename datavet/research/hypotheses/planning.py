"""Turn a hypothesis into the exact test that it gets."""

import hashlib
from collections.abc import Sequence
from typing import Literal

import pandas as pd
import pydantic_core

from datavet.errors import InputError, Refusal
from datavet.records import Record
from datavet.research.agent_output import AgentOutput
from datavet.research.design_checks import subject_under
from datavet.research.hypotheses.conditions import Condition, parse_conditions, rows_meeting
from datavet.research.hypotheses.spec import Hypothesis, Label
from datavet.research.hypotheses.variables import AFFIRMATIVE, MOST_LABELS, Columns
from datavet.research.sealing import SplitRule
from datavet.research.statistics.design import MOST_TERMS, Specification
from datavet.text.formatting import listed

Scale = Literal["difference", "odds_ratio", "rate_ratio"]
MODELS: dict[str, tuple[Scale, str, str]] = {
    "gaussian": ("difference", "Least squares", "HC3 robust errors"),
    "binomial": ("odds_ratio", "Logistic regression", "Wald errors"),
    "poisson": ("rate_ratio", "Poisson regression", "HC3 robust errors"),
}
MOST_STRATA = 8


class PlannedTest(Record):
    """A hypothesis with its model, its conditions and the rows that it may be tested on."""

    hypothesis: Hypothesis
    test: Specification
    conditions: tuple[Condition, ...] = ()
    sealed_by: SplitRule | None
    """The split whose confirmation rows it must use. None if it was stated beforehand, and so may use all rows."""
    objection: str | None = None
    """Why it must not be tested."""

    @property
    def key(self) -> str:
        """A hash that identifies the test, however its hypothesis is worded. Ledgers store it."""
        return digest([self.test, self.conditions, self.sealed_by])

    @property
    def scale(self) -> Scale:
        return MODELS[self.test.family][0]

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys([*self.test.columns, *(each.column for each in self.conditions)]))

    def selected(self, table: pd.DataFrame) -> pd.DataFrame:
        """Return the rows that meet the hypothesis's `where`."""
        return rows_meeting(self.conditions, table)

    @property
    def method(self) -> str:
        """The model and its standard errors, in words."""
        test = self.test
        _, model, errors = MODELS[test.family]
        by_cluster, in_time = f"errors clustered by {test.cluster}", f"errors for autocorrelation over {test.time}"
        if test.cluster and test.time:
            errors = f"{by_cluster} or {in_time}, the wider of those that the rows allow"
        elif test.cluster or test.time:
            errors = by_cluster if test.cluster else in_time
        joint = f", and a joint test of the interaction with {test.by}" * (len(test.by_levels) > 2)
        return f"{model} with {errors}{joint}"

    def in_words(self, with_values: bool = True) -> str:
        """Return the hypothesis as a sentence. Without `with_values`, it quotes no cell."""
        test, direction = self.test, self.hypothesis.direction
        shown = (lambda label: label) if with_values else (lambda _: "(withheld)")
        outcome = test.outcome if test.event is None else f"the chance that {test.outcome} is {shown(test.event)}"
        if test.by:
            verb = {"positive": "is more positive", "negative": "is more negative", None: "differs"}[direction]
            ends = test.by_levels and direction
            among = (
                f"where {test.by} is {shown(test.by_levels[-1])} than {shown(test.by_levels[0])}"
                if ends
                else f"by {test.by}"
            )
            sides = f" ({shown(test.contrast[0])} against {shown(test.contrast[1])})" if test.contrast else ""
            claim = f"the association of {outcome} with {test.exposure}{sides} {verb} {among}"
        elif test.contrast:
            verb, link = {
                "positive": ("is higher", "than"),
                "negative": ("is lower", "than"),
                None: ("differs", "from"),
            }[direction]
            claim = (
                f"{outcome} {verb} where {test.exposure} is {shown(test.contrast[0])} {link} where it is "
                f"{shown(test.contrast[1])}"
            )
        else:
            verb = {"positive": "rises with", "negative": "falls with", None: "is associated with"}[direction]
            claim = f"{outcome} {verb} {test.exposure}"
        adjusted = f", allowing for {listed(test.adjust_for, 12)}" * bool(test.adjust_for)
        subset = [str(each) if with_values else f"{each.column} meets a condition" for each in self.conditions]
        claim += adjusted + f", among rows where {listed(subset)}" * bool(subset)
        starts_with_a_column = not test.by and test.event is None
        return f"{claim}." if starts_with_a_column else f"{claim[0].upper()}{claim[1:]}."

    def as_choice(self, with_values: bool = True) -> str:
        """Return the line that offers this test to the user for approval."""
        why = f" Rationale: {self.hypothesis.statement}" if self.hypothesis.statement and with_values else ""
        return f"{self.in_words(with_values)} Test: {self.method}.{why}"


class Proposal(AgentOutput):
    tests: tuple[PlannedTest, ...]


def digest(content: object) -> str:
    """Return the SHA-256 of the content's JSON."""
    return hashlib.sha256(pydantic_core.to_json(content)).hexdigest()


def plan_stated(hypotheses: Sequence[Hypothesis], columns: Columns, rule: SplitRule) -> tuple[PlannedTest, ...]:
    """Return the tests of the user's own hypotheses, which may use all rows."""
    planned, subject = [], subject_under(rule, columns) if rule.time else None
    for number, each in enumerate(hypotheses, 1):
        try:
            planned.append(plan_test(each, columns, rule, subject, stated=True))
        except Refusal as refusal:
            raise InputError(f"Hypothesis {number}: {refusal}") from None
    return tuple(planned)


def plan_test(
    given: Hypothesis, columns: Columns, rule: SplitRule, subject: str | None, stated: bool = False
) -> PlannedTest:
    """Return the test for a hypothesis. Raises `Refusal`, saying what to change, if it does not fit the columns.

    `subject` comes from `subject_under`, and matters only for a split by time. `stated` marks a hypothesis that the
    user gave beforehand.
    """
    outcome, exposure = columns.usable(given.outcome), columns.usable(given.exposure)
    adjust_for = list(dict.fromkeys(map(columns.usable, given.adjust_for)))
    categorical, by = list(map(columns.name, given.categorical)), given.by and columns.usable(given.by)
    cluster = columns.name(given.cluster) if given.cluster else rule.group
    if outcome in (exposure, by, cluster, *adjust_for) or exposure in (by, *adjust_for):
        raise Refusal("The outcome and the exposure cannot play another part too.")
    conditions = parse_conditions(given.where, columns)

    def groups(name: str) -> list[str]:
        """Return the column's labels that `where` leaves."""
        own = [each for each in conditions if each.column == name]
        if len(left := Columns(rows_meeting(own, columns.table[[name]])).levels(name)) < 2 and own:
            raise Refusal(f"`where` leaves fewer than two values of {name!r} to compare.")
        return left

    def holds_labels(name: str) -> bool:
        return name in categorical or not columns.is_numeric(name) or columns.kinds[name] in ("identifier", "labels")

    family, event = _family_and_event(given, outcome, columns, holds_labels(outcome))
    if rule.time and subject and subject != outcome:
        cluster = cluster or subject
        # Both halves have the same subjects, so only variation within subjects is new evidence in the later half.
        if not stated and subject not in (exposure, *adjust_for) and _can_compare_within(columns, subject, family):
            adjust_for.append(subject)
    contrast = _contrast(given, exposure, columns, groups(exposure) if holds_labels(exposure) else None)
    if family != "gaussian" and given.smallest_effect and given.smallest_effect <= 1:
        raise Refusal(f"{outcome!r} gets a ratio, so smallest_effect must be one above 1, such as 1.2.")
    by_levels = groups(by) if by and (holds_labels(by) or columns.kinds[by] == "two values") else []
    if len(by_levels) > MOST_STRATA or (len(by_levels) > 2 and (given.direction or given.smallest_effect)):
        raise Refusal(
            f"`by` takes up to {MOST_STRATA} groups, or two with a direction or smallest_effect, and {by!r} has "
            f"{len(by_levels)}."
        )
    test = Specification(
        outcome=outcome,
        exposure=exposure,
        family=family,
        event=event,
        contrast=contrast,
        adjust_for=tuple(sorted(name for name in adjust_for if name != by)),
        by=by or None,
        by_levels=tuple(by_levels),
        labels=tuple(sorted(name for name in adjust_for if holds_labels(name))),
        cluster=cluster,
        time=rule.time,
    )
    exact = {"outcome": outcome, "exposure": exposure, "adjust_for": adjust_for, "categorical": categorical, "by": by}
    values = {
        "event": event and _typed_label(columns, outcome, event),
        "contrast": contrast and [_typed_label(columns, exposure, each) for each in contrast],
    }
    recoding = next((name for name in (exposure, *adjust_for, by) if name and columns.is_recoding(outcome, name)), None)
    return PlannedTest(
        hypothesis=given.model_copy(update={**exact, **values, "cluster": cluster}),
        test=test,
        conditions=conditions,
        sealed_by=None if stated else rule,
        objection=recoding
        and f"Not tested: {recoding} and {outcome} are recodings of each other, or show complete separation.",
    )


def _can_compare_within(columns: Columns, subject: str, family: str) -> bool:
    """Whether the model can have a term for each subject. That inflates odds ratios unless each has many rows."""
    rows = columns.label_counts(subject)
    return len(rows) <= MOST_TERMS and rows.median() >= (15 if family == "binomial" else 2)


def _typed_label(columns: Columns, name: str, label: str) -> Label:
    """Return the label as a number if its column holds numbers."""
    if columns.table[name].dtype.kind not in "iuf":
        return label
    return int(label) if label.lstrip("-").isdigit() else float(label)


def _family_and_event(
    given: Hypothesis, name: str, columns: Columns, holds_labels: bool
) -> tuple[Literal["gaussian", "binomial", "poisson"], str | None]:
    """Return the model's family, and the outcome's value whose odds are modelled, if any."""
    kind = columns.kinds[name]
    if kind in ("identifier", "date", "constant"):
        raise Refusal(f"{name!r} is {'an' if kind == 'identifier' else 'a'} {kind}, and cannot be an outcome.")
    if given.event is not None:
        return given.family or "binomial", columns.label(name, given.event)
    if kind == "two values" and (holds_labels or given.family in (None, "binomial")):
        last = columns.levels(name)[-1]
        if given.direction and last.lower() not in AFFIRMATIVE and not last.isdigit():
            raise Refusal(f"A direction needs `event`, the value of {name!r} that it is about.")
        return given.family or "binomial", last
    if holds_labels or given.family == "binomial":
        raise Refusal(f"{name!r} has more than two values. Give `event`, the one to compare with all others.")
    return given.family or ("poisson" if kind == "count" else "gaussian"), None


def _contrast(given: Hypothesis, name: str, columns: Columns, levels: list[str] | None) -> tuple[str, str] | None:
    """Return the two labels of the exposure to compare, or None for a slope. `levels` is None for a quantity."""
    if given.contrast:
        if len(labels := list(dict.fromkeys(columns.label(name, each) for each in given.contrast))) != 2:
            raise Refusal("A contrast is two different values: the first against the second.")
        return labels[0], labels[1]
    if columns.kinds[name] == "identifier":
        raise Refusal(f"{name!r} is an identifier, not a quantity. It can be the cluster.")
    if levels is None:
        return None
    if len(levels) != 2:
        few = "Give `contrast`, two of them." if len(levels) <= MOST_LABELS else "They are too many to compare."
        raise Refusal(f"{name!r} has {len(levels)} labels, and no slope. {few}")
    if given.direction and levels[1].lower() not in AFFIRMATIVE:
        raise Refusal(f"A direction needs `contrast`, the values of {name!r} in their order.")
    return levels[1], levels[0]
