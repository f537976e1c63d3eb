"""Python processes that are forked from a warm one, and so skip the seconds of their imports.

This module asks for them, and `fork_server.py` makes them. It also runs as a script, without site packages, which
stands in for the interpreter when a forked process starts another.
"""

import json
import os
import select
import signal
import socket
import struct
import subprocess
import sys
from contextlib import suppress

NUMBER = struct.Struct("i")


class Forked:
    """A process with the methods of a `Popen`. `arguments` are Python's: a script, or `-m` and a module."""

    def __init__(self, address, arguments, streams, env=None, cwd="."):
        self.args, self.returncode = arguments, None
        self._link = socket.socket(socket.AF_UNIX)
        self._link.connect(address)
        request = {"arguments": arguments, "env": dict(env or os.environ), "cwd": os.path.abspath(cwd)}  # noqa: PTH100
        socket.send_fds(self._link, [b" "], streams)
        self._link.sendall(json.dumps(request).encode() + b"\n")
        self.pid = self._next_number()

    def _next_number(self):
        return NUMBER.unpack(self._link.recv(NUMBER.size, socket.MSG_WAITALL))[0]

    def wait(self, timeout=None):
        if self.returncode is None:
            if not select.select([self._link], [], [], timeout)[0]:
                raise subprocess.TimeoutExpired(self.args, timeout)
            self.returncode = self._next_number()
            self._link.close()
        return self.returncode

    def poll(self):
        with suppress(subprocess.TimeoutExpired):
            self.wait(0)
        return self.returncode

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def stand_in(address, *arguments):
    """Pass this process's streams and signals to a fork, and end as it ends."""
    process = Forked(address, [argument for argument in arguments if argument != "-P"], [0, 1, 2])
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, _: os.kill(process.pid, number))
    if (status := process.wait()) < 0:
        with suppress(OSError):
            signal.signal(-status, signal.SIG_DFL)
        signal.raise_signal(-status)
    sys.exit(status)


if __name__ == "__main__":
    stand_in(*sys.argv[1:])
