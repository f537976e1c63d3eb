"""`--review`: letting the user strike out steps and tick offers before anything is applied."""

from dataclasses import dataclass

from datavet.approval import Decision, Question
from datavet.readiness.choices.records import Choices
from datavet.readiness.evaluation import Evaluation
from datavet.readiness.findings import OFFERS_ONLY, RULES, Finding
from datavet.readiness.planning.plan import Plan, plan_by_rules
from datavet.readiness.planning.suggestions import finding_of, suggested_steps
from datavet.readiness.policy import is_an_offer, objection, steps_to_take
from datavet.readiness.split import Split
from datavet.recipes.steps import AnyStep
from datavet.records import Record
from datavet.tables.stored import Table
from datavet.text.formatting import listed
from datavet.text.translation import _


class Draft(Record):
    """All that a run has settled before it applies a step. A waiting run's journal stores it."""

    table: Table
    split: Split
    evaluation: Evaluation
    plan: Plan


@dataclass(frozen=True)
class Item:
    """One numbered line of the question: a step of the plan, or else an offer."""

    step: AnyStep | None
    findings: tuple[Finding, ...]

    def line(self, with_values: bool) -> str:
        if self.step:
            return step_line(self.step, with_values)
        first = self.findings[0]
        parts = (
            f"{finding.evidence} {finding.suggestion}" if with_values else "+".join(step.op for step in finding.steps)
            for finding in self.findings
        )
        return f"{first.column or _('Rows')}: {' '.join(parts)} ({first.narrowest_key})"


def step_line(step: AnyStep, with_values: bool) -> str:
    return f"{listed(step.inputs()) or _('Rows')}: {step.describe() if with_values else step.op}"


def items_of(draft: Draft) -> list[Item]:
    """The plan's steps, and then the open offers. Offers that share their steps are one item."""
    findings = draft.evaluation.findings
    steps = [step for step in draft.plan.steps if not step.parses_for_features]
    items = [Item(step, tuple(filter(None, [finding_of(step, findings)]))) for step in steps]
    items = [item for item in items if not any(other.stated for other in item.findings)]
    listed_steps = [step.linked(None) for step in steps]
    for finding in findings:
        is_listed = bool(finding.steps) and finding.steps[-1] in listed_steps
        if is_an_offer(finding) and not finding.incidental and not is_listed:
            items.append(Item(None, (finding,)))
            listed_steps += finding.steps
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
        unticked=tuple(number for number, reviewed in enumerate(items, 1) if not reviewed.step),
        actions={
            "approve": _("Apply the ticked ones, with your changes, or only those that you number."),
            "reject": _("End the run."),
        },
        may_approve_none=True,
        keys=tuple(tuple(key for finding in item.findings for key in _keys_in_a_form(finding)) for item in items),
    )


def _keys_in_a_form(finding: Finding) -> list[str]:
    """Its own key, and the one that it shares with the column's other offers, or with its other proven repairs."""
    shared = finding.wide_key if finding.certainty == "proven" else finding.wide_key + OFFERS_ONLY
    return [] if finding.is_unavoidable else list(dict.fromkeys([finding.narrowest_key, shared]))


def with_decision(draft: Draft, decision: Decision) -> tuple[Choices, Plan]:
    """The run's choices with this decision in them, and the plan without the steps that were struck out.

    An offer that is left unticked stays open. One that is left out by its number is refused.
    """
    items = items_of(draft)
    approved = question_about(items, with_values=False).approved(decision)
    numbered = list(enumerate(items, 1))
    struck = [item for at, item in numbered if at not in approved and (item.step or at in decision.leave_out)]
    refused = [finding for item in struck for finding in item.findings if not finding.is_unavoidable]
    named = [item for at, item in numbered if at in approved and at in (*decision.numbers, *decision.also)]
    accepted = [finding for item in named for finding in item.findings if finding.certainty != "proven"]
    choices = draft.evaluation.choices.deciding(accepted, accepts=True).deciding(refused, accepts=False)
    steps = tuple(step for step in draft.plan.steps if step not in [item.step for item in struck])
    return choices, draft.plan.model_copy(update={"steps": steps})


def carried_over(plan: Plan, before: Evaluation, after: Evaluation) -> Plan:
    """The plan for the findings that new choices lead to. A model's own steps stay, unless those forbid them."""
    if plan.decided_by == RULES:
        return plan_by_rules(after)
    old = {finding.id: (steps_to_take(finding), finding.refused) for finding in before.findings}
    changed = [
        finding for finding in after.findings if old.get(finding.id) != (steps_to_take(finding), finding.refused)
    ]
    current = {None, *(finding.id for finding in after.findings)} - {finding.id for finding in changed}
    kept = (step for step in plan.steps if step.finding in current and not _is_now_forbidden(step, after))
    steps = [*kept, *suggested_steps(changed)]
    return plan.model_copy(
        update={
            "steps": tuple(sorted(steps, key=lambda taken: not taken.repairs)),
            "declined": {number: reason for number, reason in plan.declined.items() if number in current},
            "confirmed": tuple(confirmed_id for confirmed_id in plan.confirmed if confirmed_id in current),
        }
    )


def _is_now_forbidden(step: AnyStep, evaluation: Evaluation) -> bool:
    """Whether it is a step of the model's own that goes against what the user has said."""
    if any(step.linked(None) in (*finding.steps, *finding.interim_steps) for finding in evaluation.findings):
        return False
    origins = {meaning.column: meaning.part_of for meaning in evaluation.meanings}
    columns = [origins.get(name) or name for name in step.inputs()]
    return objection(step, columns, evaluation.findings, evaluation.choices) is not None
