"""Taking the findings that the evaluator added, each at the point of the examination that its repair needs."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Literal

from datavet.db.column_view import ColumnView
from datavet.db.frame import Frame, lineage
from datavet.db.names import tidy
from datavet.db.sql import literals, matches
from datavet.errors import Refusal
from datavet.meaning.corrections import in_type_of
from datavet.readiness.choices.kept import with_kept
from datavet.readiness.choices.records import Choices
from datavet.readiness.findings import KEPT, Finding
from datavet.readiness.opinion import Opinion
from datavet.readiness.policy import leaves_column_out, objection, steps_to_take
from datavet.readiness.rules.examination import Examination
from datavet.recipes.changes import measure
from datavet.recipes.recipe import run_steps
from datavet.recipes.steps import (
    AnyStep,
    CodesToNull,
    Compute,
    ConvertUnits,
    DropColumns,
    Extract,
    MapValues,
    Recompute,
)
from datavet.text.translation import _

Phase = Literal["target", "as_read", "repaired", "last"]
Results = dict[str, int | float | str | None]
WHOLE_NUMBER = "0|-?[1-9][0-9]{0,14}"


def phase_of(finding: Finding, target: str | None) -> Phase:
    """A mapping or a pattern is written for the cells as they were read, and the rules on cells go on from its result.

    The target is repaired before the split, and so before any other column. Other repairs compute with the repaired
    cells, and the rules on the whole table see what they make.
    """
    if finding.column == target and _changes_cells(finding):
        return "target"
    if any(isinstance(step, MapValues | Extract) for step in finding.steps):
        return "as_read"
    return "repaired" if any(step.repairs for step in finding.steps) else "last"


def _changes_cells(finding: Finding) -> bool:
    return any(step.repairs and step.effect != "adds" for step in finding.steps)


def accepted_repairs(opinion: Opinion, choices: Choices, columns: Collection[str | None]) -> Opinion:
    """The opinion's repairs of these columns that the user accepts, and nothing else of it."""
    repairs = (finding for finding in opinion.added if finding.column in columns and _changes_cells(finding))
    return Opinion(added=tuple(filter(choices.accepts, repairs)))


def take_added(examination: Examination, phase: Phase, only: str | None = None) -> None:
    """With `only`, the repairs of that column's cells alone are taken."""
    target = next((name for name, role in examination.context.roles.items() if role == "target"), None)
    taken = {finding.suffixed_key for finding in examination.target.findings}
    for finding in with_kept(examination.opinion.added, examination.choices):
        is_wanted = only is None or (finding.column == only and _changes_cells(finding))
        is_known = finding.suffixed_key in taken or finding.proposed_rule in examination.choices.user.rules
        if phase_of(finding, target) != phase or is_known or not is_wanted:
            continue
        if finding.rule == KEPT:
            examination.take("", _for_this_table(examination, finding, target))
        else:
            examination.take("", [finding if _still_fits(examination, finding) else _withdrawn(finding)])
    if phase == "last":
        steps = (step for finding in examination.findings for step in finding.steps)
        converted = {step.column for step in steps if isinstance(step, ConvertUnits)}
        # The conversion says the same, and has a repair.
        examination.findings = [
            _with_what_is_computed_from_it(finding, examination.findings)
            for finding in examination.findings
            if finding.rule != "unit_in_another_column" or finding.column not in converted
        ]


def _with_what_is_computed_from_it(leak: Finding, findings: Sequence[Finding]) -> Finding:
    """A leak may come to light after an expression has read it, as on a later table or with a repaired target."""
    if leak.kind != "target_leakage" or not leaves_column_out(leak):
        return leak
    tainted, drops = {name for step in leak.steps for name in step.inputs()}, []
    taken = [step for finding in findings for step in steps_to_take(finding)]
    dropped = {name for step in taken if isinstance(step, DropColumns) for name in step.columns}
    for step in taken:
        if isinstance(step, Compute | Recompute) and not tainted.isdisjoint(sources_of(step)):
            name = tidy(step.name) if isinstance(step, Compute) else step.column
            drops += [] if name in tainted | dropped else [DropColumns(columns=(name,))]
            tainted.add(name)
    if not drops:
        return leak
    steps = (*leak.steps, *drops)
    return leak.model_copy(
        update={"steps": steps, "interim_steps": steps if leak.interim_steps else (), "offered": leak.steps}
    )


def _for_this_table(examination: Examination, kept: Finding, target: str | None) -> list[Finding]:
    """An offer of an earlier run, fitted and counted here. It is left out if its column has nothing for it to do."""
    frame, [step] = examination.frame, kept.steps
    if kept.column not in examination.profiles or (kept.column == target and not step.repairs):
        return []
    try:
        if step.repairs and target in {column.origin for column in lineage(map(frame.column, sources_of(step)))}:
            raise Refusal(_("It reads the target, which would then be in the features."))
        step = _in_the_types_of(frame, step).with_names_of(frame)
        step = step.fit(frame, examination.target.goal) if step.repairs else step
        after = step.apply(frame) if step.repairs else frame
    except Refusal as refusal:
        advice = _("It cannot be carried out on this table. {reason}", reason=refusal)
        return [kept.model_copy(update={"steps": (), "advice": advice})] if sources_of(step) else []
    changed = step.inputs()[:1]
    change = measure(frame, after, changed)
    cells = ColumnView(after, (change.added or changed)[0])
    count = change.cells_changed if _changes_cells(kept) else cells.counts.present
    evidence = f"{kept.evidence} {_('This affects {cells}.', cells=cells.cells(count))}"
    steps = {"steps": (step,), "interim_steps": (step,) if kept.interim_steps else ()}
    return [kept.model_copy(update={"evidence": evidence, "count": count, **steps})]


def _in_the_types_of(frame: Frame, step: AnyStep) -> AnyStep:
    """The choices hold every value as text, and may name values or parts that this table lacks."""
    if isinstance(step, DropColumns):
        present = tuple(name for name in step.columns if name in frame.columns)
        return step.model_copy(update={"columns": present or step.columns[:1]})
    if isinstance(step, CodesToNull):
        cells = ColumnView(frame, frame.name(step.column))
        codes = tuple(typed for code in step.codes if (typed := in_type_of(cells, str(code))) is not None)
        return step.model_copy(update={"codes": codes or step.codes})
    if isinstance(step, MapValues):
        cells = ColumnView(frame, frame.name(step.column))
        mapping = {old: new for old, new in step.mapping.items() if in_type_of(cells, old) is not None}
        return step.model_copy(update={"mapping": typed_results(cells, mapping or step.mapping)})
    return step


def typed_results(cells: ColumnView, mapping: Mapping[str, int | float | str | None]) -> Results:
    """The mapping, with new values of a type that loses none of the column's other cells, here or in a later file."""
    as_text: Results = {old: None if new is None else str(new) for old, new in mapping.items()}
    numbers = {old: None if new is None else _number(str(new)) for old, new in mapping.items()}
    if any(isinstance(new, str) for new in numbers.values()):
        return as_text
    if not cells.is_text:
        return numbers
    is_left = f"{cells.column} NOT IN ({literals(mapping)})"
    if cells.frame.count(f"{is_left} AND NOT {matches(str(cells.column), WHOLE_NUMBER)}", cells.column):
        # The column stays text. The rules then read its numbers, these among them.
        return as_text
    if cells.frame.count(is_left, cells.column):
        # As whole numbers, a later file's fractions would be rounded.
        return {old: None if new is None else float(new) for old, new in numbers.items()}
    return numbers


def _number(text: str) -> int | float | str:
    if re.fullmatch(WHOLE_NUMBER, text.removesuffix(".0")):
        return int(text.removesuffix(".0"))
    return float(text) if re.fullmatch(r"-?(0|[1-9][0-9]*)(\.[0-9]*[1-9])?(e[-+][0-9]{2})?", text) else text


def _still_fits(examination: Examination, finding: Finding) -> bool:
    """Whether its repairs can run, and go against nothing that has been said since, by the user or of a leak."""
    choices, repairs = examination.choices, [step for step in finding.steps if step.repairs]
    try:
        run_steps(examination.frame, repairs)
    except Refusal:
        return False
    if choices.accepts(finding) is not None:
        return True
    named = (added for added in with_kept(examination.opinion.added, choices) if added.kind == "target_leakage")
    leaks = {leak.column for leak in named if choices.accepts(leak) is not False}
    return not any(
        objection(step, [finding.column or ""], examination.findings, choices)
        or not barred_sources(step, choices).isdisjoint(sources_of(step))
        or (not isinstance(step, Extract) and not leaks.isdisjoint(sources_of(step)))
        for step in repairs
    )


def sources_of(step: AnyStep) -> tuple[str, ...]:
    """The columns whose values a step carries into another."""
    return step.inputs() if step.effect == "adds" else step.inputs()[1:]


def barred_sources(step: AnyStep, choices: Choices) -> set[str]:
    """The columns that the user keeps out of the features. One that is known in time may still name a unit."""
    is_a_unit = isinstance(step, ConvertUnits)
    stated = choices.columns.items()
    return {name for name, said in stated if said.known == "later" or (said.use is False and not is_a_unit)}


def _withdrawn(finding: Finding) -> Finding:
    advice = _("The evaluator's repair no longer fits your choices or the other findings, and is not made.")
    changes = {"steps": (), "preview": (), "certainty": "guess", "settled_by": "", "incidental": True, "advice": advice}
    return finding.model_copy(update=changes)
