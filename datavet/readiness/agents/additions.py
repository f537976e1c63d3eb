"""Findings that the evaluator adds. It gives the reason and any repair; the evidence is computed here."""

from collections.abc import Sequence
from typing import Any

import duckdb

from datavet.db.column_stats import tally
from datavet.db.column_view import ColumnView
from datavet.db.expressions import parse_expression
from datavet.db.frame import Frame, lineage
from datavet.db.sql import literals
from datavet.errors import Refusal, nearest
from datavet.meaning.personal import masked
from datavet.readiness.agents.inspection import EvaluatorToolContext
from datavet.readiness.agents.leaks import support_for
from datavet.readiness.agents.losses import merged_cells
from datavet.readiness.agents.questions import question, unconfirmed
from datavet.readiness.agents.repairs import (
    LEFT_OUT,
    brings_units_together,
    check_holds,
    check_not_converted,
    has_known_factors,
    step_of,
)
from datavet.readiness.agents.statements import Addition
from datavet.readiness.choices.terms import is_covered, merges_of, terms_of
from datavet.readiness.findings import KEPT, RULES, TIMING, USER, Finding
from datavet.readiness.kinds import KINDS
from datavet.readiness.policy import leaves_column_out, objection, steps_to_take
from datavet.readiness.rules.added import barred_sources, sources_of
from datavet.recipes.changes import loses_most, measure
from datavet.recipes.steps import AnyStep, CodesToNull, ConvertUnits, MapValues, Recompute
from datavet.recipes.steps.values import new_name
from datavet.text.formatting import counted
from datavet.text.translation import _

ABOUT_THE_TARGET = ("target_leakage", "strong_predictor")
REWRITING = ("disguised_missing", "outliers", "inconsistent_categories")
MOST_OUTLIERS, NEARLY_ALL, NEARLY_UNIQUE = 0.1, 0.95, 0.5
MOST_REWRITTEN = 0.3
"""The share of a column's values that a model may null or merge on its word alone."""
MOST_RECOMPUTED = 0.1
"""That share for an expression, which does not name the values that it replaces."""
FEW_LABELS = 20


def added_finding(
    context: EvaluatorToolContext, addition: Addition, frame: Frame, earlier: Sequence[Finding]
) -> Finding:
    """Return the finding, measured on `frame`. It is only an offer or a question where code cannot confirm it.

    `earlier` are the additions that the rules have not run with yet. Raises `Refusal` if the values speak against it.
    """
    if addition.kind not in KINDS and (near := nearest(addition.kind, KINDS)):
        raise Refusal(f"There is no kind {addition.kind!r}. Did you mean {near!r}?")
    if addition.formula and addition.kind not in ABOUT_THE_TARGET:
        raise Refusal("`formula` is for target_leakage. A repair goes in `expression`.")
    if not (name := _column_of(addition)):
        return _about_the_table(addition)
    cells, findings = ColumnView(frame, frame.name(name)), [*context.findings, *earlier]
    if cells.column.origin not in context.table.columns:
        raise Refusal(f"{cells.name!r} is computed. Name a column of the file.")
    if cells.name == context.goal.target and addition.kind in (*LEFT_OUT, *ABOUT_THE_TARGET, "high_cardinality"):
        return question(cells.name, unconfirmed(), addition.reason)
    if contradiction := _contradiction(cells, addition.kind):
        raise Refusal(f"{cells.name!r} does not bear out {addition.kind}: {contradiction}.")
    step = step_of(cells, addition, context.view)
    if step and (kept := _kept_with(step, cells, findings)):
        return kept.model_copy(update={"review": addition.reason})
    if step and (why := objection(step, [cells.column.origin], context.findings, context.evaluation.choices)):
        raise Refusal(f"{why} Leave it as it is.")
    if addition.kind in ABOUT_THE_TARGET:
        facts = _of_a_leak(context, cells, addition, findings)
    elif step and step.repairs:
        _check_inputs(context, step, cells, findings)
        check_not_converted(step, (other for finding in findings for other in steps_to_take(finding)))
        try:
            step = step.with_names_of(frame).fit(frame.training(), context.goal)
            facts = _of_a_repair(context, cells, addition, step, findings)
        except duckdb.Error as error:
            why = str(error).splitlines()[0][:200] if context.view.send_values else type(error).__name__
            raise Refusal(f"{step.op} cannot be computed: {why}") from None
    else:
        facts = _of_a_claim(context, cells, addition, step)
    is_borne_out, severity = facts["certainty"] == "confirmed", addition.severity or "medium"
    is_masked = cells.column.origin in context.view.personal or addition.kind == "personal_data"
    examples = facts.pop("examples", cells.counts.examples())
    return Finding(
        kind=_kind_of(addition.kind, step, has_column=True),
        column=cells.column.origin,
        severity=severity if is_borne_out or severity == "low" else "medium",
        examples=tuple(masked(example) if is_masked and example is not None else example for example in examples),
        steps=(step,) if step else (),
        interim_steps=(step,) if step and step.effect == "drops columns" and not is_borne_out else (),
        review=addition.reason,
        **{"count": cells.counts.present, **facts},
    )


def _kept_with(step: AnyStep, cells: ColumnView, findings: Sequence[Finding]) -> Finding | None:
    """Return the offer of an earlier run that has this step, on which the user has spoken."""
    kept = (found for found in findings if found.rule == KEPT and found.column == cells.column.origin)
    return next(
        (found for found in kept if is_covered(found.model_copy(update={"steps": (step,)}), [terms_of(found)])), None
    )


def _column_of(addition: Addition) -> str | None:
    """A new column's finding stands under a column that it is computed from, so that a key can name it."""
    if addition.expression and addition.name:
        names = parse_expression(addition.expression).names
        return addition.column if addition.column in names else names[0]
    return addition.column


def _about_the_table(addition: Addition) -> Finding:
    if addition.model_dump(exclude={"kind", "reason", "severity", "column"}, exclude_defaults=True):
        raise Refusal("Name the `column` that is meant.")
    asked = question(None, unconfirmed(), addition.reason, addition.severity or "medium")
    return asked.model_copy(update={"kind": _kind_of(addition.kind, None, has_column=False)})


def _kind_of(kind: str, step: AnyStep | None, has_column: bool) -> str:
    """The kind as it was named, unless a finding of that kind would not be put to the user, or would mean more."""
    traits = KINDS.get(kind)
    if step and step.effect == "adds":
        return kind if traits and traits.concern == "cells" else "derived_column"
    if step and kind == "high_cardinality":
        return kind
    if not traits or traits.concern in ("encoding", "features") or kind in ("destructive_step", "summary_rows"):
        return "open_question"
    fits = traits.scope != "table" if has_column else traits.scope != "column" and traits.concern != "use"
    return kind if fits else "open_question"


def _of_a_leak(
    context: EvaluatorToolContext, cells: ColumnView, addition: Addition, findings: Sequence[Finding]
) -> dict[str, Any]:
    if cells.name not in context.sample.frame.columns:
        raise Refusal(f"{cells.name!r} is not among the features.")
    evidence, is_borne_out = support_for(context.sample, cells.name, addition.formula, _leaks_among(findings))
    facts = {"evidence": evidence, "certainty": "confirmed" if is_borne_out else "guess"}
    if addition.kind == "target_leakage":
        return facts
    advice = _("Kept. Is it known when the prediction is made?")
    return facts | {"advice": advice, "suffix": "" if is_borne_out else TIMING}


def _of_a_claim(
    context: EvaluatorToolContext, cells: ColumnView, addition: Addition, step: AnyStep | None
) -> dict[str, Any]:
    """One with a step for the features has passed its checks. Any other is a question."""
    if step:
        if not cells.counts.present and addition.kind != "constant_column":
            raise Refusal(f"No cell of {cells.name!r} bears out {addition.kind}.")
        values, filled = counted(cells.counts.distinct, "distinct value"), counted(cells.counts.present, "filled cell")
        return {"evidence": _("{values} in {cells}.", values=values, cells=filled), "certainty": "confirmed"}
    facts = {"evidence": unconfirmed(), "certainty": "guess", "advice": _("Check it at the source.")}
    if not addition.values:
        return facts | {"count": 0}
    check_holds(cells, addition.values, context.view)
    named = f"lower({cells.column}::VARCHAR) IN ({literals(value.lower() for value in addition.values)})"
    count, examples = tally(cells.frame, cells.column, named)
    evidence = f"{unconfirmed()} {_('This affects {cells}.', cells=cells.cells(count))}"
    return facts | {"evidence": evidence, "count": count, "examples": examples}


def _of_a_repair(
    context: EvaluatorToolContext, cells: ColumnView, addition: Addition, step: AnyStep, findings: Sequence[Finding]
) -> dict[str, Any]:
    frame, name, present = cells.frame, cells.name, cells.counts.present
    after = step.apply(frame)
    change = measure(frame, after, (name,))
    if step.effect == "adds":
        # The rules' own new columns come later than an extract.
        new_name(context.clean, change.added[0])
        made = ColumnView(after, change.added[0]).counts
        if not (filled := made.present):
            raise Refusal(f"{change.added[0]!r} would be null in every row.")
        if made.distinct > FEW_LABELS and cells.column.origin in _personal(context, findings):
            raise Refusal(f"{made.distinct:,} distinct parts of {name!r} would carry personal data into the features.")
        evidence = _("{name} gets a value in {cells}.", name=repr(change.added[0]), cells=cells.cells(filled))
        return {"evidence": evidence, "count": filled, "certainty": "confirmed"}
    if not change.cells_changed and after.columns[name].type == cells.column.type:
        raise Refusal(f"No cell of {name!r} would change, or a suggested step already changes those cells.")
    is_bounded = isinstance(step, CodesToNull) and bool(step.beyond_words())
    if (is_bounded and change.turned_null > present / 2) or (step.effect == "parses" and loses_most(step, frame)):
        raise Refusal(f"That would turn most of {name!r} into nulls. Values between any bounds are the ones kept.")
    if addition.kind == "outliers" and change.turned_null > max(1, MOST_OUTLIERS * present):
        raise Refusal(f"{change.turned_null:,} of {present:,} values of {name!r} are too many to be outliers.")
    sentences, advice = [_("This affects {cells}.", cells=cells.cells(change.cells_changed))], []
    if isinstance(step, ConvertUnits):
        is_nearer = brings_units_together(step, frame)
        is_borne_out = has_known_factors(step) and is_nearer and not change.turned_null
        if not is_nearer:
            sentences.append(_("It does not bring the numbers of the different units nearer each other."))
        advice.append(_("{name} goes on naming the unit that each row had.", name=repr(step.by)))
        if not has_known_factors(step):
            sentences.append(_("The factors are the evaluator's own, and code cannot check them."))
        if change.turned_null:
            sentences.append(_("There is no factor for the unit of {cells}.", cells=cells.cells(change.turned_null)))
    else:
        lost = _lost(cells, step, findings)
        most = MOST_RECOMPUTED if isinstance(step, Recompute) else MOST_REWRITTEN
        is_borne_out = not lost or lost + rewritten(findings, cells.column.origin) <= most * present
    loses_its_type = not cells.is_text and after.columns[name].type == "text"
    if loses_its_type or addition.kind == "open_question" or _was_settled(cells.column.origin, findings):
        is_borne_out = False
    if name == context.goal.target:
        is_borne_out = False
        advice.append(_("It is the target, so only you can change it."))
    elif name in (context.split.target.time, context.split.target.as_of):
        is_borne_out = False
        advice.append(_("It says when each row is, so only you can change it."))
    return {
        "evidence": " ".join(sentences),
        "advice": " ".join(advice),
        "count": change.cells_changed,
        "examples": tuple(old for old, __ in change.examples),
        "certainty": "confirmed" if is_borne_out else "guess",
    }


def _was_settled(column: str, findings: Sequence[Finding]) -> bool:
    """Whether the user has accepted a model's repair of the column, which another one could undo."""
    kept = (finding for finding in findings if finding.rule == KEPT and finding.column == column)
    return any(step.effect == "rewrites" for finding in kept for step in steps_to_take(finding))


def _lost(cells: ColumnView, step: AnyStep, findings: Sequence[Finding]) -> int:
    """Return the cells whose value rests on the model's word alone. The rules' own offers are not among them."""
    offered = [
        offer
        for finding in findings
        if finding.found_by == RULES and not finding.refused
        for offer in finding.steps
        if offer.inputs() == (cells.name,)
    ]
    codes = {str(code).lower() for offer in offered if isinstance(offer, CodesToNull) for code in offer.codes}
    labels = {old.lower(): new.lower() for offer in offered for old, new in merges_of(offer).items()}

    def is_offered(old: object, new: object) -> bool:
        old, other = str(old).lower(), str(new).lower()
        return old in codes if new is None else labels.get(old, old) == labels.get(other, other)

    if isinstance(step, CodesToNull):
        step = step.model_copy(update={"codes": tuple(code for code in step.codes if not is_offered(code, None))})
        if not (step.codes or step.beyond_words()):
            return 0
    elif isinstance(step, MapValues) and all(is_offered(old, new) for old, new in step.mapping.items()):
        return 0
    after = step.apply(cells.frame)
    change = measure(cells.frame, after, (cells.name,))
    if step.effect == "parses":
        return change.turned_null
    if isinstance(step, MapValues) and cells.is_text and _gives_words_their_numbers(step):
        return change.turned_null + merged_cells(cells.frame, after, cells.name)
    return change.cells_changed


def _gives_words_their_numbers(step: MapValues) -> bool:
    def is_a_number(value: object) -> bool:
        return str(value).removeprefix("-").replace(".", "", 1).isdecimal()

    return all(not is_a_number(old) and (new is None or is_a_number(new)) for old, new in step.mapping.items())


def rewritten(findings: Sequence[Finding], column: str | None) -> int:
    """Return how many of the column's cells are nulled, merged or recomputed on a model's word."""
    return sum(
        finding.count
        for finding in findings
        if finding.column == column and finding.certainty == "confirmed" and finding.settled_by != USER
        if finding.kind in REWRITING
        or (finding.found_by != RULES and any(step.effect == "rewrites" for step in finding.steps))
    )


def overreach(context: EvaluatorToolContext, corrected: Sequence[Finding]) -> list[str]:
    """Return the columns in which corrections null far more cells than the rules offered."""
    names = []
    for name in dict.fromkeys(finding.column for finding in corrected if finding.column in context.table.columns):
        found = (finding for finding in context.detected if finding.column == name and finding.kind in REWRITING)
        beyond = rewritten(corrected, name) - sum(finding.count for finding in found)
        if name and beyond > 0 and beyond > MOST_REWRITTEN * ColumnView(context.table, name).counts.present:
            names.append(name)
    return names


def _leaks_among(findings: Sequence[Finding]) -> set[str]:
    return {found.column or "" for found in findings if found.kind == "target_leakage" and leaves_column_out(found)}


def _personal(context: EvaluatorToolContext, findings: Sequence[Finding]) -> set[str | None]:
    return context.view.personal | {found.column for found in findings if found.traits.masks and not found.refused}


def _check_inputs(context: EvaluatorToolContext, step: AnyStep, cells: ColumnView, findings: Sequence[Finding]) -> None:
    """Refuse a repair that would carry the target, a leak or personal data into a feature."""
    frame, choices = cells.frame, context.evaluation.choices
    names = [frame.name(name) for name in step.inputs()]
    origins = {column.origin for column in lineage(map(frame.column, sources_of(step)))}
    if barred := origins & {context.goal.target, *_leaks_among(findings), *barred_sources(step, choices)}:
        raise Refusal(f"{min(barred)!r} is the target, a leak or left out by the user, so nothing may come from it.")
    # A part that is extracted keeps its column's mask.
    read = {column.origin for column in lineage(frame.columns[name] for name in names)}
    personal = _personal(context, findings)
    if step.op in ("map_values", "compute", "recompute", "convert_units") and (hidden := read & personal):
        raise Refusal(f"The cells of {min(map(str, hidden))!r} are masked, so {step.op} cannot read them.")


def _contradiction(view: ColumnView, kind: str) -> str | None:
    """Return what in the column's values speaks against a finding of this kind, if anything does."""
    counts = view.counts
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
