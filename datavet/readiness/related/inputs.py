"""Reading the related tables of a run, and naming its base table."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

from datavet.db.names import match_name
from datavet.errors import InputError
from datavet.tables.cells import Cells, Dialect
from datavet.tables.databases.address import Location
from datavet.tables.databases.catalog import Constraint
from datavet.tables.options import ReadOptions
from datavet.tables.reader import read_head
from datavet.tables.related import (
    Given,
    Load,
    Place,
    has_the_same_content,
    passing_over_empty,
    places_of,
    read_places,
    stem_of,
)
from datavet.tables.stored import Input, read_input
from datavet.text.formatting import listed
from datavet.text.translation import _

UNNAMED = "table"


@dataclass(frozen=True)
class RelatedInputs:
    base: str
    """The base table's name."""
    tables: dict[str, Input]
    constraints: tuple[Constraint, ...] = ()
    locations: tuple[Location | None, ...] = ()
    """None for a frame."""
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Base:
    """Where the base table is, and how it was read."""

    location: Location | None
    reading: ReadOptions
    dialect: Dialect
    frame: Any = None

    @property
    def family(self) -> Dialect:
        """What settles a doubt about another table's dialect."""
        return Dialect(encoding=self.dialect.encoding, separator=self.dialect.separator)

    def is_at(self, place: Place) -> bool:
        if self.location is None:
            return place.frame is not None and place.frame is self.frame
        if not has_the_same_content(place.location, self.location) or self.reading.query:
            return False
        if place.table and self.reading.table:
            wanted = self.reading.table.strip().replace('"', "").removeprefix("public.").removeprefix("main.")
            return bool(match_name(wanted, [place.table]))
        return place.sheet in (None, self.dialect.sheet)


def _other_places(given: Given, base: Base, unused: Collection[str]) -> tuple[str, list[Place], tuple[Constraint, ...]]:
    """The base table's name, where the other tables are, and what their databases declare."""
    places = places_of(given)
    own = next((place for place in places if base.is_at(place)), None)
    name = base.reading.table or (stem_of(base.location) if base.location else UNNAMED)
    name = own.name if own and (base.location or not base.reading.table) else name
    others = [place for place in places if place is not own and not match_name(place.name, [name])]
    if not others:
        raise InputError(_("--related names no table but {name} itself.", name=repr(name)))
    constraints = tuple(constraint for place in places for constraint in place.constraints)
    return name, [place for place in others if not match_name(place.name, unused)], constraints


def related_inputs(given: Given, base: Base, unused: Collection[str], load: Load = read_input) -> RelatedInputs:
    """The tables but for the base and the `unused`."""
    name, places, constraints = _other_places(given, base, unused)
    tables = read_places(places, {place.name: base.family for place in places}, base.reading, load)
    inputs = RelatedInputs(name, tables, constraints, tuple(place.location for place in places))
    if empty := [repr(place.name) for place in places if place.name not in tables]:
        return replace(inputs, notes=(_("Left out, with no rows: {tables}.", tables=listed(empty, 10)),))
    return inputs


def related_heads(given: Given, base: Base, unused: Collection[str]) -> dict[str, Cells]:
    """The names of the tables' columns, from their first rows."""
    heads = {}
    for place in _other_places(given, base, unused)[1]:
        with passing_over_empty(place):
            if place.location:
                heads[place.name] = read_head(place.location, place.options(base.reading), base.family)
    return heads
