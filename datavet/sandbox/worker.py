"""The process in which a model's code runs. It reads requests and writes replies as lines of JSON."""

import ast
import io
import json
import linecache
import os
import sys
import threading
import time
import traceback
from typing import IO, Any

from datavet.sandbox import confinement, namespace

STEP_FILE_PREFIX = "<step"


class _Output(io.TextIOBase):
    """Sends what is printed as it comes, so that it survives a time-out. Past the limit it only counts."""

    def __init__(self, replies: IO[bytes], most_chars: int) -> None:
        self._replies, self._most_chars, self._lock = replies, most_chars, threading.RLock()
        self._sent_at = 0.0
        self.chars = 0

    def send(self, **message: Any) -> None:
        line = json.dumps(message).encode() + b"\n"
        with self._lock:
            self._replies.write(line)
            self._replies.flush()
            self._sent_at = time.monotonic()

    def reconfigure(self, **_: object) -> None:
        """Scripts often ask for UTF-8, which this is."""

    def write(self, text: str) -> int:
        kept = text[: max(0, self._most_chars - self.chars)]
        self.chars += len(text)
        if kept or time.monotonic() - self._sent_at > 0.1:
            self.send(output=kept)
        return len(text)


def _run_code(code: str, name: str, variables: dict[str, Any]) -> None:
    """Run one step of code. As in a notebook, the value of a last expression is printed."""
    linecache.cache[name] = (len(code), None, code.splitlines(keepends=True), name)
    tree = ast.parse(code, name)
    last = tree.body[-1] if tree.body else None
    if isinstance(last, ast.Expr):
        tree.body.pop()
    exec(compile(tree, name, "exec"), variables)
    if isinstance(last, ast.Expr):
        value = eval(compile(ast.Expression(last.value), name, "eval"), variables)
        if value is not None:
            print(repr(value))


def _format_error(error: BaseException) -> str:
    """Return a traceback of only the model's own lines. A library's frames would cost tokens and not help."""
    frames = [
        frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename.startswith(STEP_FILE_PREFIX)
    ]
    lines = [f"Line {frame.lineno} of {frame.filename}: {frame.line}\n" for frame in frames[-4:]]
    return "".join([*lines, *traceback.format_exception_only(error)]).strip()[:4_000]


def _poll_parent(parent: int) -> None:
    """End this process once its parent is gone, for systems that cannot signal that."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


def main() -> None:
    """Apply the policy on the first line of input, and then answer each further line as a request."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nothing = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(nothing, descriptor)
    policy = json.loads(requests.readline())
    output = _Output(replies, policy["output_chars"])
    try:
        if sys.platform == "linux":
            confinement.die_with_parent()
        confinement.limit_resources(policy["memory_bytes"], policy["file_bytes"])
        if policy["seccomp"]:
            confinement.confine_on_linux(policy["readable"], policy["folder"], bytes.fromhex(policy["seccomp"]))
    except Exception as error:
        output.send(error=f"{type(error).__name__}: {error}")
        return
    # On Windows the parent is a virtual environment's launcher. The worker ends there when its input does.
    if sys.platform != "win32":
        threading.Thread(target=_poll_parent, args=[policy["parent"]], daemon=True).start()
    sys.stdout = sys.stderr = output
    variables: dict[str, Any] = {"__name__": "__main__"}
    output.send(error=None)
    for number, line in enumerate(requests):
        request, output.chars, value = json.loads(line), 0, None
        try:
            if "code" in request:
                _run_code(request["code"], f"{STEP_FILE_PREFIX} {number}>", variables)
            else:
                value = getattr(namespace, request["function"])(variables, **request["arguments"])
            output.send(error=None, value=value, chars=output.chars)
        except BaseException as error:
            output.send(error=_format_error(error), chars=output.chars)
        sys.stdout = sys.stderr = output
