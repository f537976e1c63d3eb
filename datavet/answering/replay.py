"""Computing an answer again, on any catalog, with no model."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from datavet.agents.agent import Agent
from datavet.agents.tools import builtin
from datavet.agents.tools.workspace import Workspace
from datavet.answering.answer import Answer, EarlierAnswer, Step, Table
from datavet.answering.doubts.totals import counted_totals, files_with_totals, leave_totals_out, tables_with_totals
from datavet.answering.doubts.verifier import QueryVerifier
from datavet.answering.effects import repair_effects
from datavet.answering.masks.view import View
from datavet.answering.repair_effect import RepairEffect
from datavet.answering.results import are_same
from datavet.answering.script import mentions, script_of
from datavet.answering.tables import add_inferred, add_result, add_variable, variable_rows
from datavet.db.names import tidy
from datavet.errors import Refusal
from datavet.text.formatting import shortened
from datavet.text.translation import _

MAX_ROWS = 1_000_000
SAVE_TABLE = "save_table"
CODE_TOOLS = {tool.name: tool for tool in (*builtin.GRANTABLE, builtin.run_skill_script) if tool.effect == "changes"}


@dataclass(frozen=True)
class Replayer:
    """Runs answers on one view of the files, within an agent's limits."""

    agent: Agent
    view: View
    files: Mapping[str, Path] | None = None
    """By default, all those of the view."""
    deadline: float = math.inf

    @contextmanager
    def workspace(self, results: Mapping[str, Table]) -> Iterator[Workspace]:
        """Yield a new workspace, which has these earlier results as tables."""
        with self.view.workspace(self.agent, self.files, self.deadline) as workspace:
            for name, table in results.items():
                add_result(workspace, name, table)
            yield workspace

    def table(self, answer: Answer, results: Mapping[str, Table]) -> Table:
        with self.workspace(results) as workspace:
            return replayed(workspace, answer)


def effects_on(
    answer: Answer, earlier: Sequence[EarlierAnswer], replayer: Replayer, key: str, queries: Sequence[str] = ()
) -> tuple[RepairEffect, ...]:
    """Return what repairs and open offers do to the answer, also through the earlier results that it reads.

    Only results from these same files, which `key` identifies, are followed. A typed answer has only its `queries`.
    """
    used = results_used(answer, earlier)
    followed = [turn for turn in used if turn.sources_key == key and turn.answer.is_computed]

    def compute(workspace: Workspace) -> Table:
        for turn in used:
            add_result(workspace, turn.name, replayed(workspace, turn.answer) if turn in followed else turn.answer)
        return replayed(workspace, answer)

    code = "\n".join([*(all_code(turn.answer) for turn in followed), all_code(answer), *queries])
    how = compute if answer.is_computed else None
    effects = repair_effects(replayer.view, replayer.agent, code, answer, how, replayer.files, replayer.deadline)
    # An earlier query may fail without a repair, in a column that this answer does not read.
    return tuple(
        effect
        if effect.columns or not followed or mentions(all_code(answer), effect.column or "")
        else effect.model_copy(update={"measured": False})
        for effect in effects
    )


def all_code(answer: Answer) -> str:
    """Return the answer's steps and its query, as one text."""
    return "\n".join([script_of(answer.method.steps), answer.code if answer.source == "sql" else ""])


def code_with_earlier(answer: Answer, earlier: Sequence[EarlierAnswer]) -> str:
    """Return all the answer's code, after that of the earlier results that it reads."""
    return "\n".join([*(all_code(turn.answer) for turn in results_used(answer, earlier)), all_code(answer)])


def inherited_doubts(answer: Answer, earlier: Sequence[EarlierAnswer], replayer: Replayer, key: str) -> Iterator[str]:
    """Yield the doubts of the earlier results that the answer reads, and one for each that the data no longer gives."""
    passed_on = tuple(f"{turn.name}: " for turn in earlier)
    for turn in results_used(answer, earlier):
        yield from (f"{turn.name}: {doubt}" for doubt in turn.answer.doubts if not doubt.startswith(passed_on))
        if turn.sources_key != key and turn.answer.is_computed:
            results = {used.name: used.answer.table for used in results_used(turn.answer, earlier)}
            with suppress(Refusal):
                if not are_same(replayer.table(turn.answer, results).rows, turn.answer.rows):
                    yield _(
                        "It reads {name} as you were given it. The data has changed, and now gives other rows for "
                        "{question}.",
                        name=turn.name,
                        question=repr(shortened(turn.question, 100)),
                    )


def results_used(answer: Answer, earlier: Sequence[EarlierAnswer]) -> list[EarlierAnswer]:
    """Return the earlier answers that this one reads, directly or through others, the oldest first."""
    used: list[EarlierAnswer] = []
    code = all_code(answer)
    for turn in reversed(earlier):
        if turn.answer.columns and mentions(code, turn.name):
            used.insert(0, turn)
            code += f"\n{all_code(turn.answer)}"
    return used


def replayed(workspace: Workspace, answer: Answer) -> Table:
    """Return the rows of an answer's query or variable, after its steps. Raises `Refusal` if it fails."""
    for extraction in answer.method.extractions:
        add_inferred(workspace, extraction.name, extraction.table.columns, extraction.table.rows)
    for step in answer.method.steps:
        try:
            _run_step(workspace, step)
        except Refusal:
            if step.ok:
                raise
    return result_of(workspace, answer.code if answer.source == "sql" else None, answer.method.variable)


def _run_step(workspace: Workspace, step: Step) -> None:
    if step.tool not in workspace.agent.tools or step.tool not in (SAVE_TABLE, *CODE_TOOLS):
        raise Refusal(_("The step {tool} cannot run here.", tool=step.tool))
    if step.tool == SAVE_TABLE:
        add_variable(workspace, tidy(str(step.arguments.get("name"))), str(step.arguments.get("variable")))
    else:
        CODE_TOOLS[step.tool].bound_to(workspace)(step.arguments)


def result_of(workspace: Workspace, sql: str | None, variable: str | None) -> Table:
    """Return the rows of a query, or else of a variable."""
    found = workspace.query(sql, MAX_ROWS) if sql else variable_rows(workspace, variable or "")
    if found.truncated:
        raise Refusal(f"An answer may have {MAX_ROWS:,} rows at most.")
    types: tuple[str, ...] = ()
    if sql:
        with suppress(Refusal):
            described = workspace.catalog.query(f"DESCRIBE {sql}", len(found.columns), workspace.query_seconds)
            types = tuple(str(row[1]) for row in described.rows if len(described.rows) == len(found.columns))
    return Table.model_construct(columns=tuple(found.columns), rows=found.rows, types=types)


def totals_in_code(answer: Answer, replayer: Replayer, results: Mapping[str, Table]) -> Iterator[str]:
    """Yield a doubt for the rows of totals that an answer's Python counts. It runs again without them."""
    script, view = script_of(answer.method.steps), replayer.view
    yield from files_with_totals(script, view.context_map)
    for table, labels in tables_with_totals(script, view.context_map):
        with suppress(Refusal), replayer.workspace(results) as workspace:
            leave_totals_out(workspace, view.catalog, table, labels)
            if not are_same(replayed(workspace, answer).rows, answer.rows):
                yield counted_totals(table, labels)


def data_doubts(workspace: Workspace, sql: str | None, table: Table) -> list[str]:
    """Return the verifier's doubts that depend on the data: ties, joins and an empty result."""
    doubts = []
    if sql:
        with suppress(Refusal):
            doubts = QueryVerifier(workspace, sql).doubts()
    if not table.rows:
        doubts.append(_("The result is empty. Check the spelling, case and type of the values that you filter on."))
    return doubts
