"""Labels that are a typo of another. Indexes find them, so the work grows only in step with the labels."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import islice, product
from statistics import fmean

from rapidfuzz.distance import OSA

RARE_SHARE = 0.05
"""A typo is at most this share of the cells. One with a wrong letter, or with several slips, is at most this share of
its label's."""
TIMES_RARER = 5
STRAY_CELLS = 20
"""A spelling with so few cells is rare beside any label that is `TIMES_RARER` commoner."""
LETTERS_PER_SLIP, MOST_SLIPS = 8, 3
SHORTEST_WORD, SHORTEST_LABEL, LONG_WORD, SHORTEST_SUBSTITUTED = 4, 5, 6, 8
MOST_READINGS = 50
MANY_LABELS, MOST_PROBED, BEYOND_CHANCE = 150, 1_000, 3


class Neighbours:
    """An index of texts, which gives those that are one slip from a text.

    Two such texts are equal once each has lost a letter at most.
    """

    def __init__(self, texts: Iterable[str]) -> None:
        self._holders: defaultdict[int, list[str]] = defaultdict(list)
        for text in texts:
            for shortened in _shortened(text):
                self._holders[shortened].append(text)

    def of(self, text: str) -> list[str]:
        found = {other for shortened in _shortened(text) for other in self._holders.get(shortened, ())}
        return sorted(other for other in found if OSA.distance(text, other, score_cutoff=1) == 1)


def _shortened(text: str) -> set[int]:
    """Hashes of the text, and of the text without each of its letters. A slip in a digit is no typo."""
    return {hash(text), *(hash(text[:at] + text[at + 1 :]) for at, letter in enumerate(text) if not letter.isdigit())}


def typos(labels: Mapping[str, str], sizes: Mapping[str, int]) -> dict[str, str]:
    """For each key that is a typo of one other, that other. `labels` has a spelling for each key."""
    most = RARE_SHARE * sum(sizes.values())
    rare = [key for key in labels if sizes[key] <= most]
    if not rare:
        return {}
    near = defaultdict(set)
    for key, other in (*_one_slip(rare, labels, sizes), *_misspelt_words(rare, labels, sizes)):
        near[key].add(other)
    return {key: min(others) for key, others in near.items() if len(others) == 1}


def _one_slip(rare: Collection[str], labels: Mapping[str, str], sizes: Mapping[str, int]) -> list[tuple[str, str]]:
    """The rare keys that are one slip from a much commoner one."""
    commonest, rarest = max(sizes.values()), min(sizes.values())
    rare = [key for key in rare if TIMES_RARER * sizes[key] <= commonest]
    common = [key for key in labels if sizes[key] >= TIMES_RARER * rarest and len(key) >= SHORTEST_LABEL]
    if not rare or not common:
        return []
    neighbours = Neighbours(common)

    def alike(key: str) -> Iterator[str]:
        return (other for other in neighbours.of(key) if _is_typo(key, other, labels))

    found = [
        (key, other)
        for key in rare
        for other in alike(key)
        if sizes[other] >= TIMES_RARER * sizes[key]
        and (not _is_substituted(key, other) or sizes[key] <= max(STRAY_CELLS, RARE_SHARE * sizes[other]))
    ]
    if found and len(common) > MANY_LABELS:
        # Where the common labels are often one slip apart themselves, a rare one is so by chance.
        probed, slips = common[:MOST_PROBED], {key for key, __ in found}
        chance = fmean(not slips.issuperset(alike(key)) for key in probed)
        outnumbered = sum(TIMES_RARER * sizes[key] <= sizes[probed[-1]] for key in rare)
        if len(slips) < min(BEYOND_CHANCE * chance, 0.5) * outnumbered:
            return []
    return found


def _is_substituted(one: str, other: str) -> bool:
    return len(one) == len(other) and sorted(one) != sorted(other)


def _is_typo(rare: str, common: str, labels: Mapping[str, str]) -> bool:
    """Whether the slip between two keys is inside a word. `Type B`, `Grade II`, `Gambia` and `Iceland` have none."""
    if rare[0] != common[0]:
        return False
    ours, theirs = (set(re.findall(r"\w+|[^\w\s]", labels[key].lower())) for key in (rare, common))
    differing = ours ^ theirs
    if not differing or not all(word.isalpha() and len(word) >= SHORTEST_WORD for word in differing):
        return False
    return not _is_substituted(rare, common) or min(map(len, differing)) >= SHORTEST_SUBSTITUTED


def _misspelt_words(
    rare: Collection[str], labels: Mapping[str, str], sizes: Mapping[str, int]
) -> Iterator[tuple[str, str]]:
    """The rare keys whose labels have the words of another, but for slips. The other words bear the match out."""
    words = {key: its_words for key, label in labels.items() if len(its_words := tuple(label.lower().split())) > 1}
    keys = {its_words: key for key, its_words in words.items()}
    uses = Counter(word for its_words in keys for word in its_words)
    cells = Counter[str]()
    for key, its_words in words.items():
        cells.update(dict.fromkeys(its_words, sizes[key]))
    vocabulary = [word for word in uses if word.isalpha() and len(word) >= SHORTEST_WORD]
    neighbours = Neighbours(vocabulary)
    likelier = {word: [other for other in neighbours.of(word) if cells[other] > cells[word]] for word in vocabulary}
    for key in rare:
        ours = words.get(key, ())
        if not any(map(likelier.get, ours)):
            continue
        readings = product(*([word, *likelier.get(word, ())] for word in ours))
        for theirs in islice(readings, 1, MOST_READINGS):
            if (other := keys.get(theirs)) is None or sizes[other] <= sizes[key]:
                continue
            slips = [(word, right) for word, right in zip(ours, theirs, strict=True) if word != right]
            is_garbled = (
                len(ours) >= 3
                and sizes[key] <= RARE_SHARE * sizes[other]
                and len(slips) <= min(MOST_SLIPS, len(labels[other]) / LETTERS_PER_SLIP)
            )
            if is_garbled or (len(slips) == 1 and uses[slips[0][0]] == 1 and _is_misspelt(*slips[0], theirs)):
                yield key, other


def _is_misspelt(word: str, right: str, label: Collection[str]) -> bool:
    """Whether a long word has gained, lost or swapped a letter, beside another word. It then need not be much rarer."""
    is_borne_out = any(other != right and other.isalpha() and len(other) >= SHORTEST_WORD for other in label)
    is_long = max(len(word), len(right)) >= LONG_WORD
    return is_borne_out and is_long and word[0] == right[0] and not _is_substituted(word, right)
