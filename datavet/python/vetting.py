"""`vet`: readiness as a function."""

import uuid
import warnings
from collections.abc import Hashable
from os import PathLike
from pathlib import Path
from typing import Any, Literal, get_args

import pandas as pd

from datavet.agents.definitions.loading import model_settings, warnings_of
from datavet.agents.llm.costs import meter_for
from datavet.agents.runner import Supervision
from datavet.errors import InputError, suggestion
from datavet.python.inputs import Keys, TemporaryStore, column_name, key_list, with_categories
from datavet.python.result import Result
from datavet.readiness.agents.team import load_team
from datavet.readiness.choices.resolve import accepts_late_findings, check_feasible, with_chosen_reading
from datavet.readiness.stages import Completion, Job
from datavet.readiness.target import TargetSpec
from datavet.recipes.steps.base import Task
from datavet.recipes.suite.gx_worker import warm_up
from datavet.storage.run_folders import RunRecord, check_folder
from datavet.tables.cells import Dialect
from datavet.tables.databases.address import locate
from datavet.tables.frames import as_pandas, read_frame
from datavet.tables.options import ReadOptions, read_options
from datavet.tables.stored import Input, read_input
from datavet.text.translation import Language


def vet(
    data: Any,
    /,
    target: Hashable | None = None,
    *,
    task: Literal["classification", "regression"] | None = None,
    goal: str | None = None,
    group: Hashable | None = None,
    time: Hashable | None = None,
    test: Any = None,
    accept: Keys = None,
    refuse: Keys = None,
    choices: str | PathLike[str] | None = None,
    language: Literal["en", "pt-BR"] = "en",
    out: str | PathLike[str] | None = None,
    model: str | None = None,
    max_cost: float | None = None,
    fresh: bool = False,
    sheet: str | int | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    header_line: int | None = None,
    table: str | None = None,
    query: str | None = None,
) -> Result:
    """Return a table's findings, its clean form, and with a `target` its features.

    `data` and `test` are each a pandas or Polars frame, an Arrow table, a path or a `postgresql://` address. They
    are never changed. The keywords are the options of `datavet readiness`. Bad input raises `InputError`.
    """
    for name, value, valid in (("task", task, (*get_args(Task), None)), ("language", language, get_args(Language))):
        if value not in valid:
            raise InputError(f"{name} cannot be {value!r}. {suggestion(str(value), filter(None, valid))}")
    if not all(isinstance(each, Hashable) for each in (target, group, time)):
        raise InputError("target, group and time each take the name of one column of the table.")
    if out is not None:
        check_folder(Path(out))
    options = read_options(
        None if sheet is None else str(sheet), separator, encoding, decimal, date_order, header_line, table, query
    )
    options = with_chosen_reading(options, None if choices is None else Path(choices))
    request = TargetSpec(
        target=column_name(target),
        task=task,
        group=column_name(group),
        time=column_name(time),
        has_test_table=test is not None,
    )
    workspace, meter, record = TemporaryStore(language), meter_for(max_cost), RunRecord("readiness", str(uuid.uuid4()))
    accept, refuse, choices = key_list(accept), key_list(refuse), None if choices is None else Path(choices)
    tables = [data] if test is None else [data, test]
    record.sources += [locate(table) if isinstance(table, str | PathLike) else None for table in tables]
    warm_up()
    with workspace.entered():
        team = load_team(model, meter)
        source, frame = _read(data, "data frame", options, Dialect())
        tested, test_frame = None, None
        if test is not None:
            tested, test_frame = _read(test, "test frame", options.for_test_table(), source.text.cells.dialect)
        job = Job(source, request, options, tested, goal)
        given = job.given(accept, refuse, choices)
        given = given if frame is None else with_categories(given, frame, job.cells)
        draft = job.draft(given, team, Supervision(meter, attempt_scope=record.content["id"] * fresh))
        check_feasible(given, draft.evaluation.findings)
        completion = Completion(job, given, draft, will_be_saved=out is not None)
        if accepts_late_findings(given):
            check_feasible(given, [*completion.verified.findings, *completion.score.findings])
    cautions = [*warnings_of(team.agents), *given.warnings, *draft.evaluation.unused_choices]
    for caution in cautions:
        warnings.warn(caution, stacklevel=2)
    chosen = {"language": language, "models": model_settings(team.agents), "max_cost": meter.max_cost, "fresh": fresh}
    record.content |= {
        "settings": job.settings(accept, refuse, choices) | chosen,
        "inputs": [{"name": name, "sha256": each} for name, each in job.hashes.items()],
        "warnings": cautions,
        "decisions": [],
        **meter.usage.content(),
    }
    result = Result(completion, workspace, record, frame, test_frame)
    if out is not None:
        result.save(out)
    return result


def _read(data: Any, name: str, options: ReadOptions, recorded: Dialect) -> tuple[Input, pd.DataFrame | None]:
    """The table, and the frame if it is one. A shallow copy keeps its values if the user's frame changes later."""
    if isinstance(data, str | PathLike):
        return read_input(locate(data), options, recorded), None
    frame = as_pandas(data).copy(deep=False)
    return read_frame(frame, name), frame
