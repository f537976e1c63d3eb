"""Personal values that a label beside them shows, as in `Patient: Ida Voss` or a form's `Date of birth`."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache

from datavet.meaning.personal import labels_a_birth, labels_a_name, suspected_kind
from datavet.meaning.personal_text import BIRTH_CUE, Span, personal_spans
from datavet.meaning.records import PersonalKind
from datavet.values.dates.grammar import MONTHS
from datavet.values.vocabulary import suggests, words_for

Found = tuple[str, PersonalKind]

WRITTEN_DATE = re.compile(
    r"(?<![0-9])(?:[0-9]{1,4} ?[-/.年] ?[0-9]{1,2} ?[-/.月] ?[0-9]{1,4}日?|(?:19|20)[0-9]{6}"
    r"|(?:[0-9]{1,2}(?:st|nd|rd|th|º|\.)?(?: de | of |[-/ ]?)(?P<after>[^\W\d_]{3,10})\.?,?(?: de |[-/ ]?)"
    r"|\b(?P<before>[^\W\d_]{3,10})\.? [0-9]{1,2}(?:st|nd|rd|th)?,? )(?:[0-9]{4}|[0-9]{2}))(?![0-9])"
)
NAME_WORD = re.compile(r"[^\W\d_]+(?:['’-][^\W\d_]+)*(?:(?<=\b\w)\.)?")
MARK = re.compile(r"(?:\n+ *:|[:：=])[ \t]*(?:\r?\n *)?")
"""What follows a label. That of a definition list starts the next line."""
CELL_END = re.compile(r"[\n\r\t|;]|  |$")
BY_LABEL = ("address", "national_id", "card", "bank_account", "phone")
"""The concepts, besides names and births, whose words make a label personal."""
INSIDE_A_WORD = re.compile(r"(?<=[0-9])[0-9]|(?<=[^\W\d_\u4e00-\u9fff])[^\W\d_\u4e00-\u9fff]")
LABEL_CHARS = 60
NEAR_CHARS = 300
PARTICLE_LETTERS = 3
MOST_NAME_WORDS = 6


class KnownValues:
    """Some personal values, to be found just as they are written."""

    def __init__(self, kinds: Mapping[str, PersonalKind]) -> None:
        self.kinds = kinds
        self._lengths: dict[str, set[int]] = {}
        for value in kinds:
            self._lengths.setdefault(value[:2], set()).add(len(value))
        self._starts = re.compile(f"(?={'|'.join(map(re.escape, self._lengths))})")

    def places(self, text: str) -> Iterator[Span]:
        for at in (start.start() for start in self._starts.finditer(text)) if self.kinds else ():
            for end in (at + length for length in self._lengths.get(text[at : at + 2], ()) if at + length <= len(text)):
                kind = self.kinds.get(text[at:end])
                if kind and not (INSIDE_A_WORD.match(text, at) or INSIDE_A_WORD.match(text, end)):
                    yield Span(at, end, kind)


@cache
def birth_hint() -> str:
    """Return a pattern, for Python and DuckDB, that any label of a birth date matches."""
    return rf"(?i:{'|'.join(sorted(words_for('birth')))}|d\.o\.b)|{BIRTH_CUE}"


@cache
def label_hint() -> str:
    """Return such a pattern for a text in which `labelled_values` may find something."""
    words = "|".join(sorted(words_for("name", "person_name", "person", "people", *BY_LABEL)))
    return rf"(?:{birth_hint()}).{{0,40}}[0-9]|(?i:{words})[^:：=]{{0,20}}[:：=]"


def dates_in(text: str) -> Iterator[re.Match[str]]:
    position = 0
    while found := WRITTEN_DATE.search(text, position):
        is_a_date = (found["after"] or found["before"] or "may").lower() in MONTHS
        position = found.end() if is_a_date else found.start() + 1
        if is_a_date:
            yield found


def leading_name(text: str) -> str:
    """Return the words with capitals that open the text. A short one between them, such as `da`, needs none."""
    end = position = 0
    for __ in range(MOST_NAME_WORDS):
        word = NAME_WORD.match(text, position)
        if not word or (word[0][0].islower() and (not end or len(word[0]) > PARTICLE_LETTERS)):
            break
        end = end if word[0][0].islower() else word.end()
        # `Lee, Ann` and `Dr. Lee` go on.
        is_opening = not position and (text[word.end() : word.end() + 2] == ", " or len(word[0]) <= PARTICLE_LETTERS)
        if not (gap := re.compile("[,.]? " if is_opening else " ").match(text, word.end())):
            break
        position = gap.end()
    return text[:end]


def labelled_values(text: str, of_people: bool = False) -> Iterator[Found]:
    """Yield the personal values that follow their labels. Beside other personal data, `Name` means a person's."""
    text, births = _without_markup(text), []
    for date in dates_in(text):
        if labels_a_birth(_label_before(text, date.start())):
            births.append(date.start())
            yield date[0], "birth_date"
    for mark in MARK.finditer(text):
        if not (label := _label_before(text, mark.start(), is_adjacent=True)) or not _may_be_personal(label):
            continue
        rest = text[mark.end() : mark.end() + 200]
        cell = CELL_END.split(rest, 1)[0].strip()
        if (name := leading_name(cell)) and not (cell[len(name) :].startswith((":", "：")) and " " not in name):
            is_full = " " in name
            if _labels(label, is_full, "") or (
                _labels(label, is_full, "person") and (of_people or _is_near_a_person(text, mark.start(), births))
            ):
                yield name, "name"
                if ":" in cell and name.count(" ") > 1:
                    # Its last words may open the next label.
                    yield " ".join(name.split()[:2]), "name"
        kind = suspected_kind(label, [cell]) if re.search("[0-9]", cell) else None
        if kind == "address" or (kind and kind != "birth_date" and not suspected_kind("", [cell])):
            yield cell, kind


def _is_near_a_person(text: str, at: int, births: list[int]) -> bool:
    start, end = max(0, at - NEAR_CHARS), at + NEAR_CHARS
    return bisect_left(births, start) < bisect_left(births, end) or bool(personal_spans(text[start:end]))


def _without_markup(text: str) -> str:
    """Return the text with a colon after each term or element's name, and without tags, emphasis and quotes."""
    if "<" in text:
        text = re.sub(r"(?i)\s*</dt>\s*<dd\b[^<>]*>\s*", ": ", text)
        text = re.sub(r"<(?:\w+:)?([\w-]{3,40})(?: [^<>]*)?>([^<>]{1,200})</", r"\n\1: \2\n</", text)
        text = re.sub(r"<(\w+) ", lambda tag: tag[0] if labels_a_name(tag[1]) else "\n", text)
    return re.sub(r"""\*\*|(?<!\w)["'](?=\w)|(?<=\w)["'](?=[:=])""", "", text).replace('"', "\t")


def _label_before(text: str, at: int, is_adjacent: bool = False) -> str:
    """Return the last words before an offset, on one line, without a hint in brackets such as `(dd/mm/yyyy)`."""
    before = text[max(0, at - LABEL_CHARS) : at]
    before = before.rstrip(" \t") if is_adjacent else re.sub(r"(?<=[\w)])[^\w)]+$", "", before)
    before = re.sub(r" ?\([^()]*\)$", "", before)
    before = re.sub(r"(?<=\b\w)\.(?=\w\b|$)", "", before)
    return re.split(r"[^\w '’-]|[0-9]|  ", before)[-1].strip()


def _endings(label: str) -> list[str]:
    """A label may follow other words on its line."""
    words = label.split()
    return [" ".join(words[-count:]) for count in range(1, min(len(words), 3) + 1)]


@lru_cache(maxsize=10_000)
def _may_be_personal(label: str) -> bool:
    return any(labels_a_name(words) or suggests(words, "name", *BY_LABEL) for words in _endings(label))


@lru_cache(maxsize=1_000)
def _labels(label: str, is_full: bool, subject: str) -> bool:
    """Whether the label makes a name of one word or several. `Ship` makes none of `Mary Rose`."""
    labels = [label] if subject else _endings(label)
    return any(suspected_kind(words, ["Xa Yb" if is_full else "Xa"], subject) == "name" for words in labels)
