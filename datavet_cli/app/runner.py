"""The process that runs one flow for the page. It reports through files, and gets its keys through a pipe."""

import json
import logging
import os
import sys
from pathlib import Path
from typing import Any

from datavet.approval import Decision
from datavet.errors import cause_of
from datavet.storage.files import read_json, write_json
from datavet_cli import deployed
from datavet_cli.app.runs import PageRun
from datavet_cli.console.terminal import error_message
from datavet_cli.launching import prefect_ready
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
    try:
        with prefect_ready(), every_few_seconds(events.pass_on_decision):
            os.environ |= request["keys"]
            logging.getLogger("datavet.progress").handlers = [events]
            ending = {"result": getattr(deployed, request["flow"])(**request["parameters"]).model_dump(mode="json")}
    except Exception as error:
        ending = {"error": error_message(cause_of(error))}
    write_json(run.folder / "ending.json", ending)


if __name__ == "__main__":
    main(PageRun(Path(sys.argv[1])), json.load(sys.stdin))
