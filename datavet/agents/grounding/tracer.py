"""The check of a result against an agent's steps: which of its numbers did the model only type?"""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from datavet.agents.grounding.known_figures import (
    Figures,
    figures_asked,
    is_common,
    is_rounding,
    numbers_written,
    readings,
    written_number,
)
from datavet.agents.grounding.origins import DATA, NOTHING, Origin, Rules, together
from datavet.agents.grounding.python_trace import UNKNOWN, PythonTrace
from datavet.agents.grounding.sql_trace import Column, Relation, SqlTrace, table_of
from datavet.agents.tools.builtin import without_row_counts
from datavet.agents.tools.workspace import Workspace
from datavet.agents.transcript import Call, Transcript
from datavet.db.names import tidy
from datavet.db.read_only import Rows, syntax_tree
from datavet.records import Scalar
from datavet.text.formatting import listed

SQL_TOOLS = ("query", "execute_context_sql")
NO_EVIDENCE = ("create_document", "edit_document", "read_document", "list_directory", "list_context", "save_table")
"""Tools whose results are the agent's own words, or the sizes of files."""
LABEL_SCALES = (1, 0.01, 100, 1e3, 1e6)


@dataclass(frozen=True)
class Traced:
    """What a result holds that comes from neither the data nor anything that the agent was shown."""

    numbers: frozenset[float]
    factors: frozenset[float]
    """Numbers by which the data was only multiplied or divided."""
    has_unseen_text: bool
    has_a_source: bool
    """Some of the result comes from the data, or from a figure that was shown."""


def spelled(numbers: Iterable[float]) -> str:
    return listed([f"{number:.15g}" for number in sorted(numbers)], 5)


def _number_in(cell: Scalar) -> float | None:
    return None if cell is None or isinstance(cell, bool) else written_number(str(cell))


class Tracer:
    """Follows an agent's steps in order, so that a number which it typed and saw echoed never counts as shown."""

    def __init__(self, workspace: Workspace, transcript: Transcript | None, shown: str, question: str) -> None:
        """`shown` is what the agent was given before its first step, less anything that a model wrote."""
        self._workspace, self._texts = workspace, [shown]
        self._rules = Rules(Figures(readings(shown)), figures_asked(question))
        self._saved: dict[str, Origin] = {}
        self._python = PythonTrace(self._rules, self._query_in_code, {"tables": DATA})
        for call in (call for turn in (transcript.turns if transcript else ()) for call in turn.calls):
            if call.observation is not None and not call.skipped:
                # Code that does not parse has changed nothing, and shown nothing.
                with suppress(SyntaxError, RecursionError, OverflowError):
                    self._follow(call)

    def sql(self, query: str, table: Rows) -> Traced:
        found = self._relation(query, {})
        is_aligned = found.is_spelled_out and len(found.columns) == len(table.columns)
        return self._judge(found.whole, [column.origin for column in found.columns] if is_aligned else [], table)

    def variable(self, name: str, table: Rows) -> Traced:
        origin = self._python.variables.get(name, NOTHING)
        whole = together([origin])
        return self._judge(whole, [together([origin.parts.get(column, whole)]) for column in table.columns], table)

    def typed(self, table: Rows) -> Traced:
        return self._judge(NOTHING, [], table)

    def _follow(self, call: Call) -> None:
        arguments, text = call.arguments, without_row_counts(call.observation or "")
        origin = DATA
        if call.name == "execute_python":
            origin = self._python.follow(str(arguments.get("code", "")), call.ok)
        if not call.ok:
            return
        if call.name in SQL_TOOLS:
            origin = self._relation(str(arguments["sql"]), {}).whole
            # The header repeats the query's own expressions.
            text = re.sub(r"(?m)^\[.*$", "", text, count=1)
        elif call.name == "save_table":
            self._saved[_table_key(arguments["name"])] = self._python.variables.get(arguments["variable"], NOTHING)
            self._python.variables["tables"] = replace(DATA, parts=dict(self._saved))
        elif call.name == "extract_table":
            self._saved.pop(_table_key(arguments["name"]), None)
        elif call.name in ("create_document", "edit_document"):
            written = self._rules.string(str(arguments.get("content", arguments.get("new"))))
            before = self._python.files.get(arguments["path"], NOTHING)
            self._python.files[arguments["path"]] = together([before, Origin(bare=written.bare | written.worded)])
        is_tainted = origin.derived or origin.terms or origin.factors
        if call.name not in NO_EVIDENCE and (origin.data or origin.shown) and not is_tainted:
            echoes = origin.bare | origin.worded
            self._texts.append(text)
            self._rules.shown.add(
                number for number in set(readings(text)) if not any(is_rounding(number, echo) for echo in echoes)
            )

    def _relation(self, query: str, names: Mapping[str, Origin]) -> Relation:
        """Return the columns of a query, which may use these variables as tables or as values."""
        tree = json.loads(syntax_tree(self._workspace.catalog, query))
        if tree["error"] or not tree["statements"]:
            return table_of(Origin(data=True, worded=self._rules.string(query).worded))
        inputs = {name.lower() for (name,) in self._workspace.catalog.connection.execute("SHOW TABLES").fetchall()}
        frames = {name.lower(): origin for name, origin in names.items() if name.lower() not in inputs}
        unknown = frames.pop(UNKNOWN, NOTHING)
        tables = {name: table_of(origin) for name, origin in frames.items()}
        tables |= {name: table_of(self._saved[key]) for name in inputs if (key := _table_key(name)) in self._saved}
        values = Relation([Column(UNKNOWN, Origin(unknown.data, unknown.shown, derived=unknown.derived))])
        return SqlTrace(self._rules, tables, (values,)).query(tree["statements"][-1]["node"])

    def _query_in_code(self, query: str, names: Mapping[str, Origin]) -> Origin:
        return self._relation(query, names).whole

    def _judge(self, whole: Origin, origins: Sequence[Origin], table: Rows) -> Traced:
        """Return what is typed in a table. `origins` has one entry for each column, if they can be told apart."""
        columns = list(zip(*table.rows, strict=False))
        untraced = {
            cell
            for origin, column in zip(origins or [whole] * len(columns), columns, strict=False)
            if not (origin.data or origin.shown or origin.bounds or origin.typed)
            for cell in column
        }
        numbers = set(whole.derived | whole.bare | whole.worded)
        if whole.data and numbers:
            # Beside data, a harmless number that was typed for another purpose counts only if it reached a cell.
            written = {number for column in columns for cell in set(column) for number in numbers_written(str(cell))}
            numbers = {
                number
                for number in numbers
                if number in whole.derived or number in written or (number in whole.bare and not is_common(number))
            }
        numbers -= {number for number in whole.worded - whole.typed if is_common(number)}
        known = "\n".join(self._texts).replace('\\"', '"').casefold()
        has_unseen_text = False
        for cell in untraced:
            if (number := _number_in(cell)) is not None:
                numbers |= set() if number in self._rules.shown else {number}
            elif cell is not None and str(cell).strip().casefold() not in known:
                has_unseen_text = True
                numbers |= {one for one in self._rules.string(str(cell)).worded if not is_common(one)}
        if whole.data:
            numbers = {number for number in numbers if not self._is_label(number, whole)}
        return Traced(
            frozenset(numbers | whole.terms),
            whole.factors,
            has_unseen_text and not whole.data,
            whole.data or whole.shown,
        )

    def _is_label(self, number: float, whole: Origin) -> bool:
        """Return whether a typed number only says what the data beside it is about, as a year or a threshold does."""
        is_setting = any(number * scale in whole.settings for scale in LABEL_SCALES)
        return is_setting or number in self._rules.asked


def _table_key(name: str) -> str:
    return tidy(name).lower()
