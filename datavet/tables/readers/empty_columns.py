"""Telling the name of an empty column from a word of its neighbour's name, where single spaces part the columns."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from datavet.errors import InputError
from datavet.tables.readers.aligned import WORD
from datavet.text.formatting import shown
from datavet.text.translation import _
from datavet.values.numbers import units

JOINED_WORDS = re.compile(r"[^\W_][_.][^\W\d_]|[a-z][A-Z][a-z]")
"""As in `body_mass`, `Sepal.Length` or `BodyMass`. Whoever writes these puts no space in a name."""


def with_empty_columns(spans: Sequence[range], names: str, rows: Sequence[str], rule: str) -> list[range]:
    """Return the columns, with one more for each word of the header that names an empty one.

    `rule` is any line of dashes below the header. Raises `InputError` if nothing shows what such a word is.
    """
    gutters = [right.start - left.stop for left, right in pairwise(spans)]
    narrowest = min(gutters, default=1)
    loose = [
        (span, word)
        for at, span in enumerate(spans)
        for word, side in _loose_words(span, names, rows)
        if (gutters[at + side] if 0 <= at + side < len(gutters) else narrowest) == 1
    ]
    cuts = []
    for span, word in loose:
        others = [names[other.start : other.stop].strip() for other in spans if other != span]
        gap = word.stop if names[word.stop : span.stop].strip() and word.start == span.start else word.start - 1
        if _is_a_column(names[span.start : span.stop].strip(), names[word.start : word.stop], others, rule, gap):
            cuts.append(gap)
    pieces = (pairwise([span.start - 1, *sorted({cut for cut in cuts if cut in span}), span.stop]) for span in spans)
    return [range(before + 1, stop) for piece in pieces for before, stop in piece]


def _loose_words(span: range, names: str, rows: Sequence[str]) -> Iterator[tuple[range, int]]:
    """Yield the outer words of a name that no cell comes near, each with -1 on the left of the cells or else 0."""
    words = [range(*word.span()) for word in WORD.finditer(names, span.start, span.stop)]
    if len(words) < 2:
        return
    if not any(line[span.start : words[0].stop + 1].strip() for line in rows):
        yield words[0], -1
    if not any(line[words[-1].start - 1 : span.stop].strip() for line in rows):
        yield words[-1], 0


def _is_a_column(name: str, word: str, others: Sequence[str], rule: str, gap: int) -> bool:
    if " " in rule.strip():
        return rule[gap : gap + 1] == " "
    words = name.split()
    if words[-1].endswith((")", "]")):
        return False
    has_phrases = any(" " in other for other in others)
    if len(words) == 2 and not has_phrases and JOINED_WORDS.search(name):
        return True
    # Where every name starts with a capital, a small letter continues one.
    is_a_phrase = all(map(str.islower, words[1:])) and all(other[:1].isupper() for other in (name, *others))
    if (has_phrases and is_a_phrase) or (units.named_by(name) and len(words[-1]) > 1):
        return False
    raise InputError(
        _(
            "Single spaces part its columns, and nothing stands below {word}. It may name an empty column, or belong "
            "to the name {name}. Join the words of each name with _, put two spaces around an empty column, or save "
            "it as CSV.",
            word=shown(word),
            name=shown(name),
        )
    )
