"""Where a benchmark run keeps its files."""

from contextlib import suppress
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import Any

from datavet.errors import InputError
from datavet.storage.files import read_json
from datavet.storage.run_folders import ARTIFACTS, check_folder
from datavet.system.paths import typed_path

RUNS = ARTIFACTS / "runs"


def unused_folder(runs: Path) -> Path:
    """Return a path in `runs` that does not exist yet, named for the time in UTC."""
    now = f"{datetime.now(UTC):%Y%m%dT%H%M%SZ}"
    return next(folder for n in count(1) if not (folder := runs / (now if n == 1 else f"{now}-{n}")).exists())


def new_folder(out: Path | None) -> Path:
    """Return the run's folder, newly created. Runs that start in the same second get different ones."""
    check_folder(out or RUNS / ".new")
    while True:
        with suppress(FileExistsError):
            folder = out or unused_folder(RUNS)
            folder.mkdir(parents=True, exist_ok=bool(out))
            return folder


def find_run(run_id: str, runs: Path = RUNS) -> Path:
    """Return the folder of a benchmark run, given its id or its path."""
    for folder in (runs / run_id, typed_path(run_id)):
        if (folder / "run.json").is_file() and read_json(folder / "run.json").get("job") == "benchmark":
            return folder
    raise InputError(f"There is no benchmark run {run_id!r} in {runs}. Give its id or its folder.")


def flow_runs_of(folder: Path) -> list[str]:
    """Return the ids of the flow runs that have worked in a benchmark's folder, with the latest last."""
    about = read_json_or_empty(folder / "run.json")
    return [*about.get("earlier_ids", ()), about.get("id", "")] if about.get("job") == "benchmark" else []


def folder_begun_by(flow_run_id: str, out: Path | None) -> Path | None:
    """Return the folder in which this flow run worked before it was paused or retried, if it did.

    That is `out`, a scheduled run's folder inside it, or one of the default folders.
    """
    folders = [out, *out.glob("*/")] if out else RUNS.glob("*/")
    return next((folder for folder in folders if flow_run_id in flow_runs_of(folder)), None)


def task_folder(run: Path, task_id: str, repeat: int = 1) -> Path:
    """Return the folder of one attempt. The first repeat is at the top of the run's folder, as in the starter kit."""
    return run / task_id if repeat == 1 else run / f"repeat_{repeat}" / task_id


def repeats_in(run: Path) -> int:
    return next(number for number in count(1) if not (run / f"repeat_{number + 1}").is_dir())


def read_json_or_empty(path: Path) -> dict[str, Any]:
    """Return the content of one of our JSON files, or {} if it is absent or another tool wrote it."""
    with suppress(InputError):
        return read_json(path)
    return {}
