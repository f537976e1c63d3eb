"""Masks for the tables on a server, which computes them itself. A query there never sees a personal cell either."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from datavet.answering.context.context_map import TableInfo
from datavet.answering.context.repairs.records import RAW
from datavet.answering.masks.stand_ins import STAND_IN, StandIns
from datavet.answering.masks.tables import LONG_NUMBER, TableMask
from datavet.db.read_only import Rows
from datavet.db.sql import literal, literals
from datavet.meaning.records import PersonalKind
from datavet.tables.databases.address import Address
from datavet.tables.databases.postgres import connected
from datavet.tables.databases.postgres_tables import ServerColumn, begin

EMAIL = r"@[^ @]+\.[A-Za-z]{2}"
LONGEST_TYPED_VALUE = 8
SHOWN_ROWS = 1_000
"""No tool shows the model more."""


def mask_in(masks: Mapping[str, TableMask], schema: str, table: TableInfo) -> TableMask:
    mask = masks[table.name]
    return mask.raw if schema == RAW and mask.raw else mask


def as_text(column: ServerColumn) -> ServerColumn:
    text = column.sql if column.type == "VARCHAR" else rf"regexp_replace(({column.sql})::text, '\.0+$', '')"
    return ServerColumn(name=column.name, sql=text, type="VARCHAR")


def retyped(masks: Mapping[str, TableMask], schema: str, table: TableInfo, column: ServerColumn) -> ServerColumn:
    """Return the column's real values, in the type that it has when it is masked."""
    return as_text(column) if column.name in mask_in(masks, schema, table).cells else column


def _typed_values(question: str) -> set[str]:
    """Return each run of a few words of the question, with and without the marks around it."""
    words = question.lower().split()
    runs = {" ".join(words[at : at + n]) for at in range(len(words)) for n in range(1, LONGEST_TYPED_VALUE + 1)}
    return runs | {re.sub(r"^[^\w+(]+|(?:['’]s)?\W*$", "", run) for run in runs}


@dataclass
class ServerMasks:
    masks: Mapping[str, TableMask]
    stand_ins: StandIns
    question: str
    _masked: set[tuple[str, str, str, str]] = field(default_factory=set)
    """The address and the table of each masked column, and the SQL for its real and its masked values."""
    _shown: set[str] = field(default_factory=set)

    def column(self, schema: str, table: TableInfo, column: ServerColumn) -> ServerColumn | None:
        """Return what the model may see of a column, or None if only a small table's copy can give that."""
        mask = mask_in(self.masks, schema, table)
        name, cell = mask.headers.get(column.name, column.name), as_text(column).sql
        if column.name in mask.years:
            typed = literals(["", *re.findall(r"[0-9]{4}-[0-9]{2}-[0-9]{2}", self.question)])
            year = f"date_trunc('year', {column.sql})::{column.type}"
            sql = f"CASE WHEN ({column.sql})::date::text IN ({typed}) THEN {column.sql} ELSE {year} END"
            return ServerColumn(name=name, sql=sql, type=column.type)
        if column.name in mask.kinds or (column.name in mask.cells and table.in_place):
            # The server cannot mask a part of a text, so a cell of such a column is masked whole.
            sql = self._stand_in(table, cell, mask.kinds.get(column.name, "name"))
        elif column.name in mask.cells:
            return None
        elif table.in_place and column.name in mask.searched:
            # The sample has nothing personal, and a rare cell may.
            pattern = EMAIL if column.name in mask.with_codes else f"{EMAIL}|{LONG_NUMBER}"
            sql = f"CASE WHEN {cell} ~ {literal(pattern)} THEN {self._stand_in(table, cell, 'name')} ELSE {cell} END"
        else:
            return column.model_copy(update={"name": name})
        return ServerColumn(name=name, sql=sql, type="VARCHAR")

    def _stand_in(self, table: TableInfo, cell: str, kind: PersonalKind) -> str:
        assert table.server
        stand_in = self.stand_ins.in_postgres(cell, kind)
        self._masked.add((table.server.url, table.server.relation.source, cell, stand_in))
        typed = literals(sorted({"", *_typed_values(self.question)}))
        return f"CASE WHEN lower({cell}) IN ({typed}) THEN {cell} ELSE {stand_in} END"

    def screened(self, result: Rows) -> Rows:
        """Return a result whose texts are masked as a document's are, having noted the stand-ins in it."""
        shown = [
            [self.stand_ins.in_text(cell) if isinstance(cell, str) else cell for cell in row]
            for row in result.rows[:SHOWN_ROWS]
        ]
        texts = (cell for row in shown for cell in row if isinstance(cell, str))
        self._shown.update(found.lower() for text in texts for found in STAND_IN.findall(text))
        return Rows(result.columns, [*shown, *result.rows[SHOWN_ROWS:]], result.truncated)

    def values_of(self, unknown: Collection[str], known: Collection[str]) -> dict[str, str]:
        """Return the values behind these stand-ins, and behind all others that were shown, in one pass."""
        if self._shown.isdisjoint(unknown):
            return {}
        wanted = self._shown.difference(known)
        found: dict[str, str] = {}
        self._shown.clear()
        for url, source, cell, stand_in in sorted(self._masked):
            if left := wanted - found.keys():
                with connected(Address(url)) as connection:
                    begin(connection)
                    query = f"SELECT DISTINCT {stand_in}, {cell} FROM {source} WHERE {stand_in} IN ({literals(left)})"
                    found |= dict(connection.execute(query).fetchall())
        return found
