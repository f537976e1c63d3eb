"""Letting the user strike out steps before they are applied."""

from collections.abc import Collection

from datavet.approval import Question
from datavet.readiness.planning.plan import Plan
from datavet.readiness.steps import AnyStep
from datavet.readiness.target import Target
from datavet.text.formatting import listed
from datavet.text.translation import N_, _

STRUCK = N_("You struck out this step.")


def open_steps(plan: Plan, target: Target) -> list[AnyStep]:
    """The split already rests on the target's repairs."""
    return [each for each in plan.steps if each not in target.steps]


def about_the_steps(plan: Plan, target: Target, with_values: bool) -> Question:
    return Question(
        flow="readiness",
        subject="steps",
        text=(
            _(
                "Which of these steps should be applied? Columns that remain are still imputed and encoded for the "
                "features."
            )
        ),
        choices=tuple(
            f"{listed(each.inputs()) or _('Rows')}: {each.describe() if with_values else each.op}"
            for each in open_steps(plan, target)
        ),
        actions={
            "approve": _("Apply all, those that you number, or all but those left out."),
            "reject": _("End the run."),
        },
        may_approve_none=True,
    )


def keeping(plan: Plan, target: Target, numbers: Collection[int]) -> Plan:
    struck = [each for number, each in enumerate(open_steps(plan, target), 1) if number not in numbers]
    declined = {each.finding: _(STRUCK) for each in struck if each.finding is not None}
    kept = tuple(each for each in plan.steps if each not in struck)
    return plan.model_copy(update={"steps": kept, "declined": plan.declined | declined})
