"""The answering tools' coverage, the benchmark flow's overhead, and the context map's memory. No real model is used.

    uv run python benchmarks/answering.py coverage QA_DIR | throughput | context

`coverage` replays `tool_scripts.yaml`. It shows that the tools reach each gold answer, and says nothing of accuracy.
"""

import json
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import yaml
from speed import DATAVET, run, table

from tests.support.scripted import ScriptedModel, call

SCRIPTS = Path(__file__).resolve().with_name("tool_scripts.yaml")


def step_of(request: dict) -> int:
    return sum(message["role"] == "assistant" for message in request["messages"])


def bench(dataset: Path, out: str, *more: object) -> list[object]:
    return [DATAVET, "bench", "run", dataset, "--model", "scripted", "--out", out, *more]


def write_task(name: str, question: str) -> Path:
    (context := Path("input", name, "context")).mkdir(parents=True)
    (context.parent / "task.json").write_text(json.dumps({"task_id": name, "question": question}))
    return context


def coverage(model: ScriptedModel, folder: Path) -> None:
    scripts = {
        json.loads((folder / "input" / name / "task.json").read_bytes())["question"]: steps
        for name, steps in yaml.safe_load(SCRIPTS.read_text())["tasks"].items()
    }

    def reply(request: dict) -> dict:
        steps = scripts[request["messages"][1]["content"].rpartition("# Question\n")[2]]
        steps = [steps] if isinstance(steps, str) else steps
        step = steps[min(step_of(request), len(steps) - 1)]
        [(name, arguments)] = ({"answer": {"sql": step}} if isinstance(step, str) else step).items()
        return call(name, **arguments)

    model.otherwise = reply
    subprocess.run(bench(folder, "run", "--workers", "2"), check=True)
    for scored in json.loads(Path("run/scores.json").read_bytes())["tasks"]:
        steps = json.loads(Path("run", scored["task_id"], "trace.json").read_bytes())["steps"]
        refusals = [step["observation"]["error"] for step in steps if not step["ok"]]
        if scored["score"] < 1 or refusals:
            print(scored["task_id"], scored["explanation"], *refusals[:1])


def throughput(model: ScriptedModel, tasks: int = 200, calls: int = 5, workers: int = 8) -> None:
    for number in range(tasks):
        (write_task(f"task_{number}", "What is the total?") / "sales.csv").write_text(f"id,amount\n1,{number}\n2,5\n")

    def reply(request: dict) -> dict:
        time.sleep(1)
        step = step_of(request)
        return call("query" if step < calls - 1 else "answer", sql=f"SELECT sum(amount) + {step} FROM sales")

    model.otherwise = reply
    run(bench(Path("input"), "warm", "--limit", 1))
    cost, ideal = run(bench(Path("input"), "run", "--workers", workers)), tasks * calls / workers
    answered = json.loads(Path("run/summary.json").read_bytes())["succeeded_task_count"]
    print(f"{answered} of {tasks} tasks: {cost}; ideal {ideal:g} s; ratio {cost.seconds / ideal:.2f}, goal 1.5")


def context(model: ScriptedModel) -> None:
    folder = write_task("task_1", "How many rows are there?")
    table(1_000_000).rename(folder / "customers.csv")
    with (folder / "orders.json").open("w") as file:
        file.write('{"table": "orders", "records": [{"id": 0}')
        for at in range(1, 1_500_000):
            record = {
                "id": at,
                "customer": f"C{at % 10**6:09}",
                "amount": at % 997 / 4,
                "note": f"order {at % 5000} by post",
            }
            file.write(",\n" + json.dumps(record))
        file.write("]}")
    with closing(sqlite3.connect(folder / "visits.db")) as db, db:
        db.execute("CREATE TABLE visits (id INTEGER PRIMARY KEY, order_id INTEGER, page TEXT)")
        db.executemany(
            "INSERT INTO visits VALUES (?, ?, ?)",
            ((at, at // 2, f"/shop/products/page/{at % 9000}") for at in range(3_000_000)),
        )
    model.otherwise = call("answer", sql="SELECT count(*) FROM customers")
    print(f"Context of {sum(file.stat().st_size for file in folder.iterdir()) / 1e6:.0f} MB")
    for attempt in ("first", "second"):
        print(f"{attempt} run, 4 repeats at once:", run(bench(Path("input"), attempt, "--repeats", 4)))
    print("Catalogs built:", len(list(Path("home/files").glob("*.duckdb"))))


if __name__ == "__main__":
    part = {function.__name__: function for function in (coverage, throughput, context)}[sys.argv[1]]
    folders = [Path(argument).resolve() for argument in sys.argv[2:]]
    with tempfile.TemporaryDirectory() as scratch, ScriptedModel() as server:
        os.chdir(scratch)
        os.environ |= {"DATAVET_HOME": str(Path(scratch, "home")), "OPENAI_BASE_URL": server.url}
        try:
            part(server, *folders)
        finally:
            subprocess.run([DATAVET, "stop"], capture_output=True, check=False)
