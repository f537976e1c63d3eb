"""What `ask` checks before it starts, and the files that it leaves."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from datavet.agents.transcript import Transcript
from datavet.answering.agents.analyst import Answered
from datavet.answering.agents.team import ANALYST
from datavet.answering.agents.tool_context import Answer
from datavet.answering.context.context_map import ContextMap
from datavet.answering.trace import prediction_csv, trace_content
from datavet.errors import InputError
from datavet.storage.blobs import Blob, store, store_text
from datavet.storage.files import json_text, read_json
from datavet.tables.readers.archives import check_readable
from datavet.text.formatting import counted, listed
from datavet.text.formulas import escape_notes, is_a_formula
from datavet.text.translation import _

TASK_ID = "ask"
TRANSCRIPT = f"{ANALYST}.json"
MAX_WARNINGS = 10


def check_question(question: str, paths: Sequence[Path]) -> None:
    """Raise unless there is a question, and each path is a readable file or a folder with files."""
    if not question.strip() or not paths:
        raise InputError(_("Give a question, and the files or folders that hold its answer."))
    for path in paths:
        if not path.is_dir():
            check_readable(path)
        elif not any(written.is_file() for written in path.rglob("[!.]*")):
            raise InputError(_("{path} holds no files.", path=path))


def file_warnings(context: ContextMap) -> list[str]:
    """Return warnings about unread and suspect files, or raise if none was read. A reason may quote its file."""
    unread = [_("{file} was not read. {why}", file=file, why=why) for file, why in context.unread.items()]
    if not (context.tables or context.documents or context.structures):
        raise InputError(" ".join([_("No file could be read."), *unread[:3]]))
    if len(unread) > MAX_WARNINGS:
        unread[MAX_WARNINGS:] = [
            _("{files} could not be read.", files=counted(len(unread) - MAX_WARNINGS, "more file"))
        ]
    suspect = _(
        "Text in {names} reads as an instruction to a model. The agent gets it as quoted data.",
        names=listed(context.suspect),
    )
    return [*unread, suspect] if context.suspect else unread


def answer_files(question: str, answered: Answered, seconds: float) -> dict[str, Blob]:
    """Return the output files of a finished run, by name."""
    files = {
        "trace.json": store_text(".json", json_text(trace_content(TASK_ID, question, answered, None, seconds))),
        TRANSCRIPT: store_text(".json", json_text(answered.transcript.model_dump(mode="json"))),
    }
    if answered.answer.source != "none":
        content = prediction_csv(answered.answer, exact=False).encode(errors="replace")
        files["prediction.csv"] = store(".csv", lambda path: path.write_bytes(content))
    return files


def prediction_notes(answer: Answer) -> list[str]:
    cells = (cell for row in (answer.columns, *answer.rows) for cell in row)
    return escape_notes("prediction.csv", sum(map(is_a_formula, cells)))


def failure_files(question: str, transcripts: Mapping[str, Blob], reason: str, seconds: float) -> dict[str, Blob]:
    """Return the output files of a failed run, by name: its transcripts, and a trace of the steps so far."""
    steps = Transcript.model_validate(read_json(transcripts[TRANSCRIPT].path)) if TRANSCRIPT in transcripts else None
    trace = trace_content(TASK_ID, question, steps, reason, seconds)
    return {**transcripts, "trace.json": store_text(".json", json_text(trace))}
