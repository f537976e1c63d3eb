"""Going on with a `--review` that began to wait under the first release.

Its journal holds the findings and the plan, but not the split. That release applied every guess to the target, so
the split is made again from the stored steps, and the question keeps its numbers.
"""

from datavet.approval import Decision, Question
from datavet.db.column_view import ColumnView
from datavet.db.database import database
from datavet.db.frame import open_frame
from datavet.db.names import find_column
from datavet.readiness.findings import RULES, USER, Finding
from datavet.readiness.planning.plan import Evaluation, Plan
from datavet.readiness.planning.review import Draft, Item, question_about
from datavet.readiness.policy import decided
from datavet.readiness.split import split_table
from datavet.readiness.target import Request, Target, task_for
from datavet.recipes.recipe import run_steps
from datavet.tables.stored import Table
from datavet.text.translation import _


def stored_draft(table: Table, request: Request, evaluation: Evaluation, plan: Plan) -> Draft:
    name, group, time = (each and find_column(each, table.cells.names) for each in request.columns)
    assert name
    steps = [
        step for each in evaluation.findings if (each.column, each.found_by) == (name, RULES) for step in each.steps
    ]
    steps = [step for at, step in enumerate(steps) if step not in steps[:at]]
    with database() as db:
        task = task_for(ColumnView(run_steps(open_frame(db, table.file.path), steps), name), request.task)
    target = Target(name=name, task=task, group=group, time=time, steps=tuple(steps), findings=())
    return Draft(table=table, split=split_table(table, target), evaluation=evaluation, plan=plan)


def stored_question(draft: Draft, with_values: bool) -> Question:
    return question_about(_items(draft), with_values)


def as_approved(draft: Draft, decision: Decision) -> Draft:
    """The draft without the steps that were struck out. The user has confirmed the others."""
    approved = stored_question(draft, with_values=False).approved(decision)
    struck = [item.step for number, item in enumerate(_items(draft), 1) if number not in approved]
    kept = tuple(each for each in draft.plan.steps if each not in struck)
    taken = [*draft.split.target.steps, *(each.linked(None) for each in kept)]
    declined = {each.finding: _("You struck out this step.") for each in struck if each and each.finding is not None}

    def with_certainty(finding: Finding) -> Finding:
        if finding.fixed_on_reading or finding.kind in ("missing_values", "high_cardinality"):
            return finding.model_copy(update={"certainty": "proven"})
        if finding.kind == "class_imbalance" or (
            finding.severity == "low" and not finding.column and not finding.steps
        ):
            return finding.model_copy(update={"incidental": True})
        return decided(finding, USER, accepted=True) if any(each in taken for each in finding.steps) else finding

    evaluation = draft.evaluation.model_copy(update={"findings": tuple(map(with_certainty, draft.evaluation.findings))})
    plan = draft.plan.model_copy(update={"steps": kept, "declined": draft.plan.declined | declined})
    return draft.model_copy(update={"evaluation": evaluation, "plan": plan})


def _items(draft: Draft) -> list[Item]:
    return [Item(each, ()) for each in draft.plan.steps if each not in draft.split.target.steps]
