"""SQL expressions that a model wrote: each reads the cells of one row, and calls only plain functions."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import duckdb

from datavet.db.conditions import BEYOND_A_ROW, nodes_of, offline_connection, only_expression
from datavet.db.frame import Column, Frame, computed
from datavet.db.sql import TEMPLATE_TAG
from datavet.db.types import SQL_TYPES, ColumnType
from datavet.errors import Refusal, suggestion
from datavet.text.translation import _

FUNCTIONS = """+ - * / // % ** ^ || ~~ !~~ ~~* !~~* abs sign round floor ceil trunc sqrt exp ln log log2 log10 pow power
    sin cos tan asin acos atan atan2 radians degrees pi least greatest nullif if length lower upper trim ltrim rtrim
    left right substr substring split_part concat contains starts_with ends_with regexp_matches regexp_full_match
    regexp_extract year quarter month week day dayofweek isodow dayofyear hour minute second epoch date_diff datediff
    date_part date_trunc make_date to_years to_months to_days to_hours to_minutes to_seconds""".split()  # noqa: SIM905
"""Each gives the same result on any day and machine, reads nothing else, and takes little memory."""
PLACE = "__place_{}__"
PLACES = re.compile(PLACE.format("([0-9]+)"))
TYPES: dict[str, ColumnType] = {
    r"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER": "integer",
    r"FLOAT|DOUBLE|DECIMAL.*": "float",
    **{sql: kind for kind, sql in SQL_TYPES.items()},
}
LONGEST = 2_000


@dataclass(frozen=True)
class Expression:
    names: tuple[str, ...]
    """The columns that it reads."""
    template: str
    """Its SQL, with a numbered `PLACE` for each of them."""

    def sql(self, cells: Mapping[str, object]) -> str:
        return PLACES.sub(lambda place: f"({cells[self.names[int(place[1])]]})", self.template)

    def over(self, frame: Frame) -> Column:
        """Return its value in each row, which is null where it fails or is not finite."""
        columns = {name: frame.column(name) for name in self.names}
        empty = {name: f"NULL::{SQL_TYPES[column.type]}" for name, column in columns.items()}
        named = ", ".join(f"{cell} AS {PLACE.format(at)}" for at, cell in enumerate(empty.values()))
        try:
            [(__, found, *__)] = frame.db.evaluated(f"DESCRIBE SELECT {self.template} FROM (SELECT {named})")
        except duckdb.Error as error:
            reason = PLACES.sub(lambda place: self.names[int(place[1])], str(error).splitlines()[0])
            types = ", ".join(f"{name!r} ({column.type})" for name, column in columns.items())
            raise Refusal(_("{reason} It reads {columns}.", reason=reason, columns=types)) from None
        if not (kind := next((kind for pattern, kind in TYPES.items() if re.fullmatch(pattern, found)), None)):
            raise Refusal(_("The expression gives {type}, and a column cannot hold that.", type=found))
        value = f"try(({self.sql(columns)})::{SQL_TYPES[kind]})"
        value = f"CASE WHEN isfinite({value}) THEN {value} END" if kind == "float" else value
        return computed(value, kind, *columns.values())


@cache
def parse_expression(text: str) -> Expression:
    """Raises `Refusal` unless the text is one expression about the cells of a row."""
    if len(text) > LONGEST or PLACES.search(text) or TEMPLATE_TAG.search(text):
        raise Refusal(_("Write a shorter expression, with plain names."))
    with offline_connection() as connection:
        [(serialized,)] = connection.execute("SELECT json_serialize_sql(?::VARCHAR)", [f"SELECT {text}"]).fetchall()
        if (tree := json.loads(serialized))["error"] or not (root := _root(connection, text, tree)):
            raise Refusal(_('Write one SQL expression, such as "total" - "tax". Names go in double quotes.'))
        names = _replace_names(root)
        [(select,)] = connection.execute("SELECT json_deserialize_sql(?::JSON)", [json.dumps(tree)]).fetchall()
    if not names:
        raise Refusal(_("It names no column. Put a column's name in double quotes, and text in single ones."))
    return Expression(tuple(names), select.removeprefix("SELECT "))


def _root(connection: duckdb.DuckDBPyConnection, text: str, tree: dict[str, Any]) -> Any:
    """Return the tree's expression, or None if the text is anything more than one."""
    query = "SELECT json_serialize_sql(?::VARCHAR, skip_empty := true, skip_null := true)"
    [(bare,)] = connection.execute(query, [f"SELECT {text}"]).fetchall()
    return only_expression(json.loads(bare)) and tree["statements"][0]["node"]["select_list"][0]


def _replace_names(root: Any) -> list[str]:
    """Put a place for each column's name, and return the names."""
    names: list[str] = []
    for node in list(nodes_of(root)):
        if node.get("class") in (*BEYOND_A_ROW, "LAMBDA"):
            raise Refusal(_("An expression sees only the cells of one row, so it holds no query, window or `*`."))
        if (function := node.get("function_name", "+").lower()) not in FUNCTIONS:
            hint = suggestion(function, filter(str.isidentifier, FUNCTIONS))
            raise Refusal(_("An expression cannot call {name}(). {hint}", name=function, hint=hint))
        if node.get("class") == "COLUMN_REF":
            name = ".".join(node["column_names"])
            names += [] if name in names else [name]
            node["column_names"] = [PLACE.format(names.index(name))]
    return names
