"""Running the installed commands.

Each gets a process of its own, since a command changes its environment, handles signals and leaves threads. On Linux
that process is a fork of one that has done the imports. With `cold=True` it starts from nothing, as a user's does.
"""

import atexit
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path

from tests.support.forks import Forked


def until(condition, seconds=120, longest_pause=0.3):
    """Return the condition's first true result."""
    started = time.monotonic()
    while not (found := condition()):
        waited = time.monotonic() - started
        assert waited < seconds, "It did not happen in time."
        time.sleep(min(0.05 + waited / 10, longest_pause))
    return found


def installed(program):
    return str(Path(sys.executable).with_name(program))


@cache
def fork_server():
    """Return its address. It ends when this process does."""
    # Not among pytest's folders, whose names may be too long for a socket.
    folder = tempfile.mkdtemp(prefix="forks-")
    address = str(Path(folder, "socket"))
    with socket.create_server(address, family=socket.AF_UNIX) as listener:
        server = subprocess.Popen(
            [sys.executable, "-P", Path(__file__).with_name("fork_server.py"), address, str(listener.fileno())],
            stdin=subprocess.PIPE,
            pass_fds=[listener.fileno()],
            stdout=subprocess.DEVNULL,
            cwd=folder,
            start_new_session=True,
        )
    atexit.register(shutil.rmtree, folder)
    atexit.register(server.communicate)
    return address


def started(program, arguments, streams, cold=False, **more):
    """Return a process of the program. `streams` are its input, its output and its errors."""
    command = [installed(program), *map(str, arguments)]
    if cold or sys.platform != "linux":
        return subprocess.Popen(command, stdin=streams[0], stdout=streams[1], stderr=streams[2], **more)
    return Forked(fork_server(), command, [stream.fileno() for stream in streams], **more)


def datavet(*arguments, program="datavet", timeout=300, **more):
    """Return the ended command, with its `returncode`, `stdout` and `stderr`."""
    with Path(os.devnull).open() as nothing, tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        process = started(program, arguments, [nothing, out, err], **more)
        try:
            process.wait(timeout)
        finally:
            process.kill()
        out.seek(0)
        err.seek(0)
        return subprocess.CompletedProcess(process.args, process.returncode, out.read(), err.read())


def dabench(*arguments, **more):
    return datavet(*arguments, program="dabench", **more)


class Running:
    """A command in the background, whose messages go to a file."""

    def __init__(self, *arguments, stdin=None, program="datavet", **more):
        self._log = Path(f"{time.monotonic_ns()}.log").resolve()
        with Path(os.devnull).open() as nothing, self._log.open("w") as log:
            self.process = started(program, arguments, [stdin or nothing, log, log], **more)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        try:
            self.process.wait(30)
        except subprocess.TimeoutExpired:
            self.process.kill()
        print(self.text)

    @property
    def text(self):
        return self._log.read_text()

    def says(self, text, times=1):
        until(lambda: self.text.count(text) >= times or self.process.poll() is not None, longest_pause=0.02)
        assert self.text.count(text) >= times
        return self.text

    def waiting_id(self, times=1):
        return self.says(" is waiting.", times).partition(" is waiting.")[0].split()[-1]
