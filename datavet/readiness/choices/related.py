"""The user's choices as they concern related tables, whose columns are written `table.column`."""

import re
from collections.abc import Collection, Mapping, Sequence

from datavet.db.names import find_column, match_name
from datavet.errors import InputError, suggestion
from datavet.meaning.schema.records import Link
from datavet.readiness.choices.keys import parse_key
from datavet.readiness.choices.records import ALL, Choices
from datavet.tables.cells import Cells
from datavet.text.translation import _

Columns = Mapping[str, Sequence[str]]
"""The names of each table's columns."""


def with_related_names(cells: Cells, related: Mapping[str, Cells]) -> Cells:
    """The base table's description, with every further name that a choice may use."""
    names = [
        name
        for table, theirs in related.items()
        for name in (table, *(f"{table}.{column}" for column in (*theirs.names, *theirs.empty_columns)))
    ]
    return Cells(**cells.model_dump() | {"names": list(dict.fromkeys([*cells.names, *names]))}) if related else cells


def choices_for(table: str, cells: Cells, choices: Choices) -> Choices:
    """What the choices say about one related table, in the words of a run on that table alone."""
    own = {f"{table}.{column}": column for column in (*cells.names, *cells.empty_columns)}

    def bare(written: str) -> str:
        key = parse_key(written, [*own, table])
        if key.column in own:
            return str(key._replace(column=own[key.column]))
        return str(key._replace(column="")) if key.column == table else ALL if written == ALL else ""

    offers = (offer for offer in choices.accepted if not offer.is_the_evaluators)
    return Choices(
        accept=tuple(filter(None, map(bare, choices.accept))),
        accepted=tuple(offer.model_copy(update={"key": key}) for offer in offers if (key := bare(offer.key))),
        refuse=tuple(filter(None, map(bare, choices.refuse))),
        columns={own[name]: correction for name, correction in choices.columns.items() if name in own},
    )


def stated_link(written: str, columns: Columns, unused: Collection[str]) -> Link | None:
    """The link in a line such as `orders.customer -> customers.id`. None if one of its tables is `unused`."""
    sides = [side.strip() for side in written.split("->")]
    try:
        if len(sides) != 2:
            raise InputError(_("Write a link as `orders.customer -> customers.id`."))
        child, parent = (table_in(side, [*columns, *unused]) for side in sides)
        if child in unused or parent in unused:
            return None
        ours, theirs = (
            _columns_in(side[len(table) :], table, columns[table])
            for side, table in zip(sides, (child, parent), strict=True)
        )
        if len(ours) != len(theirs):
            raise InputError(_("Both sides need the same number of columns."))
    except InputError as error:
        raise InputError(f"links: {written!r}: {error}") from None
    return Link(child=child, child_columns=ours, parent=parent, parent_columns=theirs, certainty="confirmed")


def table_in(written: str, tables: Collection[str]) -> str:
    """The table whose name starts a text such as `orders.id`."""
    fitting = [table for table in tables if re.match(rf"{re.escape(table)}(?:\.|\s*\()", written, re.IGNORECASE)]
    if not fitting and match_name(written, tables):
        raise InputError(_("Write a link as `orders.customer -> customers.id`."))
    return max(fitting, key=len) if fitting else find_table(re.split(r"[.(]", written)[0].strip(), tables)


def find_table(name: str, tables: Collection[str]) -> str:
    if (found := match_name(name, tables)) is None:
        raise InputError(_("There is no table {name}. {hint}", name=repr(name), hint=suggestion(name, tables)))
    return found


def _columns_in(written: str, table: str, names: Sequence[str]) -> tuple[str, ...]:
    written = written.strip().removeprefix(".")
    if name := match_name(written, names):
        return (name,)
    parts = re.split(r"[,+]", written[1:-1] if written.startswith("(") and written.endswith(")") else written)
    return tuple(find_column(part.strip().removeprefix(f"{table}."), names) for part in parts)
