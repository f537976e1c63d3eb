"""What is known about a table's faults, and about a table that lies on a server."""

from datavet.recipes.steps import AnyStep
from datavet.records import Record
from datavet.storage.blobs import Blob
from datavet.tables.databases.catalog import Constraint
from datavet.tables.databases.postgres_tables import Relation

RAW = "raw"
"""The catalog's schema in which each table is as its file has it."""
SAMPLES = "samples"
RAW_SAMPLES = "raw_samples"
"""The schemas of the repaired and the raw samples of tables that are queried in place."""


class Replacements(Record):
    """A column's repairs as a look-up that a server can do."""

    cells: dict[str, str | None]
    """The new value of each cell that changes, both as text."""
    type: str


class Repair(Record):
    """One of readiness's findings about a table: a repair that was made, or an offer that is open."""

    key: str
    column: str | None
    taken: bool
    evidence: str
    action: str = ""
    """What the repair does. It may quote cells, and so may `evidence`."""
    examples: str = ""
    steps: tuple[AnyStep, ...] = ()
    changes: Blob | None = None
    """For a repair that a readiness run made, that run's `changes.parquet`, in place of steps."""
    if_reversed: Replacements | None = None
    """For a table that is queried in place, its column without this repair, or with this offer."""

    @property
    def kind(self) -> str:
        return self.key.partition(":")[0]

    @property
    def columns(self) -> set[str]:
        """Those that it reads or changes. It has none if it is about whole rows."""
        return {*filter(None, [self.column]), *(name for step in self.steps for name in step.inputs())}

    @property
    def wide_key(self) -> str:
        return f"{self.kind}:{self.column}" if self.column else self.kind

    @property
    def description(self) -> str:
        return " ".join(filter(None, [self.evidence, self.action, self.examples]))


class OnServer(Record):
    """Where a PostgreSQL table is. A large one is queried there, and so is a small one that is joined to it."""

    url: str
    """Without the password."""
    relation: Relation
    repaired: dict[str, Replacements | None] = {}
    """For each repaired column, how the server repairs it, or None if it cannot."""


class SnapshotTable(Record):
    """What a snapshot's table does not show of itself."""

    notes: tuple[str, ...] = ()
    server: OnServer | None = None
    rows_in_place: int | None = None
    """How many rows it has, if they stay on the server. The snapshot then holds a sample."""
    run_repairs: tuple[Repair, ...] | None = None
    """For a readiness run's clean table, the repairs that it has."""
    open_keys: tuple[str, ...] = ()
    """The `kind:column` of each finding that such a run left open."""


class Snapshot(Record):
    """A source that is no file, whose tables were written to a DuckDB file: a server, or a readiness run."""

    tables: dict[str, SnapshotTable]
    constraints: tuple[Constraint, ...] = ()
