"""The page's runs. They are on disk, so that a reload finds them."""

import io
import json
import os
import subprocess
import sys
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import psutil
from dotenv import dotenv_values
from filelock import FileLock

from datavet.approval import Decision
from datavet.readiness.choices.file import read_choices
from datavet.readiness.choices.records import Choices
from datavet.readiness.planning.review import Draft
from datavet.records import Record
from datavet.settings import settings
from datavet.storage.files import read_json, write_json
from datavet.storage.journal import code_hash
from datavet.stored.ledgers import give_visitor_ledgers
from datavet.system.processes import live_process
from datavet.text.fields import Text
from datavet.text.translation import language
from datavet_cli.app.preferences import Preferences, write_config

CHOICES = "choices.yaml"


class Failure(Record):
    """Why a run failed."""

    message: Text
    offer: str | None = None
    """The key of an offer that may mend it."""


@dataclass(frozen=True)
class PageRun:
    """One run of a flow, in a process of its own."""

    folder: Path

    @property
    def out(self) -> Path:
        return self.folder / "out"

    @property
    def key(self) -> str:
        return f"{self.folder.parent.name}-{self.folder.name}"

    @property
    def number(self) -> int:
        """Its place among the runs on its file."""
        return int(self.parameters["number"])

    @property
    def parameters(self) -> dict[str, Any]:
        """The flow's, the run's `number`, and under `about` what else the page says of the run."""
        return read_json(self.folder / "parameters.json", "page parameters")

    @property
    def file(self) -> Path | None:
        return Path(file) if (file := self.parameters.get("file")) else None

    @property
    def time(self) -> datetime:
        return datetime.fromtimestamp((self.folder / "parameters.json").stat().st_mtime)

    @property
    def result(self) -> dict[str, Any] | None:
        return (self.ending or {}).get("result")

    @property
    def failure(self) -> Failure | None:
        return Failure.model_validate(error) if (error := (self.ending or {}).get("error")) else None

    @property
    def choices(self) -> Choices:
        """Those that a readiness run was given."""
        return read_choices(path) if (path := self.folder / CHOICES).exists() else Choices()

    @property
    def draft(self) -> Draft | None:
        """What a readiness run's model decided. Only the code that wrote it can read it."""
        path = self._draft_file
        return Draft.model_validate_json(path.read_bytes()) if path.exists() else None

    def keep_draft(self, draft: Draft) -> None:
        self._draft_file.write_text(draft.model_dump_json(), encoding="utf-8")

    @property
    def _draft_file(self) -> Path:
        return self.folder / f"draft-{code_hash()[:16]}.json"

    def archive(self) -> bytes:
        """Return the run's folder as a zip file. Unpacked, it is one that `datavet apply` takes."""
        with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            for path in sorted(self.out.rglob("*")):
                archive.write(path, path.relative_to(self.out))
        return content.getvalue()

    @property
    def process(self) -> psutil.Process | None:
        with suppress(OSError, ValueError):
            return live_process(int((self.folder / "pid").read_text()), arguments=[str(self.folder)])
        return None

    @property
    def ending(self) -> dict[str, Any] | None:
        """The flow's `result` or its `error`, under that key. None if the run is still going, or was stopped."""
        path = self.folder / "ending.json"
        return read_json(path, "page ending") if path.exists() else None

    def end(self, **ending: Any) -> None:
        write_json(self.folder / "ending.json", ending, "page ending")

    @property
    def is_running(self) -> bool:
        return self.process is not None and self.ending is None

    def events(self) -> list[dict[str, Any]]:
        """Return the progress events so far, without a last line that is still being written."""
        path = self.folder / "events.jsonl"
        return [json.loads(line) for line in path.read_text("utf-8").split("\n")[:-1]] if path.exists() else []

    def decision_file(self, round_number: int) -> Path:
        return self.folder / f"decision-{round_number}.json"

    def decide(self, round_number: int, decision: Decision) -> None:
        if not self.decision_file(round_number).exists():
            write_json(self.decision_file(round_number), decision.model_dump())

    def stop(self) -> None:
        if process := self.process:
            with suppress(psutil.Error):
                process.terminate()


def runs_in(root: Path) -> list[PageRun]:
    """Return the runs of one tab, the latest first."""
    return [PageRun(path.parent) for path in sorted(root.glob("run-*/parameters.json"), reverse=True)]


def start_run(root: Path, parameters: Mapping[str, Any], choices: Preferences, files: Mapping[str, str]) -> None:
    """Start the flow that `root` is named after in a new process, with these `files` in its working folder.

    Nothing starts while a run on the same file is going, so a second click is harmless.
    """
    root.mkdir(parents=True, exist_ok=True)
    with FileLock(root / "lock"):
        earlier = [run for run in runs_in(root) if run.parameters.get("file") == parameters.get("file")]
        if any(run.is_running for run in earlier):
            return
        folder = root / f"run-{len(list(root.glob('run-*'))) + 1:05}"
        write_config(folder / "config", choices)
        for name, text in files.items():
            (folder / name).write_text(text, encoding="utf-8")
        inherited = {**{name: value for name, value in dotenv_values(".env").items() if value}, **os.environ}
        home = settings().home.expanduser().resolve()
        environment = inherited | {
            "DATAVET_HOME": str(home),
            "DATAVET_CACHE": str(root.parent / "cache"),
            "DATAVET_LEDGERS": str(give_visitor_ledgers(root.parent, home / "ledgers")),
            "DATAVET_MODEL": "",
        }
        request = {
            "flow": root.name,
            "parameters": {name: value for name, value in parameters.items() if name != "about"},
            "keys": choices.keys,
            "language": language(),
        }
        command = [sys.executable, "-P", "-m", "datavet_cli.app.runner", str(folder)]
        child = subprocess.Popen(command, cwd=folder, env=environment, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL)
        assert child.stdin
        with child.stdin as pipe:
            pipe.write(json.dumps(request).encode())
        (folder / "pid").write_text(str(child.pid))
        write_json(folder / "parameters.json", {**parameters, "number": len(earlier) + 1}, "page parameters")
