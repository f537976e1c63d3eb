"""Labels that differ only in their wording: punctuation, `&`, "The", plurals, short forms and word order."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping

from datavet.db.names import word_set

TOKEN = re.compile(r"[0-9]+(?:[-.,/:][0-9]+)*|[^\W\d_]+|[+#%<>=≤≥*$€£]|(?<!\w)-(?=[0-9])|(?<=\w)-(?![\w ])")
"""Words and numbers, and the signs that tell `A+` from `A-` and `C#` from `C`."""
FOOTNOTE = re.compile(r"(?<=[^\W\d_]{4})\*$")
"""A star after a word points to a note. After `A` or `4` it is a grade."""
FILLERS = word_set("the and")
LEGAL_FORMS = word_set("inc incorporated ltd limited llc llp plc corp corporation co company gmbh ltda")
DIRECTIONS = word_set("to from vs versus then over into before after per not non by for of")
SHORT_FORMS = {
    short: full
    for full, forms in {
        "saint": "st street",
        "mount": "mt",
        "fort": "ft",
        "avenue": "ave",
        "road": "rd",
        "boulevard": "blvd",
        "senior": "sr snr",
        "junior": "jr jnr",
        "manager": "mgr",
        "management": "mgmt",
        "assistant": "asst",
        "department": "dept",
        "university": "univ",
        "government": "govt",
        "international": "intl",
        "national": "natl",
        "association": "assn",
        "service": "svc svcs",
        "center": "centre ctr",
        "brother": "bros",
        "manufacturing": "mfg",
    }.items()
    for short in forms.split()
}
"""`St` is short for two words, so they share a key."""
MOST_REORDERED = 0.1
"""With more of its labels in two orders, order is what a column records, as in routes."""
MANY_LABELS, STRAY_SHARE = 150, 0.05
"""Among so many labels, two things share their words by chance. A second order must then be as rare as a slip."""
COMMON_CELLS = 5
TELLING_SIGNS, FEWEST_TELLING = (re.compile(r"[(\[]"), re.compile("/")), 3
"""Brackets may qualify a name, and a slash may mean "or". Where many labels differ in that alone, it is no slip."""
Words = tuple[str, ...]


def tokens_of(label: str) -> Words:
    """A label's words in lower case and without accents, with its numbers and the signs that have a meaning."""
    text = label.casefold().replace("'", "")
    if not text.isascii():
        text = re.sub("['’]", "", unicodedata.normalize("NFKC", label).casefold())
        text = re.sub("(?<=[a-z])[\u0300-\u036f]+", "", unicodedata.normalize("NFD", text))
        if any(kind[0] == "M" or kind == "So" for kind in map(unicodedata.category, text)):
            # Vowel marks and pictures are no punctuation.
            return (text,)
    return tuple(TOKEN.findall(FOOTNOTE.sub("", text) if text.endswith("*") else text)) or (text,)


def words_of(label: str) -> Words:
    """A label's words in full and in the singular, without those that only link or decorate."""
    words = [SHORT_FORMS.get(token, token) for token in tokens_of(label)]
    words = [word for word in words if word not in FILLERS] or words
    while len(words) > 1 and words[-1] in LEGAL_FORMS:
        words.pop()
    return tuple(map(singular, words))


def singular(word: str) -> str:
    if len(word) < 4 or word[-1] != "s" or not word.isascii() or word.endswith(("ss", "us", "is")):
        return word
    return re.sub("ies$", "y", word) if word.endswith("ies") else re.sub("(?<=ch|sh|ss)es$|(?<=x)es$|s$", "", word)


def same_wording(labels: Mapping[str, str], sizes: Mapping[str, int]) -> Iterator[list[str]]:
    """Groups of keys whose labels say the same. `labels` has a spelling for each key, and `sizes` its cells."""
    words = {key: words_of(label) for key, label in labels.items()}
    alike = _sharing((_joined(its_words), key) for key, its_words in words.items())
    if len(labels) > MANY_LABELS:
        alike = [keys for keys in alike if not _are_rare_names(keys, labels, sizes)]
    for sign in TELLING_SIGNS:
        parted = [_sharing((str(len(sign.findall(labels[key]))), key) for key in keys) for keys in alike]
        differing = sum(parts != [keys] for keys, parts in zip(alike, parted, strict=True))
        if differing > max(FEWEST_TELLING, STRAY_SHARE * len(labels)):
            alike = [keys for parts in parted for keys in parts]
    yield from alike
    free = {key: its_words for key, its_words in words.items() if _is_free_in_order(labels[key], its_words)}
    orders = _sharing((" ".join(sorted(its_words)), key) for key, its_words in free.items())
    reordered = [order for order in orders if len({words[key] for key in order}) > 1]
    if len(reordered) <= max(2, MOST_REORDERED * len(labels)):
        yield from (keys for keys in reordered if len(labels) <= MANY_LABELS or _is_a_stray_order(keys, words, sizes))


def _are_rare_names(keys: list[str], labels: Mapping[str, str], sizes: Mapping[str, int]) -> bool:
    """Whether two rare words differ in a final s, as the towns `Palmeira` and `Palmeiras` do by chance."""
    short, *longer = sorted(keys, key=len)
    is_one_word = all(labels[key].isalpha() for key in keys)
    return is_one_word and longer == [f"{short}s"] and max(sizes[key] for key in keys) < COMMON_CELLS


def _is_a_stray_order(keys: list[str], words: Mapping[str, Words], sizes: Mapping[str, int]) -> bool:
    by_order: Counter[Words] = Counter()
    for key in keys:
        by_order[words[key]] += sizes[key]
    return max(by_order.values()) >= (1 - STRAY_SHARE) * by_order.total()


def _joined(words: Words) -> str:
    """Spaces part only numbers: `Bull Dog` is `Bulldog`, and `1 2` is not `12`."""
    return "".join(words) if all(map(str.isalpha, words)) else re.sub("(?<![0-9]) | (?![0-9])", "", " ".join(words))


def _is_free_in_order(label: str, words: Words) -> bool:
    is_a_route = re.search("[>→/]| [-–] ", label) or not DIRECTIONS.isdisjoint(words)
    return len(words) > 1 and all(word.isalpha() and len(word) > 1 for word in words) and not is_a_route


def _sharing(pairs: Iterable[tuple[str, str]]) -> list[list[str]]:
    groups = defaultdict(list)
    for shared, key in pairs:
        groups[shared].append(key)
    return [group for group in groups.values() if len(group) > 1]
