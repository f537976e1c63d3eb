"""Labels that are spelled in more than one way, or hold a neighbour's value."""

from collections.abc import Iterator, Sequence

from datavet.db.column_stats import tally
from datavet.db.frame import as_text
from datavet.db.sql import literals
from datavet.meaning.corrections import in_type_of
from datavet.meaning.prose import has_several_words
from datavet.meaning.roles import NEARLY_UNIQUE
from datavet.readiness.choices.terms import merges_of
from datavet.readiness.findings import Finding, by_share
from datavet.readiness.rules.examination import ExaminedColumn
from datavet.recipes.steps import AnyStep, MapValues, MergeSpellings, MoveSuffix
from datavet.recipes.steps.labels import last_word_sql, without_last_word_sql
from datavet.skipped_parts import skip_for_size
from datavet.text.formatting import counted, numeral
from datavet.text.translation import _
from datavet.values.claims import Claim
from datavet.values.labels.groups import MOST_COMPARED, MOST_MATCHED, foldable_labels, has_too_many_labels

NOTABLE_SHARE = 0.01
FEWEST_SPILLED = 3
Groups = Sequence[Claim[tuple[str, ...]]]


def label_forms(column: ExaminedColumn) -> Iterator[Finding]:
    """Spellings that differ only in case, spacing or Unicode form."""
    if claims := [label for label in column.meaning.same_labels if label.certainty == "proven"]:
        # Labels with one spelling are listed too, so that a later file's variants of them are merged.
        known = foldable_labels(column.view) if column.view.counts.distinct <= MOST_COMPARED else []
        labels = {label: label for label in known} | _mapping(claims)
        yield from _merged(column, claims, MergeSpellings(column=column.view.name, labels=labels, form_only=True))


def stated_labels(column: ExaminedColumn) -> Iterator[Finding]:
    """The merges that a user or a model asked for."""
    if claims := [label for label in column.meaning.same_labels if label.certainty == "confirmed"]:
        view, mapping = column.view, _mapping(claims)
        stays_numeric = view.is_numeric and all(
            in_type_of(view, merged_label) is not None for merged_label in mapping.values()
        )
        values = {old: in_type_of(view, new) if stays_numeric else new for old, new in mapping.items() if old != new}
        yield from _merged(column, claims, MapValues.model_validate({"column": view.name, "mapping": values}))


def label_variants(column: ExaminedColumn) -> Iterator[Finding]:
    """Spellings that may be one label: accents, punctuation, abbreviations and typos."""
    view = column.view
    if view.is_text and _may_have_variants(column) and has_too_many_labels(view):
        reason = _("only the {most} commonest labels are compared", most=numeral(MOST_MATCHED))
        skip_for_size(_("Part of the search for typos"), reason, [view.column.origin])
    if claims := [label for label in column.meaning.same_labels if label.certainty == "guess"]:
        yield from _merged(column, claims, MergeSpellings(column=column.view.name, labels=_mapping(claims)))


def _may_have_variants(column: ExaminedColumn) -> bool:
    view, meaning = column.view, column.meaning
    repeats = view.counts.distinct <= NEARLY_UNIQUE * view.counts.present
    return (
        repeats and not meaning.personal and meaning.kind.value in ("category", "text") and not has_several_words(view)
    )


def _mapping(claims: Groups) -> dict[str, str]:
    return {spelling: claim.value[0] for claim in claims for spelling in claim.value}


def _refused_merges(column: ExaminedColumn) -> dict[str, str]:
    """The label of each spelling that an earlier, refused finding would have merged."""
    steps = (step for finding in column.table.findings if finding.refused for step in finding.steps)
    own = (step for step in steps if step.inputs() == (column.view.name,))
    return {spelling: label for step in own for spelling, label in merges_of(step).items()}


def _merged(column: ExaminedColumn, claims: Groups, step: AnyStep) -> Iterator[Finding]:
    view, text = column.view, as_text(column.view.column)
    variants = {variant: label for variant, label in _mapping(claims).items() if variant != label}
    refused = _refused_merges(column)
    if (refused or column.keeps_spaces) and isinstance(step, MergeSpellings):
        # Merging ignores case and outer spaces, and would so make a repair that the user has undone.
        variants = {
            variant: label
            for variant, label in variants.items()
            if refused.get(variant, variant).strip() != refused.get(label, label).strip()
        }
        if not variants:
            return
        claims = [claim for claim in claims if not variants.keys().isdisjoint(claim.value)]
        step = MapValues.model_validate({"column": view.name, "mapping": variants})
    count, commonest = tally(view.frame, text, f"{text} IN ({literals(variants)})")
    if count:
        yield column.finding(
            "inconsistent_categories",
            by_share(count, view.counts.rows, medium=NOTABLE_SHARE),
            _(
                "{spellings} stand for {labels}; another spelling is used in {cells}.",
                spellings=counted(len(variants) + len(claims), "spelling"),
                labels=counted(len(claims), "label"),
                cells=view.cells(count),
            ),
            dict.fromkeys(spelling for variant in commonest[:3] for spelling in (variants.get(str(variant)), variant)),
            claims,
            count=count,
            steps=[step],
        )


def spilled_values(column: ExaminedColumn) -> Iterator[Finding]:
    """A neighbouring column's value stuck to the end of this one, and missing where it belongs."""
    view, table = column.view, column.table
    for name in table.context.neighbours(view.name) if view.is_text else ():
        neighbour = table.column(name).view
        known = neighbour.counts
        values = tuple(sorted(value for value in known.values if " " not in value)) if neighbour.is_text else ()
        if name in table.context.roles or column.meaning.role.value == "target" or not values:
            continue
        if known.missing < FEWEST_SPILLED or not 1 < known.distinct <= known.present / 2:
            continue
        frame, text, other = table.frame, view.column, neighbour.column
        ends_so = f"{last_word_sql(str(text))} IN ({literals(values)})"
        count, examples = tally(frame, text, f"{other} IS NULL AND {ends_so}", other)
        if count < max(FEWEST_SPILLED, known.missing / 4):
            continue
        elsewhere = frame.count(f"{other} IS NOT NULL AND {ends_so}", text, other)
        plain = f"SELECT {text} FROM {frame.rows(text)}"
        twins = frame.count(f"{other} IS NULL AND {without_last_word_sql(str(text))} IN ({plain})", text, other)
        if elsewhere < 0.02 * known.present and twins >= count / 3:
            evidence = _(
                "{cells} end with a value of {name}, which is empty in those rows.",
                cells=view.cells(count),
                name=repr(name),
            )
            step = MoveSuffix(column=view.name, into=name, values=values)
            yield column.finding("inconsistent_categories", "medium", evidence, examples, count=count, steps=[step])
            return
