"""Keeping a model's plan through the user's later choices, without asking the model again."""

from collections.abc import Iterator, Sequence

from datavet.readiness.evaluation import Evaluation
from datavet.readiness.findings import RULES, USER, Finding
from datavet.readiness.planning.plan import Plan, plan_by_rules
from datavet.readiness.planning.suggestions import suggested_steps
from datavet.readiness.policy import decided, objection, steps_to_take
from datavet.recipes.steps import AnyStep, DropColumns
from datavet.text.translation import _


def carried_over(plan: Plan, before: Evaluation, after: Evaluation) -> Plan:
    """The plan for the findings that new choices lead to. A model's own steps stay, unless those forbid them."""
    if plan.decided_by == RULES:
        return plan_by_rules(after)
    old = {finding.id: (steps_to_take(finding), finding.refused) for finding in before.findings}
    changed = [
        finding for finding in after.findings if old.get(finding.id) != (steps_to_take(finding), finding.refused)
    ]
    current = {None, *(finding.id for finding in after.findings)} - {finding.id for finding in changed}
    steps = [part for step in plan.steps if step.finding in current for part in _column_by_column(step)]
    about_own_steps = []
    for finding in plan.findings:
        if (accepted := after.choices.accepts(finding)) == before.choices.accepts(finding):
            about_own_steps.append(finding)
            continue
        own = finding.offered or finding.steps
        steps = [step for step in steps if step.linked(None) not in own]
        # A drop holds until the user refuses it. Any other destructive step waits until they accept it.
        is_a_drop = own[0].effect == "drops columns"
        if accepted or (accepted is None and is_a_drop):
            steps += own
        about_own_steps.append(_decided_again(finding, accepted))
    steps = _in_order([step for step in steps if not _is_now_forbidden(step, after)], suggested_steps(changed), after)
    return plan.model_copy(
        update={
            "steps": tuple(sorted(steps, key=lambda taken: not taken.repairs)),
            "findings": tuple(about_own_steps),
            "declined": {number: reason for number, reason in plan.declined.items() if number in current},
            "confirmed": tuple(confirmed_id for confirmed_id in plan.confirmed if confirmed_id in current),
        }
    )


def _in_order(kept: Sequence[AnyStep], new: Sequence[AnyStep], evaluation: Evaluation) -> list[AnyStep]:
    """The steps, with each new repair ahead of those for later findings, which were worked out on its result."""
    places = {finding.id: at for at, finding in enumerate(evaluation.findings)}
    steps = list(kept)
    for step in new:
        place = places.get(step.finding or 0, len(places))
        later = (at for at, other in enumerate(steps) if other.repairs and places.get(other.finding or 0, -1) > place)
        steps.insert(next(later, len(steps)) if step.repairs else len(steps), step)
    return steps


def _column_by_column(step: AnyStep) -> Iterator[AnyStep]:
    """A model's own drop as a step for each column, so that the user can keep one of them."""
    if isinstance(step, DropColumns) and step.finding is None:
        yield from (DropColumns(columns=(name,)) for name in step.columns)
    else:
        yield step


def _decided_again(finding: Finding, accepted: bool | None) -> Finding:
    own = finding.offered or finding.steps
    if accepted:
        return as_chosen(finding, own[0].describe())
    undecided = {"certainty": "guess", "settled_by": "", "refused": False, "incidental": False, "advice": ""}
    reopened = finding.model_copy(update=undecided | {"steps": () if own[0].effect == "drops columns" else own})
    return reopened if accepted is None else decided(reopened, USER, accepted=False)


def _is_now_forbidden(step: AnyStep, evaluation: Evaluation) -> bool:
    """Whether it is a step of the model's own that goes against what the user has said."""
    if any(step.linked(None) in (*finding.steps, *finding.interim_steps) for finding in evaluation.findings):
        return False
    origins = {meaning.column: meaning.part_of for meaning in evaluation.meanings}
    columns = [origins.get(name) or name for name in step.inputs()]
    return objection(step, columns, evaluation.findings, evaluation.choices) is not None


def as_chosen(finding: Finding, done: str) -> Finding:
    """The finding about a destructive step that the user has accepted, and that has run."""
    return finding.model_copy(
        update={
            "certainty": "confirmed",
            "settled_by": USER,
            "refused": False,
            "offered": finding.offered or finding.steps,
            "steps": (),
            "incidental": True,
            "advice": f"{done} {_('You chose this.')}",
        }
    )
