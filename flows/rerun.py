"""The rerun flow."""

from pathlib import Path
from typing import Annotated

from prefect import flow
from pydantic import Field

from datavet.answering.asking import Asking
from datavet.answering.options import HELP
from datavet.answering.rerun import as_edited
from datavet.answering.saved import Inputs, read_answer
from datavet.text.translation import use_language
from flows.ask import AskRun, PageLanguage, places, published
from flows.parameters import AnyPath, Out
from tasks.answering import TaskStages
from tasks.reporting import HAS_READ_CELLS
from tasks.run_context import running, shown_in_prefect
from tasks.run_names import run_name


@flow(name="rerun", flow_run_name=run_name("ask_dir"), persist_result=False)
@shown_in_prefect
def rerun(
    ask_dir: Annotated[AnyPath, Field(description=HELP["ask_dir"])],
    paths: Annotated[list[AnyPath] | None, Field(description=HELP["todays_paths"])] = None,
    out: Out = None,
    sql: Annotated[str | None, Field(description=HELP["sql"])] = None,
    language: PageLanguage = "en",
) -> AskRun:
    """Run an answer's query or code on today's files, with no model, and verify it again."""
    folder, given = Path(ask_dir), Inputs(paths=places(paths))
    with use_language(language), running("rerun", folder.resolve().name, out, None, None, False) as run:
        HAS_READ_CELLS.set()
        saved = as_edited(read_answer(folder), folder, sql or None)
        asking = Asking.open(given, saved, TaskStages(run), is_rerun=True)
        run.record.sources += [*asking.sources.locations, folder]
        run.describe(asking.sources.hashes, **asking.settings(saved.question, ask_dir=str(folder.absolute())))
        return published(run, asking.rerun())
