"""Whether code can be confined on this machine, found out by trying."""

import tempfile
import threading
from functools import cache
from pathlib import Path

from datavet.sandbox.launch import CannotConfine
from datavet.sandbox.limits import ToolLimits
from datavet.sandbox.process import Sandbox
from datavet.settings import settings

ALLOWED = "open('input').read(); open('mine', 'w').close()"
FORBIDDEN = {
    "reading outside": "open('../secret').read()",
    "writing outside": "open('../new', 'w').close()",
    "changing an input": "open('input', 'a').close()",
    "opening a socket": "import socket; socket.socket(type=socket.SOCK_DGRAM).bind(('127.0.0.1', 0))",
    "starting a process": "import os; os.fork() or os._exit(0)",
}
_testing = threading.Lock()


@cache
def confinement_fault(confined: bool = True) -> str | None:
    """Return what is wrong with the sandbox here, or None if it blocks each forbidden action."""
    with tempfile.TemporaryDirectory(prefix="datavet-") as scratch:
        for name in ("secret", "input"):
            Path(scratch, name).write_text(name)
        sandbox = Sandbox(Path(scratch, "own"), {"input": Path(scratch, "input")}, ToolLimits(), confined=confined)
        try:
            if error := sandbox.run(ALLOWED).error:
                return f"it cannot use its own files: {error.splitlines()[-1]}"
            leaks = [name for name, code in FORBIDDEN.items() if "PermissionError" not in str(sandbox.run(code).error)]
            return f"it does not prevent {', '.join(leaks)}" if leaks else None
        except (CannotConfine, OSError) as error:
            return str(error)
        finally:
            sandbox.close()


def why_code_is_off() -> str | None:
    """Return why code tools are off, or None if code may run: confined, or unconfined by the user's choice."""
    if not settings().sandbox:
        return None
    with _testing:
        fault = confinement_fault()
    return fault and (
        f"Code tools are off, because the sandbox does not work here ({fault}). SQL still works. The sandbox needs "
        "Linux 5.13 or later with Landlock, or macOS. DATAVET_SANDBOX=off runs a model's code with your own rights."
    )
