"""The page or the passage of each value that an answer takes from a document."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from datavet.agents.grounding.known_figures import (
    Figures,
    figures_asked,
    is_common,
    numbers_written,
    readings,
    written_number,
)
from datavet.agents.references import REFERENCE
from datavet.agents.transcript import Transcript
from datavet.answering.answer import Answer, Citation, Table
from datavet.answering.context.context_map import DocumentInfo
from datavet.answering.context.positions import Position, find_figure, position_at
from datavet.answering.replay import all_code
from datavet.records import Scalar

SPANS_COLUMN = "source_spans"
READING_TOOLS = ("read_doc", "read_json", "search_docs", "execute_python", "describe")
MOST_VALUES = 50
COMPARED_CHARS = 30


def extraction_citations(name: str, table: Table, document: DocumentInfo) -> Iterator[Citation]:
    """Yield each passage that a row of an extracted table was read from."""
    if SPANS_COLUMN not in table.columns:
        return
    spans = table.columns.index(SPANS_COLUMN)
    for row in table.rows:
        value = ", ".join(str(cell) for at, cell in enumerate(row) if at != spans and cell is not None)
        for start, end in re.findall(r"([0-9]+)-([0-9]+)", str(row[spans])):
            yield Citation(value=value, position=position_at(document, int(start), int(end)), table=name)


def text_read(transcript: Transcript) -> str:
    """Return all in which the agent may have read a document."""
    calls = (call for turn in transcript.turns for call in turn.calls if call.ok and call.name in READING_TOOLS)
    return "\n".join([transcript.briefing, *(call.observation or "" for call in calls)])


def cited(answer: Answer, documents: Sequence[DocumentInfo], question: str, read: str) -> Answer:
    """Return the answer with its citations.

    A value that the model typed is traced to a passage in the text that it had `read`, and one that code gave to a
    document which that code opens.
    """
    code, squeezed = all_code(answer), _squeezed(read)
    found = [citation for extraction in answer.method.extractions for citation in extraction.citations]
    own: dict[str, Position] = {}
    for value in _typed_values(answer, question) if documents else ():
        positions = _positions(documents, value, question)
        if position := next((place for place in positions if _was_read(place.passage, squeezed)), None):
            own[_spelled(value)] = position
    if opened := [document for document in documents if answer.method.steps and document.file in code]:
        figures = (cell for cell in _cells(answer) if isinstance(cell, int | float) and not is_common(abs(cell)))
        for figure in islice(figures, MOST_VALUES):
            for position in _positions(opened, figure, question)[:1]:
                own.setdefault(_spelled(figure), position)
    citations = (*(Citation(value=value, position=position) for value, position in own.items()), *found)
    return answer.model_copy(update={"citations": citations})


def _cells(answer: Answer) -> list[Scalar]:
    cells = (cell for row in answer.rows[:MOST_VALUES] for cell in row)
    return list(dict.fromkeys(cell for cell in cells if cell is not None and not isinstance(cell, bool)))


def _typed_values(answer: Answer, question: str) -> list[Scalar]:
    """Return the cells that the model typed, and the figures of its code and its prose that are no mere constants."""
    prose = REFERENCE.sub("", " ".join([answer.method.explanation, *answer.method.assumptions]))
    asked, in_code = figures_asked(question), numbers_written(re.sub(r"\w*[^\W0-9]\w*", " ", all_code(answer)))
    is_typed = answer.source == "typed" or (answer.source == "sql" and not re.search(r"(?i)\bfrom\b", answer.code))
    computed = Figures(cell for cell in _cells(answer) if isinstance(cell, int | float))
    figures = sorted({*in_code, *(number for number in numbers_written(prose) if number not in computed)})
    telling = [number for number in figures if number not in asked and (number % 1 or not is_common(number))]
    return list(dict.fromkeys([*(_cells(answer) if is_typed else ()), *telling]))[:MOST_VALUES]


def _positions(documents: Sequence[DocumentInfo], value: Scalar, question: str) -> list[Position]:
    number = value if isinstance(value, int | float) else written_number(str(value))
    if number is not None:
        return find_figure(documents, number, question)
    positions = []
    for document in documents if len(words := str(value).strip()) > 1 else ():
        text = document.text.text()
        for found in islice(re.finditer(rf"(?i)(?<![a-z0-9]){re.escape(words)}(?![a-z0-9])", text), 5):
            start = max(text.rfind("\n", 0, found.start()) + 1, found.start() - 200)
            end = min(f"{text}\n".index("\n", found.end()), found.end() + 200)
            positions.append(position_at(document, start, end))
    return positions


def _spelled(value: Scalar) -> str:
    return f"{value:.15g}" if isinstance(value, float) else str(value)


def _squeezed(text: str) -> str:
    """Return the letters and digits alone, which quoting leaves as they are."""
    return re.sub(r"\\[nrt]|[\W_]", "", text)


def _was_read(passage: str, read: str) -> bool:
    """Whether the passage's start or its end was read. A search or a page of text may have cut it."""
    letters = _squeezed(passage)
    return letters[:COMPARED_CHARS] in read or letters[-COMPARED_CHARS:] in read


def figures_cited(answer: Answer) -> Figures:
    """Return the figures for which the answer has a passage, other than those of extracted tables."""
    return Figures(number for citation in answer.citations if not citation.table for number in readings(citation.value))
