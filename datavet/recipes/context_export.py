"""A recipe's context as part of the exported SELECT."""

from collections.abc import Mapping

from datavet.db.database import Database
from datavet.db.frame import Column, Frame
from datavet.db.names import LINE
from datavet.db.sql import quoted
from datavet.recipes.context.columns import base_sql
from datavet.recipes.context.queries import events_query, history_query, lookup_query
from datavet.recipes.context.records import Lookup
from datavet.recipes.recipe import Recipe, run_steps
from datavet.recipes.unstored import UnstoredFrame


def context_select(db: Database, recipe: Recipe, clean: str, related: Mapping[str, str]) -> str:
    """Return the clean rows with their context. `clean` and each of `related` is a SELECT from `raw`."""
    assert recipe.context
    tables = {name: f"__related_{at}" for at, name in enumerate(related, 1)}
    parts = [f"__clean AS MATERIALIZED (SELECT row_number() OVER () AS {LINE}, * FROM (\n{clean}\n))"]
    for name, select in related.items():
        reading = select if name.lower() == "raw" else f"WITH raw AS (FROM {quoted(name)}) FROM (\n{select}\n)"
        parts.append(f"{tables[name]} AS MATERIALIZED (SELECT row_number() OVER () AS {LINE}, * FROM ({reading}))")
    parts.append(f"__base AS MATERIALIZED {base_sql(_clean_frame(db, recipe), recipe.context)}")
    joins = ""
    for at, source in enumerate(recipe.context.sources, 1):
        if isinstance(source, Lookup):
            query = lookup_query(source, "__base", tables)
        else:
            query = history_query(source, "__base", events_query(source, "__base", tables))
        parts.append(f"__context_{at} AS (\n    {query}\n)")
        joins += f"\nLEFT JOIN __context_{at} USING ({LINE})"
    return "WITH\n\n" + ",\n\n".join(parts) + f"\n\nSELECT * EXCLUDE ({LINE})\nFROM __clean{joins}\nORDER BY {LINE}"


def _clean_frame(db: Database, recipe: Recipe) -> Frame:
    """The columns of `__clean`, with the types that the repairs give them."""
    start = {name: Column(quoted(name), form.type, name) for name, form in recipe.columns.items()}
    repairs = (step for step in recipe.row_keeping_steps() if step.repairs)
    repaired = run_steps(UnstoredFrame(db, "", 0, start), repairs).columns
    columns = {
        name: Column(f"c{at}", column.type, name, stored_as=name) for at, (name, column) in enumerate(repaired.items())
    }
    return UnstoredFrame(db, "__clean", 0, columns)
