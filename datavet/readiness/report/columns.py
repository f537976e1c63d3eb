"""What a run took each column to be, in the terms in which the user can correct it."""

from datavet.meaning.records import ValueKind
from datavet.readiness.evaluation import Evaluation
from datavet.readiness.planning.preparation import PreparedTables
from datavet.readiness.policy import steps_to_take
from datavet.recipes.steps import CodesToNull
from datavet.records import Record


class ColumnSummary(Record):
    name: str
    kind: ValueKind
    missing: tuple[str, ...]
    """The codes that were turned into nulls."""
    is_used: bool


def column_summaries(evaluation: Evaluation, prepared: PreparedTables) -> tuple[ColumnSummary, ...]:
    used, codes = {prepared.origins[name] for name in prepared.used}, dict[str | None, list[str]]()
    for finding in evaluation.findings:
        for step in (other for other in steps_to_take(finding) if isinstance(other, CodesToNull)):
            codes.setdefault(finding.column, []).extend(str(code).removesuffix(".0") for code in step.codes)
    return tuple(
        ColumnSummary(
            name=meaning.column,
            kind="text" if meaning.numbers or meaning.dates else meaning.kind.value,
            missing=tuple(dict.fromkeys(codes.get(meaning.column, ()))),
            is_used=meaning.column in used,
        )
        for meaning in evaluation.meanings
        if not meaning.part_of
    )
