"""Choose a run's folder, and fill it so that it appears whole or not at all."""

import os
import platform
import re
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal

from datavet.errors import InputError
from datavet.storage.blobs import Blob
from datavet.storage.files import json_text, read_json, replacing
from datavet.storage.permissions import restrict
from datavet.storage.scratch import BESIDE_OUTPUT, scratch_folder
from datavet.system.threads import in_threads
from datavet.text.translation import _
from datavet.version import __version__

Status = Literal["completed", "failed", "rejected"]
ARTIFACTS = Path("artifacts")
TRANSCRIPTS = ("_agent.json", "trace.json")
LIBRARIES = (
    "duckdb",
    "great-expectations",
    "langchain-openai",
    "langgraph",
    "pandas",
    "prefect",
    "scikit-learn",
    "statsmodels",
)


def versions() -> dict[str, str]:
    """Return the versions of datavet, Python and the libraries that can affect a result."""
    return {"datavet": __version__, "python": platform.python_version(), **{name: version(name) for name in LIBRARIES}}


def run_stamp(run_id: str) -> str:
    """Return the local time and the end of the run's id, for a folder's name."""
    return f"{datetime.now():%Y%m%d-%H%M%S}-{run_id[-4:]}"


def default_folder(job: str, subject: str, run_id: str) -> Path:
    stem = re.sub(r"[^\w-]+", "-", subject).strip("-")[:40]
    return ARTIFACTS / f"{job}-{stem}-{run_stamp(run_id)}"


def _holds_a_failed_run(folder: Path) -> bool:
    """Whether the folder holds a failed run's files and nothing else, so that a new run may replace them."""
    with suppress(InputError):
        run = read_json(folder / "run.json", "run")
        return run.get("status") == "failed" and {path.name for path in folder.iterdir()} <= {
            "run.json",
            *run.get("files", ()),
        }
    return False


def check_writable(path: Path) -> None:
    parent = next(folder for folder in path.absolute().parents if folder.exists())
    if not parent.is_dir() or not os.access(parent, os.W_OK):
        raise InputError(
            _(
                "Cannot write to {path}: {parent} is not a folder that you may write to. Change --out.",
                path=path,
                parent=parent,
            )
        )


def check_folder(out: Path) -> None:
    """Raise `InputError` unless `out` can be written, and is new, empty or holds only a failed run."""
    if out.exists() and (
        not out.is_dir()
        or (any(not path.name.startswith(BESIDE_OUTPUT) for path in out.iterdir()) and not _holds_a_failed_run(out))
    ):
        raise InputError(
            _("{out} already exists, and results are never overwritten. Name a new --out, or remove it.", out=out)
        )
    check_writable(out / "run.json")


def check_file(out: Path, overwrite: bool, inputs: list[Path]) -> None:
    """Raise `InputError` unless `out` can be written, is no input, and is new or may be overwritten."""
    if out.exists() and (out.is_dir() or any(out.samefile(path) for path in inputs)):
        raise InputError(_("{out} is a folder or an input, and is never overwritten. Name another --out.", out=out))
    if out.exists() and not overwrite:
        raise InputError(_("{out} already exists. Name another --out, or add --overwrite.", out=out))
    check_writable(out)


def check_report(report: Path, inputs: list[Path]) -> None:
    """Raise `InputError` unless a report can be written there. A report replaces an earlier one."""
    if report.suffix.lower() not in (".html", ".htm"):
        raise InputError(_("--report must end in .html, and {name} does not.", name=repr(report.name)))
    check_file(report, True, inputs)


def publish_file(blob: Blob, out: Path, sources: Iterable[object]) -> None:
    """Write one file, which only those can read who can read all the `sources`."""
    out.parent.mkdir(parents=True, exist_ok=True)
    with scratch_folder(out.parent) as scratch:
        blob.copy_to(draft := scratch / out.name)
        restrict(draft, sources, out)
        draft.replace(out)


class RunRecord:
    """The content of `run.json`, gathered as a run goes."""

    def __init__(self, job: str, run_id: str) -> None:
        self._clock = time.monotonic()
        started = datetime.now(UTC).isoformat(timespec="seconds")
        self.content: dict[str, Any] = {"job": job, "id": run_id, "started": started}
        self.sources: list[object] = []
        """The run's inputs. Its files are no more readable than these."""

    def write(self, path: Path, status: Status, files: Iterable[str], **more: Any) -> None:
        """Write the record alone, as that of a run which made these files."""
        ending = {"seconds": round(time.monotonic() - self._clock, 2), "versions": versions(), "files": list(files)}
        content = json_text({"status": status, **self.content, **more, **ending}, "run")
        with replacing(path) as draft:
            draft.touch()
            restrict(draft, self.sources, path)
            draft.write_text(content, encoding="utf-8")

    def publish(self, out: Path, status: Status, files: Mapping[str, Blob], **more: Any) -> None:
        """Write the files and `run.json` to `out`. `run.json` arrives last, so the files that it lists are whole."""
        check_folder(out)
        existed = out.exists()
        out.parent.mkdir(parents=True, exist_ok=True)
        with scratch_folder(out if existed else out.parent) as draft:
            for name in files:
                (draft / name).parent.mkdir(exist_ok=True)
                (draft / name).touch(0o600 if name.endswith(TRANSCRIPTS) else 0o666)
            in_threads(*(partial(blob.copy_to, draft / name) for name, blob in files.items()))
            self.write(draft / "run.json", status, files, **more)
            restrict(draft, self.sources, out)
            if not existed:
                draft.rename(out)
                return
            with suppress(PermissionError):
                out.chmod(out.stat().st_mode & (draft.stat().st_mode | ~0o077))
            for old in out.glob("*.json"):
                old.unlink()
            for name in [*dict.fromkeys(file.partition("/")[0] for file in files), "run.json"]:
                (draft / name).replace(out / name)
