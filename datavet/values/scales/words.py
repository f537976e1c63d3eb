"""The order of labels such as `never` to `always`, and `very unsafe` to `very safe`."""

from collections.abc import Collection

from datavet.db.names import words_in
from datavet.values.vocabulary import degrees, opposites, scales, words_for

BARE = 4.0
"""The degree of a quality that no word strengthens or weakens."""
FILLERS = {"de", "en", "d"}
"""Those of `de acuerdo` and `d'accord`."""


def listed_places(labels: Collection[str]) -> dict[str, float]:
    """Return the labels' places on the usual scale that has most of them. A word that all share is passed over."""
    words = {label: words_in(label) for label in labels}
    shared = set.intersection(*map(set, words.values()))
    keys = {label: " ".join(word for word in own if word not in shared) for label, own in words.items()}
    found = ({label: float(scale[key]) for label, key in keys.items() if key in scale} for scale in scales())
    return max(found, key=lambda places: (len(places), len(set(places.values()))))


def graded_places(labels: Collection[str]) -> dict[str, float]:
    """Return the places of the labels that are degrees of one quality, or of its opposite."""
    graded = {label: _graded(label) for label in labels}
    qualities = sorted({quality for quality, __ in graded.values()} - {""})
    return max((_places(graded, quality) for quality in qualities), key=len, default={})


def _graded(label: str) -> tuple[str, float]:
    """Return what the label says without its degree, and that degree."""
    text = " ".join(word for word in words_in(label) if word not in FILLERS)
    for phrase in sorted(degrees(), key=len, reverse=True):
        if f"{text} ".startswith(f"{phrase} "):
            return text.removeprefix(phrase).strip(), degrees()[phrase]
        if text.endswith(f" {phrase}"):
            return text.removesuffix(phrase).strip(), degrees()[phrase]
    return text, BARE


def _places(graded: dict[str, tuple[str, float]], quality: str) -> dict[str, float]:
    denials = {f"{word} {quality}" for word in words_for("denial")}
    contraries = {f"{prefix}{quality}" for prefix in words_for("denying_prefix")}
    contraries |= {lower for lower, upper in opposites() if upper == quality}
    has_a_middle = any(words_for("midpoint") & set(said.split()) for said, __ in graded.values())
    has_two_sides = has_a_middle or any(said in contraries for said, __ in graded.values())
    places = {}
    for label, (said, degree) in graded.items():
        if said in (quality, ""):
            # Beside a middle, `not very safe` is on the lower side.
            places[label] = degree - 5 if has_two_sides and degree <= 1 else degree
        elif said in contraries or (said in denials and has_two_sides):
            places[label] = -degree
        elif said in denials:
            places[label] = 0.5
        elif words_for("midpoint") & set(said.split()):
            places[label] = 0
    return places if any(graded[label][1] != BARE for label in places) or has_a_middle else {}
