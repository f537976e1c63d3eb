"""Recognising labels that are spelled in more than one way."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from itertools import starmap
from typing import NamedTuple

from datavet.db.column_view import ColumnView
from datavet.db.names import word_set
from datavet.db.sql import matches, texts
from datavet.values.claims import Claim, from_values
from datavet.values.labels.abbreviations import same_but_abbreviated, short_words
from datavet.values.labels.keys import folded_sql, form_sql
from datavet.values.labels.places import same_places
from datavet.values.labels.slips import MOST_ABBREVIATED, Groups, same_meaning
from datavet.values.labels.wording import same_wording

MOST_COMPARED = 150
MOST_MATCHED = 200_000
CODE = r"\S*[0-9]\S*"
SHORTEST_BRAND = 4
TWO_LETTER_WORDS = word_set("no ok on up")
PLACE_CODE = re.compile("[A-Z]{2,3}")
GENOTYPE = re.compile(r"(?:(\w)\1)+")


class Spelling(NamedTuple):
    text: str
    cells: int
    form: str
    folded: str


def same_labels(view: ColumnView) -> list[Claim[tuple[str, ...]]]:
    """The groups of spellings that are one label, with the spelling to keep first.

    Spacing, Unicode form and the case of words are proven to be no difference. Accents, punctuation, the case of
    codes, wording, abbreviations and typos are guesses.
    """
    keyed = _keyed(view)
    counts = {spelling.text: spelling.cells for spelling in keyed}
    widths = Counter(len(text) for text in counts if text.isupper())

    def usualness(spelling: str, spellings: list[str]) -> int:
        """Among codes such as `CN` and `CHN`, how many labels are as wide."""
        return widths[len(spelling)] if all(PLACE_CODE.fullmatch(other) for other in spellings) else 0

    def ordered(spellings: list[str]) -> tuple[str, ...]:
        """Whole words before short ones, and then the commonest. Of equals, the longest, and one in mixed case."""
        return tuple(
            sorted(
                spellings,
                key=lambda spelling: (
                    short_words(spelling, spellings),
                    -usualness(spelling, spellings),
                    -counts[spelling],
                    -len(spelling.replace(" ", "")),
                    spelling.isupper(),
                    len(spelling),
                    spelling,
                ),
            )
        )

    forms = _grouped((spelling.form, spelling.text) for spelling in keyed)
    proven = [ordered(form) for form in forms.values() if len(form) > 1 and _differ_in_form(form)]
    groups = _grouped((spelling.folded, spelling.text) for spelling in keyed)
    if _case_is_meaningful(groups):
        groups = {}
    else:
        firsts = {key: labels[0] for key, labels in groups.items()}
        links = [*same_wording(firsts, _sizes(groups, counts)), *same_but_abbreviated(firsts), *same_places(firsts)]
        groups = _joined(groups, links)
        sizes = _sizes(groups, counts)
        for variant, key in same_meaning(groups, sizes, already_messy=len(groups) < len(counts)).items():
            groups[key] += groups.pop(variant)
    settled = set(proven)
    guessed = [
        group for spellings in groups.values() if len(spellings) > 1 and (group := ordered(spellings)) not in settled
    ]
    return [
        *(from_values(group, proven=True) for group in proven),
        *(from_values(group, proven=False) for group in guessed),
    ]


def widest(claims: list[Claim[tuple[str, ...]]]) -> list[tuple[str, ...]]:
    """The groups of these claims, without the proven ones that lie within a guessed one."""
    guessed = {label for claim in claims if claim.certainty == "guess" for label in claim.value}
    return [claim.value for claim in claims if claim.certainty == "guess" or guessed.isdisjoint(claim.value)]


def _sizes(groups: Groups, counts: dict[str, int]) -> dict[str, int]:
    return {key: sum(counts[label] for label in labels) for key, labels in groups.items()}


def _joined(groups: Groups, links: Iterable[list[str]]) -> Groups:
    """The groups, with those whose keys are linked made one, under the commonest's key."""
    leaders, order = {key: key for key in groups}, {key: at for at, key in enumerate(groups)}

    def leader(key: str) -> str:
        return key if leaders[key] == key else leader(leaders[key])

    for keys in links:
        found = sorted(set(map(leader, keys)), key=order.__getitem__)
        leaders |= dict.fromkeys(found, found[0])
    joined: Groups = {}
    for key, labels in groups.items():
        joined.setdefault(leader(key), []).extend(labels)
    return joined


def foldable_labels(view: ColumnView) -> list[str]:
    """The labels that are words, and have one spelling so far."""
    forms = _grouped((spelling.form, spelling.text) for spelling in _keyed(view))
    return [spellings[0] for key, spellings in forms.items() if len(spellings) == 1 and _is_a_word(key)]


def has_too_many_labels(view: ColumnView) -> bool:
    """Whether `same_labels` compares only the commonest."""
    if view.counts.distinct <= MOST_MATCHED:
        return False
    return bool(view.frame.summary(f"SELECT count(*) FROM ({_comparable(view)})")[0][0] > MOST_MATCHED)


def _comparable(view: ColumnView) -> str:
    """SQL for the labels `v` of a column that has many, and their counts `n`.

    A code such as `C10482` has no words to compare, so it is among them only if it also occurs in another case.
    """
    text = view.column
    return f"""SELECT v, n FROM (SELECT {text} AS v, count(*) AS n FROM {view.frame.rows(text)}
                                 WHERE {text} IS NOT NULL GROUP BY 1)
        WINDOW alike AS (PARTITION BY lower(v))
        QUALIFY NOT {matches("v", CODE)}
            OR (count(*) OVER alike > 1 AND bool_or(v IN (lower(v), upper(v))) OVER alike)"""


def _keyed(view: ColumnView) -> list[Spelling]:
    """A column's labels with their keys, the commonest first."""
    counts = view.counts
    keys = f"{form_sql('v')}, {folded_sql('v', is_ascii=counts.complete and all(map(str.isascii, counts.values)))}"
    if counts.complete:
        listed = f"SELECT v, {keys} FROM (SELECT unnest({texts(counts.values)}) AS v)"
        return [Spelling(text, counts.values[text], *its_keys) for text, *its_keys in view.frame.db.evaluated(listed)]
    commonest = f"FROM ({_comparable(view)}) ORDER BY n DESC, hash(v) LIMIT {MOST_MATCHED}"
    return list(
        starmap(Spelling, view.frame.db.rows(f"SELECT v, n, {keys} FROM ({commonest}) ORDER BY n DESC, hash(v)"))
    )


def _grouped(pairs: Iterable[tuple[str, str]]) -> Groups:
    groups: Groups = {}
    for key, label in pairs:
        groups.setdefault(key, []).append(label)
    return groups


def _is_a_word(key: str) -> bool:
    """Whether a label in lower case has a word in it, unlike `m`, `ab12` and the genotype `aabb`."""
    return any(len(part) >= 3 and part.isalpha() and not GENOTYPE.fullmatch(part) for part in re.findall(r"\w+", key))


def _differ_in_form(spellings: list[str]) -> bool:
    """Whether spellings with one key differ only in spacing, or in the case of a word, unlike `10 mW` and `10 MW`."""
    parts = [re.findall(r"\w+", unicodedata.normalize("NFKC", spelling)) for spelling in spellings]
    differing = [set(forms) for forms in zip(*parts, strict=False) if len(set(forms)) > 1]
    # Random codes such as `aBxq` and `AbxQ` each have a pattern of their own. A word has one at most, as `iPhone` does.
    words = [
        forms for forms in differing if sum(not _is_usual_case(form) for form in forms) <= _may_be_a_brand(min(forms))
    ]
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
