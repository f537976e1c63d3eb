"""The server's tools. A function's docstring is what the client's model reads."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

import datavet
from datavet.agents.tools.base import tool
from datavet.agents.tools.builtin import MAX_CELL_CHARS
from datavet.errors import Refusal
from datavet.python.result import Result, vetting_of
from datavet.readiness.kinds import KINDS
from datavet.readiness.report.verdict import published
from datavet.recipes.check import check_location, suite_beside, temporary_blobs
from datavet.recipes.later_related import related_files
from datavet.recipes.recipe import read_recipe
from datavet.records import Record
from datavet.settings import settings
from datavet.tables.options import read_options
from datavet.tables.reader import read_head
from datavet.text.formatting import shortened
from datavet_cli.mcp_server.masks import personal_columns, shown_alarm, shown_finding, without_cells, without_quotes_of
from datavet_cli.mcp_server.session import Run, Session

Content = dict[str, Any]
PAGE = 30
QUERY_SECONDS = 60


class Reading(Record):
    """How to read the file, where datavet's own reading is wrong."""

    sheet: str | None = None
    separator: str | None = None
    encoding: str | None = None
    decimal: Literal[".", ","] | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    header_line: int | None = None
    table: str | None = None


@tool("changes")
def vet(
    context: Session,
    path: str,
    target: str | None = None,
    task: Literal["classification", "regression"] | None = None,
    group: str | None = None,
    time: str | None = None,
    test: str | None = None,
    related: Sequence[str] = (),
    as_of: str | None = None,
    horizon: str | None = None,
    accept: Sequence[str] = (),
    refuse: Sequence[str] = (),
    choices: str | None = None,
    reading: Reading | None = None,
    language: Literal["en", "pt-BR"] = "en",
) -> Content:
    """Find a table's faults, and repair those that its values prove. The file is never changed. Returns a `run` for
    the other tools, a verdict and the findings. An open finding waits for a decision: see `choose`. With `target`, the
    column to predict, it also looks for leaks and scores a baseline. `group` names the column of subjects, and `time`
    that of time. `test` is a test table, `related` are further tables, and `choices` is a choices.yaml."""
    file, options = context.folders.to_read(path), (reading or Reading()).model_dump()
    context.names |= {*KINDS, *read_head(file, read_options(**options)).names}
    result = datavet.vet(
        file,
        target,
        task=task,
        group=group,
        time=time,
        test=_path(context, test),
        related=list(map(context.folders.to_read, related)),
        as_of=as_of,
        horizon=horizon,
        accept=accept,
        refuse=refuse,
        choices=_path(context, choices),
        language=language,
        model="rules",
        **options,
    )
    return _overview(context, result)


@tool("changes")
def choose(
    context: Session, run: str, accept: Sequence[str] = (), refuse: Sequence[str] = (), choices: str | None = None
) -> Content:
    """Accept offers or refuse findings, by their keys, on top of a run's earlier choices. Refusing a repair undoes it.
    `choices` is a choices.yaml, which can also say what a column is and add rules. Returns a new run. An offer is a
    guess about the user's data, so accept one only if you know that it is right, or the user says so."""
    return _overview(context, context.run(run).result.choose(accept, refuse, _path(context, choices)))


@tool()
def findings(context: Session, run: str, start: Annotated[int, Field(ge=0)] = 0) -> Content:
    """More of a run's findings, from this position."""
    return _findings(context.run(run), start)


@tool("changes")
def save(context: Session, run: str, out: str) -> Content:
    """Write a run to a new folder: the clean table, the features, the recipe, choices.yaml and a report for the user.
    These files hold the real values, personal ones too."""
    folder = context.run(run).result.save(context.folders.to_write(out))
    return {"folder": str(folder), "files": sorted(path.name for path in folder.iterdir())}


@tool()
def check(
    context: Session, run: str, path: str, related: Sequence[str] = (), reading: Reading | None = None
) -> Content:
    """Check a later file, or a folder of parts, against what a run learned. `run` may also be a saved run's folder.
    The status is ok, drifted or broken, and each alarm says why."""
    file, options = context.folders.to_read(path), read_options(**(reading or Reading()).model_dump())
    others = list(map(context.folders.to_read, related))
    if context.has_run(run) or (re.fullmatch("run[0-9]+", run) and not context.folders.has(run)):
        with vetting_of(context.run(run).result) as vetting:
            recipe, suite, personal_cells = vetting.contracted.recipe(), None, context.run(run).personal_cells
    else:
        folder = context.folders.to_read(run)
        recipe, suite, personal_cells = read_recipe(folder), suite_beside(folder), set()
    context.names |= set(recipe.columns)
    with temporary_blobs():
        report = check_location(recipe, suite, file, options, related_files(recipe, others))
    return {
        "status": report.status,
        "summary": report.summary,
        "alarms": [shown_alarm(alarm, personal_cells) for alarm in report.alarms],
        "score": report.score and report.score.model_dump(),
        "notes": [without_cells(note, context.names) for note in report.notes],
    }


@tool()
def tables(context: Session, paths: Sequence[str] = (), run: str | None = None) -> Content:
    """The tables that `query` has for these files and folders, or for a run, with their columns and types."""
    opened = context.tables(run, paths)
    columns = opened.catalog.connection.execute(
        """SELECT table_name, list(column_name ORDER BY column_index), list(data_type ORDER BY column_index)
        FROM duckdb_columns() WHERE database_name = 'inputs' AND schema_name = 'main' GROUP BY 1 ORDER BY 1"""
    )
    described = {table: dict(zip(names, types, strict=True)) for table, names, types in columns.fetchall()}
    return {"tables": described, "unread": opened.unread}


@tool()
def query(
    context: Session,
    sql: str,
    paths: Sequence[str] = (),
    run: str | None = None,
    limit: Annotated[int, Field(ge=1, le=1_000)] = 50,
) -> Content:
    """Run one read-only DuckDB query. With `paths`, each file is a table named after it, with its proven repairs, and
    raw.NAME has it as written. With `run`, the clean table is `data`. Personal cells are masked. SQL opens no file."""
    if not settings().send_values:
        raise Refusal("The user withholds all values (DATAVET_SEND_VALUES), so there are no queries.")
    opened = context.tables(run, paths)
    found = opened.catalog.query(sql, limit, QUERY_SECONDS)
    rows = [[shortened(cell, MAX_CELL_CHARS) if isinstance(cell, str) else cell for cell in row] for row in found.rows]
    return {"columns": found.columns, "rows": rows, "truncated": found.truncated, "unread": opened.unread}


def _path(context: Session, given: str | None) -> Path | None:
    return context.folders.to_read(given) if given else None


def _overview(context: Session, result: Result) -> Content:
    with vetting_of(result) as vetting:
        run = context.keep(result, personal_columns(vetting, context.unmask))
        context.names |= {name for judged in vetting.findings for name in judged.finding.all_keys}
        notes = [without_cells(note, context.names) for note in (*result.notes, *vetting.warnings)]
    overview = {"run": run.name, "status": result.status, "summary": result.summary, "masked": sorted(run.personal)}
    return {**without_quotes_of(run.personal_cells, overview), "notes": notes, **_findings(run, 0)}


def _findings(run: Run, start: int) -> Content:
    with vetting_of(run.result) as vetting:
        judged, total = vetting.findings[start : start + PAGE], len(vetting.findings)
        entries = zip(published(judged, vetting.score), judged, strict=True)
        shown = [shown_finding(entry, one.finding, run.personal) for entry, one in entries]
    more = {"more": f"Of {total} findings. Call findings with start={start + PAGE}."} if start + PAGE < total else {}
    return {"findings": without_quotes_of(run.personal_cells, shown), **more}


TOOLS = (vet, choose, findings, save, check, tables, query)
