"""Findings that the evaluator adds. It gives the reason; the evidence is computed here."""

from typing import Literal

from datavet.errors import Refusal
from datavet.meaning.column import ColumnView
from datavet.meaning.personal import masked
from datavet.readiness.agents.inspection import EvaluatorToolContext
from datavet.readiness.findings import Finding, Severity
from datavet.readiness.planning.changes import measure
from datavet.readiness.steps import AnyStep, CodesToNull, DropColumns, Encode, MergeSpellings, ParseDates, ParseNumbers
from datavet.records import Record
from datavet.tables.db.column_stats import tally
from datavet.tables.db.sql import literals
from datavet.text.formatting import counted
from datavet.text.translation import _

ABOUT_THE_TARGET = ("target_leakage", "strong_predictor")
LEFT_OUT = ("target_leakage", "identifier_column", "personal_data", "constant_column")


class Addition(Record):
    kind: Literal[
        "target_leakage",
        "strong_predictor",
        "identifier_column",
        "personal_data",
        "constant_column",
        "high_cardinality",
        "disguised_missing",
        "outliers",
        "inconsistent_categories",
        "numeric_as_text",
        "date_as_text",
        "mixed_units",
        "prompt_injection",
    ]
    column: str
    severity: Severity = "medium"
    reason: str
    values: list[int | float | str] = []
    null_below: float | None = None
    null_above: float | None = None


def added_finding(context: EvaluatorToolContext, addition: Addition) -> Finding:
    view = ColumnView(context.repaired, context.repaired.name(addition.column))
    kind, name, counts = addition.kind, view.name, view.counts
    if not addition.reason.strip():
        raise Refusal(f"Give a reason for {kind} in {name!r}.")
    if name == context.goal.target and kind != "prompt_injection":
        raise Refusal(f"The split already rests on the target {name!r}. Voice any doubt about it in your summary.")
    step = _step(view, addition)
    count, examples = counts.present, counts.examples()
    evidence = _(
        "{values} in {cells}.",
        values=counted(counts.distinct, "distinct value"),
        cells=counted(counts.present, "filled cell"),
    )
    if kind in ABOUT_THE_TARGET:
        rows = counted(len(context.sample.table), "training row")
        evidence = _(
            "Alone it predicts the target with {score} on {rows}.", score=context.sample.association(name), rows=rows
        )
    elif step and step.repairs:
        step = step.fit(context.repaired.training(), context.goal)
        change = measure(context.repaired, step.apply(context.repaired), (name,))
        if (addition.null_below, addition.null_above) != (None, None) and change.turned_null > counts.present / 2:
            raise Refusal(f"That would turn most of {name!r} into nulls. Values between the bounds are the ones kept.")
        count, examples = change.cells_changed, tuple(old for old, __ in change.examples)
        evidence = _("This affects {cells}.", cells=view.cells(count))
    elif addition.values:
        cells = literals(str(value) for value in addition.values)
        count, examples = tally(context.repaired, view.column, f"{view.column}::VARCHAR IN ({cells})")
        evidence = _("This affects {cells}.", cells=view.cells(count))
    if not count:
        raise Refusal(f"No cell of {name!r} bears out {kind}, or a suggested step already fixes those cells.")
    advice = (
        ""
        if step
        else _("Kept. Is it known when the prediction is made?")
        if kind == "strong_predictor"
        else _("Check it at the source.")
    )
    origin = view.column.origin
    is_masked = origin in context.view.personal or kind == "personal_data"
    return Finding(
        kind=kind,
        column=origin,
        severity=addition.severity,
        evidence=evidence,
        examples=tuple(masked(each) if is_masked and each is not None else each for each in examples),
        count=count,
        certainty="confirmed",
        steps=(step,) if step else (),
        advice=advice,
        review=addition.reason,
    )


def _step(view: ColumnView, addition: Addition) -> AnyStep | None:
    name, kind = view.name, addition.kind
    if kind in LEFT_OUT:
        return DropColumns(columns=(name,))
    if kind in ("disguised_missing", "outliers"):
        if not addition.values and addition.null_below is None and addition.null_above is None:
            raise Refusal(f"{kind} in {name!r} needs values, null_below or null_above, to say which cells are meant.")
        return CodesToNull(
            column=name, codes=tuple(addition.values), below=addition.null_below, above=addition.null_above
        )
    if kind == "inconsistent_categories":
        if len(addition.values) < 2:
            raise Refusal(f"{kind} in {name!r} needs values: the label to keep, then its variants.")
        return MergeSpellings(column=name, labels=dict.fromkeys(map(str, addition.values), str(addition.values[0])))
    steps: dict[str, AnyStep] = {
        "high_cardinality": Encode(column=name, signed_names=True),
        "numeric_as_text": ParseNumbers(column=name),
        "date_as_text": ParseDates(column=name),
    }
    return steps.get(kind)
