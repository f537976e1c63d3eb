"""Labels that are spelled in more than one way."""

import re
from collections.abc import Iterator, Mapping

from rapidfuzz.distance import OSA

from datavet.readiness.findings import Finding, by_share
from datavet.readiness.rules.subject import Subject
from datavet.readiness.steps import MergeSpellings, MoveSuffix
from datavet.readiness.steps.labels import folded_sql, last_word_sql, without_last_word_sql
from datavet.tables.db.column_stats import tally
from datavet.tables.db.sql import literals
from datavet.tables.names import word_set
from datavet.text.formatting import counted
from datavet.text.translation import _

MOST_COMPARED = 150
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


def variant_spellings(subject: Subject) -> Iterator[Finding]:
    counts = subject.counts
    if not subject.is_text or subject.personal or not 1 < counts.distinct <= max(30, counts.present / 2):
        return
    groups: dict[str, list[str]] = {}
    keyed = f"SELECT v, {folded_sql('v')} FROM (SELECT unnest([{literals(counts.values)}]) AS v)"
    for label, key in subject.frame.db.rows(keyed):
        groups.setdefault(key, []).append(label)
    if _case_is_meaningful(groups):
        return
    sizes = {key: sum(counts.values[label] for label in labels) for key, labels in groups.items()}
    if len(groups) <= MOST_COMPARED:
        already_messy = len(groups) < counts.distinct
        for variant, key in _same_meaning(groups, sizes, already_messy).items():
            groups[key] += groups.pop(variant)
    labels: dict[str, str] = {}
    for spellings in groups.values():
        best = max(spellings, key=lambda label: (counts.values[label], len(label), label))
        if len(spellings) > 1 or len(groups) <= MOST_COMPARED:
            labels |= dict.fromkeys(spellings, best)
    variants = [variant for variant, label in labels.items() if variant != label]
    count = sum(counts.values[variant] for variant in variants)
    if count and (len(groups) <= MOST_COMPARED or count >= 0.01 * counts.present):
        yield subject.finding(
            "inconsistent_categories",
            by_share(count, counts.rows, medium=0.01),
            _(
                "{spellings} stand for {labels}; a less common spelling is used in {cells}.",
                spellings=counted(counts.distinct, "spelling"),
                labels=counted(counts.distinct - len(variants), "label"),
                cells=subject.cells(count),
            ),
            dict.fromkeys(each for variant in variants[:3] for each in (labels[variant], variant)),
            count=count,
            steps=[MergeSpellings(column=subject.name, labels=labels)],
        )


def _case_is_meaningful(groups: Mapping[str, list[str]]) -> bool:
    """Genotypes (`Aa`, `AA`) and codes that run through both alphabets."""
    if any(len(key) > 2 or not key.isalpha() for key in groups):
        return False
    genotype = any(len(key) == 2 and key[0] == key[1] and len(labels) > 1 for key, labels in groups.items())
    return genotype or (len(groups) > 15 and all(len(key) == 1 for key in groups))


def _same_meaning(groups: Mapping[str, list[str]], sizes: Mapping[str, int], already_messy: bool) -> dict[str, str]:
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
    if len(keys) <= 15:
        short = {key: full for key in keys if key not in merged and (full := _abbreviated(key, sizes, groups))}
        if sum(len(key) <= 2 and key.isalpha() and key not in {*short, *merged, *merged.values()} for key in keys) > 1:
            # Among grades A, B and C, A is not short for Absent.
            short = {key: full for key, full in short.items() if len(key) > 1}
        if len(short) > 1 or already_messy:
            merged |= {key: full for key, full in short.items() if key not in merged.values()}
    for key in keys:
        if key not in merged and key not in merged.values() and sizes[key] <= 0.05 * sum(sizes.values()):
            near = [other for other in keys if sizes[other] >= 5 * sizes[key] and _is_typo(key, other, groups)]
            if len(near) == 1:
                merged[key] = near[0]
    for key, into in merged.items():
        while into in merged:
            into = merged[key] = merged[into]
    return merged


def _abbreviated(key: str, sizes: Mapping[str, int], groups: Mapping[str, list[str]]) -> str | None:
    """`Car` is not short for `Caravan`. A word's start must look like an abbreviation, or be much the rarer."""
    if not key.isalpha() or len(key) > 4 or key in SHORT_WORDS:
        return None
    plainly_short = len(key) == 1 or key in CALENDAR_WORDS or any(label.endswith(".") for label in groups[key])
    found = []
    for other, size in sizes.items():
        words = re.findall(r"[^\W\d_]+", groups[other][0].lower())
        initials = len(words) > 1 and key == "".join(word[0] for word in words)
        starts = len(words) == 1 and other.isalpha() and other.startswith(key) and len(other) >= len(key) + 3
        if initials or (starts and (plainly_short or sizes[key] < 0.6 * size)):
            found.append(other)
    return found[0] if len(found) == 1 else None


def _is_typo(rare: str, common: str, groups: Mapping[str, list[str]]) -> bool:
    """One slip inside a word. `Type B`, `Grade II`, `Gambia` and `Iceland` are other labels."""
    if len(common) < 5 or rare[0] != common[0] or OSA.distance(rare, common, score_cutoff=1) > 1:
        return False
    ours, theirs = (set(re.findall(r"\w+|[^\w\s]", groups[key][0].lower())) for key in (rare, common))
    differing = ours ^ theirs
    if not differing or not all(word.isalpha() and len(word) >= 4 for word in differing):
        return False
    substituted = len(rare) == len(common) and sorted(rare) != sorted(common)
    return not substituted or min(map(len, differing)) >= 8


def spilled_values(subject: Subject, neighbour: Subject) -> Iterator[Finding]:
    """A neighbouring column's value stuck to the end of this one, and missing where it belongs."""
    known = neighbour.counts
    if not (subject.is_text and neighbour.is_text and known.missing >= 3 and 1 < known.distinct <= 1000):
        return
    text, other = subject.column, neighbour.column
    values = tuple(sorted(value for value in known.values if " " not in value))
    if not values:
        return
    ends_so = f"{last_word_sql(str(text))} IN ({literals(values)})"
    count, examples = tally(subject.frame, text, f"{other} IS NULL AND {ends_so}", other)
    if count < max(3, known.missing / 4):
        return
    elsewhere = subject.frame.count(f"{other} IS NOT NULL AND {ends_so}", text, other)
    plain = f"SELECT {text} FROM {subject.frame.rows(text)}"
    twins = subject.frame.count(f"{other} IS NULL AND {without_last_word_sql(str(text))} IN ({plain})", text, other)
    if elsewhere < 0.02 * known.present and twins >= count / 3:
        yield subject.finding(
            "inconsistent_categories",
            "medium",
            _(
                "{cells} end with a value of {name}, which is empty in those rows.",
                cells=subject.cells(count),
                name=repr(neighbour.name),
            ),
            examples,
            count=count,
            steps=[MoveSuffix(column=subject.name, into=neighbour.name, values=values)],
        )
