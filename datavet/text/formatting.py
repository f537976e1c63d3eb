"""Numbers, cells and lists as they appear in sentences, in the current language."""

from collections.abc import Iterable
from functools import cache

from babel.lists import format_list
from babel.numbers import format_percent, get_decimal_symbol, get_group_symbol

from datavet.text.translation import Language, _, language

LOCALES: dict[Language, str] = {"en": "en_GB", "pt-BR": "pt_BR"}
"""British lists have no comma before `and`."""


@cache
def _marks(chosen: Language) -> dict[int, str]:
    return {ord("."): get_decimal_symbol(LOCALES[chosen]), ord(","): get_group_symbol(LOCALES[chosen])}


def numeral(value: float, spec: str = ",") -> str:
    """`format(value, spec)`, with the language's decimal and thousands marks."""
    return format(value, spec).translate(_marks(language()))


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """The number and its noun, such as `1 row` or `1,200 rows`. Both forms of the noun are in the catalogs."""
    return f"{numeral(number)} {_(noun if number == 1 else plural or noun + 's')}"


def percent(part: float, whole: float = 1) -> str:
    """The share to a tenth of a percent. Only none is 0%, and only all is 100%."""
    share = part / whole if whole else 0
    if 0 < share < 0.001:
        return _("under 0.1%")
    if 0.999 < share < 1:
        return _("over 99.9%")
    return format_percent(share, "0.#%", LOCALES[language()])


def figure(value: float) -> str:
    """The number with the digits that a reader needs."""
    if abs(value) >= 1e15:
        return numeral(value, ".3g")
    if value == int(value) or abs(value) >= 1e5:
        return numeral(value, "z,.0f")
    return numeral(value, ",.5g")


def score_text(value: float) -> str:
    """An AUC or an R² to two decimals."""
    return numeral(round(value, 2) + 0, ".2f" if abs(value) < 1_000 else ".2g")


def capitalised(text: str) -> str:
    """The text with a capital first letter, and the others as they are."""
    return text[:1].upper() + text[1:]


def shortened(text: str, length: int = 60) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def shown(value: object, length: int = 60) -> str:
    """The cell, quoted so that spaces and control characters can be seen."""
    if value is None:
        return _("empty")
    if isinstance(value, str):
        return repr(shortened(value, length))
    return f"{value:.10g}" if isinstance(value, float) else str(value)


def listed(items: Iterable[object], most: int = 5) -> str:
    """`a, b and c`, or the first `most` items and the number of the others."""
    words = [str(item) for item in items]
    if len(words) > most:
        return _("{items} and {count} more", items=", ".join(words[:most]), count=numeral(len(words) - most))
    return format_list(words, locale=LOCALES[language()])


def alternatives(items: Iterable[object]) -> str:
    """`a, b or c`."""
    return format_list([str(item) for item in items], "or", LOCALES[language()])


def examples(values: Iterable[object], most: int = 4) -> str:
    """A list of cells, each quoted."""
    return listed(map(shown, values), most)
