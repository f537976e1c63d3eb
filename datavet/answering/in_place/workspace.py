"""The analyst's workspace, whose queries also reach the tables that stay on a server."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from datavet.agents.agent import Agent
from datavet.agents.tools.workspace import Workspace
from datavet.answering.context.context_map import TableInfo
from datavet.answering.context.repairs.records import RAW
from datavet.answering.in_place.served import Name, ServedTable
from datavet.db.read_only import Rows
from datavet.errors import InputError
from datavet.text.translation import _


class CatalogWorkspace(Workspace):
    """`screen` gets each result to which a server may have contributed, and returns what may be seen of it."""

    def __init__(
        self,
        agent: Agent,
        catalog: Path,
        files: Mapping[str, Path],
        deadline: float,
        tables: Sequence[TableInfo],
        served: Mapping[Name, ServedTable],
        screen: Callable[[Rows], Rows],
    ) -> None:
        super().__init__(agent, lambda __: catalog, files, deadline)
        self._tables, self.served, self._screen = tables, dict(served), screen

    @cached_property
    def repaired(self) -> dict[str, dict[str, set[str]]]:
        """The kinds of the repairs that each table's columns have had, by their names in lower case."""
        found: dict[str, dict[str, set[str]]] = {}
        for table in (table for table in self._tables if table.raw):
            kinds: dict[str, set[str]] = {}
            for repair in table.repairs:
                if repair.taken and repair.column:
                    kinds.setdefault(repair.column.lower(), set()).add(repair.kind)
            found |= dict.fromkeys(map(str.lower, table.names), kinds)
        return found

    @cached_property
    def summary_labels(self) -> dict[str, dict[str, tuple[str, ...]]]:
        """For each table that may have totals or statistics among its rows, by its name in lower case, their labels."""
        tables = (table for table in self._tables if table.reading.summary_labels)
        return {name.lower(): table.reading.summary_labels for table in tables for name in table.names}

    def query(self, sql: str, most_rows: int) -> Rows:
        text = sql.lower().replace('""', '"')
        if not any(table.in_place and name in text for (__, name), table in self.served.items()):
            return super().query(sql, most_rows)
        try:
            from datavet.answering.in_place.pushdown import Pushdown
        except ImportError:
            raise InputError(
                _("Querying PostgreSQL in place needs sqlglot: pip install 'datavet[postgres]'.")
            ) from None
        return self._screen(Pushdown(self.catalog, self.served, self.query_seconds).run(sql, most_rows))

    def raw_query(self, sql: str, most_rows: int) -> Rows:
        """Return the rows of a query in which a plain name means the unrepaired table."""
        plain = self.served
        self.served = {(schema, name): plain[RAW, name] for schema, name in plain}
        try:
            with self.catalog.preferring(RAW):
                return self.query(sql, most_rows)
        finally:
            self.served = plain
