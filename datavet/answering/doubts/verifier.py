"""Signs that a query's result is not what was meant. Each is found by running a variant of the query."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import compress, product
from typing import Any

from datavet.agents.tools.workspace import Workspace
from datavet.answering.context.repairs.records import RAW
from datavet.answering.doubts.totals import counted_totals, is_data_sql
from datavet.answering.in_place.workspace import CatalogWorkspace
from datavet.answering.results import are_same
from datavet.answering.syntax_trees import (
    Node,
    common_tables,
    flattened,
    is_grouped,
    literal_conditions,
    modifier,
    typed_text,
    walk,
    without_schemas,
)
from datavet.db.sql import literal, quoted
from datavet.errors import Refusal
from datavet.records import Scalar
from datavet.text.translation import _
from datavet.values.vocabulary import suggests

LOOK_AHEAD = 100
MAX_ROWS = 200_000
MOST_SPELLINGS = 20
SUMS = ("sum", "fsum", "kahan_sum", "sumkahan")
AVERAGES = ("avg", "mean", "favg", "median", "stddev", "stddev_samp", "stddev_pop", "variance", "var_samp", "var_pop")


def _parts_of_the_answer(node: Node) -> list[Node]:
    """Return the SELECTs whose rows are the result's: the root, or the sides of a UNION ALL."""
    if node["type"] != "SET_OPERATION_NODE":
        return [node]
    sides = node.get("children") or [node["left"], node["right"]]
    return [answer_part for side in sides for answer_part in _parts_of_the_answer(side)] if node["setop_all"] else []


def _joined_tables(source: Node) -> list[Node]:
    return [*_joined_tables(source["left"]), *_joined_tables(source["right"])] if source["type"] == "JOIN" else [source]


def _table_name(table: Node) -> str:
    return str(table.get("table_name") or table["alias"] or "the subquery")


def _measured_columns(tree: Any) -> Iterator[str]:
    """Yield the columns whose values an aggregate takes, but not those that only appear in a condition."""
    if isinstance(tree, list):
        for branch in tree:
            yield from _measured_columns(branch)
    elif isinstance(tree, dict) and tree.get("class") == "COLUMN_REF":
        yield tree["column_names"][-1]
    elif isinstance(tree, dict) and tree.get("class") != "COMPARISON":
        yield from _measured_columns([branch for key, branch in tree.items() if key not in ("when_expr", "filter")])


def _is_distorted_by_repeats(aggregate: Node, looked_up: bool) -> bool:
    """Return whether repeated rows of a table would make this aggregate of its columns wrong.

    The rows of a looked-up table are expected to repeat, so there only a sum is suspect, and not one of unit prices.
    """
    if looked_up:
        return aggregate["function_name"] in SUMS and not all(
            suggests(name, "unit_price") for name in _measured_columns(aggregate)
        )
    has_a_column = any(descendant.get("class") == "COLUMN_REF" for descendant in walk(aggregate))
    return aggregate["function_name"] in (*SUMS, *AVERAGES) and has_a_column


class QueryVerifier:
    """Checks a query that has run, by changing DuckDB's syntax tree of it and running the variants."""

    def __init__(self, workspace: Workspace, sql: str) -> None:
        self._workspace, self._sql = workspace, sql
        self._root = without_schemas(self._parse(sql))
        self._aggregate_names = {
            row[0]
            for row in self._rows_of(
                "SELECT DISTINCT function_name FROM duckdb_functions() WHERE function_type = 'aggregate'"
            )
        }

    def _rows_of(self, sql: str) -> list[list[Scalar]]:
        return self._workspace.query(sql, MAX_ROWS).rows

    def _parse(self, sql: str) -> Node:
        tree = json.loads(str(self._rows_of(f"SELECT json_serialize_sql({literal(sql)})")[0][0]))
        if tree["error"]:
            raise Refusal(tree["error_message"])
        node: Node = tree["statements"][0]["node"]
        return node

    def _expressions(self, sql: str) -> list[Node]:
        return list(self._parse(f"SELECT {sql}")["select_list"])

    def _run_variant(self, node: Node, **changes: Any) -> list[list[Scalar]]:
        """Return the rows of a SELECT node with some of its parts replaced."""
        variant = {**node, "cte_map": {"map": common_tables(self._root)}, **changes}
        tree = json.dumps({"error": False, "statements": [{"node": variant}]})
        return self._rows_of(str(self._rows_of(f"SELECT json_deserialize_sql({literal(tree)})")[0][0]))

    def _aggregate_calls(self, expressions: list[Node]) -> list[Node]:
        calls = (subquery for subquery in walk(expressions, "SUBQUERY") if subquery.get("class") == "FUNCTION")
        return [call for call in calls if call["function_name"] in self._aggregate_names]

    def _is_aggregated(self, node: Node) -> bool:
        return is_grouped(node) or bool(self._aggregate_calls(node["select_list"]))

    @property
    def _selects(self) -> list[Node]:
        return [descendant for descendant in walk(self._root) if descendant.get("type") == "SELECT_NODE"]

    def is_one_aggregate(self) -> bool:
        """Return whether the query has the form that gives one row: ungrouped aggregates, or no FROM."""
        node = self._root
        if node["type"] != "SELECT_NODE":
            return False
        if node["from_table"]["type"] == "EMPTY":
            return True
        aggregates = [bool(self._aggregate_calls([selection])) for selection in node["select_list"]]
        return not node["group_expressions"] and (all if is_grouped(node) else any)(aggregates)

    def doubts(self) -> list[str]:
        """Return a message for each cut-off tie, join that repeats rows, misspelled filter and counted total."""
        found: list[str | None] = [*self._repaired_spellings()] or [*self._other_spellings()]
        found += self._counted_summaries()
        for node in self._selects[:20]:
            # A subquery's repeated rows may be dropped further out, but its inflated sums stay wrong.
            reaches_the_answer = self._is_aggregated(node) or any(
                answer_part is node for answer_part in _parts_of_the_answer(self._root)
            )
            joined = flattened(node, self._root, self._expressions("a AND b")[0], self._is_aggregated)
            checks = [partial(self._check_ties, node)]
            if reaches_the_answer:
                checks.append(partial(self._check_join, joined))
            for check in checks:
                # A variant need not be valid, as for a correlated subquery. Then nothing is known.
                with suppress(Refusal):
                    found.append(check())
        return [doubt for doubt in dict.fromkeys(found) if doubt]

    def _repaired_spellings(self) -> Iterator[str]:
        """Yield a message for each condition that asks a repaired column for a value that only its file has."""
        tables = self._workspace.repaired if isinstance(self._workspace, CatalogWorkspace) else {}
        read = dict.fromkeys(
            node["table_name"]
            for node in walk(self._root)
            if node.get("type") == "BASE_TABLE" and node["schema_name"].lower() != RAW
        )
        for table in (table for table in read if table.lower() in tables):
            for column, condition, is_negated in literal_conditions(self._root):
                # Leaving a code for "missing" out is harmless, since no condition holds for a null.
                kinds = tables[table.lower()].get(column.lower(), set()) - (
                    {"disguised_missing"} if is_negated else set()
                )
                with suppress(Refusal):
                    if (
                        kinds
                        and self._holds(condition, f"{RAW}.{quoted(table)}")
                        and not self._holds(condition, quoted(table))
                    ):
                        yield _(
                            "A condition on {column} asks for a value that only raw.{table} has, since it was "
                            "repaired. Use the repaired value, or that table.",
                            column=column,
                            table=table,
                        )

    def _other_spellings(self) -> Iterator[str]:
        """Yield a message for each condition that no row meets, unless case and outer spaces are ignored."""
        aliases = {str(node.get("alias")).lower() for node in walk(self._root)}
        tests = [
            (column, condition, typed_text(condition).strip().lower())
            for column, condition, __ in literal_conditions(self._root)
            if condition["type"] != "FUNCTION" and column.lower() not in aliases
        ]
        spelled = Counter((column, text) for column, __, text in tests)
        tables = dict.fromkeys(
            ".".join(map(quoted, filter(None, [node["schema_name"], node["table_name"]])))
            for node in walk(self._root)
            if node.get("type") == "BASE_TABLE" and self._is_input(node)
        )
        for column, condition, text in tests[:MOST_SPELLINGS]:
            if spelled[column, text] > 1 or text == text.upper():
                continue
            folded = self._expressions(f"lower(trim({quoted(column)})) = {literal(text)}")[0]
            holders = [table for table in tables if self._may_hold(folded, table)]
            if holders and not any(self._may_hold(condition, table) for table in holders):
                yield _("A condition on {column} asks for a value that is only there in another case.", column=column)

    def _may_hold(self, condition: Node, table: str) -> bool:
        """A table may lack the condition's column."""
        with suppress(Refusal):
            return self._holds(condition, table)
        return False

    def _counted_summaries(self) -> Iterator[str]:
        """Yield a message for each table whose rows such as `Mean` change the result, unless the query names one."""
        tables = self._workspace.summary_labels if isinstance(self._workspace, CatalogWorkspace) else {}
        read = dict.fromkeys(node["table_name"] for node in walk(self._root) if node.get("type") == "BASE_TABLE")
        for table in (table for table in read if table.lower() in tables):
            labels = tables[table.lower()]
            if any(label and literal(label) in self._sql for cells in labels.values() for label in cells):
                continue
            data = f"WITH {quoted(table)} AS (FROM main.{quoted(table)} WHERE {is_data_sql(labels)}) SELECT 1"
            with suppress(Refusal):
                common = [*common_tables(self._parse(data)), *common_tables(self._root)]
                if not are_same(self._run_variant(self._root), self._run_variant(self._root, cte_map={"map": common})):
                    yield counted_totals(table, labels)

    def _holds(self, condition: Node, table: str) -> bool:
        return bool(self._run_variant(self._parse(f"SELECT 1 FROM {table} LIMIT 1"), where_clause=condition))

    def _check_ties(self, node: Node) -> str | None:
        """Return a message if LIMIT cuts off rows that tie with the last one kept."""
        order, limit = modifier(node, "ORDER"), modifier(node, "LIMIT")
        if not order or not limit or not limit["limit"] or limit["offset"]:
            return None
        kept = self._run_variant(self._parse("SELECT 1"), select_list=[limit["limit"]])[0][0]
        if not isinstance(kept, int) or kept < 1:
            return None
        keys = [self._sort_expression(node, ordering["expression"]) for ordering in order["orders"]]
        wider = {**limit, "limit": self._expressions(str(kept + LOOK_AHEAD))[0]}
        modifiers = [wider if modifier is limit else modifier for modifier in node["modifiers"]]
        rows = self._run_variant(node, select_list=[*node["select_list"], *keys], modifiers=modifiers)
        tied = [
            row for row in rows[kept:] if row[-len(keys) :] == rows[kept - 1][-len(keys) :] and row != rows[kept - 1]
        ]
        if not tied:
            return None
        return _(
            "LIMIT {kept} cuts off {count} more that tie with the last row kept. Keep ties, with rank() or = max().",
            kept=kept,
            count=len(tied),
        )

    def _sort_expression(self, node: Node, expression: Node) -> Node:
        """Return the expression that an ORDER BY term means. It may name a column by alias or position."""
        selected: list[Node] = node["select_list"]
        if expression["class"] == "CONSTANT":
            place = self._run_variant(self._parse("SELECT 1"), select_list=[expression])[0][0]
            if any(selection["class"] == "STAR" for selection in selected) or not isinstance(place, int):
                raise Refusal("The ordering column is unknown.")
            return selected[place - 1]
        names = [column_name.lower() for column_name in expression.get("column_names", ())]
        if expression["class"] == "STAR":
            raise Refusal("Ordering by all columns leaves no ties.")
        return next((selection for selection in selected if [selection["alias"].lower()] == names), expression)

    def _with_row_numbers(self, source: Node, tables: list[Node]) -> Node:
        """Return the same join, in which the rows of each of `tables` are numbered, as `__row0` and so on."""
        if source["type"] == "JOIN":
            return {**source, **{side: self._with_row_numbers(source[side], tables) for side in ("left", "right")}}
        if (at := next((at for at, table in enumerate(tables) if table is source), None)) is None:
            return source
        wrapper: Node = self._parse(f"FROM (SELECT *, row_number() OVER () AS __row{at} FROM t)")["from_table"]
        wrapper["subquery"]["node"]["from_table"] = source
        return {**wrapper, "alias": source["alias"] or source.get("table_name", "")}

    def _is_input(self, table: Node) -> bool:
        common = {entry["key"].lower() for entry in common_tables(self._root)}
        return table["type"] == "BASE_TABLE" and table["table_name"].lower() not in common

    def _check_join(self, node: Node) -> str | None:
        """Return a message if a join repeats rows of the result, or inflates its aggregates."""
        tables = _joined_tables(node["from_table"])
        if len(tables) < 2 or (modifier(node, "DISTINCT") and not self._is_aggregated(node)):
            return None
        # A single row, such as a total, is meant to be joined to every row. An input's only row is not.
        tables = [
            table
            for table in tables
            if (self._is_aggregated(node) and self._is_input(table))
            or len(self._run_variant(self._parse("SELECT 1 LIMIT 2"), from_table=table)) > 1
        ]
        if len(tables) < 2:
            return None
        return (
            self._check_inflated_aggregates(node, tables)
            if self._is_aggregated(node)
            else self._check_repeated_rows(node, tables[0])
        )

    def _check_repeated_rows(self, node: Node, first: Node) -> str | None:
        """Return a message if the result holds copies of a row of the first table."""
        selected = [*node["select_list"], *self._expressions("__row0")]
        rows = self._run_variant(
            node, select_list=selected, from_table=self._with_row_numbers(node["from_table"], [first])
        )
        known = [tuple(row) for row in rows if row[-1] is not None]
        if not (repeats := len(known) - len(set(known))):
            return None
        return _(
            "The join repeats rows of {table}: {count} of the result's are copies. Check the key, or use "
            "SEMI JOIN or DISTINCT.",
            table=_table_name(first),
            count=repeats,
        )

    def _check_inflated_aggregates(self, node: Node, tables: list[Node]) -> str | None:
        """Return a message if a sum, an average or a count runs over rows that the join repeats."""
        sums = [
            aggregate_call
            for aggregate_call in self._aggregate_calls([*node["select_list"], node["having"], *node["modifiers"]])
            if aggregate_call["function_name"] in (*SUMS, *AVERAGES, "count", "count_star", "count_if")
            and not aggregate_call["distinct"]
        ]
        plain = self._parse(
            "SELECT " + ", ".join(f"count(__row{at}) > count(DISTINCT __row{at})" for at in range(len(tables)))
        )
        numbered = self._with_row_numbers(node["from_table"], tables)
        repeated = self._run_variant(plain, from_table=numbered, where_clause=node["where_clause"])[0]
        if sums and all(repeated):
            return _("The join repeats rows of every table, so sums and counts are inflated. Check the key.")
        for table, summed in product(compress(tables, repeated), sums):
            if _is_distorted_by_repeats(summed, looked_up=table is not tables[0]):
                with suppress(Refusal):
                    self._run_variant(self._parse("SELECT 1"), select_list=[summed], from_table=table)
                    inflated = summed["function_name"]
                    return _(
                        "The join repeats rows of {table}, and so inflates the {aggregate} of its column.",
                        table=_table_name(table),
                        aggregate=inflated,
                    )
        return None
