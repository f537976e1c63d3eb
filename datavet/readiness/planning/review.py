"""`--review`: letting the user strike out steps and tick offers before anything is applied."""

from collections.abc import Sequence
from dataclasses import dataclass

from datavet.approval import Decision, Question
from datavet.readiness.choices.records import Choices
from datavet.readiness.evaluation import Evaluation
from datavet.readiness.findings import OFFERS_ONLY, Finding
from datavet.readiness.planning.plan import Plan
from datavet.readiness.planning.suggestions import finding_of
from datavet.readiness.policy import is_an_offer, steps_to_take, twins_of
from datavet.readiness.split import Split
from datavet.recipes.steps import AnyStep
from datavet.records import Record
from datavet.tables.stored import Table
from datavet.text.formatting import listed
from datavet.text.messages import joined
from datavet.text.translation import _


class Draft(Record):
    """All that a run has settled before it applies a step. A waiting run's journal stores it."""

    table: Table
    split: Split
    evaluation: Evaluation
    plan: Plan


@dataclass(frozen=True)
class Item:
    """One numbered line of the question: the plan's steps for a finding, a model's own step, or else an offer."""

    steps: tuple[AnyStep, ...]
    findings: tuple[Finding, ...]
    """All that ask for these steps, since any one of them would bring the steps back."""

    @property
    def is_decided_alone(self) -> bool:
        return any(finding.traits.is_decided_alone for finding in self.findings)

    def line(self, with_values: bool) -> str:
        if self.steps:
            unmasks = any(finding.traits.masks for finding in self.findings)
            warning = _("Refusing this also unmasks its cells.") if unmasks else ""
            return joined([step_line(self.steps, with_values), warning])
        first = self.findings[0]
        text = "+".join(step.op for step in first.steps) or first.title
        if with_values:
            text = joined([*(finding.evidence for finding in self.findings), first.suggestion, first.before_and_after])
        return f"{first.column or _('Rows')}: {text} ({first.narrowest_key})"

    @property
    def keys(self) -> tuple[str, ...]:
        """Where a leak or a mask is at stake, no lesser finding's key stands for the item."""
        named = (finding for finding in self.findings if finding.traits.is_decided_alone == self.is_decided_alone)
        return tuple(dict.fromkeys(key for finding in named for key in _keys_in_a_form(finding)))


def step_line(steps: Sequence[AnyStep], with_values: bool) -> str:
    text = " ".join(step.describe() for step in steps) if with_values else "+".join(step.op for step in steps)
    return f"{listed(steps[0].inputs()) or _('Rows')}: {text}"


def items_of(draft: Draft) -> list[Item]:
    """The plan's steps that can be refused, and then the open offers. Offers that share their steps are one item."""
    findings = draft.evaluation.findings
    steps = [step for step in draft.plan.steps if not step.parses_for_features]
    items = _planned_items(steps, findings)
    listed_steps = [step.linked(None) for step in steps]
    for finding in findings:
        is_listed = bool(finding.steps) and finding.steps[-1] in listed_steps
        if is_an_offer(finding) and not finding.incidental and not is_listed:
            items.append(Item((), tuple(twins_of(finding, findings))))
            listed_steps += finding.steps
    return items


def _planned_items(steps: Sequence[AnyStep], findings: Sequence[Finding]) -> list[Item]:
    items: list[Item] = []
    for step in steps:
        linked = finding_of(step, findings)
        asking = tuple(
            finding
            for finding in findings
            if step.linked(None) in (finding.steps if finding is linked else steps_to_take(finding))
        )
        if any(finding.is_beyond_decision for finding in asking):
            continue
        if not asking:
            # A model's own way of mending what is mended in any case is struck out alone.
            items.append(Item((step,), (linked,) if linked and not linked.is_beyond_decision else ()))
        elif (at := next((at for at, item in enumerate(items) if item.findings == asking), None)) is not None:
            items[at] = Item((*items[at].steps, step), asking)
        else:
            items.append(Item((step,), asking))
    return items


def question_about(items: list[Item], with_values: bool) -> Question:
    return Question(
        flow="readiness",
        subject="steps",
        text=_(
            "Which of these should be applied? Ticked steps are, unless you leave them out. Unticked offers are not, "
            "unless you add them. Columns that remain are still imputed and encoded for the features."
        ),
        choices=tuple(reviewed.line(with_values) for reviewed in items),
        unticked=tuple(number for number, reviewed in enumerate(items, 1) if not reviewed.steps),
        actions={
            "approve": joined(
                [
                    _("Apply the ticked ones, with your changes, or only those that you number."),
                    _("Leaks and personal data stay out of the features unless you refuse their own steps."),
                ]
            ),
            "reject": _("End the run."),
        },
        may_approve_none=True,
        keys=tuple(item.keys for item in items),
    )


def _keys_in_a_form(finding: Finding) -> list[str]:
    """Its own key, and the one that it shares with the column's other offers, or with its other proven repairs."""
    shared = finding.wide_key if finding.certainty == "proven" else finding.wide_key + OFFERS_ONLY
    return [finding.narrowest_key, shared]


def with_decision(draft: Draft, decision: Decision) -> tuple[Choices, Plan]:
    """The run's choices with this decision in them, and the plan without the steps that were struck out.

    An offer that is left unticked stays open. One that is left out by its number is refused. The step for a leak
    or a mask is refused only in that way, and not by approving other numbers.
    """
    items = items_of(draft)
    approved = question_about(items, with_values=False).approved(decision)
    numbered = list(enumerate(items, 1))
    struck = [
        item
        for at, item in numbered
        if at in decision.leave_out or (at not in approved and item.steps and not item.is_decided_alone)
    ]
    refused = [finding for item in struck for finding in item.findings]
    named = [item for at, item in numbered if at in approved and at in (*decision.numbers, *decision.also)]
    accepted = [finding for item in named for finding in item.findings if finding.certainty != "proven"]
    choices = draft.evaluation.choices.deciding(accepted, accepts=True).deciding(refused, accepts=False)
    steps = tuple(step for step in draft.plan.steps if not any(step in item.steps for item in struck))
    return choices, draft.plan.model_copy(update={"steps": steps})
