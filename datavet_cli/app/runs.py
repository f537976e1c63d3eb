"""The page's runs. They are on disk, so that a reload finds them."""

import json
import os
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil
from dotenv import dotenv_values
from filelock import FileLock

from datavet.approval import Decision
from datavet.settings import settings
from datavet.storage.files import read_json, write_json
from datavet.system.processes import live_process
from datavet_cli.app.choices import Choices, write_config


@dataclass(frozen=True)
class PageRun:
    """One run of a flow, in a process of its own."""

    folder: Path

    @property
    def out(self) -> Path:
        return self.folder / "out"

    @property
    def process(self) -> psutil.Process | None:
        with suppress(OSError, ValueError):
            return live_process(int((self.folder / "pid").read_text()), arguments=[str(self.folder)])
        return None

    @property
    def ending(self) -> dict[str, Any] | None:
        """The flow's `result` or its `error`, under that key. None if the run is still going, or was stopped."""
        return read_json(self.folder / "ending.json") if (self.folder / "ending.json").exists() else None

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


def latest_run(visitor: Path, flow: str) -> PageRun | None:
    folder = max((visitor / flow).glob("run-*"), default=None)
    return PageRun(folder) if folder else None


def start_run(visitor: Path, flow: str, parameters: Mapping[str, Any], choices: Choices) -> None:
    """Start the flow in a new process, unless the visitor has one running. A second click is thus harmless."""
    (visitor / flow).mkdir(parents=True, exist_ok=True)
    with FileLock(visitor / flow / "lock"):
        if (last := latest_run(visitor, flow)) and last.is_running:
            return
        folder = visitor / flow / f"run-{len(list((visitor / flow).glob('run-*'))) + 1:05}"
        write_config(folder / "config", choices)
        write_json(folder / "parameters.json", parameters)
        inherited = {**{name: value for name, value in dotenv_values(".env").items() if value}, **os.environ}
        environment = inherited | {"DATAVET_HOME": str(settings().home.expanduser().resolve()), "DATAVET_MODEL": ""}
        request = {
            "flow": flow,
            "parameters": {**parameters, "out": "out", "max_cost": choices.max_cost},
            "keys": choices.keys,
        }
        command = [sys.executable, "-P", "-m", "datavet_cli.app.runner", str(folder)]
        child = subprocess.Popen(command, cwd=folder, env=environment, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL)
        assert child.stdin
        with child.stdin as pipe:
            pipe.write(json.dumps(request).encode())
        (folder / "pid").write_text(str(child.pid))
