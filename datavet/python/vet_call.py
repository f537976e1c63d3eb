"""What a call of `vet` does with its arguments."""

import uuid
from collections.abc import Hashable, Mapping
from os import PathLike
from typing import Any, get_args

import pandas as pd

from datavet.agents.llm.costs import meter_for
from datavet.agents.runner import Supervision
from datavet.errors import InputError, suggestion
from datavet.options import Options
from datavet.python.inputs import Workspace, column_name, key_list, with_categories
from datavet.python.result import Result
from datavet.readiness.agents.team import load_team
from datavet.readiness.findings import Severity
from datavet.readiness.inputs import Inputs, reading_of, unused_tables
from datavet.readiness.related.inputs import Base, related_inputs
from datavet.readiness.report.gate import failure_of
from datavet.readiness.vetting import Vetting
from datavet.recipes.steps.base import Task
from datavet.storage.run_folders import RunRecord, check_folder
from datavet.system.paths import typed_path
from datavet.tables.cells import Dialect
from datavet.tables.databases.address import locate
from datavet.tables.frames import as_pandas, read_frame
from datavet.tables.options import ReadOptions
from datavet.tables.stored import Input, read_input
from datavet.text.translation import Language

TEST_FRAME = "test frame"


def run_vet(arguments: Mapping[str, Any]) -> Result:
    """Return the result of `vet`. `arguments` has all its parameters, by name."""
    options, data, test, related = _options(arguments), arguments["data"], arguments["test"], arguments["related"]
    reading, meter, record = reading_of(options), meter_for(options.max_cost), RunRecord("readiness", str(uuid.uuid4()))
    record.sources += [locate(given) if _is_a_location(given) else None for given in (data, test) if given is not None]
    workspace = Workspace(options.language)
    with workspace.entered():
        team = load_team(options.model, meter)
        source, frame = _read(data, "data frame", reading, Dialect())
        tested, test_frame = None, None
        if test is not None:
            tested, test_frame = _read(test, TEST_FRAME, reading.for_test_table(), source.text.cells.dialect)
        others = None
        if related is not None and not (isinstance(related, dict | list | tuple) and not related):
            location = locate(data) if _is_a_location(data) else None
            others = related_inputs(
                related, Base(location, reading, source.text.cells.dialect, data), unused_tables(options)
            )
            record.sources += others.locations
        supervision = Supervision(meter, attempt_scope=record.content["id"] if options.fresh else "")
        vetting = Vetting(
            Inputs(source, reading, tested, related=others), options, workspace.run_stage, team, supervision
        )
        if frame is not None:
            vetting.choices = with_categories(vetting.choices, frame, vetting.cells)
    result = Result(vetting, workspace, record, frame, test_frame, stacklevel=4)
    if options.out is not None:
        result.save(options.out)
    with workspace.entered():
        if options.fail_on and (failure := failure_of(vetting.findings, options.fail_on)):
            raise failure
    return result


def _options(arguments: Mapping[str, Any]) -> Options:
    for name, valid in (
        ("task", (*get_args(Task), None)),
        ("language", get_args(Language)),
        ("fail_on", (*get_args(Severity), None)),
    ):
        if (value := arguments[name]) not in valid:
            raise InputError(f"{name} cannot be {value!r}. {suggestion(str(value), filter(None, valid))}")
    if not all(isinstance(arguments[name], Hashable) for name in ("target", "group", "time")):
        raise InputError("target, group and time each take the name of one column of the table.")
    if arguments["out"] is not None:
        check_folder(typed_path(arguments["out"]))
    return Options.among(
        dict(arguments)
        | {name: column_name(arguments[name]) for name in ("target", "group", "time", "as_of")}
        | {name: None if arguments[name] is None else str(arguments[name]) for name in ("horizon", "sheet")}
        | {name: key_list(arguments[name]) for name in ("accept", "refuse")}
        | {"related": None, "test": None if arguments["test"] is None else TEST_FRAME}
    )


def _is_a_location(data: Any) -> bool:
    return isinstance(data, str | PathLike)


def _read(data: Any, name: str, options: ReadOptions, recorded: Dialect) -> tuple[Input, pd.DataFrame | None]:
    """The table, and the frame if it is one. A shallow copy keeps its values if the user's frame changes later."""
    if _is_a_location(data):
        return read_input(locate(data), options, recorded), None
    frame = as_pandas(data).copy(deep=False)
    return read_frame(frame, name), frame
