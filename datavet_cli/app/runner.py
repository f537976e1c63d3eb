"""The process that runs one flow for the page. It reports through files, and gets its keys through a pipe."""

import json
import logging
import os
import shutil
import sys
from pathlib import Path
from typing import Any

from datavet.errors import RepairOnOffer, cause_of
from datavet.storage.journal import Journal
from datavet.system.polling import poll
from datavet.system.processes import live_process
from datavet_cli import deployed
from datavet_cli.app.stored.runs import Failure, PageRun
from datavet_cli.app.stored.visitors import tag_of
from datavet_cli.app.wording import worded_for_the_page
from datavet_cli.console.terminal import error_message
from datavet_cli.launching import prefect_ready, run_flow

SECONDS_TO_END = 20


class _Events(logging.Handler):
    """Appends the run's progress to `events.jsonl`, for the page to read."""

    def __init__(self, run: PageRun) -> None:
        super().__init__()
        self._run = run

    def emit(self, record: logging.LogRecord) -> None:
        if hasattr(record, "share"):
            return
        event = {key: getattr(record, key, None) for key in ("cached", "detail", "usage")}
        if waiting := getattr(record, "waiting", None):
            event["question"] = waiting.question.model_dump()
        event |= {"text": record.getMessage(), "warning": record.levelno >= logging.WARNING}
        with (self._run.folder / "events.jsonl").open("a", encoding="utf-8") as file:
            file.write(json.dumps(event) + "\n")


def _cancel(run: PageRun, run_id: str, last_process: int | None) -> None:
    """Settle a study that the visitor has stopped."""
    if last_process:
        poll(lambda: not live_process(last_process, arguments=[str(run.folder)]), 0.1, SECONDS_TO_END)
    # It may have suspended just as it was stopped.
    Journal(run_id).discard()
    with prefect_ready():
        from datavet_cli.app.studies import cancel_study

        cancel_study(run_id)


def main(run: PageRun, request: dict[str, Any]) -> None:
    if "cancel" in request:
        _cancel(run, request["cancel"], request["after"])
        return
    flow = request.get("parameters", {}).pop("flow", run.folder.parent.name)
    tag = tag_of(run.folder.parents[1])

    def call() -> None:
        from prefect import tags

        from tasks.reporting import KEEPS_VALUES

        KEEPS_VALUES.set()
        os.environ |= request["keys"]
        logging.getLogger("datavet.progress").handlers = [_Events(run)]
        if flow == "research":
            from datavet_cli.app.studies import Study, create_study

            if "parameters" in request:
                run.keep_study(create_study(request["parameters"], tag, request["keys"]))
            if record := run.study:
                Study(run, record, request["keys"]).carry_on()
        else:
            with tags(tag):
                getattr(deployed, flow)(**request["parameters"])

    def keep(result: Any) -> None:
        if (sample := getattr(result, "sample", None)) and sample.path.exists():
            shutil.copyfile(sample.path, run.folder / "sample.parquet")
        if draft := getattr(result, "draft", None):
            run.keep_draft(draft)
        run.end(result=result.model_dump(mode="json"))

    def fail(error: Exception) -> None:
        """A file that has drifted has a result, which says more than its error."""
        if not run.ending:
            cause = cause_of(error)
            offer = cause.offer if isinstance(cause, RepairOnOffer) else None
            run.end(error=Failure(message=error_message(cause), offer=offer).model_dump(mode="json"))

    with worded_for_the_page(request["language"]):
        try:
            run_flow(call, keep, fail)
        except Exception as error:
            fail(error)
    if run.ending:
        run.give_up_study()


if __name__ == "__main__":
    main(PageRun(Path(sys.argv[1])), json.load(sys.stdin))
