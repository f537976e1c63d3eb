"""Links by several columns, and keys that tables share with no parent."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, permutations, product
from math import prod

from datavet.meaning.schema.keys import composite_key, is_nearly_unique
from datavet.meaning.schema.links import LEAST_FOUND
from datavet.meaning.schema.names import ALIKE, SAME, likeness
from datavet.meaning.schema.records import Link, SharedKey
from datavet.meaning.schema.sample import Field, SampledTable, all_filled, matching
from datavet.values.vocabulary import suggests

MOST_TRIED = 6
LEAST_SHARED = 0.3
FEWEST_SHARED = 5
FEWEST_UNNAMED = 100
"""So many different texts, such as e-mail addresses, name subjects whatever their column is called."""


def found_share(child: SampledTable, columns: Sequence[str], parent: SampledTable, key: Sequence[str]) -> float:
    """The share of the child's sampled and filled rows whose values the parent has."""
    joined = matching(child.source, columns, parent.source, key)
    share = child.db.value(
        f"""SELECT avg(EXISTS (FROM {parent.source.sql} AS parent WHERE {joined})::INTEGER)
        FROM {child.sample} AS child WHERE {all_filled(columns, "child.")}"""
    )
    return float(share or 0)


def composite_links(
    tables: Mapping[str, SampledTable], keys: Mapping[str, tuple[str, ...]], links: Sequence[Link], base: str | None
) -> list[Link]:
    """The links to keys of several columns, between tables that no other link joins."""
    refers = {(link.child, link.child_columns[0]): link.parent for link in links if len(link.child_columns) == 1}
    joined = {frozenset((link.child, link.parent)) for link in links}
    found: list[Link] = []
    for child, parent in permutations(sorted(tables.values(), key=lambda table: table.name != base), 2):
        pair = frozenset((child.name, parent.name))
        if (
            pair in joined
            or child.is_like(parent)
            or not (key := _key_for(child, parent, keys.get(parent.name, ()), refers))
        ):
            continue
        options = [list(_counterparts(child, parent, parent.fields[part], refers)) for part in key]
        for columns in islice((columns for columns in product(*options) if len(set(columns)) == len(key)), MOST_TRIED):
            is_a_junction = all((parent.name, part) in refers and not parent.fields[part].is_date for part in key)
            if is_a_junction and is_nearly_unique(child, columns):
                continue
            if found_share(child, columns, parent, key) >= LEAST_FOUND:
                found.append(Link(child=child.name, child_columns=columns, parent=parent.name, parent_columns=key))
                joined.add(pair)
                if not any(refers.get((child.name, column)) for column in columns):
                    break
    return _without_other_times(found, tables)


def _without_other_times(links: Sequence[Link], tables: Mapping[str, SampledTable]) -> list[Link]:
    """Two links to one parent differ in what they refer to, as an origin and a destination do, and not in a date."""
    kept: dict[tuple[str, ...], Link] = {}
    for link in links:
        undated = (column for column in link.child_columns if not tables[link.child].fields[column].is_date)
        kept.setdefault((link.child, link.parent, *undated), link)
    return list(kept.values())


def _key_for(
    child: SampledTable, parent: SampledTable, key: tuple[str, ...], refers: Mapping[tuple[str, str], str]
) -> tuple[str, ...]:
    """The parent's key of several columns: its own, or else one among the columns that the child has too.

    Two tables that each have a number for their rows, and refer to the same others, stand side by side.
    """
    shared = [
        column
        for column, field in parent.fields.items()
        if (column,) != key and any(_counterparts(child, parent, field, refers))
    ]
    if len(key) > 1 and set(key) <= set(shared):
        return key
    referring = [column for column in shared if (parent.name, column) in refers]
    shared = [column for column in shared if column in referring or _could_be_a_part(parent.fields[column])]
    if len(shared) < 2 or set(shared) == set(referring):
        return ()
    other = composite_key(parent, referring, shared)
    is_dense = bool(other) and parent.rows >= 0.5 * _combinations(parent, other)
    return other if is_dense and not set(other) <= set(referring) else ()


def _could_be_a_part(field: Field) -> bool:
    return field.is_date or field.name.marks_a_key or suggests(field.column, "period", "tick", "cluster")


def _combinations(table: SampledTable, columns: Sequence[str]) -> int:
    return prod(table.fields[column].distinct for column in columns)


def _counterparts(
    child: SampledTable, parent: SampledTable, part: Field, refers: Mapping[tuple[str, str], str]
) -> Iterator[str]:
    """The child's columns that could stand for one part of a key, the likeliest first."""
    target, ranked = refers.get((parent.name, part.column)), []
    for field in child.fields.values():
        if (field.is_date, field.is_number) != (part.is_date, part.is_number):
            continue
        named = SAME if field.column.casefold() == part.column.casefold() else likeness(field.name, part.name)
        if not part.name.words and part.name.marks_a_key:
            named = max(named, likeness(field.name, parent.subject))
        if target and (other := refers.get((child.name, field.column))):
            named = max(named, ALIKE) if other == target else 0
        if field.is_date and field.column == child.source.time:
            named += ALIKE
        if named:
            ranked.append((-named, field.place, field.column))
    yield from (column for *__, column in sorted(ranked))


def shared_keys(tables: Mapping[str, SampledTable], links: Sequence[Link]) -> list[SharedKey]:
    """Columns that several tables name alike and fill with the same values, and that no link accounts for."""
    linked = {(link.child, *link.child_columns) for link in links} | {
        (link.parent, *link.parent_columns) for link in links
    }
    groups: list[list[Field]] = []
    for table in tables.values():
        for field in table.fields.values():
            if (table.name, field.column) in linked or not _names_a_subject(field):
                continue
            alike = (group for group in groups if likeness(field.name, group[0].name) == SAME)
            if group := next((group for group in alike if _belongs(field, group, tables)), None):
                group.append(field)
            else:
                groups.append([field])
    return [
        SharedKey(columns={field.table: (field.column,) for field in group})
        for group in groups
        if len(group) > 1 and not all(is_nearly_unique(tables[field.table], [field.column]) for field in group)
    ]


def _names_a_subject(field: Field) -> bool:
    is_named = field.name.marks_a_key or suggests(field.column, "identifier", "subject", "party", "cluster")
    is_named |= field.type == "text" and field.distinct >= FEWEST_UNNAMED and not suggests(field.column, "nominal")
    is_a_kind = suggests(field.column, "status", "postal_code", "place") or _is_a_count(field)
    return is_named and bool(field.name.words) and not (is_a_kind or field.is_date) and field.distinct >= FEWEST_SHARED


def _is_a_count(field: Field) -> bool:
    """`customer_age` and `num_customers` are about a subject, and name none."""
    is_plural = field.is_number and field.name.stem.endswith("s")
    return is_plural or (not field.name.marks_a_key and len(field.name.words) > 1)


def _belongs(field: Field, group: Sequence[Field], tables: Mapping[str, SampledTable]) -> bool:
    if any(other.table == field.table or tables[other.table].is_like(tables[field.table]) for other in group):
        return False
    return any(
        found_share(tables[ours.table], [ours.column], tables[theirs.table], [theirs.column]) >= LEAST_SHARED
        for ours, theirs in ((field, group[0]), (group[0], field))
    )
