"""The sandbox, as the host sees it: a Python process whose variables last between steps."""

import json
import os
import queue
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO, Any

import psutil

from datavet.errors import Refusal
from datavet.sandbox import launch
from datavet.sandbox.folder import own_files
from datavet.sandbox.limits import MEBIBYTE, ToolLimits

MAX_REPLY_BYTES = 128 * MEBIBYTE
START_SECONDS = 120
WATCH_SECONDS = 0.25
RESTARTED = "The sandbox was restarted, so your variables are gone. Your files remain."

Replies = queue.Queue[dict[str, Any] | None]


@dataclass(frozen=True)
class Outcome:
    output: str
    error: str | None = None
    value: Any = None
    stopped: bool = False
    """The process has ended, so its variables are gone."""


def _link(link: Path, target: Path) -> None:
    """Make `target` appear at `link`. Symbolic links need a privilege on Windows, where a file is copied instead."""
    if sys.platform != "win32":
        link.symlink_to(target)
    elif target.is_dir():
        import _winapi

        _winapi.CreateJunction(str(target), str(link))
    else:
        shutil.copyfile(target, link)


class Sandbox:
    """Runs code in `folder`, where `inputs` appear read-only under their names. It starts on first use."""

    def __init__(
        self,
        folder: Path,
        inputs: Mapping[str, Path],
        limits: ToolLimits,
        *,
        confined: bool = True,
        on_start: Callable[["Sandbox"], None] = lambda _: None,
        deadline: float = float("inf"),
    ) -> None:
        self.folder, self._limits, self._confined = folder.resolve(), limits, confined
        self._inputs = {name: path.resolve() for name, path in inputs.items()}
        self._on_start, self._deadline = on_start, deadline
        self._process: subprocess.Popen[bytes] | None = None
        (self.folder / ".scratch").mkdir(parents=True, exist_ok=True)
        for name, path in self._inputs.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            if not os.path.lexists(self.folder / name):
                _link(self.folder / name, path)

    def run(self, code: str) -> Outcome:
        """Return the outcome of one step of code."""
        return self._request({"code": code}, self._limits.execution.timeout_seconds)

    def call(self, function: str, **arguments: Any) -> Outcome:
        """Return the outcome of a function of `datavet.sandbox.namespace`. Its value is untrusted JSON."""
        return self._request({"function": function, "arguments": arguments}, self._limits.execution.timeout_seconds)

    def prepare(self, function: str, **arguments: Any) -> None:
        """Call a set-up function, and refuse if it fails. It has more time than a step, for its imports."""
        if error := self._request({"function": function, "arguments": arguments}, START_SECONDS, quiet=True).error:
            self.close()
            raise Refusal(f"The sandbox could not load the tables: {error}")

    def close(self) -> None:
        if process := self._process:
            self._process = None
            with suppress(psutil.Error):
                for child in psutil.Process(process.pid).children(recursive=True):
                    child.kill()
            process.kill()
            process.wait()
            with suppress(OSError):
                assert process.stdin
                process.stdin.close()

    def _start(self) -> None:
        paths = list(self._inputs.values())
        policy = launch.policy(self.folder, paths, self._limits, self._confined)
        start = partial(
            subprocess.Popen[bytes],
            launch.command(self.folder, paths, self._confined),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=launch.environment(self.folder),
            cwd=self.folder,
            start_new_session=True,
        )
        self._replies: Replies = queue.Queue(maxsize=4)
        started: Future[subprocess.Popen[bytes]] = Future()
        threading.Thread(target=_start_and_listen, args=[start, started, self._replies], daemon=True).start()
        self._process = started.result()
        if error := self._exchange(policy, START_SECONDS, quiet=True).error:
            self.close()
            if time.monotonic() > self._deadline:
                raise Refusal("Your time is up.")
            raise launch.CannotConfine(error.strip().rstrip("."))
        self._on_start(self)

    def _request(self, request: dict[str, Any], seconds: float, quiet: bool = False) -> Outcome:
        if not self._process:
            self._start()
        outcome = self._exchange(request, seconds, quiet)
        return replace(outcome, error=f"{outcome.error} {RESTARTED}") if outcome.stopped else outcome

    def _exchange(self, request: dict[str, Any], seconds: float, quiet: bool) -> Outcome:
        """Return the outcome of one request, stopping the worker at any limit. A `quiet` one need print nothing."""
        assert self._process
        threading.Thread(target=_send, args=[self._process.stdin, request], daemon=True).start()
        limits, output = self._limits.execution, ""
        started = last_output = last_check = time.monotonic()
        seconds = min(seconds, self._deadline - started)
        silence = None if quiet else limits.progress_timeout_seconds
        while True:
            try:
                reply = self._replies.get(timeout=WATCH_SECONDS)
            except queue.Empty:
                reply = {}
            now = time.monotonic()
            if reply is None:
                return self._stop(output, "The Python process ended, perhaps for lack of memory.")
            if "output" in reply:
                output, last_output = (output + str(reply["output"]))[: limits.max_output_chars], now
            finished = "error" in reply
            if finished or now - last_check >= WATCH_SECONDS:
                last_check = now
                if excess := self._exceeded_limit():
                    return self._stop(output, excess)
            if finished:
                return self._outcome_from(output, reply)
            if now - started > seconds:
                return self._stop(output, f"The code was stopped at the time limit of {max(seconds, 0):.3g} s.")
            if silence and now - last_output > silence:
                return self._stop(output, f"The code was stopped after {silence:g} s without output.")

    def _outcome_from(self, output: str, reply: dict[str, Any]) -> Outcome:
        if isinstance(total := reply.get("chars"), int) and total > len(output):
            output += f"\n[{total - len(output):,} more characters were printed and cut.]"
        error = None if reply["error"] is None else _printable(str(reply["error"]))[:5_000]
        if error and "MemoryError" in error:
            error += f"\nThe memory limit is {self._limits.execution.max_memory_mb:,} MB."
        if error and "File too large" in error:
            error += f"\nA file may have {self._limits.file_operations.max_write_bytes:,} bytes."
        return Outcome(_printable(output), error, reply.get("value"))

    def _exceeded_limit(self) -> str | None:
        """Return a message if the worker is over a limit that the system does not enforce, or else None.

        Those limits are on shared memory, and on the size of all its files together.
        """
        assert self._process
        megabytes, most_bytes = self._limits.execution.max_memory_mb, self._limits.file_operations.max_folder_bytes
        with suppress(psutil.Error):
            if psutil.Process(self._process.pid).memory_info().rss > (megabytes + 300) * MEBIBYTE:
                return f"The code was stopped at the memory limit of {megabytes:,} MB."
        if sum(max(size, 4_096) for size in own_files(self.folder).values()) > most_bytes:
            return f"The code was stopped, because your files exceed {most_bytes:,} bytes. Delete some."
        return None

    def _stop(self, output: str, reason: str) -> Outcome:
        self.close()
        return Outcome(_printable(output), reason, stopped=True)


def _printable(text: str) -> str:
    """Return the text without lone surrogates, which could not be saved."""
    return text.encode(errors="replace").decode()


def _send(stream: IO[bytes], request: dict[str, Any]) -> None:
    with suppress(OSError, ValueError):
        stream.write(json.dumps(request).encode() + b"\n")
        stream.flush()


def _start_and_listen(
    start: Callable[[], "subprocess.Popen[bytes]"], started: "Future[subprocess.Popen[bytes]]", replies: Replies
) -> None:
    """Start the worker and forward its replies, in one thread: on Linux it dies with the thread that started it."""
    try:
        started.set_result(start())
    except Exception as error:
        started.set_exception(error)
    else:
        _forward_replies(started.result(), replies)


def _forward_replies(process: "subprocess.Popen[bytes]", replies: Replies) -> None:
    """Queue the worker's replies. Anything but a JSON object on a line of bounded length counts as its end."""
    assert process.stdout
    with process.stdout as stream:
        while True:
            try:
                reply = json.loads(stream.readline(MAX_REPLY_BYTES), parse_constant=str)
            except (ValueError, RecursionError):
                reply = None
            while process.returncode is None:
                with suppress(queue.Full):
                    replies.put(reply if isinstance(reply, dict) else None, timeout=1)
                    break
            if not isinstance(reply, dict):
                return
