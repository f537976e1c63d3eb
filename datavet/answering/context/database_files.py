"""Copying the tables and views of a SQLite or DuckDB file into the catalog."""

import sqlite3
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import duckdb

from datavet.answering.context import duckdb_files
from datavet.db.database import Database
from datavet.db.sql import quoted
from datavet.errors import InputError, Refusal, is_out_of_space
from datavet.tables.databases.catalog import Constraint, catalog_of
from datavet.tables.databases.files import opened_duckdb
from datavet.tables.databases.selection import selection
from datavet.tables.options import ReadOptions
from datavet.tables.readers import sqlite
from datavet.text.translation import _

QUERY = "query"
"""The name of the table that `--query` gives."""


@dataclass
class Added:
    db: Database
    constraints: Sequence[Constraint]
    names: dict[str, str] = field(default_factory=dict)
    """The catalog's name for each of the database's."""
    unread: dict[str, str] = field(default_factory=dict)
    """Why each table or view that is missing was left out."""

    def renamed(self, constraints: Iterable[Constraint]) -> list[Constraint]:
        """Return those about the tables that were added, under the catalog's names."""
        return [
            found.model_copy(
                update={
                    "table": self.names[found.table],
                    "parent": found.parent and self.names.get(found.parent, found.parent),
                }
            )
            for found in constraints
            if found.table in self.names
        ]

    def add(self, origin: str, name: str, copy: Callable[[str], None], is_view: bool = False) -> None:
        """Copy one table. If that fails, none of its rows stay, since no mask would cover them."""
        try:
            copy(f"catalog.{quoted(name)}")
        except (Refusal, sqlite3.Error, duckdb.Error, UnicodeError) as error:
            if is_out_of_space(error) or isinstance(error, duckdb.OutOfMemoryException):
                raise
            self.db.run(f"DROP TABLE IF EXISTS catalog.{quoted(name)}")
            self.unread[f"view {origin}" if is_view else origin] = str(error).splitlines()[0]
        else:
            self.names[origin] = name


def add_database(db: Database, path: Path, options: ReadOptions, free_name: Callable[[str], str]) -> Added:
    """Copy all the tables and then the views, or what `--table` or `--query` names."""
    added = Added(db, catalog_of(path).constraints)
    (_add_sqlite if sqlite.is_sqlite(path) else _add_duckdb)(db, path, options, free_name, added)
    return added


def _is_chosen(options: ReadOptions, table: tuple[str, ...], tables: Sequence[tuple[str, ...]]) -> bool:
    return (
        not options.table or selection(options, lambda: tables, None) == f"SELECT * FROM {'.'.join(map(quoted, table))}"
    )


def _add_sqlite(db: Database, path: Path, options: ReadOptions, free_name: Callable[[str], str], added: Added) -> None:
    with sqlite.opened(path) as connection:
        if options.query:
            connection.execute(f"CREATE TEMP TABLE datavet_rows AS {selection(options, list, None)}")
            added.add(QUERY, free_name(QUERY), partial(sqlite.copy_table, connection, "datavet_rows", db))
            return
        copies: dict[str, Callable[..., None]] = dict.fromkeys(sqlite.schema(connection), sqlite.copy_table)
        copies |= dict.fromkeys(sqlite.schema(connection, "'view'"), sqlite.copy_view)
        for table, copy in copies.items():
            if _is_chosen(options, (table,), [(name,) for name in copies]):
                added.add(table, free_name(table), partial(copy, connection, table, db), copy is sqlite.copy_view)


def _add_duckdb(db: Database, path: Path, options: ReadOptions, free_name: Callable[[str], str], added: Added) -> None:
    with opened_duckdb(path) as file:
        if options.query:
            if len(file.extract_statements(query := selection(options, list, None))) > 1:
                raise InputError(_("--query must be one SELECT."))
            added.add(QUERY, free_name(QUERY), partial(duckdb_files.copy_table, file, f"({query})", False, db))
            return
        tables = duckdb_files.tables_in(file)
        for parts, is_view in tables.items():
            if _is_chosen(options, parts, list(tables)):
                origin, source = ".".join(parts), ".".join(map(quoted, parts))
                added.add(
                    origin, free_name(origin), partial(duckdb_files.copy_table, file, source, is_view, db), is_view
                )
