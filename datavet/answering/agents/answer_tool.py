"""The tool that ends the analyst's work. An answer names its query or variable, and may be sent back once."""

import re
from collections.abc import Sequence
from contextlib import suppress

from datavet.agents.figures import facts_shown, marked
from datavet.agents.grounding.tracer import Traced, Tracer, spelled
from datavet.agents.llm.json_actions import thought_in
from datavet.agents.tools.base import tool
from datavet.agents.transcript import Turn
from datavet.answering.agents.briefing import knowledge_files, question_section
from datavet.answering.agents.new_tables import variable_rows
from datavet.answering.agents.tool_context import AnalystToolContext, Answer
from datavet.answering.verifier import QueryVerifier
from datavet.db.read_only import Rows
from datavet.errors import Refusal
from datavet.records import Scalar
from datavet.text.formatting import counted
from datavet.text.translation import _

MAX_ROWS = 1_000_000
NUMBER_WORDS = {"one": 1, "two": 2, "three": 3, "four": 4, "five": 5}
STATED_SHAPE = re.compile(rf"(?i)\bshape\b[^\n]{{0,40}}?\b([0-9]+|{'|'.join(NUMBER_WORDS)}) columns?")


@tool("finishes")
def answer(
    context: AnalystToolContext,
    sql: str | None = None,
    variable: str | None = None,
    columns: list[str] | None = None,
    rows: list[list[Scalar]] | None = None,
    cannot_answer: str | None = None,
    expected_columns: int | None = None,
) -> Answer:
    """Finish with one of: `sql`, a DuckDB query; `variable`, a DataFrame in execute_python; `columns` with `rows`,
    for values read in a document; `cannot_answer`, with the reason. `expected_columns` is from your stated shape."""
    if sum(map(bool, (sql, variable, rows or (rows is not None and columns and not (sql or variable))))) != 1:
        if cannot_answer and not (sql or variable or rows):
            shown = list(facts_shown(context.transcript, {})) if context.transcript else []
            return Answer(source="none", reason=marked(cannot_answer, shown, {}))
        raise Refusal("Give exactly one of sql, variable, columns with rows, or cannot_answer.")
    turns = context.transcript.turns if context.transcript else ()
    doubts, is_aggregate = [], False
    if sql:
        table, code = context.workspace.query(sql, MAX_ROWS), sql.strip()
        with suppress(Refusal):
            verifier = QueryVerifier(context.workspace, sql)
            is_aggregate, doubts = verifier.is_one_aggregate() and len(table.rows) == 1, verifier.doubts()
    elif variable:
        table, code = variable_rows(context, variable), _code_that_ran(turns)
    else:
        table, code = Rows(columns or [], rows or []), ""
    _check_shape(table)
    if (traced := _trace(context, table, sql, variable)).factors:
        doubts.append(
            _(
                "The data is scaled by {factors}, which neither the question nor a file gives.",
                factors=spelled(traced.factors),
            )
        )
    if not table.rows:
        doubts.append(_("The result is empty. Check the spelling, case and type of the values that you filter on."))
    if not is_aggregate and (stated := _stated_column_count(turns) or expected_columns) not in (
        None,
        len(table.columns),
    ):
        doubts.append(
            _(
                "You expected {expected}, and the result has {count}.",
                expected=counted(stated or 0, "column"),
                count=len(table.columns),
            )
        )
    found = Answer(
        columns=tuple(table.columns),
        rows=table.rows,
        source="sql" if sql else "variable" if variable else "typed",
        code=code,
        ungrounded=traced.has_unseen_text,
        doubts=tuple(doubts),
    )
    if doubts and not context.doubted_answer:
        context.doubted_answer = found
        raise Refusal(f"{' '.join(doubts)} Correct the answer, or send it again if you stand by it.")
    return found


def _check_shape(table: Rows) -> None:
    if table.truncated:
        raise Refusal(f"An answer may have {MAX_ROWS:,} rows at most.")
    if not table.columns or any(len(row) != len(table.columns) for row in table.rows):
        raise Refusal("Name at least one column, and give each row one value for each column.")


def _stated_column_count(turns: Sequence[Turn]) -> int | None:
    """Return the number of columns that the model last said its answer would have, or None."""
    stated = [found[1].lower() for turn in turns for found in STATED_SHAPE.finditer(thought_in(turn.text))]
    return (NUMBER_WORDS.get(stated[-1]) or int(stated[-1][:6])) if stated else None


def _code_that_ran(turns: Sequence[Turn]) -> str:
    """Return all the Python that the analyst ran, with failed steps marked."""
    calls = (call for turn in turns for call in turn.calls if call.name == "execute_python" and not call.skipped)
    return "\n\n".join(
        ("" if call.ok else "# This step ended with an error.\n") + str(call.arguments.get("code", "")).strip()
        for call in calls
    )


def _trace(context: AnalystToolContext, table: Rows, sql: str | None, variable: str | None) -> Traced:
    """Return where the answer's cells came from. Raises `Refusal` if the model made up a number."""
    briefing = context.transcript.briefing if context.transcript else ""
    shown = [briefing.rpartition(question_section(""))[0]]
    shown += [document.text.text() for document in knowledge_files(context.context_map)]
    tracer = Tracer(context.workspace, context.transcript, "\n".join(shown), context.question)
    traced = tracer.sql(sql, table) if sql else tracer.variable(variable, table) if variable else tracer.typed(table)
    if traced.numbers:
        raise Refusal(
            f"The answer rests on {spelled(traced.numbers)}, which you typed, and which no file or result has shown. "
            "Compute it from the data, or read the passage that gives it. If the files lack it, use cannot_answer."
        )
    return traced
