"""Spellings of one name or address. Readiness leaves a personal column alone, but an answer may count its values."""

from collections.abc import Iterator

from datavet.db.sql import trimmed
from datavet.readiness.findings import Finding
from datavet.readiness.rules.examination import ExaminedColumn
from datavet.recipes.steps import MergeSpellings
from datavet.text.formatting import counted
from datavet.text.translation import _
from datavet.values.labels.keys import folded_sql, form_sql

WORDED = ("name", "email", "address")


def personal_spellings(column: ExaminedColumn) -> Iterator[Finding]:
    """Case and spacing are proven to be no difference where values repeat. Accents and punctuation are a guess.

    No typos are sought, since `Ann` and `Anna` are two people. The findings quote no cell.
    """
    view, claim = column.view, column.meaning.personal
    if not view.is_text or not claim or claim.value not in WORDED:
        return
    text = view.column
    # Punctuation tells two e-mail addresses apart.
    wide_key = form_sql("v") if claim.value == "email" else folded_sql("v")
    spellings = view.frame.db.rows(
        f"""SELECT v, n, first(v) OVER (PARTITION BY {form_sql(trimmed("v"))} ORDER BY best),
            first(v) OVER (PARTITION BY key ORDER BY best)
        FROM (SELECT v, n, {wide_key} AS key, (-n, v IN (upper(v), lower(v)), v) AS best
              FROM (SELECT {text} AS v, count(*) AS n FROM {view.frame.rows(text)} WHERE {text} NOT NULL GROUP BY 1)
              QUALIFY count(*) OVER (PARTITION BY key) > 1)
        ORDER BY v"""
    )
    repeats = 2 * view.counts.distinct <= view.counts.present
    in_form = {spelling: label for spelling, __, label, __ in spellings if spelling != label}
    wider = {spelling: label for spelling, __, __, label in spellings if spelling != label}
    merges = [(in_form, True)] if repeats else []
    merges += [(wider, False)] if wider != in_form or not repeats else []
    for labels, is_proven in merges:
        if count := sum(cells for spelling, cells, *__ in spellings if spelling in labels):
            evidence = _(
                "Another spelling of the same words is used in {cells}, for {values}.",
                cells=view.cells(count),
                values=counted(len(set(labels.values())), "value"),
            )
            step = MergeSpellings(column=view.name, labels=labels, form_only=is_proven or claim.value == "email")
            certainty = "proven" if is_proven else "guess"
            yield column.finding(
                "inconsistent_categories", "medium", evidence, count=count, certainty=certainty, steps=[step]
            )
