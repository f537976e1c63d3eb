"""Recognising columns that identify people, from their values and general hints in their names."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache

from datavet.db.column_view import ColumnView
from datavet.db.names import word_set, words_in
from datavet.meaning.personal_text import (
    BIRTH_CUE,
    IBAN,
    INTERNATIONAL_PHONE,
    IP_ADDRESS,
    is_card_number,
    personal_spans,
    with_spans_replaced,
)
from datavet.meaning.records import PersonalKind
from datavet.text.translation import N_
from datavet.values.claims import Claim, from_values
from datavet.values.dates.grammar import DATE
from datavet.values.vocabulary import suggests, words_for

STREET = (
    r"(?i)[0-9]+\w? .*\w.*\b(?:street|st|road|rd|avenue|ave|lane|ln|drive|dr|blvd|boulevard|court|way|apt|suite)\b.*"
    r"|(?:rua|avenida|av\.|travessa|calle|rue) .*[0-9].*"
)
HONORIFIC = re.compile(r"\b(?:Mr|Mrs|Ms|Miss|Dr|Sr|Sra|Mme|Master)\.? +[^\W\da-z]")
NAME = re.compile(r"[^\W\d_]+(?:[.,'’ -]+[^\W\d_]+){0,5}\.?")
FULL_NAME = re.compile(r"[^\W\d_a-z][^\W\d_]*(?:[.,'’ -]+[^\W\d_]+){1,4}\.?")
PLAIN_SUM = re.compile(r"-?(?:0|[1-9][0-9]{0,11}|[1-9][0-9]{0,2}(?: [0-9]{3}){1,3})")
GIVEN_NAMES = word_set(
    """james john robert michael william david richard joseph thomas charles daniel matthew anthony mark paul steven
    andrew kevin brian george edward peter henry jack oliver liam noah bob tom sam mary patricia jennifer
    linda elizabeth barbara susan jessica sarah karen nancy lisa emily emma olivia sophia anna alice jane
    laura julia carol grace helen maria ana joão joao josé jose carlos antonio antônio francisco pedro lucas
    luiz luis juan paulo marcos rafael gabriel miguel bruno fernanda juliana camila beatriz sofia carmen jean
    pierre marie hans klaus anne ivan olga mohammed muhammad ahmed ali omar fatima aisha wei li chen ming yuki
    hiroshi raj rahul amit priya"""
)


DESCRIPTIONS: dict[PersonalKind, str] = {
    "email": N_("e-mail addresses"),
    "national_id": N_("national identity numbers"),
    "birth_date": N_("dates of birth"),
    "phone": N_("telephone numbers"),
    "account": N_("bank or card numbers"),
    "ip_address": N_("IP addresses"),
    "address": N_("street addresses"),
    "name": N_("people's names"),
}
SAMPLE_VALUES = 100


def personal_claim(view: ColumnView) -> Claim[PersonalKind] | None:
    """What personal data a column holds. E-mail addresses, and card numbers by their check digit, are proven."""
    values = view.counts.first(SAMPLE_VALUES)
    if view.column.type == "float" or not (kind := personal_kind(view.name, values)):
        return None
    checked = kind == "account" and all(is_card_number(str(value)) for value in values)
    return from_values(kind, proven=kind == "email" or checked)


def personal_kind(name: str, values: Sequence[object]) -> PersonalKind | None:
    """What personal data a column holds, if any, judged on a sample of its distinct values."""
    return _kind(name, list(map(str, values)), enough=len(values) >= 10) if len(values) >= 3 else None


def suspected_kind(name: str, texts: Sequence[str], table: str = "") -> PersonalKind | None:
    """What `personal_kind` finds, on less evidence. It suits a mask that costs the user no column and no value."""
    if not texts:
        return None
    parent, __, field = name.rpartition(".")
    numbered = [text for text in texts if re.search("[0-9]", text)]
    if kind := _kind(name, texts, enough=True) or (numbered and _kind_by_name(name, numbered)):
        return kind
    subjects = [word.removesuffix("s") for word in words_in(f"{table} {parent}")]
    of_people, words = any(suggests(word, "person", "people") for word in subjects), words_in(field)
    if len(words) == 1 and of_people and suggests(field, "name", "part_of_a_name"):
        return _kind("full name", texts, enough=True)
    is_a_role = suggests(field, "person", "people") and (len(words) == 1 or not _names_a_thing(words[-1]))
    return "name" if is_a_role and sum(bool(FULL_NAME.fullmatch(text)) for text in texts) > 0.8 * len(texts) else None


def column_kinds(columns: Sequence[tuple[str, Sequence[str]]], table: str = "") -> list[PersonalKind | None]:
    """The suspected kind of each named sample. Beside a personal column, or a salary, `name` means a person's."""
    of_people = any(suspected_kind(name, texts) or suggests(name, "pay", "birth") for name, texts in columns)
    return [suspected_kind(name, texts, "person" if of_people else table) for name, texts in columns]


@lru_cache(maxsize=1_000)
def labels_a_name(label: str) -> bool:
    """Whether a label alone, such as `Patient` or `Full name`, makes a name of the words beside it."""
    return suspected_kind(label, ["Xa Yb"]) == "name"


@lru_cache(maxsize=1_000)
def labels_a_birth(label: str) -> bool:
    """Whether a label, such as `D.O.B.` or `born on`, makes a birth date of a date beside it."""
    ends_in_a_cue = re.search(rf"\b{BIRTH_CUE}\b(?: \w\w)?\W*$", label.replace("_", " "))
    return suggests(label.replace(".", ""), "birth") or suggests(label, "birth") or bool(ends_in_a_cue)


def is_written_as_a_name(text: str) -> bool:
    """Whether the text has a name's shape, in which only a short word such as `da` may lack its capital."""
    words = text.split()
    has_capitals = all(word[0].isupper() or len(word) <= 3 for word in words)
    return bool(FULL_NAME.fullmatch(text)) and has_capitals and words[0][0].isupper() and words[-1][0].isupper()


def _names_a_thing(last_word: str) -> bool:
    """Whether a header that mentions a person ends in something else, as `customer_segment` does."""
    return len(last_word) > 2 and not suggests(last_word, "person", "people")


def _kind_by_name(name: str, texts: Sequence[str]) -> PersonalKind | None:
    """The kind that a column's name gives to those of its cells that have digits."""

    def mostly(test: Callable[[str], object]) -> bool:
        return sum(map(bool, map(test, texts))) > 0.6 * len(texts)

    if labels_a_birth(name) and mostly(lambda text: DATE.match(text) or re.fullmatch("(?:19|20)[0-9]{6}", text)):
        return "birth_date"
    if suggests(name, "card", "bank_account") and mostly(re.compile(r"(?:[ -]?[0-9]){8,19}").fullmatch):
        return None if _are_sums(name, texts, "card", "bank_account") else "account"
    return "phone" if _are_named_phones(name, texts) else None


def _are_sums(name: str, texts: Sequence[str], *concepts: str) -> bool:
    """Whether the cells are sums of money that belong to such a thing, as in `account balance` or `saldo da conta`.

    The name must end in such a phrase, as `account with balance` does not. A name that speaks of a number may head
    account numbers, and cells that all have one length may be some.
    """
    have_one_length = len(texts) > 2 and len({*map(len, texts)}) == 1
    if have_one_length or suggests(name, "numbering", "label_number", "identifier", "code"):
        return False
    a_sum, thing, of = (f"(?:{'|'.join(words_for(*own))})" for own in (["sum_of_money"], concepts, ["name_filler"]))
    is_a_sum = re.search(rf"\b(?:{thing} {a_sum}|{a_sum}(?: {of})+ {thing})$", " ".join(words_in(name)))
    return bool(is_a_sum) and all(map(PLAIN_SUM.fullmatch, texts))


def _are_named_phones(name: str, texts: Sequence[str]) -> bool:
    """Whether the name says so, and the cells are no counts, as those of `mobile` beside `desktop` are."""
    numbers = [text for text in texts if re.fullmatch(r"\+?(?:[ ().x-]*[0-9]){7,20}", text)]
    if not suggests(name, "phone") or len(numbers) <= 0.6 * len(texts) or _are_sums(name, texts, "phone"):
        return False
    are_short = all(text.isdigit() and len(text) < 9 for text in numbers)
    is_plain_name = all(suggests(word, "phone", "numbering") for word in words_in(name))
    return not are_short or (is_plain_name and words_in(name) != ["mobile"])


def _whole_kind(text: str) -> PersonalKind | None:
    """The kind of a text that is one piece of personal data and nothing else."""
    spans = personal_spans(text) if 5 < len(text) < 255 else []
    return spans[0].kind if spans and spans[0][:2] == (0, len(text)) else None


def _kind(name: str, texts: Sequence[str], enough: bool) -> PersonalKind | None:
    """A column's kind. Check digits and given names also occur by chance, so they count only in `enough` values."""
    kinds = Counter(map(_whole_kind, texts))

    def share(test: Callable[[str], object]) -> float:
        return sum(map(bool, map(test, texts))) / len(texts)

    def mostly(pattern: str) -> bool:
        return share(re.compile(pattern).fullmatch) > 0.6

    if kinds["email"] > 0.6 * len(texts):
        return "email"
    if kinds["national_id"] > 0.6 * len(texts) or (
        suggests(name, "national_id") and mostly(r"(?=.*[0-9])[A-Z0-9 .-]{6,20}")
    ):
        return "national_id"
    if suggests(name, "birth") and mostly(r"[0-9]{1,4}[-/.][0-9]{1,2}[-/.][0-9]{2,4}( 00:00:00)?"):
        return "birth_date"
    is_phone = kinds["phone"] > 0.6 * len(texts) or (
        mostly(INTERNATIONAL_PHONE) and not mostly(r"\+[0-9]+\.[0-9]+|.{,9}")
    )
    if is_phone or _are_named_phones(name, texts):
        return "phone"
    if mostly(rf"(?=.{{15}}){IBAN}") or (enough and share(is_card_number) > 0.8):
        return "account"
    if mostly(IP_ADDRESS) and not suggests(name, "dotted_code"):
        return "ip_address"
    if mostly(STREET) or (suggests(name, "address") and mostly(r"(?s).*[0-9].* .*|.* .*[0-9].*")):
        return "address"
    named = suggests(name, "name")
    says_person = suggests(name, "person_name") or (named and suggests(name, "person"))
    if share(HONORIFIC.search) > 0.5 or (share(NAME.fullmatch) > 0.8 and says_person):
        return "name"
    given = share(lambda text: not GIVEN_NAMES.isdisjoint(re.split(r"[ ,]+", text.lower())))
    if enough and not suggests(name, "place") and share(NAME.fullmatch) > 0.9 and given > (0.12 if named else 0.3):
        return "name"
    return None


def masked(value: object) -> str:
    """The shape of a value, without its content: `Xxxx Xxxxx`, `xxx@xxx.xx`, `999-9999`."""
    return "".join("9" if c.isdigit() else ("X" if c.isupper() else "x") if c.isalpha() else c for c in str(value))


def masked_within(text: str) -> str:
    """The text, with only the shape of any personal data in it."""
    return with_spans_replaced(text, personal_spans(text), lambda passage, _: masked(passage))


def masked_sql(column: str) -> str:
    """SQL that does what `masked` does."""
    text = f"{column}::VARCHAR"
    for letters, mask in ((r"[\p{Ll}\p{Lo}\p{Lm}\p{Lt}]", "x"), (r"\p{Lu}", "X"), (r"\p{N}", "9")):
        text = f"regexp_replace({text}, '{letters}', '{mask}', 'g')"
    return text
