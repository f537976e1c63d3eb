"""A child process for the libraries that are slow to import.

Great Expectations takes seconds, and scikit-learn nearly one. In another process that overlaps with the rest of a run.
A thread would hold up every query, through Python's lock. No call depends on an earlier one.
"""

import atexit
import gc
import itertools
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Generic, ParamSpec, TypeVar, cast

from datavet.system.cached import cached_property
from datavet.system.threads import Context

P = ParamSpec("P")
T = TypeVar("T")
Load = Callable[[], object]
START = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_starting = threading.Lock()


@dataclass(frozen=True)
class SlowLibrary:
    """A library whose work is done in the worker, unless this process has imported `module` anyway."""

    module: str
    load: Load
    """It imports the library in the worker."""
    running_here: Context = nullcontext
    """The context of a call that is made in this process."""

    @property
    def _is_for_the_worker(self) -> bool:
        # A program that is frozen, or that embeds Python, would start itself.
        is_python = Path(sys.executable or "").name.lower().startswith("python") and not getattr(sys, "frozen", False)
        return is_python and self.module not in sys.modules

    def warm_up(self) -> None:
        """Have the worker begin to import it, and do not wait."""
        if self._is_for_the_worker:
            with suppress(Exception), _worker() as worker:
                worker.send(self.load, None)

    def call(self, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Return the function's result. Whatever fails in the worker is done again here, where its error can be seen.

        The worker imports the function's module, which should therefore import little.
        """
        if self._is_for_the_worker:
            with suppress(Exception), _worker() as worker:
                return cast(T, worker.reply_to(worker.send(self.load, partial(function, *args, **kwargs))))
        with self.running_here():
            return function(*args, **kwargs)


class Sealed(Generic[T]):
    """A value that is unpickled only where it is used, such as a fitted model that the worker returns and gets back."""

    def __init__(self, value: T) -> None:
        self.value = value

    @cached_property
    def value(self) -> T:
        return cast(T, pickle.loads(self._pickled))

    @cached_property
    def _pickled(self) -> bytes:
        return pickle.dumps(self.value, pickle.HIGHEST_PROTOCOL)

    def __getstate__(self) -> dict[str, bytes]:
        return {"_pickled": self._pickled}


class Worker:
    """The child process. Several threads may wait for it at once, and it works on their calls side by side."""

    def __init__(self) -> None:
        from datavet.system.processes import detached

        python = Path(sys.executable)
        self.process = subprocess.Popen(
            [python, "-P", "-c", START, *_import_path()],
            # It outlives the user's stay in a folder, which may then be deleted.
            cwd=python.anchor,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | ONE_THREAD,
            **detached(),
        )
        self._numbers, self._writing, self._turn = itertools.count(), threading.Lock(), threading.Condition()
        self._replies: dict[int, Any] = {}
        self._is_being_read = False

    def send(self, load: Load, call: object) -> int:
        """Return the request's number."""
        assert self.process.stdin
        request = pickle.dumps((number := next(self._numbers), load, call), pickle.HIGHEST_PROTOCOL)
        with self._writing:
            self.process.stdin.write(request)
            self.process.stdin.flush()
        return number

    def reply_to(self, number: int) -> Any:
        """Wait for it. The threads that wait take turns to read, since a thread of its own would forbid a fork."""
        assert self.process.stdout
        while True:
            with self._turn:
                self._turn.wait_for(lambda: number in self._replies or not self._is_being_read)
                if number in self._replies:
                    return self._replies.pop(number)
                self._is_being_read = True
            try:
                self._replies.update(pickle.load(self.process.stdout))
            finally:
                with self._turn:
                    self._is_being_read = False
                    self._turn.notify_all()

    def end(self) -> None:
        with suppress(OSError), self.process:
            self.process.kill()

    def leave(self) -> None:
        """Let go of it in a fork, whose copy of a pipe would keep it alive. Nothing is flushed."""
        for pipe in (self.process.stdin, self.process.stdout):
            cast(Any, pipe).raw.close()
        self.process.returncode = 0


def _import_path() -> list[str]:
    """This process's, without the working folder, where a `random.py` would take the standard module's place."""
    folders, own = [str(folder) for folder in sys.path if Path(folder).is_absolute()], str(Path(__file__).parents[2])
    return folders if own in folders else [own, *folders]


_workers: dict[int, Worker] = {}
"""By the id of the process that started it, which a fork does not share."""


@contextmanager
def _worker() -> Iterator[Worker]:
    """Yield the worker, or a new one if it has ended. After an error or an interrupt, its pipes cannot be trusted."""
    worker = None
    try:
        with _starting:
            if (worker := _workers.get(os.getpid())) is None or worker.process.poll() is not None:
                _end()
                worker = _workers[os.getpid()] = Worker()
        yield worker
    except BaseException:
        if worker:
            worker.end()
        raise


@atexit.register
def _end() -> None:
    if worker := _workers.pop(os.getpid(), None):
        worker.end()


def _leave_the_parents() -> None:
    global _starting
    _starting = threading.Lock()
    while _workers:
        _workers.popitem()[1].leave()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_leave_the_parents)


def serve() -> None:
    """Answer requests until the parent is gone. An error ends the worker."""
    replies, writing, loaded = os.fdopen(os.dup(sys.stdout.fileno()), "wb"), threading.Lock(), set[Load]()
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    def answer(number: int, call: Callable[[], object]) -> None:
        try:
            reply = pickle.dumps({number: call()}, pickle.HIGHEST_PROTOCOL)
            with writing:
                replies.write(reply)
                replies.flush()
        except BaseException:
            os._exit(1)

    try:
        while True:
            number, load, call = pickle.load(sys.stdin.buffer)
            if load not in loaded:
                # An import makes millions of objects that all stay alive.
                gc.disable()
                load()
                loaded.add(load)
                gc.freeze()
                gc.enable()
            if call:
                threading.Thread(target=answer, args=(number, call)).start()
    finally:
        os._exit(0)
