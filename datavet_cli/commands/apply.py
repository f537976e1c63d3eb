"""`datavet apply`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from datavet_cli.console.terminal import inert, results, say, say_notes
from datavet_cli.options import (
    DatabaseTable,
    DateOrder,
    Decimal,
    Encoding,
    File,
    HeaderLine,
    Query,
    Separator,
    Sheet,
    Verbose,
)

if TYPE_CHECKING:
    from flows.apply import ApplyRun


def apply(
    readiness_dir: Annotated[Path, Argument(metavar="READINESS_DIR", help="The folder of a readiness run.")],
    file: File,
    out: Annotated[Path, Option(metavar="FILE.parquet|FILE.csv", help="Where to write the features.")],
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the output if it exists.")] = False,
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
    """Prepare a new file with a run's recipe, and check it for drift."""
    from datavet.recipes.apply import output_suffix, recipe_files
    from datavet.recipes.later_table import check_inputs, reading_options
    from datavet.recipes.recipe import read_recipe
    from datavet.storage.run_folders import check_file
    from datavet.tables.options import read_options
    from datavet.tables.reader import read_head
    from datavet_cli.launching import run_flow
    from datavet_cli.preflight import located

    options = read_options(sheet, separator, encoding, decimal, date_order, header_line, table, query)
    location = located(file)
    output_suffix(out)
    recipe = read_recipe(recipe_files(readiness_dir)[0])
    check_inputs(recipe, read_head(location, reading_options(recipe, options), recipe.dialect), location.name)
    check_file(out, overwrite, [location] if isinstance(location, Path) else [])

    def call() -> None:
        from flows.apply import apply as flow

        flow(str(readiness_dir), str(location), str(out), overwrite, **options.as_typed())

    run_flow(call, _print_run)


def _print_run(run: "ApplyRun") -> None:
    say_notes(run.notes)
    for check in run.validation.tolerated:
        say(f"Within tolerance: {check.column}: {check.explained()}", "yellow")
    for check in run.validation.failed:
        results.print(inert(f"Failed: {check.column}: {check.explained()}", "red"))
    results.print(inert(run.summary))
