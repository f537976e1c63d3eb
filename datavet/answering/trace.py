"""`trace.json` and `prediction.csv`, in the forms of the DataAgent-Bench kit."""

import csv
import io
import json
from collections.abc import Iterator
from typing import Any

from datavet.agents.llm.json_actions import thought_in
from datavet.agents.transcript import Transcript
from datavet.answering.agents.analyst import Answered
from datavet.answering.answer import Answer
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
    if isinstance(progress, Answered):
        trace = answer_trace(task_id, question, progress.answer, progress.forced, progress.transcript, seconds)
        return trace | {"failure_reason": trace["failure_reason"] or failure}
    return {
        "task_id": task_id,
        "question": question,
        "answer": None,
        "provenance": None,
        "steps": [{"step_index": at, **step} for at, step in enumerate(_steps(progress) if progress else (), 1)],
        "failure_reason": failure,
        "succeeded": False,
        "e2e_elapsed_seconds": round(seconds, 3),
    }


def answer_trace(
    task_id: str, question: str, answer: Answer, forced: bool, transcript: Transcript | None, seconds: float
) -> dict[str, Any]:
    """Return the content of `trace.json` for an answer. A rerun has no transcript."""
    provenance = answer.model_dump(mode="json", exclude={"columns", "rows", "types", "method"})
    provenance["forced"] = forced
    for repair, described in zip(answer.repairs, provenance["repairs"], strict=True):
        described["sentence"] = repair.sentence
    trace = trace_content(task_id, question, transcript, None, seconds) | {"provenance": provenance}
    if answer.source == "none":
        return trace | {"failure_reason": f"The agent says that the data cannot answer this: {answer.reason}"}
    return trace | {"answer": {"columns": answer.columns, "rows": answer.rows}, "succeeded": True}


def remarks(provenance: dict[str, Any] | None) -> list[str]:
    """Return the caveats to show with an answer."""
    found = provenance or {}
    caveats = []
    if found.get("ungrounded"):
        caveats.append(_("The model typed values that occur in nothing that it saw."))
    if found.get("forced"):
        caveats.append(_("The agent had to answer at one of its limits."))
    return caveats + [_("The verifier's doubt stands: {doubt}", doubt=doubt) for doubt in found.get("doubts", ())]
