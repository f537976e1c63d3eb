"""Opening the outside of a file: does it exist, is it packed, and what kind is it?"""

import bz2
import gzip
import lzma
import zipfile
import zlib
from collections.abc import Callable
from io import BufferedIOBase
from pathlib import Path
from typing import IO, Literal

from datavet.errors import InputError, suggestion
from datavet.tables.db.database import Database
from datavet.tables.limits import MB, LimitError, check_size
from datavet.text.formatting import examples
from datavet.text.translation import use_language

Kind = Literal["parquet", "workbook", "text"]

UNPACKERS: dict[bytes, Callable[[Path], BufferedIOBase]] = {
    b"\x1f\x8b": gzip.GzipFile,
    b"\xfd7zXZ\x00": lzma.LZMAFile,
    **{b"BZh%d1AY" % level: bz2.BZ2File for level in range(1, 10)},
}
NOT_TABLES = {
    b"%PDF-": "a PDF document",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
    b"GIF8": "an image",
    b"\x7fELF": "a program",
    b"SQLite format 3": "a SQLite database",
    b"{\\rtf": "a text document",
}
WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
SUPPORTED = "datavet reads CSV, TSV, Parquet, JSON, JSON Lines and Excel files."
RATIO_CHECKED_FROM = 256 * MB


def check_readable(path: Path) -> None:
    try:
        if path.is_dir():
            raise InputError(f"{path} is a folder. Name one file in it.")
        if not path.exists():
            beside = [each.name for each in path.parent.glob("*.*") if not each.name.startswith(".")]
            hint = suggestion(path.name, beside)
            raise InputError(f"There is no file {path}. {hint if 'mean' in hint else 'Check the path.'}")
        if not path.is_file():
            raise InputError(f"{path} is a pipe or a device. Save its content to a file first.")
        path.open("rb").close()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def unwrap(db: Database, path: Path) -> tuple[Path, Kind]:
    """The file itself, or its unpacked copy in the scratch folder, and its kind, told by content."""
    check_size(path.stat().st_size, "the file", "max_file_mb", db.settings)
    try:
        path = _unpacked(db, path)
    except (EOFError, zlib.error, lzma.LZMAError, OSError, zipfile.BadZipFile, RuntimeError) as error:
        if getattr(error, "errno", None):
            raise
        raise InputError(f"It is packed, and damaged or locked ({error}). Copy or export it again.") from None
    start = _start_of(path)
    if not start:
        raise InputError("It is empty.")
    for signature, what in NOT_TABLES.items():
        if start.startswith(signature):
            raise InputError(f"It is {what}, not a table. {SUPPORTED}")
    if start.startswith(b"PAR1\x15"):
        return path, "parquet"
    return path, "workbook" if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")) else "text"


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(16)


def _unpacked(db: Database, path: Path) -> Path:
    start = _start_of(path)
    for signature, unpacker in UNPACKERS.items():
        if start.startswith(signature):
            with unpacker(path) as stream:
                path = _copy_out(db, stream, path.stat().st_size, "unpacked")
            break
    if not _start_of(path).startswith(b"PK\x03\x04"):
        return path
    with zipfile.ZipFile(path) as archive:
        if WORKBOOK_PARTS & set(archive.namelist()):
            size = sum(member.file_size for member in archive.infolist())
            for setting in ("max_unpacked_mb", "max_in_memory_mb"):
                check_size(size, "the unpacked workbook", setting, db.settings)
            return path
        names = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
        if len(names) != 1:
            with use_language("en"):
                raise InputError(f"It is an archive of {examples(names) or 'nothing'}, not a table. {SUPPORTED}")
        with archive.open(names[0]) as member:
            return _copy_out(db, member, path.stat().st_size, "unzipped")


def _copy_out(db: Database, stream: BufferedIOBase | IO[bytes], packed_size: int, name: str) -> Path:
    copy = db.scratch / name
    with copy.open("wb") as file:
        while chunk := stream.read(1 << 20):
            file.write(chunk)
            check_size(file.tell(), "the unpacked file", "max_unpacked_mb", db.settings)
            if file.tell() > max(RATIO_CHECKED_FROM, packed_size * db.settings.max_unpack_ratio):
                raise LimitError("The ratio of unpacked to packed size", "max_unpack_ratio", db.settings)
    return copy
