"""A visitor's uploads. Each has a folder of its own, so that a run keeps the files that it was given."""

import os
import re
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import IO

from datavet.errors import InputError
from datavet.readiness.choices.file import choices_text, read_choices
from datavet.readiness.choices.records import Choices
from datavet.text.translation import _
from datavet_cli.app.stored.fields import Fields
from datavet_cli.app.stored.runs import PageRun, runs_in

STEM_BYTES = 180
"""A file's name may have 255 bytes, and those of its downloads add to it."""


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
    def related(self) -> Path:
        """The root of the uploads of its related tables."""
        return self.folder.with_name(f"related-to-{self.folder.name}")

    def form(self, name: str) -> Fields:
        """The values of another form about the file."""
        return Fields(self.folder.with_suffix(f".{name}.json"))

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
    """Return a new upload of these files, and of those `kept` from an earlier one. Raises `InputError` if it fails."""
    folder = root / f"upload-{len(uploads_in(root)) + 1:05}"
    folder.mkdir(parents=True)
    try:
        for path in kept:
            os.link(path, folder / path.name)
        for uploaded in new:
            _save(uploaded, folder)
    except OSError as error:
        shutil.rmtree(folder, ignore_errors=True)
        raise InputError(_("The upload could not be saved: {reason}.", reason=error.strerror)) from None
    return Upload(folder)


def _save(uploaded: IO[bytes], folder: Path) -> None:
    """Write the file under its name, numbered if another file has that. The same file is not written twice."""
    stem, suffix = _name_parts(uploaded.name)
    content, path, number = uploaded.read(), folder / f"{stem}{suffix}", 1
    while path.exists():
        if path.stat().st_size == len(content) and path.read_bytes() == content:
            return
        number += 1
        path = folder / f"{stem}_{number}{suffix}"
    path.write_bytes(content)


def _name_parts(name: str) -> tuple[str, str]:
    """Return a stem that any file system takes, and the ending, such as `.csv.gz`."""
    name = re.sub(r'^\.+|[/\\\x00-\x1f:*?"<>|]', "_", name)
    stem = re.sub(r"(\.[A-Za-z0-9]{1,8}){1,2}$", "", name)
    return stem.encode(errors="replace")[:STEM_BYTES].decode(errors="ignore") or "_", name[len(stem) :]
