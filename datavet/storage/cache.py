"""Measure, bound and empty the cache."""

import os
import re
import socket
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from datavet.errors import InputError
from datavet.settings import cache_folder, private_folder, settings
from datavet.storage.journal import journal_files
from datavet.storage.run_owners import Owner, owners, runs_in_progress, this_process, update_owner
from datavet.text.formatting import listed

PARTS = {"results": "task results", "files": "tables, reports and transcripts", "steps": "steps of unfinished agents"}
OUR_NAME = re.compile(r"([a-z-]+-)?[0-9a-f]{64}(\..*)?|[0-9a-f]{32}|\.[0-9a-f]{32}\.partial.*")
"""`DATAVET_CACHE` may name a folder that holds the user's own files too."""
LONGEST_RUN_ELSEWHERE = 2 * 24 * 3600
"""Nothing shows that another machine's process has died, so after these seconds it no longer holds the cache."""


def size_of(part: str) -> tuple[int, int]:
    """Return the number of files and of bytes in one part of the cache."""
    found = _files_of(part)
    return len(found), sum(stat.st_size for stat in found.values())


def _files_of(part: str) -> dict[Path, os.stat_result]:
    """Return the part's files, with those that the page keeps for each visitor."""
    home, found = private_folder(part).parent, dict[Path, os.stat_result]()
    for folder in {cache_folder(part), home / part, *home.glob(f"visitors/*/cache/{part}")}:
        for path in folder.rglob("*"):
            with suppress(FileNotFoundError):
                found |= {path: path.stat()} if OUR_NAME.fullmatch(path.name) and path.is_file() else {}
    return found


def _is_going(owner: Owner) -> bool:
    is_lost = owner.host != socket.gethostname() and time.time() - owner.started > LONGEST_RUN_ELSEWHERE
    return not (owner.is_done or owner.is_gone or is_lost)


def _removable() -> dict[Path, os.stat_result]:
    """Return every file but those that waiting runs need."""
    needed = {name[:64] for owner in owners() if _is_going(owner) for name in owner.waits_with or ()}
    for path in journal_files():
        with suppress(FileNotFoundError):
            needed.update(re.findall("[0-9a-f]{64}", path.read_text("utf-8")))
    return {path: stat for part in PARTS for path, stat in _files_of(part).items() if path.name[:64] not in needed}


def mark_as_used(paths: Iterable[Path]) -> bool:
    """Return whether all these files exist, after putting them last in line for removal."""
    try:
        for path in paths:
            os.utime(path)
    except FileNotFoundError:
        return False
    return True


@contextmanager
def waiting_in_place(run_id: str) -> Iterator[None]:
    """Within this, the run holds only the files used so far, so that a long wait does not lift the cache's limit."""
    started = this_process(run_id).started
    used = [path for part in PARTS for path, found in _files_of(part).items() if found.st_mtime >= started]
    update_owner(run_id, waits_with=[path.name for path in used])
    try:
        yield
    finally:
        update_owner(run_id, waits_with=None)


def trim() -> None:
    """Remove the least recently used files until the rest fit the limit. Those of runs in progress stay."""
    files = _removable()
    excess = sum(file.st_size for file in files.values()) - settings().max_cache_mb * 1e6
    working = (owner.started for owner in owners() if _is_going(owner) and owner.waits_with is None)
    in_use_since = min(working, default=float("inf"))
    for path, found in sorted(files.items(), key=lambda entry: entry[1].st_mtime):
        is_a_leftover = ".partial" in path.name
        if (excess > 0 or is_a_leftover) and found.st_mtime < in_use_since:
            with suppress(OSError):
                path.unlink()
                excess -= found.st_size


def clear() -> int:
    """Return the bytes freed by emptying the cache. The files that waiting runs need are kept."""
    if running := runs_in_progress():
        raise InputError(f"The cache is in use by the run {listed(running)}. Let it end, or cancel it.")
    files = _removable()
    for path in files:
        path.unlink()
    return sum(file.st_size for file in files.values())
