"""The user's answer: the analyst's query or code, run again on the real data. No model sees any of this run."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import Any

from datavet.agents.tools import builtin
from datavet.agents.transcript import Call
from datavet.answering.agents.answer_tool import MAX_ROWS, answer
from datavet.answering.agents.new_tables import add_table, check_new_name, save_table
from datavet.answering.agents.tool_context import AnalystToolContext, Answer
from datavet.answering.masks.stand_ins import PREFIX, StandIns
from datavet.answering.masks.view import View
from datavet.db.read_only import Rows
from datavet.db.sql import quoted
from datavet.errors import Refusal
from datavet.records import Scalar
from datavet.text.translation import N_, _

CODE_TOOLS = {tool.name: tool for tool in (*builtin.GRANTABLE, builtin.run_skill_script) if tool.effect == "changes"}
COMPARED_ROWS = 200
FROM_MASKED_VALUES = N_(
    "It uses a value from an earlier query that the masks had changed, such as the day of a "
    "birth. Ask again with --unmask."
)
OTHER_ON_REAL_TEXT = N_(
    "The code gave another result on the real text than on the masked text that the model saw. "
    "Check it, or ask again with --unmask."
)
ON_STAND_INS = N_(
    "The query or code ran only on the masked data. Whatever it takes from the spelling or order "
    "of a masked value, or from the day of a birth, is wrong."
)


def real_answer(found: Answer, context: AnalystToolContext, real: View) -> Answer:
    """Return the answer with real values.

    Putting values back would not be enough, since a query may sort names or take an address's domain. That is done
    only for typed values, and for code that works on nothing but stand-ins.
    """
    stand_ins = context.view.stand_ins
    escape = _in_sql if found.source == "sql" else _in_python
    found = found.model_copy(
        update={"code": stand_ins.restored(found.code, escape), "reason": stand_ins.restored(found.reason)}
    )
    real = context.view.unmasked(real)
    differing = list(_differing_results(context, real))
    doubts, table = found.doubts, _restored_table(stand_ins, found.columns, found.rows)
    if found.source in ("sql", "variable"):
        try:
            again = _run_again(found, context, real)
            doubts = again.doubts + ((_(FROM_MASKED_VALUES),) if _was_misled(found.code, differing) else ())
            if _reads_masked_text(found, context.view) and _texts(again.rows) != _texts(table.rows):
                doubts += (_(OTHER_ON_REAL_TEXT),)
            return found.model_copy(update={"columns": again.columns, "rows": again.rows, "doubts": doubts})
        except Refusal:
            doubts = (*doubts, _(ON_STAND_INS))
    if copied := [true for seen, true in differing if _texts(seen.rows) == _texts(table.rows)]:
        table = Rows(table.columns, copied[-1].rows)
    elif found.source == "typed" and _was_misled(str(_texts(table.rows)), differing):
        doubts = (*doubts, _(FROM_MASKED_VALUES))
    return found.model_copy(update={"columns": tuple(table.columns), "rows": table.rows, "doubts": doubts})


def _reads_masked_text(found: Answer, view: View) -> bool:
    """Whether the code names a masked file, in which a stand-in has moved the words that follow it."""
    return found.source == "variable" and any(name in view.files and name in found.code for name in view.masked)


def _texts(rows: Sequence[Sequence[Scalar]]) -> list[list[str]]:
    return [list(map(str, row)) for row in rows]


def _differing_results(context: AnalystToolContext, real: View) -> Iterator[tuple[Rows, Rows]]:
    """Yield what a query of the model's gave, and what it gives on the real data, wherever the masks changed that."""
    assert context.transcript
    stand_ins, masked = context.view.stand_ins, context.workspace
    calls = (call for turn in context.transcript.turns for call in turn.calls)
    with real.workspace(masked.agent, {}, context.deadline) as workspace:
        for sql in dict.fromkeys(call.arguments["sql"] for call in calls if call.name == "query" and call.ok):
            with suppress(Refusal):
                seen = masked.query(sql, COMPARED_ROWS)
                true = workspace.query(stand_ins.restored(sql, _in_sql), COMPARED_ROWS)
                seen = _restored_table(stand_ins, seen.columns, seen.rows)
                if not true.truncated and sorted(_texts(seen.rows)) != sorted(_texts(true.rows)):
                    yield seen, true


def _was_misled(text: str, differing: Sequence[tuple[Rows, Rows]]) -> bool:
    """Whether the text has a value that a query gave only because of the masks."""
    for seen, true in differing:
        false = {*chain(*_texts(seen.rows))} - {*chain(*_texts(true.rows))}
        if any(re.search(rf"(?<![\w.])(?<!BY )(?<!LIMIT ){re.escape(cell)}(?![\w.])", text) for cell in false if cell):
            return True
    return False


def _in_sql(value: str) -> str:
    return value.replace("'", "''")


def _in_python(value: str) -> str:
    return re.sub(r"""['"\\{}\r\n]""", lambda found: f"\\x{ord(found[0]):02x}", value)


def _restored_table(stand_ins: StandIns, columns: Sequence[str], rows: Sequence[Sequence[Scalar]]) -> Rows:
    cells = [[stand_ins.restored(cell) if isinstance(cell, str) else cell for cell in row] for row in rows]
    return Rows(list(map(stand_ins.restored, columns)), cells)


def _restored_arguments(stand_ins: StandIns, call: Call) -> dict[str, Any]:
    """Return a call's arguments for the real data, or refuse if they rely on how a stand-in is spelled."""
    arguments = dict(call.arguments)
    for name, value in arguments.items():
        if isinstance(value, str):
            arguments[name] = stand_ins.restored(value, {"sql": _in_sql, "code": _in_python}.get(name, str))
            if call.ok and PREFIX in arguments[name].lower():
                raise Refusal("The call looks for stand-ins.")
    return arguments


def _run_again(found: Answer, context: AnalystToolContext, real: View) -> Answer:
    """Return the answer from the real data, or refuse if a step that had worked fails there."""
    assert context.transcript
    stand_ins, masked = context.view.stand_ins, context.workspace
    calls = [call for turn in context.transcript.turns for call in turn.calls if not call.skipped]
    answers = [call for call in calls if call.name == answer.name and call.arguments.get(found.source)]
    last = answers[-1] if answers[-1].ok else next(filter(lambda call: _was_doubted(call, found), answers), answers[0])
    needs_code = found.source == "variable" or any(call.name == save_table.name and call.ok for call in calls)
    files = {name: path for name, path in real.files.items() if name in context.view.files}
    with real.workspace(masked.agent, files, context.deadline) as workspace:
        # With an answer already doubted, the verifier's doubts come with the result, and are not sent back.
        unmasked = replace(context, view=real, workspace=workspace, doubted_answer=found)
        for call in calls[: calls.index(last)]:
            if call.name == "extract_table" and call.ok:
                name = check_new_name(context, call.arguments["name"])
                table = masked.query(f"FROM {quoted(name)}", MAX_ROWS)
                add_table(unmasked, name, _restored_table(stand_ins, table.columns, table.rows))
            elif call.name == save_table.name and call.ok:
                save_table.bound_to(unmasked)(call.arguments)
            elif call.name in CODE_TOOLS and call.name in masked.agent.tools and needs_code:
                try:
                    CODE_TOOLS[call.name].bound_to(workspace)(_restored_arguments(stand_ins, call))
                except Refusal:
                    if call.ok:
                        raise
        again: Answer = answer.bound_to(unmasked)(_restored_arguments(stand_ins, last.model_copy(update={"ok": True})))
    return again


def _was_doubted(call: Call, found: Answer) -> bool:
    return any(doubt in (call.observation or "") for doubt in found.doubts)
