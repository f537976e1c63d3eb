"""Numbers that are stored as text, in one unit or in several."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from datavet.db.column_stats import tally
from datavet.db.column_view import ColumnView
from datavet.db.sql import contains, literals, matches
from datavet.readiness.findings import Finding, by_share
from datavet.readiness.policy import is_an_offer
from datavet.readiness.rules.examination import ExaminedColumn
from datavet.recipes.changes import loses_most
from datavet.recipes.recipe import run_steps
from datavet.recipes.steps import AnyStep, NumbersFromText, ParseNumbers, ParseSums, SumsFromText
from datavet.records import Scalar
from datavet.text.formatting import counted, listed, numeral
from datavet.text.translation import _
from datavet.values.cells import FEWEST_DISTINCT, MOSTLY
from datavet.values.claims import Claim
from datavet.values.numbers.format import NumberReading
from datavet.values.numbers.grammar import PLAIN
from datavet.values.scales.infer import infer_order

HARMFUL_SHARE = 0.01
MOST_BANDS, FEWEST_IN_A_BAND = 20, 3
LONG = "(?:[0-9][., ]?){16}"


def numbers_in_text(column: ExaminedColumn) -> Iterator[Finding]:
    view, claim = column.view, column.meaning.numbers
    if not claim:
        return
    form, present = claim.value, view.counts.present
    dressed, in_text = tally(view.frame, view.column, f"NOT {matches(str(view.column), PLAIN)}")
    evidence = _(
        "Units, symbols or other text keep it from being computed with, in {cells}.", cells=view.cells(dressed)
    )
    if not dressed or claim.option:
        evidence = _("{values} look like numbers.", values=counted(present, "value"))
    evidence = f"{evidence} {claim.evidence}".strip()
    if claim.option and not claim.readable:
        yield unsettled(column, "numeric_as_text", evidence, claim.option)
        return
    if not claim.readable:
        advice = _("Kept as labels. Split them into two columns at the source.")
        yield column.finding("numeric_as_text", "medium", evidence, in_text[:3], count=dressed, advice=advice)
        return
    parse, for_features = (ParseSums, SumsFromText) if claim.sums else (ParseNumbers, NumbersFromText)
    arguments = {"column": view.name, **dict(form), **({"hours_first": claim.hours_first} if claim.sums else {})}
    # A later file may have fractions, so only numbers that a float would round are pinned as integers.
    arguments["integer"] = form.integer and view.frame.count(contains(str(view.column), LONG), view.column) > 0
    step = parse(**arguments)
    lost, lost_examples = unreadable(column, [step])
    if lost > present / 2 and loses_most(step, view.frame):
        return
    if lost:
        evidence += " " + _("No single number can be read in {lost} of them.", lost=numeral(lost))
    if _loses_a_band(column, step):
        claim = claim.model_copy(update={"unlikely": True, "certainty": "guess"})
        evidence += " " + _("They are the steps of a scale, and as numbers they would no longer all differ.")
    fields: dict[str, Any] = {"steps": [step], "claims": [reading_claim(column, claim, lost)], "suffix": "format"}
    if (lost or claim.certainty == "guess") and not claim.unlikely:
        whole_cells = for_features(**arguments | {"whole": True, "split": ()})
        if not form.has_units or _suits_the_features(column, whole_cells, form.whole):
            fields["interim_steps"] = [whole_cells]
    examples = dict.fromkeys([*in_text[:3], *lost_examples[:2]] or view.counts.examples())
    yield column.finding(
        "numeric_as_text",
        "low" if claim.unlikely else "medium",
        evidence,
        examples,
        count=dressed or present,
        incidental=claim.unlikely or _waits_for_its_words(column, claim, step, lost),
        advice=_("If that is wrong, set {option}.", option=claim.option) if claim.option else "",
        **fields,
    )
    if claim.sums:
        evidence = _("One quantity is written in several units, which add up.")
        yield column.finding("compound_values", "medium", evidence, examples, count=dressed, **fields)
    if claim.converted or form.split:
        yield _mixed_units(column, claim, fields)


def _loses_a_band(column: ExaminedColumn, step: ParseNumbers) -> bool:
    """Whether the cells are a short scale, of which a step such as `< 1` would become a gap or join its neighbour."""
    view = column.view
    if view.counts.distinct > MOST_BANDS or column.meaning.kind.certainty == "confirmed":
        return False
    if not (order := infer_order({cell: n for cell, n in view.counts.values.items() if n >= FEWEST_IN_A_BAND})):
        return False
    after = run_steps(view.frame, [step])
    number = after.columns[view.name]
    [(kept,)] = after.summary(
        f"""SELECT count(DISTINCT {number}) FROM {after.rows(view.column, number)}
        WHERE {view.column} IN ({literals(order.ranks)})"""
    )
    return bool(kept < len(set(order.ranks.values())))


def _waits_for_its_words(column: ExaminedColumn, claim: NumberReading, step: ParseNumbers, lost: int) -> bool:
    """Whether the only doubt is over words that are on offer as missing. Accepting that offer settles this one too."""
    offers = [
        finding
        for finding in column.table.findings
        if finding.wide_key == f"disguised_missing:{column.view.name}"
        and is_an_offer(finding)
        and not finding.incidental
    ]
    # The rows that the target loses meanwhile are a question of their own.
    if not (lost and offers and claim.certainty == "proven") or column.meaning.role.value == "target":
        return False
    without_words = run_steps(column.view.frame, [word_step for offer in offers for word_step in offer.steps])
    return not unreadable(replace(column, view=ColumnView(without_words, column.view.name)), [step])[0]


def _suits_the_features(column: ExaminedColumn, step: NumbersFromText, is_whole: bool) -> bool:
    """Whether the cells that read whole are enough to stand for a column of quantities."""
    view = column.view
    if (is_whole and view.counts.distinct > FEWEST_DISTINCT) or column.meaning.role.value == "target":
        return not loses_most(step, view.frame)
    return unreadable(column, [step])[0] <= (1 - MOSTLY) * view.counts.present


def unsettled(column: ExaminedColumn, kind: str, evidence: str, option: str | None) -> Finding:
    """The finding for values that can be read in several ways, of which none is likelier."""
    counts = column.view.counts
    advice = _("Kept as text. Export the times with their offset, such as -05:00.")
    if option:
        advice = _("Kept as text. Run again with {option} to settle it.", option=option)
    return column.finding(
        kind, "high", evidence, counts.examples(), count=counts.present, advice=advice, suffix="format"
    )


def unreadable(column: ExaminedColumn, steps: list[AnyStep]) -> tuple[int, tuple[Scalar, ...]]:
    """How many cells these parsing steps would turn into nulls, and some of them."""
    view = column.view
    after = run_steps(view.frame, steps)
    made = [other for name, other in after.columns.items() if name == view.name or name not in view.frame.columns]
    condition = " AND ".join([f"{view.column} IS NOT NULL", *(f"{other} IS NULL" for other in made)])
    return tally(view.frame, view.column, condition, *made)


def reading_claim(column: ExaminedColumn, claim: Claim[Any], lost: int) -> Claim[Any]:
    """The claim on which parsing a column rests. A reading that loses a cell is a guess, unless its kind was stated."""
    if claim.certainty == "proven" and not lost:
        return claim
    kind = column.meaning.kind
    return kind if kind.certainty == "confirmed" else claim.model_copy(update={"certainty": "guess"})


def _mixed_units(column: ExaminedColumn, claim: NumberReading, fields: dict[str, Any]) -> Finding:
    form = claim.value
    others = (*claim.converted, *form.split)
    uses = [use for use in claim.uses if use.unit in (form.unit, "", *others)]
    count = sum(use.cells for use in uses if use.unit in others)
    parts = listed(f"{use.unit or _('no unit')} ({counted(use.cells, 'cell')})" for use in uses)
    advice = _("Values in {units} are converted.", units=listed(claim.converted)) if claim.converted else ""
    if any(not use.unit for use in uses) and form.unit not in ("fraction", ""):
        advice += " " + _("Values with no unit are taken to be in {unit}.", unit=form.unit)
    return column.finding(
        "mixed_units",
        by_share(count, column.view.counts.rows, medium=0, high=HARMFUL_SHARE),
        _("The column mixes {parts}.", parts=parts)
        if column.view.counts.complete
        else _("The column mixes {parts}, among its commonest values.", parts=parts),
        [use.example for use in uses],
        count=count,
        advice=advice.strip(),
        **fields,
    )
