"""Numbers that are stored as text, in one unit or in several."""

from collections.abc import Iterator
from typing import Any

from datavet.db.column_stats import tally
from datavet.db.sql import matches
from datavet.readiness.findings import Finding, by_share
from datavet.readiness.rules.examination import Examined
from datavet.recipes.recipe import run_steps
from datavet.recipes.steps import AnyStep, NumbersFromText, ParseNumbers, ParseSums, ReplaceText, SumsFromText
from datavet.records import Scalar
from datavet.text.formatting import counted, listed, numeral
from datavet.text.translation import _
from datavet.values.claims import Claim
from datavet.values.numbers.format import NumberFormat
from datavet.values.numbers.grammar import PLAIN
from datavet.values.numbers.infer import FEWEST_BESIDE_A_PHRASE, MOSTLY

HARMFUL_SHARE = 0.01


def numbers_in_text(column: Examined) -> Iterator[Finding]:
    view, claim = column.view, column.meaning.numbers
    if not claim:
        return
    form = claim.value
    dressed, in_text = tally(view.frame, view.column, f"NOT {matches(str(view.column), PLAIN)}")
    evidence = _(
        "Units, symbols or other text keep it from being computed with, in {cells}.", cells=view.cells(dressed)
    )
    if not dressed:
        evidence = _(
            "All {values} are numbers, and most tools would load it as text.",
            values=counted(view.counts.present, "value"),
        )
    evidence = f"{evidence} {claim.evidence}".strip()
    if not form.readable:
        advice = _("Kept as labels. Split them into two columns at the source.")
        yield column.finding("numeric_as_text", "medium", evidence, in_text[:3], count=dressed, advice=advice)
        return
    parse, for_features = (ParseSums, SumsFromText) if form.sums else (ParseNumbers, NumbersFromText)
    step = parse(
        column=view.name,
        factors=dict.fromkeys(form.misspelt, 1.0),
        **form.model_dump(include={"unit", "split", "decimal", "m_is_million", "whole", *["hours_first"] * form.sums}),
    )
    unwrap = [ReplaceText(column=view.name, old=f"^{form.wrapper}$", new=r"\1", regex=True)] if form.wrapper else []
    lost, lost_examples = unreadable(column, [*unwrap, step])
    if lost > view.counts.present / 2:
        return
    if lost:
        evidence += " " + _("No single number can be read in {lost} of them.", lost=numeral(lost))
    fields: dict[str, Any] = {"steps": [*unwrap, step], "claims": [reading_claim(column, claim, lost)]}
    if (lost or claim.certainty == "guess") and not unwrap:
        whole_cells = for_features(**step.model_dump(exclude={"op", "whole", "split"}), whole=True)
        is_all_there_is = form.whole and view.counts.distinct > FEWEST_BESIDE_A_PHRASE
        allowed = 0.5 if is_all_there_is or column.meaning.role.value == "target" else 1 - MOSTLY
        fields["meanwhile"] = [whole_cells] * (unreadable(column, [whole_cells])[0] <= allowed * view.counts.present)
    examples = dict.fromkeys([*in_text[:3], *lost_examples[:2]] or view.counts.examples())
    yield column.finding(
        "numeric_as_text", "medium", evidence, examples, count=dressed or view.counts.present, **fields
    )
    if form.sums:
        evidence = _("One quantity is written in several units, which add up.")
        yield column.finding("compound_values", "medium", evidence, examples, count=dressed, **fields)
    if form.converted or form.split:
        yield _mixed_units(column, form, fields)


def unreadable(column: Examined, steps: list[AnyStep]) -> tuple[int, tuple[Scalar, ...]]:
    """How many cells these parsing steps would turn into nulls, and some of them."""
    view = column.view
    after = run_steps(view.frame, steps)
    made = [each for name, each in after.columns.items() if name == view.name or name not in view.frame.columns]
    condition = " AND ".join([f"{view.column} IS NOT NULL", *(f"{each} IS NULL" for each in made)])
    return tally(view.frame, view.column, condition, *made)


def reading_claim(column: Examined, claim: Claim[Any], lost: int) -> Claim[Any]:
    """The claim on which parsing a column rests. A reading that loses a cell is a guess, unless its kind was stated."""
    if claim.certainty == "proven" and not lost:
        return claim
    kind = column.meaning.kind
    return kind if kind.certainty == "confirmed" else claim.model_copy(update={"certainty": "guess"})


def _mixed_units(column: Examined, form: NumberFormat, fields: dict[str, Any]) -> Finding:
    others = (*form.converted, *form.split)
    uses = [each for each in form.uses if each.unit in (form.unit, "", *others)]
    count = sum(each.cells for each in uses if each.unit in others)
    parts = listed(f"{each.unit or _('no unit')} ({counted(each.cells, 'cell')})" for each in uses)
    advice = _("Values in {units} are converted.", units=listed(form.converted)) if form.converted else ""
    if any(not each.unit for each in uses) and form.unit not in ("fraction", ""):
        advice += " " + _("Values with no unit are taken to be in {unit}.", unit=form.unit)
    return column.finding(
        "mixed_units",
        by_share(count, column.view.counts.rows, medium=0, high=HARMFUL_SHARE),
        _("The column mixes {parts}.", parts=parts)
        if column.view.counts.complete
        else _("The column mixes {parts}, among its commonest values.", parts=parts),
        [each.example for each in uses],
        count=count,
        advice=advice.strip(),
        **fields,
    )
