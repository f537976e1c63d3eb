"""Telling whether text that a person wrote is one read-only SQL expression about one row."""

import json
from collections.abc import Iterator
from functools import cache
from typing import Any

import duckdb

from datavet.db.database import NO_IO_THREADS, OFFLINE
from datavet.errors import InputError
from datavet.text.translation import _

BARE_SELECT = {"type", "cte_map", "select_list", "from_table", "aggregate_handling"}
BEYOND_A_ROW = ("SUBQUERY", "WINDOW", "STAR", "POSITIONAL_REFERENCE", "PARAMETER")


def offline_connection() -> duckdb.DuckDBPyConnection:
    config: dict[str, Any] = {**OFFLINE, **NO_IO_THREADS, "threads": 1, "enable_external_access": False}
    return duckdb.connect(config=config)


@cache
def names_in(condition: str) -> tuple[str, ...]:
    """Return the names that the condition takes for columns. Raises `InputError` if it is no such expression."""
    with offline_connection() as connection:
        query = "SELECT json_serialize_sql(?::VARCHAR, skip_empty := true, skip_null := true)"
        [(tree,)] = connection.execute(query, [f"SELECT {condition}"]).fetchall()
        nodes = list(nodes_of(_expression(json.loads(tree))))
        if any(node.get("class") in BEYOND_A_ROW for node in nodes):
            raise InputError(_("A condition sees only the cells of one row, so it holds no query, window or `*`."))
        negated = [node["children"][0] for node in nodes if node.get("type") == "OPERATOR_NOT"]
        if any(_compares_with_null(node, node in negated) for node in nodes):
            raise InputError(_("A comparison with NULL is never false. Write `IS NULL` or `IS NOT NULL`."))
        called = [node["function_name"].lower() for node in nodes if "function_name" in node]
        # Planning a query opens the files that it names.
        query = """SELECT function_name FROM duckdb_functions() WHERE list_contains(?::VARCHAR[], function_name)
            AND (function_type = 'aggregate' OR stability = 'VOLATILE' OR function_name = 'json_serialize_plan')"""
        if called and (barred := connection.execute(query, [called]).fetchall()):
            raise InputError(
                _("A condition depends only on the cells of one row, so it cannot call {name}().", name=barred[0][0])
            )
    return tuple(dict.fromkeys(node["column_names"][0] for node in nodes if node.get("class") == "COLUMN_REF"))


def _expression(tree: dict[str, Any]) -> Any:
    if tree["error"] and tree.get("error_type") == "parser":
        reason = str(tree["error_message"]).splitlines()[0]
        raise InputError(_("It is no SQL condition: {reason}. Write one such as `shipped >= ordered`.", reason=reason))
    if not (expression := only_expression(tree)):
        raise InputError(_("A condition is one expression, such as `shipped >= ordered`, with nothing after it."))
    return expression


def only_expression(tree: dict[str, Any]) -> Any:
    """Return the expression of a serialized `SELECT` that holds nothing else, or None."""
    match tree.get("statements"):
        case [{"node": {"select_list": [expression], "from_table": {"type": "EMPTY"}} as select}]:
            if select.keys() <= BARE_SELECT and "alias" not in expression:
                return expression
    return None


def _compares_with_null(node: dict[str, Any], is_negated: bool) -> bool:
    """That gives a null, and a null passes. `NOT IN` still fails for the other values that it lists."""
    if node.get("class") == "COMPARISON" and "DISTINCT" not in node["type"]:
        sides = [node["left"], node["right"]]
    else:
        sides = node["children"] if node.get("type") == "COMPARE_IN" and not is_negated else []
    return any(side.get("literal") == {"kind": "NULL_LITERAL"} for side in sides)


def nodes_of(tree: Any) -> Iterator[dict[str, Any]]:
    if isinstance(tree, dict):
        yield tree
    if isinstance(tree, dict | list):
        for branch in tree.values() if isinstance(tree, dict) else tree:
            yield from nodes_of(branch)
