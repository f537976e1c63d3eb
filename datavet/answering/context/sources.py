"""The files that a question is about."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from pydantic import Field

from datavet.answering.context.formats.ocr import IMAGES, OcrSetUp, current_set_up
from datavet.answering.context.repairs.precedents import Precedent
from datavet.answering.context.repairs.records import Snapshot
from datavet.answering.context.table_names import extension_of
from datavet.errors import InputError
from datavet.records import Record
from datavet.tables.databases.address import Location
from datavet.tables.fingerprint import fingerprint
from datavet.tables.options import ReadOptions
from datavet.tables.readers.archives import check_readable
from datavet.tables.readers.parquet_folders import parts_of
from datavet.text.formatting import numeral
from datavet.text.translation import _

MAX_FILES = 10_000
NOT_DATA = ("__pycache__", "__MACOSX", "node_modules")


class Sources(Record):
    hashes: dict[str, str]
    """Each file's hash, by the name under which the agent knows it."""
    left_out: dict[str, str]
    paths: dict[str, Path] = Field(exclude=True)
    """Not part of a cache key, so that the same files are mapped once, wherever they are."""
    folder: str = ""
    """The name of the folder, if just one was given."""
    ocr: OcrSetUp = OcrSetUp()
    """Part of a cache key, so that scans are read once Tesseract is installed."""
    reading: dict[str, ReadOptions] = {}
    """For each file that the user gave options."""
    snapshots: dict[str, Snapshot] = {}
    """For each source that is no file. Its path is that of a DuckDB file with its tables."""
    others: tuple[Location, ...] = Field(default=(), exclude=True)
    """Where those sources are."""

    precedents: tuple[Precedent, ...] = ()
    """The tables as an earlier answer had them, if the files have changed since."""

    @property
    def locations(self) -> list[Location]:
        return [*(path for name, path in self.paths.items() if name not in self.snapshots), *self.others]

    @property
    def key(self) -> str:
        """Identifies the files and their options."""
        return hashlib.sha256(self.model_dump_json(exclude={"precedents"}).encode()).hexdigest()


def gather(given: Sequence[Path]) -> Sources:
    """Return the files at these paths, with their hashes.

    A single folder's files are named relative to it. With several paths, each name starts with its folder's.
    """
    paths: dict[str, Path] = {}
    hashes, left_out = {}, {}
    tops: list[str] = []
    for root in dict.fromkeys(given_path.absolute() for given_path in given):
        if not root.is_dir():
            check_readable(root)
        top = root.resolve().name if root.is_dir() else root.name
        top = top if top not in tops else f"{len(tops) + 1}/{top}"
        tops.append(top)
        is_folder = root.is_dir() and not _is_partitioned(root)
        for path in _files_in(root) if is_folder else [root]:
            inside = path.relative_to(root)
            name = (inside if len(given) == 1 and is_folder else top / inside).as_posix()
            name = name.encode(errors="replace").decode()
            try:
                if is_folder and not path.resolve().is_relative_to(root.resolve()):
                    left_out[name] = _("It is a link that leads out of the folder.")
                elif not (path.is_file() or _is_partitioned(path)):
                    left_out[name] = _("It is not an ordinary file.")
                else:
                    hashes[name], paths[name] = fingerprint(path.resolve()), path.resolve()
            except OSError as error:
                left_out[name] = f"{error.strerror}."
            if len(hashes) > MAX_FILES:
                raise InputError(
                    _(
                        "{root} holds more than {max_files} files. Name the folders that matter.",
                        root=root,
                        max_files=numeral(MAX_FILES),
                    )
                )
    may_hold_scans = any(extension_of(name) in ("pdf", *IMAGES) for name in paths)
    return Sources(
        hashes=hashes,
        left_out=left_out,
        paths=paths,
        folder=tops[0].encode(errors="replace").decode() if len(given) == 1 and given[0].is_dir() else "",
        ocr=current_set_up() if may_hold_scans else OcrSetUp(),
    )


def _files_in(root: Path) -> Iterator[Path]:
    """Yield a folder's files, except hidden ones, which may hold keys, and the results of earlier runs."""
    for folder, folders, names in os.walk(root):
        visible = [
            subfolder for subfolder in sorted(folders) if not subfolder.startswith(".") and subfolder not in NOT_DATA
        ]
        folders[:] = [
            visible_path for visible_path in visible if not _is_datavet_run(Path(folder, visible_path, "run.json"))
        ]
        tables = [name for name in folders if _is_partitioned(Path(folder, name))]
        folders[:] = [name for name in folders if name not in tables]
        links = [subfolder for subfolder in folders if Path(folder, subfolder).is_symlink()]
        yield from (
            Path(folder, name) for name in sorted([*names, *links, *tables]) if not name.startswith((".", "~$"))
        )


def _is_partitioned(path: Path) -> bool:
    """Whether a folder is one Parquet table, in subfolders such as `year=2024` that hold some of its values."""
    with suppress(OSError):
        parts = parts_of(path) if any(path.glob("*=*")) else []
        return bool(parts) and not any(part.parent == path or part.is_symlink() for part in parts)
    return False


def _is_datavet_run(path: Path) -> bool:
    return os.access(path, os.R_OK) and path.is_file() and b'"datavet"' in path.read_bytes()
