"""A hash of everything from which a table is read."""

import hashlib
from pathlib import Path

from datavet.storage.files import sha256_of
from datavet.tables.readers.archives import kind_of
from datavet.tables.readers.parquet_folders import parts_of
from datavet.tables.readers.sas_catalogs import catalog_beside
from datavet.tables.readers.sqlite import logs_of


def fingerprint(path: Path) -> str:
    """Return the file's SHA-256. For a folder, or a file with a log or a catalog beside it, it covers them all."""
    if path.is_dir():
        hashes = [f"{part.relative_to(path).as_posix()} {sha256_of(part)}" for part in parts_of(path)]
    elif companions := _companions(path):
        hashes = [sha256_of(file) for file in (path, *companions)]
    else:
        return sha256_of(path)
    return hashlib.sha256(repr(hashes).encode()).hexdigest()


def _companions(path: Path) -> list[Path]:
    kind = kind_of(path)
    if kind == "sqlite":
        return logs_of(path)
    if kind == "duckdb":
        return [log for log in [path.with_name(f"{path.name}.wal")] if log.is_file()]
    catalog = catalog_beside(path) if kind in ("sas7bdat", "xport") else None
    return [catalog] if catalog else []
