"""The catalog with repairs: a table's plain name has the proven ones, and `raw.NAME` is as the file has it."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from datavet.answering.context.context_map import ContextMap, Join, TableInfo
from datavet.answering.context.families import create_member_views
from datavet.answering.context.reading_options import NO_OPTIONS
from datavet.answering.context.repairs.carrying_over import with_carried_repairs
from datavet.answering.context.repairs.finding import column_types, find_repairs, repaired_query
from datavet.answering.context.repairs.join_keys import with_joins_kept
from datavet.answering.context.repairs.on_server import checked_on_server, with_replacements
from datavet.answering.context.repairs.readiness_runs import with_cells_put_back
from datavet.answering.context.repairs.records import RAW, RAW_SAMPLES, SAMPLES, Repair, SnapshotTable
from datavet.answering.context.sources import Sources
from datavet.answering.context.summaries import describe_table
from datavet.db.database import Database, database
from datavet.db.sql import literal, quoted
from datavet.skipped_parts import SkippedParts
from datavet.storage.blobs import store
from datavet.system.progress import advance
from datavet.text.translation import _
from datavet.values.conventions import Conventions

IN_PLACE = (
    "It is large, and is queried on its PostgreSQL server, by SQL and not from Python. Its row count is an "
    "estimate, and the values shown are a sample's."
)
STAYS_ON_THE_SERVER = (
    "{name} is large and stays on its PostgreSQL server, so only a SELECT in `query` or `answer` can read it."
)
NOT_A_SNAPSHOT = SnapshotTable()


def with_repairs(context: ContextMap, sources: Sources) -> ContextMap:
    """Return the map of a copy of the catalog, whose tables are repaired."""
    tables: list[TableInfo] = []
    unchecked: list[str] = []

    def write(path: Path) -> None:
        shutil.copyfile(context.catalog.path, path)
        with database() as db:
            db.run(f"ATTACH {literal(str(path))} AS catalog")
            tables.extend(_Repairer(db, context, sources, unchecked).repair())
            db.run("DETACH catalog")

    catalog = store(".duckdb", write)
    sampled = {table.name for table in tables if table.in_place}
    joins = tuple(_of_whole_tables(join, sampled) for join in context.joins)
    return context.model_copy(
        update={"catalog": catalog, "tables": tuple(tables), "joins": joins, "unchecked": tuple(unchecked)}
    )


def _of_whole_tables(join: Join, sampled: set[str]) -> Join:
    """A sample of a table does not show how many rows have their match in it."""
    return join.model_copy(update={"found": None}) if join.to_table in sampled else join


def create_schemas(db: Database, catalog: str) -> None:
    db.run("; ".join(f"CREATE SCHEMA {catalog}.{schema}" for schema in (RAW, SAMPLES, RAW_SAMPLES)))


def create_views(db: Database, catalog: str, tables: Sequence[TableInfo]) -> None:
    """Give each table its plain and its raw name, where no stored rows have that name."""
    views = []
    for table in tables:
        if table.in_place:
            views.append(_stand_in_view(db, f"{catalog}.main", table.name, f"{catalog}.{table.source}"))
            views.append(_stand_in_view(db, f"{catalog}.{RAW}", table.name, f"{catalog}.{(table.raw or table).source}"))
        elif not table.raw:
            views.append(f"CREATE VIEW {catalog}.{RAW}.{quoted(table.name)} AS FROM main.{quoted(table.name)}")
    db.run("; ".join(["BEGIN", *views, "COMMIT"]))
    for table in tables:
        create_member_views(db, f"{catalog}.main", table)
        create_member_views(db, f"{catalog}.{RAW}", table)


def _stand_in_view(db: Database, schema: str, name: str, like: str) -> str:
    """Return the SQL for a view with the columns of `like`, against which queries bind, and which cannot be read."""
    failure = f"error({literal(STAYS_ON_THE_SERVER.format(name=name))})"
    # With null in a column, DuckDB would find that no row meets a condition on it, and never reach the error.
    columns = ", ".join(f"{failure}::{kind} AS {quoted(column)}" for column, kind in column_types(db, like).items())
    return f"CREATE VIEW {schema}.{quoted(name)} AS SELECT {columns} WHERE {failure} IS NULL"


class _Repairer:
    def __init__(self, db: Database, context: ContextMap, sources: Sources, unchecked: list[str]) -> None:
        self.db, self.context, self.sources, self.unchecked = db, context, sources, unchecked

    def repair(self) -> list[TableInfo]:
        db = self.db
        found: dict[str, list[Repair]] = {}
        create_schemas(db, "catalog")
        for at, table in enumerate(self.context.tables):
            advance(at, len(self.context.tables))
            found[table.name], failures = [], SkippedParts()
            with failures.on_error(_("The search for faults")):
                found[table.name] = self._find(table, failures)
            self.unchecked += [f"{table.name}: {failure}" for failure in failures]
        repairs = with_joins_kept(db, self.context, found)
        tables = [self._written(self._with_server(table, repairs[table.name])) for table in self.context.tables]
        create_views(db, "catalog", tables)
        return tables

    def _facts(self, table: TableInfo) -> SnapshotTable:
        snapshot = self.sources.snapshots.get(table.file)
        return snapshot.tables[table.origin] if snapshot else NOT_A_SNAPSHOT

    def _find(self, table: TableInfo, failures: list[str]) -> list[Repair]:
        options, facts = self.sources.reading.get(table.file, NO_OPTIONS), self._facts(table)
        conventions = Conventions(given_decimal=options.decimal, given_order=options.date_order)
        stored = f"catalog.{quoted(table.name)}"

        def find(source: str) -> list[Repair]:
            found, failed_rules = find_repairs(self.db, source, conventions, [table.file_column])
            failures.extend(failed_rules)
            return found

        earlier = [repair for then in self.sources.precedents if then.name == table.name for repair in then.repairs]
        is_whole = facts.run_repairs is None and not facts.rows_in_place
        repairs = with_carried_repairs(self.db, stored, earlier if is_whole else [], find)
        if facts.run_repairs is not None:
            # The run has decided. What it left open stays on offer, and nothing else is changed.
            offers = [repair for repair in repairs if repair.wide_key in facts.open_keys]
            return [*facts.run_repairs, *(offer.model_copy(update={"taken": False}) for offer in offers)]
        if facts.server and facts.rows_in_place:
            return checked_on_server(self.db, stored, facts.server, repairs, conventions)
        return repairs

    def _with_server(self, table: TableInfo, repairs: list[Repair]) -> TableInfo:
        facts = self._facts(table)
        server, in_place = facts.server, facts.rows_in_place is not None
        if server and any(self._facts(other).rows_in_place for other in self.context.tables):
            server, repairs = with_replacements(self.db, server, repairs, in_place)
        else:
            server = None
        notes = (*([IN_PLACE] if in_place else []), *facts.notes, *table.notes)
        changes = {"repairs": tuple(repairs), "server": server, "in_place": in_place, "notes": notes}
        return table.model_copy(update=changes)

    def _written(self, table: TableInfo) -> TableInfo:
        """Return the table's description, having put its repaired and its raw rows in their places."""
        db, name = self.db, quoted(table.name)
        plain, raw = f"catalog.main.{name}", f"catalog.{RAW}.{name}"
        taken = [repair for repair in table.repairs if repair.taken]
        before = None
        if changes := next((repair.changes for repair in taken if repair.changes), None):
            db.run(f"CREATE TABLE {raw} AS {with_cells_put_back(db, plain, changes, taken)}")
            before = describe_table(db, table.name, table.file, (), RAW)
        elif taken:
            db.run(f"CREATE TABLE {raw} AS FROM {plain}")
            db.run(f"CREATE OR REPLACE TABLE {plain} AS {repaired_query(db, raw, taken)}")
            before, now = table, describe_table(db, table.name, table.file, ())
            table = table.model_copy(update={"columns": now.columns, "rows": now.rows})
        if before:
            kept = {"rows": before.rows, "columns": before.columns, "repairs": (), "server": None, "notes": ()}
            unrepaired = table.model_copy(update=kept | {"stored_in": RAW_SAMPLES if table.in_place else RAW})
            table = table.model_copy(update={"raw": unrepaired})
        if not table.in_place:
            return table
        for source, samples in [(plain, SAMPLES), *([(raw, RAW_SAMPLES)] if before else [])]:
            db.run(f"CREATE TABLE catalog.{samples}.{name} AS FROM {source}; DROP TABLE {source}")
        return as_sampled(table.model_copy(update={"stored_in": SAMPLES}), self._facts(table).rows_in_place or 0)


def as_sampled(described: TableInfo, rows: int) -> TableInfo:
    """Return a sample's description as that of its table, which may hold other values too."""
    scale = rows / max(described.rows, 1)
    columns = tuple(
        column.model_copy(update={"complete": False, "missing": round(column.missing * scale)})
        for column in described.columns
    )
    return described.model_copy(update={"rows": rows, "columns": columns})
