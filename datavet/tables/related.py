"""The tables that `--related` names: those of a folder, a workbook or a database, single files, or frames by name."""

import filecmp
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

from datavet.db.database import database
from datavet.db.names import match_name, tidy
from datavet.errors import InputError, NoRows, UnreadableFile, cause_of
from datavet.tables.cells import Dialect
from datavet.tables.databases.address import Address, Location, locate
from datavet.tables.databases.catalog import Constraint, catalog_of
from datavet.tables.options import ReadOptions
from datavet.tables.reader import NO_OPTIONS, NOTHING_RECORDED
from datavet.tables.readers.archives import check_readable, unpack
from datavet.tables.stored import Input, is_database, read_input
from datavet.text.translation import _

PACKED = r"(?:\.(?:gz|bz2|xz|zst|zip))?"
WORKBOOK = re.compile(rf"(?i)\.(?:xls[xmb]?|ods){PACKED}$")
TABLE = re.compile(
    rf"(?i)\.(?:[ctp]sv|tab|txt|asc|dat|tbl|parquet|pq|jsonl?|ndjson|xls[xmb]?|ods|dta|z?sav|por|sas7bdat|xpt|zip){PACKED}$"
)
DOCUMENT = re.compile(r"(?i)(?:readme|licen[cs]e|leia-?me|changelog|notes?)\b.*\.txt$")
Given = str | PathLike[str] | Sequence[str | PathLike[str]] | Mapping[Any, Any]
"""A path or an address, several of those, or frames and paths by name."""
Load = Callable[[Location, ReadOptions, Dialect], Input]


@dataclass(frozen=True, eq=False)
class Place:
    """Where one table is."""

    name: str
    location: Location | None = None
    sheet: str | None = None
    table: str | None = None
    frame: Any = None
    is_named: bool = False
    """The user gave it by itself, and not as a part of a folder, a workbook or a database."""
    constraints: tuple[Constraint, ...] = ()

    def options(self, reading: ReadOptions) -> ReadOptions:
        return for_values(reading).model_copy(update={"sheet": self.sheet, "table": self.table})

    def __str__(self) -> str:
        return f"{self.location} ({part})" if (part := self.sheet or self.table) else str(self.location or self.name)


def for_values(reading: ReadOptions) -> ReadOptions:
    """Return those of the base table's options that hold for the other tables too."""
    encoding = reading.encoding or reading.earlier_encoding
    return ReadOptions(decimal=reading.decimal, date_order=reading.date_order, earlier_encoding=encoding)


def read_related(
    given: Given,
    wanted: Collection[str] | None = None,
    recorded: Mapping[str, Dialect] | None = None,
    reading: ReadOptions = NO_OPTIONS,
    base: str | None = None,
    load: Load = read_input,
) -> dict[str, Input]:
    """Return the tables by name, but for the `base`. With `wanted`, only those of them that are there and have rows.

    `recorded` has the dialect of an earlier table of each name. `load` reads one file, or one table of a database.
    """
    places = [place for place in places_of(given) if place.name != base]
    if wanted is not None:
        by_name = {match_name(place.name, wanted): place for place in places}
        places = [replace(place, name=name) for name, place in by_name.items() if name]
    return read_places(places, recorded or {}, reading, load)


def read_places(
    places: Sequence[Place], recorded: Mapping[str, Dialect], reading: ReadOptions, load: Load = read_input
) -> dict[str, Input]:
    """Return the tables by name. One that has no rows is left out, unless it was given by itself."""
    tables = {}
    for place in places:
        with passing_over_empty(place):
            tables[place.name] = _read(place, reading, recorded.get(place.name, NOTHING_RECORDED), load)
    return tables


@contextmanager
def passing_over_empty(place: Place) -> Iterator[None]:
    """Let one of several tables have no rows. Any other error says which table it is about, and how to do without."""
    try:
        yield
    except UnreadableFile as error:
        if place.is_named:
            raise
        if not isinstance(cause_of(error).__cause__, NoRows):
            entry = f"{{{place.name}: {{use: false}}}}"
            remedy = _("To do without it, write `tables: {entry}` in choices.yaml.", entry=entry)
            raise UnreadableFile(str(place), f"{error.reason} {remedy}") from error


def _read(place: Place, reading: ReadOptions, recorded: Dialect, load: Load) -> Input:
    if place.location is not None:
        table = load(place.location, place.options(reading), recorded)
        return table.model_copy(update={"name": f"{table.name} ({place.sheet})"}) if place.sheet else table
    from datavet.tables.frames import as_pandas, read_frame

    try:
        return read_frame(as_pandas(place.frame), place.name)
    except InputError as error:
        raise InputError(_("The related table {name}: {error}", name=repr(place.name), error=error)) from None


def places_of(given: Given) -> list[Place]:
    """Return where each table is. Raises `InputError` for a path that holds none, or for two tables of one name."""
    if isinstance(given, Mapping):
        places = [_named(tidy(str(name)), table) for name, table in given.items()]
    else:
        paths: Sequence[Any] = given if isinstance(given, list | tuple) else [given]
        if not all(isinstance(path, str | PathLike) for path in paths):
            raise InputError(_("`related` takes a path, a list of paths, or a dict of frames by name."))
        places = [place for path in paths for place in _places_at(locate(path))]
    by_name: dict[str, Place] = {}
    for place in places:
        other = by_name.setdefault(place.name.casefold(), place)
        if other is not place and not (
            has_the_same_content(other.location, place.location) and other.sheet == place.sheet
        ):
            raise InputError(
                _(
                    "Two related tables are called {name}: {first} and {second}. Rename one, or leave it out.",
                    name=repr(place.name),
                    first=other,
                    second=place,
                )
            )
    return list(by_name.values())


def has_the_same_content(location: Location | None, other: Location | None) -> bool:
    if isinstance(location, Path) and isinstance(other, Path):
        return location.resolve() == other.resolve() or filecmp.cmp(location, other, shallow=False)
    return isinstance(location, Address) and isinstance(other, Address) and location.url == other.url


def stem_of(location: Location) -> str:
    """`orders` for `orders.csv.gz`."""
    return tidy(TABLE.sub("", location.name) if TABLE.search(location.name) else location.stem) or location.name


def _named(name: str, table: Any) -> Place:
    if not name:
        raise InputError(_("Each related table needs a name."))
    if not isinstance(table, str | PathLike):
        return Place(name, frame=table, is_named=True)
    location = locate(table)
    return Place(name, location, table=name if is_database(location) else None, is_named=True)


def _places_at(location: Location) -> list[Place]:
    if isinstance(location, Path) and location.is_dir() and not _is_a_dataset(location):
        places = list(_in_folder(location))
    else:
        places = _in_file(location, is_named=True)
    if not places:
        raise InputError(_("--related {path} holds no table.", path=location))
    return places


def _in_folder(folder: Path) -> Iterator[Place]:
    try:
        paths = sorted(path for path in folder.iterdir() if not path.name.startswith((".", "_", "~$")))
    except OSError as error:
        raise InputError(_("Cannot read {path}: {reason}.", path=folder, reason=error.strerror)) from None
    for path in paths:
        if path.is_dir():
            yield from (
                [Place(stem_of(path), path)] if any(path.rglob("*.parquet")) and _is_a_dataset(path, True) else []
            )
        elif (TABLE.search(path.name) and not DOCUMENT.match(path.name)) or is_database(path):
            yield from _in_file(path, is_named=False)


def _is_a_dataset(folder: Path, is_inside: bool = False) -> bool:
    """Whether the folder is one table of Parquet files, as Spark and its like write it."""
    names = [path.name for path in folder.iterdir() if not path.name.startswith((".", "_"))]
    part = r"[^=]+=.*|.*\.parquet" if is_inside else r"[^=]+=.*|(?:part|data)?[-_.]?\d.*\.parquet"
    return bool(names) and all(re.fullmatch(part, name) for name in names)


def _in_file(location: Location, is_named: bool) -> list[Place]:
    if isinstance(location, Path):
        check_readable(location)
    try:
        if isinstance(location, Address) or is_database(location):
            catalog = catalog_of(location)
            return [
                Place(
                    tidy(table),
                    location,
                    table=table,
                    constraints=tuple(declared for declared in catalog.constraints if declared.table == table),
                )
                for table in catalog.tables
            ]
        sheets = _sheets_of(location) if WORKBOOK.search(location.name) else []
    except InputError as error:
        raise UnreadableFile(str(location), str(error)) from error
    if len(sheets) > 1:
        return [Place(tidy(sheet), location, sheet=sheet) for sheet in sheets]
    return [Place(stem_of(location), location, is_named=is_named)]


def _sheets_of(path: Path) -> list[str]:
    from datavet.tables.readers.excel import sheets_with_tables

    with database() as db:
        unpacked, kind = unpack(db, path)
        return sheets_with_tables(unpacked, db.settings) if kind == "workbook" else []
