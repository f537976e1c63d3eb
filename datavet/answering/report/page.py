"""The page of an answer: one HTML file that needs no other."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from datavet.answering.repair_effect import RepairEffect
from datavet.answering.replay import results_used
from datavet.answering.report.wording import how_it_was_made
from datavet.answering.saved import SavedAnswer
from datavet.answering.script import script_of
from datavet.answering.trace import remarks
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


@dataclass(frozen=True)
class ShownTable:
    columns: Sequence[str]
    cells: Sequence[Sequence[Scalar]]
    """Of its first rows."""
    total_rows: int

    @property
    def rows(self) -> list[list[str]]:
        return [list(map(cell_text, row)) for row in self.cells]

    @property
    def is_number(self) -> list[bool]:
        return [any(type(row[at]) in (int, float) for row in self.cells) for at in range(len(self.columns))]


def _with_other_result(repair: RepairEffect) -> tuple[str, ShownTable | None]:
    """Return a repair's sentence, and apart from it the other result, if that is more than one figure."""
    if len(repair.columns) * repair.total_rows <= 1:
        return repair.sentence, None
    sentence = repair.model_copy(update={"columns": ()}).sentence
    return sentence, ShownTable(repair.columns, repair.rows, repair.total_rows)


def answer_page(saved: SavedAnswer, chart: str | None, warnings: Sequence[str]) -> str:
    answer = saved.answer
    return render_page(
        Path(__file__).with_name("templates") / "answer.html",
        saved=saved,
        answer=answer,
        result=ShownTable(answer.columns, answer.rows[:SHOWN_ROWS], len(answer.rows)),
        chart=chart and image_uri(chart),
        cautions=[*remarks({"doubts": answer.doubts}), *warnings],
        offers=[_with_other_result(repair) for repair in answer.repairs if repair.state != "repaired"],
        repairs=[_with_other_result(repair) for repair in answer.repairs if repair.state == "repaired"],
        notes=how_it_was_made(saved),
        used=results_used(answer, saved.earlier),
        script=script_of(answer.method.steps),
        citations=answer.citations[:SHOWN_CITATIONS],
        files=list(saved.hashes),
        shown_files=SHOWN_FILES,
    )
