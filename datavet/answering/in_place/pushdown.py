"""Running a query that reads a large table: the server computes every part that it can, and DuckDB the rest."""

import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

import duckdb
import psycopg
import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.optimizer.annotate_types import annotate_types
from sqlglot.optimizer.normalize_identifiers import normalize_identifiers
from sqlglot.optimizer.pushdown_projections import pushdown_projections
from sqlglot.optimizer.qualify import qualify
from sqlglot.optimizer.scope import Scope, traverse_scope

from datavet.answering.context.repairs.records import RAW
from datavet.answering.in_place.sent_tables import as_sent
from datavet.answering.in_place.served import Name, ServedTable
from datavet.answering.in_place.translation import Untranslatable, for_postgres, name_of
from datavet.db.read_only import Catalog, Rows
from datavet.db.sql import quoted
from datavet.errors import Refusal
from datavet.settings import settings
from datavet.tables.databases.address import Address
from datavet.tables.databases.postgres import connected
from datavet.tables.databases.postgres_tables import begin, copy_rows, definition

FETCHED_FOR_ONE_QUERY = 10
"""A query may fetch this many times the rows of the largest table that is copied."""
LOST_CONNECTION = ("08", "57")
"""The classes of PostgreSQL's errors that are no fault of the query."""
NOT_UNDERSTOOD = "This query cannot be divided between the server and DuckDB. Write it in plainer SQL."
TOO_MANY_ROWS = (
    "{name} is large, and the server cannot compute this part of the query: {why}. That would fetch over {most:,} "
    "rows. Filter or aggregate {name} in a subquery of its own, with plain SQL, and use the rest outside it."
)


class Pushdown:
    """One query. The rows that it fetches are dropped when it ends."""

    def __init__(self, catalog: Catalog, served: Mapping[Name, ServedTable], seconds: float) -> None:
        self._catalog, self._served, self._seconds = catalog, served, seconds
        self._deadline = time.monotonic() + seconds
        self._most_fetched = FETCHED_FOR_ONE_QUERY * settings().max_copied_rows
        self._fetched: list[str] = []
        self._obstacle = "its form"

    def run(self, sql: str, most_rows: int) -> Rows:
        try:
            with self._catalog.bounded(self._seconds):
                # Whatever DuckDB does not know, such as one of the server's own functions, fails here.
                sql = self._catalog.checked(sql)
                tree = self._parsed(sql)
                if tree is None:
                    return self._catalog.query(sql, most_rows, self._seconds)
                shape, local = self._shape(sql), self._localised(tree, most_rows + 1).sql("duckdb")
                if [kind for __, kind in self._shape(local)] != [kind for __, kind in shape]:
                    raise Refusal(NOT_UNDERSTOOD)
            found = self._catalog.query(local, most_rows, self._deadline - time.monotonic())
            return Rows([name for name, __ in shape], found.rows, found.truncated)
        finally:
            for table in self._fetched:
                self._catalog.connection.execute(f"DROP TABLE IF EXISTS {table}")

    def _shape(self, sql: str) -> list[tuple[str, str]]:
        relation = self._catalog.connection.sql(sql)
        return list(zip(relation.columns, map(str, relation.types), strict=True))

    def _large_tables(self, node: exp.Expr) -> list[exp.Table]:
        found = ((table, self._served.get(name_of(table))) for table in node.find_all(exp.Table))
        return [table for table, served in found if served and served.in_place]

    def _parsed(self, sql: str) -> exp.Expr | None:
        """Return the query with no WITH, and each column beside its table's name. None if it reads no large table.

        If such a query is not understood, the table's stand-in refuses it.
        """
        try:
            tree = sqlglot.parse_one(sql, dialect="duckdb")
            if not isinstance(tree, exp.Query) or not self._large_tables(tree):
                return None
            self._shape(sql)
            tree = _without_common_tables(tree)
            schema: dict[str, Any] = {"main": {}, RAW: {}}
            for table in tree.find_all(exp.Table):
                with suppress(duckdb.Error):
                    space, name = name_of(table)[0], quoted(table.name)
                    columns = self._shape(f"FROM {quoted(space)}.{name}" if table.db else f"FROM {name}")
                    schema.setdefault(space, {})[name] = {quoted(column): kind for column, kind in columns}
            known = {space: tables for space, tables in schema.items() if tables}
            tree = qualify(tree, dialect="duckdb", schema=known, validate_qualify_columns=False)
            if not _reads_unnamed_columns(tree):
                tree = pushdown_projections(tree)
            return annotate_types(tree, schema=known, dialect="duckdb")
        except SqlglotError:
            return None

    def _localised(self, node: exp.Expr, limit: int | None = None) -> exp.Expr:
        """Return the node with each part that reads a large table replaced by the rows that the server gave."""
        if not self._large_tables(node):
            return node
        if isinstance(node, exp.Select | exp.SetOperation) and (fetched := self._computed(node, limit)):
            return fetched
        if isinstance(node, exp.Table) and self._large_tables(node)[0] is node:
            return self._rows_of(node)
        for child in list(node.iter_expressions()):
            if (new := self._localised(child)) is not child:
                child.replace(new)
        return node

    def _computed(self, query: exp.Query, limit: int | None = None) -> exp.Expr | None:
        """Return a SELECT from the query's rows, or None if one server cannot give them, or they are too many."""
        url = self._served[name_of(self._large_tables(query)[0])].url
        try:
            shape = self._shape(query.sql("duckdb"))
            text = for_postgres(
                query, {name_of(one): self._on_server(one, query, url) for one in query.find_all(exp.Table)}
            )
        except duckdb.Error:
            self._obstacle = "a subquery that refers to the query around it"
            return None
        except Untranslatable as error:
            self._obstacle = str(error)
            return None
        types = {f"c{at}": kind for at, (__, kind) in enumerate(shape)}
        self._fetched.append(table := f"datavet_fetched_{len(self._fetched)}")
        self._catalog.connection.execute(f"CREATE TABLE memory.{table} {definition(types)}")
        rows = self._fetch(url, f"{text} LIMIT {limit or self._most_fetched + 1}", types, table)
        if rows is None or (not limit and rows > self._most_fetched):
            return None
        columns = ", ".join(f"c{at} AS {quoted(name)}" for at, (name, __) in enumerate(shape))
        return sqlglot.parse_one(f"SELECT {columns} FROM {table}", dialect="duckdb")

    def _on_server(self, table: exp.Table, query: exp.Query, url: str) -> ServedTable:
        """Return the table as that server has it, or else as it can be sent there."""
        if (served := self._served.get(name_of(table))) and served.url == url:
            return served
        # A recursive WITH may give a table's name another meaning.
        if table.name and not (served and served.in_place) and not query.root().find(exp.With):
            used = {column.name.lower() for column in query.find_all(exp.Column)}
            name = ".".join(map(quoted, filter(None, [table.db, table.name])))
            if sent := as_sent(self._catalog.connection, name, used, url):
                return sent
        raise Untranslatable(f"{table.name or 'a table'} is not on that server, and cannot be sent to it")

    def _fetch(self, url: str, query: str, types: Mapping[str, str], table: str) -> int | None:
        """Return how many rows the server gave, or None if it could not. Its messages are not passed on."""
        with connected(Address(url)) as connection:
            begin(connection)
            milliseconds = max(1, round(1000 * (self._deadline - time.monotonic())))
            connection.execute(f"SET LOCAL statement_timeout = {min(milliseconds, 2**31 - 1)}")
            try:
                # A prepared statement cannot hold a second one.
                connection.execute(f"SELECT FROM ({query}) AS shape LIMIT 0", prepare=True)
                return copy_rows(connection, query, types, self._catalog.connection, table)
            except psycopg.errors.QueryCanceled:
                raise Refusal(f"The query was stopped at the time limit of {self._seconds:.3g} s.") from None
            except (psycopg.Error, duckdb.ConversionException) as error:
                if connection.broken or (getattr(error, "sqlstate", None) or "")[:2] in LOST_CONNECTION:
                    raise
                self._obstacle = f"PostgreSQL's error {type(error).__name__}"
                return None

    def _rows_of(self, table: exp.Table) -> exp.Expr:
        """Return a subquery of the table's rows, with the columns and under the conditions that its SELECT has."""
        select, alias, why = table.parent_select, table.alias_or_name, self._obstacle
        served = self._served[name_of(table)]
        columns = select.find_all(exp.Column) if select else ()
        names = dict.fromkeys(column.name for column in columns if column.table in (alias, ""))
        known = {name.lower() for name in served.columns}
        wanted: list[exp.Expr | str] = [exp.column(name, alias, quoted=True) for name in names if name.lower() in known]
        if not select or select.is_star or _reads_unnamed_columns(select):
            wanted = [
                exp.column(name, alias, quoted=True) for name, __ in self._shape(f"FROM {_bare(table).sql('duckdb')}")
            ]
        plain = exp.select(*wanted or ["1 AS one"]).from_(_bare(table))
        conditions = list(self._own_conditions(table, select, plain)) if select else []
        for query in [plain.where(*conditions), plain] if conditions else [plain]:
            if fetched := self._computed(qualify(query, dialect="duckdb", validate_qualify_columns=False)):
                extras = {key: table.args.get(key) for key in ("alias", "sample", "pivots", "joins")}
                return exp.Subquery(this=fetched, **extras)
        raise Refusal(TOO_MANY_ROWS.format(name=served.name, why=why, most=self._most_fetched))

    def _own_conditions(self, table: exp.Table, select: exp.Select, plain: exp.Select) -> Iterator[exp.Expr]:
        """Yield the parts of WHERE that may be applied to this table before its joins."""
        joins, is_first = select.args.get("joins") or [], isinstance(table.parent, exp.From)
        keeps_its_rows = all(
            not join.method and (not join.side or (join.side == "LEFT" and join is not table.parent)) for join in joins
        )
        is_direct = table.parent is not None and table.parent.parent is select and not table.args.get("pivots")
        if not (where := select.args.get("where")) or not keeps_its_rows or not is_direct:
            return
        if not is_first and table.parent and table.parent.args.get("kind") in ("SEMI", "ANTI"):
            return
        whole = where.this.unnest()
        for condition in whole.flatten() if isinstance(whole, exp.And) else [whole]:
            owners = {column.table for column in condition.find_all(exp.Column)}
            if owners == {table.alias_or_name} and not condition.find(exp.Query):
                with suppress(Untranslatable):
                    for_postgres(plain.where(condition.copy()), self._served)
                    yield condition.copy()


def _reads_unnamed_columns(tree: exp.Expr) -> bool:
    """Whether a column may matter although nothing names it."""
    by_all = (group for group in tree.find_all(exp.Group) if group.args.get("all") and group.parent is not tree)
    return bool(tree.find(exp.Pivot, exp.Columns, exp.TableColumn, exp.PositionalColumn) or next(by_all, None))


def _bare(table: exp.Table) -> exp.Table:
    return exp.Table(**{key: part.copy() for key in ("this", "db", "alias") if (part := table.args.get(key))})


def _without_common_tables(tree: exp.Query) -> exp.Query:
    """Return the query with each table of a WITH written out where it is used. A recursive WITH stays."""
    if any(common.args.get("recursive") for common in tree.find_all(exp.With)):
        return tree
    tree = normalize_identifiers(tree, dialect="duckdb")
    for scope in traverse_scope(tree):
        for table in scope.tables:
            source = scope.cte_sources.get(table.name) if not table.db else None
            if isinstance(source, Scope) and (common := source.expression.find_ancestor(exp.CTE)):
                names = table.args["alias"].columns if table.alias_column_names else common.args["alias"].columns
                name = exp.to_identifier(table.alias_or_name, quoted=True)
                alias = exp.TableAlias(this=name, columns=[column.copy() for column in names])
                extras = {key: table.args.get(key) for key in ("sample", "pivots", "joins")}
                table.replace(exp.Subquery(this=common.this.copy(), alias=alias, **extras))
    for common_tables in list(tree.find_all(exp.With)):
        common_tables.pop()
    return tree
