"""`datavet check`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from datavet_cli.console.terminal import inert, print_json, results, say_notes
from datavet_cli.options import (
    DatabaseTable,
    DateOrder,
    Decimal,
    Encoding,
    FailOn,
    FileOrFolder,
    HeaderLine,
    Json,
    Language,
    LaterRelated,
    Query,
    Separator,
    Sheet,
    Status,
    Verbose,
)

STYLES = {"note": "dim", "drifted": "yellow", "broken": "red"}


def check(
    readiness_dir: Annotated[Path, Argument(metavar="READINESS_DIR", help="The folder of a readiness run.")],
    file: FileOrFolder,
    related: LaterRelated = None,
    as_json: Json = False,
    fail_on: FailOn = Status.drifted,
    report: Annotated[Path | None, Option(metavar="FILE.html", help="Write a report, in place of any there.")] = None,
    language: Annotated[Language, Option(help="The language of the alarms and the report.")] = Language.en,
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
    """Check a later file against a run's contract. It starts no server, and writes nothing but a report."""
    from datavet.recipes.check import check_location, suite_beside, temporary_blobs
    from datavet.recipes.later_related import related_files
    from datavet.recipes.recipe import read_recipe
    from datavet.storage.blobs import store_text
    from datavet.storage.run_folders import check_report, publish_file
    from datavet.tables.databases.address import locate
    from datavet.tables.options import read_options
    from datavet.text.translation import use_language

    options = read_options(sheet, separator, encoding, decimal, date_order, header_line, table, query)
    location = locate(file)
    if report:
        check_report(report, [location] if isinstance(location, Path) and location.exists() else [])
    with use_language(language.value), temporary_blobs():
        recipe = read_recipe(readiness_dir)
        found = check_location(recipe, suite_beside(readiness_dir), location, options, related_files(recipe, related))
        if report:
            publish_file(store_text(".html", found.html()), report, [location, readiness_dir])
        if as_json:
            print_json(found.content())
        else:
            say_notes(found.notes)
            for alarm in found.alarms:
                results.print(inert(alarm, STYLES[alarm.level]))
            for line in filter(None, [found.score, found.summary]):
                results.print(inert(line))
    if found.fails(fail_on):
        raise Exit(1)
