"""What a run took each column to be, in the terms in which the user can correct it."""

from datavet.meaning.records import ValueKind
from datavet.readiness.planning.plan import Evaluation
from datavet.readiness.planning.preparation import Prepared
from datavet.readiness.policy import steps_to_take
from datavet.recipes.steps import CodesToNull
from datavet.records import Record


class TakenAs(Record):
    name: str
    kind: ValueKind
    missing: tuple[str, ...]
    """The codes that were turned into nulls."""
    is_used: bool


def taken_as(evaluation: Evaluation, prepared: Prepared) -> tuple[TakenAs, ...]:
    used, codes = {prepared.origins[name] for name in prepared.used}, dict[str | None, list[str]]()
    for finding in evaluation.findings:
        for step in (each for each in steps_to_take(finding) if isinstance(each, CodesToNull)):
            codes.setdefault(finding.column, []).extend(str(each).removesuffix(".0") for each in step.codes)
    return tuple(
        TakenAs(
            name=each.column,
            kind="text" if each.numbers or each.dates else each.kind.value,
            missing=tuple(dict.fromkeys(codes.get(each.column, ()))),
            is_used=each.column in used,
        )
        for each in evaluation.meanings
        if not each.part_of
    )
