"""The contract's conditions on single rows, as SQL. `check` counts the rows that meet each, and `transform` warns."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from datavet.db.frame import Column, as_text, computed
from datavet.db.sql import literal, literals, lookup, position_in
from datavet.db.types import CALENDAR, NUMERIC, TEMPORAL
from datavet.meaning.relations.records import Relation
from datavet.recipes.contract.limits import absurd_ends
from datavet.recipes.contract.records import ColumnContract, Contract

SECONDS_A_DAY = 86_400


@dataclass(frozen=True)
class Condition:
    kind: str
    name: str
    """A column, or the place of a relation or a dependency in the contract."""
    columns: tuple[str, ...]
    is_met: Column
    """True in a row that is out of the ordinary."""

    @property
    def key(self) -> str:
        return f"{self.kind}:{self.name}"


def as_number(column: Column) -> Column:
    """A number as a float, and a date as days since 1970."""
    if column.type in CALENDAR:
        return computed(f"epoch({column}) / {SECONDS_A_DAY}", "float", column)
    cast = f"{column}::DOUBLE" if column.type in NUMERIC else f"try_cast({column} AS DOUBLE)"
    return computed(f"CASE WHEN isfinite({cast}) THEN {cast} END", "float", column)


def shape_sql(text: str) -> str:
    """SQL for how a code is written: `CA-2019` gives `AA-9999`."""
    return f"regexp_replace(regexp_replace({text}, '[0-9]', '9', 'g'), '[A-Za-z]', 'A', 'g')"


def shape_of(text: str) -> str:
    return re.sub("[A-Za-z]", "A", re.sub("[0-9]", "9", text))


def presence(cell: Column) -> Column:
    """1 in place of any cell."""
    return computed(f"CASE WHEN {cell} IS NOT NULL THEN 1.0::DOUBLE END", "float", cell)


def breaks(relation: Relation, cells: Mapping[str, Column]) -> Column | None:
    """Whether a row breaks the relation, or None if one of its columns is absent or of another type."""
    if not all(
        name in cells and cells[name].type in (TEMPORAL if name in relation.times else NUMERIC)
        for name in relation.columns
    ):
        return None
    holds = relation.holds({name: str(cells[name]) for name in relation.columns})
    return computed(f"NOT ({holds})", "boolean", *(cells[name] for name in relation.columns))


def compared(column: ColumnContract, cell: Column) -> Column:
    """The cell in the form in which the contract knows it."""
    if column.labels:
        return as_text(cell)
    return as_number(cell) if column.numbers or column.dates else presence(cell)


def conditions(contract: Contract, cells: Mapping[str, Column]) -> Iterator[Condition]:
    """Yield those that read only `cells`, which are columns of the clean table."""
    for column in contract.columns:
        if (cell := cells.get(column.name)) is not None:
            value = compared(column, cell)
            for kind, sql in _of_a_column(column, str(value)):
                yield Condition(kind, column.name, (column.name,), computed(sql, "boolean", value))
    for at, relation in enumerate(contract.relations):
        if is_met := breaks(relation, cells):
            yield Condition("relation", str(at), relation.columns, is_met)
    for at, dependency in enumerate(contract.dependencies):
        if {dependency.key, dependency.column} <= cells.keys():
            key, label = as_text(cells[dependency.key]), as_text(cells[dependency.column])
            is_known = f"{label} IN ({literals(sorted(set(dependency.labels.values())))})"
            sql = f"{is_known} AND {label} <> {lookup(str(key), dependency.labels, 'VARCHAR')}"
            names = (dependency.column, dependency.key)
            yield Condition("dependency", str(at), names, computed(sql, "boolean", label, key))


def _of_a_column(column: ColumnContract, value: str) -> Iterator[tuple[str, str]]:
    yield "gaps", f"{value} IS NULL"
    if ranged := column.numbers or column.dates:
        low, high = map(literal, ranged.limits)
        yield "out_of_range", f"{value} NOT BETWEEN {low} AND {high}"
        yield "fraction", f"{value} <> floor({value})"
    if numbers := column.numbers:
        yield "outside", f"{value} NOT BETWEEN {literal(numbers.least)} AND {literal(numbers.most)}"
        yield "absurd", f"{value} NOT BETWEEN {' AND '.join(map(literal, absurd_ends(column)))}"
        if numbers.least >= 0:
            yield "negative", f"{value} < 0"
    if column.dates:
        yield "outside", f"{value} < {literal(column.dates.first)}"
    if labels := column.labels:
        yield "new_labels", f"{value} IS NOT NULL AND {position_in(value, labels.counts)} IS NULL"
        if labels.shapes:
            yield "format", f"{shape_sql(value)} NOT IN ({literals(labels.shapes)})"
