"""`trace.json` and `prediction.csv`, in the forms of the DataAgent-Bench kit."""

import csv
import io
import json
from collections.abc import Iterator
from typing import Any

from datavet.agents.llm.json_actions import thought_in
from datavet.agents.transcript import Transcript
from datavet.answering.agents.analyst import Answered
from datavet.answering.agents.tool_context import Answer
from datavet.text.formulas import escaped
from datavet.text.translation import _

ERROR_ACTION = "__error__"


def prediction_csv(answer: Answer, exact: bool = True) -> str:
    """Return the answer as CSV: `exact` for a benchmark's scorer, or else with its formulas escaped for people."""
    text, rows = io.StringIO(), [answer.columns, *answer.rows]
    csv.writer(text, lineterminator="\r\n").writerows(rows if exact else (map(escaped, row) for row in rows))
    return text.getvalue()


def _steps(transcript: Transcript) -> Iterator[dict[str, Any]]:
    """Yield a trace step for each call, and for each reply that had none."""
    for turn in transcript.turns:
        common = {"thought": thought_in(turn.text), "reasoning_content": turn.reasoning_content}
        if not turn.calls:
            observation = {"ok": False, "error": turn.error}
            yield {
                **common,
                "action": ERROR_ACTION,
                "action_input": {},
                "raw_response": turn.text,
                "observation": observation,
                "ok": False,
            }
        for call in turn.calls:
            sent = call.malformed or json.dumps({"name": call.name, "arguments": call.arguments}, ensure_ascii=False)
            result = {"content" if call.ok else "error": call.observation}
            yield {
                **common,
                "action": call.name if call.malformed is None else ERROR_ACTION,
                "action_input": call.arguments,
                "raw_response": turn.text or sent,
                "observation": {"ok": call.ok, "tool": call.name, **result},
                "ok": call.ok,
            }


def trace_content(
    task_id: str, question: str, progress: Answered | Transcript | None, failure: str | None, seconds: float
) -> dict[str, Any]:
    """Return the content of `trace.json`, for an answer or for the steps so far."""
    answered = progress if isinstance(progress, Answered) else None
    transcript = progress.transcript if isinstance(progress, Answered) else progress
    table = None
    if answered and answered.answer.source == "none":
        failure = f"The agent says that the data cannot answer this: {answered.answer.reason}"
    elif answered:
        table = {"columns": answered.answer.columns, "rows": answered.answer.rows}
    return {
        "task_id": task_id,
        "question": question,
        "answer": table,
        "provenance": answered
        and {**answered.answer.model_dump(exclude={"columns", "rows"}), "forced": answered.forced},
        "steps": [{"step_index": at, **step} for at, step in enumerate(_steps(transcript) if transcript else (), 1)],
        "failure_reason": failure,
        "succeeded": table is not None,
        "e2e_elapsed_seconds": round(seconds, 3),
    }


def remarks(provenance: dict[str, Any] | None) -> list[str]:
    """Return the caveats to show with an answer."""
    found = provenance or {}
    caveats = []
    if found.get("ungrounded"):
        caveats.append(_("The model typed values that occur in nothing that it saw."))
    if found.get("forced"):
        caveats.append(_("The agent had to answer at one of its limits."))
    return caveats + [_("The verifier's doubt stands: {doubt}", doubt=doubt) for doubt in found.get("doubts", ())]
