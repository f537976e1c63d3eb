"""The values of a form, in a file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from datavet.storage.files import read_json, write_json


@dataclass(frozen=True)
class Fields:
    path: Path

    @property
    def values(self) -> dict[str, Any]:
        return read_json(self.path, "page fields") if self.path.exists() else {}

    def get(self, name: str, default: Any = None) -> Any:
        return self.values.get(name, default)

    def set(self, **changes: Any) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        write_json(self.path, self.values | changes, "page fields")
