"""The journal: the results that a suspended run must find unchanged when it resumes.

A resumed run starts from the top. The cache may not give the hypotheses that a person approved: it may have been
cleared, and an upgrade or an edited prompt changes its keys. So they are kept here until the run ends.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter

from datavet.settings import private_folder
from datavet.storage.files import read_json, write_json

T = TypeVar("T")


def journal_files() -> list[Path]:
    return sorted(private_folder("waiting").glob("[!.]*.json"))


class Journal:
    def __init__(self, run_id: str) -> None:
        self.path = private_folder("waiting") / f"{run_id}.json"
        self._entries: dict[str, Any] = read_json(self.path) if self.path.exists() else {}
        self.was_saved = bool(self._entries)

    def once(self, name: str, kind: type[T], compute: Callable[[], T]) -> T:
        """Return the entry `name`, computing it only if the journal does not have it yet."""
        if name not in self._entries:
            self.put(name, kind, compute())
        return TypeAdapter(kind).validate_python(self._entries[name])

    def get(self, name: str, kind: type[T]) -> T | None:
        return TypeAdapter(kind).validate_python(self._entries[name]) if name in self._entries else None

    def put(self, name: str, kind: type[T], value: T) -> None:
        """Set an entry. It reaches the disk with the next `save`."""
        self._entries[name] = TypeAdapter(kind).dump_python(value, mode="json")

    def save(self) -> None:
        write_json(self.path, self._entries)

    def discard(self) -> None:
        self.path.unlink(missing_ok=True)
