"""The worker's command line, environment and policy on each system."""

import json
import os
import platform
import site
import sys
import sysconfig
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from datavet.sandbox import seccomp
from datavet.sandbox.limits import MEBIBYTE, ToolLimits
from datavet.settings import PACKAGE

SYSTEM_FILES = (
    *("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/etc/ld.so.cache"),
    *("/usr/share/zoneinfo", "/usr/share/fonts", "/etc/localtime", "/dev/urandom"),
)
MACOS_FILES = ("/System/Library", "/System/Volumes/Preboot/Cryptexes", "/private/var/db/timezone")
BOOTSTRAP = (
    "import sys; sys.path += sys.argv[1:]; from datavet.sandbox.worker import main; "
    "sys.path.pop(); del sys.argv[1:]; main()"
)


class CannotConfine(Exception):
    """The sandbox cannot start with its restrictions on this system."""


def _package_folders() -> list[str]:
    """Return the folders of installed packages.

    The rest of `sys.path` is left out, since an editable install puts a whole project on it, `.env` included.
    """
    folders = [*site.getsitepackages(), *(entry for entry in sys.path if entry.endswith("-packages"))]
    return [folder for folder in dict.fromkeys(folders) if Path(folder).is_dir()]


def _interpreter_files() -> list[str]:
    return [sysconfig.get_path("stdlib"), str(Path(sys.base_prefix, "lib")), *_package_folders(), *SYSTEM_FILES]


def command(folder: Path, inputs: Sequence[Path], confined: bool) -> list[str]:
    """Return the command that starts the worker. On Linux the worker confines itself."""
    python = [sys.executable, "-I", "-S", "-B", "-X", "utf8", "-c", BOOTSTRAP, *_package_folders(), str(PACKAGE.parent)]
    if not confined or sys.platform == "linux":
        return python
    if sys.platform == "darwin":
        return ["/usr/bin/sandbox-exec", "-p", macos_profile(folder, inputs), *python]
    raise CannotConfine("code can be confined only on Linux and macOS")


def macos_profile(folder: Path, inputs: Sequence[Path]) -> str:
    """Return the profile for `sandbox-exec`."""

    def beneath(*paths: str | Path) -> str:
        return " ".join(f"(subpath {json.dumps(str(Path(path).resolve()), ensure_ascii=False)})" for path in paths)

    interpreter = (sys.executable, sys.base_prefix)
    ours = (PACKAGE / "sandbox", *PACKAGE.glob("*.py"))
    readable = beneath(*interpreter, *_interpreter_files(), *MACOS_FILES, *ours, *inputs)
    listed = " ".join(
        f"(literal {json.dumps(str(path), ensure_ascii=False)})" for path in ("/", PACKAGE, PACKAGE.parent)
    )
    return f"""(version 1) (deny default)
(allow process-exec {beneath(*interpreter)})
(allow file-read-metadata)
(allow sysctl-read (sysctl-name-prefix "hw.") (sysctl-name-prefix "kern.os") (sysctl-name-prefix "machdep.")
  (sysctl-name "kern.hostname" "kern.version"))
(allow file-read* {readable} {listed})
(allow file-read* file-write* {beneath(folder)} (literal "/dev/null"))"""


def environment(folder: Path) -> dict[str, str]:
    """Return the worker's environment. It inherits only what the interpreter needs to start."""
    needed = {name: os.environ[name] for name in ("LD_LIBRARY_PATH", "SYSTEMROOT") if name in os.environ}
    one_thread = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
    hidden = dict.fromkeys(("HOME", "TMPDIR", "MPLCONFIGDIR"), str(folder / ".scratch"))
    return {**needed, **one_thread, **hidden, "MPLBACKEND": "agg", "JOBLIB_MULTIPROCESSING": "0", "TZ": "UTC"}


def policy(folder: Path, inputs: Sequence[Path], limits: ToolLimits, confined: bool) -> dict[str, Any]:
    """Return the worker's first message: the restrictions and limits that it applies to itself."""
    return {
        "parent": os.getpid(),
        "folder": str(folder),
        "readable": [*_interpreter_files(), *map(str, inputs)],
        "seccomp": _seccomp_program() if confined and sys.platform == "linux" else None,
        "memory_bytes": limits.execution.max_memory_mb * MEBIBYTE,
        "file_bytes": limits.file_operations.max_write_bytes,
        "output_chars": limits.execution.max_output_chars,
    }


@cache
def _seccomp_program() -> str:
    if platform.machine() not in seccomp.ARCHITECTURES or sys.maxsize < 2**32:
        raise CannotConfine(f"there is no system-call filter for {platform.machine()}")
    return seccomp.filter_program(platform.machine()).hex()
