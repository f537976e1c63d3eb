"""Repairs for tables on a server. The rules see a sample and every distinct value, and the server does a look-up."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from datavet.answering.context.repairs.finding import column_types, find_repairs, repaired_query, reversed_in
from datavet.answering.context.repairs.records import OnServer, Repair, Replacements
from datavet.db.database import Database
from datavet.db.sql import quoted
from datavet.tables.databases.address import Address
from datavet.tables.databases.postgres import connected
from datavet.tables.databases.postgres_tables import begin, copy_rows
from datavet.text.translation import _
from datavet.values.conventions import Conventions

MOST_VALUES = 500_000
MOST_REPLACED = 50_000


@contextmanager
def _connection(server: OnServer) -> Iterator[Any]:
    with connected(Address(server.url)) as connection:
        begin(connection)
        yield connection


def _values(db: Database, server: OnServer, name: str) -> str | None:
    """Return a table of a column's distinct values, beside each one's text on the server, or None if they are many."""

    def fetch() -> str | None:
        column = next(column for column in server.relation.columns if column.name == name)
        table, types = f"server_values_{len(db.memory)}", {"text": "VARCHAR", "value": column.type}
        values = f"SELECT DISTINCT {column.sql} AS value FROM {server.relation.source} LIMIT {MOST_VALUES + 1}"
        db.run(f"CREATE TABLE {table} (text VARCHAR, value {column.type})")
        with _connection(server) as connection:
            query = f"SELECT value::text, value FROM ({values}) AS found WHERE value IS NOT NULL"
            return table if copy_rows(connection, query, types, db.connection, table) < MOST_VALUES else None

    return db.remembered((server.url, server.relation.source, name), fetch)


def checked_on_server(
    db: Database, sample: str, server: OnServer, repairs: Sequence[Repair], conventions: Conventions
) -> list[Repair]:
    """Return the repairs of the columns that the sample casts doubt on, as all of each one's values bear them out."""
    checked: list[Repair] = []
    remark = _("The counts are a sample's.")
    for name in dict.fromkeys(repair.column for repair in repairs):
        own = [repair for repair in repairs if repair.column == name]
        if name and (values := _values(db, server, name)):
            cell = quoted(name)
            unseen = (
                f"SELECT found.value FROM {values} AS found ANTI JOIN {sample} AS seen ON found.value = seen.{cell}"
            )
            db.run(f"CREATE OR REPLACE TABLE all_values AS SELECT {cell} FROM {sample} UNION ALL {unseen}")
            again = [repair for repair in find_repairs(db, "all_values", conventions)[0] if repair.column]
            # What rests on other columns too, or is no longer found, is at most an offer.
            known = {repair.wide_key for repair in again}
            own = [*again, *(_as_an_offer(repair) for repair in own if repair.wide_key not in known)]
        else:
            own = list(map(_as_an_offer, own))
        checked += [repair.model_copy(update={"evidence": f"{repair.evidence} {remark}"}) for repair in own]
    return checked


def _as_an_offer(repair: Repair) -> Repair:
    return repair.model_copy(update={"taken": False})


def _replacements(db: Database, server: OnServer, name: str, repairs: Sequence[Repair]) -> Replacements | None:
    own = [repair for repair in repairs if repair.taken and repair.column == name]
    if any(step.inputs() != (name,) for repair in own for step in repair.steps):
        return None
    if not (values := _values(db, server, name)):
        return None
    db.run(f"CREATE OR REPLACE TABLE old_values AS SELECT value AS {quoted(name)} FROM {values}")
    db.run(f"CREATE OR REPLACE TABLE new_values AS {repaired_query(db, 'old_values', own)}")
    kind, new = column_types(db, "new_values")[name], f"new_values.{quoted(name)}"
    differs = f"old.value IS DISTINCT FROM {new}" if kind == server.relation.types[name] else "true"
    pairs = db.rows(
        f"""SELECT old.text, {new}::VARCHAR FROM {values} AS old POSITIONAL JOIN new_values
        WHERE {differs} LIMIT {MOST_REPLACED + 1}"""
    )
    return Replacements(cells=dict(pairs), type=kind) if len(pairs) <= MOST_REPLACED else None


def with_replacements(
    db: Database, server: OnServer, repairs: Sequence[Repair], in_place: bool
) -> tuple[OnServer | None, list[Repair]]:
    """Return how the server makes the repairs. A large table's repair that it cannot make is left as an offer."""
    if not in_place and any(repair.taken and repair.column is None for repair in repairs):
        return None, list(repairs)
    names = dict.fromkeys(repair.column for repair in repairs if repair.taken and repair.column)
    repaired = {name: _replacements(db, server, name, repairs) for name in names}
    if in_place:
        repaired = {name: found for name, found in repaired.items() if found}
        repairs = [repair if repair.column in repaired else _as_an_offer(repair) for repair in repairs]
        repairs = [
            repair.model_copy(
                update={"if_reversed": _replacements(db, server, repair.column, reversed_in(repairs, repair))}
            )
            if repair.column and repair.steps
            else repair
            for repair in repairs
        ]
    return server.model_copy(update={"repaired": repaired}), list(repairs)
