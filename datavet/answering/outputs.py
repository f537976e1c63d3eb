"""The files that `ask` and `rerun` leave."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from datavet.agents.transcript import Transcript
from datavet.answering.agents.team import ANALYST
from datavet.answering.answer import Answer
from datavet.answering.context.context_map import ContextMap
from datavet.answering.report.page import answer_page
from datavet.answering.report.wording import notes_on
from datavet.answering.saved import ANSWER_FILE, QUERY_FILE, SCRIPT_FILE, SavedAnswer
from datavet.answering.script import script_of
from datavet.answering.trace import answer_trace, prediction_csv, trace_content
from datavet.errors import InputError
from datavet.storage.blobs import Blob, store
from datavet.storage.files import json_text, read_json
from datavet.text.formatting import counted, listed
from datavet.text.formulas import escape_notes, is_a_formula
from datavet.text.translation import _

TASK_ID = "ask"
TRANSCRIPT = f"{ANALYST}.json"
PAGE_FILE, CHART_FILE, TABLE_FILE = "report.html", "chart.svg", "prediction.csv"
MAX_WARNINGS = 10


@dataclass(frozen=True)
class Outcome:
    """A finished question or rerun."""

    saved: SavedAnswer
    transcript: Transcript | None
    warnings: tuple[str, ...]
    more_record: Mapping[str, Any]
    seconds: float

    @property
    def notes(self) -> list[str]:
        return [*notes_on(self.saved), *prediction_notes(self.saved.answer)]

    @property
    def record(self) -> dict[str, Any]:
        """What `run.json` says of it."""
        return {**self.more_record, "masked": self.saved.masked, "cached": self.saved.cached, "notes": self.notes}

    def with_paths(self, paths: tuple[str, ...]) -> "Outcome":
        inputs = self.saved.inputs.model_copy(update={"paths": paths})
        return replace(self, saved=self.saved.model_copy(update={"inputs": inputs}))

    def chart(self) -> str | None:
        """Return the chart as SVG, if the answer has one."""
        if not self.saved.answer.chart:
            return None
        from datavet.answering.report.chart import svg_of

        return svg_of(self.saved.answer)

    def page(self) -> str:
        return answer_page(self.saved, self.chart(), self.warnings)

    def files(self) -> dict[str, Blob]:
        """Return the output files, by name."""
        saved, answer, chart = self.saved, self.saved.answer, self.chart()
        trace = answer_trace(TASK_ID, saved.question, answer, saved.forced, self.transcript, self.seconds)
        texts = {
            PAGE_FILE: answer_page(saved, chart, self.warnings),
            TABLE_FILE: answer.source != "none" and prediction_csv(answer, exact=False),
            CHART_FILE: chart,
            QUERY_FILE: answer.source == "sql" and f"{answer.code}\n",
            SCRIPT_FILE: bool(answer.method.steps) and f"{script_of(answer.method.steps)}\n",
            ANSWER_FILE: json_text(saved.model_dump(mode="json"), "answer"),
            "trace.json": json_text(trace),
            TRANSCRIPT: self.transcript and json_text(self.transcript.model_dump(mode="json")),
        }
        return {name: _stored(name, text) for name, text in texts.items() if text}


def prediction_notes(answer: Answer) -> list[str]:
    cells = (cell for row in (answer.columns, *answer.rows) for cell in row)
    return escape_notes(TABLE_FILE, sum(map(is_a_formula, cells)))


def _stored(name: str, text: str) -> Blob:
    return store(f".{name.rpartition('.')[2]}", lambda path: path.write_bytes(text.encode(errors="replace")))


def file_warnings(context: ContextMap) -> list[str]:
    """Return warnings about unread and suspect files, or raise if none was read. A reason may quote its file."""
    unread = [_("{file} was not read. {why}", file=file, why=why) for file, why in context.unread.items()]
    if not (context.tables or context.documents or context.structures):
        raise InputError(" ".join([_("No file could be read."), *unread[:3]]))
    if len(unread) > MAX_WARNINGS:
        unread[MAX_WARNINGS:] = [
            _("{files} could not be read.", files=counted(len(unread) - MAX_WARNINGS, "more file"))
        ]
    unread += context.unchecked[:MAX_WARNINGS]
    parts = (part for table in context.tables if not table.origin for part in table.members or [table])
    if empty := dict.fromkeys(part.file for part in parts if not part.rows):
        unread.append(_("There is a header but no rows of data in {files}.", files=listed(empty)))
    suspect = _(
        "Text in {names} reads as an instruction to a model. The agent gets it as quoted data.",
        names=listed(context.suspect),
    )
    return [*unread, suspect] if context.suspect else unread


def failure_files(question: str, transcripts: Mapping[str, Blob], reason: str, seconds: float) -> dict[str, Blob]:
    """Return the output files of a failed run, by name: its transcripts, and a trace of the steps so far."""
    steps = Transcript.model_validate(read_json(transcripts[TRANSCRIPT].path)) if TRANSCRIPT in transcripts else None
    trace = trace_content(TASK_ID, question, steps, reason, seconds)
    return {**transcripts, "trace.json": _stored("trace.json", json_text(trace))}
