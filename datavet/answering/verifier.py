"""Signs that a query's result is not what was meant. Each is found by running a variant of the query."""

import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import compress, product
from typing import Any

from datavet.agents.tools.workspace import Workspace
from datavet.errors import Refusal
from datavet.records import Scalar
from datavet.tables.db.sql import literal
from datavet.tables.vocabulary import suggests

Node = dict[str, Any]
LOOK_AHEAD = 100
MOST_ROWS = 200_000


def _nodes(tree: Any, skipping: str = "") -> Iterator[Node]:
    if isinstance(tree, dict) and tree.get("class") != skipping:
        yield tree
        yield from _nodes(list(tree.values()), skipping)
    elif isinstance(tree, list):
        for each in tree:
            yield from _nodes(each, skipping)


def _modifier(node: Node, kind: str) -> Node | None:
    return next((each for each in node["modifiers"] if each["type"] == f"{kind}_MODIFIER"), None)


def _is_grouped(node: Node) -> bool:
    return bool(node["group_expressions"]) or node["aggregate_handling"] == "FORCE_AGGREGATES"


def _joined_tables(source: Node) -> list[Node]:
    return [*_joined_tables(source["left"]), *_joined_tables(source["right"])] if source["type"] == "JOIN" else [source]


def _name(table: Node) -> str:
    return str(table.get("table_name") or table["alias"] or "the subquery")


def _measured(tree: Any) -> Iterator[str]:
    """The columns whose values an aggregate takes. One that only stands in a condition is counted, not measured."""
    if isinstance(tree, list):
        for each in tree:
            yield from _measured(each)
    elif isinstance(tree, dict) and tree.get("class") == "COLUMN_REF":
        yield tree["column_names"][-1]
    elif isinstance(tree, dict) and tree.get("class") != "COMPARISON":
        yield from _measured([each for key, each in tree.items() if key not in ("when_expr", "filter")])


def _suffers_from_repeats(aggregate: Node, looked_up: bool) -> bool:
    """Rows of a later table repeat in every look-up, so only a sum of their own amounts is suspect."""
    if looked_up:
        return aggregate["function_name"] == "sum" and not all(
            suggests(name, "unit_price") for name in _measured(aggregate)
        )
    has_a_column = any(each.get("class") == "COLUMN_REF" for each in _nodes(aggregate))
    return aggregate["function_name"] in ("sum", "avg") and has_a_column


class Query:
    """DuckDB's own syntax tree of a query that has run."""

    def __init__(self, workspace: Workspace, sql: str) -> None:
        self._workspace = workspace
        self._root = self._parse(sql)
        self._aggregates = {
            row[0]
            for row in self._rows_of(
                "SELECT DISTINCT function_name FROM duckdb_functions() WHERE function_type = 'aggregate'"
            )
        }

    def _rows_of(self, sql: str) -> list[list[Scalar]]:
        return self._workspace.query(sql, MOST_ROWS).rows

    def _parse(self, sql: str) -> Node:
        tree = json.loads(str(self._rows_of(f"SELECT json_serialize_sql({literal(sql)})")[0][0]))
        if tree["error"]:
            raise Refusal(tree["error_message"])
        node: Node = tree["statements"][0]["node"]
        return node

    def _expressions(self, sql: str) -> list[Node]:
        return list(self._parse(f"SELECT {sql}")["select_list"])

    def _run(self, node: Node, **changes: Any) -> list[list[Scalar]]:
        variant = {**node, "cte_map": self._root["cte_map"], **changes}
        tree = json.dumps({"error": False, "statements": [{"node": variant}]})
        return self._rows_of(str(self._rows_of(f"SELECT json_deserialize_sql({literal(tree)})")[0][0]))

    def _aggregated(self, expressions: list[Node]) -> list[Node]:
        calls = (each for each in _nodes(expressions, "SUBQUERY") if each.get("class") == "FUNCTION")
        return [each for each in calls if each["function_name"] in self._aggregates]

    @property
    def _selects(self) -> list[Node]:
        return [each for each in _nodes(self._root) if each.get("type") == "SELECT_NODE"]

    def is_one_aggregate(self) -> bool:
        node = self._root
        if node["type"] != "SELECT_NODE":
            return False
        if node["from_table"]["type"] == "EMPTY":
            return True
        aggregates = [bool(self._aggregated([each])) for each in node["select_list"]]
        return not node["group_expressions"] and (all if _is_grouped(node) else any)(aggregates)

    def is_typed_in(self) -> bool:
        """It reads no table and computes nothing."""
        return not any(
            each.get("type") in ("BASE_TABLE", "TABLE_FUNCTION") or each.get("class") == "FUNCTION"
            for each in _nodes(self._root)
        )

    def diagnoses(self) -> list[str]:
        found = []
        for node in self._selects[:20]:
            # A subquery's repeated rows may be dropped further out, but its inflated sums stay wrong.
            reaches_the_answer = node is self._root or _is_grouped(node)
            for check in (self._cut_tie, *([self._multiplied] if reaches_the_answer else [])):
                # A variant need not be valid, as for a correlated subquery. Then nothing is known.
                with suppress(Refusal):
                    found.append(check(node))
        return [each for each in dict.fromkeys(found) if each]

    def _cut_tie(self, node: Node) -> str | None:
        order, limit = _modifier(node, "ORDER"), _modifier(node, "LIMIT")
        if not order or not limit or not limit["limit"] or limit["offset"]:
            return None
        kept = self._run(self._parse("SELECT 1"), select_list=[limit["limit"]])[0][0]
        if not isinstance(kept, int) or kept < 1:
            return None
        keys = [self._ordered_by(node, each["expression"]) for each in order["orders"]]
        wider = {**limit, "limit": self._expressions(str(kept + LOOK_AHEAD))[0]}
        modifiers = [wider if each is limit else each for each in node["modifiers"]]
        rows = self._run(node, select_list=[*node["select_list"], *keys], modifiers=modifiers)
        tied = [
            row for row in rows[kept:] if row[-len(keys) :] == rows[kept - 1][-len(keys) :] and row != rows[kept - 1]
        ]
        if not tied:
            return None
        return (
            f"LIMIT {kept} cuts off {len(tied)} more that tie with the last row kept. Keep ties, with rank() or = "
            f"max()."
        )

    def _ordered_by(self, node: Node, expression: Node) -> Node:
        """ORDER BY may name a selected column by its alias or its place."""
        selected: list[Node] = node["select_list"]
        if expression["class"] == "CONSTANT":
            place = self._run(self._parse("SELECT 1"), select_list=[expression])[0][0]
            if any(each["class"] == "STAR" for each in selected) or not isinstance(place, int):
                raise Refusal("The ordering column is unknown.")
            return selected[place - 1]
        names = [each.lower() for each in expression.get("column_names", ())]
        if expression["class"] == "STAR":
            raise Refusal("Ordering by all columns leaves no ties.")
        return next((each for each in selected if [each["alias"].lower()] == names), expression)

    def _numbered(self, source: Node, tables: list[Node]) -> Node:
        """The same join, in which the rows of each of `tables` have a number, as `__row0` and so on."""
        if source["type"] == "JOIN":
            return {**source, **{side: self._numbered(source[side], tables) for side in ("left", "right")}}
        if (at := next((at for at, each in enumerate(tables) if each is source), None)) is None:
            return source
        wrapper: Node = self._parse(f"FROM (SELECT *, row_number() OVER () AS __row{at} FROM t)")["from_table"]
        wrapper["subquery"]["node"]["from_table"] = source
        return {**wrapper, "alias": source["alias"] or source.get("table_name", "")}

    def _multiplied(self, node: Node) -> str | None:
        tables = _joined_tables(node["from_table"])
        if len(tables) < 2 or _modifier(node, "DISTINCT"):
            return None
        # A single row, such as a total, is meant to stand beside every other.
        tables = [each for each in tables if len(self._run(self._parse("SELECT 1 LIMIT 2"), from_table=each)) > 1]
        if len(tables) < 2:
            return None
        return self._inflated(node, tables) if _is_grouped(node) else self._copied(node, tables[0])

    def _copied(self, node: Node, first: Node) -> str | None:
        selected = [*node["select_list"], *self._expressions("__row0")]
        rows = self._run(node, select_list=selected, from_table=self._numbered(node["from_table"], [first]))
        known = [tuple(row) for row in rows if row[-1] is not None]
        if not (repeats := len(known) - len(set(known))):
            return None
        return (
            f"The join repeats rows of {_name(first)}: {repeats} of the result's are copies. Check the key, or use "
            f"SEMI JOIN or DISTINCT."
        )

    def _inflated(self, node: Node, tables: list[Node]) -> str | None:
        sums = [
            each
            for each in self._aggregated(node["select_list"])
            if each["function_name"] in ("sum", "avg", "count", "count_star") and not each["distinct"]
        ]
        plain = self._parse(
            "SELECT " + ", ".join(f"count(__row{at}) > count(DISTINCT __row{at})" for at in range(len(tables)))
        )
        numbered = self._numbered(node["from_table"], tables)
        repeated = self._run(plain, from_table=numbered, where_clause=node["where_clause"])[0]
        if sums and all(repeated):
            return "The join repeats rows of every table, so sums and counts are inflated. Check the key."
        for table, each in product(compress(tables, repeated), sums):
            if _suffers_from_repeats(each, looked_up=table is not tables[0]):
                with suppress(Refusal):
                    self._run(self._parse("SELECT 1"), select_list=[each], from_table=table)
                    inflated = each["function_name"]
                    return f"The join repeats rows of {_name(table)}, and so inflates the {inflated} of its column."
        return None
