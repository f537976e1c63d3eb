"""The columns that tell a table's rows apart."""

from collections.abc import Collection, Sequence
from itertools import combinations
from math import prod

from datavet.meaning.schema.names import ALIKE, SAME, likeness
from datavet.meaning.schema.sample import Field, SampledTable
from datavet.values.vocabulary import suggests

MOST_REPEATED = 0.1
"""The share of a key's rows that may repeat another's value, or have none."""
MOST_REPEATED_PARTS = 0.01
"""That share for a key of several columns, which are more easily all but unique by chance."""
SPARSE = 20
"""With so many possible combinations for each row, chance alone makes them all but unique."""
MOST_PARTS = 3
MOST_COMBINED = 7
MEASURES = ("age", "length", "mass", "pay", "amount", "rate", "temperature", "coordinate", "event_count", "scale")


def is_a_measure(field: Field) -> bool:
    return field.is_number and not field.name.marks_a_key and suggests(field.column, *MEASURES)


def ownership(table: SampledTable, field: Field) -> int:
    """SAME if a column's name says that it is this table's key, as `id` and `customer_id` do in `customers`."""
    if field.name.marks_a_key and not field.name.words:
        return SAME
    return likeness(field.name, table.subject)


def is_nearly_unique(table: SampledTable, columns: Sequence[str], share: float = MOST_REPEATED) -> bool:
    __, distinct = table.counts(columns)
    return distinct >= 2 and table.rows - distinct <= max(share * table.rows, 1 if table.rows > 4 else 0)


def repeats(table: SampledTable, columns: Sequence[str]) -> int:
    filled, distinct = table.counts(columns)
    return filled - distinct


def possible_keys(table: SampledTable) -> list[Field]:
    """The single columns to which another table could refer, the likeliest first."""
    fields = [
        field
        for field in table.fields.values()
        if field.distinct >= (1 - MOST_REPEATED) * table.sampled - 1
        and (field.type == "text" or field.name.marks_a_key or field.place == 0 or ownership(table, field) == SAME)
        and not is_a_measure(field)
        and is_nearly_unique(table, [field.column])
    ]
    return sorted(
        fields,
        key=lambda field: (
            not (field.name.marks_a_key and ownership(table, field) >= ALIKE),
            repeats(table, [field.column]) > 0,
            not (field.name.marks_a_key or field.place == 0),
            field.place,
        ),
    )


def single_key(table: SampledTable, possible: Sequence[Field], referring: Collection[str] = ()) -> Field | None:
    """The table's own key. A column that is `referring` to another table is one only if it never repeats."""
    for field in sorted(possible, key=lambda field: field.column in referring):
        is_named = field.name.marks_a_key and ownership(table, field) == SAME and field.column not in referring
        is_plausible = field.name.marks_a_key or field.place == 0 or ownership(table, field) == SAME
        if is_named or (is_plausible and not repeats(table, [field.column])):
            return field
    return None


def composite_key(table: SampledTable, referring: Collection[str], among: Collection[str] = ()) -> tuple[str, ...]:
    """The fewest columns that are unique together. Links and the time are tried before the other columns."""

    def is_likely(field: Field) -> bool:
        return field.column in referring or field.name.marks_a_key or field.column == table.source.time

    usable = [
        field
        for field in table.fields.values()
        if field.filled >= (1 - MOST_REPEATED_PARTS) * table.sampled
        and 1 < field.distinct < table.sampled
        and (not among or field.column in among)
        and (is_likely(field) or (field.type != "float" and not is_a_measure(field)))
    ]
    fields = sorted(usable, key=lambda field: (not is_likely(field), field.place))[:MOST_COMBINED]
    found: list[tuple[int, int, tuple[str, ...]]] = []
    for size in range(2, MOST_PARTS + 1):
        tried = [parts for parts in combinations(fields, size) if _could_be_unique(parts, table.sampled)]
        counts = table.distinct_in_sample([[part.column for part in parts] for parts in tried])
        for parts, distinct in zip(tried, counts, strict=True):
            unlikely = [part for part in parts if not is_likely(part)]
            is_sparse = prod(part.distinct for part in parts) > SPARSE * table.sampled
            allowed = 0 if unlikely or is_sparse else MOST_REPEATED_PARTS * table.sampled
            if table.sampled - distinct <= allowed:
                columns = tuple(part.column for part in sorted(parts, key=lambda part: part.place))
                found.append((len(unlikely), sum(part.distinct for part in unlikely), columns))
        for *__, columns in sorted(found, key=lambda entry: entry[:2])[:3]:
            if is_nearly_unique(table, columns, MOST_REPEATED_PARTS):
                return columns
        found.clear()
    return ()


def _could_be_unique(parts: Sequence[Field], rows: int) -> bool:
    return prod(part.distinct for part in parts) >= (1 - MOST_REPEATED_PARTS) * rows
