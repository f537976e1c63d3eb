"""Columns that should not be features as they are: constants, identifiers, personal data, many labels."""

import re
from collections.abc import Iterator

from datavet.agents.injection import INSTRUCTION, addresses_a_model
from datavet.meaning.personal import IN_FREE_TEXT, masked
from datavet.readiness.findings import Finding
from datavet.readiness.rules.subject import Subject
from datavet.readiness.steps import DropColumns, Encode
from datavet.tables.db.column_stats import tally
from datavet.tables.db.sql import contains, literal
from datavet.tables.names import word_set, words_in
from datavet.text.formatting import counted, percent
from datavet.text.translation import _

ID_WORDS = word_set("""id uuid guid key index idx rownames serial sku code codigo unnamed""")
NUMBERING_WORDS = ("no", "nr", "number", "num", "row", "ref")
POSTAL_WORDS = ("zip", "zipcode", "postcode", "postal", "cep")
MANY_LABELS = 50


def _drop(subject: Subject) -> list[DropColumns]:
    return [DropColumns(columns=(subject.name,))]


def constant(subject: Subject) -> Iterator[Finding]:
    counts = subject.counts
    if counts.distinct == 0 or (counts.distinct == 1 and counts.missing <= 0.05 * counts.rows):
        evidence = (
            _("All {values} are the same.", values=counted(counts.present, "value"))
            if counts.present
            else _("Every cell is empty.")
        )
        yield subject.finding(
            "constant_column", "low", evidence, counts.examples(), count=counts.rows, steps=_drop(subject)
        )


def empty_in_training(subject: Subject, train_rows: int) -> Iterator[Finding]:
    column = subject.column
    if subject.counts.missing >= train_rows and not subject.frame.training().count(f"{column} IS NOT NULL", column):
        evidence = _("It is empty in every training row, so nothing can be learned from it.")
        yield subject.finding("constant_column", "medium", evidence, [None], count=train_rows, steps=_drop(subject))


def _named_as_key(subject: Subject) -> bool:
    words = words_in(subject.name)
    if subject.hints_at(("index",)) and len(words) > 1 and not subject.hints_at(("row",)):
        return False
    return subject.hints_at(ID_WORDS) or bool(
        re.search("[a-z]{4}id$", subject.name.lower())
        and not subject.hints_at(("paid", "valid", "liquid", "hybrid", "unpaid", "prepaid"))
    )


def identifier(subject: Subject, repeated_rows: int = 0) -> Iterator[Finding]:
    counts = subject.counts
    unique = counts.distinct / max(counts.present - repeated_rows, counts.present / 2, 1)
    if counts.present < 10 or unique < 0.9 or subject.column.type not in ("text", "integer", "float"):
        return
    if subject.is_text:
        sample = counts.first(200)
        is_prose = sum(len(value.split()) for value in sample) > 2.5 * len(sample) and not subject.personal
        found = _named_as_key(subject) or (unique >= 0.98 and not is_prose and counts.present > 0.5 * counts.rows)
    else:
        values = subject.numbers.values
        dense = values[-1] - values[0] < 1.1 * counts.rows and not subject.hints_at(("year", "age", "ano"))
        named = _named_as_key(subject) or (
            unique >= 0.99 and subject.hints_at(NUMBERING_WORDS) and not subject.hints_at(("of",))
        )
        found = bool((values == values.round()).all()) and (
            named or (unique >= 0.99 and dense and counts.present > 0.9 * counts.rows)
        )
    if found:
        yield subject.finding(
            "identifier_column",
            "medium",
            _(
                "{values} in {rows}: it names rows, and a model could only memorise it.",
                values=counted(counts.distinct, "distinct value"),
                rows=counted(counts.present, "row"),
            ),
            counts.examples(),
            count=counts.present,
            steps=_drop(subject),
        )


def many_labels(subject: Subject) -> Iterator[Finding]:
    counts = subject.counts
    coded = subject.column.type == "integer" and (_named_as_key(subject) or subject.hints_at(POSTAL_WORDS))
    if counts.distinct > MANY_LABELS and (subject.is_text or coded):
        rare = counts.distinct - sum(n >= 5 for n in counts.values.values())
        codes = " " + _("They are codes, not quantities.") if coded else ""
        yield subject.finding(
            "high_cardinality",
            "low",
            _(
                "{labels}; {share} of them occur fewer than five times.",
                labels=counted(counts.distinct, "distinct label"),
                share=percent(rare, counts.distinct),
            )
            + codes,
            counts.examples(),
            count=counts.present,
            steps=[Encode(column=subject.name)],
        )


def personal_data(subject: Subject) -> Iterator[Finding]:
    advice = _("The clean table still holds them: remove them before you share it.")
    if subject.personal:
        yield subject.finding(
            "personal_data",
            "medium",
            _(
                "The column holds {kind}, in {cells}. Examples are masked.",
                kind=_(subject.personal),
                cells=counted(subject.counts.present, "cell"),
            ),
            subject.counts.examples(2),
            count=subject.counts.present,
            steps=[] if subject.personal == "dates of birth" else _drop(subject),
            advice=advice,
        )
    elif _may_hold(subject, IN_FREE_TEXT):
        count, examples = tally(subject.frame, subject.column, contains(str(subject.column), IN_FREE_TEXT))
        if count:
            evidence = _(
                "An e-mail address, telephone or identity number appears in {cells}.", cells=subject.cells(count)
            )
            yield subject.finding(
                "personal_data", "medium", evidence, map(masked, examples[:2]), count=count, advice=advice
            )


def _may_hold(subject: Subject, pattern: str) -> bool:
    """Spares a pass over the rows where every distinct value is at hand."""
    if not subject.is_text:
        return False
    joined = literal("\n.\n".join(subject.counts.values))
    return not subject.counts.complete or bool(subject.frame.db.value(f"SELECT {contains(joined, pattern)}"))


def prompt_injection(subject: Subject) -> Iterator[Finding]:
    advice = _("Kept, and shown to agents only as quoted data. Find out where it came from.")
    if addresses_a_model(subject.name):
        evidence = _("The column's name reads as an instruction to a language model.")
        yield subject.finding("prompt_injection", "high", evidence, count=1, advice=advice)
    if subject.is_text and (
        not subject.counts.complete or any(len(cell) >= 6 and not cell.isalnum() for cell in subject.counts.values)
    ):
        count, examples = tally(subject.frame, subject.column, contains(str(subject.column), INSTRUCTION))
        if count:
            evidence = _(
                "Text that reads as an instruction to a language model stands in {cells}.", cells=subject.cells(count)
            )
            yield subject.finding("prompt_injection", "high", evidence, examples[:2], count=count, advice=advice)
