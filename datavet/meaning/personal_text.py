"""Finding personal data inside text. A pattern proposes a passage, and a library checks it."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from importlib import import_module
from typing import NamedTuple

from datavet.db.sql import contains
from datavet.db.summaries import Rows
from datavet.meaning.records import PersonalKind

EMAIL = r"[\w.%+-]+@[\w-]+(?:\.[\w-]+)*\.[A-Za-z]{2,}"
IBAN = r"[A-Z]{2}[0-9]{2}(?: ?[A-Z0-9]{4}){2,7}(?: ?[A-Z0-9]{1,3})?"
IP_ADDRESS = r"(?:(?:25[0-5]|2[0-4][0-9]|1?[0-9]{1,2})\.){3}[0-9]{1,3}"
INTERNATIONAL_PHONE = r"\+[0-9][0-9 ().-]{6,22}[0-9]"
PHONE_CUE = r"(?i:phone|telephone|tel|mobile|cell|call|fax|whatsapp|telefone|celular|电话|手机)[^0-9\n]{0,12}"
BIRTH_CUE = "(?i:born|dob|date of birth|nascimento|nascid[oa])"
TRUNK_REGIONS = ("GB", "FR", "DE", "IN", "AU", "JP", "CN")
"""Between them, these have the lengths of nearly all national numbers that start with 0."""
FEWEST_CODES = 10


class Span(NamedTuple):
    start: int
    end: int
    kind: PersonalKind


class Form(NamedTuple):
    """One way of writing personal data. Both Python and DuckDB read `pattern` and `after`."""

    kind: PersonalKind
    pattern: str
    check: Callable[[str], bool] = bool
    after: str = ""
    """What must come just before it."""


def _valid_by(module: str) -> Callable[[str], bool]:
    return lambda text: bool(import_module(f"stdnum.{module}").is_valid(text))


def _phone_in(*regions: str | None, assigned: bool = False) -> Callable[[str], bool]:
    """Return a test for a whole number of one of these regions. Unless `assigned`, its length is enough."""

    def check(text: str) -> bool:
        import phonenumbers

        if re.fullmatch(r"\+?[0-9]+\.[0-9]+", text):
            return False
        for region in regions:
            try:
                number = phonenumbers.parse(text, region)
            except phonenumbers.NumberParseException:
                continue
            is_whole = phonenumbers.is_possible_number_with_reason(number) == phonenumbers.ValidationResult.IS_POSSIBLE
            if is_whole and (not assigned or phonenumbers.is_valid_number(number)):
                return True
        return False

    return check


def is_card_number(text: str) -> bool:
    digits = re.sub("[ -]", "", text)
    return bool(re.fullmatch("[2-6][0-9]{13,18}|4[0-9]{12}", digits)) and _valid_by("luhn")(digits)


FORMS = (
    Form("email", EMAIL),
    Form("national_id", r"[0-9]{3}-[0-9]{2}-[0-9]{4}|[0-9]{3}\.[0-9]{3}\.[0-9]{3}-[0-9]{2}"),
    Form(
        "national_id", r"[0-9]{3} ?[0-9]{2} ?[0-9]{4}", _valid_by("us.ssn"), r"(?i:ssn|social security)[^0-9\n]{0,12}"
    ),
    Form("national_id", r"[0-9]{9}-?[0-9]{2}", _valid_by("br.cpf"), r"(?i:cpf)[^0-9\n]{0,12}"),
    Form("national_id", r"[0-9]{8}-?[A-Z]", _valid_by("es.dni")),
    Form("national_id", r"[0-9]{17}[0-9X]", _valid_by("cn.ric")),
    Form(
        "birth_date",
        r"[0-9]{1,4}[-/.][0-9]{1,2}[-/.][0-9]{2,4}|[0-9]{1,2} [A-Za-z]{3,9} [0-9]{4}",
        after=rf"{BIRTH_CUE}[^0-9\n]{{0,6}}",
    ),
    Form("account", IBAN, _valid_by("iban")),
    Form("account", r"[2-6][0-9]{3}(?:[ -][0-9]{3,6}){2,4}|[2-6][0-9]{13,18}", is_card_number),
    Form("national_id", r"[2-9][0-9]{3} ?[0-9]{4} ?[0-9]{4}", _valid_by("in_.aadhaar"), r"(?i:aadhaa?r)[^0-9\n]{0,12}"),
    Form("phone", INTERNATIONAL_PHONE, _phone_in(None)),
    Form("phone", r"(?:1[ .-])?(?:\([0-9]{3}\) ?[0-9]{3}[ .-]?|[0-9]{3}[ .-][0-9]{3}[.-])[0-9]{4}", _phone_in("US")),
    Form("phone", r"[0-9]{3} [0-9]{3} [0-9]{4}", _phone_in("US", assigned=True)),
    Form("phone", r"\([0-9]{2,3}\) ?[0-9]{3,5}[ .-]?[0-9]{4}", _phone_in("BR", "AU", "GB")),
    Form(
        "phone",
        r"\(?0[1-9][0-9]{0,3}\)?[ -][0-9]{3,4}(?:[ -][0-9]{3,4}|[0-9]{3,4})|0[1-9](?:[ .][0-9]{2}){4}",
        lambda text: sum(map(str.isdigit, text)) >= 10 and _phone_in(*TRUNK_REGIONS)(text),
    ),
    Form("phone", r"[0-9]{3,5}[ -]?[0-9]{3,4}[ -]?[0-9]{3,4}", _phone_in("US", "BR", *TRUNK_REGIONS), PHONE_CUE),
    # With small parts only, it is as likely a version or a section.
    Form("ip_address", IP_ADDRESS, lambda text: 100 <= max(map(int, text.split(".")[:3])) < 256, r"[ =\[(]"),
)
CANDIDATE = "|".join([r"@[^ @]+\.[A-Za-z]{2}", *(f"{form.after}(?:{form.pattern})" for form in FORMS[1:])])
"""Text that does not match this holds no personal data in any of the forms."""


@cache
def _compiled(form: Form) -> re.Pattern[str]:
    """Return the form's pattern, which then takes no part of a longer word or number."""
    if form.kind == "email":
        return re.compile(rf"(?<![\w.%+-])({form.pattern})")
    before = rf"(?<![A-Za-z]){form.after}" if len(form.after) > 10 else form.after
    return re.compile(rf"{before}(?<![A-Za-z0-9])(?<![0-9][.-])({form.pattern})(?![0-9]|[A-Za-z]{{2}}[0-9]|\.[0-9])")


def _spans_of(form: Form, text: str) -> Iterator[Span]:
    """Yield the passages of one form. A match may have run on into the next number, so shorter ones are tried too."""
    pattern, position = _compiled(form), 0
    while found := pattern.search(text, position):
        start, passage = found.start(1), found[1]
        lengths = [len(passage), *(at for at in range(len(passage) - 1, 7, -1) if passage[at] == " ")]
        length = next((length for length in lengths if form.check(passage[:length])), 0)
        if length:
            yield Span(start, start + len(passage[:length].rstrip(" (.-")), form.kind)
        position = start + (length or 1)


def without_overlaps(spans: Iterable[Span]) -> list[Span]:
    """Return the spans in order, with those that overlap merged."""
    kept: list[Span] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        if kept and span.start < kept[-1].end:
            kept[-1] = kept[-1]._replace(end=max(span.end, kept[-1].end))
        else:
            kept.append(span)
    return kept


def personal_spans(text: str) -> list[Span]:
    """Return where the text has an e-mail or IP address, or a telephone, identity, bank or card number."""
    forms = FORMS if re.search("[0-9]{2}", text) else FORMS[:1]
    return without_overlaps(
        span for form in forms if form.kind != "email" or "@" in text for span in _spans_of(form, text)
    )


def with_spans_replaced(text: str, spans: Iterable[Span], replacement: Callable[[str, PersonalKind], str]) -> str:
    parts, position = [], 0
    for start, end, kind in spans:
        parts += [text[position:start], replacement(text[start:end], kind)]
        position = end
    return "".join([*parts, text[position:]])


def personal_cells(ask: Callable[[str], Rows], source: str, column: str) -> dict[str, int]:
    """Return the cells of a text column that hold personal data, with their counts, commonest first.

    In a column of long codes, some pass a check digit by chance. They count only if most of their like do.
    """
    candidates = ask(
        f"SELECT {column}, count(*) FROM {source} WHERE {contains(column, CANDIDATE)} GROUP BY 1 ORDER BY 2 DESC, 1"
    )
    codes = [cell for cell, _ in candidates if cell.isascii() and cell.isalnum()]
    sample = codes[:: max(1, len(codes) // 200)]
    by_chance = len(codes) >= FEWEST_CODES and 2 * sum(bool(personal_spans(cell)) for cell in sample) < len(sample)
    ignored = set(codes) if by_chance else set()
    return {cell: count for cell, count in candidates if cell not in ignored and personal_spans(cell)}
