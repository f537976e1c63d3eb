"""The `datavet` command. Each command imports what it needs when it runs, so that `--help` is quick."""

from typing import Annotated

import typer

from datavet.version import __version__
from datavet_cli.app import command as page
from datavet_cli.commands import (
    apply,
    ask,
    bench,
    check,
    decide,
    doctor,
    export,
    init,
    mcp,
    profile,
    readiness,
    rerun,
    research,
    serve,
)
from datavet_cli.console.terminal import run_app

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
COMMANDS = (
    profile.profile,
    readiness.readiness,
    check.check,
    apply.apply,
    export.export,
    research.research,
    decide.pending,
    decide.decide,
    ask.ask,
    rerun.rerun,
    mcp.mcp,
    init.init,
    init.agents,
    doctor.doctor,
    serve.serve,
    page.app,
    serve.stop,
    serve.cache,
)
for command in COMMANDS:
    app.command()(command)
app.add_typer(bench.app, name="bench")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"datavet {__version__}")
        raise typer.Exit


@app.callback()
def main(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
    verbose: Annotated[bool, typer.Option("--verbose", help="Show tracebacks and Prefect's logs.")] = False,
) -> None:
    """Check a messy table, repair what its values prove, and guard the files that follow it."""


def run() -> None:
    run_app(app, "datavet")
