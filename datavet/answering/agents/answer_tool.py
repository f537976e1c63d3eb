"""The tool that ends the analyst's work. An answer names its query or variable, and may be sent back once."""

import re
from collections.abc import Sequence
from contextlib import suppress

from datavet.agents.figures import facts_shown, marked
from datavet.agents.llm.json_actions import thought_in
from datavet.agents.tools.base import tool
from datavet.agents.tools.builtin import without_row_counts
from datavet.agents.transcript import Turn
from datavet.answering.agents.briefing import knowledge_files, question_section
from datavet.answering.agents.new_tables import variable_rows
from datavet.answering.agents.tool_context import AnalystToolContext, Answer
from datavet.answering.verifier import QueryVerifier
from datavet.db.read_only import Rows
from datavet.errors import Refusal
from datavet.records import Scalar
from datavet.text.formatting import counted

MAX_ROWS = 1_000_000
NUMBER_WORDS = {"one": 1, "two": 2, "three": 3, "four": 4, "five": 5}
STATED_SHAPE = re.compile(rf"(?i)\bshape\b[^\n]{{0,40}}?\b([0-9]+|{'|'.join(NUMBER_WORDS)}) columns?")
NUMBER = re.compile(r"[0-9][0-9,]*(?:\.[0-9]+)?(?:e[-+]?[0-9]+)?|[0-9]+")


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
    doubts, is_aggregate, typed = [], False, not (sql or variable)
    if sql:
        table, code = context.workspace.query(sql, MAX_ROWS), sql.strip()
        with suppress(Refusal):
            verifier = QueryVerifier(context.workspace, sql)
            is_aggregate, typed = verifier.is_one_aggregate() and len(table.rows) == 1, verifier.is_constant()
            doubts = [] if is_aggregate else verifier.doubts()
    elif variable:
        table, code = variable_rows(context, variable), _code_that_ran(turns)
    else:
        table, code = Rows(columns or [], rows or []), ""
    _check_shape(table)
    if not table.rows:
        doubts.append("The result is empty. Check the spelling, case and type of the values that you filter on.")
    if not is_aggregate and (stated := _stated_column_count(turns) or expected_columns) not in (
        None,
        len(table.columns),
    ):
        doubts.append(f"You expected {counted(stated or 0, 'column')}, and the result has {len(table.columns)}.")
    found = Answer(
        columns=tuple(table.columns),
        rows=table.rows,
        source="sql" if sql else "variable" if variable else "typed",
        code=code,
        ungrounded=typed and not _is_grounded(table, context),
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


def _is_grounded(table: Rows, context: AnalystToolContext) -> bool:
    """Return whether every cell occurs in something that the agent saw. A number may be a rounded form of one."""
    if not context.transcript:
        return False
    results = [call.observation or "" for turn in context.transcript.turns for call in turn.calls if call.ok]
    results += [each.text.text() for each in knowledge_files(context.context_map)]
    seen = without_row_counts("\n".join(results)).casefold()
    spellings = {part for text in NUMBER.findall(seen) for part in (text.replace(",", ""), *text.split(",")) if part}
    numbers = set(map(float, spellings))
    overview = context.transcript.briefing.removesuffix(question_section(context.question))
    known = f"{seen}\n{overview.casefold()}".replace('\\"', '"')

    def was_seen(cell: Scalar) -> bool:
        text = str(cell).strip().casefold()
        if not re.fullmatch(r"-?[0-9]+(?:\.[0-9]+)?", text):
            return cell is None or text in known
        value, decimals = abs(float(text)), len(text.partition(".")[2])
        return value in numbers or (decimals > 0 and any(round(each, decimals) == value for each in numbers))

    return all(map(was_seen, {cell for row in table.rows for cell in row}))
