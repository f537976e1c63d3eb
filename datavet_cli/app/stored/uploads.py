"""A visitor's uploads. Each has a folder of its own, so that a run keeps the files that it was given."""

import os
import re
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import IO

from datavet.readiness.choices.file import choices_text, read_choices
from datavet.readiness.choices.records import Choices
from datavet_cli.app.stored.fields import Fields
from datavet_cli.app.stored.runs import PageRun, runs_in


@dataclass(frozen=True)
class Upload:
    folder: Path

    @property
    def key(self) -> str:
        return f"{self.folder.parent.name}-{self.folder.name}"

    @property
    def files(self) -> list[Path]:
        return sorted(self.folder.iterdir())

    @property
    def file(self) -> Path:
        return self.files[0]

    @property
    def time(self) -> datetime:
        return datetime.fromtimestamp(self.folder.stat().st_mtime)

    @property
    def fields(self) -> Fields:
        """How to read the file, and what is asked of it."""
        return Fields(self.folder.with_suffix(".json"))

    @property
    def runs(self) -> list[PageRun]:
        """The runs on this file, the latest first."""
        return [run for run in runs_in(self.folder.parent) if run.file and run.file.parent.name == self.folder.name]

    @property
    def choices(self) -> Choices:
        """The user's word on this file, which its next run gets."""
        path = self.folder.with_suffix(".yaml")
        return read_choices(path) if path.exists() else Choices()

    def choose(self, choices: Choices) -> None:
        self.folder.with_suffix(".yaml").write_text(choices_text(choices, (), (), ()), encoding="utf-8")


def uploads_in(root: Path) -> list[Upload]:
    """Return the uploads, the latest first. One may be empty."""
    return [Upload(path) for path in sorted(root.glob("upload-*"), reverse=True) if path.is_dir()]


def save_upload(root: Path, new: Iterable[IO[bytes]], kept: Iterable[Path] = ()) -> Upload:
    """Return a new upload of these files, with those `kept` from an earlier one unless a new one has their name."""
    folder = root / f"upload-{len(uploads_in(root)) + 1:05}"
    folder.mkdir(parents=True)
    for uploaded in new:
        name = re.sub(r'^\.+|[/\\\x00-\x1f:*?"<>|]', "_", uploaded.name)[-100:]
        while (folder / name).exists():
            name = f"_{name}"
        with (folder / name).open("wb") as file:
            shutil.copyfileobj(uploaded, file)
    for path in (earlier for earlier in kept if not (folder / earlier.name).exists()):
        os.link(path, folder / path.name)
    return Upload(folder)
