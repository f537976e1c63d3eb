"""What the server keeps between calls: the latest runs, and the tables that were last queried."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from pathlib import Path

import pyarrow.parquet as pq

from datavet.answering.context.opening import open_catalog, open_sources
from datavet.answering.masks.view import masked_view
from datavet.db.database import database
from datavet.db.read_only import Catalog, write_catalog
from datavet.db.sql import parquet_source, quoted
from datavet.errors import Refusal
from datavet.meaning.personal import masked_sql
from datavet.python.result import Result, vetting_of
from datavet.storage.blobs import blobs_kept_in
from datavet.storage.scratch import scratch_folder
from datavet_cli.mcp_server.folders import Folders

MOST_RUNS = 8
CLEAN = "data"


@dataclass(frozen=True)
class Run:
    name: str
    result: Result
    personal: set[str]

    @cached_property
    def personal_cells(self) -> set[str]:
        with vetting_of(self.result) as vetting:
            return texts_in(vetting.clean.file.path, self.personal)


def texts_in(table: Path, names: Collection[str]) -> set[str]:
    """Return the texts in these columns of a Parquet file, in lower case."""
    file = pq.ParquetFile(table)
    columns = file.read([name for name in file.schema_arrow.names if name in names]).columns
    cells = (cell for column in columns for cell in column.unique().to_pylist())
    return {cell.strip().casefold() for cell in cells if isinstance(cell, str)}


@dataclass(frozen=True)
class Tables:
    """Tables for SQL, whose personal cells are masked before any query reads them."""

    catalog: Catalog
    unread: dict[str, str]


@dataclass
class Session:
    folders: Folders
    unmask: Sequence[str]
    names: set[str] = field(default_factory=set)
    """The columns and other names that an error may quote as they are."""
    _runs: dict[str, Run] = field(default_factory=dict)
    _numbers: Iterator[int] = field(default_factory=lambda: count(1))
    _open: dict[str, Tables] = field(default_factory=dict)
    _held: ExitStack = field(default_factory=ExitStack)

    def close(self) -> None:
        self._held.close()
        self._runs.clear()

    def keep(self, result: Result, personal: set[str]) -> Run:
        run = Run(f"run{next(self._numbers)}", result, personal)
        self._runs = dict([*self._runs.items(), (run.name, run)][-MOST_RUNS:])
        return run

    def has_run(self, name: str) -> bool:
        return name in self._runs

    def run(self, name: str) -> Run:
        if name not in self._runs:
            kept = ", ".join(self._runs) or "none"
            raise Refusal(f"There is no such run. Call vet. The latest {MOST_RUNS} runs are kept, which are: {kept}.")
        return self._runs[name]

    def tables(self, run: str | None, paths: Sequence[str] | None) -> Tables:
        """Return a run's clean table, or the tables in these files. They stay open until others are asked for."""
        if run and not paths:
            found = self.run(run)
            return self._opened(run, lambda scratch: Tables(self._catalog(_masked_copy(found, scratch), scratch), {}))
        if run or not paths:
            raise Refusal("Give either run or paths.")
        with ExitStack() as held:
            scratch = held.enter_context(scratch_folder())
            with blobs_kept_in(scratch):
                sources = open_sources([self.folders.to_read(path) for path in paths])

                def of_files(own: Path) -> Tables:
                    self._held.enter_context(held.pop_all())
                    view = self._held.enter_context(masked_view("", sources, open_catalog(sources), self.unmask))
                    return Tables(self._catalog(view.catalog, own), dict(view.context_map.unread))

                return self._opened(sources.key, of_files)

    def _opened(self, key: str, open_in: Callable[[Path], Tables]) -> Tables:
        if key not in self._open:
            self._open.clear()
            self._held.close()
            self._open[key] = open_in(self._held.enter_context(scratch_folder()))
        return self._open[key]

    def _catalog(self, file: Path, scratch: Path) -> Catalog:
        (nothing := scratch / "nothing").mkdir()
        catalog = Catalog(file, nothing)
        self._held.callback(catalog.close)
        return catalog


def _masked_copy(run: Run, scratch: Path) -> Path:
    """Return a database with the run's clean table, in which a personal column has only its cells' shapes."""
    with vetting_of(run.result) as vetting:
        contract, source = vetting.contracted.recipe().contract, parquet_source(vetting.clean.file.path)
        derived = set(contract.personal if contract else ()) - vetting.evaluation.masked
    with database() as db:
        names = [name for name, *__ in db.rows(f"DESCRIBE FROM {source}")]
        hidden = run.personal | (derived if run.personal else set())
        columns = (
            f"{masked_sql(quoted(name)) if name in hidden else quoted(name)} AS {quoted(name)}" for name in names
        )
        write_catalog(db, scratch / "masked.duckdb", {CLEAN: f"SELECT {', '.join(columns)} FROM {source}"})
    return scratch / "masked.duckdb"
