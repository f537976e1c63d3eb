"""Running `datavet.vet` on a table, and reading the folder that it saves."""

import json
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
from cases import Case

import datavet
from datavet.db.names import match_name


class Run:
    """A saved run's folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        verdict, recipe = (
            json.loads((folder / name).read_text(encoding="utf-8")) for name in ("findings.json", "recipe.json")
        )
        self.status: str = verdict["status"]
        self.findings: list[dict[str, Any]] = verdict["findings"]
        self.names: list[str] = list(recipe["columns"])
        """The file's columns, as the run names them."""
        self.headers: dict[str, str] = recipe["headers"]
        """The blank or repeated header behind some of them."""
        self.used: set[str] = set(recipe["required"])
        """Those of them that the features need."""

    def output(self, name: str) -> pd.DataFrame:
        return pd.read_parquet(self.folder / f"{name}.parquet")

    @cached_property
    def clean(self) -> pd.DataFrame:
        """The clean table. A row's index is its position in the file."""
        clean, changes = self.output("clean"), self.output("changes")
        # Further lines of the header have positions below 0.
        dropped = set(changes["row"][changes["column"].isna() & (changes["row"] >= 0)])
        return clean.set_axis([row for row in range(len(clean) + len(dropped)) if row not in dropped])

    def name_of(self, header: str) -> str:
        """The run's name for a header. A column that was not read keeps the header."""
        renamed = (name for name, own in self.headers.items() if own == header)
        return match_name(header, self.names) or next(renamed, header)

    def made_from(self, name: str) -> list[str]:
        """The clean table's columns that hold a column of the file or its parts, such as `pay` and `pay_low`."""

        def origin(column: str) -> str | None:
            sources = [source for source in self.names if f"{column}_".startswith(f"{source}_")]
            return max(sources, key=len, default=None)

        return [column for column in self.clean if origin(column) == name]

    def states(self, kind: str, column: str | None) -> set[str]:
        return {finding["state"] for finding in self.findings if (finding["kind"], finding["column"]) == (kind, column)}


@dataclass
class Runs:
    """The runs of one case. The two usual ones are made when a scorer first asks for them, and then shared."""

    case: Case
    scratch: Path

    @cached_property
    def unasked(self) -> Run:
        return self.of(self.case.table)

    @cached_property
    def accepting_all(self) -> Run:
        return self.of(self.case.table, accept=["all"])

    def of(self, table: Path | pd.DataFrame, accept: Sequence[str] = ()) -> Run:
        """A new run, with the case's target. A frame is read as the CSV file that pandas writes."""
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        path = table if isinstance(table, Path) else self.saved(table)
        case = self.case
        datavet.vet(
            path, case.target, task=case.task, time=case.time, group=case.group, accept=list(accept), out=folder
        )
        return Run(folder)

    def saved(self, table: pd.DataFrame) -> Path:
        path = Path(tempfile.mkdtemp(dir=self.scratch), "table.csv")
        table.to_csv(path, index=False)
        return path
