"""Where a benchmark run keeps its files."""

from contextlib import suppress
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import Any

from datavet.errors import InputError
from datavet.storage.files import read_json
from datavet.storage.run_folders import ARTIFACTS, check_folder

RUNS = ARTIFACTS / "runs"


def unused_folder(runs: Path) -> Path:
    """Named for the time in UTC."""
    now = f"{datetime.now(UTC):%Y%m%dT%H%M%SZ}"
    return next(folder for n in count(1) if not (folder := runs / (now if n == 1 else f"{now}-{n}")).exists())


def claim_folder(out: Path | None) -> Path:
    """Runs that start in the same second get different folders."""
    check_folder(out or RUNS / ".new")
    while True:
        with suppress(FileExistsError):
            folder = out or unused_folder(RUNS)
            folder.mkdir(parents=True, exist_ok=bool(out))
            return folder


def find_run(run_id: str, runs: Path = RUNS) -> Path:
    for folder in (runs / run_id, Path(run_id)):
        if (folder / "run.json").is_file() and read_json(folder / "run.json").get("job") == "benchmark":
            return folder
    raise InputError(f"There is no benchmark run {run_id!r} in {runs}. Give its id or its folder.")


def task_folder(run: Path, task_id: str, repeat: int = 1) -> Path:
    """The first repeat lies where the kit has it."""
    return run / task_id if repeat == 1 else run / f"repeat_{repeat}" / task_id


def repeats_in(run: Path) -> int:
    return next(number for number in count(1) if not (run / f"repeat_{number + 1}").is_dir())


def read_json_or_empty(path: Path) -> dict[str, Any]:
    """Empty if the file is absent, or another tool's."""
    with suppress(InputError):
        return read_json(path)
    return {}
