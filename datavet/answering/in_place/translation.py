"""A DuckDB query in PostgreSQL's dialect. Only what means the same in both is translated, and nothing else is sent."""

import re
from collections.abc import Mapping

from sqlglot import ErrorLevel, exp
from sqlglot.errors import SqlglotError

from datavet.answering.in_place.served import Name, ServedTable
from datavet.db.names import word_set
from datavet.db.sql import quoted

ALIKE = word_set(
    """Select Subquery Union Intersect Except From Join Table TableAlias Where Group Rollup Cube GroupingSets Having
    Qualify Order Ordered Limit Offset Distinct Alias Column Identifier Star Literal Null Boolean Paren Tuple Var
    And Or Not EQ NEQ GT GTE LT LTE NullSafeEQ NullSafeNEQ Is In Between Like ILike Escape Exists Case If Coalesce
    Nullif Add Sub Mul Div Mod Neg Abs Ceil Floor Round Sqrt Pow Ln Exp Sign Greatest Least Cast DataType
    DataTypeParam Count CountIf Sum Avg Min Max Filter Median PercentileCont WithinGroup Stddev StddevSamp StddevPop
    Variance VariancePop Corr CovarPop CovarSamp LogicalAnd LogicalOr IntDiv PercentileDisc Window WindowSpec
    RowNumber Rank DenseRank PercentRank CumeDist Ntile Lag Lead FirstValue LastValue Lower Upper Trim Length Left
    Right Substring DPipe Concat Replace SplitPart StartsWith StrPosition Extract DateTrunc TimestampTrunc TimeToStr
    Interval CurrentDate CurrentTimestamp"""
)
TIME_UNITS = ("YEAR", "QUARTER", "MONTH", "WEEK", "DAY", "HOUR", "MINUTE")
EXTRACTED = (*TIME_UNITS, "DOW", "ISODOW", "DOY", "EPOCH")
PARTS: dict[type[exp.Expr], str] = {
    exp.Year: "YEAR",
    exp.Quarter: "QUARTER",
    exp.Month: "MONTH",
    exp.Week: "WEEK",
    exp.Day: "DAY",
    exp.DayOfMonth: "DAY",
    exp.DayOfWeek: "DOW",
    exp.DayOfWeekIso: "ISODOW",
    exp.DayOfYear: "DOY",
    exp.Hour: "HOUR",
    exp.Minute: "MINUTE",
}
CAST_TO = {"BIGINT", "INT", "DOUBLE", "DECIMAL", "TEXT", "VARCHAR", "DATE", "TIMESTAMP", "TIMESTAMPNTZ", "TIMESTAMPTZ"}
WRITTEN_ALIKE = (*exp.DataType.INTEGER_TYPES, *exp.DataType.TEXT_TYPES, "DATE", "BOOLEAN")
TIME_FORMATS = {"%Y", "%Y-%m", "%Y-%m-%d", "%m", "%d", "%H", "%Y-%m-%d %H", "%Y%m", "%Y%m%d"}


class Untranslatable(Exception):
    """Its message names what the server is not asked to compute."""


def name_of(table: exp.Table) -> Name:
    return table.db.lower() or "main", table.name.lower()


def _spelled_out(node: exp.Expr) -> exp.Expr:
    """Return the node in a form that gives in PostgreSQL what it gives in DuckDB."""
    if isinstance(node, exp.Anonymous) and node.name.lower() == "count_star":
        return exp.Count(this=exp.Star())
    if isinstance(node, exp.Contains):
        return exp.paren(exp.StrPosition(this=node.this, substr=node.expression) > 0)
    if isinstance(node, exp.Round):
        node.set("this", exp.cast(node.this, "DECIMAL"))
    if isinstance(node, exp.Mul) and _are_integers(node.this, node.expression):
        node.set("this", exp.cast(node.this, "BIGINT"))
    if isinstance(node, exp.IntDiv) and not _are_integers(node.this, node.expression):
        raise Untranslatable(node.sql("duckdb")[:80])
    if isinstance(node, exp.Order) and isinstance(node.parent, exp.Select) and _is_by_all(node):
        places = map(exp.Literal.number, range(1, len(node.parent.selects) + 1))
        return exp.Order(expressions=[exp.Ordered(**{**node.expressions[0].args, "this": place}) for place in places])
    if isinstance(node, exp.Like | exp.ILike) and not isinstance(node.parent, exp.Escape):
        return exp.Escape(this=node.copy(), expression=exp.Literal.string(""))
    if isinstance(node, exp.Group) and node.args.get("all") and isinstance(node.parent, exp.Select):
        keys = [column.unalias() for column in node.parent.selects if not column.find(exp.AggFunc, exp.Window)]
        keys = [key.copy() for key in keys if key.find(exp.Column)]
        if keys or node.parent.find(exp.AggFunc):
            return exp.Group(expressions=keys or [exp.Tuple()])
    return _with_times_spelled_out(node)


def _are_integers(*nodes: exp.Expr) -> bool:
    return all(node.is_type(*exp.DataType.INTEGER_TYPES) for node in nodes)


def _is_by_all(order: exp.Order) -> bool:
    return isinstance(key := order.expressions[0].this, exp.Var) and key.name.upper() == "ALL"


def _part(unit: str, time: exp.Expr) -> exp.Expr:
    part = exp.Extract(this=exp.var(unit.upper()), expression=time.copy())
    return exp.cast(part, "DOUBLE" if unit.upper() == "EPOCH" else "BIGINT")


def _with_times_spelled_out(node: exp.Expr) -> exp.Expr:
    if unit := PARTS.get(type(node)):
        return _part(unit, node.this)
    if isinstance(node, exp.Extract):
        return _part(node.name, node.expression)
    if isinstance(node, exp.Anonymous) and node.name.lower() == "date_part" and node.expressions[0].is_string:
        return _part(node.expressions[0].name, node.expressions[1])
    if not isinstance(node, exp.DateDiff):
        return node
    # DuckDB counts the boundaries between two times, and not the whole units.
    end, start, unit = node.this, node.expression, node.text("unit").upper()
    if unit == "DAY":
        return exp.paren(exp.cast(end, "DATE") - exp.cast(start, "DATE"))
    years = exp.paren(_part("YEAR", end) - _part("YEAR", start))
    return {"YEAR": years, "MONTH": exp.paren(years * 12 + _part("MONTH", end) - _part("MONTH", start))}.get(unit, node)


def _is_alike(node: exp.Expr) -> bool:
    if isinstance(node, exp.Extract):
        return node.name.upper() in EXTRACTED
    if isinstance(node, exp.DateTrunc | exp.TimestampTrunc):
        return node.text("unit").upper() in TIME_UNITS
    if isinstance(node, exp.TimeToStr):
        return node.text("format") in TIME_FORMATS
    if isinstance(node, exp.Cast):
        # The two write fractions and zones differently.
        is_written_alike = not node.to.is_type(*exp.DataType.TEXT_TYPES) or node.this.is_type(*WRITTEN_ALIKE)
        return node.to.this.name in CAST_TO and is_written_alike
    if isinstance(node, exp.RegexpLike):
        pattern = node.expression
        return pattern.is_string and not node.args.get("flag") and not re.search(r"\\|\(\?", pattern.name)
    if isinstance(node, exp.Substring):
        start = node.args.get("start")
        return isinstance(start, exp.Literal) and start.is_int and int(start.name) > 0
    if isinstance(node, exp.Join):
        return node.method in ("", "NATURAL") and node.kind in ("", "INNER", "OUTER", "CROSS", "SEMI", "ANTI")
    if isinstance(node, exp.Var):
        return node.name.isalpha()
    return type(node).__name__ in ALIKE


def for_postgres(query: exp.Expr, served: Mapping[Name, ServedTable]) -> str:
    """Return the query for the server, in which each table is the SELECT that repairs and masks it.

    The query's columns must be qualified, and all its tables be served.
    """
    query = query.copy()
    # From the leaves up, so that a replacement holds its children's.
    for node in reversed(list(query.walk())):
        if (new := _spelled_out(node)) is not node and node is not query:
            node.replace(new)
    if odd := next((node for node in query.walk() if not _is_alike(node)), None):
        raise Untranslatable(odd.sql("duckdb")[:80])
    used, selects = {column.name.lower() for column in query.find_all(exp.Column)}, []
    for at, table in enumerate(list(query.find_all(exp.Table))):
        found = served[name_of(table)]
        columns = (
            f"{one.sql} AS {quoted(_folded(name))}" for name, one in found.columns.items() if name.lower() in used
        )
        selects.append(f"datavet_{at} AS NOT MATERIALIZED (SELECT {', '.join(columns)} FROM {found.source})")
        alias = table.args.get("alias") or exp.TableAlias(this=table.this)
        table.replace(exp.Table(this=exp.to_identifier(f"datavet_{at}"), alias=alias))
    try:
        text = query.sql("postgres", identify=True, comments=False, unsupported_level=ErrorLevel.RAISE)
    except SqlglotError as error:
        raise Untranslatable(str(error)[:80]) from None
    return f"WITH {', '.join(selects)} SELECT * FROM ({text}) AS result"


def _folded(name: str) -> str:
    """Return a name as a qualified query has it. DuckDB ignores the case of ASCII letters only."""
    return "".join(letter.lower() if letter.isascii() else letter for letter in name)
