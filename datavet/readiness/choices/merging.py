"""Adding what the user says now to what they said before."""

from collections.abc import Collection

from datavet.meaning.corrections import Correction
from datavet.readiness.choices.records import Choices
from datavet.readiness.findings import OFFERS_ONLY


def merged(earlier: Choices, later: Choices, columns: Collection[str]) -> Choices:
    """Both sets of choices for a table with these columns. Where they differ, the later one holds."""
    both = earlier.overridden_by(later.accepted_keys, later.refuse, columns)
    with_terms = {offer.key for offer in later.accepted} - set(later.accept)
    corrections = {
        name: both.columns.get(name, Correction()).model_copy(update=_stated(later.columns[name]))
        for name in later.corrected
    }
    return both.model_copy(
        update={
            "accept": tuple(key for key in both.accept if with_terms.isdisjoint([key, key.removesuffix(OFFERS_ONLY)])),
            "accepted": (*both.accepted, *(offer for offer in later.accepted if offer not in both.accepted)),
            "columns": both.columns | corrections,
        }
    )


def _stated(correction: Correction) -> dict[str, object]:
    return {field: value for field, value in correction if value != getattr(Correction(), field)}
