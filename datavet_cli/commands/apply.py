"""`datavet apply`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from datavet_cli.console.terminal import inert, results, say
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
    from datavet.readiness.apply import Replayed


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
    from datavet.readiness.apply import ExpectationsBroken, check_inputs, output_suffix, reading_options, recipe_files
    from datavet.readiness.recipe import read_recipe
    from datavet.storage.run_folders import check_file
    from datavet.tables.options import read_options
    from datavet.tables.reader import read_head
    from datavet_cli.launching import prefect_ready
    from datavet_cli.preflight import located

    options = read_options(sheet, separator, encoding, decimal, date_order, header_line, table, query)
    location = located(file)
    output_suffix(out)
    recipe = read_recipe(recipe_files(readiness_dir)[0])
    check_inputs(recipe, read_head(location, reading_options(recipe, options), recipe.dialect), location.name)
    check_file(out, overwrite, [location] if isinstance(location, Path) else [])
    try:
        with prefect_ready():
            from flows.apply import apply as flow

            replayed = flow(str(readiness_dir), str(location), str(out), overwrite, **dict(options))
    except ExpectationsBroken as broken:
        _print_replayed(broken.replayed, out)
        raise
    _print_replayed(replayed, out)


def _print_replayed(replayed: "Replayed", out: Path) -> None:
    from datavet.text.formatting import counted

    validation = replayed.validation
    for note in replayed.notes:
        say(f"Note: {note}", "dim")
    for check in validation.tolerated:
        say(f"Within tolerance: {check.column}: {check.explained()}", "yellow")
    for check in validation.failed:
        results.print(inert(f"Failed: {check.column}: {check.explained()}", "red"))
    passed = len(validation.checks) - len(validation.failed)
    results.print(
        inert(f"Wrote {counted(replayed.rows, 'row')} to {out}. {passed} of {len(validation.checks)} checks pass.")
    )
