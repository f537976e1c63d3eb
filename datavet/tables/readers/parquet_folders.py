"""A folder of Parquet files that hold one table, as Spark, pandas and DuckDB write them."""

import re
from pathlib import Path
from urllib.parse import unquote

NO_VALUE = ("__HIVE_DEFAULT_PARTITION__", "NULL")
TABLE_LOGS = ("_delta_log", ".hoodie")
"""A folder with one of these also keeps files whose rows were deleted or replaced."""


def parts_of(folder: Path) -> list[Path]:
    """Return the table's files in order, or none if the folder holds anything else.

    Names that start with `_` or `.` are the writer's own records, such as `_SUCCESS`.
    """
    if any((folder / name).exists() for name in TABLE_LOGS):
        return []
    parts = []
    for path in folder.iterdir():
        if path.name.startswith(("_", ".")) and "=" not in path.name:
            continue
        if path.is_dir() and "=" in path.name and not path.is_symlink():
            if not (inner := parts_of(path)) and any(path.glob("[!_.]*")):
                return []
            parts += inner
        elif path.is_file() and _is_parquet(path):
            parts.append(path)
        else:
            return []
    return sorted(parts, key=lambda path: re.sub("[0-9]+", lambda digits: digits[0].zfill(20), path.as_posix()))


def partition_of(part: Path, folder: Path) -> dict[str, str | None]:
    """Return the values that folder names such as `year=2024` give to all the rows of a file."""
    pairs = (name.split("=", 1) for name in part.relative_to(folder).parent.parts if "=" in name)
    return {unquote(column): None if value in NO_VALUE else unquote(value) for column, value in pairs}


def _is_parquet(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"PAR1"
