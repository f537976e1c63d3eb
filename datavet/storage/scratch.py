"""Folders for work in progress. One that a killed process left behind is removed by the next run."""

import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

TEMPORARY, BESIDE_OUTPUT = "datavet-", ".partial-"
LOCK = ".in-use"
SETTLING_SECONDS = 2
"""A folder is locked a moment after it is made."""


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """Yield a new folder in `parent`, or among the system's temporary files, which is deleted afterwards."""
    folder, owner = Path(tempfile.mkdtemp(prefix=BESIDE_OUTPUT if parent else TEMPORARY, dir=parent)), os.getpid()
    lock = FileLock(folder / LOCK, thread_local=False)
    try:
        lock.acquire()
        (work := folder / "run").mkdir()
        yield work
    finally:
        # A forked child comes here too, as it exits.
        if os.getpid() == owner:
            lock.release()
            shutil.rmtree(folder, ignore_errors=True)


def remove_abandoned(parent: Path | None = None) -> None:
    """Delete the scratch folders in `parent`, or among the temporary files, that no process holds any more."""
    pattern = f"{BESIDE_OUTPUT}*" if parent else f"{TEMPORARY}*"
    for folder in (parent or Path(tempfile.gettempdir())).glob(pattern):
        with suppress(OSError):
            names = {path.name for path in folder.iterdir()}
            is_ours = LOCK in names and names <= {LOCK, "run"}
            if is_ours and not folder.is_symlink() and time.time() - folder.stat().st_mtime > SETTLING_SECONDS:
                with FileLock(folder / LOCK, timeout=0):
                    shutil.rmtree(folder / "run", ignore_errors=True)
                shutil.rmtree(folder)
