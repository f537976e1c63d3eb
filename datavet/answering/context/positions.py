"""Where something stands in a document: its page, its heading and its passage."""

import re
from collections.abc import Sequence

from datavet.agents.grounding.known_figures import Figures, readings
from datavet.answering.context.context_map import DocumentInfo
from datavet.answering.context.documents import PAGE, headings, passages
from datavet.answering.context.terms import relevance
from datavet.records import Record
from datavet.text.translation import _

MOST_POSITIONS = 20


class Position(Record):
    file: str
    page: int | None
    """The page or the slide, from 1, if the document has such."""
    is_slide: bool = False
    heading: str
    start: int
    end: int
    passage: str

    @property
    def place(self) -> str:
        """Such as `report.pdf, page 12`."""
        if self.page is None:
            return _("{file}, under “{heading}”", file=self.file, heading=self.heading) if self.heading else self.file
        if self.is_slide:
            return _("{file}, slide {number}", file=self.file, number=self.page)
        return _("{file}, page {number}", file=self.file, number=self.page)


def position_at(document: DocumentInfo, start: int, end: int) -> Position:
    """Return the position of the text between two offsets, such as an extracted row's `source_spans`."""
    return _position(document.file, document.text.text(), start, end)


def _position(file: str, text: str, start: int, end: int) -> Position:
    above = [heading for at, heading in headings(text[:end]) if at <= start]
    page = next(filter(None, map(PAGE.fullmatch, reversed(above))), None)
    heading = next((heading for heading in reversed(above) if not PAGE.fullmatch(heading)), "")
    return Position(
        file=file,
        page=page and int(page["number"]),
        is_slide=bool(page and page["unit"] == "slide"),
        heading=heading.lstrip("# "),
        start=start,
        end=end,
        passage=text[start:end].strip(),
    )


def find_figure(documents: Sequence[DocumentInfo], figure: float, near: str = "") -> list[Position]:
    """Return the lines or sentences that give a figure, whatever its sign and its separators.

    Those that share most with the words `near` come first.
    """
    found = []
    for document in documents:
        text = document.text.text()
        for start, passage in passages(text):
            for line in re.finditer(r"[^\n].*?(?:[.!?] (?=\D)|。|$)", passage, re.MULTILINE):
                if not PAGE.fullmatch(line[0]) and abs(figure) in Figures(readings(line[0])):
                    found.append((document.file, text, start + line.start(), line[0], passage))
    scores = relevance(near, [[(2, line), (1, passage)] for *__, line, passage in found])
    best = (found[at] for at in sorted(range(len(found)), key=lambda at: -scores[at])[:MOST_POSITIONS])
    return [_position(file, text, start, start + len(line)) for file, text, start, line, __ in best]
