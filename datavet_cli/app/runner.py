"""The process that runs one flow for the page. It reports through files, and gets its keys through a pipe."""

import json
import logging
import os
import shutil
import sys
from pathlib import Path
from typing import Any

from datavet.approval import Decision
from datavet.errors import RepairOnOffer, cause_of
from datavet.storage.files import read_json
from datavet_cli import deployed
from datavet_cli.app.stored.runs import Failure, PageRun
from datavet_cli.app.stored.visitors import tag_of
from datavet_cli.app.wording import worded_for_the_page
from datavet_cli.console.terminal import error_message
from datavet_cli.launching import run_flow
from datavet_cli.server.background import every_few_seconds


class _Events(logging.Handler):
    """Appends the run's progress to `events.jsonl`, for the page to read."""

    def __init__(self, run: PageRun) -> None:
        super().__init__()
        self._run = run
        self._waiting: Any = None
        self._answered: Any = None

    def emit(self, record: logging.LogRecord) -> None:
        if hasattr(record, "share"):
            return
        event = {key: getattr(record, key, None) for key in ("cached", "detail", "usage")}
        if waiting := getattr(record, "waiting", None):
            self._waiting, event["question"] = waiting, waiting.question.model_dump()
        event |= {"text": record.getMessage(), "warning": record.levelno >= logging.WARNING}
        with (self._run.folder / "events.jsonl").open("a", encoding="utf-8") as file:
            file.write(json.dumps(event) + "\n")

    def pass_on_decision(self) -> None:
        """Send the visitor's decision to the waiting run, once the page has written it to a file."""
        from tasks.pauses import send_decision

        waiting = self._waiting
        if waiting is not self._answered and (path := self._run.decision_file(waiting.question.round)).exists():
            send_decision(waiting.id, Decision.model_validate(read_json(path)), waiting.question)
            self._answered = waiting


def main(run: PageRun, request: dict[str, Any]) -> None:
    events = _Events(run)

    def call() -> None:
        from prefect import tags

        from tasks.reporting import KEEPS_VALUES

        KEEPS_VALUES.set()
        os.environ |= request["keys"]
        logging.getLogger("datavet.progress").handlers = [events]
        with tags(tag_of(run.folder.parents[1])), every_few_seconds(events.pass_on_decision):
            getattr(deployed, request["flow"])(**request["parameters"])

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


if __name__ == "__main__":
    main(PageRun(Path(sys.argv[1])), json.load(sys.stdin))
