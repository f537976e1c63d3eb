"""The parts of a document's text: its headings, pages and passages."""

import re
from collections.abc import Iterator

HEADING = re.compile(
    r"^(?:#{1,4} .+|第[一二三四五六七八九十百0-9]+[章节部].{0,40}|\[(?:page|slide) [0-9]+\])$", re.MULTILINE
)
PAGE = re.compile(r"\[(?P<unit>page|slide) (?P<number>[0-9]+)\]")
PASSAGE_CHARS = 700


def headings(text: str) -> list[tuple[int, str]]:
    """Return the offset and the text of each heading."""
    return [(found.start(), found[0][:100]) for found in HEADING.finditer(text)]


def split_text(text: str, most_chars: int) -> Iterator[tuple[int, str]]:
    """Yield consecutive parts with their offsets, cut between paragraphs if possible, or else lines or sentences."""
    start = 0
    while start < len(text):
        end = start + most_chars
        if end < len(text):
            cuts = ((text.rfind(mark, start + most_chars // 4, end), mark) for mark in ("\n\n", "\n", "。", ". ", " "))
            end = next((at + len(mark) for at, mark in cuts if at >= 0), end)
        yield start, text[start:end]
        start = end


def passages(text: str) -> Iterator[tuple[int, str]]:
    """Yield the paragraphs with their offsets. Long ones are cut up."""
    for paragraph in re.finditer(r"(?:[^\n]+\n?)+", text):
        yield from ((paragraph.start() + start, piece) for start, piece in split_text(paragraph[0], PASSAGE_CHARS))
