"""The model calls and input tokens of a whole study, with scripted replies. It measures the plumbing, and no model.

uv run --group benchmarks python benchmarks/study_calls.py

Tokens are those of each request's messages and tool schemas, by SmolLM2's tokenizer, which it downloads.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tokenizers import Tokenizer

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT / "tests"))

from support.scripted import ScriptedModel, call  # noqa: E402

MOST_CALLS, MOST_TOKENS = 10, 18_000
QUESTION = "Do penguins with longer flippers weigh more, and is that so in every species?"
FLIPPERS = {"outcome": "Body Mass (g)", "exposure": "Flipper Length (mm)"}
HYPOTHESES = [
    {**FLIPPERS, "adjust_for": ["Species", "Sex"], "direction": "positive", "primary": True},
    {**FLIPPERS, "by": "Species"},
]
SQL = 'SELECT Sex, count(*) AS n, corr("Body Mass (g)", "Flipper Length (mm)") AS r FROM data GROUP BY ALL ORDER BY n'
ANALYSIS = {"agent": "code_agent", "task": "Check whether mass follows flipper length within each sex."}
CHART = {"agent": "visualization_agent", "task": "Draw the distribution of mass, which no standard chart shows."}
REPORT = {"agent": "report_agent", "task": "Write the answer and the discussion."}
ACCEPTED = call("submit_review", accepted=True)

PROPOSING = [call("propose", hypotheses=HYPOTHESES)]
ANALYSING = [
    call("query", sql=SQL),
    call(
        "submit_work",
        summary="In the exploration rows, the correlation was computed within each sex {{by_sex}}.",
        results=[{"id": "by_sex", "title": "Correlation within each sex", "sql": SQL}],
    ),
    ACCEPTED,
]
DRAWING = [
    call(
        "execute_python",
        code="import matplotlib.pyplot as plt\ntables['data']['Body Mass (g)'].hist()\nplt.savefig('mass.png')",
    ),
    call("submit_work", summary="Mass is drawn.", figures=[{"path": "mass.png", "caption": "Body mass."}]),
    ACCEPTED,
]
WRITING = [
    call(
        "submit_report",
        answer="Penguins with longer flippers weigh more than others of the same species and sex {{H1}}. "
        "Whether the slope is the same in every species was tested too {{H2}}.",
        discussion="Flipper length and mass both reflect a bird's overall size, so neither need be the origin of the "
        "other. An exploratory analysis looked within each sex {{by_sex}}.\n"
        "The birds were measured while nesting, on a few islands. Other seasons and colonies remain to be studied.",
    ),
    ACCEPTED,
    call("submit_report", edits=[{"old": "was tested too", "new": "was also tested"}]),
    ACCEPTED,
]
STUDIES = {
    "An analysis, the report and an edit": [
        *PROPOSING,
        call("assign", **ANALYSIS, then=[REPORT]),
        *ANALYSING,
        *WRITING,
    ],
    "The same, assigned one task at a time": [
        *(*PROPOSING, call("assign", **ANALYSIS), *ANALYSING),
        *(call("assign", **REPORT), *WRITING),
    ],
    "With a further chart": [
        *(*PROPOSING, call("assign", **ANALYSIS, then=[CHART, REPORT])),
        *(*ANALYSING, *DRAWING, *WRITING),
    ],
}


def datavet(*arguments: object) -> None:
    command = [Path(sys.executable).with_name("datavet"), *map(str, arguments)]
    ended = subprocess.run(command, capture_output=True, text=True, check=False)
    if ended.returncode:
        raise SystemExit(ended.stderr)


def requests_of(script: list[dict], model: ScriptedModel, out: Path) -> list[dict]:
    """Return the requests of a study in which every reply was taken as it was."""
    model.script, model.requests = list(script), []
    os.environ["DATAVET_LEDGERS"] = str(out.with_suffix(".ledgers"))
    options = ("--question", QUESTION, "--approve-all", "--fresh", "--model", "scripted", "--out", out)
    datavet("research", ROOT / "data/samples/penguins.csv", *options)
    report = (out / "report.md").read_text(encoding="utf-8")
    if model.script or "was also tested" not in report or "unverified" in report or "Unfinished" in report:
        raise SystemExit(f"The study did not follow its script:\n{report}")
    return model.requests


if __name__ == "__main__":
    tokenizer = Tokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct").compile()

    def tokens(request: dict) -> int:
        parts = (
            (message.get("content") or "") + "".join(map(json.dumps, message.get("tool_calls", ())))
            for message in request["messages"]
        )
        return len(tokenizer.encode("\n".join([*parts, json.dumps(request["tools"])])).ids)

    print(f"The target is {MOST_CALLS} calls and {MOST_TOKENS:,} input tokens.")
    with tempfile.TemporaryDirectory() as scratch, ScriptedModel() as server:
        os.chdir(scratch)
        os.environ |= {"DATAVET_HOME": scratch, "OPENAI_BASE_URL": server.url}
        try:
            for number, (name, replies) in enumerate(STUDIES.items()):
                sizes = [tokens(request) for request in requests_of(replies, server, Path(scratch, f"study{number}"))]
                print(f"{name}: {len(sizes)} calls, {sum(sizes):,} tokens {sizes}")
        finally:
            datavet("stop")
