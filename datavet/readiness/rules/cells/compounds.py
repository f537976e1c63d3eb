"""Cells that hold several quantities, or a list."""

from collections.abc import Iterator
from typing import Any

from datavet.db.column_stats import tally
from datavet.db.frame import Column
from datavet.db.names import unused
from datavet.db.sql import literal
from datavet.meaning.infer import FEW_LABELS
from datavet.readiness.findings import Finding
from datavet.readiness.rules.examination import ExaminedColumn
from datavet.recipes.recipe import run_steps
from datavet.recipes.steps import AnyStep, DropColumns, EncodeItems, Extract
from datavet.recipes.steps.base import slug
from datavet.text.formatting import counted, listed
from datavet.text.translation import _
from datavet.values.compounds.format import PartsFormat
from datavet.values.compounds.items import items_sql
from datavet.values.compounds.lists import phrases_in


def compound_values(column: ExaminedColumn) -> Iterator[Finding]:
    """The parts become further columns. The cell itself stays, and is a feature unless they hold all that it says."""
    view, claim = column.view, column.meaning.parts
    if not claim:
        return
    form, extracts = claim.value, list(_extracts(column, claim.value))
    after = run_steps(view.frame, extracts)
    parts = [after.columns[step.name] for step in extracts]
    is_read = f"({' OR '.join(f'{other} IS NOT NULL' for other in parts)})"
    unread, unread_examples = tally(view.frame, view.column, f"{view.column} IS NOT NULL AND NOT {is_read}", *parts)
    if unread > view.counts.present / 2:
        return
    count, examples = tally(
        view.frame, view.column, f"{parts[0]} <> {parts[-1]}" if form.among_numbers else is_read, *parts
    )
    sentences = [_("Several things share a cell in {cells}.", cells=view.cells(count)), claim.evidence]
    sentences += [_("The parts stay empty for {cells}.", cells=counted(unread, "other cell"))] if unread else []
    is_spent = form.whole and not unread and view.counts.distinct > FEW_LABELS and not column.meaning.use
    steps: list[AnyStep] = [*extracts]
    if is_spent:
        steps.append(DropColumns(columns=(view.name,)))
    fields: dict[str, Any] = {"claims": [claim], "steps": steps, "count": count, "incidental": form.bands}
    shown = [*examples[:3], *unread_examples[:2]]
    yield column.finding(
        "compound_values",
        "low" if claim.certainty == "guess" else "medium",
        " ".join(sentences),
        shown,
        preview=tuple(_preview(column, parts, examples[:2])),
        **fields,
    )
    if form.one_number:
        evidence = _(
            "Units, symbols or other text keep it from being computed with, in {cells}.", cells=view.cells(count)
        )
        yield column.finding("numeric_as_text", "medium", evidence, shown, **fields)
    if others := sorted({unit for part in form.parts for unit in part.converted}):
        evidence = _("The column mixes {parts}.", parts=listed([form.parts[0].unit, *others]))
        advice = _("Values in {units} are converted.", units=listed(others))
        yield column.finding("mixed_units", "medium", evidence, shown, advice=advice, **fields)


def _extracts(column: ExaminedColumn, form: PartsFormat) -> Iterator[Extract]:
    name, taken = column.view.name, set(map(str.lower, column.table.frame.columns))
    for part in form.parts:
        new = unused(f"{name}_{slug(part.name)}", taken, "_")
        taken.add(new.lower())
        yield Extract(column=name, name=new, decimal=form.decimal, **part.model_dump(exclude={"name", "converted"}))


def _preview(column: ExaminedColumn, parts: list[Column], cells: tuple[Any, ...]) -> Iterator[tuple[Any, str]]:
    frame, text = column.view.frame, column.view.column
    for cell in cells:
        query = f"SELECT {', '.join(map(str, parts))} FROM {frame.rows(text, *parts)} WHERE {text} = {literal(cell)}"
        values = (
            f"{part_value:.15g}" if isinstance(part_value, float) else part_value or ""
            for part_value in frame.db.row(f"{query} LIMIT 1")
        )
        yield column.shown(cell), " | ".join(values)


def list_values(column: ExaminedColumn) -> Iterator[Finding]:
    view, claim = column.view, column.meaning.list_separator
    if not claim:
        return
    phrases = tuple(phrases_in(view.counts.values, claim.value))
    count, examples = tally(view.frame, view.column, f"len({items_sql(str(view.column), claim.value, phrases)}) > 1")
    evidence = _(
        "Several items are listed in {cells}, with {separator} between them.",
        cells=view.cells(count),
        separator=repr(claim.value),
    )
    step = EncodeItems(column=view.name, separator=claim.value, phrases=phrases)
    yield column.finding("list_values", "medium", evidence, examples[:3], [claim], count=count, steps=[step])
