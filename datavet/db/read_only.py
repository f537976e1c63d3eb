"""Running SQL that a model wrote, over a database file that it cannot change and cannot leave."""

import json
import math
import re
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

import duckdb

from datavet.db.database import OFFLINE, SESSION, Database
from datavet.db.sql import literal, parquet_source, quoted
from datavet.errors import Refusal
from datavet.records import Scalar
from datavet.settings import settings
from datavet.storage.scratch import scratch_folder

ONLY_SELECT = "Only one read-only query is allowed: SELECT, WITH, FROM, DESCRIBE, SUMMARIZE, or PIVOT with an IN list."


@dataclass(frozen=True)
class Rows:
    columns: list[str]
    rows: list[list[Scalar]]
    truncated: bool = False


def plain(value: Any) -> Scalar:
    """Return a cell as a value that JSON can hold."""
    if isinstance(value, Decimal):
        return int(value) if value == value.to_integral_value() else float(value)
    if isinstance(value, float):
        return value if math.isfinite(value) else None if math.isnan(value) else str(value)
    if isinstance(value, bytes):
        return value.hex()
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, datetime) and value.tzinfo:
        return str(value.astimezone(UTC))
    return value if isinstance(value, int | str | None) else str(value)


def write_catalog(db: Database, path: Path, queries: Mapping[str, str]) -> None:
    """Add each query's rows to the database file, under its name."""
    db.run(f"ATTACH {literal(str(path))} AS catalog_file")
    try:
        for name, query in queries.items():
            db.run(f"CREATE TABLE catalog_file.{quoted(name)} AS {query}")
    finally:
        db.run("DETACH catalog_file")


class Catalog:
    """A read-only database file's tables, and the tables added since, which are kept in memory."""

    def __init__(self, file: Path, added_in: Path) -> None:
        self._scratch = ExitStack()
        self.connection = duckdb.connect(
            config={
                **OFFLINE,
                "memory_limit": f"{settings().memory_mb}MB",
                "temp_directory": str(self._scratch.enter_context(scratch_folder())),
                "max_temp_directory_size": f"{settings().max_unpacked_mb}MB",
            }
        )
        self.connection.execute(
            f"""{SESSION}; ATTACH {literal(str(file))} AS inputs (READ_ONLY);
            SET allowed_directories = [{literal(str(added_in))}];
            SET enable_external_access = false; SET lock_configuration = true"""
        )
        # `raw.NAME` is found only if its schema is among those searched.
        has_raw = self.connection.execute("FROM duckdb_schemas() WHERE schema_name = 'raw'").fetchall()
        self._search(["main", "raw"] if has_raw else ["main"])

    def _search(self, schemas: list[str]) -> None:
        self._schemas = schemas
        self.connection.execute(f"SET search_path = 'memory.main,{','.join(f'inputs.{name}' for name in schemas)}'")

    @contextmanager
    def preferring(self, schema: str) -> Iterator[None]:
        """Within this, a plain name means the table in this schema of the file."""
        usual = self._schemas
        self._search(list(dict.fromkeys([schema, *usual])))
        try:
            yield
        finally:
            self._search(usual)

    def add(self, name: str, parquet: Path) -> None:
        self.connection.execute(f"CREATE OR REPLACE TABLE memory.{quoted(name)} AS FROM {parquet_source(parquet)}")

    def close(self) -> None:
        self.connection.close()
        self._scratch.close()

    @contextmanager
    def bounded(self, seconds: float) -> Iterator[None]:
        """Interrupt the enclosed queries after `seconds`, and turn their errors into refusals for the model."""
        timer = threading.Timer(max(seconds, 0.05), self.connection.interrupt)
        timer.daemon = True
        timer.start()
        try:
            yield
        except duckdb.InterruptException:
            raise Refusal(f"The query was stopped at the time limit of {max(seconds, 0):.3g} s.") from None
        except duckdb.PermissionException:
            raise Refusal("A query cannot open files. Use the names of the tables.") from None
        except duckdb.Error as error:
            about_the_query = isinstance(
                error, duckdb.ParserException | duckdb.BinderException | duckdb.CatalogException
            )
            if not about_the_query and not settings().send_values:
                raise Refusal(f"{type(error).__name__}. Its message is withheld, since it may quote a cell.") from None
            raise Refusal(re.sub(r"\n+ *\^+$", "", str(error).strip())[:1_500]) from None
        finally:
            timer.cancel()

    def checked(self, sql: str) -> str:
        """Return the query, or raise Refusal unless it is one statement that only reads."""
        statements = self.connection.extract_statements(sql)
        if len(statements) != 1 or statements[0].type != duckdb.StatementType.SELECT:
            raise Refusal(ONLY_SELECT)
        return statements[0].query

    def query(self, sql: str, most_rows: int, seconds: float) -> Rows:
        with self.bounded(seconds):
            cursor = self.connection.execute(self.checked(sql))
            rows = cursor.fetchmany(most_rows + 1)
            columns = [field[0] for field in cursor.description]
        return Rows(columns, [list(map(plain, row)) for row in rows[:most_rows]], len(rows) > most_rows)


def syntax_tree(catalog: Catalog, sql: str) -> str:
    """The query as DuckDB parses it, in JSON."""
    [(tree,)] = catalog.connection.execute("SELECT json_serialize_sql(?::VARCHAR)", [sql]).fetchall()
    return str(tree)
