"""Recognising columns that identify people, from their values and general hints in their names."""

import re
from collections.abc import Callable, Sequence

from datavet.db.column_view import ColumnView
from datavet.db.names import word_set
from datavet.meaning.records import PersonalKind
from datavet.text.translation import N_
from datavet.values.claims import Claim, from_values
from datavet.values.vocabulary import suggests

EMAIL = r"[\w.%+-]+@[\w-]+(?:\.[\w-]+)*\.[A-Za-z]{2,}"
PHONE = r"\+[0-9][0-9 ().-]{8,18}|(?:1[ .-])?\([0-9]{2,3}\) ?[0-9]{3,5}[ .-]?[0-9]{4}|[0-9]{3}[.-][0-9]{3}[.-][0-9]{4}"
NATIONAL_ID = r"[0-9]{3}-[0-9]{2}-[0-9]{4}|[0-9]{3}\.[0-9]{3}\.[0-9]{3}-[0-9]{2}"
IBAN = r"[A-Z]{2}[0-9]{2}(?: ?[A-Z0-9]{4}){3,7}(?: ?[A-Z0-9]{1,3})?"
IP_ADDRESS = r"(?:(?:25[0-5]|2[0-4][0-9]|1?[0-9]{1,2})\.){3}[0-9]{1,3}"
STREET = (
    r"(?i)[0-9]+\w? .*\w.*\b(?:street|st|road|rd|avenue|ave|lane|ln|drive|dr|blvd|boulevard|court|way|apt|suite)\b.*"
    r"|(?:rua|avenida|av\.|travessa|calle|rue) .*[0-9].*"
)
IN_FREE_TEXT = rf"{EMAIL}|\b(?:{NATIONAL_ID})\b|\b[0-9]{{3}}[.-][0-9]{{3}}[.-][0-9]{{4}}\b"
HONORIFIC = re.compile(r"\b(?:Mr|Mrs|Ms|Miss|Dr|Sr|Sra|Mme|Master)\.? +\w")
NAME = re.compile(r"[^\W\d_]+(?:[.,'’ -]+[^\W\d_]+){0,5}\.?")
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
    checked = kind == "account" and all(_is_card_number(str(each)) for each in values)
    return from_values(kind, proven=kind == "email" or checked)


def personal_kind(name: str, values: Sequence[object]) -> PersonalKind | None:
    """What personal data a column holds, if any, judged on a sample of its distinct values."""
    texts = [str(value) for value in values]
    if len(texts) < 3:
        return None

    def share(test: Callable[[str], object]) -> float:
        return sum(map(bool, map(test, texts))) / len(texts)

    def mostly(pattern: str) -> bool:
        return share(re.compile(pattern).fullmatch) > 0.6

    if mostly(EMAIL):
        return "email"
    if mostly(NATIONAL_ID) or (suggests(name, "national_id") and mostly(r"[A-Z0-9 .-]{6,20}")):
        return "national_id"
    if suggests(name, "birth") and mostly(r"[0-9]{1,4}[-/.][0-9]{1,2}[-/.][0-9]{2,4}( 00:00:00)?"):
        return "birth_date"
    if mostly(PHONE) or (suggests(name, "phone") and mostly(r"\+?(?:[ ().x-]*[0-9]){7,20}")):
        return "phone"
    if mostly(IBAN) or (len(texts) >= 10 and share(_is_card_number) > 0.8):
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
    if len(texts) >= 10 and share(NAME.fullmatch) > 0.9 and given > (0.12 if named else 0.3):
        return "name"
    return None


def _is_card_number(text: str) -> bool:
    digits = re.sub("[ -]", "", text)
    if not re.fullmatch("[2-6][0-9]{13,18}", digits):
        return False
    return sum(sum(divmod(int(d) * (1 + at % 2), 10)) for at, d in enumerate(reversed(digits))) % 10 == 0


def masked(value: object) -> str:
    """The shape of a value, without its content: `Xxxx Xxxxx`, `xxx@xxx.xx`, `999-9999`."""
    return "".join("9" if c.isdigit() else ("X" if c.isupper() else "x") if c.isalpha() else c for c in str(value))


def masked_sql(column: str) -> str:
    """SQL that does what `masked` does."""
    text = f"{column}::VARCHAR"
    for letters, mask in ((r"[\p{Ll}\p{Lo}\p{Lm}\p{Lt}]", "x"), (r"\p{Lu}", "X"), (r"\p{N}", "9")):
        text = f"regexp_replace({text}, '{letters}', '{mask}', 'g')"
    return text
