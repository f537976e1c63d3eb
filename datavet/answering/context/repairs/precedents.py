"""How an answer's tables were read and repaired, which settles what a later file leaves open."""

from collections.abc import Collection, Iterator, Sequence
from typing import Annotated

from pydantic import Field

from datavet.answering.context.context_map import ContextMap, TableInfo
from datavet.answering.context.repairs.records import Repair
from datavet.answering.context.table_names import folder_of, stem_of
from datavet.answering.script import mentions
from datavet.records import Record
from datavet.values.conventions import Conventions

CARRIED_STEPS = ("codes_to_null", "parse_numbers", "parse_dates")
"""They say how a source writes its values. Other steps name the cells of one file, which may be personal."""
TypeName = Annotated[str, Field(pattern=r"^[A-Z_ ]*(\([0-9,]+\))?$")]


class Precedent(Record):
    """A table as an earlier answer had it."""

    name: str
    types: dict[str, TypeName]
    """Of its columns, with the repairs. A nested type is blank."""
    files: tuple[str, ...]
    file_column: str = ""
    """Set for like files."""
    suffix: str = ""
    conventions: Conventions = Conventions()
    repairs: tuple[Repair, ...] = ()
    named_as: tuple[str, ...] = ()
    """Those of its names that the code has."""

    def has_columns(self, columns: Collection[str]) -> bool:
        return {name.casefold() for name in self.types if name != self.file_column} == set(columns)


def precedents_of(code: str, context: ContextMap, earlier: Sequence[Precedent]) -> Iterator[Precedent]:
    """Yield each table that the code names. It keeps the `earlier` repairs that found nothing to do this time."""
    before = {precedent.name: precedent.repairs for precedent in earlier}
    for table in context.tables:
        if names := tuple(name for name in table.names if mentions(code, name)):
            repairs = list(_lasting_repairs(table))
            made = {(repair.column, step.op) for repair in repairs for step in repair.steps}
            idle = [one for one in before.get(table.name, ()) if (one.column, one.steps[0].op) not in made]
            yield Precedent(
                name=table.name,
                types={one.name: one.type if _is_simple(one.type) else "" for one in table.columns},
                files=tuple(table.files),
                file_column=table.file_column,
                suffix=table.reading.suffix,
                conventions=table.reading.conventions,
                repairs=(*idle, *repairs),
                named_as=names,
            )


def _is_simple(kind: str) -> bool:
    return (kind.startswith("DECIMAL(") and kind.endswith(")")) or kind.replace(" ", "").isalpha()


def _lasting_repairs(table: TableInfo) -> Iterator[Repair]:
    for repair in table.repairs:
        if repair.taken and repair.steps and all(step.op in CARRIED_STEPS for step in repair.steps):
            yield Repair(key=repair.key, column=repair.column, taken=True, evidence="", steps=repair.steps)


def precedent_for(
    precedents: Sequence[Precedent], file: str, suffix: str, columns: Collection[str]
) -> Precedent | None:
    """Return the earlier table of the like files beside this one, or else its own. `columns` are in folded case."""
    placed = [precedent for precedent in precedents if precedent.suffix == suffix]
    like = (
        one
        for one in placed
        if one.file_column and folder_of(one.files[0]) == folder_of(file) and one.has_columns(columns)
    )
    own = (one for one in placed if file in one.files or one.name.lower() == f"{stem_of(file)}{suffix}".lower())
    return next(like, None) or next(own, None)
