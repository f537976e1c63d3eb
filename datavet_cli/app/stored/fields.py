"""The values of a form, in a file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from datavet.storage.files import read_json, write_json

STORED_LABELS = {
    "date_order": {
        "Day first": "dmy",
        "Dia primeiro": "dmy",
        "Month first": "mdy",
        "Mês primeiro": "mdy",
        "Year first": "ymd",
        "Ano primeiro": "ymd",
    },
    "task": {"Classes": "classification", "A number": "regression", "Um número": "regression"},
}
"""Labels that release 0.1.0 could store in place of their values."""


@dataclass(frozen=True)
class Fields:
    path: Path

    @property
    def values(self) -> dict[str, Any]:
        values = read_json(self.path, "page fields") if self.path.exists() else {}
        for name, labels in STORED_LABELS.items():
            if values.get(name) in labels:
                values[name] = labels[values[name]]
        return values

    def get(self, name: str, default: Any = None) -> Any:
        return self.values.get(name, default)

    def set(self, **changes: Any) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        write_json(self.path, self.values | changes, "page fields")
