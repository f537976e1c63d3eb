"""A child process for the libraries that are slow to import.

Great Expectations takes seconds, and scikit-learn nearly one. In another process that overlaps with the rest of a run.
A thread would hold up every query, through Python's lock. The worker keeps nothing from one call to the next.
"""

import atexit
import gc
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from typing import Any, Generic, ParamSpec, TypeVar, cast

from datavet.system.cached import cached_property
from datavet.system.threads import Context

P = ParamSpec("P")
T = TypeVar("T")
START = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_lock = threading.Lock()
_workers: dict[int, "subprocess.Popen[bytes]"] = {}
"""By the id of the process that started it, which a fork does not share."""


class WorkerFailed(Exception):
    pass


@dataclass(frozen=True)
class SlowLibrary:
    """A library whose work is done in the worker, unless this process has imported `module` anyway."""

    module: str
    load: Callable[[], object]
    """It imports the library in the worker."""
    running_here: Context = nullcontext
    """The context of a call that is made in this process."""

    def warm_up(self) -> None:
        """Have the worker begin to import it, and do not wait."""
        if self.module not in sys.modules:
            with suppress(WorkerFailed):
                _exchange(self.load, None)

    def call(self, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Return the function's result. Whatever fails in the worker is done again here, where its error can be seen.

        The worker imports the function's module, which should therefore import little.
        """
        if self.module not in sys.modules:
            with suppress(WorkerFailed):
                return cast(T, _exchange(self.load, (function, args, kwargs)))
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


def _exchange(load: Callable[[], object], call: object) -> Any:
    """Send a request, and return the reply if it has a call."""
    request = pickle.dumps((load, call), pickle.HIGHEST_PROTOCOL)
    with _lock:
        try:
            worker = _running_worker()
            assert worker.stdin
            assert worker.stdout
            worker.stdin.write(request)
            worker.stdin.flush()
            return pickle.load(worker.stdout) if call else None
        except BaseException as error:
            # An interrupted exchange would leave its reply for the next one.
            end_worker()
            if isinstance(error, Exception):
                raise WorkerFailed from error
            raise


def _running_worker() -> "subprocess.Popen[bytes]":
    if (worker := _workers.get(os.getpid())) and worker.poll() is None:
        return worker
    end_worker()
    if getattr(sys, "frozen", False):
        raise FileNotFoundError("A frozen program has no Python to start.")
    from datavet.system.processes import detached

    _workers[os.getpid()] = worker = subprocess.Popen(
        [sys.executable, "-P", "-c", START, *map(str, sys.path)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | ONE_THREAD,
        **detached(),
    )
    return worker


@atexit.register
def end_worker() -> None:
    """End the worker, which may still be importing. The next call starts another."""
    if worker := _workers.pop(os.getpid(), None):
        with suppress(OSError), worker:
            worker.kill()


def serve() -> None:
    """Answer requests until the parent is gone. An error ends the worker."""
    replies, loaded = os.fdopen(os.dup(sys.stdout.fileno()), "wb"), set()
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    try:
        while True:
            load, call = pickle.load(sys.stdin.buffer)
            if load not in loaded:
                # An import makes millions of objects that all stay alive.
                gc.disable()
                loaded.add(load)
                load()
                gc.freeze()
                gc.enable()
            if call:
                function, args, kwargs = call
                replies.write(pickle.dumps(function(*args, **kwargs), pickle.HIGHEST_PROTOCOL))
                replies.flush()
    finally:
        os._exit(0)
