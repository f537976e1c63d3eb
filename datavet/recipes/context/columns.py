"""Adding a context's columns to a frame."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace

from datavet.db.contents import digest
from datavet.db.frame import Column, Frame
from datavet.db.names import LINE
from datavet.db.sql import quoted
from datavet.db.types import NUMERIC, SQL_TYPES, ColumnType
from datavet.errors import DatavetError
from datavet.recipes.context.queries import events_query, history_query, lookup_query
from datavet.recipes.context.records import Attribute, Context, History, Summary
from datavet.recipes.context.tail import events_in, own_rows
from datavet.recipes.steps import ParseDates
from datavet.text.formatting import counted, listed, percent
from datavet.text.translation import _

Related = Mapping[str, Frame]
"""The clean related tables, by name."""
NOTABLE_EXCESS = 0.2


def parsed_base(clean: Frame, context: Context) -> Frame:
    """The base table with the times and numbers that the context reads."""
    for step in context.parsing:
        kind = clean.columns[step.column].type
        if kind == "text" or (kind in NUMERIC and isinstance(step, ParseDates)):
            clean = step.apply(clean)
    return clean


def base_sql(clean: Frame, context: Context) -> str:
    return table_sql(parsed_base(clean, context), context.base_columns())


def table_sql(frame: Frame, names: list[str]) -> str:
    return f"({replace(frame.only(names), hidden=(LINE,)).query(hidden=True)})"


def context_columns(clean: Frame, context: Context, related: Related, asking: Frame | None = None) -> dict[str, Column]:
    """The context of each row of `clean`, or of each row of `asking`, which holds some of those."""
    db, asking = clean.db, asking or clean
    tables = {name: table_sql(related[name], columns) for name, columns in context.related_columns().items()}
    base, asked = base_sql(clean, context), base_sql(asking, context)
    with_tail = own_rows(db, context, base) if context.tail and context.own else None
    places = f"SELECT {LINE}, row_number() OVER () AS place FROM {replace(asking, filters=()).rows()}"
    columns = {}
    for source in context.sources:
        if not isinstance(source, History):
            query, outputs = lookup_query(source, asked, tables), list[Attribute | Summary](source.attributes)
        else:
            events = (
                events_in(with_tail, source) if with_tail and not source.table else events_query(source, base, tables)
            )
            query, outputs = history_query(source, asked, events), list(source.summaries)
        table = f"context_{digest(query)[:24]}"
        aliases = {f"{table}_{at}": output for at, output in enumerate(outputs)}
        named = (f"{quoted(output.name)}::{SQL_TYPES[_type(output)]} AS {alias}" for alias, output in aliases.items())
        in_order = f"SELECT {', '.join(named)} FROM ({places}) LEFT JOIN ({query}) USING ({LINE}) ORDER BY place"
        if clean.contents and asking is clean and not with_tail:
            stored = db.kept_table(table, in_order)
        else:
            db.run(f"CREATE OR REPLACE TABLE {table} AS {in_order}")
            stored = table
        if db.value(f"SELECT count(*) FROM {stored}") != asking.size:
            raise DatavetError(_("A join changed the number of rows, so its features cannot be trusted."))
        for alias, output in aliases.items():
            columns[output.name] = Column(alias, _type(output), output.origin, kept_in=stored)
    return columns


def with_context(clean: Frame, context: Context | None, related: Related) -> Frame:
    if not context:
        return clean
    return replace(clean, columns={**clean.columns, **context_columns(clean, context, related)})


def empty_share(frame: Frame, history: History) -> tuple[float, int]:
    """The share of rows for which a history's first summary found nothing, and the number of rows."""
    first = history.summaries[0]
    column = frame.columns[first.name]
    is_empty = f"coalesce({column}, 0) = 0" if first.statistic == "count" else f"{column} IS NULL"
    empty, rows = frame.db.row(f"SELECT count(*) FILTER ({is_empty}), count(*) FROM {frame.rows(column)}")
    return empty / max(rows, 1), rows


def too_little_history(frame: Frame, context: Context | None) -> Iterator[str]:
    """Yield a warning for each table in which far more rows find no earlier rows than did in the run."""
    short: dict[str | None, tuple[float, int, History]] = {}
    for history in context.histories if context else ():
        (share, rows), usual = empty_share(frame, history), history.usually_empty
        if rows and share > usual + NOTABLE_EXCESS + 3 * math.sqrt(usual * (1 - usual) / rows):
            short.setdefault(history.table, (share, rows, history))
    for table, (share, rows, history) in short.items():
        about = {
            "feature": repr(history.summaries[0].name),
            "share": percent(share),
            "rows": counted(rows, "row"),
            "usual": percent(history.usually_empty),
        }
        found = _(
            "There is too little history: {feature} finds no earlier row for {share} of {rows}, against {usual} in "
            "the run.",
            **about,
        )
        if table:
            yield f"{found} " + _("Give the rows of {table} that lead up to these.", table=repr(table))
        else:
            late = listed(map(repr, context.late)) if context else ""
            fix = _("Add the rows since the run, with {late}.", late=late) if late else _("Add the rows since the run.")
            yield f"{found} {fix}"
    if context and context.own and context.tail and not context.tail.is_whole:
        yield _("The recipe keeps only the run's latest rows, so features over all earlier rows see fewer.")


def _type(output: Attribute | Summary) -> ColumnType:
    return output.type if isinstance(output, Attribute) and not output.is_an_age else "float"
