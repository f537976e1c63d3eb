"""Measure and empty the cache."""

import re
from contextlib import suppress
from pathlib import Path

from datavet.errors import InputError
from datavet.settings import private_folder
from datavet.storage.journal import journal_files
from datavet.storage.run_owners import runs_in_progress
from datavet.text.formatting import listed

PARTS = {"results": "task results", "files": "tables, reports and transcripts", "steps": "steps of unfinished agents"}


def size_of(part: str) -> tuple[int, int]:
    """Return the number of files and of bytes in one part of the cache."""
    sizes = []
    for path in _files_of(part):
        with suppress(FileNotFoundError):
            sizes.append(path.stat().st_size)
    return len(sizes), sum(sizes)


def _files_of(part: str) -> list[Path]:
    return [each for each in private_folder(part).rglob("*") if each.is_file()]


def clear() -> int:
    """Return the bytes freed by emptying the cache. The files that waiting runs need are kept."""
    if running := runs_in_progress():
        raise InputError(f"The cache is in use by the run {listed(running)}. Let it end, or cancel it.")
    needed = {found for path in journal_files() for found in re.findall("[0-9a-f]{64}", path.read_text("utf-8"))}
    freed = 0
    for path in (path for part in PARTS for path in _files_of(part) if path.name[:64] not in needed):
        freed += path.stat().st_size
        path.unlink()
    return freed
