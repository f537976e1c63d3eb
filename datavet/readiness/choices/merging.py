"""Adding what the user says now to what they said before."""

from collections.abc import Collection

from datavet.meaning.corrections import Correction
from datavet.readiness.choices.records import Choices, TableChoice
from datavet.readiness.findings import OFFERS_ONLY


def merged(earlier: Choices, later: Choices, columns: Collection[str]) -> Choices:
    """Both sets of choices for a table with these columns. Where they differ, the later one holds."""
    both = earlier.overridden_by(later.accepted_keys, later.refuse, columns)
    with_terms = {offer.key for offer in later.accepted} - set(later.accept)
    corrections = {
        name: _corrected_again(both.columns.get(name, Correction()), later.columns[name]) for name in later.corrected
    }
    return both.model_copy(
        update={
            "accept": tuple(key for key in both.accept if with_terms.isdisjoint([key, key.removesuffix(OFFERS_ONLY)])),
            "accepted": (*both.accepted, *(offer for offer in later.accepted if offer not in both.accepted)),
            "columns": both.columns | corrections,
            "links": tuple(dict.fromkeys([*earlier.links, *later.links])),
            "tables": earlier.tables
            | {name: _said_again(earlier.tables.get(name), said) for name, said in later.tables.items()},
            "user": earlier.user.joined(later.user),
        }
    )


def _said_again(earlier: TableChoice | None, later: TableChoice) -> TableChoice:
    return earlier.model_copy(update=later.model_dump(exclude_defaults=True)) if earlier else later


def _corrected_again(earlier: Correction, later: Correction) -> Correction:
    """Each field that the later correction sets replaces the earlier one, but merges of other spellings stay."""
    stated = {field: value for field, value in later if value != getattr(Correction(), field)}
    named = {*later.merge, *(spelling for spellings in later.merge.values() for spelling in spellings)}
    merge = {label: list(spellings) for label, spellings in later.merge.items()}
    labels = {spelling: label for label, spellings in later.merge.items() for spelling in spellings}
    for label, spellings in earlier.merge.items():
        if kept := [spelling for spelling in spellings if spelling not in named]:
            merge.setdefault(labels.get(label, label), []).extend(kept)
    return earlier.model_copy(update=stated | {"merge": {label: tuple(kept) for label, kept in merge.items()}})
