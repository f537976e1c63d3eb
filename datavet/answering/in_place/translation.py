"""A DuckDB query in PostgreSQL's dialect. Only what means the same in both is translated, and nothing else is sent."""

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
    Nullif Add Sub Mul Div Mod Neg Abs Ceil Floor Round Sqrt Pow Ln Exp Sign Greatest Least Cast TryCast DataType
    DataTypeParam Count CountIf Sum Avg Min Max Filter Median PercentileCont WithinGroup Stddev StddevSamp StddevPop
    Variance VariancePop Corr CovarPop CovarSamp LogicalAnd LogicalOr
    Window WindowSpec RowNumber Rank DenseRank PercentRank CumeDist Ntile Lag Lead FirstValue LastValue
    Lower Upper Trim Length Left Right Substring DPipe Concat Replace SplitPart StartsWith StrPosition
    Extract DateTrunc TimestampTrunc TimeToStr Interval CurrentDate CurrentTimestamp"""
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
TIME_FORMATS = {"%Y", "%Y-%m", "%Y-%m-%d", "%m", "%d", "%H", "%Y-%m-%d %H", "%Y%m", "%Y%m%d"}


class Untranslatable(Exception):
    """Its message names what the server is not asked to compute."""


def name_of(table: exp.Table) -> Name:
    return table.db.lower() or "main", table.name.lower()


def _spelled_out(node: exp.Expr) -> exp.Expr:
    """Return the node in a form that gives in PostgreSQL what it gives in DuckDB."""
    if part := PARTS.get(type(node)):
        node = exp.Extract(this=exp.var(part), expression=node.this)
    if isinstance(node, exp.Extract) and node.name.upper() != "EPOCH":
        return exp.cast(node, "BIGINT")
    if isinstance(node, exp.Anonymous) and node.name.lower() == "count_star":
        return exp.Count(this=exp.Star())
    if isinstance(node, exp.Round):
        node.set("this", exp.cast(node.this, "DECIMAL"))
    if isinstance(node, exp.Like | exp.ILike) and not isinstance(node.parent, exp.Escape):
        return exp.Escape(this=node.copy(), expression=exp.Literal.string(""))
    if isinstance(node, exp.Group) and node.args.get("all") and isinstance(node.parent, exp.Select):
        keys = [column.unalias() for column in node.parent.selects if not column.find(exp.AggFunc, exp.Window)]
        return exp.Group(expressions=[key.copy() for key in keys if key.find(exp.Column)] or [exp.Tuple()])
    return node


def _is_alike(node: exp.Expr) -> bool:
    if isinstance(node, exp.Extract):
        return node.name.upper() in EXTRACTED
    if isinstance(node, exp.DateTrunc | exp.TimestampTrunc):
        return node.text("unit").upper() in TIME_UNITS
    if isinstance(node, exp.TimeToStr):
        return node.text("format") in TIME_FORMATS
    if isinstance(node, exp.Cast):
        return node.to.this.name in CAST_TO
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
        if (new := _spelled_out(node.copy() if type(node) is exp.Extract else node)) is not node and node is not query:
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
