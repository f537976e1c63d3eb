"""How many of each column's values are among those of each possible key."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import gcd
from typing import Any

from datavet.db.database import Database
from datavet.db.sql import quoted
from datavet.meaning.schema.sample import Field, SampledTable, new_table

MOST_VALUES = 2_000
"""Of each column."""
AT_ONCE = 100
SHIFTS = (-2, -1, 1, 2)


@dataclass(frozen=True)
class Inclusion:
    child: Field
    parent: Field
    found: int
    """Distinct values."""
    of_values: float
    of_rows: float
    by_chance: float
    """The share of the numbers next to the child's that the key has too. In a key without gaps it is 1."""
    low: float
    high: float
    mean: float
    """The least, the greatest and the mean number that was found, each as its place in the key's range, from 0 to 1."""


def inclusions(
    db: Database, tables: Mapping[str, SampledTable], pairs: Mapping[Field, Sequence[Field]]
) -> list[Inclusion]:
    """`pairs` has the columns to count for each key. One that has none of its values gets no entry."""
    fields = list(dict.fromkeys(child for children in pairs.values() for child in children))
    numbers = {field: number for number, field in enumerate(fields)}
    values = new_table(db, "SELECT 0 AS child, '' AS value, 0::BIGINT AS n LIMIT 0")
    for at in range(0, len(fields), AT_ONCE):
        parts = (_values(tables[field.table], field, numbers[field]) for field in fields[at : at + AT_ONCE])
        db.run(f"INSERT INTO {values} {' UNION ALL '.join(parts)}")
    totals = {child: rest for child, *rest in db.rows(f"SELECT child, count(*), sum(n) FROM {values} GROUP BY 1")}
    found = []
    for parent, children in pairs.items():
        theirs = f"(FROM {values} WHERE child IN {[numbers[child] for child in children]})"
        for child, distinct, rows, near, *ends in _count(db, tables[parent.table], parent, theirs) if children else ():
            if distinct:
                shares = distinct / totals[child][0], rows / totals[child][1], near / len(SHIFTS) / totals[child][0]
                low, high, mean = (_place(number, parent) for number in ends)
                found.append(Inclusion(fields[child], parent, distinct, *shares, low, high, mean))
    db.run(f"DROP TABLE {values}")
    return found


def _values(table: SampledTable, field: Field, number: int) -> str:
    return f"""(SELECT {number}, value, count(*) FROM (SELECT {field.text} AS value FROM {table.sample})
        WHERE value IS NOT NULL GROUP BY value ORDER BY hash(value) LIMIT {MOST_VALUES})"""


def _count(db: Database, table: SampledTable, parent: Field, values: str) -> list[tuple[Any, ...]]:
    if parent.is_number:
        step, key = _step(table, parent), f"{quoted(parent.column)}::HUGEINT"
        sought = f"""SELECT child, n, moved AS shift, number, number + moved * {step} AS sought
            FROM (SELECT *, try_cast(value AS BIGINT)::HUGEINT AS number FROM {values}), unnest({[0, *SHIFTS]}) t(moved)
            WHERE number::VARCHAR = value"""
    else:
        key, sought = parent.text, f"SELECT child, n, 0 AS shift, NULL::BIGINT AS number, value AS sought FROM {values}"
    return db.rows(
        f"""SELECT child, count(*) FILTER (shift = 0), sum(n) FILTER (shift = 0), count(*) FILTER (shift <> 0),
            min(number) FILTER (shift = 0), max(number) FILTER (shift = 0),
            sum(number::DOUBLE * n) FILTER (shift = 0) / sum(n) FILTER (shift = 0)
        FROM ({sought}) SEMI JOIN (SELECT {key} AS present FROM {table.source.sql}) ON sought = present
        GROUP BY 1 ORDER BY 1"""
    )


def _step(table: SampledTable, key: Field) -> int:
    """10 for a key such as 10, 20, 30."""
    numbers = table.db.values(f"SELECT {quoted(key.column)} FROM {table.sample} LIMIT 200")
    return gcd(*(int(number - key.low) for number in numbers if number is not None)) or 1


def _place(number: float | None, key: Field) -> float:
    return 0.0 if number is None else (number - key.low) / max(key.high - key.low, 1)
