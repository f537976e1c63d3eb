"""Building SQL in which names and cells can only ever be data."""

import glob
import math
from collections.abc import Iterable, Mapping
from pathlib import Path

WHITESPACE = " \t\r\n\v\f\u00a0\u202f\u200b\ufeff\u3000"


def quoted(name: str) -> str:
    """Return a name as an SQL identifier."""
    return '"' + name.replace('"', '""') + '"'


def literal(value: object) -> str:
    """Return a value as an SQL literal."""
    if value is None:
        return "NULL"
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int):
        return f"({value})"
    if isinstance(value, float):
        return f"{float(value)!r}::DOUBLE".join("()") if math.isfinite(value) else f"'{value}'::DOUBLE"
    return "'" + str(value).replace("'", "''").replace("\0", "\ufffd") + "'"


def literals(values: Iterable[object]) -> str:
    return ", ".join(map(literal, values))


def file_literal(path: Path) -> str:
    """Return a path as a literal for DuckDB's readers, which would take `[` and `*` as a pattern."""
    return literal(glob.escape(str(path.absolute())))


def parquet_source(path: Path) -> str:
    return f"read_parquet({file_literal(path)}, hive_partitioning = false)"


def trimmed(text: str) -> str:
    """Return SQL for `text` without outer white space. Testing both ends first is faster than trimming every cell."""
    bare = f"{text} >= '!' AND {text} < '~' AND unicode(right({text}, 1)) BETWEEN 33 AND 126"
    return f"CASE WHEN {bare} THEN {text} ELSE trim({text}, {literal(WHITESPACE)}) END"


def matches(text: str, pattern: str) -> str:
    return f"regexp_full_match({text}, {literal(pattern)})"


def contains(text: str, pattern: str) -> str:
    return f"regexp_matches({text}, {literal(pattern)})"


def let(name: str, value: str, body: str) -> str:
    """Return SQL for `body`, in which `value` is computed once and known as `name`."""
    return f"list_transform([{value}], lambda {name}: {body})[1]"


def position_in(text: str, keys: Iterable[str]) -> str:
    """Return SQL for the position of `text` among distinct `keys`, from 1, or null.

    Casting to an enum is a hash look-up that keeps a query streaming and in order, unlike a join.
    """
    members = literals(keys)
    return f"(enum_code(try_cast({text} AS ENUM({members})))::INTEGER + 1)" if members else "NULL::INTEGER"


def lookup(text: str, table: Mapping[str, object], result_type: str) -> str:
    """Return SQL for the value that `table` has for `text`, or null."""
    if not table:
        return f"NULL::{result_type}"
    values = literals(None if value is None else str(value) for value in table.values())
    return f"([{values}]::{result_type}[])[{position_in(text, table)}]"


def translated(text: str, foreign: str, plain: str) -> str:
    """Return SQL that replaces each non-ASCII character of `foreign` by the one at its position in `plain`."""
    return f"if(strlen({text}) = length({text}), {text}, translate({text}, {literal(foreign)}, {literal(plain)}))"
