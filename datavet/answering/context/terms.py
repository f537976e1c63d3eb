"""The words of a text, for ranking it against a question."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

from datavet.db.names import words_in

HAN = "\u3400-\u9fff\u3040-\u30ff"
STEM_LETTERS = 5
COVERING_ITEMS = 20


def folded(text: str) -> str:
    """Return the text without case, accents and extra spaces, for matching."""
    if not text.isascii():
        plain = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
        text = unicodedata.normalize("NFC", plain)
    return re.sub(rf"(?<=[{HAN}]) (?=[{HAN}])", "", " ".join(text.lower().split()))


def han_pairs(text: str) -> set[str]:
    """Return each two neighbouring characters of Chinese or Japanese, which have no spaces between their words."""
    return {run[at : at + 2] for run in re.findall(f"[{HAN}]+", text) for at in range(max(1, len(run) - 1))}


def stems(text: str) -> set[str]:
    """Return the starts of a text's words, without case, accents or a plural's `s`."""
    words = words_in(re.sub(f"[{HAN}]+", " ", text))
    kept = (word if word.isdigit() else word.removesuffix("s")[:STEM_LETTERS] for word in words)
    return {word for word in kept if len(word) > 2 or word.isdigit()} | han_pairs(text)


Texts = Iterable[tuple[float, str]]
"""An item's texts, each with its weight."""


def _gains(question: str, items: Sequence[Texts]) -> list[dict[str, float]]:
    """Return what each word of the question adds to each item: its best text's weight, and more if few have it."""
    asked, matches = stems(question), []
    for texts in items:
        weights: dict[str, float] = {}
        for weight, text in sorted(texts) if asked else ():
            weights |= dict.fromkeys(sorted(asked & stems(text)), weight)
        matches.append(weights)
    frequency = Counter(word for weights in matches for word in weights)
    return [
        {word: weight * math.log(1 + len(items) / frequency[word]) for word, weight in weights.items()}
        for weights in matches
    ]


def relevance(question: str, items: Sequence[Texts]) -> list[float]:
    return [math.fsum(gains.values()) for gains in _gains(question, items)]


def best_first(question: str, items: Sequence[Texts]) -> list[int]:
    """Return the items' places, best first. A word counts less each time, so that the first few cover the question."""
    gains, used = _gains(question, items), Counter[str]()
    rest = list(range(len(items)))
    order: list[int] = []

    def worth(at: int) -> float:
        return math.fsum(gain / (1 + used[word]) for word, gain in gains[at].items())

    while rest and len(order) < COVERING_ITEMS:
        order.append(best := max(rest, key=worth))
        rest.remove(best)
        used.update(gains[best].keys())
    return order + sorted(rest, key=worth, reverse=True)
