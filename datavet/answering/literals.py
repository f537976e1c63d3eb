"""The values that are written out in SQL or Python."""

import re
from collections.abc import Callable, Iterator

NUMBER = r"-?[0-9]+(?:\.[0-9]+)?"
TOKEN = re.compile(
    r"""(?P<comment>--[^\n]*|/\*.*?\*/|\#(?!\ %%)[^\n]*)
    |(?P<string>'{3}.*?'{3}|"{3}.*?"{3}|\$\$.*?\$\$|'(?:[^']|'')*'|"(?:[^"]|"")*")
    |(?P<places>(?i:\b(?:by|limit)\s+[0-9](?:\s*(?:asc|desc)?,\s*[0-9])*\b))
    |(?P<word>\w+(?:\.[0-9]+)?)""",
    re.VERBOSE | re.DOTALL,
)
COMPARED_NUMBERS = re.compile(rf"(?i)(?:[=<>]|\bbetween|\b(?:is)?in\s*[(\[]+)\s*{NUMBER}(?:\s*(?:,|and)\s*{NUMBER})*")
HIDDEN = "…"


def _content(string: str) -> str:
    return string.strip(string[0]).replace(string[0] * 2, string[0])


def strings_in(code: str) -> Iterator[str]:
    """Yield each quoted text, and those within it, as in a query that Python sends."""
    for token in TOKEN.finditer(code):
        if token["string"]:
            yield (content := _content(token[0]))
            yield from strings_in(content)


def compared_numbers(code: str) -> list[str]:
    """Return the numbers that the code compares something with, or assigns, as they are written."""
    return [number for found in COMPARED_NUMBERS.findall(code) for number in re.findall(NUMBER, found)]


def is_round(number: str) -> bool:
    """Whether it is a single digit or a power of ten, which code has for many reasons."""
    return bool(re.fullmatch(r"-?(?:[0-9]|10+)(?:\.0)?", number))


def without_comments(code: str) -> str:
    return TOKEN.sub(lambda token: "" if token["comment"] else token[0], code)


def outline(code: str, is_public: Callable[[str], bool], is_private: Callable[[str], bool] = lambda __: False) -> str:
    """Return the code without its comments, and without the strings, figures and private words that are not public."""

    def shown(token: re.Match[str]) -> str:
        if token["string"]:
            content = _content(token[0])
            is_kept = is_public(content) or not any(map(str.isalnum, content))
            return token[0] if is_kept else f"{token[0][0]}{HIDDEN}{token[0][0]}"
        if token["places"] or re.fullmatch(r"(?:0|1|100+)(?:\.0)?", token[0]):
            return token[0]
        has_a_figure = re.search("^[0-9]|[0-9]{2}", token[0])
        is_telling = has_a_figure or any(map(is_private, token[0].split("_")))
        return HIDDEN if is_telling and not is_public(token[0]) else token[0]

    return TOKEN.sub(shown, without_comments(code))
