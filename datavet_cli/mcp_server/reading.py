"""How a client may ask for a file to be read, and the names that this shows it."""

from contextlib import suppress
from itertools import zip_longest
from pathlib import Path
from typing import Literal

from datavet.answering.masks.lifting import EVERYTHING
from datavet.errors import InputError, Refusal
from datavet.meaning.personal import suspected_kind
from datavet.records import Record
from datavet.tables.options import ReadOptions, read_options
from datavet.tables.reader import read_head
from datavet.tables.related import places_of
from datavet_cli.mcp_server.session import Session


class Reading(Record):
    """How to read the file, where datavet's own reading is wrong. `table` is for a database file. `header_line`
    counts from 1, and 0 means no header."""

    sheet: str | None = None
    separator: str | None = None
    encoding: str | None = None
    decimal: Literal[".", ","] | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    header_line: int | None = None
    table: str | None = None


def note_names(session: Session, file: Path, reading: Reading) -> None:
    """Let messages quote the file's columns, sheets and tables. Refuses a header that is a row of personal cells."""
    options = read_options(**reading.model_dump())
    try:
        head = read_head(file, options)
    except InputError:
        with suppress(InputError):
            places = places_of(file) if file.is_file() else []
            session.names |= {name for place in places if (name := place.sheet or place.table)}
        raise
    if reading.header_line and EVERYTHING not in session.unmask and _is_a_personal_row(file, options, head.names):
        raise Refusal(f"Line {reading.header_line} holds personal data, so it is no header. Lines count from 1.")
    session.names |= {*head.names, *head.other_sheets, head.dialect.sheet or ""}


def _is_a_personal_row(file: Path, options: ReadOptions, cells: tuple[str, ...]) -> bool:
    """Judge each cell by the name that its column has where datavet finds the header itself."""
    names: tuple[str, ...] = ()
    with suppress(InputError):
        names = read_head(file, options.model_copy(update={"header_line": None})).names
    return any(suspected_kind(name, [cell]) for name, cell in zip_longest(names, cells, fillvalue="") if name != cell)
