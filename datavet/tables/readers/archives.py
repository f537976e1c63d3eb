"""Checking that a file can be opened, unpacking it, and telling its format."""

import re
import zipfile
from difflib import get_close_matches
from pathlib import Path
from typing import IO, Literal

from xopen import xopen

from datavet.db.database import Database
from datavet.errors import InputError
from datavet.tables.limits import MB, LimitError, check_size
from datavet.tables.readers.parquet_folders import parts_of
from datavet.text.formatting import examples
from datavet.text.translation import N_, _

Kind = Literal["parquet", "workbook", "text", "sav", "por", "dta", "sas7bdat", "xport", "sqlite", "duckdb"]

NOT_TABLES = {
    b"%PDF-": N_("a PDF document"),
    b"\x89PNG": N_("an image"),
    b"\xff\xd8\xff": N_("an image"),
    b"GIF8": N_("an image"),
    b"\x7fELF": N_("a program"),
    b"{\\rtf": N_("a text document"),
}
DATABASES: dict[Kind, bytes] = {"sqlite": rb"SQLite format 3\x00", "duckdb": rb".{8}DUCK..\x00\x00"}
SIGNATURES: dict[Kind, bytes] = {
    **DATABASES,
    "parquet": rb"PAR1\x15",
    "sav": rb"\$FL[23]@",
    "por": rb".{40}ASCII SPSS PORT FILE",
    "dta": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\x00",
    "sas7bdat": rb"\x00{12}\xc2\xea\x81\x60",
    "xport": rb"HEADER RECORD\*{7}LIB",
}
WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
SUPPORTED = N_("datavet reads CSV, TSV, Parquet, JSON, JSON Lines, Excel, Stata, SPSS, SAS, SQLite and DuckDB files.")
RATIO_CHECKED_FROM = 256 * MB


def check_readable(path: Path) -> None:
    """Raise InputError unless the path is a regular file that can be opened, or a folder of Parquet files."""
    try:
        if path.is_dir():
            if parts_of(path):
                return
            raise InputError(_("{path} is a folder. Name one file in it.", path=path))
        if not path.exists():
            raise InputError(_("There is no file {path}. {hint}", path=path, hint=_path_hint(path)))
        if not path.is_file():
            raise InputError(_("{path} is a pipe or a device. Save its content to a file first.", path=path))
        path.open("rb").close()
    except OSError as error:
        raise InputError(_("Cannot read {path}: {reason}.", path=path, reason=error.strerror)) from None


def _path_hint(missing: Path) -> str:
    """Return a sentence that offers the nearest file name in the same folder, if there is one."""
    names = {path.name.casefold(): path.name for path in missing.parent.glob("*.*") if not path.name.startswith(".")}
    close = get_close_matches(missing.name.casefold(), names, n=1, cutoff=0.55)
    return _("Did you mean {near}?", near=repr(names[close[0]])) if close else _("Check the path.")


def unpack(db: Database, path: Path) -> tuple[Path, Kind]:
    """Return the file, or its unpacked copy in the scratch folder, and the format that its content shows."""
    if path.is_dir():
        return path, "parquet"
    if not is_database_file(path):
        check_size(path.stat().st_size, _("the file"), "max_file_mb", db.settings)
    try:
        path = _unpacked(db, path)
    except Exception as error:  # Each of xopen's back ends has its own error type.
        if isinstance(error, InputError | MemoryError) or getattr(error, "errno", None):
            raise
        raise InputError(
            _("It is packed, and damaged or locked ({error}). Copy or export it again.", error=error)
        ) from None
    start = _start_of(path)
    if not start:
        raise InputError(_("It is empty."))
    for signature, what in NOT_TABLES.items():
        if start.startswith(signature):
            raise InputError(_("It is {what}, not a table. {supported}", what=_(what), supported=_(SUPPORTED)))
    if kind := kind_of(path):
        return path, kind
    return path, "workbook" if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")) else "text"


def is_database_file(path: Path) -> bool:
    check_readable(path)
    return path.is_file() and kind_of(path) in DATABASES


def kind_of(path: Path) -> Kind | None:
    """Return the format whose signature the file starts with, if it is one of those that have their own."""
    start = _start_of(path)
    return next((kind for kind, signature in SIGNATURES.items() if re.match(signature, start, re.DOTALL)), None)


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(64)


def _unpacked(db: Database, path: Path) -> Path:
    """Return the file without its compression and its single-file zip. A workbook stays zipped."""
    # xopen trusts a file's extension over its content, so it gets the file without a name.
    with (
        path.open("rb") as named,
        open(named.fileno(), "rb", closefd=False) as file,
        xopen(file, "rb", threads=0) as stream,
    ):
        if stream is not file:
            path = _copy_out(db, stream, path.stat().st_size, "unpacked")
    if not _start_of(path).startswith(b"PK\x03\x04"):
        return path
    with zipfile.ZipFile(path) as archive:
        if WORKBOOK_PARTS & set(archive.namelist()):
            size = sum(member.file_size for member in archive.infolist())
            for setting in ("max_unpacked_mb", "max_in_memory_mb"):
                check_size(size, _("the unpacked workbook"), setting, db.settings)
            return path
        names = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
        if len(names) != 1:
            raise InputError(
                _(
                    "It is an archive of {names}, not a table. {supported}",
                    names=examples(names) or _("nothing"),
                    supported=_(SUPPORTED),
                )
            )
        with archive.open(names[0]) as member:
            return _copy_out(db, member, path.stat().st_size, "unzipped")


def _copy_out(db: Database, stream: IO[bytes], packed_size: int, name: str) -> Path:
    """Return a scratch file with the stream's content, refusing one that grows past the limits."""
    copy = db.scratch / name
    with copy.open("wb") as file:
        while chunk := stream.read(1 << 20):
            file.write(chunk)
            check_size(file.tell(), _("the unpacked file"), "max_unpacked_mb", db.settings)
            if file.tell() > max(RATIO_CHECKED_FROM, packed_size * db.settings.max_unpack_ratio):
                raise LimitError(_("The ratio of unpacked to packed size"), "max_unpack_ratio", db.settings)
    return copy
