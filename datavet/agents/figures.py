"""The check of the figures in a model's prose against those that code computed."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Literal

from datavet.agents.transcript import Transcript
from datavet.db.names import words_in
from datavet.text.translation import _, language

Role = Literal["value", "share", "p"]
Subjects = Mapping[str, Sequence[str]]
"""What facts can be about, each with the names that prose may call it."""

WORDS = dict(zip(["three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"], count(3)))
WORDS |= zip(["thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"], count(13))
WORDS |= zip(["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"], count(20, 10))
UNITS = {"one": 1, "two": 2, **WORDS}
"""One and two are seldom figures on their own."""
POWERS = {"hundred": 2, "k": 3, "thousand": 3, "m": 6, "million": 6, "bn": 9, "billion": 9}
NUMBER = re.compile(
    rf"(?i)(?<![\w.#])(?:(?P<word>{'|'.join(WORDS)}|(?:one|two)(?= (?:hundred|thousand|[mb]illion)))"
    rf"(?:-(?P<units>{'|'.join(UNITS)}))?\b|(?P<minus>[-−])?"
    r"(?P<digits>[0-9]+(?:[.,][0-9]+)*|\.[0-9]+)(?:e(?P<power>[-+]?[0-9]{1,3})\b)?)"
    rf"(?P<scale>(?<=[0-9])(?:k|bn|(?-i:M))\b| (?:{'|'.join(power for power in POWERS if len(power) > 2)})\b)?"
    r"(?P<share> ?%| per ?cent\b| por cento)?"
)
NO_CLAIM = re.compile(
    r"(?im)\{\{.*?\}\}|\[@.*?\]|\b95 ?%(?=[ -](?:confidence|ci\b|interval))|\b[2-9] (?:levels|groups|categories)\b"
    r"|\b(?:0?\.05|5 ?%)(?= (?:significance )?(?:level|threshold))|\b0/1\b|\b(?:per|each|every) (?:\w+ )?1\b"
    r"|\b(?:hypothes[ie]s|figure|table|step|round|finding|passo|achado) [0-9]+|^\W*[0-9]{1,2}[.)](?: |$)"
)
MULTIPLES = re.compile(
    r"(?i)\b(?:twice as|doubl(?:es|ed)|tripl(?:es|ed)|halve[sd]|two times|two-fold|(?:two|three|four|five|ten)fold)\b"
)
IS_P = re.compile(
    r"(?i)\bp(?:[- ]values?(?: for \w+)?)?(?: of| is| was| were)? ?(?:[=<>≤≈]|below|under|above|about|less than)? ?$"
)
BELOW = re.compile(r"(?i)(?:[<≤]|\b(?:under|below|(?:less|fewer) than|menos de)) ?\W?$")
ABOVE = re.compile(r"(?i)(?:[>≥]|\b(?:over|above|more than|at least|mais de)) ?\W?$")
ROUGHLY = re.compile(r"(?i)(?:[~≈]|\b(?:about|around|roughly|approximately|nearly|almost|some|cerca de|quase)) ?\W?$")
SENTENCE = re.compile(r"(?:[^.!?\n]|[.!?](?=\S)|(?<=al)\.|(?<=vs)\.)+")
CLAUSE_END = re.compile(r";|, | (?:and|but|while|whereas|e|mas) ")
LABELS = re.compile(r"(?i)\b(median|auc)\b[^0-9,;]*@|@ (distinct)\b")
"""Words that say which statistic the figure at the @ is."""
THRESHOLD = r"(?=.*(?:[<>≤≥]|\b(?:above|below|over|under|than|between|beyond|least|most|acima|abaixo)\b))"
LOOSEST = 0.25
"""No rounding or "more than" takes a figure further than this share from the fact."""


@dataclass(frozen=True)
class Fact:
    value: float
    role: Role = "value"
    about: frozenset[str] = frozenset()
    """Empty for a fact of the whole table."""
    cue: str = ""
    """A pattern that a sentence must match to mean this fact, as "interval" does for a bound."""
    label: str = ""
    """One of `LABELS`, if the fact was written with one."""

    def suits(self, sentence: str, named: set[str]) -> bool:
        is_about_others = named and self.about and named.isdisjoint(self.about)
        return not is_about_others and (not self.cue or bool(re.match(self.cue, sentence, re.IGNORECASE)))


@dataclass(frozen=True)
class Figure:
    text: str
    end: int
    is_p: bool = False


def unverified(text: str, facts: Sequence[Fact], subjects: Subjects) -> list[Figure]:
    """Return the text's figures that match no fact. Beside a subject's name, only facts about that subject match."""
    claims = NO_CLAIM.sub(lambda found: "_" * len(found[0]), text)
    figures = [Figure(found[0], found.end()) for found in MULTIPLES.finditer(claims)]
    for sentence in SENTENCE.finditer(claims):
        written = text[sentence.start() : sentence.end()]
        for found in NUMBER.finditer(sentence[0]):
            lead = sentence[0][: found.start()]
            role: Role = "share" if found["share"] else "p" if IS_P.search(lead) else "value"
            near = _subjects_near(written, found.start(), subjects)
            fitting = [fact for fact in facts if fact.role == role and fact.suits(written, near)]
            label = _label(sentence[0], found)
            fitting = [fact for fact in fitting if label and fact.label == label] or fitting
            if not any(_matches(found, lead, fact) for fact in fitting):
                figures.append(Figure(found[0].strip(), sentence.start() + found.end(), role == "p"))
    return sorted(figures, key=lambda figure: figure.end)


def marked(text: str, facts: Sequence[Fact], subjects: Subjects) -> str:
    """Return the text with a mark after each figure that matches no fact."""
    for figure in reversed(unverified(text, facts, subjects)):
        if not text.startswith(unverified_mark(), figure.end):
            text = text[: figure.end] + unverified_mark() + text[figure.end :]
    return text


def unverified_mark() -> str:
    return f" [{_('unverified')}]"


def facts_in(text: str, subjects: Subjects, otherwise: Iterable[str] = ()) -> Iterator[Fact]:
    """Yield the figures of a text that code wrote. Each is about the subjects that its line quotes."""
    for line in text.splitlines():
        about = frozenset(_quoted(line, subjects) or otherwise)
        for found in (match for match in NUMBER.finditer(line) if not line.startswith(unverified_mark(), match.end())):
            role: Role = "share" if found["share"] else "p" if IS_P.search(line[: found.start()]) else "value"
            for value, __ in _readings(found):
                yield Fact(value, role, about, label=_label(line, found))
                if role == "value" and 0 < value < 1:
                    yield Fact(100 * value, "share", about)


def facts_shown(transcript: Transcript, subjects: Subjects, own_words: Sequence[str] = ()) -> Iterator[Fact]:
    """Yield the figures of an agent's first message and of its tools' results. Its arguments pass as thresholds."""
    yield from facts_in(transcript.briefing, subjects)
    calls = (call for turn in transcript.turns[:-1] for call in turn.calls if call.ok)
    for call in calls:
        asked = json.dumps(call.arguments, ensure_ascii=False)
        named = subjects_named(asked, subjects)
        yield from facts_in(without(call.observation or "", own_words), subjects, named)
        yield from (
            replace(fact, cue=THRESHOLD)
            for fact in facts_in(without(asked, own_words), subjects, named)
            if fact.role != "share"
        )


def without(text: str, passages: Sequence[str]) -> str:
    for passage in passages:
        text = text.replace(passage, "").replace(json.dumps(passage, ensure_ascii=False), "")
    return text


def _label(text: str, figure: re.Match[str]) -> str:
    found = LABELS.search(f"{text[: figure.start()].replace('@', '')}@{text[figure.end() :].replace('@', '')}")
    return (found[1] or found[2]).lower() if found else ""


def _quoted(line: str, subjects: Subjects) -> set[str]:
    return {subject for subject in subjects if f'"{subject}"' in line or f"'{subject}'" in line}


def subjects_named(text: str, subjects: Subjects) -> set[str]:
    words = {word.removesuffix("s") for word in words_in(text)}
    return {
        subject
        for subject, names in subjects.items()
        for name in names
        if name in re.findall(r"\w+", text)
        or ((parts := words_in(name)) and {part.removesuffix("s") for part in parts} <= words)
    }


def _subjects_near(sentence: str, at: int, subjects: Subjects) -> set[str]:
    """Return the subjects that the sentence names, unless the figure stands in a later clause that names none."""
    start = max((found.end() for found in CLAUSE_END.finditer(sentence[:at]) if found[0] != ", "), default=0)
    return subjects_named(sentence, subjects) if not start or subjects_named(sentence[start:], subjects) else set()


def _readings(found: re.Match[str]) -> Iterator[tuple[float, float]]:
    """Yield each value that the digits can stand for, with the size of their last place."""
    power = min(290, int(found["power"] or 0)) + POWERS.get((found["scale"] or "").strip().lower(), 0)
    if found["word"]:
        yield (UNITS[found["word"].lower()] + UNITS.get((found["units"] or "").lower(), 0)) * 10**power, 10**power
        return
    digits = found["digits"]
    is_english = re.fullmatch(r"(?:[1-9][0-9]{0,2}(?:,[0-9]{3})+|[0-9]*)(?:\.[0-9]+)?", digits)
    spellings = [digits.replace(",", "")] if is_english else []
    if (not is_english or language() != "en") and digits.count(",") < 2:
        spellings.append(digits.replace(".", "").replace(",", "."))
    for spelling in spellings:
        yield (
            float(f"{'-' if found['minus'] else ''}{spelling}e{power}"),
            10.0 ** (power - len(spelling.partition(".")[2])),
        )


def _matches(found: re.Match[str], lead: str, fact: Fact) -> bool:
    actual = fact.value if found["minus"] else abs(fact.value)
    is_rough = bool(ROUGHLY.search(lead))
    for value, place in _readings(found):
        reach = 1 if fact.role == "p" else LOOSEST * abs(actual)
        if (BELOW.search(lead) and 0 < value - actual <= reach) or (ABOVE.search(lead) and 0 < actual - value <= reach):
            return True
        if (found["digits"] or "").endswith("0") and place == 1 and (is_rough or actual != round(actual)):
            whole = re.sub(r"\D", "", found["digits"])
            place = 10 ** min(len(whole) - len(whole.rstrip("0")), len(whole) - (1 if is_rough else 2))
        if abs(actual - value) <= min(0.5000001 * place, LOOSEST * abs(actual)):
            return True
    return False
