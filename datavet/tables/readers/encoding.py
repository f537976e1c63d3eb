"""Converting a text file in any usual encoding to UTF-8."""

import codecs
import re
from collections.abc import Collection
from pathlib import Path

import chardet

from datavet.db.database import Database
from datavet.errors import InputError
from datavet.tables.readers.archives import SUPPORTED
from datavet.text.formatting import numeral, shown
from datavet.text.translation import _

CHUNK = 1 << 18
SAMPLE_BYTES = 16_384
UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
WESTERN = ("latin-1", "cp1252", "utf-8")
"""Latin-1 gives every byte a letter, so it is the answer when nothing else fits."""
SHARE_OF_VALID_CELLS = 0.75
"""A file with more is UTF-8 with a few damaged bytes."""
NON_LATIN = ("gb18030", "cp932", "euc_jp", "cp949", "big5", "cp1251", "koi8-r")
CODECS = {"utf-8-sig": "utf-8", "big5hkscs": "cp950", "euc_jis_2004": "euc_jp"}
"""The codec to use for a name that chardet gives. Files from Taiwan are in Windows's form of Big5."""
BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
CELL = r'[^,;\t\r\n"]+'
NON_LATIN_WORD = re.compile(rb"[\x80-\xff]{2}(?![A-Za-z])|(?<![A-Za-z])(?:[\x80-\xff][@-~\x80-\xff]){2}")
CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0e-\x19]")


def as_utf8(db: Database, path: Path, given: str | None, recorded: str | None) -> tuple[Path, str, list[str]]:
    """Return the file in UTF-8, the encoding that it had, and notes.

    `given` is the user's choice. `recorded` is an earlier file's encoding, which replaces a guess if it fits.
    """
    with path.open("rb") as file:
        start = file.read(2 * SAMPLE_BYTES)
    encoding = given or _detect(path, start)
    guessed = not given and encoding not in UNICODE
    if guessed and recorded and not recorded.startswith("utf") and _first_undecodable(path, recorded) is None:
        encoding = recorded
    if _looks_binary(start, encoding):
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
        return path, encoding, []
    copy = db.scratch / "utf8"
    example = _convert(path, encoding, copy)
    if example is None:
        return copy, encoding, [_("Read as {encoding}.", encoding=encoding)]
    note = _("Read as {encoding}, which gives {cell}.", encoding=encoding, cell=shown(example, 40))
    return copy, encoding, [f"{note} {_('If letters look wrong, set --encoding.')}" if guessed else note]


def _detect(path: Path, start: bytes) -> str:
    """Return chardet's choice of encoding.

    Digits and repeated cells mislead it, so it sees each non-ASCII cell once. It also takes a few accented words
    for Cyrillic or Chinese, so other scripts are candidates only where such bytes make up whole words.
    UTF-16 and UTF-32 cannot be split into cells as bytes, and it sees the start of those files as it is.
    """
    cells: list[bytes] = []
    candidates: tuple[str, ...]
    if start.startswith(BYTE_ORDER_MARKS) or _looks_binary(start, "latin-1"):
        sample, candidates = start, UNICODE
    else:
        cells = _non_ascii_cells(path)
        distinct = dict.fromkeys(cells)
        sample = b"".join(b"," + cell for cell in distinct) + b"," * bool(cells)
        non_latin = sum(bool(NON_LATIN_WORD.search(cell)) for cell in distinct) >= len(distinct) / 2
        candidates = WESTERN + NON_LATIN if non_latin else WESTERN
    found = chardet.detect(
        sample,
        max_bytes=SAMPLE_BYTES,
        include_encodings=candidates,
        no_match_encoding=candidates[0],
        compat_names=False,
        prefer_superset=True,
    )["encoding"]
    # UTF-8 with a few damaged bytes must be refused, not garbled. A Chinese word may be valid UTF-8 by chance.
    if not found or _mostly_utf8(cells if found == "cp1252" else set(cells)):
        return "utf-8"
    return CODECS.get(found, found)


def _non_ascii_cells(path: Path) -> list[bytes]:
    """Return the non-ASCII cells of the first part of the file that has any, however late it comes."""
    with path.open("rb") as file:
        while (chunk := file.read(CHUNK)) and chunk.isascii():
            pass
        cells = re.findall(CELL.encode(), chunk + file.read(CHUNK))
        whole_cells = cells[:-1] or cells if file.read(1) else cells
    return [cell for cell in whole_cells if not cell.isascii()]


def _mostly_utf8(cells: Collection[bytes]) -> bool:
    return sum(cell.decode(errors="ignore").encode() == cell for cell in cells) > SHARE_OF_VALID_CELLS * len(cells)


def _looks_binary(start: bytes, encoding: str) -> bool:
    text = start[:4096].decode(encoding, errors="ignore")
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
