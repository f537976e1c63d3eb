"""What the page stores of a visitor, made without the page."""

import io
import json
import subprocess
import sys
from contextlib import contextmanager

from datavet.approval import Question
from datavet.storage.files import write_json
from datavet_cli.app.stored.runs import PageRun
from datavet_cli.app.stored.uploads import save_upload

DAYS = b"day,n\n01/02/2024,1\n03/04/2024,2\n"


def named(name, content):
    file = io.BytesIO(content)
    file.name = name
    return file


@contextmanager
def waiting_study(visitor):
    """Yield a run that asks which of three hypotheses to test. Its process only waits."""
    upload, run = save_upload(visitor / "research", [named("days.csv", DAYS)]), PageRun(visitor / "research/run-00001")
    run.folder.mkdir()
    actions = dict.fromkeys(["approve", "regenerate", "reject"], "")
    question = Question(flow="research", subject="", text="Which?", choices=("Rain", "Wind", "Sun"), actions=actions)
    event = dict.fromkeys(["cached", "detail", "usage", "warning"]) | {"text": "", "question": question.model_dump()}
    (run.folder / "events.jsonl").write_text(json.dumps(event) + "\n")
    with subprocess.Popen([sys.executable, "-c", "input()", run.folder], stdin=subprocess.PIPE) as process:
        (run.folder / "pid").write_text(str(process.pid))
        write_json(run.folder / "parameters.json", {"file": str(upload.file), "number": 1})
        try:
            yield run
        finally:
            process.kill()
