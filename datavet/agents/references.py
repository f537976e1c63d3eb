"""Figures by reference: prose names a result's cell, as in `{{q1.gaps / q1.n %}}`, and code fills it in."""

import ast
import json
import math
import operator
import re
from collections.abc import Callable, Iterator, Mapping

from datavet.agents.transcript import Call, Transcript
from datavet.db.read_only import Rows
from datavet.errors import Refusal, suggestion
from datavet.records import Scalar
from datavet.text.formatting import numeral, percent

Results = Mapping[str, Rows]
"""The tables that prose may cite, by name."""

HOW_TO_CITE = (
    "Cite a figure, and code fills it in: {{q1.n}} is column n of your first query's only row, {{q2.n[Basic]}} the "
    "row that starts with Basic, {{q2.n[#3]}} the third row, and {{q1.gaps / q1.n %}} a share. "
    "Typed figures are checked."
)
REFERENCE = re.compile(r"\{\{\s*(.*?)\s*\}\}")
CELL = re.compile(r"""(?<![\w.])(?P<result>[^\W\d]\w*)(?:\.(?P<column>\w+|"[^"]*"))?(?:\[(?P<row>[^\]]*)\])?""")
OPERATIONS: dict[type, Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}
CONSTANTS = (1, 100)
"""Enough for a complement or a percentage. Any other number would be a figure that the model typed."""


def query_names(transcript: Transcript) -> dict[tuple[int, int], str]:
    """Return the name of each `query` call, by its turn and its place in that turn.

    Failed calls count too, so a model knows a result's name before it has seen the result.
    """
    places = (
        (step, at)
        for step, turn in enumerate(transcript.turns)
        for at, call in enumerate(turn.calls)
        if call.name == "query"
    )
    return {place: f"q{number}" for number, place in enumerate(places, 1)}


def with_queries_named(transcript: Transcript) -> Transcript:
    """Return the transcript as the model reads it: each query's name ends its result's first line."""
    turns = list(transcript.turns)
    for (step, at), name in query_names(transcript).items():
        calls = list(turns[step].calls)
        if calls[at].ok:
            named = (calls[at].observation or "").replace("\n", f" ({name})\n", 1)
            calls[at] = calls[at].model_copy(update={"observation": named})
            turns[step] = turns[step].model_copy(update={"calls": tuple(calls)})
    return transcript.model_copy(update={"turns": tuple(turns)})


def query_calls(transcript: Transcript) -> dict[str, Call]:
    return {name: transcript.turns[step].calls[at] for (step, at), name in query_names(transcript).items()}


def query_results(transcript: Transcript) -> dict[str, Rows]:
    """Return the agent's query results as it was shown them, so that a masked cell stays masked."""
    return {name: table for name, call in query_calls(transcript).items() if (table := query_rows(call))}


def query_rows(call: Call) -> Rows | None:
    """Return a query's result. None if it failed, or only selects constants, which are figures that the model typed."""
    reads = re.search(r"(?i)\b(?:from|describe|summarize|pivot|unpivot|table)\b", str(call.arguments.get("sql")))
    lines = list(_lines(call)) if call.ok and reads else []
    return Rows(list(map(str, lines[0])), lines[1:]) if lines else None


def _lines(call: Call) -> Iterator[list[Scalar]]:
    """Yield the header and the rows of a query's observation, up to where it was cut."""
    for line in (call.observation or "").split("\n"):
        if line.startswith("["):
            try:
                yield json.loads(line)
            except ValueError:
                return


def cited_results(text: str) -> list[str]:
    """Return the names of the results that the text's references start from, in order."""
    cells = (cell for reference in REFERENCE.findall(text) for cell in CELL.finditer(reference))
    return list(dict.fromkeys(cell["result"] for cell in cells))


def resolved(reference: str, results: Results) -> str:
    """Return the text that a reference stands for, given without its braces. Raises `Refusal` if it has none."""
    expression = reference.removesuffix("%").strip()
    value = _cell(only, results) if (only := CELL.fullmatch(expression)) else _computed(expression, results)
    if not reference.endswith("%"):
        return cell_text(value)
    if not isinstance(value, int | float):
        raise Refusal(f"{value!r} is no number, so it has no percentage.")
    return percent(value)


def cell_text(cell: Scalar) -> str:
    """Return a cell for a sentence: a whole number in full, and any other to three digits or two decimals."""
    if isinstance(cell, bool) or not isinstance(cell, int | float):
        return "NULL" if cell is None else str(cell)
    if not math.isfinite(cell) or (cell and not 1e-4 <= abs(cell) < 1e15):
        return numeral(cell, ".3g")
    if cell == round(cell):
        # Four digits may be a year.
        return numeral(round(cell), "," if abs(cell) >= 10_000 else "d")
    return numeral(round(cell, max(2, 2 - math.floor(math.log10(abs(cell))))), ",.15g")


def _cell(cell: re.Match[str], results: Results) -> Scalar:
    name, column = cell["result"], cell["column"] and cell["column"].strip('"')
    if name not in results:
        raise Refusal(f"There is no result {name!r}. {suggestion(name, results)}")
    table = results[name]
    if column is None and len(table.columns) != 1:
        raise Refusal(f"Name a column of {name}. {suggestion('', table.columns)}")
    if column is not None and table.columns.count(column) != 1:
        raise Refusal(f"{name} has no single column {column!r}. {suggestion(column, table.columns)}")
    return _row(name, table, cell["row"])[0 if column is None else table.columns.index(column)]


def _row(name: str, table: Rows, key: str | None) -> list[Scalar]:
    """Return the row at `#n`, or the one whose first cells are the key's, which commas separate."""
    if key is None:
        fitting = table.rows
    elif position := re.fullmatch(r"\s*#([1-9][0-9]{0,6})\s*", key):
        fitting = table.rows[int(position[1]) - 1 :][:1]
    else:
        fitting = _starting_with(table, [key]) or _starting_with(table, key.split(","))
    if len(fitting) != 1:
        which = "" if key is None else f" for [{key}]"
        raise Refusal(f"{name} has {len(fitting)} rows{which}. Name one by its first cells, or by its place as [#1].")
    return fitting[0]


def _starting_with(table: Rows, labels: list[str]) -> list[list[Scalar]]:
    def spellings(cell: Scalar) -> set[str]:
        return {str(cell), json.dumps(cell), cell_text(cell)}

    return [
        row
        for row in table.rows
        if len(labels) <= len(row)
        and all({label, label.strip().strip("\"'")} & spellings(cell) for label, cell in zip(labels, row, strict=False))
    ]


def _computed(expression: str, results: Results) -> float:
    numbers: dict[str, float] = {}

    def named(cell: re.Match[str]) -> str:
        value = _cell(cell, results)
        if not isinstance(value, int | float):
            raise Refusal(f"{cell[0]} is {cell_text(value)!r}, which is no number.")
        numbers[name := f"cell{len(numbers)}"] = value
        return name

    def value_of(node: ast.expr) -> float:
        match node:
            case ast.Name(name) if name in numbers:
                return numbers[name]
            case ast.Constant(int(constant)) if numbers and constant in CONSTANTS:
                return constant
            case ast.BinOp(left, operation, right) if type(operation) in OPERATIONS:
                return OPERATIONS[type(operation)](value_of(left), value_of(right))
        raise SyntaxError

    try:
        return value_of(ast.parse(CELL.sub(named, expression), mode="eval").body)
    except ZeroDivisionError:
        raise Refusal("It divides by zero.") from None
    except (SyntaxError, ValueError, RecursionError, OverflowError):
        raise Refusal("A reference holds cells, + - * / and brackets, and no number but 1 or 100.") from None
