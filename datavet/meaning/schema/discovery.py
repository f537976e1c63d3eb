"""Finding the schema of some tables. What a database declares or the user states stands, and the rest is inferred."""

from collections.abc import Callable, Mapping, Sequence

from datavet.db.database import Database
from datavet.meaning.schema.composite import composite_links, shared_keys
from datavet.meaning.schema.inclusion import inclusions
from datavet.meaning.schema.keys import composite_key, possible_keys, single_key
from datavet.meaning.schema.links import Evidence, single_links
from datavet.meaning.schema.records import Key, Link, Schema
from datavet.meaning.schema.sample import SampledTable, Source, all_filled, matching, sampled_tables
from datavet.meaning.schema.times import times_of

NOTHING_KNOWN = Schema()


def discover(
    db: Database,
    sources: Mapping[str, Source],
    known: Schema = NOTHING_KNOWN,
    base: str | None = None,
    is_refused: Callable[[Link], bool] = lambda link: False,
) -> tuple[Schema, list[Link]]:
    """The schema, and the links that were found and refused. Of two tables with one key, `base` is the child."""
    tables = sampled_tables(db, sources)
    possible = {name: possible_keys(table) for name, table in tables.items()}
    for key in known.keys:
        if len(key.columns) == 1 and (field := tables[key.table].fields.get(key.columns[0])):
            possible[key.table] = [field, *(other for other in possible[key.table] if other is not field)]
    evidence, fields = (
        Evidence(tables, possible),
        [field for table in tables.values() for field in table.fields.values()],
    )
    pairs = {
        key: [field for field in fields if evidence.is_worth_counting(field, key)]
        for keys in possible.values()
        for key in keys
    }
    found = single_links(evidence, inclusions(db, tables, pairs), base)
    links = [*known.links, *(link for link in found if _is_new(link, known.links))]
    keys = {}
    for name, table in tables.items():
        referring = {column for link in links if link.child == name for column in link.child_columns}
        referred = [link.parent_columns for link in links if link.parent == name]
        single = single_key(table, possible[name], referring)
        keys[name] = (
            known.key_of(name)
            or ((single.column,) if single else ())
            or next(iter(referred), ())
            or composite_key(table, referring)
        )
    links += composite_links(tables, keys, links, base)
    refused = [link for link in links if is_refused(link)]
    kept = [_with_orphans(link, tables) for link in links if link not in refused]
    schema = Schema(
        keys=tuple(Key(table=name, columns=columns) for name, columns in keys.items() if columns),
        links=tuple(kept),
        shared=tuple(shared_keys(tables, links)),
        times=times_of(tables, kept),
    )
    for table in tables.values():
        db.run(f"DROP TABLE {table.sample}")
    return schema, refused


def _is_new(link: Link, known: Sequence[Link]) -> bool:
    """Whether no known link says what the column refers to, or runs the other way."""
    ours, theirs = (link.child, link.child_columns), (link.parent, link.parent_columns)
    return not any(
        (other.child, other.child_columns) == ours
        or ((other.child, other.child_columns), (other.parent, other.parent_columns)) == (theirs, ours)
        for other in known
    )


def orphan_rows(link: Link, child: Source, parent: Source) -> str:
    """A subquery for the child's filled rows that have no parent."""
    joined = matching(child, link.child_columns, parent, link.parent_columns)
    return f"""(SELECT child.* FROM {child.sql} AS child ANTI JOIN {parent.sql} AS parent ON {joined}
        WHERE {all_filled(link.child_columns, "child.")})"""


def _with_orphans(link: Link, tables: Mapping[str, SampledTable]) -> Link:
    child, parent = tables[link.child], tables[link.parent]
    orphans, filled = child.db.row(
        f"""SELECT (SELECT count(*) FROM {orphan_rows(link, child.source, parent.source)}),
            (SELECT count(*) FROM {child.source.sql} WHERE {all_filled(link.child_columns)})"""
    )
    return link.model_copy(update={"orphans": float(f"{orphans / max(filled, 1):.4g}")})
