"""Expectations that a person added to a suite, and that SQL does not count. Each one sees the whole table."""

import json
import re
from collections.abc import Collection
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from datavet.db.frame import Frame
from datavet.db.names import LINE
from datavet.db.read_only import Catalog, write_catalog
from datavet.db.sql import quoted
from datavet.errors import InputError, Refusal
from datavet.recipes.suite.gx_calls import validate
from datavet.storage.scratch import scratch_folder
from datavet.text.translation import _

Expectation = dict[str, Any]
ABOUT_THE_HEADER = ("expect_table_column", "expect_column_to_exist")
QUERY = "unexpected_rows_expectation"
QUERY_SECONDS = 600


@dataclass(frozen=True)
class Result:
    success: bool
    rows: int
    unexpected: int | None = None
    """None if the expectation is about a whole column or table."""
    examples: tuple[Any, ...] = ()
    lines: tuple[int, ...] = ()
    """Those of the first unexpected rows."""
    observed: Any = None
    error: str = ""
    """Why it could not be evaluated."""


def columns_named(expectation: Expectation) -> list[str]:
    """Return the columns that the expectation is about. There are none if it is about the table."""
    kwargs = expectation.get("kwargs", {})
    if expectation["type"].startswith("expect_table_"):
        return []
    names = [*map(kwargs.get, ("column", "column_A", "column_B")), *(kwargs.get("column_list") or ())]
    return list(dict.fromkeys(name for name in names if isinstance(name, str)))


def columns_read(expectation: Expectation, columns: Collection[str]) -> list[str]:
    """Return those of a table's columns whose cells the expectation needs."""
    kwargs = expectation.get("kwargs", {})
    if expectation["type"] == QUERY:
        return list(columns)
    named, condition = columns_named(expectation), json.dumps(kwargs.get("row_condition") or "", ensure_ascii=False)
    return [name for name in columns if name in named or json.dumps(name, ensure_ascii=False)[1:-1] in condition]


def evaluate(frame: Frame, expectation: Expectation) -> Result:
    """Return the result on all the rows. Raises `InputError` for what Great Expectations takes for no expectation."""
    if expectation["type"] == QUERY:
        return _query(frame, expectation)
    is_about_header = expectation["type"].startswith(ABOUT_THE_HEADER)
    read = frame if is_about_header else frame.only(columns_read(expectation, frame.columns))
    query = f"SELECT {', '.join([LINE, *map(quoted, read.columns)])} FROM ({read.query(hidden=True)})"
    table = frame.db.connection.execute(f"{query} LIMIT 0" if is_about_header else query).df()
    lines = table.pop(LINE) if read.columns else table[LINE]
    [outcome] = validate({name: table[name] for name in table.columns}, [_for_pandas(expectation)])
    if reason := outcome.get("invalid"):
        raise _invalid(expectation, reason)
    if "unexpected_count" not in outcome:
        return Result(
            bool(outcome["success"]), frame.size, observed=outcome.get("observed_value"), error=outcome["error"]
        )
    cells = (cell.item() if hasattr(cell, "item") else cell for cell in outcome.get("partial_unexpected_list") or ())
    return Result(
        success=bool(outcome["success"]),
        rows=outcome["element_count"] - (outcome.get("missing_count") or 0),
        unexpected=outcome["unexpected_count"],
        examples=tuple(dict.fromkeys(cell for cell in cells if not isinstance(cell, dict | list | tuple))),
        lines=tuple(int(lines[at]) for at in outcome.get("partial_unexpected_index_list") or ()),
    )


def _invalid(expectation: Expectation, reason: object) -> InputError:
    return InputError(
        _("The suite's {expectation} cannot be used: {reason}", expectation=expectation["type"], reason=reason)
    )


def _for_pandas(expectation: Expectation) -> Expectation:
    """Great Expectations has LIKE patterns only for databases, so they become regular expressions."""
    if "like_pattern" not in expectation["type"]:
        return expectation
    kwargs = dict(expectation.get("kwargs", {}))
    if "like_pattern" in kwargs:
        kwargs["regex"] = _as_regex(kwargs.pop("like_pattern"))
    if "like_pattern_list" in kwargs:
        kwargs["regex_list"] = list(map(_as_regex, kwargs.pop("like_pattern_list")))
    return expectation | {"type": expectation["type"].replace("like_pattern", "regex"), "kwargs": kwargs}


def _as_regex(pattern: object) -> str:
    signs = {"%": r"[\s\S]*", "_": r"[\s\S]"}
    return "^" + "".join(signs.get(sign) or re.escape(sign) for sign in str(pattern)) + "$"


def _query(frame: Frame, expectation: Expectation) -> Result:
    """Great Expectations runs a query only on a database. Here that is a copy which it can neither change nor leave."""
    sql = str(expectation.get("kwargs", {}).get("unexpected_rows_query", "")).replace("{batch}", "batch")
    with scratch_folder() as scratch:
        write_catalog(frame.db, scratch / "table.db", {"batch": frame.query()})
        with closing(Catalog(scratch / "table.db", scratch)) as catalog:
            try:
                with catalog.bounded(QUERY_SECONDS):
                    [(count,)] = catalog.connection.sql(catalog.checked(sql)).count("*").fetchall()
            except Refusal as refusal:
                raise _invalid(expectation, refusal) from None
    return Result(not count, frame.size, count)
