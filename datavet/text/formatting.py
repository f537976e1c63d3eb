"""Numbers, cells and lists as they appear in sentences."""

from collections.abc import Iterable

from datavet.text.translation import _, language

SWAPPED_MARKS = str.maketrans(",.", ".,")


def numeral(value: float, spec: str = ",") -> str:
    """`format(value, spec)`, with the current language's decimal and thousands marks."""
    text = format(value, spec)
    return text.translate(SWAPPED_MARKS) if language() == "pt-BR" else text


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """Both forms of the noun are messages of the catalogs."""
    return f"{numeral(number)} {_(noun if number == 1 else plural or noun + 's')}"


def percent(part: float, whole: float = 1) -> str:
    share = part / whole if whole else 0
    if 0 < share < 0.001:
        return _("under 0.1%")
    if 0.999 < share < 1:
        return _("over 99.9%")
    return numeral(share, ".1%").replace(".0%", "%").replace(",0%", "%")


def figure(value: float) -> str:
    """A number with the digits that a reader needs."""
    if abs(value) >= 1e15:
        return numeral(value, ".3g")
    if value == int(value) or abs(value) >= 1e5:
        return numeral(value, ",.0f").replace("-0", "0")
    return numeral(value, ",.5g")


def shortened(text: str, length: int = 60) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def shown(value: object, length: int = 60) -> str:
    """A cell, quoted so that spaces and control characters can be seen."""
    if value is None:
        return _("empty")
    if isinstance(value, str):
        return repr(shortened(value, length))
    return f"{value:.10g}" if isinstance(value, float) else str(value)


def listed(items: Iterable[object], most: int = 5) -> str:
    words = [str(item) for item in items]
    if len(words) > most:
        return _("{items} and {count} more", items=", ".join(words[:most]), count=numeral(len(words) - most))
    items, last = ", ".join(words[:-1]), "".join(words[-1:])
    return _("{items} and {last}", items=items, last=last) if items and last else items or last


def alternatives(items: Iterable[object]) -> str:
    """`a, b or c`, in English, for error messages."""
    from babel.lists import format_list

    return format_list([str(item) for item in items], "or", "en_GB")


def examples(values: Iterable[object], most: int = 4) -> str:
    return listed(map(shown, values), most)
