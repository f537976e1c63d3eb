"""The query that `--table` or `--query` asks for."""

from collections.abc import Callable, Sequence

from datavet.db.sql import quoted
from datavet.errors import InputError, nearest
from datavet.tables.options import ReadOptions
from datavet.text.translation import _

MOST_LISTED = 50
TableName = tuple[str, ...]
"""Its schema comes first, unless it is found without one."""


def selection(options: ReadOptions, tables: Callable[[], Sequence[TableName]], most_rows: int | None) -> str:
    """Return one SELECT for the chosen rows. With neither option, it reads the database's only table."""
    if options.table and options.query:
        raise InputError(_("Give --table or --query, not both."))
    if options.query:
        source = f"(\n{options.query.strip().rstrip('; ')}\n) AS chosen"
    else:
        source = ".".join(map(quoted, _table(options.table, tables())))
    return f"SELECT * FROM {source}" + ("" if most_rows is None else f" LIMIT {most_rows}")


def _table(wanted: str | None, tables: Sequence[TableName]) -> TableName:
    by_name = {".".join(table): table for table in tables}
    if not by_name:
        raise InputError(_("It has no table that you may read."))
    if wanted is None and len(tables) == 1:
        return tables[0]
    if wanted is not None:
        bare = wanted.strip().replace('"', "")
        for spelled in (wanted, bare, bare.removeprefix("public.").removeprefix("main.")):
            alike = [name for name in by_name if name.casefold() == spelled.casefold()]
            if spelled in by_name or len(alike) == 1:
                return by_name[spelled if spelled in by_name else alike[0]]
    more = f" and {len(by_name) - MOST_LISTED} more" if len(by_name) > MOST_LISTED else ""
    names = ", ".join(map(repr, list(by_name)[:MOST_LISTED])) + more
    if wanted is None:
        raise InputError(_("It is a database. Give --query, or --table with one of: {names}.", names=names))
    near = nearest(wanted, by_name)
    raise InputError(
        _(
            "It has no table {wanted}. {value}It has: {names}.",
            wanted=repr(wanted),
            value=_("Did you mean {near}?", near=repr(near)) + " " if near else "",
            names=names,
        )
    )
