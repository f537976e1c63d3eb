"""The tool that ends the analyst's work. An answer names its query or variable, and may be sent back once."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from datavet.agents.figures import facts_shown, marked
from datavet.agents.grounding.tracer import Traced, Tracer, spelled
from datavet.agents.llm.json_actions import thought_in
from datavet.agents.tools.base import tool
from datavet.agents.transcript import Call, Turn
from datavet.answering.agents.briefing import knowledge_files, question_section
from datavet.answering.agents.tool_context import AnalystToolContext
from datavet.answering.answer import Answer, ChartSpec, Extraction, Method, Step, Table
from datavet.answering.charts import checked_chart
from datavet.answering.citations import extraction_citations
from datavet.answering.doubts.verifier import QueryVerifier
from datavet.answering.explanation import evidence_for
from datavet.answering.replay import CODE_TOOLS, SAVE_TABLE, Replayer, all_code, data_doubts, result_of, totals_in_code
from datavet.answering.script import mentions, script_of
from datavet.db.names import tidy
from datavet.db.read_only import Rows
from datavet.db.sql import quoted
from datavet.errors import Refusal
from datavet.records import Scalar
from datavet.text.formatting import counted
from datavet.text.translation import _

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
    explanation: str = "",
    assumptions: Sequence[str] = (),
    chart: ChartSpec | None = None,
) -> Answer:
    """Finish with one of: `sql`, a DuckDB query; `variable`, a DataFrame in execute_python; `columns` with `rows`,
    for values read in a document; `cannot_answer`, with the reason. `expected_columns` is from your stated shape.
    Give `chart` only if one is asked for: x, y and by (one series for each value) are the result's columns."""
    if sum(map(bool, (sql, variable, rows or (rows is not None and columns and not (sql or variable))))) != 1:
        if cannot_answer and not (sql or variable or rows):
            shown = list(facts_shown(context.transcript, {})) if context.transcript else []
            return Answer(source="none", reason=marked(cannot_answer, shown, {}))
        raise Refusal("Give exactly one of sql, variable, columns with rows, or cannot_answer.")
    if sql or variable:
        table = result_of(context.workspace, sql, variable)
    else:
        table = Table(columns=tuple(columns or ()), rows=rows or [])
    if not table.columns or any(len(row) != len(table.columns) for row in table.rows):
        raise Refusal("Name at least one column, and give each row one value for each column.")
    traced = _trace(context, Rows(list(table.columns), table.rows), sql, variable)
    lasting = tuple(_lasting_doubts(context, traced, table, sql, expected_columns))
    steps = _steps_behind(context, sql) if sql or variable else ()
    found = Answer(
        source="sql" if sql else "variable" if variable else "typed",
        code=sql.strip() if sql else script_of(steps),
        ungrounded=traced.has_unseen_text,
        doubts=(*data_doubts(context.workspace, sql, table), *lasting),
        chart=chart and checked_chart(chart, table),
        method=Method(
            steps=steps,
            variable=variable or "",
            explanation=explanation.strip(),
            assumptions=tuple(filter(None, map(str.strip, assumptions))),
            doubts=lasting,
        ),
    ).with_table(table)
    found = found.with_method(extractions=tuple(_extractions_behind(context, all_code(found))))
    replayer = Replayer(context.workspace.agent, context.view, deadline=context.deadline)
    found = found.with_doubts(*totals_in_code(found, replayer, context.earlier_results))
    if found.doubts and not context.doubted_answer:
        context.doubted_answer = found
        raise Refusal(f"{' '.join(found.doubts)} Correct the answer, or send it again if you stand by it.")
    # Whether a figure matches would tell the model of values that are withheld.
    if (explanation or assumptions) and context.workspace.agent.send_values:
        faults = evidence_for(found, context.transcript, context.question).faults(explanation, *assumptions)
        context.answer_with_faulty_prose = found
        context.second_chance.offer(faults, context.transcript)
    return found


def _lasting_doubts(
    context: AnalystToolContext, traced: Traced, table: Table, sql: str | None, expected_columns: int | None
) -> Iterator[str]:
    """Yield the doubts about how the answer was written, which other data would not change."""
    if traced.factors:
        yield _(
            "The data is scaled by {factors}, which neither the question nor a file gives.",
            factors=spelled(traced.factors),
        )
    stated = _stated_column_count(context.transcript.turns if context.transcript else ()) or expected_columns
    if stated in (None, len(table.columns)):
        return
    with suppress(Refusal):
        if sql and len(table.rows) == 1 and QueryVerifier(context.workspace, sql).is_one_aggregate():
            return
    yield _(
        "You expected {expected}, and the result has {count}.",
        expected=counted(stated or 0, "column"),
        count=len(table.columns),
    )


def _stated_column_count(turns: Sequence[Turn]) -> int | None:
    """Return the number of columns that the model last said its answer would have, or None."""
    stated = [found[1].lower() for turn in turns for found in STATED_SHAPE.finditer(thought_in(turn.text))]
    return (NUMBER_WORDS.get(stated[-1]) or int(stated[-1][:6])) if stated else None


def _calls_so_far(context: AnalystToolContext) -> list[Call]:
    turns = context.transcript.turns if context.transcript else ()
    return [call for turn in turns for call in turn.calls if call.observation is not None and not call.skipped]


def _steps_behind(context: AnalystToolContext, sql: str | None) -> tuple[Step, ...]:
    """Return the steps that a variable rests on, or a query: those up to the last table that it reads."""
    steps = [
        Step(tool=call.name, arguments=call.arguments, ok=call.ok)
        for call in _calls_so_far(context)
        if (call.name in CODE_TOOLS and call.name in context.workspace.agent.tools and call.malformed is None)
        or (call.name == SAVE_TABLE and call.ok)
    ]
    if not sql:
        return tuple(steps)
    saves = (at for at, step in enumerate(steps, 1) if step.tool == SAVE_TABLE and _reads(sql, step))
    return tuple(steps[: max(saves, default=0)])


def _reads(code: str, made: Step | Call) -> bool:
    return mentions(code, tidy(made.arguments["name"]))


def _extractions_behind(context: AnalystToolContext, code: str) -> Iterator[Extraction]:
    calls = (call for call in _calls_so_far(context) if call.name == "extract_table" and call.ok and _reads(code, call))
    documents = {document.file: document for document in context.context_map.documents}
    for name, call in {tidy(call.arguments["name"]): call for call in calls}.items():
        file = context.resolve_file(call.arguments["path"])
        table = result_of(context.workspace, f"FROM {quoted(name)}", None)
        citations = tuple(extraction_citations(name, table, documents[file]))
        yield Extraction(name=name, file=file, sha256=context.sources.hashes[file], table=table, citations=citations)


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
