"""`datavet rerun`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from datavet.answering.options import HELP
from datavet_cli.commands.ask import PageLanguage, print_run
from datavet_cli.options import Language, Out, Verbose


def rerun(
    ask_dir: Annotated[Path, Argument(metavar="ASK_DIR", readable=False, help=HELP["ask_dir"])],
    paths: Annotated[list[str] | None, Argument(metavar="PATH", help=HELP["todays_paths"])] = None,
    out: Out = None,
    sql: Annotated[str | None, Option("--sql", metavar="SQL", help=HELP["sql"])] = None,
    language: PageLanguage = Language.en,
    verbose: Verbose = False,
) -> None:
    """Run an answer's query or code on today's files, with no model."""
    from datavet.answering.asking import checked_inputs
    from datavet.answering.rerun import as_edited
    from datavet.answering.saved import Inputs, read_answer
    from datavet.text.translation import use_language
    from datavet_cli.launching import run_flow
    from datavet_cli.preflight import check_out, located

    places = [str(located(path)) for path in paths or ()]

    def call() -> None:
        from flows.rerun import rerun as flow

        flow(str(ask_dir), places or None, str(out) if out else None, sql, language.value)

    with use_language(language.value):
        checked_inputs(Inputs(paths=tuple(places)), as_edited(read_answer(ask_dir), ask_dir, sql))
        check_out(out)
        run_flow(call, print_run)
