"""Recognising labels that are spelled in more than one way."""

import re
import unicodedata
from collections.abc import Callable, Mapping

from rapidfuzz.distance import OSA

from datavet.meaning.column import ColumnView
from datavet.meaning.records import Claim, from_values
from datavet.tables.db.sql import literals
from datavet.tables.names import word_set
from datavet.tables.parsing.labels import folded_sql, form_sql

MOST_COMPARED = 150
MOST_ABBREVIATED = 15
RARE_SHARE = 0.05
"""A typo is at most this share of the cells, and this many times rarer than its word."""
TIMES_RARER = 5
SHORTEST_BRAND = 4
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
TWO_LETTER_WORDS = word_set("no ok on up")
GENOTYPE = re.compile(r"(?:(\w)\1)+")
Groups = dict[str, list[str]]


def same_labels(view: ColumnView) -> list[Claim[tuple[str, ...]]]:
    """The groups of spellings that are one label, commonest spelling first.

    Spacing, Unicode form and the case of words are proven to be no difference. Accents, punctuation, the case of
    codes, abbreviations and typos are guesses.
    """
    counts = view.counts.values

    def ordered(spellings: list[str]) -> tuple[str, ...]:
        """The commonest first. Of equals, the fullest, and one with capitals and small letters."""
        return tuple(
            sorted(
                spellings,
                key=lambda each: (-counts[each], -len(each.replace(" ", "")), each.isupper(), len(each), each),
            )
        )

    forms = _groups(view, form_sql)
    proven = [ordered(each) for each in forms.values() if len(each) > 1 and _differ_in_form(each)]
    groups = _groups(view, folded_sql)
    if _case_is_meaningful(groups):
        groups = {}
    elif len(groups) <= MOST_COMPARED:
        sizes = {key: sum(counts[label] for label in labels) for key, labels in groups.items()}
        for variant, key in _same_meaning(groups, sizes, already_messy=len(groups) < len(counts)).items():
            groups[key] += groups.pop(variant)
    settled = set(proven)
    guessed = [group for each in groups.values() if len(each) > 1 and (group := ordered(each)) not in settled]
    return [
        *(from_values(each, proven=True) for each in proven),
        *(from_values(each, proven=False) for each in guessed),
    ]


def foldable_labels(view: ColumnView) -> list[str]:
    """The labels that are words, and have one spelling so far."""
    return [each[0] for key, each in _groups(view, form_sql).items() if len(each) == 1 and _is_a_word(key)]


def _groups(view: ColumnView, key_sql: Callable[[str], str]) -> Groups:
    """A column's commonest labels, by their key."""
    groups: Groups = {}
    keyed = f"SELECT v, {key_sql('v')} FROM (SELECT unnest([{literals(view.counts.values)}]::VARCHAR[]) AS v)"
    for label, key in view.frame.db.rows(keyed):
        groups.setdefault(key, []).append(label)
    return groups


def _is_a_word(key: str) -> bool:
    """Whether a label in lower case has a word in it, unlike `m`, `ab12` and the genotype `aabb`."""
    return any(len(part) >= 3 and part.isalpha() and not GENOTYPE.fullmatch(part) for part in re.findall(r"\w+", key))


def _differ_in_form(spellings: list[str]) -> bool:
    """Whether spellings with one key differ only in spacing, or in the case of a word, unlike `10 mW` and `10 MW`."""
    parts = [re.findall(r"\w+", unicodedata.normalize("NFKC", each)) for each in spellings]
    differing = [set(forms) for forms in zip(*parts, strict=False) if len(set(forms)) > 1]
    # Random codes such as `aBxq` and `AbxQ` each have a pattern of their own. A word has one at most, as `iPhone` does.
    words = [each for each in differing if sum(not _is_usual_case(form) for form in each) <= _may_be_a_brand(min(each))]
    return not differing or any(_is_a_word(word := min(forms).lower()) or word in TWO_LETTER_WORDS for forms in words)


def _may_be_a_brand(word: str) -> bool:
    """Whether capitals inside a word are a matter of style, as in `PayPal`, and not of meaning, as in `MBps`."""
    return len(word) >= SHORTEST_BRAND and bool(re.search("(?i)[aeiouy]", word))


def _is_usual_case(word: str) -> bool:
    return word in (word.lower(), word.upper(), word.capitalize())


def _case_is_meaningful(groups: Groups) -> bool:
    """Whether the labels are genotypes (`Aa`, `AA`), or codes that run through both alphabets."""
    if not all(key.isalpha() and not _is_a_word(key) for key in groups):
        return False
    genotype = any(GENOTYPE.fullmatch(key) and len(labels) > 1 for key, labels in groups.items())
    return genotype or (len(groups) > MOST_ABBREVIATED and all(len(key) == 1 for key in groups))


def _same_meaning(groups: Groups, sizes: Mapping[str, int], already_messy: bool) -> dict[str, str]:
    """For each key that is a synonym, an abbreviation or a typo, the key to which it belongs."""
    keys = sorted(groups, key=lambda key: (-sizes[key], key))
    merged: dict[str, str] = {}
    families = [set(each) for each in SAME_PLACE]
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
    for key in keys:
        if key not in merged and key not in merged.values() and sizes[key] <= RARE_SHARE * sum(sizes.values()):
            near = [each for each in keys if sizes[each] >= TIMES_RARER * sizes[key] and _is_typo(key, each, groups)]
            if len(near) == 1:
                merged[key] = near[0]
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
        if (initials and other != key) or (starts and (plainly_short or sizes[key] < 0.6 * size)):
            found.append(other)
    return found[0] if len(found) == 1 else None


def _is_typo(rare: str, common: str, groups: Groups) -> bool:
    """Whether the two are one slip apart inside a word. `Type B`, `Grade II`, `Gambia` and `Iceland` are not."""
    if len(common) < 5 or rare[0] != common[0] or OSA.distance(rare, common, score_cutoff=1) > 1:
        return False
    ours, theirs = (set(re.findall(r"\w+|[^\w\s]", groups[key][0].lower())) for key in (rare, common))
    differing = ours ^ theirs
    if not differing or not all(word.isalpha() and len(word) >= 4 for word in differing):
        return False
    substituted = len(rare) == len(common) and sorted(rare) != sorted(common)
    return not substituted or min(map(len, differing)) >= 8
