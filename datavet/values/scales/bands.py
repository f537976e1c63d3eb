"""The order of labels such as `<18`, `18-24` and `65+`. It follows from their numbers, in any language."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection
from itertools import pairwise
from typing import NamedTuple

from datavet.db.names import words_in
from datavet.values.numbers import units
from datavet.values.numbers.units import MYRIADS
from datavet.values.vocabulary import words_for

MINUS = r"(?:(?<![\w%])(?<![0-9%] )(?<![0-9][km] )-)?"
CLOCK = "[0-9]{1,2}:[0-5][0-9]"
GROUPED = r"[1-9][0-9]{0,2}(?:,[0-9]{2}(?=,))*(?:[,.' ][0-9]{3})+(?![0-9])"
BY_PEOPLE = re.compile(rf"({MINUS}(?:{CLOCK}|{GROUPED}|[0-9]+(?:[.,][0-9]+)?))")
BY_PROGRAMS = re.compile(rf"({MINUS}[0-9]+(?:\.[0-9]+)?(?:e[+-][0-9]+)?)")
"""As in `(0.999,3.125]`."""
NUMBERED = re.compile(r"\(?(-?[0-9]{1,2}) ?[-.:)=] ?[^\W\d].*|[^\W\d]\D* \((-?[0-9]{1,2})\)|(-?[0-9]{1,2})")
NO_RANGE = re.compile(r"\s*[/x×*+:]?\s*")
"""What joins the numbers of a fraction, a size or a score."""
SIGNS = {-1: "<≤", 1: ">≥+"}
MAGNITUDES = units.magnitudes(m_is_million=True, cr_is_crore=False)


class Band(NamedTuple):
    low: float
    high: float
    side: int = 0
    """-1 if it lies below its number, and 1 if above."""


def band_places(labels: Collection[str]) -> dict[str, Band]:
    """Return the band of each label that is one. It is empty unless the bands lie side by side."""
    sizes = _sizes(labels)
    readings = (
        {label: band for label in labels if (band := _band(label, notation, sizes))}
        for notation in (BY_PEOPLE, BY_PROGRAMS)
    )
    bands = max(filter(_lie_side_by_side, readings), key=len, default=None)
    return _with_open_ends(labels, bands) if bands else {}


def _lie_side_by_side(bands: dict[str, Band]) -> bool:
    ordered = sorted(set(bands.values()))
    has_a_band = any(band.low < band.high or band.side for band in ordered)
    return has_a_band and all(lower.high <= upper.low for lower, upper in pairwise(ordered))


def numbered_places(labels: Collection[str]) -> dict[str, float]:
    """Return the number of each label such as `4 - Very good`, if the numbers run without a gap."""
    found = {label: match for label in labels if (match := NUMBERED.fullmatch(_plain(label)))}
    numbers = {label: float(next(filter(None, match.groups()))) for label, match in found.items()}
    are_worded = sum(match[3] is None for match in found.values()) > 1
    is_a_run = len(set(numbers.values())) == len(numbers) and all(
        upper - lower == 1 for lower, upper in pairwise(sorted(numbers.values()))
    )
    return numbers if are_worded and is_a_run else {}


def _plain(label: str) -> str:
    return re.sub("[‐-―−]", "-", unicodedata.normalize("NFKC", label)).lower().strip()


def _band(label: str, notation: re.Pattern[str], sizes: dict[str, float]) -> Band | None:
    pieces = notation.split(_plain(label))
    numbers, after = [_value(written, notation is BY_PEOPLE) for written in pieces[1::2]], pieces[2::2]
    if len(numbers) == 1:
        number = numbers[0] * sizes.get(_word_after(after[0]), 1)
        return Band(number, number, _side(label))
    if len(numbers) != 2 or NO_RANGE.fullmatch(after[0]):
        return None
    own, shared = sizes.get(_word_after(after[0])), sizes.get(_word_after(after[1]), 1)
    high = numbers[1] * shared
    # The first number of `40-60K` is in thousands too, and that of `500-1K` is not.
    low = numbers[0] * (own or (shared if numbers[0] <= numbers[1] else 1))
    return Band(low, high) if low <= high else None


def _value(written: str, may_be_grouped: bool) -> float:
    if ":" in written:
        return float(written.replace(":", "."))
    if may_be_grouped and re.fullmatch(f"-?{GROUPED}", written):
        return float(re.sub("[,.' ]", "", written))
    return float(written.replace(",", "."))


def _word_after(text: str) -> str:
    found = re.match(r"\+? ?([^\W\d_]+)", text)
    return found[1] if found else ""


def _sizes(labels: Collection[str]) -> dict[str, float]:
    """Return the size of each unit or magnitude that follows a number. A unit counts only beside another one."""
    words = {_word_after(after) for label in labels for after in re.split("[0-9]+", _plain(label))[1:]} - {""}
    measures = {word: size for word in words if (size := units.size_of(word))}
    dimensions = Counter(
        dimension for dimension, __ in {(units.dimension(word), size) for word, size in measures.items()}
    )
    magnitudes = {word: MAGNITUDES.get(word) or MYRIADS.get(word[:2]) or MYRIADS.get(word[0]) for word in words}
    return {word: size for word, size in magnitudes.items() if size} | {
        word: size for word, size in measures.items() if dimensions[units.dimension(word)] > 1
    }


def _side(label: str) -> int:
    text, words = _plain(label), words_in(label)
    for side, concept in ((-1, "below"), (1, "above")):
        is_signed = any(sign in text for sign in SIGNS[side])
        unspaced = (word for word in words_for(concept) if unicodedata.east_asian_width(word[0]) == "W")
        if is_signed or not words_for(concept).isdisjoint(words) or any(word in text for word in unspaced):
            return side
    return 0


def _with_open_ends(labels: Collection[str], bands: dict[str, Band]) -> dict[str, Band]:
    """Add the labels that have no number: `None` comes first, and `Less than a year` next."""
    lowest = min(band.low for band in bands.values())
    for label in (label for label in labels if not re.search("[0-9]", label)):
        if lowest >= 0 and (words := words_in(label)) and set(words) <= words_for("zero"):
            bands[label] = Band(-1, -1)
        elif _side(label) < 0:
            bands[label] = Band(lowest, lowest, -2)
    return bands
