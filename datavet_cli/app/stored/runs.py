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
from filelock import BaseFileLock, FileLock

from datavet.approval import Decision, Question
from datavet.readiness.choices.file import read_choices
from datavet.readiness.choices.records import Choices
from datavet.readiness.planning.review import Draft
from datavet.records import Record
from datavet.settings import settings
from datavet.storage.claims import release_claim
from datavet.storage.files import read_json, replacing, write_json
from datavet.storage.journal import Journal, code_hash
from datavet.stored.ledgers import give_visitor_ledgers
from datavet.system.processes import detached, live_process
from datavet.text.fields import Text
from datavet.text.translation import language
from datavet_cli.app.preferences import Preferences, write_config

CHOICES = "choices.yaml"


class Failure(Record):
    """Why a run failed."""

    message: Text
    offer: str | None = None
    """The key of an offer that may mend it."""


class StudyRecord(Record):
    """What a new process needs to take up a study that waits."""

    id: str
    """Of its flow run."""
    typed_keys: tuple[str, ...] = ()
    """The names of the keys that the visitor typed, and never their values."""


@dataclass(frozen=True)
class PageRun:
    """One run of a flow, in a process of its own that outlives the page. A study that waits needs no process."""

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

    def lock(self) -> BaseFileLock:
        """Return the lock under which the run's process is started or gives up its place."""
        return _lock_of(self.folder.parent)

    @property
    def process(self) -> psutil.Process | None:
        """A process that is only just starting has no command line yet, so its start time identifies it too."""
        with suppress(OSError, ValueError):
            path = self.folder / "pid"
            return live_process(int(path.read_text()), started=path.stat().st_mtime, arguments=[str(self.folder)])
        return None

    def forget_process(self) -> None:
        (self.folder / "pid").unlink(missing_ok=True)

    def launch(self, keys: Mapping[str, str], **request: Any) -> None:
        """Start a process for the run. The keys reach it through a pipe."""
        inherited = {**{name: value for name, value in dotenv_values(".env").items() if value}, **os.environ}
        home, visitor = settings().home.expanduser().resolve(), self.folder.parents[1]
        environment = inherited | {
            "DATAVET_HOME": str(home),
            "DATAVET_CACHE": str(visitor / "cache"),
            "DATAVET_HISTORY": str(visitor / "history"),
            "DATAVET_LEDGERS": str(give_visitor_ledgers(visitor, home / "ledgers")),
            "DATAVET_MODEL": "",
        }
        with (self.folder / "errors.log").open("ab") as log:
            child = subprocess.Popen(
                [sys.executable, "-P", "-m", "datavet_cli.app.runner", str(self.folder)],
                cwd=self.folder,
                env=environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=log,
                **detached(),
            )
        with replacing(self.folder / "pid") as draft:
            draft.write_text(str(child.pid))
        assert child.stdin
        with child.stdin as pipe:
            pipe.write(json.dumps({"keys": dict(keys), "language": language(), **request}).encode())

    @property
    def study(self) -> StudyRecord | None:
        path = self.folder / "study.json"
        return StudyRecord.model_validate(read_json(path)) if path.exists() else None

    def keep_study(self, record: StudyRecord) -> None:
        write_json(self.folder / "study.json", record.model_dump())

    def give_up_study(self) -> None:
        """Delete what would let the study go on, with the proposals that it kept outside the visitor's folder."""
        if study := self.study:
            release_claim(study.id)
            Journal(study.id).discard()
            (self.folder / "study.json").unlink(missing_ok=True)

    @property
    def ending(self) -> dict[str, Any] | None:
        """The flow's `result` or its `error`, under that key. None if the run is still going, or was stopped."""
        path = self.folder / "ending.json"
        return read_json(path, "page ending") if path.exists() else None

    def end(self, **ending: Any) -> None:
        write_json(self.folder / "ending.json", ending, "page ending")

    @property
    def is_running(self) -> bool:
        """Whether it works, or waits for a decision."""
        if self.ending is not None or self._stop_mark.exists():
            return False
        return bool(self.process or (self.study and self.question))

    @property
    def _stop_mark(self) -> Path:
        """It exists once a study was stopped. The run's process is then the one that cancels it."""
        return self.folder / "stopped"

    @property
    def question(self) -> Question | None:
        """The one that the run asked last, unless it has gone on since."""
        events = self.events()
        return Question.model_validate(events[-1]["question"]) if events and "question" in events[-1] else None

    def events(self) -> list[dict[str, Any]]:
        """Return the progress events so far, without a last line that is still being written."""
        path = self.folder / "events.jsonl"
        return [json.loads(line) for line in path.read_text("utf-8").split("\n")[:-1]] if path.exists() else []

    def decision_file(self, round_number: int) -> Path:
        """A study's decision is addressed to its process. If that dies before acting on it, the page asks again."""
        addressee = f"-{process.pid if (process := self.process) else 0}" if self.study else ""
        return self.folder / f"decision-{round_number}{addressee}.json"

    def decide(self, round_number: int, decision: Decision, keys: Mapping[str, str] | None = None) -> None:
        """Answer the run's question. A study whose process is gone gets a new one, with these typed `keys`."""
        with self.lock():
            if self.is_running and not self.process:
                self.launch(keys or {})
            if not self.decision_file(round_number).exists():
                write_json(self.decision_file(round_number), decision.model_dump())

    def stop(self) -> None:
        """End the run. A study is then cancelled on the server too, by a process that waits for the last one to end."""
        with self.lock():
            process, study = self.process, self.study
            if process and not self._stop_mark.exists():
                with suppress(psutil.Error):
                    process.terminate()
            if study and not self.ending:
                self._stop_mark.touch()
                self.give_up_study()
                self.launch({}, cancel=study.id, after=process.pid if process else None)


def _lock_of(root: Path) -> BaseFileLock:
    return FileLock(root / "lock", is_singleton=True)


def runs_in(root: Path) -> list[PageRun]:
    """Return the runs of one tab, the latest first."""
    return [PageRun(path.parent) for path in sorted(root.glob("run-*/parameters.json"), reverse=True)]


def start_run(root: Path, parameters: Mapping[str, Any], choices: Preferences, files: Mapping[str, str]) -> None:
    """Start a flow in a new process, with these `files` in its working folder.

    It is the one that `root` is named after, unless the parameter `flow` names another.
    Nothing starts while a run on the same file is going, so a second click is harmless.
    """
    root.mkdir(parents=True, exist_ok=True)
    with _lock_of(root):
        earlier = [run for run in runs_in(root) if run.parameters.get("file") == parameters.get("file")]
        if any(run.is_running for run in earlier):
            return
        folder = root / f"run-{len(list(root.glob('run-*'))) + 1:05}"
        write_config(folder / "config", choices)
        for name, text in files.items():
            (folder / name).write_text(text, encoding="utf-8")
        given = {name: value for name, value in parameters.items() if name != "about"}
        PageRun(folder).launch(choices.keys, parameters=given)
        write_json(folder / "parameters.json", {**parameters, "number": len(earlier) + 1}, "page parameters")
