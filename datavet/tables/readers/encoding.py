"""Turning a text file of any usual encoding into UTF-8."""

import codecs
import re
from collections.abc import Collection
from pathlib import Path

from datavet.errors import InputError
from datavet.tables.db.database import Database
from datavet.tables.readers.archives import SUPPORTED
from datavet.text.translation import _

CHUNK = 1 << 20
BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0e-\x19]")


def as_utf8(db: Database, path: Path, given: str | None, recorded: str | None) -> tuple[Path, str, list[str]]:
    """The file in UTF-8, the encoding that it had, and notes. `recorded` stands in for a guess."""
    with path.open("rb") as file:
        start = file.read(4096)
    encoding = given or _evident_encoding(start) or "utf-8"
    notes = []
    if _looks_binary(start.decode(encoding, errors="ignore")):
        fix = "Check --encoding." if given else SUPPORTED
        raise InputError(f"It holds binary data, not text in {encoding}. {fix}")
    bad = _first_undecodable(path, encoding)
    if bad is not None and not given and not _evident_encoding(start):
        encoding = _legacy_encoding(path, bad, recorded)
        notes.append(
            _("The file is not UTF-8; read as {encoding}. If letters look wrong, set --encoding.", encoding=encoding)
        )
        bad = _first_undecodable(path, encoding)
    elif encoding != "utf-8":
        notes.append(_("Read as {encoding}.", encoding=encoding))
    if bad is not None:
        raise _undecodable(path, bad, encoding)
    if encoding == "utf-8":
        return path, encoding, notes
    copy = db.scratch / "utf8"
    with path.open(encoding=encoding, newline="") as old, copy.open("w", encoding="utf-8", newline="") as new:
        while text := old.read(CHUNK):
            new.write(text)
    return copy, encoding, notes


def _evident_encoding(start: bytes) -> str | None:
    for mark, encoding in BYTE_ORDER_MARKS.items():
        if start.startswith(mark):
            return encoding
    even, odd = start[0::2].count(0), start[1::2].count(0)
    if max(even, odd) > len(start) / 16 and min(even, odd) < max(even, odd) / 8:
        return "utf-16-be" if even > odd else "utf-16-le"
    return None


def _looks_binary(text: str) -> bool:
    return len(CONTROL_CHARACTERS.findall(text)) > max(2, len(text) / 50)


def _first_undecodable(path: Path, encoding: str) -> int | None:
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


def _legacy_encoding(path: Path, first_bad: int, recorded: str | None) -> str:
    """Windows-1252 or GB18030.

    General detectors confuse the Western code pages on a table's few accented words. These two
    differ plainly: Chinese comes as runs of bytes over 127, and accents stand alone inside words.
    """
    with path.open("rb") as file:
        file.seek(max(0, first_bad - CHUNK // 2))
        sample = file.read(CHUNK)
    runs = re.findall(rb"[\x80-\xff]+", sample)
    inside_words = len(re.findall(rb"[a-zA-Z][\x80-\xff]{1,2}[a-zA-Z]|(?<![\x80-\xff])[\x80-\xff][\0-\x7f]", sample))
    chinese = inside_words < len(runs) / 2 and _first_undecodable(path, "gb18030") is None
    # A few Chinese characters are valid UTF-8 by chance, and one of them may fill a column.
    if _mostly_utf8(set(runs) if chinese else runs) and not (chinese and _all_common_chinese(runs)):
        raise _undecodable(path, first_bad, "utf-8")
    if recorded and not recorded.startswith("utf") and _first_undecodable(path, recorded) is None:
        return recorded
    return "gb18030" if chinese else "cp1252"


def _all_common_chinese(runs: Collection[bytes]) -> bool:
    return all(re.fullmatch(rb"(?:[\xa1-\xa3\xb0-\xd7][\xa1-\xfe])+", run) for run in runs)


def _mostly_utf8(runs: Collection[bytes]) -> bool:
    return sum(run.decode("utf-8", errors="ignore").encode() == run for run in runs) > len(runs) / 2


def _undecodable(path: Path, offset: int, encoding: str) -> InputError:
    line = 1
    with path.open("rb") as file:
        while chunk := file.read(min(CHUNK, offset - file.tell())):
            line += chunk.count(b"\n")
    return InputError(
        f"Line {line:,} is not valid {encoding}. Name the file's encoding with --encoding, or save it as UTF-8."
    )
