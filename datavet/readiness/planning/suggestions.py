"""From findings to the steps that the rules would take."""

from collections.abc import Iterable

from datavet.readiness.findings import Finding
from datavet.readiness.steps import AnyStep, DropColumns, Encode, ExpandDates, Impute
from datavet.tables.db.frame import Column
from datavet.tables.formats import TEMPORAL


def default_step(name: str, column: Column) -> AnyStep:
    """The next step towards numbers without nulls."""
    if column.type == "text":
        return Encode(column=name)
    return ExpandDates(column=name) if column.type in TEMPORAL else Impute(column=name)


def suggested_steps(findings: Iterable[Finding]) -> list[AnyStep]:
    """Each distinct step once: repairs in the findings' order, then drops, then what the kept columns need."""
    steps: dict[str, AnyStep] = {}
    for finding in sorted(findings, key=lambda each: each.id):
        for step in finding.steps:
            steps.setdefault(step.model_dump_json(), step.model_copy(update={"finding": finding.id}))
    repairs = [step for step in steps.values() if step.repairs]
    drops = [step for step in steps.values() if isinstance(step, DropColumns)]
    dropped = {name for step in drops for name in step.columns}
    return [
        *repairs,
        *drops,
        *(step for step in steps.values() if not step.repairs and dropped.isdisjoint(step.inputs())),
    ]
