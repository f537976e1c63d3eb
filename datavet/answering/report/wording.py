"""The sentences that every front end shows with an answer."""

from datavet.answering.answer import Citation
from datavet.answering.saved import SavedAnswer
from datavet.answering.trace import remarks
from datavet.text.formatting import listed, shortened
from datavet.text.translation import _


def cautions_on(saved: SavedAnswer) -> list[str]:
    """Return the verifier's doubts, and what an open offer or a repair that was bypassed does to the answer."""
    unsettled = [repair.sentence for repair in saved.answer.repairs if repair.state != "repaired"]
    return [*remarks({"doubts": saved.answer.doubts}), *unsettled]


def repairs_in(saved: SavedAnswer) -> list[str]:
    return [repair.sentence for repair in saved.answer.repairs if repair.state == "repaired"]


def how_it_was_made(saved: SavedAnswer) -> list[str]:
    notes = list(saved.answer.notes)
    if saved.masked:
        notes.append(_("The model saw stand-ins for the personal data in {names}.", names=listed(saved.masked)))
    if saved.is_rerun:
        notes.append(_("It was computed again from the files, with no model."))
    if saved.answer.method.is_edited:
        notes.append(_("The query or code was edited after the model wrote it."))
    return notes


def cache_note() -> str:
    return _("This answer comes from the cache, since the same was asked before. Use --fresh to ask the model again.")


def notes_on(saved: SavedAnswer) -> list[str]:
    """Return all the remarks on an answer, the gravest first."""
    cached = [cache_note()] if saved.cached else []
    return [*cautions_on(saved), *repairs_in(saved), *how_it_was_made(saved), *cached]


def citation_text(citation: Citation) -> str:
    passage = shortened(" ".join(citation.position.passage.split()), 300)
    return f"{shortened(citation.value, 100)}: {citation.position.place}: “{passage}”"
