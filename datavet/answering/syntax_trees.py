"""Reading and rewriting the syntax tree that DuckDB gives of a query."""

from collections.abc import Callable, Iterator
from typing import Any

Node = dict[str, Any]
MOST_LEVELS = 10


def walk(tree: Any, skipping: str = "") -> Iterator[Node]:
    """Yield every node of a syntax tree, except those of the class `skipping` and all below them."""
    if isinstance(tree, dict) and tree.get("class") != skipping:
        yield tree
        yield from walk(list(tree.values()), skipping)
    elif isinstance(tree, list):
        for branch in tree:
            yield from walk(branch, skipping)


def modifier(node: Node, kind: str) -> Node | None:
    return next((modifier for modifier in node["modifiers"] if modifier["type"] == f"{kind}_MODIFIER"), None)


def is_grouped(node: Node) -> bool:
    return bool(node["group_expressions"]) or node["aggregate_handling"] == "FORCE_AGGREGATES"


def rewritten(tree: Any, column: Callable[[Node], Node]) -> Any:
    """Return a copy of the tree in which each reference to a column is replaced by what `column` makes of it."""
    if isinstance(tree, list):
        return [rewritten(branch, column) for branch in tree]
    if not isinstance(tree, dict):
        return tree
    return (
        column(tree)
        if tree.get("class") == "COLUMN_REF"
        else {key: rewritten(branch, column) for key, branch in tree.items()}
    )


def without_schemas(root: Node) -> Node:
    """Return the query with `main.orders.total` as `orders.total`, which still binds if its table is wrapped."""
    tables = {descendant["table_name"].lower() for descendant in walk(root) if descendant.get("type") == "BASE_TABLE"}

    def shortened(reference: Node) -> Node:
        names = reference["column_names"]
        return {**reference, "column_names": names[-2:]} if names[2:] and names[-2].lower() in tables else reference

    return dict(rewritten(root, shortened))


def common_tables(root: Node) -> list[Node]:
    """Return the entries of every WITH in the query, one for each name."""
    entries = (entry for descendant in walk(root) for entry in (descendant.get("cte_map") or {}).get("map", ()))
    return list({entry["key"].lower(): entry for entry in entries}.values())


def flattened(node: Node, root: Node, conjunction: Node, is_aggregated: Callable[[Node], bool]) -> Node:
    """Return a SELECT from a plain subquery or common table as one from that query's own tables.

    `conjunction` is any AND, whose two sides are replaced.
    """
    for __ in range(MOST_LEVELS):
        inner = _inner_select(node["from_table"], root)
        if (
            not inner
            or is_aggregated(inner)
            or inner.get("qualify")
            or modifier(inner, "DISTINCT")
            or modifier(inner, "LIMIT")
        ):
            break
        selected, condition = (_in_terms_of(inner, node[part]) for part in ("select_list", "where_clause"))
        both = [clause for clause in (condition, inner["where_clause"]) if clause]
        node = {
            **node,
            "select_list": inner["select_list"]
            if [selection["class"] for selection in selected] == ["STAR"]
            else selected,
            "from_table": inner["from_table"],
            "where_clause": {**conjunction, "children": both} if both[1:] else next(iter(both), None),
            **{part: _in_terms_of(inner, node[part]) for part in ("modifiers", "having")},
        }
    return node


def _inner_select(source: Node, root: Node) -> Node | None:
    named = {common["key"].lower(): common["value"] for common in common_tables(root)}
    query = named.get(source["table_name"].lower()) if source["type"] == "BASE_TABLE" else source.get("subquery")
    inner = next((descendant for descendant in walk(query) if str(descendant.get("type")).endswith("_NODE")), None)
    if not inner or inner["type"] != "SELECT_NODE":
        return None
    names = source.get("column_name_alias") or (query or {}).get("aliases") or []
    renamed = [{**selection, "alias": name} for selection, name in zip(inner["select_list"], names, strict=False)]
    return {**inner, "select_list": [*renamed, *inner["select_list"][len(renamed) :]]}


def _in_terms_of(inner: Node, tree: Any) -> Any:
    outputs = {
        (selection["alias"] or selection.get("column_names", [""])[-1]).lower(): selection
        for selection in inner["select_list"]
    }

    def source(reference: Node) -> Node:
        name = reference["column_names"][-1]
        return {**outputs.get(name.lower(), {**reference, "column_names": [name]}), "alias": reference["alias"]}

    return rewritten(tree, source)


def literal_conditions(root: Node) -> Iterator[tuple[str, Node, bool]]:
    """Yield each test of a bare column for one typed value: its name, the test, and whether the query negates it.

    The test is the positive one, and does not name the column's table.
    """
    for node in walk(root):
        kind, name = node.get("type"), node.get("function_name")
        tests: list[Node] = []
        if kind in ("COMPARE_EQUAL", "COMPARE_NOTEQUAL"):
            tests = [{**node, "type": "COMPARE_EQUAL"}]
        elif kind in ("COMPARE_IN", "COMPARE_NOT_IN"):
            tested, *values = node["children"]
            # A list that spells a label in several ways misses none of its rows.
            labels = ["".join(str(value.get("literal", {}).get("text")).casefold().split()) for value in values]
            lone = (value for value, label in zip(values, labels, strict=True) if labels.count(label) == 1)
            tests = [{**node, "type": "COMPARE_IN", "children": [tested, value]} for value in lone]
        elif name in ("~~", "!~~"):
            tests = [{**node, "function_name": "~~", "qualified_name": {"path": ["~~"]}}]
        for test in tests:
            parts = [part for part in walk(list(test.values())) if "class" in part]
            if sorted(part["class"] for part in parts) == ["COLUMN_REF", "CONSTANT"]:
                column = next(part for part in parts if part["class"] == "COLUMN_REF")["column_names"][-1]
                bare = rewritten(test, lambda reference: {**reference, "column_names": reference["column_names"][-1:]})
                yield column, bare, "NOT" in str(kind) or name == "!~~"


def typed_text(condition: Node) -> str:
    """Return the constant of one of the `literal_conditions`, as text."""
    constant = next(node for node in walk(condition) if node.get("class") == "CONSTANT")
    return str(constant.get("literal", {}).get("text", ""))
