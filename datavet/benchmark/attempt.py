"""One attempt at one question. Whatever happens, it leaves a valid trace with the steps so far."""

import math
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from datavet.agents.llm.costs import Meter, Usage
from datavet.agents.runner import Supervision
from datavet.agents.transcript import Transcript
from datavet.answering.agents.analyst import Answered, analyse
from datavet.answering.agents.team import Team
from datavet.answering.context.context_map import ContextMap
from datavet.answering.context.sources import Sources, gather
from datavet.answering.trace import prediction_csv, trace_content
from datavet.benchmark.dataset import Question
from datavet.benchmark.layout import read_json_or_empty
from datavet.errors import DatavetError, cause_of
from datavet.records import Record
from datavet.storage.files import replacing, write_json
from datavet.system.timeouts import waited_for

UNFINISHED = "The run ended before this task did."


class Result(Record):
    succeeded: bool = False
    finished: bool = False
    """Whether a resumed run skips this attempt. False after an interruption, an outage or the cost limit."""
    failure_reason: str | None = UNFINISHED
    e2e_elapsed_seconds: float = 0
    usage: Usage = Usage()


def saved_result(folder: Path) -> Result:
    """Return the result in the folder's trace. It is unfinished if there is none, or if its prediction is gone."""
    trace = read_json_or_empty(folder / "trace.json")
    result = Result(**{key: trace[key] for key in Result.model_fields if key in trace})
    lost = result.succeeded and not (folder / "prediction.csv").is_file()
    return Result(usage=result.usage) if lost else result


class SharedState:
    """What the attempts of one run share. A copy that is sent to a Dask worker gets a `stop` of its own."""

    def __init__(self, team: Team, meter: Meter, scope: str, timeout: float, folder: Path) -> None:
        self.team, self.meter, self.scope, self.folder = team, meter, scope, folder
        self.timeout = timeout if timeout > 0 else math.inf
        self.stop = threading.Event()

    def __reduce__(self) -> tuple[type["SharedState"], tuple[Team, Meter, str, float, Path]]:
        return SharedState, (self.team, self.meter, self.scope, self.timeout, self.folder)


class Attempt:
    def __init__(self, question: Question, folder: Path, repeat: int, shared: SharedState) -> None:
        self.question, self.folder, self.repeat, self.shared = question, folder, repeat, shared

    def run(self, mapped: Callable[[Sources], ContextMap]) -> Result:
        """Return the result, and write the trace and the prediction. A finished attempt is not run again.

        `mapped` gives the context map of the question's files.
        """
        from datavet.agents.loop import NoAnswer

        self._started, self._lock, self._ended = time.monotonic(), threading.RLock(), False
        self._earlier, self._meter = saved_result(self.folder), Meter(part_of=self.shared.meter)
        self._latest: Transcript | None = None
        if self._earlier.finished:
            return self._earlier
        self.folder.mkdir(parents=True, exist_ok=True)
        if self.question.fault or not self.question.context.is_dir():
            return self._end(None, self.question.fault or "The task has no context folder.", finished=False)
        try:
            answered = waited_for(lambda: self._answer(mapped), self.shared.timeout, self.shared.stop)
        except Exception as error:
            if self.shared.stop.is_set():
                return self._end(self._latest, UNFINISHED, finished=False)
            if time.monotonic() - self._started >= self.shared.timeout - 1.5 and not isinstance(error, NoAnswer):
                return self._end(self._latest, f"Task timed out after {self.shared.timeout:g} seconds.", finished=True)
            cause = cause_of(error)
            reason = str(cause) if isinstance(cause, DatavetError) else f"{type(cause).__name__}: {cause}"
            return self._end(self._latest, reason, finished=isinstance(error, NoAnswer))
        if answered.answer.source != "none":
            with replacing(self.folder / "prediction.csv") as draft:
                draft.write_bytes(prediction_csv(answered.answer).encode(errors="replace"))
        return self._end(answered, None, finished=True)

    def _answer(self, mapped: Callable[[Sources], ContextMap]) -> Answered:
        sources = gather([self.question.context])
        supervision = Supervision(
            self._meter, attempt_scope=f"{self.shared.scope}/{self.question.task_id}/{self.repeat}"
        )
        deadline = self._started + self.shared.timeout
        return analyse(
            self.question.text, sources, mapped(sources), self.shared.team, supervision, self._save_step, deadline
        )

    def _save_step(self, transcript: Transcript) -> None:
        """Write the trace so far. Raises if the attempt was given up, which ends the agent's thread."""
        with self._lock:
            # A worker on another machine learns of an interruption from the run's folder.
            if read_json_or_empty(self.shared.folder / "run.json").get("status") == "interrupted":
                self.shared.stop.set()
            if self._ended or self.shared.stop.is_set():
                raise DatavetError("This attempt was given up.")
            self._latest = transcript
            self._write(transcript, UNFINISHED, finished=False)

    def _end(self, progress: Answered | Transcript | None, failure: str | None, finished: bool) -> Result:
        """Return the result, after writing the last trace."""
        with self._lock:
            self._ended = True
            trace = self._write(progress, failure, finished)
        return Result(**{key: trace[key] for key in Result.model_fields})

    def _write(self, progress: Answered | Transcript | None, failure: str | None, finished: bool) -> dict[str, Any]:
        seconds = self._earlier.e2e_elapsed_seconds + time.monotonic() - self._started
        trace = trace_content(self.question.task_id, self.question.text, progress, failure, seconds)
        usage = (self._earlier.usage + self._meter.usage).model_dump()
        trace |= {"difficulty": self.question.difficulty, "finished": finished, "usage": usage}
        write_json(self.folder / "trace.json", trace, private=True)
        return trace
