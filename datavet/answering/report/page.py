"""The page of an answer: one HTML file that needs no other."""

import base64
from collections.abc import Sequence
from pathlib import Path

from datavet.answering.report.wording import cautions_on, how_it_was_made, repairs_in
from datavet.answering.saved import SavedAnswer
from datavet.answering.script import script_of
from datavet.records import Scalar
from datavet.reports.html import render_page
from datavet.text.formatting import numeral

SHOWN_ROWS, SHOWN_CITATIONS, SHOWN_FILES = 500, 100, 20


def cell_text(cell: Scalar) -> str:
    """Return a cell in the language's marks. A whole number may be a year or a code, and keeps its digits together."""
    if isinstance(cell, float):
        return numeral(cell, ".10g" if abs(cell) < 1e10 else ".15g")
    return "" if cell is None else str(cell)


def image_uri(svg: str) -> str:
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}"


def answer_page(saved: SavedAnswer, chart: str | None, warnings: Sequence[str]) -> str:
    answer = saved.answer
    rows = answer.rows[:SHOWN_ROWS]
    return render_page(
        Path(__file__).with_name("templates") / "answer.html",
        saved=saved,
        answer=answer,
        rows=[list(map(cell_text, row)) for row in rows],
        is_number=[any(type(row[at]) in (int, float) for row in rows) for at in range(len(answer.columns))],
        chart=chart and image_uri(chart),
        cautions=[*cautions_on(saved), *warnings],
        repairs=repairs_in(saved),
        notes=how_it_was_made(saved),
        script=script_of(answer.method.steps),
        citations=answer.citations[:SHOWN_CITATIONS],
        files=list(saved.hashes),
        shown_files=SHOWN_FILES,
    )
