"""The size of each readiness agent's first request, tools included, by SmolLM2's tokenizer, which it downloads.

uv run --group benchmarks python benchmarks/prompts.py
"""

import json
import os
import sys
import tempfile
from pathlib import Path

from speed import table
from tokenizers import Tokenizer

from datavet.agents.llm.costs import Meter
from datavet.agents.runner import Supervision
from datavet.readiness.agents.evaluator import evaluate
from datavet.readiness.agents.team import load_team
from datavet.readiness.agents.transformer import transform

if __name__ == "__main__":
    # One of the benchmarks' dependencies installs a package named tests.
    sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
    from support.scripted import ScriptedModel, call
    from support.tables import Run

    tokenizer = Tokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct").compile()
    with tempfile.TemporaryDirectory() as scratch, ScriptedModel() as model:
        os.chdir(scratch)
        os.environ |= {"DATAVET_HOME": scratch, "OPENAI_BASE_URL": model.url}
        team = load_team("scripted", Meter())
        for columns in (8, 200):
            run = Run(table(5_500, columns).resolve(), "target")
            model.requests.clear()
            model.will(call("submit_evaluation", summary="."), call("accept_suggestions"), call("finish", summary="."))
            evaluate(run.table, run.split, run.evaluation, None, team.evaluator, Supervision(Meter()))
            transform(run.split, run.evaluation, None, team.transformer, Supervision(Meter()))
            for name, request in zip(("evaluator", "transformer"), model.requests, strict=False):
                text = "\n".join(
                    [*(message["content"] for message in request["messages"]), json.dumps(request["tools"])]
                )
                print(f"5,500 x {columns}, {name}: {len(tokenizer.encode(text).ids):,} tokens")
