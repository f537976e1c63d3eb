"""`datavet apply`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from datavet_cli.console.terminal import inert, print_json, results, say, say_notes
from datavet_cli.options import (
    DatabaseTable,
    DateOrder,
    Decimal,
    Encoding,
    FailOn,
    FileOrFolder,
    HeaderLine,
    Json,
    LaterRelated,
    Query,
    Separator,
    Sheet,
    Status,
    Verbose,
)

if TYPE_CHECKING:
    from flows.apply import ApplyRun


def apply(
    readiness_dir: Annotated[Path, Argument(metavar="READINESS_DIR", help="The folder of a readiness run.")],
    file: FileOrFolder,
    out: Annotated[Path, Option(metavar="FILE.parquet|FILE.csv", help="Where to write the features.")],
    related: LaterRelated = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the output if it exists.")] = False,
    fail_on: FailOn = Status.drifted,
    report: Annotated[Path | None, Option(metavar="FILE.html", help="Write a report, with the history.")] = None,
    as_json: Json = False,
    dask: Annotated[
        str | None, Option(metavar="ADDRESS", help="Prepare a folder's files on this Dask scheduler's workers.")
    ] = None,
    sheet: Sheet = None,
    separator: Separator = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    date_order: DateOrder = None,
    header_line: HeaderLine = None,
    table: DatabaseTable = None,
    query: Query = None,
    verbose: Verbose = False,
) -> None:
    """Prepare a new file or a folder with a run's recipe, and check it against the contract."""
    from datavet.recipes.apply import check_outputs, recipe_files
    from datavet.recipes.later_related import check_related_are_given
    from datavet.recipes.later_table import check_inputs, reading_options
    from datavet.recipes.recipe import read_recipe
    from datavet.tables.folders import files_in
    from datavet.tables.options import read_options
    from datavet.tables.reader import read_head
    from datavet_cli.launching import run_flow
    from datavet_cli.preflight import located

    options = read_options(sheet, separator, encoding, decimal, date_order, header_line, table, query)
    location = located(file)
    check_outputs(out, report, overwrite, [location] if isinstance(location, Path) else [])
    recipe = read_recipe(recipe_files(readiness_dir)[0].parent)
    check_related_are_given(recipe, related)
    if isinstance(location, Path) and location.is_dir():
        files_in(location)
    else:
        check_inputs(recipe, read_head(location, reading_options(recipe, options), recipe.dialect), location.name)

    def call() -> None:
        from flows.apply import apply as flow

        more: dict[str, Any] = {"fail_on": str(fail_on), "dask": dask, "report": report and str(report)}
        flow(str(readiness_dir), str(location), str(out), overwrite, related=related, **options.as_typed(), **more)

    run_flow(call, _print_json if as_json else partial(_print_run, fail_on))


def _print_json(run: "ApplyRun") -> None:
    print_json(run.report.content() | {"out": str(run.out), "notes": run.notes})


def _print_run(fail_on: str, run: "ApplyRun") -> None:
    say_notes(run.notes)
    for alarm in run.report.alarms:
        line = f"{alarm.column or 'whole rows'}: {alarm.evidence} [{alarm.level}, {alarm.key}]"
        if alarm.level != "note" and (first := next(iter(alarm.examples), None)):
            line += f" See line {first.line} of {first.file}."
        if alarm.level == "note":
            say(f"Note: {line}", "dim")
        elif alarm.level in ("broken", fail_on):
            results.print(inert(f"Failed: {line}", "red"))
        else:
            results.print(inert(f"Drifted: {line}", "yellow"))
    if run.report.score:
        results.print(str(run.report.score))
    results.print(inert(run.summary))
