"""Columns that should not be features as they are: constants, identifiers, personal data, many labels."""

from collections.abc import Iterator

from datavet.agents.injection import INSTRUCTION, addresses_a_model
from datavet.db.column_stats import tally
from datavet.db.column_view import ColumnView
from datavet.db.sql import contains, literal
from datavet.meaning.infer import MANY_LABELS
from datavet.meaning.personal import DESCRIPTIONS, masked
from datavet.meaning.personal_text import CANDIDATE, personal_cells
from datavet.readiness.findings import PERSONAL_CELLS, Finding
from datavet.readiness.rules.examination import ExaminedColumn
from datavet.recipes.features import default_step
from datavet.recipes.steps import DropColumns, Encode, EncodeText
from datavet.text.formatting import counted, percent
from datavet.text.translation import _

MOST_GAPS_IN_A_CONSTANT = 0.05
"""With more, whether the cell is filled is what the column says."""
RARE_LABEL = 5
MOST_JOINED_CHARS = 200_000


def _drop(column: ExaminedColumn) -> list[DropColumns]:
    return [DropColumns(columns=(column.view.name,))]


def constant(column: ExaminedColumn) -> Iterator[Finding]:
    view, counts = column.view, column.view.counts
    if counts.distinct == 0 or (counts.distinct == 1 and counts.missing <= MOST_GAPS_IN_A_CONSTANT * counts.rows):
        yield column.finding(
            "constant_column",
            "low",
            _("All {values} are the same.", values=counted(counts.present, "value"))
            if counts.present
            else _("Every cell is empty."),
            counts.examples(),
            count=counts.rows,
            certainty="guess" if counts.present and counts.missing else "proven",
            steps=_drop(column),
        )
    elif counts.missing and not view.frame.training().count(f"{view.column} IS NOT NULL", view.column):
        evidence = _("It is empty in every training row, so nothing can be learned from it.")
        yield column.finding(
            "constant_column", "medium", evidence, [None], count=counts.missing, certainty="proven", steps=_drop(column)
        )


def identifier(column: ExaminedColumn) -> Iterator[Finding]:
    counts, role = column.view.counts, column.meaning.role
    if role.value == "identifier":
        evidence = _(
            "{values} in {rows}: it names rows, and a model could only memorise it.",
            values=counted(counts.distinct, "distinct value"),
            rows=counted(counts.present, "row"),
        )
        if column.is_a_doubtful_counter:
            evidence = _(
                "{values} in {rows} count up, as row numbers do.",
                values=counted(counts.distinct, "distinct value"),
                rows=counted(counts.present, "row"),
            )
        evidence = f"{evidence} {role.evidence}".strip()
        yield column.finding(
            "identifier_column",
            "medium",
            evidence,
            counts.examples(),
            [role],
            count=counts.present,
            steps=_drop(column),
        )


def many_labels(column: ExaminedColumn) -> Iterator[Finding]:
    view, counts = column.view, column.view.counts
    step = default_step(view.name, view.column, column.meaning)
    if counts.distinct > MANY_LABELS and isinstance(step, Encode | EncodeText) and not column.is_a_list:
        rare = counts.distinct - sum(n >= RARE_LABEL for n in counts.values.values())
        evidence = _(
            "{labels}; {share} of them occur fewer than five times.",
            labels=counted(counts.distinct, "distinct label"),
            share=percent(rare, counts.distinct),
        )
        evidence += "" if view.is_text else " " + _("They are taken for codes, not quantities.")
        yield column.finding(
            "high_cardinality",
            "low",
            evidence,
            counts.examples(),
            count=counts.present,
            certainty="proven",
            steps=[step],
        )


def personal_data(column: ExaminedColumn) -> Iterator[Finding]:
    """A suspected column leans to the careful side: it stays out of the features until the user refuses that."""
    view, claim = column.view, column.meaning.personal
    advice = _("The clean table still holds them: remove them before you share it.")
    if claim:
        kind, cells = _(DESCRIPTIONS[claim.value]), counted(view.counts.present, "cell")
        evidence = (
            _("The column holds {kind}, in {cells}.", kind=kind, cells=cells)
            if claim.certainty == "proven"
            else _("The column seems to hold {kind}, in {cells}.", kind=kind, cells=cells)
        )
        steps = [] if claim.value == "birth_date" else _drop(column)
        yield column.finding(
            "personal_data",
            "medium",
            evidence,
            view.counts.examples(2),
            [claim],
            count=view.counts.present,
            steps=steps,
            interim_steps=steps,
            advice=advice,
            suffix=PERSONAL_CELLS,
        )
    elif _may_hold(view, CANDIDATE):
        found = personal_cells(view.frame.summary, view.frame.rows(view.column), str(view.column))
        if count := sum(found.values()):
            evidence = _(
                "An e-mail or IP address, or a telephone, identity, bank or card number, appears in {cells}.",
                cells=view.cells(count),
            )
            yield column.finding(
                "personal_data",
                "medium",
                evidence,
                map(masked, list(found)[:2]),
                count=count,
                advice=advice,
                suffix=PERSONAL_CELLS,
            )


def _may_hold(view: ColumnView, pattern: str) -> bool:
    """Whether a cell may match. Where every distinct value is at hand, this spares a pass over the rows."""
    if not view.is_text:
        return False
    if not view.counts.complete or sum(map(len, view.counts.values)) > MOST_JOINED_CHARS:
        return True
    joined = literal("\n.\n".join(view.counts.values))
    return bool(view.frame.db.value(f"SELECT {contains(joined, pattern)}"))


def prompt_injection(column: ExaminedColumn) -> Iterator[Finding]:
    view = column.view
    advice = _("Kept, and shown to agents only as quoted data. Find out where it came from.")
    if addresses_a_model(view.name):
        evidence = _("The column's name reads as an instruction to a language model.")
        yield column.finding("prompt_injection", "high", evidence, count=1, advice=advice, rule="injected_header")
    if view.is_text and (
        not view.counts.complete or any(len(cell) >= 6 and not cell.isalnum() for cell in view.counts.values)
    ):
        count, examples = tally(view.frame, view.column, contains(str(view.column), INSTRUCTION))
        if count:
            evidence = _(
                "Text that reads as an instruction to a language model stands in {cells}.", cells=view.cells(count)
            )
            yield column.finding("prompt_injection", "high", evidence, examples[:2], count=count, advice=advice)
