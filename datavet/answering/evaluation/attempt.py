"""One attempt at one question. Whatever happens, it leaves a valid trace with the steps so far."""

import math
import shutil
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from datavet.agents.llm.costs import Meter, OverBudget, Usage
from datavet.agents.runner import Supervision
from datavet.agents.transcript import Transcript
from datavet.answering.agents.analyst import Answered, analyse
from datavet.answering.agents.team import Team
from datavet.answering.context.context_map import ContextMap
from datavet.answering.context.opening import open_sources
from datavet.answering.context.sources import Sources
from datavet.answering.evaluation.dataset import Question
from datavet.answering.evaluation.layout import read_json_or_empty
from datavet.answering.evaluation.shares import Share
from datavet.answering.trace import prediction_csv, trace_content
from datavet.answering.votes import voted
from datavet.errors import DatavetError, cause_of
from datavet.records import Record
from datavet.storage.files import read_json, replacing, write_json
from datavet.system.timeouts import waited_for

UNFINISHED = "The run ended before this task did."
STEPS = "checkpoints"
"""The folder of an unfinished attempt's checkpoints. It is in the run's folder, so that any worker can go on."""


class AttemptResult(Record):
    succeeded: bool = False
    finished: bool = False
    """Whether a resumed run skips this attempt. False after an interruption, an outage or the cost limit."""
    declined: bool = False
    """Whether the agent's answer is that the files hold none."""
    failure_reason: str | None = UNFINISHED
    e2e_elapsed_seconds: float = 0
    usage: Usage = Usage()
    committed: float = 0
    """The dollars that count against a cost limit: those paid, and those reserved for calls that were given up."""
    next_call: float | None = None
    """The price of the call that the attempt's share could not pay for, if that ended it."""


def _result_in(trace: dict[str, Any]) -> AttemptResult:
    declined = bool(trace.get("provenance")) and not trace.get("succeeded")
    return AttemptResult(**{key: trace[key] for key in AttemptResult.model_fields if key in trace}, declined=declined)


def saved_result(folder: Path) -> AttemptResult:
    """Return the result in the folder's trace. It is unfinished if there is none, or if its prediction is gone."""
    trace = read_json_or_empty(folder / "trace.json")
    result = _result_in(trace)
    lost = result.succeeded and not (folder / "prediction.csv").is_file()
    return AttemptResult(usage=result.usage, committed=result.committed) if lost else result


class SharedState:
    """What the attempts of one run share. A copy that is sent to a Dask worker gets a `stop` of its own."""

    def __init__(self, team: Team, scope: str, timeout: float, folder: Path, votes: int = 1) -> None:
        self.team, self.scope, self.folder, self.votes = team, scope, folder, votes
        self.vote_timeout = timeout if timeout > 0 else math.inf
        self.timeout = self.vote_timeout * votes
        self.stop = threading.Event()

    def __reduce__(self) -> tuple[type["SharedState"], tuple[Team, str, float, Path, int]]:
        return SharedState, (self.team, self.scope, self.vote_timeout, self.folder, self.votes)


class Attempt:
    """Under a cost limit, an attempt spends only its `share`. `seconds_used` is the time of its earlier shares."""

    def __init__(
        self,
        question: Question,
        folder: Path,
        repeat: int,
        shared: SharedState,
        share: Share | None = None,
        seconds_used: float = 0,
    ) -> None:
        self.question, self.folder, self.repeat, self.shared = question, folder, repeat, shared
        self.share, self.seconds_used = share, seconds_used

    def run(self, mapped: Callable[[Sources], ContextMap]) -> AttemptResult:
        """Return the result, and write the trace and the prediction. A finished attempt is not run again.

        `mapped` gives the context map of the question's files.
        """
        from datavet.agents.loop import NoAnswer

        self._started, self._lock, self._ended = time.monotonic() - self.seconds_used, threading.RLock(), False
        self._earlier = saved_result(self.folder)
        self._meter = self.share.meter(self._earlier.committed) if self.share else Meter()
        # The trace then holds each reserved price before its call is sent, in case this worker dies.
        self._meter.on_reserve = lambda: self._save_step(None)
        self._latest: Transcript | None = None
        if self._earlier.finished:
            return self._earlier
        self.folder.mkdir(parents=True, exist_ok=True)
        if self.question.fault or not self.question.context.is_dir():
            return self._end(None, self.question.fault or "The task has no context folder.", finished=False)
        (self.folder / STEPS).mkdir(mode=0o700, exist_ok=True)
        seconds_left = self.shared.timeout - self.seconds_used
        try:
            answered = waited_for(lambda: self._answer(mapped), seconds_left, self.shared.stop)
        except Exception as error:
            if self.shared.stop.is_set():
                return self._end(self._latest, UNFINISHED, finished=False)
            if time.monotonic() - self._started >= self.shared.timeout - 1.5 and not isinstance(error, NoAnswer):
                return self._timed_out()
            cause = cause_of(error)
            if self.share and isinstance(cause, OverBudget):
                reason = str(cause) if self.share.is_all_that_is_left else UNFINISHED
                return self._end(self._latest, reason, finished=False).model_copy(update={"next_call": cause.next_call})
            reason = str(cause) if isinstance(cause, DatavetError) else f"{type(cause).__name__}: {cause}"
            return self._end(self._latest, reason, finished=isinstance(error, NoAnswer))
        if answered.answer.source != "none":
            with replacing(self.folder / "prediction.csv") as draft:
                draft.write_bytes(prediction_csv(answered.answer).encode(errors="replace"))
        return self._end(answered, None, finished=True)

    def _timed_out(self) -> AttemptResult:
        """Return the result at the time-out. A model that was asked and sent nothing at all has an outage."""
        reason = f"Task timed out after {self.shared.timeout:g} seconds"
        if self._latest is not None and not self._meter.usage.model_calls:
            return self._end(self._latest, f"{reason}, with no reply from the model.", finished=False)
        return self._end(self._latest, f"{reason}.", finished=True)

    def _answer(self, mapped: Callable[[Sources], ContextMap]) -> Answered:
        sources = open_sources([self.question.context])
        scope = f"{self.shared.scope}/{self.question.task_id}/{self.repeat}"
        supervision = Supervision(self._meter, attempt_scope=scope, steps_folder=self.folder / STEPS)
        context, team, last_moment = mapped(sources), self.shared.team, self._started + self.shared.timeout

        def vote(own: Supervision) -> Answered:
            """An attempt that goes on after a stop, or with a larger share, does not pay for its votes again."""
            if (kept := own.step_file("answer")).is_file():
                return Answered.model_validate(read_json(kept))
            deadline = min(last_moment, time.monotonic() + self.shared.vote_timeout)
            answered = analyse(self.question.text, sources, context, team, own, self._save_step, deadline)
            if self.shared.votes > 1:
                write_json(kept, answered.model_dump(mode="json"), private=True)
            return answered

        return voted(vote, self.shared.votes, supervision, ends_the_vote=lambda __: False)

    def _save_step(self, transcript: Transcript | None) -> None:
        """Write the trace so far. Raises if the attempt was given up, which ends the agent's thread."""
        with self._lock:
            # A worker on another machine learns of an interruption from the run's folder.
            if read_json_or_empty(self.shared.folder / "run.json").get("status") == "interrupted":
                self.shared.stop.set()
            if self._ended or self.shared.stop.is_set():
                raise DatavetError("This attempt was given up.")
            self._latest = transcript or self._latest
            self._write(self._latest, UNFINISHED, finished=False)

    def _end(self, progress: Answered | Transcript | None, failure: str | None, finished: bool) -> AttemptResult:
        """Return the result, after writing the last trace."""
        with self._lock:
            self._ended = True
            trace = self._write(progress, failure, finished)
        if finished:
            shutil.rmtree(self.folder / STEPS, ignore_errors=True)
        return _result_in(trace)

    def _write(self, progress: Answered | Transcript | None, failure: str | None, finished: bool) -> dict[str, Any]:
        seconds = self._earlier.e2e_elapsed_seconds + time.monotonic() - self._started - self.seconds_used
        trace = trace_content(self.question.task_id, self.question.text, progress, failure, seconds)
        usage = (self._earlier.usage + self._meter.usage).model_dump()
        trace |= {"difficulty": self.question.difficulty, "finished": finished, "usage": usage}
        if self.share:
            trace["committed"] = self._earlier.committed + self._meter.committed
        write_json(self.folder / "trace.json", trace, private=True)
        return trace
