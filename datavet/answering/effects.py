"""Which repairs changed an answer, and which open offers would: it is computed again with each one reversed."""

import math
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Literal, Protocol

from datavet.agents.agent import Agent
from datavet.agents.tools.workspace import Workspace
from datavet.agents.transcript import Transcript
from datavet.answering.context.context_map import ContextMap, TableInfo
from datavet.answering.context.families import member_rows
from datavet.answering.context.repairs.finding import repaired_query, reversed_in
from datavet.answering.context.repairs.readiness_runs import with_cells_put_back
from datavet.answering.context.repairs.records import RAW, Repair
from datavet.answering.in_place.served import looked_up
from datavet.answering.in_place.workspace import CatalogWorkspace
from datavet.answering.masks.view import View
from datavet.answering.repair_effect import RepairEffect
from datavet.answering.results import Rows, are_same
from datavet.db.database import Database, database
from datavet.db.export import write_parquet
from datavet.db.sql import literal, quoted
from datavet.errors import Refusal

KEPT_ROWS = 20
MOST_MEASURED = 12
"""Each costs a run of the answer. Those beyond are still listed."""
ALL_COLUMNS = re.compile(
    r"(?i)(?:select|distinct|,|\.)\s*\*|\bcolumns\s*\(|\bnatural\b|(?:^|\()\s*from\b|pivot|tables\b"
)


class Result(Protocol):
    @property
    def columns(self) -> tuple[str, ...] | list[str]: ...

    @property
    def rows(self) -> Rows: ...


Compute = Callable[[Workspace], Result]


def _mention(name: str) -> str:
    spellings = dict.fromkeys([name, name.replace('"', '""'), name.replace("'", "\\'")])
    return rf"(?<!\w)(?:{'|'.join(map(re.escape, spellings))})(?!\w)"


def _names(code: str, name: str, prefix: str = "") -> bool:
    is_plain = not any(mark in name for mark in "\"'")
    if is_plain and name.lower() not in code.lower():
        return False
    return bool(re.search(prefix + _mention(name), code, re.IGNORECASE))


@dataclass(frozen=True)
class _Use:
    """The names under which some code reads a table."""

    table: TableInfo
    plain: list[str]
    is_raw: bool


def _use_of(table: TableInfo, code: str) -> _Use:
    raw = rf"\b{RAW}\"?\s*\.\s*\"?"
    as_raw = [name for name in table.names if _names(code, name, raw)]
    files = [file for file in table.files if "." in file and _names(code, file.rpartition("/")[2])]
    for pattern in (*(_mention(file.rpartition("/")[2]) for file in files), *(raw + _mention(n) for n in as_raw)):
        code = re.sub(pattern, " ", code, flags=re.IGNORECASE)
    # A file's name in a condition on a family's column of files opens no file.
    opens_files = bool(files) and (not table.members or not _names(code, table.file_column))
    return _Use(table, [name for name in table.names if _names(code, name)], bool(as_raw) or opens_files)


def _is_read(repair: Repair, code: str) -> bool:
    return repair.column is None or any(_names(code, column) for column in repair.columns)


def code_behind(transcript: Transcript, context: ContextMap) -> Iterator[str]:
    """Yield the SQL and Python whose results a typed answer may copy. The kit's SQL tool reads the raw tables."""
    for call in (call for turn in transcript.turns for call in turn.calls if call.ok):
        code = str(call.arguments.get("sql") or call.arguments.get("code") or "")
        if call.name == "execute_context_sql":
            for table in (table for table in context.tables if table.repairs):
                for name in (
                    name for name in dict.fromkeys([*table.names, table.origin]) if name and _names(code, name)
                ):
                    raw = f"{RAW}.{table.name if name == table.origin else name}"
                    code = re.sub(rf"(?i)(?<!{RAW}\.){_mention(name)}", raw.replace("\\", r"\\"), code)
        if call.name in ("query", "execute_python", "execute_context_sql"):
            yield code


def repair_effects(
    real: View,
    agent: Agent,
    code: str,
    result: Result,
    compute: Compute | None,
    files: Mapping[str, Path] | None = None,
    deadline: float = math.inf,
) -> tuple[RepairEffect, ...]:
    """Return the repairs and offers that bear on an answer.

    `code` is all the SQL and Python behind it. `compute` gives its result in a new workspace, and is None for an
    answer that was typed.
    """
    effects, tried = [], 0
    for use, repair in _candidates(real, code):
        state: Literal["repaired", "open"] = "repaired" if repair.taken else "open"
        effect = RepairEffect(
            table=use.table.name, column=repair.column, key=repair.key, state=state, description=repair.description
        )
        if use.is_raw and repair.taken and _is_read(repair, code):
            effects.append(effect.model_copy(update={"state": "bypassed"}))
        if not use.plain:
            effects += [effect] if not repair.taken and _is_read(repair, code) else []
        elif compute and _can_be_reversed(use.table, repair) and (tried := tried + 1) <= MOST_MEASURED:
            with real.workspace(agent, files, deadline) as workspace:
                effects += _measured(effect, result, _other_result(real, workspace, use, repair, compute), use, repair)
        elif _is_read(repair, code) or (compute and _can_be_reversed(use.table, repair)):
            effects.append(effect)
    return tuple(effects)


def _candidates(real: View, code: str) -> list[tuple[_Use, Repair]]:
    """Return the repairs of the columns that the code may read, first those that it names."""
    uses = (_use_of(table, code) for table in real.context_map.tables if table.repairs)
    reads_all = bool(ALL_COLUMNS.search(code))
    found = [
        (use, repair)
        for use in uses
        if use.plain or use.is_raw
        for repair in use.table.repairs
        if reads_all or _is_read(repair, code)
    ]
    return sorted(found, key=lambda candidate: not _is_read(candidate[1], code))


def _can_be_reversed(table: TableInfo, repair: Repair) -> bool:
    if table.in_place:
        return repair.if_reversed is not None
    if repair.changes:
        return repair.column is not None
    return bool(repair.steps) and all(step.effect != "adds" for step in repair.steps)


def _measured(
    effect: RepairEffect, result: Result, other: Result | None, use: _Use, repair: Repair
) -> Iterator[RepairEffect]:
    if other is None:
        # A query that averages a column cannot run on the text that it was.
        raw = use.table.raw or use.table
        types = {column.type for table in (use.table, raw) for column in table.columns if column.name == repair.column}
        yield effect.model_copy(update={"measured": repair.taken and len(types) > 1})
    elif not are_same(result.rows, other.rows):
        rows = [list(row) for row in other.rows[:KEPT_ROWS]]
        found = {"measured": True, "columns": tuple(other.columns), "rows": rows, "total_rows": len(other.rows)}
        yield effect.model_copy(update=found)


def _other_result(
    real: View, workspace: CatalogWorkspace, use: _Use, repair: Repair, compute: Compute
) -> Result | None:
    """Return the answer with this one repair reversed, or None if it cannot be computed so."""
    table, key = use.table, ("main", use.table.name.lower())
    if table.in_place and table.server and repair.if_reversed:
        column = next(column for column in table.server.relation.columns if column.name == repair.column)
        columns = {**workspace.served[key].columns, column.name: looked_up(column, repair.if_reversed)}
        workspace.served[key] = replace(workspace.served[key], columns=columns)
    else:
        workspace.served.pop(key, None)
        with database() as db:
            db.run(f"ATTACH {literal(str(real.catalog))} AS varied (READ_ONLY)")
            try:
                query = _reversed_query(db, table, repair)
                members = {member.name: member_rows(table, member, f"({query})") for member in table.members}
                for name in use.plain:
                    workspace.add_table(name, partial(write_parquet, db, members.get(name, query)))
            finally:
                db.run("DETACH varied")
    with suppress(Refusal):
        return compute(workspace)
    return None


def _reversed_query(db: Database, table: TableInfo, repair: Repair) -> str:
    plain = f"varied.main.{quoted(table.name)}"
    if repair.changes:
        return with_cells_put_back(db, plain, repair.changes, [repair])
    if any(other.changes for other in table.repairs) or not table.raw:
        return repaired_query(db, plain, reversed_in([repair], repair))
    return repaired_query(db, f"varied.{table.raw.source}", reversed_in(table.repairs, repair))
