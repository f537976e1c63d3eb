"""The journal: the results that a suspended run must find unchanged when it resumes.

A resumed run starts from the top. The cache may not give the hypotheses that a person approved: it may have been
cleared, and an upgrade or an edited prompt changes its keys. So they are kept here until the run ends.

An entry of `once` outlasts an upgrade, so its record is part of the journal's format. An entry of `until_upgrade` is
read only by the code that wrote it, so its record is free to change.
"""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter

from datavet.settings import PACKAGE, private_folder
from datavet.storage.blobs import blobs_in
from datavet.storage.files import read_json, write_json

T = TypeVar("T")


def journal_files() -> list[Path]:
    return sorted(private_folder("waiting").glob("[!.]*.json"))


@cache
def code_hash() -> str:
    """Return a hash of the library's source, which also changes between two commits of one version."""
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(PACKAGE.rglob("*.py")))).hexdigest()


class Journal:
    def __init__(self, run_id: str) -> None:
        self.path = private_folder("waiting") / f"{run_id}.json"
        self.was_saved = self.path.exists()
        self._entries: dict[str, Any] = {}
        self._worked_out: dict[str, Any] = {}
        if self.was_saved:
            stored = read_json(self.path, "journal")
            self._entries = stored["entries"]
            self._worked_out = stored["worked_out"] if stored["code"] == code_hash() else {}

    def once(self, name: str, kind: type[T], compute: Callable[[], T]) -> T:
        """Return the entry `name`, computing it only if the journal does not have it yet."""
        return _kept_in(self._entries, name, kind, compute)

    def until_upgrade(self, name: str, kind: type[T], compute: Callable[[], T]) -> T:
        """As `once`, but the entry is computed again if datavet has changed since, or one of its files is damaged."""
        if name in self._worked_out:
            kept = _kept_in(self._worked_out, name, kind, compute)
            if not all(blob.is_whole() for blob in blobs_in(kept) if blob.path.exists()):
                del self._worked_out[name]
        return _kept_in(self._worked_out, name, kind, compute)

    def get(self, name: str, kind: type[T]) -> T | None:
        return TypeAdapter(kind).validate_python(self._entries[name]) if name in self._entries else None

    def put(self, name: str, kind: type[T], value: T) -> None:
        """Set an entry. It reaches the disk with the next `save`."""
        self._entries[name] = TypeAdapter(kind).dump_python(value, mode="json")

    def save(self) -> None:
        content = {"entries": self._entries, "code": code_hash(), "worked_out": self._worked_out}
        write_json(self.path, content, "journal")

    def discard(self) -> None:
        self.path.unlink(missing_ok=True)


def _kept_in(entries: dict[str, Any], name: str, kind: type[T], compute: Callable[[], T]) -> T:
    adapter = TypeAdapter(kind)
    if name not in entries:
        entries[name] = adapter.dump_python(compute(), mode="json")
    return adapter.validate_python(entries[name])
