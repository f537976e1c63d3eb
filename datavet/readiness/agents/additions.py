"""Findings that the evaluator adds. It gives the reason; the evidence is computed here."""

from collections.abc import Sequence
from typing import Literal

from datavet.db.column_stats import tally
from datavet.db.column_view import ColumnView
from datavet.db.sql import literals
from datavet.errors import Refusal
from datavet.meaning.personal import masked
from datavet.readiness.agents.inspection import EvaluatorToolContext
from datavet.readiness.findings import USER, Finding, Severity
from datavet.readiness.rules.leaks.one_column import is_strong
from datavet.recipes.changes import measure
from datavet.recipes.steps import AnyStep, CodesToNull, DropColumns, Encode, MergeSpellings, ParseDates, ParseNumbers
from datavet.records import Record
from datavet.text.formatting import counted
from datavet.text.translation import _

ABOUT_THE_TARGET = ("target_leakage", "strong_predictor")
LEFT_OUT = ("target_leakage", "identifier_column", "personal_data", "constant_column")
REWRITING = ("disguised_missing", "outliers", "inconsistent_categories")
MOST_OUTLIERS, NEARLY_ALL, NEARLY_UNIQUE = 0.1, 0.95, 0.5
MOST_REWRITTEN = 0.3
"""The share of a column's values that a model may null or merge on its word alone."""
FEW_LABELS = 20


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


def added_finding(context: EvaluatorToolContext, addition: Addition, earlier: Sequence[Finding]) -> Finding:
    """Return the finding. It is only an offer if, with the `earlier` additions, it goes beyond what the values show."""
    view = ColumnView(context.repaired, context.repaired.name(addition.column))
    kind, name, counts = addition.kind, view.name, view.counts
    if not addition.reason.strip():
        raise Refusal(f"Give a reason for {kind} in {name!r}.")
    if name == context.goal.target and kind != "prompt_injection":
        raise Refusal(f"The split already rests on the target {name!r}. Voice any doubt about it in your summary.")
    if contradiction := _contradiction(context, view, kind):
        raise Refusal(f"{name!r} does not bear out {kind}: {contradiction}.")
    step, is_borne_out = _step(view, addition), kind not in ("mixed_units", "prompt_injection")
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
        if not (is_borne_out := is_strong(context.sample.association(name))):
            evidence += " " + _("That does not show a leak, so only the evaluator's reason speaks for one.")
    elif step and step.repairs:
        step = step.fit(context.repaired.training(), context.goal)
        change = measure(context.repaired, step.apply(context.repaired), (name,))
        if (addition.null_below, addition.null_above) != (None, None) and change.turned_null > counts.present / 2:
            raise Refusal(f"That would turn most of {name!r} into nulls. Values between the bounds are the ones kept.")
        if kind == "outliers" and change.turned_null > max(1, MOST_OUTLIERS * counts.present):
            raise Refusal(
                f"{change.turned_null:,} of {counts.present:,} values of {name!r} are too many to be outliers."
            )
        lost = change.cells_changed if kind in REWRITING else change.turned_null
        is_borne_out = (
            lost + _rewritten([*context.findings, *earlier], view.column.origin) <= MOST_REWRITTEN * counts.present
        )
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
        severity=addition.severity if is_borne_out or addition.severity == "low" else "medium",
        evidence=evidence,
        examples=tuple(masked(example) if is_masked and example is not None else example for example in examples),
        count=count,
        certainty="confirmed" if is_borne_out else "guess",
        steps=(step,) if step else (),
        interim_steps=(step,) if step and step.effect == "drops columns" and not is_borne_out else (),
        advice=advice,
        review=addition.reason,
    )


def _rewritten(findings: Sequence[Finding], column: str | None) -> int:
    """Return how many of the column's cells are nulled or merged on a model's word."""
    own = (finding for finding in findings if finding.column == column and finding.kind in REWRITING)
    return sum(finding.count for finding in own if finding.certainty == "confirmed" and finding.settled_by != USER)


def overreach(context: EvaluatorToolContext, corrected: Sequence[Finding]) -> tuple[str, int] | None:
    """Return a column where corrections null or merge far more cells than the rules offered, and how many."""
    for name in dict.fromkeys(finding.column for finding in corrected if finding.column in context.table.columns):
        found = (finding for finding in context.detected if finding.column == name and finding.kind in REWRITING)
        beyond = (count := _rewritten(corrected, name)) - sum(finding.count for finding in found)
        if name and beyond > 0 and beyond > MOST_REWRITTEN * ColumnView(context.table, name).counts.present:
            return name, count
    return None


def _contradiction(context: EvaluatorToolContext, view: ColumnView, kind: str) -> str | None:
    """Return what in the column's values speaks against a finding of this kind, if anything does."""
    counts = view.counts
    if kind == "strong_predictor" and not is_strong(score := context.sample.association(view.name)):
        return f"alone it predicts the target with only {score}"
    few_labels = kind == "high_cardinality" and counts.distinct <= FEW_LABELS
    if few_labels or (kind == "identifier_column" and _repeats_as_no_key_does(view)):
        return f"it has {counts.distinct:,} distinct values in {counts.present:,} cells"
    if kind == "constant_column" and (top := max(counts.values.values(), default=0)) < NEARLY_ALL * counts.present:
        return f"its commonest value fills only {top:,} of {counts.present:,} cells"
    if kind == "identifier_column" and view.column.type == "float" and (view.numbers.values % 1).any():
        return "it holds fractions, as a measurement does"
    if kind in ("numeric_as_text", "prompt_injection") and not view.is_text:
        return "it is not text"
    return None


def _repeats_as_no_key_does(view: ColumnView) -> bool:
    """Whether values repeat too much for a key. A subject's code may repeat, but small numbers are quantities."""
    counts = view.counts
    is_small = view.is_numeric and bool(counts.present) and view.numbers.values[-1] < 1_000
    return counts.distinct <= NEARLY_UNIQUE * counts.present and (is_small or counts.distinct <= FEW_LABELS)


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
        "high_cardinality": Encode(column=name),
        "numeric_as_text": ParseNumbers(column=name),
        "date_as_text": ParseDates(column=name),
    }
    return steps.get(kind)
