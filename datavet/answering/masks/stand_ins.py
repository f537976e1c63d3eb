"""The words that stand for personal values, and the way back to those values."""

import hashlib
import re
import string
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import pairwise
from typing import get_args

from datavet.answering.masks.labels import KnownValues, labelled_values
from datavet.answering.masks.text_tables import values_in_tables
from datavet.meaning.personal import suspected_kind
from datavet.meaning.personal_text import Span, personal_spans, with_spans_replaced, without_overlaps
from datavet.meaning.records import PersonalKind

PREFIX = "pii_"
LETTERS = 12
STAND_IN = re.compile(rf"{PREFIX}[a-z]+_[a-z]{{{LETTERS}}}", re.IGNORECASE)
FOR_DIGITS = "ghijklmnop"
AS_LETTERS = str.maketrans(string.digits, FOR_DIGITS)
WORD = re.compile(r"[^\W_]+")
CHINESE = re.compile("[\u4e00-\u9fff]{2,}")
JSON_FIELD = r'"([^"\\\n]{1,40})": ?"([^"\\\n]{2,200})"'
FEWEST_DIGITS = 7
TITLES = ("mr", "mrs", "ms", "miss", "dr", "sr", "sra")


def _folded(text: str) -> str:
    """Return the text's words, without case and accents."""
    if not text.isascii():
        text = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return " ".join(WORD.findall(text.casefold()))


def _start_of(kind: PersonalKind) -> str:
    return f"{PREFIX}{kind.rpartition('_')[2]}_"


def _digits(text: str) -> str:
    return re.sub("[^0-9]", "", text).lstrip("0")


def _spellings(words: list[str], kind: PersonalKind) -> list[list[str]]:
    """Return a value's words as prose may have them: a name also as `Lee, Ann` or `Ms Lee`, and a number unbroken."""
    if kind != "name":
        return [words, ["".join(words)]]
    if len(words) == 1:
        return [words]
    return [words, [words[-1], *words[:-1]], *([title, words[-1]] for title in TITLES)]


class StandIns:
    """Gives a value the same stand-in wherever it occurs. What the user typed in the question stays as it is.

    A stand-in is a hash under `key`, which the model never sees, so it cannot test a guess. It has no digits, which
    could pass for a figure.
    """

    def __init__(self, key: str, question: str) -> None:
        self._key = hashlib.sha256(key.encode()).digest()
        self._question = f" {_folded(question)} "
        self._typed_names = {_folded(word) for word in WORD.findall(question) if word[0].isupper() and len(word) > 2}
        numbers = map(_digits, re.findall(r"[0-9][0-9 ().-]*", question))
        self._typed_numbers = [number for number in numbers if len(number) >= FEWEST_DIGITS]
        self._by_value: dict[str, str] = {}
        self._values: dict[str, str] = {}
        self._phrases: dict[str, PersonalKind] = {}
        self._chinese_names: set[str] = set()
        """Prose has no spaces around them."""
        self.look_up: Callable[[Collection[str], Collection[str]], dict[str, str]] | None = None
        """Given some unknown stand-ins and the known ones, returns the values of those that a server made."""
        self.first_words: dict[str, set[int]] = {}
        """For the first word of each learnt value, how many words those values have."""

    def __len__(self) -> int:
        return len(self._values)

    def of(self, value: str, kind: PersonalKind) -> str:
        """Return what the model sees of a personal value. A name keeps those of its words that the user typed."""
        folded = _folded(value)
        if not folded or self._was_typed(value, folded, kind):
            return value
        if kind != "name" or self._typed_names.isdisjoint(folded.split()):
            return self._stand_in(value, kind)
        typed = [word.span() for word in WORD.finditer(value) if _folded(word[0]) in self._typed_names]
        gaps = pairwise([(0, 0), *typed, (len(value), 0)])
        rest = (re.compile(r"\w(?:.*\w)?", re.DOTALL).search(value, left[1], right[0]) for left, right in gaps)
        return with_spans_replaced(value, [Span(*part.span(), kind) for part in rest if part], self._stand_in)

    def _was_typed(self, value: str, folded: str, kind: PersonalKind) -> bool:
        # Chinese has no spaces between words.
        if f" {folded} " in self._question or (folded[0] >= "\u3040" and folded in self._question):
            return True
        if not self._typed_numbers or kind not in ("phone", "national_id", "account"):
            return False
        digits = _digits(value)
        if kind == "phone" and len(digits) >= FEWEST_DIGITS:
            return any(digits.endswith(typed) or typed.endswith(digits) for typed in self._typed_numbers)
        return digits in self._typed_numbers

    def _stand_in(self, value: str, kind: PersonalKind) -> str:
        if value not in self._by_value:
            letters = hashlib.sha256(self._key + value.encode()).hexdigest()[:LETTERS].translate(AS_LETTERS)
            self._by_value[value] = stand_in = _start_of(kind) + letters
            self._values[stand_in] = value
        return self._by_value[value]

    def in_postgres(self, text: str, kind: PersonalKind) -> str:
        """Return PostgreSQL's SQL for the stand-in of a text, which is the one that it has here."""
        digest = f"encode(sha256(decode('{self._key.hex()}', 'hex') || convert_to({text}, 'UTF8')), 'hex')"
        return f"('{_start_of(kind)}' || translate(left({digest}, {LETTERS}), '{string.digits}', '{FOR_DIGITS}'))"

    def learn(self, values: Iterable[str], kind: PersonalKind) -> None:
        """Note a personal column's values, so that they are also found inside other text."""
        if kind in ("email", "birth_date"):
            return
        for value in values:
            if kind == "name" and CHINESE.fullmatch(value):
                self._chinese_names.add(value)
            words = WORD.findall(value.lower())
            is_telling = kind == "name" or (len(value) >= FEWEST_DIGITS and any(map(str.isdigit, value)))
            if words and is_telling:
                for spelling in _spellings(words, kind):
                    self._phrases.setdefault(" ".join(spelling), kind)
                    self.first_words.setdefault(spelling[0], set()).add(len(spelling))

    def _chinese_spans(self, text: str) -> Iterator[Span]:
        """Yield where learnt Chinese names occur. They have two to four characters."""
        for run in CHINESE.finditer(text) if self._chinese_names else ():
            places = ((at, end) for at in range(*run.span()) for end in range(at + 2, min(at + 4, run.end()) + 1))
            yield from (Span(at, end, "name") for at, end in places if text[at:end] in self._chinese_names)

    def _learnt_spans(self, text: str) -> Iterator[Span]:
        """Yield where learnt values occur. A name of one word, such as Green or May, counts only beside another."""
        words = list(WORD.finditer(text)) if self.first_words else []
        lone: list[Span] = []
        for at, word in enumerate(words):
            for length in self.first_words.get(word[0].lower(), ()):
                run = words[at : at + length]
                if len(run) == length and (kind := self._phrases.get(" ".join(part[0].lower() for part in run))):
                    span = Span(word.start(), run[-1].end(), kind)
                    if kind != "name" or length > 1:
                        yield span
                    elif word[0][0].isupper():
                        lone.append(span)
        for first, second in pairwise(lone):
            if text[first.end : second.start] in (" ", "_", ", "):
                yield from (first, second)

    def learn_from(self, document: str) -> dict[str, PersonalKind]:
        """Return the values that a document's labels and tables show to be personal, having learnt them."""
        found = dict([*labelled_values(document), *values_in_tables(document)])
        for value, kind in found.items():
            self.learn([value], kind)
        return found

    def in_text(self, text: str, own: KnownValues | None = None) -> str:
        """Return the text with stand-ins for what a pattern, a learnt value or a label shows to be personal.

        `own` has the personal values of its document or its table.
        """
        labelled = [*KnownValues(dict(labelled_values(text))).places(text), *(own.places(text) if own else ())]
        fields = (
            Span(*field.span(2), kind)
            for field in re.finditer(JSON_FIELD, text)
            if (kind := suspected_kind(field[1], [field[2]]))
        )
        learnt = [*self._learnt_spans(text), *self._chinese_spans(text)]
        spans = without_overlaps([*personal_spans(text), *learnt, *fields, *labelled])
        return with_spans_replaced(text, spans, self.of)

    def known(self, value: str) -> str | None:
        """Return the stand-in that this very value has been given, if any."""
        return self._by_value.get(value)

    def behind(self, text: str) -> dict[str, PersonalKind]:
        """Return the real values of the text's stand-ins, each with its kind."""
        kinds = {kind.rpartition("_")[2]: kind for kind in get_args(PersonalKind)}
        found = (word for word in map(str.lower, STAND_IN.findall(text)) if word in self._values)
        return {self._values[word]: kinds[word.split("_")[1]] for word in found}

    def restored(self, text: str, escape: Callable[[str], str] = str) -> str:
        """Return the text with the real value for each stand-in."""
        if self.look_up and (unknown := set(map(str.lower, STAND_IN.findall(text))).difference(self._values)):
            self._values |= self.look_up(unknown, self._values)
        return STAND_IN.sub(lambda found: escape(self._values.get(found[0].lower(), found[0])), text)
