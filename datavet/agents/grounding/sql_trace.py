"""The origin of each column of a query, from DuckDB's syntax tree of it."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from typing import Any

from datavet.agents.grounding.origins import DATA, NOTHING, Origin, Rules, as_setting, together, worked_out

Node = dict[str, Any]
ANY = "*"
"""The name of a run of columns whose own names are unknown."""

OPERATORS = {operator: operator for operator in ("+", "-", "*", "/", "//", "%", "**", "^")}
OPERATORS |= {"add": "+", "subtract": "-", "multiply": "*", "divide": "/", "mod": "%", "pow": "**", "power": "**"}
COUNTS = {"count", "count_star", "approx_count_distinct", "row_number", "rank", "dense_rank", "rank_dense", "ntile"}
COUNTS |= {"percent_rank", "cume_dist"}
CONTAINERS = {"list_value", "array_value", "struct_pack", "row", "unnest", "list_concat", "list_append", "map"}
CONTAINERS |= {"list_prepend", "json_object", "json_array"}
ALTERNATIVES = {"greatest", "least", "ifnull", "coalesce", "||", "concat", "concat_ws", "format", "printf"}
SEQUENCES = {"range", "generate_series"}
MADE_OF_ARGUMENTS = {*SEQUENCES, "unnest", "repeat", "repeat_row", "query", "json_each", "json_tree"}
TIME_UNITS = ("years", "quarters", "months", "weeks", "days", "hours", "minutes", "seconds", "milliseconds")
TIMES = {"make_date", "make_time", "make_timestamp", *(f"to_{unit}" for unit in TIME_UNITS)}


@dataclass(frozen=True)
class Column:
    name: str
    origin: Origin
    table: str = ""


@dataclass(frozen=True)
class Relation:
    columns: Sequence[Column] = ()
    rows: Origin = NOTHING
    """What decides how many rows it has."""

    @property
    def whole(self) -> Origin:
        return together(column.origin for column in self.columns)

    @property
    def is_spelled_out(self) -> bool:
        return all(column.name != ANY for column in self.columns)

    def find(self, name: str, table: str = "") -> Origin | None:
        """Return the origin of the column that a name means, or None."""
        columns = [column for column in self.columns if table in ("", column.table)]
        found = [column for column in columns if column.name == name]
        found = found or [column for column in columns if column.name == ANY]
        return together(column.origin for column in found) if found else None

    def renamed(self, names: Sequence[str], table: str = "") -> "Relation":
        columns = list(self.columns)
        if self.is_spelled_out:
            columns[: len(names)] = [Column(new.lower(), old.origin) for new, old in zip(names, columns, strict=False)]
        elif names:
            columns = [Column(ANY, self.whole)]
        return Relation([replace(column, table=table.lower()) for column in columns], self.rows)


def table_of(origin: Origin) -> Relation:
    """Return a table that has this origin, with its named parts as columns."""
    named = [Column(name.lower(), part) for name, part in origin.parts.items()]
    whole = together([origin])
    return Relation([*named, Column(ANY, replace(origin, parts={}))], Origin(whole.data, True, bounds=whole.bounds))


def _expressions_in(tree: Any) -> Iterator[Node]:
    """Yield the outermost expressions of part of a tree."""
    if isinstance(tree, dict) and "class" in tree:
        yield tree
    elif isinstance(tree, dict | list):
        for child in tree.values() if isinstance(tree, dict) else tree:
            yield from _expressions_in(child)


def _spelling(node: Node) -> str:
    def without_places(entries: Node) -> Node:
        return {key: value for key, value in entries.items() if not key.startswith("query_location")}

    return json.dumps(json.loads(json.dumps(node), object_hook=without_places))


@dataclass(frozen=True)
class SqlTrace:
    """The names in scope at one place of a query. Any table that is not in `tables` is an input."""

    rules: Rules
    tables: Mapping[str, Relation]
    scopes: tuple[Relation, ...] = ()
    """The columns in reach, innermost first."""

    def query(self, node: Node) -> Relation:
        for entry in (node.get("cte_map") or {}).get("map", ()):
            made = self.query(entry["value"]["query_node"]).renamed(entry["value"]["aliases"])
            self = self._with_table(entry["key"], made)
        if node["type"] == "SELECT_NODE":
            return self._select(node)
        first, *others = node.get("children") or [node["left"], node["right"]]
        found = self.query(first)
        if node["type"] == "RECURSIVE_CTE_NODE":
            step = self._with_table(node["cte_name"], found.renamed(node["aliases"])).query(others[0])
            return self._stacked(found, step, recursive=True)
        if node["setop_type"] in ("EXCEPT", "INTERSECT"):
            kept = as_setting(*(self.query(other).whole for other in others))
            return Relation(found.columns, together([found.rows, kept]))
        for other in map(self.query, others):
            by_name = Relation([*found.columns, *other.columns], together([found.rows, other.rows]))
            found = by_name if node["setop_type"] == "UNION_BY_NAME" else self._stacked(found, other)
        return found

    def _with_table(self, name: str, table: Relation) -> "SqlTrace":
        return replace(self, tables={**self.tables, name.lower(): table})

    def _within(self, scope: Relation) -> "SqlTrace":
        return replace(self, scopes=(scope, *self.scopes))

    def _stacked(self, top: Relation, bottom: Relation, recursive: bool = False) -> Relation:
        """Return the union of two tables, column by column. A recursion's first row is a starting value."""
        rows = together([top.rows, bottom.rows])
        if not (top.is_spelled_out and bottom.is_spelled_out):
            return Relation([Column(ANY, together([top.whole, bottom.whole]))], rows)
        columns = []
        for upper, lower in zip(top.columns, bottom.columns, strict=False):
            both = [upper.origin, lower.origin]
            columns.append(Column(upper.name, self.rules.chosen(rows, both) if recursive else together(both)))
        return Relation(columns, rows)

    def _select(self, node: Node) -> Relation:
        source = self._source(node["from_table"])
        conditions = self._within(source)._all([node["where_clause"], node["having"], node["qualify"]])
        rows = together([source.rows, as_setting(*conditions)])
        columns: list[Column] = []
        for item in node["select_list"]:
            # An earlier alias is in reach, but a source's column of the same name comes first.
            aliases = [column for column in columns if all(column.name != other.name for other in source.columns)]
            aliases = [replace(alias, origin=self._alias_or_column(alias, source)) for alias in aliases]
            inner = self._within(Relation([*source.columns, *aliases], rows))
            if item["class"] == "STAR":
                columns += inner._star(item, source)
            else:
                name = item["alias"] or item.get("column_names", [""])[-1]
                columns.append(Column(name.lower(), inner.expression(item)))
        filters = Origin(settings=rows.settings)
        return Relation([Column(column.name, together([column.origin, filters])) for column in columns], rows)

    @staticmethod
    def _alias_or_column(alias: Column, source: Relation) -> Origin:
        return alias.origin if alias.origin.typed else together([alias.origin, source.find(alias.name) or NOTHING])

    def _star(self, node: Node, source: Relation) -> list[Column]:
        if node.get("columns"):
            return [Column(ANY, source.whole)]
        left_out = {name.lower() for name in node["exclude_list"] if isinstance(name, str)}
        replaced = {entry["key"].lower(): self.expression(entry["value"]) for entry in node["replace_list"]}
        renamed = {entry["key"]["column"].lower(): entry["value"].lower() for entry in node["rename_list"]}
        table = node["relation_name"].lower()
        columns = [column for column in source.columns if table in ("", column.table)] or source.columns
        kept = [
            Column(renamed.get(column.name, column.name), replaced.pop(column.name, column.origin))
            for column in columns
            if column.name not in left_out
        ]
        return [*kept, *(Column(name, origin) for name, origin in replaced.items())]

    def _source(self, node: Node) -> Relation:
        kind, name = node["type"], node.get("table_name", "")
        if kind == "JOIN":
            left = self._source(node["left"])
            right = self._within(left)._source(node["right"])
            both = Relation([*left.columns, *right.columns])
            rows = together([left.rows, right.rows, as_setting(*self._within(both)._all(node["condition"]))])
            return Relation(left.columns if node["join_type"] in ("SEMI", "ANTI") else both.columns, rows)
        if kind == "EMPTY":
            return Relation()
        if kind == "BASE_TABLE":
            is_input = node.get("schema_name", "").lower() == "inputs"
            found = table_of(DATA) if is_input else self.tables.get(name.lower(), table_of(DATA))
        elif kind == "SUBQUERY":
            found = self.query(node["subquery"]["node"])
        elif kind == "EXPRESSION_LIST":
            cells = [together(self._all(list(column))) for column in zip(*node["values"], strict=False)]
            found = Relation([Column(f"col{at}", origin) for at, origin in enumerate(cells)], Origin(shown=True))
        elif kind == "TABLE_FUNCTION":
            name = node["function"]["function_name"]
            found = table_of(self.expression(node["function"]) if name in MADE_OF_ARGUMENTS else DATA)
        elif kind == "PIVOT":
            source = self._source(node["source"])
            found = table_of(together([source.whole, *self._within(source)._all(node["aggregates"])]))
        else:
            found = table_of(self.query(node["query"]).whole if node.get("query") else DATA)
        return found.renamed(node.get("column_name_alias") or (), node["alias"] or name)

    def _all(self, tree: Any) -> list[Origin]:
        return [self.expression(node) for node in _expressions_in(tree)]

    def expression(self, node: Node) -> Origin:
        kind, rules = node["class"], self.rules
        if kind == "CONSTANT":
            return rules.string(node["literal"].get("text", ""))
        if kind == "COLUMN_REF":
            return self._column([name.lower() for name in node["column_names"]])
        if kind in ("STAR", "POSITIONAL_REFERENCE"):
            return self.scopes[0].whole
        if kind in ("CAST", "COLLATE"):
            return self.expression(node["child"])
        if kind in ("FUNCTION", "WINDOW"):
            return self._function(node)
        if kind == "CASE":
            checks = node["case_checks"]
            branches = self._all([*(check["then_expr"] for check in checks), node["else_expr"]])
            return rules.chosen(together(self._all([check["when_expr"] for check in checks])), branches)
        if kind == "SUBQUERY":
            inner = self.query(node["subquery"]["node"])
            if node["subquery_type"] == "SCALAR":
                return inner.whole
            return rules.compared([inner.rows, inner.whole, *self._all(node.get("child"))])
        if kind == "LAMBDA":
            return self.expression(node["expr"])
        operands = self._all(list(node.values()))
        if kind in ("COMPARISON", "BETWEEN", "CONJUNCTION") or node["type"].startswith("COMPARE"):
            return rules.compared(operands)
        if node["type"] in ("OPERATOR_COALESCE", "ARRAY_CONSTRUCTOR") or not operands:
            return rules.mixed(operands)
        return rules.chosen(together(operands[1:]), operands[:1])

    def _column(self, names: Sequence[str]) -> Origin:
        """Return the origin of `column`, `table.column`, `column.field`, or of a table's row as a whole."""
        qualified = (scope.find(name, table) for scope in self.scopes for table, name in pairwise(names))
        plain = (scope.find(names[0]) for scope in self.scopes)
        row = (column.origin for scope in self.scopes for column in scope.columns if column.table == names[0])
        return next(filter(None, chain(qualified, plain)), None) or together(row)

    def _function(self, node: Node) -> Origin:
        name, rules = node["function_name"].lower(), self.rules
        nodes = list(_expressions_in(node.get("arguments")))
        arguments = self._all(nodes)
        if node.get("schema") not in (None, "", "main", "pg_catalog"):
            arguments.insert(0, self._column([node["schema"].lower()]))
        rows = self.scopes[0].rows if self.scopes else NOTHING
        condition = as_setting(*self._all([node.get("filter"), node.get("filter_expr")]))
        if name in COUNTS:
            return as_setting(rows, condition, *arguments) if rows.data else worked_out(rows)
        if name in TIMES:
            return as_setting(*arguments)
        if name in SEQUENCES:
            ends = together(arguments)
            return as_setting(ends) if ends.data else Origin(shown=ends.shown, bounds=ends.typed)
        if name in OPERATORS and len(arguments) == 2:
            are_same = len(nodes) == 2 and _spelling(nodes[0]) == _spelling(nodes[1])
            return rules.arithmetic(OPERATORS[name], arguments[0], arguments[1], are_same)
        if name in CONTAINERS or not arguments:
            return together(arguments)
        if name in ALTERNATIVES:
            return rules.mixed(arguments)
        if name in ("lag", "lead", "replace", "regexp_replace"):
            return rules.mixed([arguments[0], *arguments[2:]])
        if name == "if":
            return rules.chosen(arguments[0], arguments[1:])
        if name == "sum" and rows.data and not arguments[0].data:
            return rules.chosen(together([rows, condition]), arguments)
        if name in ("list_transform", "list_apply", "apply"):
            return rules.mixed(arguments)
        others = [as_setting(other) for other in arguments[1:]] if name == "round" else arguments[1:]
        return together([rules.called(arguments[0], others), Origin(settings=condition.settings)])
