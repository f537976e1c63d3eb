"""The calls and input tokens with which scripted moves finish a table, through the real client and a loopback server.

It measures the plumbing, and says nothing of any model's accuracy. Tokens are SmolLM2's, whose tokenizer it downloads.

uv run --group benchmarks python benchmarks/agent_calls.py FOLDER [FILE...]
"""

import json
import os
import re
import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import duckdb
import yaml
from tokenizers import Tokenizer

import datavet

MOVES = Path(__file__).with_name("agent_moves.yaml")


def with_numbers(node: Any, briefing: str) -> Any:
    """Return a move's arguments, with the numbers that the first message gives its findings and steps."""
    if isinstance(node, list):
        return [with_numbers(item, briefing) for item in node]
    if not isinstance(node, dict):
        return node
    if "step" in node:
        op, column = node["step"].split(":", 1)
        return int(re.findall(rf'step (\d+) {op} "{re.escape(column)}"', briefing)[0])
    if "finding" in node:
        kind, column = node["finding"].split(":", 1)
        [number] = re.findall(rf'#(\d+) {kind} \(\w+, guess\) in "{re.escape(column)}"', briefing)
        return {"id": int(number)} | {name: value for name, value in node.items() if name != "finding"}
    return {name: with_numbers(value, briefing) for name, value in node.items()}


def text_of(request: dict[str, Any]) -> str:
    """Return all that a model reads of a request: its messages, their calls, and the tools' schemas."""
    parts = [part for message in request["messages"] for part in (message["content"], message.get("tool_calls"))]
    parts.append(request["tools"])
    return "\n".join(part if isinstance(part, str) else json.dumps(part, ensure_ascii=False) for part in parts if part)


def misses(result: Any, expected: dict[str, Any]) -> list[str]:
    states = {(f"{finding.kind}:{finding.column}", finding.state) for finding in result.findings}
    clean = duckdb.from_df(result.clean)
    return [
        *(f"{key} is not {state}" for key, state in expected["states"].items() if (key, state) not in states),
        *(condition for condition in expected["clean"] if clean.aggregate(condition).fetchall() != [(True,)]),
    ]


def main(folder: Path, files: list[str]) -> int:
    # One of the benchmarks' dependencies installs a package named tests.
    sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
    from support.scripted import ScriptedModel, call

    def reply(tool: str, arguments: dict[str, Any], request: dict[str, Any]) -> Any:
        return call(tool, **with_numbers(arguments, request["messages"][1]["content"]))

    tokenizer = Tokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct").compile()
    cases = [case for case in yaml.safe_load(MOVES.read_text("utf-8")) if not files or case["file"] in files]
    calls, totals, failed = [], [], False
    with tempfile.TemporaryDirectory() as scratch, ScriptedModel() as model:
        os.chdir(scratch)
        os.environ |= {"DATAVET_HOME": scratch, "OPENAI_BASE_URL": model.url}
        for case in cases:
            model.requests.clear()
            model.script[:] = [partial(reply, *item) for move in case["moves"] for item in move.items()]
            missed = misses(datavet.vet(folder / case["file"], target=case["target"], model="scripted"), case["expect"])
            tokens = [len(tokenizer.encode(text_of(request)).ids) for request in model.requests]
            calls.append(len(tokens))
            totals.append(sum(tokens))
            failed |= bool(missed)
            outcome = f"MISSED: {'; '.join(missed)}" if missed else case["shows"]
            print(f"{case['file']}: {len(tokens)} calls, {sum(tokens):,} tokens, the first {tokens[0]:,} ({outcome})")
    print(f"Median: {median(calls):g} calls and {median(totals):,.0f} input tokens")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), sys.argv[2:]))
