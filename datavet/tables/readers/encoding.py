"""Converting a text file in any usual encoding to UTF-8."""

import codecs
import re
from pathlib import Path
from typing import NamedTuple

import chardet

from datavet.db.database import Database
from datavet.errors import InputError
from datavet.tables.readers.archives import SUPPORTED
from datavet.text.formatting import numeral, shortened, shown
from datavet.text.messages import joined
from datavet.text.translation import _

CHUNK = 1 << 18
SAMPLE_BYTES = 32_768
HEADER_CELLS = 10
ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "latin-1", "cp1250", "iso8859-2", "cp1254", "cp1257"),
    *("cp1253", "iso8859-7", "cp1251", "koi8-r", "cp1255", "cp1256", "cp874"),
    *("gb18030", "big5", "cp932", "euc_jp", "cp949"),
)
"""Those in which programs save tables. `benchmarks/encodings_read.py` measures this choice, and that of the library."""
CODECS = {"utf-8-sig": "utf-8", "big5hkscs": "cp950", "euc_jis_2004": "euc_jp"}
"""The codec to use for a name that chardet gives. Files from Taiwan are in Windows's form of Big5."""
CELL = r'[^,;\t\r\n"]+'
CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0e-\x19]")


class Decoded(NamedTuple):
    path: Path
    """Of the text in UTF-8."""
    encoding: str
    notes: tuple[str, ...] = ()
    guessed_cell: str | None = None
    """A cell as it was decoded, if the encoding is a guess."""


def as_utf8(db: Database, path: Path, given: str | None, recorded: str | None) -> Decoded:
    """Return the file in UTF-8.

    `given` is the user's choice. `recorded` is an earlier file's encoding, which replaces a guess if it fits.
    """
    encoding = given or detect(path)
    guessed = not given and not encoding.startswith("utf")
    if guessed and recorded and not recorded.startswith("utf") and _first_undecodable(path, recorded) is None:
        encoding = recorded
    if _looks_binary(path, encoding):
        raise InputError(
            _(
                "It holds binary data, not text in {encoding}. {remedy}",
                encoding=encoding,
                remedy=_("Check --encoding.") if given else _(SUPPORTED),
            )
        )
    if (offset := _first_undecodable(path, encoding)) is not None:
        raise _decoding_error(path, offset, encoding)
    if encoding == "utf-8":
        return Decoded(path, encoding)
    copy = db.scratch / "utf8"
    example = _convert(path, encoding, copy)
    if example is None:
        return Decoded(copy, encoding, (_("Read as {encoding}.", encoding=encoding),))
    note = _("Read as {encoding}, which gives {cell}.", encoding=encoding, cell=shown(example, 40))
    if not guessed:
        return Decoded(copy, encoding, (note,))
    return Decoded(
        copy, encoding, (joined([note, _("If letters look wrong, set --encoding.")]),), shortened(example, 40)
    )


def detect(path: Path) -> str:
    """Return the encoding that chardet finds."""
    found = chardet.detect(
        sample(path), max_bytes=SAMPLE_BYTES, include_encodings=ENCODINGS, compat_names=False, prefer_superset=True
    )["encoding"]
    return CODECS.get(found, found) if found else "utf-8"


def sample(path: Path) -> bytes:
    """Return the first line, which shows the language, and the distinct cells that are not ASCII in a part with any.

    Text with NUL bytes, as UTF-16 is, cannot be cut into cells before it is decoded, and is returned as it is.
    """
    with path.open("rb") as file:
        start = part = file.read(CHUNK)
        while part and part.isascii():
            part = file.read(CHUNK)
        part += file.read(CHUNK)
        is_cut = bool(file.read(1))
    if b"\0" in (part or start):
        return part or start
    cells = re.findall(CELL.encode(), part)
    whole_cells = cells[:-1] or cells if is_cut else cells
    telling = [cell for cell in whole_cells if not cell.isascii()]
    header = re.findall(CELL.encode(), start.partition(b"\n")[0])[:HEADER_CELLS] if telling else []
    return b"".join(cell + b" " for cell in dict.fromkeys([*header, *telling]))


def _looks_binary(path: Path, encoding: str) -> bool:
    with path.open("rb") as file:
        text = file.read(4096).decode(encoding, errors="ignore")
    return len(CONTROL_CHARACTERS.findall(text)) > max(2, len(text) / 50)


def _convert(path: Path, encoding: str, copy: Path) -> str | None:
    """Write `copy` in UTF-8, and return its first cell that is not ASCII, if it has one."""
    example = None
    with path.open(encoding=encoding, newline="") as old, copy.open("w", encoding="utf-8", newline="") as new:
        while text := old.read(CHUNK):
            new.write(text)
            if example is None and not text.isascii():
                words = next(cell for cell in re.findall(CELL, text) if not cell.isascii()).split(" ")
                first = next(at for at, word in enumerate(words) if not word.isascii())
                example = " ".join(words[max(0, first - 2) :])
    return example


def _first_undecodable(path: Path, encoding: str) -> int | None:
    """Return the offset of the first byte that is not valid in `encoding`, or None."""
    decoder = codecs.getincrementaldecoder(encoding)()
    with path.open("rb") as file:
        try:
            while chunk := file.read(CHUNK):
                decoder.decode(chunk)
            decoder.decode(b"", final=True)
        except UnicodeDecodeError as error:
            return file.tell() - len(error.object) + error.start
        except UnicodeError:
            return 0
    return None


def _decoding_error(path: Path, offset: int, encoding: str) -> InputError:
    line = 1
    with path.open("rb") as file:
        while chunk := file.read(min(CHUNK, offset - file.tell())):
            line += chunk.count(b"\n")
    return InputError(
        _(
            "Line {line} is not valid {encoding}. Name the file's encoding with --encoding, or save it as UTF-8.",
            line=numeral(line),
            encoding=encoding,
        )
    )
