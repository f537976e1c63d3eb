"""Labels that are a synonym, an abbreviation or a typo of another."""

import re
from collections import defaultdict
from collections.abc import Mapping

from datavet.db.names import word_set
from datavet.values.labels.typos import typos

MOST_ABBREVIATED = 15
SYNONYMS = (
    ({"yes", "y", "true", "t", "1", "sim"}, {"no", "n", "false", "f", "0", "nao"}),
    ({"male", "m", "man", "masculino"}, {"female", "f", "woman", "feminino"}),
)
SHORT_WORDS = word_set(
    """no non low new all high mid pro car bus art air sea tea ice van man men pet toy cat dog it ba ma bs ms
    gas oil tax law net web home work part full day pay bar pub ham pea pine book port fire"""
)
CALENDAR_WORDS = word_set("""jan feb mar apr jun jul aug sep sept oct nov dec mon tue wed thu fri sat sun""")
SAME_PLACE = ({"us", "usa", "unitedstates", "unitedstatesofamerica"}, {"uk", "unitedkingdom"})
Groups = dict[str, list[str]]
"""Spellings, by the key that they share."""


def same_meaning(groups: Groups, sizes: Mapping[str, int], already_messy: bool) -> dict[str, str]:
    """For each key that is a synonym, an abbreviation or a typo, the key to which it belongs."""
    keys = sorted(groups, key=lambda key: (-sizes[key], key))
    merged: dict[str, str] = {}
    families = [set(names) for names in SAME_PLACE]
    for pair in SYNONYMS:
        # With no yes beside them, F and N are two different things.
        sides = [sum(sizes[key] for key in keys if key in side) for side in pair]
        if all(sides) and sum(sides) > 0.9 * sum(sizes.values()):
            families += pair
            break
    for family in families:
        if members := [key for key in keys if key in family]:
            merged |= dict.fromkeys(members[1:], members[0])
    if len(keys) <= MOST_ABBREVIATED:
        short = {key: full for key in keys if key not in merged and (full := _abbreviated(key, sizes, groups))}
        if len(short) > 1 or already_messy:
            merged |= {key: full for key, full in short.items() if key not in merged.values()}
    for found in (_acronyms(groups), typos({key: groups[key][0] for key in keys}, sizes)):
        taken = {*merged, *merged.values()}
        merged |= {key: full for key, full in found.items() if key not in taken}
    # A typo may lead to a synonym, and so to its label. What leads further is left alone.
    ends = {key: merged.get(into, into) for key, into in merged.items()}
    return {key: into for key, into in ends.items() if into not in merged}


def _abbreviated(key: str, sizes: Mapping[str, int], groups: Groups) -> str | None:
    """The one key that `key` is short for, if it looks like an abbreviation or is much the rarer."""
    if not key.isalpha() or len(key) > 4 or key in SHORT_WORDS:
        return None
    plainly_short = len(key) == 1 or key in CALENDAR_WORDS or any(label.endswith(".") for label in groups[key])
    found = []
    for other, size in sizes.items():
        words = re.findall(r"[^\W\d_]+", groups[other][0].lower())
        initials = len(words) > 1 and key == "".join(word[0] for word in words)
        starts = len(words) == 1 and other.isalpha() and other.startswith(key) and len(other) >= len(key) + 3
        is_cut_short = starts and (plainly_short or sizes[key] < 0.6 * size)
        if (initials and other != key) or is_cut_short or _is_contraction(key, words):
            found.append(other)
    return found[0] if len(found) == 1 else None


def _is_contraction(short: str, words: list[str]) -> bool:
    """Whether `short` is a word without its vowels and its middle, as `yr` and `mth` are."""
    pattern = ".*".join(map(re.escape, short))
    has_no_vowel = len(short) > 1 and not re.search("[aeiou]", short) and short.isascii()
    return has_no_vowel and len(words) == 1 and len(words[0]) > len(short) + 1 and bool(re.fullmatch(pattern, words[0]))


def _acronyms(groups: Groups) -> dict[str, str]:
    """For each of a few acronyms among names, such as `NYC`, the key of the one name that has its initials."""
    short = [key for key, labels in groups.items() if re.fullmatch(r"(?:[A-Z]\.?){3,5}", labels[0])]
    if not short or len(short) > len(groups) / 2:
        return {}
    names = defaultdict(list)
    for key, spellings in groups.items():
        names["".join(re.findall(r"\b(?!of\b|and\b|the\b)\w", spellings[0].lower()))].append(key)
    return {key: names[key][0] for key in short if len(names[key]) == 1}
