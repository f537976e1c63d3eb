"""What the built-in tools work on during one invocation: the tables, a folder, and the sandbox."""

import math
import time
import uuid
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Self

from datavet.agents.agent import Agent
from datavet.agents.definitions.skills import skill_files
from datavet.db.read_only import Catalog, Rows
from datavet.errors import Refusal
from datavet.sandbox.process import Outcome, Sandbox
from datavet.storage.scratch import scratch_folder

MAX_OBSERVATION_CHARS = 51_000
CATALOG = ".inputs/catalog.duckdb"
ADDED = ".inputs/added"
SKILLS = ".inputs/skills"


class Workspace:
    """Opens the catalog and the sandbox when a tool first needs them.

    `catalog_file` returns the catalog's path. It is passed a scratch folder, in which it may write the file.
    """

    def __init__(
        self,
        agent: Agent,
        catalog_file: Callable[[Path], Path],
        inputs: Mapping[str, Path] | None = None,
        deadline: float = math.inf,
    ) -> None:
        self.agent = agent
        self.deadline = min(deadline, time.monotonic() + agent.model.max_seconds)
        self._make_catalog_file, self._inputs = catalog_file, dict(inputs or {})
        self.observation_chars = MAX_OBSERVATION_CHARS
        self._cleanup = ExitStack()
        self._scratch = self._cleanup.enter_context(scratch_folder())
        self.folder, self._added_folder = self._scratch / "own", self._scratch / "added"
        self.folder.mkdir()
        self._added_folder.mkdir()
        self._added: dict[str, Path] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    @property
    def query_seconds(self) -> float:
        """Return the time that one query may take."""
        return min(self.agent.limits.execution.timeout_seconds, self.deadline - time.monotonic())

    @cached_property
    def _catalog_file(self) -> Path:
        return self._make_catalog_file(self._scratch)

    @cached_property
    def catalog(self) -> Catalog:
        catalog = Catalog(self._catalog_file, self._added_folder)
        self._cleanup.callback(catalog.close)
        return catalog

    @cached_property
    def sandbox(self) -> Sandbox:
        skills = {
            f"{SKILLS}/{skill.name}/{name}": path
            for skill in self.agent.skills
            for name, path in skill_files(skill.name).items()
        }
        sandbox = Sandbox(
            self.folder,
            {**self._inputs, **skills, CATALOG: self._catalog_file, ADDED: self._added_folder},
            self.agent.limits,
            confined=self.agent.confined,
            on_start=self._load_tables,
            deadline=self.deadline,
        )
        self._cleanup.callback(sandbox.close)
        return sandbox

    def _load_tables(self, sandbox: Sandbox) -> None:
        memory_mb = self.agent.limits.execution.max_memory_mb
        sandbox.prepare("open_tables", catalog=str(self._catalog_file), memory_mb=memory_mb)
        for name, file in self._added.items():
            sandbox.prepare("add_table", name=name, file=f"{ADDED}/{file.name}")

    def add_table(self, name: str, write_parquet: Callable[[Path], None]) -> None:
        """Add a table, which both SQL and code can then read."""
        file = self._added_folder / f"{uuid.uuid4().hex}.parquet"
        write_parquet(file)
        self.catalog.add(name, file)
        self._added[name] = file
        if "sandbox" in vars(self):
            self.sandbox.prepare("add_table", name=name, file=f"{ADDED}/{file.name}")

    def query(self, sql: str, most_rows: int) -> Rows:
        return self.catalog.query(sql, most_rows, self.query_seconds)


def observed(outcome: Outcome) -> str:
    """Return what the model's code printed, or refuse with its error.

    The error comes before the output, since a long observation is cut at its end.
    """
    if outcome.error:
        raise Refusal(outcome.error + (f"\nPrinted before that:\n{outcome.output}" if outcome.output else ""))
    return outcome.output.rstrip() or "Done. Nothing was printed."
