"""Building SQL in which names and cells can only ever be data.

Some helpers have two spellings with the same result: a quick one, and within `for_people` a plain one.
"""

import glob
import math
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import cast

import duckdb

from datavet.context import setting

WHITESPACE = " \t\r\n\v\f\u00a0\u202f\u200b\ufeff\u3000"
WHITESPACE_PATTERN = r"[\s\v\x{a0}\x{202f}\x{200b}\x{feff}\x{3000}]"
UNIT_SEPARATOR = "\x1f"
MOST_CASES = 12
MOST_SEARCHED = 200
TEMPLATE_TAG, PARTED_TAG = re.compile(r"\{(?=[{%#])"), "{' || '"
"""dbt would run what follows as Jinja."""
_for_people = ContextVar("for_people", default=False)


@contextmanager
def for_people() -> Iterator[None]:
    """Within this, SQL is spelled to be read, and not for speed."""
    with setting(_for_people, True):
        yield


def is_for_people() -> bool:
    return _for_people.get()


def quoted(name: str) -> str:
    """Return a name as an SQL identifier."""
    return '"' + name.replace('"', '""') + '"'


def literal(value: object) -> str:
    """Return a value as an SQL literal."""
    if value is None:
        return "NULL"
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float) and is_for_people() and math.isfinite(value) and str(value)[0] != "-":
        return str(value) if isinstance(value, int) else f"{float(value)!r}::DOUBLE"
    if isinstance(value, int):
        return f"({value})"
    if isinstance(value, float):
        return f"{float(value)!r}::DOUBLE".join("()") if math.isfinite(value) else f"'{value}'::DOUBLE"
    text = "'" + str(value).replace("'", "''").replace("\0", "\ufffd") + "'"
    return f"({TEMPLATE_TAG.sub(PARTED_TAG, text)})" if is_for_people() and TEMPLATE_TAG.search(text) else text


def literals(values: Iterable[object]) -> str:
    return ", ".join(map(literal, values))


def texts(values: Collection[str]) -> str:
    """Return SQL for a list of texts. As one text that is split, a long one is far quicker to plan."""
    joined = UNIT_SEPARATOR.join(values)
    if is_for_people() or len(values) <= MOST_CASES or joined.count(UNIT_SEPARATOR) >= len(values):
        return f"[{literals(values)}]" if values else "[]::VARCHAR[]"
    return f"string_split({literal(joined)}, chr({ord(UNIT_SEPARATOR)}))"


def file_literal(path: Path) -> str:
    """Return a path as a literal for DuckDB's readers, which would take `[` and `*` as a pattern."""
    return literal(glob.escape(str(path.absolute())))


def parquet_source(path: Path) -> str:
    return f"read_parquet({file_literal(path)}, hive_partitioning = false)"


def trimmed(text: str) -> str:
    """Return SQL for `text` without outer white space. Testing both ends first is faster than trimming every cell."""
    if is_for_people():
        return f"regexp_replace({text}, '^{WHITESPACE_PATTERN}+|{WHITESPACE_PATTERN}+$', '', 'g')"
    bare = f"{text} >= '!' AND {text} < '~' AND ({text})[-1] BETWEEN '!' AND '~'"
    return f"CASE WHEN {bare} THEN {text} ELSE trim({text}, {literal(WHITESPACE)}) END"


def matches(text: str, pattern: str) -> str:
    return f"regexp_full_match({text}, {literal(pattern)})"


def contains(text: str, pattern: str) -> str:
    return f"regexp_matches({text}, {literal(pattern)})"


def counting(condition: object) -> str:
    """An aggregate for the rows that meet a condition. Each `FILTER` would copy all the other aggregates' inputs."""
    return f"count(CASE WHEN {condition} THEN 1 END)"


def let(name: str, value: str, body: str) -> str:
    """Return SQL for `body`, in which `value` is computed once and known as `name`."""
    return f"list_transform([{value}], lambda {name}: {body})[1]"


def position_in(text: str, keys: Collection[str], is_among_them: bool = False) -> str:
    """Return SQL for the position of `text` among distinct `keys`, from 1, or null.

    Casting to an enum is a hash look-up that keeps a query streaming and in order, unlike a join. But each miss
    searches all the keys for a suggestion, so only text with a key's hash is cast, unless it `is_among_them`.
    """
    if not keys:
        return "NULL::INTEGER"
    if is_for_people() or len(keys) <= MOST_SEARCHED:
        return f"list_position({texts(keys)}, {text})"
    position = f"(enum_code(try_cast({text} AS ENUM({literals(keys)})))::INTEGER + 1)"
    if is_among_them:
        return position
    buckets: list[list[int]] = [[] for __ in keys]
    with _hasher().cursor() as cursor:
        for (hashed,) in cursor.execute(f"SELECT hash(unnest({texts(keys)}))").fetchall():
            buckets[hashed % len(keys)].append(hashed)
    bucket = f"('{buckets}'::UBIGINT[][])[(hash({text}) % {len(keys)})::INTEGER + 1]"
    return f"CASE WHEN list_contains({bucket}, hash({text})) THEN {position} END"


@cache
def _hasher() -> duckdb.DuckDBPyConnection:
    return duckdb.connect(config={"threads": 1, "async_threads": 0})


def constants(values: Iterable[float]) -> str:
    """Return SQL for a list of numbers. As one text, a long one is far quicker to plan."""
    return f"('[{','.join([repr(value) if value else '0' for value in values])}]'::DOUBLE[])"


def lookup(text: str, table: Mapping[str, object], result_type: str, is_among_them: bool = False) -> str:
    """Return SQL for the value that `table` has for `text`, or null."""
    if not table:
        return f"NULL::{result_type}"
    if is_for_people():
        return _plain_lookup(text, table, result_type)
    written = [None if value is None else str(value) for value in table.values()]
    values = f"[{literals(written)}]" if None in written else texts(cast(list[str], written))
    return f"({values}::{result_type}[])[{position_in(text, table, is_among_them)}]"


def mapped(text: str, table: Mapping[str, object], result_type: str, otherwise: str) -> str:
    """Return SQL for the value that `table` has for `text`, which may be null, or else for `otherwise`."""
    if is_for_people() and 0 < len(table) <= MOST_CASES:
        return f"CASE {text} {_cases(table, result_type)} ELSE {otherwise} END"
    return f"CASE WHEN {position_in(text, table)} IS NULL THEN {otherwise} ELSE {lookup(text, table, result_type)} END"


def _plain_lookup(text: str, table: Mapping[str, object], result_type: str) -> str:
    if len(table) <= MOST_CASES:
        found = f"CASE {text} {_cases(table, result_type)} END"
    else:
        pairs = ", ".join(f"{literal(key)}: {_plain_value(value, result_type)}" for key, value in table.items())
        found = f"MAP {{{pairs}}}[{text}]"
    is_text = result_type == "VARCHAR" and any(value is not None for value in table.values())
    return found if is_text else f"CAST({found} AS {result_type})"


def _cases(table: Mapping[str, object], result_type: str) -> str:
    return " ".join(f"WHEN {literal(key)} THEN {_plain_value(value, result_type)}" for key, value in table.items())


def _plain_value(value: object, result_type: str) -> str:
    if value is None:
        return "NULL"
    text = str(value)
    if result_type in ("BIGINT", "DOUBLE") and isinstance(value, int | float) and math.isfinite(value):
        # Without an exponent, DuckDB takes a fraction for a decimal, whose conversion may differ in the last digit.
        return text.removesuffix(".0") if value == int(value) or "e" in text else f"{text}e0"
    return literal(text) if result_type == "VARCHAR" else f"{literal(text)}::{result_type}"


def translated(text: str, foreign: str, plain: str) -> str:
    """Return SQL that replaces each non-ASCII character of `foreign` by the one at its position in `plain`."""
    if is_for_people():
        return f"translate({text}, {literal(foreign)}, {literal(plain)})"
    return f"if(strlen({text}) = length({text}), {text}, translate({text}, {literal(foreign)}, {literal(plain)}))"


def is_one_of(text: str, words: frozenset[str]) -> str:
    """Return SQL for whether `text` is one of `words`, ignoring case.

    No word starts with a digit, so cells that do skip the comparison. That is most cells of a numeric column.
    """
    if is_for_people():
        return f"lower({text}) IN ({literals(sorted(words))})"
    longest = max(len(word.encode()) for word in words)
    found = f"list_contains({texts(sorted(words))}, lower({text}))"
    return f"CASE WHEN strlen({text}) <= {longest} AND {text} NOT BETWEEN '0' AND ':' THEN {found} ELSE false END"


def among_lines(column: str, lines: Iterable[int]) -> str:
    """Return SQL for whether `column` holds one of these line numbers, of which there may be many, or none."""
    return f"{column} IN (SELECT unnest([{literals(lines)}]::BIGINT[]))"
