"""A database's tables, and the keys and links that it declares."""

from collections.abc import Iterable
from typing import Any

from datavet.records import Record
from datavet.tables.databases.address import Address, Location
from datavet.tables.databases.files import opened_duckdb
from datavet.tables.databases.postgres import connected
from datavet.tables.readers import sqlite

DUCKDB_NAME = "if(schema_name = 'main', {0}, schema_name || '.' || {0})"
DUCKDB_TABLES = f"""SELECT {DUCKDB_NAME.format("table_name")} FROM duckdb_tables()
    WHERE database_name = current_database() ORDER BY 1"""
DUCKDB_CONSTRAINTS = f"""SELECT {DUCKDB_NAME.format("table_name")}, constraint_column_names,
        {DUCKDB_NAME.format("referenced_table")}, referenced_column_names
    FROM duckdb_constraints() WHERE constraint_type IN ('PRIMARY KEY', 'FOREIGN KEY') ORDER BY constraint_index"""
POSTGRES_NAME = """(SELECT
        CASE WHEN pg_table_is_visible(t.oid) THEN t.relname::text ELSE s.nspname || '.' || t.relname END
    FROM pg_class t JOIN pg_namespace s ON s.oid = t.relnamespace WHERE t.oid = {})"""
POSTGRES_COLUMNS = """ARRAY(SELECT attname::text FROM unnest({1}) WITH ORDINALITY AS part(number, place)
    JOIN pg_attribute ON attrelid = {0} AND attnum = number ORDER BY place)"""
POSTGRES_TABLES = f"""SELECT {POSTGRES_NAME.format("c.oid")}
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE c.relkind IN ('r', 'p') AND NOT c.relispartition AND n.nspname !~ '^(pg_|information_schema$)'
        AND has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT') ORDER BY 1"""
POSTGRES_CONSTRAINTS = f"""SELECT {POSTGRES_NAME.format("conrelid")}, {POSTGRES_COLUMNS.format("conrelid", "conkey")},
        {POSTGRES_NAME.format("confrelid")}, {POSTGRES_COLUMNS.format("confrelid", "confkey")}
    FROM pg_constraint WHERE contype IN ('p', 'f') ORDER BY oid"""


class Constraint(Record):
    """A primary key, or with a `parent` a foreign key. Without `parent_columns`, that refers to the primary key."""

    table: str
    columns: tuple[str, ...]
    parent: str | None = None
    parent_columns: tuple[str, ...] = ()


class Catalog(Record):
    tables: tuple[str, ...]
    """As `--table` names them. Views are left out, since they repeat the tables' rows."""
    constraints: tuple[Constraint, ...]


def catalog_of(location: Location) -> Catalog:
    if isinstance(location, Address):
        with connected(location) as server:
            return _catalog(server.execute(POSTGRES_TABLES).fetchall(), server.execute(POSTGRES_CONSTRAINTS).fetchall())
    if not sqlite.is_sqlite(location):
        with opened_duckdb(location) as file:
            return _catalog(file.sql(DUCKDB_TABLES).fetchall(), file.sql(DUCKDB_CONSTRAINTS).fetchall())
    with sqlite.opened(location) as connection:
        tables = list(sqlite.schema(connection))
        declared = [(table, *found) for table in tables for found in sqlite.constraints(connection, table)]
    return _catalog([(table,) for table in tables], declared)


def _catalog(tables: Iterable[tuple[Any, ...]], constraints: Iterable[tuple[Any, ...]]) -> Catalog:
    names = tuple(name for (name,) in tables)
    return Catalog(
        tables=names,
        constraints=tuple(
            Constraint(table=table, columns=columns, parent=parent, parent_columns=key or ())
            for table, columns, parent, key in constraints
            if table in names
        ),
    )
