"""The server's tools. A function's docstring is what the client's model reads."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

import datavet
from datavet.agents.tools.base import tool
from datavet.agents.tools.builtin import MAX_CELL_CHARS
from datavet.errors import InputError, Refusal
from datavet.python.result import Result, vetting_of
from datavet.readiness.kinds import KINDS
from datavet.readiness.report.verdict import published
from datavet.recipes.check import check_location, suite_beside, temporary_blobs
from datavet.recipes.later_related import related_files
from datavet.recipes.recipe import read_recipe
from datavet.settings import settings
from datavet.tables.options import read_options
from datavet.text.formatting import shortened
from datavet_cli.mcp_server.masks import personal_columns, shown_alarm, shown_finding, without_cells, without_quotes_of
from datavet_cli.mcp_server.reading import Reading, note_names
from datavet_cli.mcp_server.session import Run, Session, texts_in

Content = dict[str, Any]
PAGE = 30
QUERY_SECONDS = 60


@tool("changes")
def vet(
    context: Session,
    path: str,
    target: str | None = None,
    task: Literal["classification", "regression"] | None = None,
    group: str | None = None,
    time: str | None = None,
    test: str | None = None,
    related: tuple[str, ...] = (),
    as_of: str | None = None,
    horizon: str | None = None,
    accept: tuple[str, ...] = (),
    refuse: tuple[str, ...] = (),
    choices: str | None = None,
    reading: Reading | None = None,
    language: Literal["en", "pt-BR"] = "en",
) -> Content:
    """Find a table's faults, and repair those that its values prove. The file is never changed. Returns a `run` for
    the other tools, a status and the findings. A finding is fixed, noted or open, and an open one waits for `choose`.
    With `target`, the column to predict, it also looks for leaks and scores a baseline. `group` names the column of
    subjects, and `time` that of time. `test`, `related` and `choices` are the paths of a test table, further tables
    and a choices.yaml. `as_of` is the column with the moment of each prediction, after which related rows are left
    out. `horizon`, such as 7d, is how long after that moment the target is known."""
    file, reading = context.folders.to_read(path), reading or Reading()
    test_file, choices_file = _path(context, test), _path(context, choices)
    others = list(map(context.folders.to_read, related))
    context.names |= set(KINDS)
    note_names(context, file, reading)
    result = datavet.vet(
        file,
        target,
        task=task,
        group=group,
        time=time,
        test=test_file,
        related=others,
        as_of=as_of,
        horizon=horizon,
        accept=accept,
        refuse=refuse,
        choices=choices_file,
        language=language,
        model="rules",
        **reading.model_dump(),
    )
    return _overview(context, result)


@tool("changes")
def choose(
    context: Session, run: str, accept: tuple[str, ...] = (), refuse: tuple[str, ...] = (), choices: str | None = None
) -> Content:
    """Accept offers or refuse findings, by their keys, on top of a run's earlier choices. Refusing a repair undoes it.
    `choices` is the path of a choices.yaml, such as `save` writes, which can also say what a column is and add rules.
    Returns a new run. An offer is a guess, so accept one only if you know that it is right, or the user says so."""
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
    context: Session, run: str, path: str, related: tuple[str, ...] = (), reading: Reading | None = None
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
        recipe, suite = read_recipe(folder), suite_beside(folder)
        clean, personal_cells = (folder if folder.is_dir() else folder.parent) / "clean.parquet", set()
        if recipe.contract and clean.exists():
            personal_cells = texts_in(context.folders.to_read(str(clean)), recipe.contract.personal)
    context.names |= set(recipe.columns)
    # The recipe may know how to read what the options alone do not, such as a folder of parts.
    with suppress(InputError):
        note_names(context, file, reading or Reading())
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
def tables(context: Session, paths: tuple[str, ...] = (), run: str | None = None) -> Content:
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
    paths: tuple[str, ...] = (),
    run: str | None = None,
    limit: Annotated[int, Field(ge=1, le=1_000)] = 50,
) -> Content:
    """Run one read-only DuckDB query. With `paths`, each file is a table named after it, with its proven repairs, and
    raw.NAME has it as written. With `run`, the clean table is `data`. SQL opens no file. Personal cells are masked
    before the query reads them. A run has their shapes, such as Xxxx, so don't count or join on them there. Paths have
    one stand-in for each value, such as pii_name_abc, and the first of January for a date of birth."""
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
        entries = zip(published(judged, vetting.first_score), judged, strict=True)
        shown = [shown_finding(entry, one, run.personal) for entry, one in entries]
    more = {"more": f"Of {total} findings. Call findings with start={start + PAGE}."} if start + PAGE < total else {}
    return {"findings": without_quotes_of(run.personal_cells, shown), **more}


TOOLS = (vet, choose, findings, save, check, tables, query)
