"""Words that a column writes both short and in full, as its own pairs of labels show: `Ohio St.` and `Ohio State`."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import permutations

from rapidfuzz.distance import LCSseq

from datavet.values.labels.wording import Words, singular, tokens_of

FEWEST_PAIRS = 3
"""So many pairs of labels teach an abbreviation that no dot marks, or that is a single letter."""
LONGEST_UNMARKED = 4
MOST_ALTERNATIVES = 20
"""Where more words with one initial take one place among the same other words, some are alike by chance."""
Learned = dict[str, set[str]]
"""For each abbreviation, the words that it stands for."""


def same_but_abbreviated(labels: Mapping[str, str]) -> Iterator[list[str]]:
    """Each key whose label has short words, with that of the one label that has them in full."""
    words = {key: its_words for key, label in labels.items() if len(its_words := tokens_of(label)) > 1}
    dotted = {key: _dotted(labels[key]) for key in words}
    learned = _learned(set(words.values()), set().union(*dotted.values()))
    holders = defaultdict(list)
    for key, its_words in words.items():
        for place in _places(its_words):
            holders[place].append(key)
    for key, ours in words.items():
        short = {word for word in ours if word in learned or (word in dotted[key] and len(word) > 1)}
        if not short:
            continue
        *places, initials = _places(ours)
        fixed = [place for place, word in zip(places, ours, strict=True) if word not in short]
        candidates = min((holders[place] for place in (*fixed, initials)), key=len)
        found = [other for other in candidates if _is_in_full(words[other], ours, short, learned)]
        if len({tuple(map(singular, words[other])) for other in found}) == 1:
            yield [key, *found]


def short_words(label: str, others: Sequence[str]) -> int:
    """How many of a label's words another of its spellings has in full. A lone word counts only with a dot."""
    ours, dotted = tokens_of(label), _dotted(label)
    alike = [theirs for theirs in map(tokens_of, others) if len(theirs) == len(ours)]
    return sum(
        (word in dotted or (len(ours) > 1 and len(word) <= LONGEST_UNMARKED))
        and any(_shortens(word, theirs[at]) for theirs in alike)
        for at, word in enumerate(ours)
    )


def _dotted(label: str) -> set[str]:
    return {tokens_of(word)[0] for word in re.findall(r"([^\W\d_]+)\.", label)} if "." in label else set()


def _places(words: Words) -> list[tuple[int, int, str]]:
    """What a label shares with its other spellings: each word in its place, and lastly its initials."""
    initials = "".join(word[0] for word in words)
    return [(len(words), at, word) for at, word in (*enumerate(words), (-1, initials))]


def _shortens(short: str, full: str) -> bool:
    """Whether `short` is the start of a longer word, or some of its letters from the first: `Col`, `Mfg`, `Blvd`."""
    if len(full) < len(short) + 2 or short[0] != full[0] or not (short + full).isalpha() or singular(full) == short:
        return False
    is_contracted = short[-1] == full[-1] or not re.search("[aeiou]", short[1:])
    return full.startswith(short) or (is_contracted and LCSseq.similarity(short, full) == len(short))


def _learned(labels: set[Words], dotted: set[str]) -> Learned:
    """The abbreviations that several pairs of labels show, each pair alike in all its other words.

    `Tan` and `Tangerine` make many pairs in a list of goods by colour. But other colours then take their place as well,
    so a word that never has a dot must mostly share its place with the full word alone.
    """
    fillers = defaultdict(list)
    for words in labels:
        for at, word in enumerate(words):
            fillers[words[:at], words[at + 1 :]].append(word)
    pairs, exclusive = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
    for (before, after), alternatives in fillers.items():
        if len(alternatives) < 2 or not any(word.isalpha() for word in (*before, *after)):
            continue
        by_initial = defaultdict(list)
        for word in filter(str.isalpha, alternatives):
            by_initial[word[0]].append(word)
        for alike in (alike for alike in by_initial.values() if len(alike) <= MOST_ALTERNATIVES):
            found = [pair for pair in permutations(alike, 2) if _shortens(*pair)]
            pairs.update(found)
            if len(alternatives) == 2:
                exclusive.update(found)
    learned: Learned = {}
    for (short, full), count in pairs.items():
        stands_apart = 2 * exclusive[short, full] > count
        is_marked = short in dotted and (len(short) > 1 or stands_apart)
        if count >= FEWEST_PAIRS and (is_marked or (stands_apart and 1 < len(short) <= LONGEST_UNMARKED)):
            learned.setdefault(short, set()).add(full)
    return learned


def _is_in_full(theirs: Words, ours: Words, short: set[str], learned: Learned) -> bool:
    """Whether `theirs` spells out our `short` words. One that the column has taught stands for nothing else."""
    return theirs != ours and all(
        singular(word) == singular(full)
        or (word in short and (full in learned[word] if word in learned else _shortens(word, full)))
        for word, full in zip(ours, theirs, strict=True)
    )
