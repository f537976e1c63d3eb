"""The figures in a sentence: what each can stand for, and which statistic the words around it say it is."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count
from typing import Literal

from datavet.text.translation import language

Role = Literal["value", "share", "p"]

WORDS = dict(zip(["three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"], count(3)))
WORDS |= zip(["thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"], count(13))
WORDS |= zip(["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"], count(20, 10))
UNITS = {"one": 1, "two": 2, **WORDS}
"""One and two are seldom figures on their own."""
POWERS = {"hundred": 2, "k": 3, "thousand": 3, "m": 6, "million": 6, "bn": 9, "billion": 9}
POWERS |= {"mil": 3, "milhão": 6, "milhões": 6, "bilhão": 9, "bilhões": 9}
NUMBER = re.compile(
    rf"(?i)(?<![\w.#])(?:(?P<date>[0-9]{{4}}-[01][0-9]-[0-3][0-9])|"
    rf"(?P<word>{'|'.join(WORDS)}|(?:one|two)(?= (?:hundred|thousand|[mb]illion)))"
    rf"(?:-(?P<units>{'|'.join(UNITS)}))?\b|(?P<minus>(?<!%)[-−])?"
    r"(?P<digits>[0-9]+(?:[.,][0-9]+)*|\.[0-9]+)(?:(?:e| ?[×x] ?10\^)(?P<power>[-−+]?[0-9]{1,3})\b)?)"
    rf"(?P<scale>(?<=[0-9])(?:k|bn|(?-i:M))\b| (?:{'|'.join(power for power in POWERS if len(power) > 2)})\b)?"
    r"(?P<share> ?%| per ?cent\b| por cento| percentage points?\b| pontos? percentua(?:l|is))?"
)
MULTIPLES = {"twice as": 2, "twice the": 2, "doubles": 2, "doubled": 2, "triples": 3, "tripled": 3, "two times": 2}
MULTIPLES |= {
    "halves": 2,
    "halved": 2,
    "two-fold": 2,
    **{f"{word}fold": UNITS[word] for word in UNITS if word != "one"},
}
MULTIPLE = re.compile(rf"(?i)\b(?:{'|'.join(MULTIPLES)})\b")
ONE_IN = re.compile(r"(?i)\bone (?:[a-z]+ ){0,2}in (?:every )?$")
IS_P = re.compile(
    r"(?i)\b(?:(?:p[- ]values?|valor(?: de |[- ])p)(?: (?:for|of|in|de|para) [^;()=<>]{1,60}?)?|p)"
    r"(?: of| is| was| were| are| de| é| foi)?(?: all| both)? ?"
    r"(?:[=<>≤≈]|below|under|above|about|less than)? ?$"
)
BELOW = re.compile(r"(?i)(?:[<≤]|(?<!no )(?<!not )\b(?:under|below|(?:less|fewer) than|menos de)) ?\W?$")
ABOVE = re.compile(r"(?i)(?:[>≥]|(?<!no )(?<!not )\b(?:over|above|more than|at least|mais de)) ?\W?$")
ROUGHLY = re.compile(r"(?i)(?:[~≈]|\b(?:about|around|roughly|approximately|nearly|almost|some|cerca de|quase)) ?\W?$")
LOOSEST = 0.25
"""No rounding or "more than" takes a figure further than this share from the fact."""
THOUSANDS = r"(?i)(?: ?(?:to|and|[-–]) ?[0-9.]+)? ?"
IN_THOUSANDS = re.compile(rf"{THOUSANDS}(?:k[gm]|kilo\w*|tonnes?)\b")
IN_THOUSANDTHS = re.compile(rf"{THOUSANDS}(?:g|grams?|m[gl]|milli\w+)\b")

GAP = r"[^#@;:]*"
ABSENT = r"(?:missing|nulls?|empty|absent|blanks?|gaps|no value|lack\w*|left out|excluded|dropped|removed|lost)"
THINGS = r"(?:\w+ )?(?:rows?|cells?|values|records|cases|entries)\b"
LABELS = {
    "distinct": r"@ (?:distinct|different|unique)\b",
    "columns": r"@ columns\b",
    "ratio": r"@ times (?:as|more|less|the|that|\w+er|\w+'s)\b",
    "missing": rf"(?<!of )(?<!of the )@ (?:of (?:the )?# )?(?:(?!not?\b|with\b|after\b|once\b)\w+ ){{0,4}}{ABSENT}\b"
    rf"|(?<!no )(?<!not )\b{ABSENT} (?:(?!leav|of\b|and\b)\w+ ){{0,3}}@",
    "used": r"\bn ?= ?@|\b(?:rests?|based|tested|fitted) on @|\b(?:used|included|analy[sz]ed) (?:all )?@"
    r"|@ (?:\w+ )?were (?:used|included|analy[sz]ed)",
    "count": rf"@ {THINGS}|× ?@|# (?:\w+ )?of (?:the |its )?@|@ of (?:the |its )?#",
    "bound": rf"\b(?:intervals?|ci)\b(?:{GAP}|: )(?:@ ?(?:to|and|[-–,]) ?#|# ?(?:to|and|[-–,]) ?@)",
    "end": rf"\b(?:rang\w+|runs?|spans?|var(?:y|ies)|between)\b{GAP}(?:@ (?:to|and) \W?#|# (?:to|and) \W?@)"
    r"|: (?:@ to #|# to @)",
    "auc": rf"\bauc\b{GAP}@",
    "median": rf"\bmediana?\b(?!{GAP}\b(?:mean|average)\b{GAP}@){GAP}@",
    "sd": r"\b(?:sd|standard deviation)(?: of| is| was| =)? ?@",
    "mean": rf"(?<!on )\b(?:mean|averag\w+)\b{GAP}@",
    "max": rf"\b(?:maximum|highest|largest|oldest)\b{GAP}@",
    "min": rf"\b(?:minimum|lowest|smallest|youngest)\b{GAP}@",
}
"""The words that say which statistic the figure at @ is, where # is any other figure. The first to match counts."""
OF_COUNTS = ("distinct", "columns", "missing", "used", "count")
LABEL_PATTERNS = {label: re.compile(pattern, re.IGNORECASE) for label, pattern in LABELS.items()}
SHARE_OF_A_COUNT = re.compile(
    r"(?i)#(?: of (?:the |its )?#)?(?: [a-z_]+){0,3}(?: \(|, or |, )(?:(?:about|roughly|or) )?@(?=[),.]| of\b|$)"
)


@dataclass(frozen=True)
class Numeral:
    """One figure as it is written."""

    text: str
    start: int
    end: int
    readings: tuple[tuple[float, float], ...]
    """Each value that it can stand for, with the size of its last place."""
    role: Role = "value"
    label: str = ""
    lead: str = ""
    """The words just before it, which may say "about" or "under"."""
    unit: float = 1
    """What its unit may be a multiple of, as 1000 for kilograms."""
    share_of: "Numeral | None" = None
    """The count that it restates, as 4.6% does in "56 cells (4.6%)"."""

    @property
    def is_a_date(self) -> bool:
        """An ISO date is one figure, whose value is its digits."""
        return any(place == 0 for __, place in self.readings)

    def stands_for(self, value: float) -> bool:
        """Return whether this is the value, rounded or bounded. A figure without a sign gives only a size."""
        is_rough = bool(ROUGHLY.search(self.lead))
        for written, place in self.readings:
            actual = value if written < 0 else abs(value)
            reach = 1 if self.role == "p" else LOOSEST * abs(actual)
            if 0 < written - actual <= reach and BELOW.search(self.lead):
                return True
            if 0 < actual - written <= reach and ABOVE.search(self.lead):
                return True
            if place == 1 and abs(written) >= 10 and (is_rough or actual % 1):
                digits = f"{abs(written):.0f}"
                place = 10 ** min(len(digits) - len(digits.rstrip("0")), len(digits) - (1 if is_rough else 2))
            is_short = (place < 1 or self.role == "share") and written and place <= 1
            if abs(actual - written) <= min(0.5000001 * place, place if is_short else LOOSEST * abs(actual)):
                return True
        return False


def numerals(sentence: str, by_code: bool = False) -> list[Numeral]:
    """Return the figures of a sentence, or of one line of a result.

    A model may write `1.234` in either language's marks. Code keeps to those of the current language.
    """
    matches, found = list(NUMBER.finditer(sentence)), list[Numeral]()
    gaps = zip([0, *(match.end() for match in matches)], [*(match.start() for match in matches), None], strict=True)
    between = [re.sub("[#@]", " ", sentence[start:end]) for start, end in gaps]
    for at, match in enumerate(matches):
        around = "#".join(between[max(0, at - 2) : at + 1])[-160:] + "@" + "#".join(between[at + 1 : at + 3])[:80]
        lead, rest = sentence[max(0, match.start() - 100) : match.start()], sentence[match.end() : match.end() + 40]
        numeral = _numeral(match, lead, rest)
        if by_code and language() == "en":
            numeral = replace(numeral, readings=numeral.readings[:1])
        if numeral.role == "share" and (pair := SHARE_OF_A_COUNT.search(around)):
            counted = found[-pair[0].count("#")]
            is_a_count = counted.role == "value" and any(value % 1 == 0 for value, __ in counted.readings)
            if is_a_count and counted.label in ("count", "missing", "used"):
                found.append(replace(numeral, label=counted.label, share_of=counted))
                continue
        may_count = numeral.role == "share" or any(value % 1 == 0 for value, __ in numeral.readings)
        labels = (
            label
            for label, pattern in LABEL_PATTERNS.items()
            if numeral.role != "p" and (may_count or label not in OF_COUNTS) and pattern.search(around)
        )
        found.append(replace(numeral, label=next(labels, "")))
    return found


def multiples(sentence: str) -> Iterator[Numeral]:
    """Yield the words that stand for a ratio, such as "twice as"."""
    for found in MULTIPLE.finditer(sentence):
        times = MULTIPLES[found[0].lower()]
        readings = ((times, times / 4), (1 / times, 1 / times / 4))
        yield Numeral(found[0], *found.span(), readings, label="ratio", lead=sentence[: found.start()][-30:])


def _numeral(found: re.Match[str], lead: str, rest: str) -> Numeral:
    role: Role = "share" if found["share"] else "p" if found["digits"] and IS_P.search(lead) else "value"
    readings = tuple(_readings(found))
    if (one_in := ONE_IN.search(lead)) and readings and (whole := readings[0][0]) > 1 and whole < 1000:
        role, lead, readings = "share", lead[: one_in.start()], ((100 / whole, 100 / whole / min(whole, 5)),)
    if role == "p" and not any(0 <= value <= 1 for value, __ in readings):
        role = "value"
    unit = 1000 if IN_THOUSANDS.match(rest) else 0.001 if IN_THOUSANDTHS.match(rest) else 1
    return Numeral(found[0].strip(), *found.span(), readings, role, lead=lead[-30:], unit=unit)


def _readings(found: re.Match[str]) -> Iterator[tuple[float, float]]:
    if found["date"]:
        yield int(found["date"].replace("-", "")), 0
        return
    exponent = int((found["power"] or "0").replace("−", "-"))
    power = min(290, exponent) + POWERS.get((found["scale"] or "").strip().lower(), 0)
    if found["word"]:
        yield (UNITS[found["word"].lower()] + UNITS.get((found["units"] or "").lower(), 0)) * 10**power, 10**power
        return
    digits = found["digits"]
    is_english = re.fullmatch(r"(?:[1-9][0-9]{0,2}(?:,[0-9]{3})+|[0-9]*)(?:\.[0-9]+)?", digits)
    spellings = [digits.replace(",", "")] if is_english else []
    if re.fullmatch(r"[1-9][0-9]{0,2}(?:\.[0-9]{3})+(?:,[0-9]+)?|[0-9]+,[0-9]+", digits):
        spellings.append(digits.replace(".", "").replace(",", "."))
    for spelling in spellings:
        yield (
            float(f"{'-' if found['minus'] else ''}{spelling}e{power}"),
            10.0 ** (power - len(spelling.partition(".")[2])),
        )
