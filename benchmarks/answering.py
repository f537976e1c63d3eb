"""The answering tools' coverage, the first request's size, and the time and memory of mapping. No real model is used.

    uv run python benchmarks/answering.py coverage QA_DIR | like_files | throughput | context | repairs
    TEST_POSTGRES_URL=$(.ci/postgres FOLDER) uv run python benchmarks/answering.py in_place

`coverage` replays `tool_scripts.yaml`. It shows that the tools reach each gold answer, and says nothing of accuracy.
A request's size is that of its messages and its tools, as JSON.
"""

import json
import os
import random
import re
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import date, timedelta
from pathlib import Path

import duckdb
import yaml
from speed import DATAVET, run, table

import datavet
from datavet.answering.context.build import map_sources
from datavet.answering.context.opening import open_catalog, open_sources
from datavet.answering.context.repairs.raw_schema import with_repairs
from datavet.answering.syntax_trees import common_tables, walk

# One of the benchmarks' dependencies installs a package named tests.
sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.scripted import ScriptedModel, call

SCRIPTS = Path(__file__).resolve().with_name("tool_scripts.yaml")
VISIT_ROWS = 2_000_000
AGE, TENTHS = "(20 + i % 53)", "(120 + i % 101)"
VISITS = f"""SELECT i AS id, i % 5000 AS customer, CASE WHEN i % 10 = 0 THEN 999 ELSE {AGE} END AS age,
    CASE WHEN i % 25 = 0 THEN 100 * {TENTHS} || ' g' ELSE ({TENTHS} / 10.0)::DECIMAL(3, 1) || ' kg' END AS weight
    FROM generate_series(1, {VISIT_ROWS}) AS t(i)"""
"""With 999 for an unknown age, and weights in both kg and g. DuckDB and PostgreSQL both run it."""


def step_of(request: dict) -> int:
    return sum(message["role"] == "assistant" for message in request["messages"])


def bench(dataset: Path, out: str, *more: object) -> list[object]:
    return [DATAVET, "bench", "run", dataset, "--model", "scripted", "--out", out, *more]


def write_task(name: str, question: str) -> Path:
    (context := Path("input", name, "context")).mkdir(parents=True)
    (context.parent / "task.json").write_text(json.dumps({"task_id": name, "question": question}))
    return context


def size_of(request: dict) -> int:
    return len(json.dumps([request["messages"], request["tools"]], ensure_ascii=False))


def unnamed_tables(steps: list[dict], briefing: str) -> list[str]:
    """Return the input tables that the steps query and the first message does not name."""
    arguments = [given for step in steps for given in step.values()]
    used, made = set(), {given.get("name") for given in arguments}
    for given in arguments:
        used |= set(re.findall(r'tables\["(\w+)"\]', given.get("code", "")))
        if "sql" in given:
            with duckdb.connect() as db:
                tree = json.loads(db.execute("SELECT json_serialize_sql(?::VARCHAR)", [given["sql"]]).fetchall()[0][0])
            used |= {node["table_name"] for node in walk(tree) if node.get("type") == "BASE_TABLE"}
            made |= {entry["key"] for entry in common_tables(tree)}
    named = " ".join(re.findall(r'(?m)^Table (?:"[^"]+"|\S+)|also a table: .*', briefing))
    return sorted(name for name in used - made if not re.search(rf'[ "]{re.escape(name)}(?:[ ",]|$)', named))


def statements_in(message: str, patterns: dict) -> list[dict]:
    """Return what a model would record of a passage."""
    given = {label: json.loads(value) for label, __, value in (line.partition(": ") for line in message.split("\n"))}
    columns, statements = given["Columns"], []
    for record in re.finditer(patterns["element_set" if "epoch" in columns else "record"], given["Passage"]):
        values = record.groupdict()
        for name in columns.keys() - values.keys():
            forms = (re.search(form.format(meaning=columns[name]), record[0]) for form in patterns["column"])
            if found := next(filter(None, forms), None):
                values[name] = found[1]
        statements.append({"quote": record[0], "values": values})
    return statements


def coverage(model: ScriptedModel, folder: Path) -> None:
    content, scripts, first_requests = yaml.safe_load(SCRIPTS.read_text()), {}, {}
    for task in folder.glob("input/*/task.json"):
        steps = content["tasks"][task.parent.name]
        steps = [steps] if isinstance(steps, str) else steps
        calls = [{"answer": {"sql": step}} if isinstance(step, str) else step for step in steps]
        scripts[json.loads(task.read_bytes())["question"]] = (task.parent.name, calls)

    def reply(request: dict) -> dict:
        message = request["messages"][1]["content"]
        if any(tool["function"]["name"] == "record_statements" for tool in request["tools"]):
            return call("record_statements", statements=statements_in(message, content["patterns"]))
        task_id, steps = scripts[message.rpartition("# Question\n")[2]]
        first_requests.setdefault(task_id, (size_of(request), unnamed_tables(steps, message)))
        [(name, arguments)] = steps[min(step_of(request), len(steps) - 1)].items()
        return call(name, **arguments)

    model.otherwise = reply
    subprocess.run(bench(folder, "run", "--workers", "2"), check=True)
    if (folder / "configs").is_dir():
        strictly = ["--gold", folder / "output", "--scorer", "table", "--configs", folder / "configs"]
        subprocess.run([DATAVET, "bench", "score", "run", *strictly], check=True, capture_output=True)
    scores = json.loads(Path("run/scores.json").read_bytes())["tasks"]
    for scored in scores:
        steps = json.loads(Path("run", scored["task_id"], "trace.json").read_bytes())["steps"]
        refusals = [step["observation"]["error"] for step in steps if not step["ok"]]
        if scored["score"] < 1 or refusals:
            print(scored["task_id"], scored["explanation"], *refusals[:1])
    print(f"Gold reached in {sum(scored['score'] == 1 for scored in scores)} of {len(scripts)} tasks")
    sizes = sorted((size, task_id) for task_id, (size, __) in first_requests.items())
    print(f"First request: median {sizes[len(sizes) // 2][0]:,} characters, largest {sizes[-1][0]:,} ({sizes[-1][1]})")
    print("Tables that it does not name:", {task: names for task, (__, names) in first_requests.items() if names})


def write_like_files(count: int) -> Path:
    """Return a folder of daily sales, with 40 rows in each file."""
    (folder := Path(f"like_{count}", "sales")).mkdir(parents=True)
    draw = random.Random(count)
    for number in range(count):
        day = date(2020, 1, 1) + timedelta(number)
        rows = (
            f"{40 * number + at},{day:%d/%m/%Y},{draw.choice(['Ely', 'Rye', 'Wem'])},{draw.randint(1, 9)},"
            f"{draw.uniform(1, 900):.2f}\n"
            for at in range(40)
        )
        (folder / f"sales_{day}.csv").write_text("order_id,day,shop,units,amount\n" + "".join(rows))
    return folder


def like_files(model: ScriptedModel) -> None:
    step = {"answer": {"sql": 'SELECT (SELECT sum(amount) FROM "sales_2020-03-14") / sum(amount) FROM sales'}}
    model.otherwise = call("answer", **step["answer"])
    question = "What share of all takings came on 2020-03-14?"
    run([DATAVET, "ask", question, write_like_files(120), "--model", "scripted"])
    request = model.requests[0]
    unnamed = unnamed_tables([step], request["messages"][1]["content"])
    print(f"120 files: a first request of {size_of(request):,} characters. Tables that it does not name: {unnamed}")
    open_catalog(open_sources([write_like_files(10)]))
    costs = []
    for count in (200, 2_000):
        folder = write_like_files(count)
        started = time.perf_counter(), time.process_time()
        [family] = open_catalog(open_sources([folder])).tables
        costs.append((time.perf_counter() - started[0], time.process_time() - started[1]))
        print(f"{len(family.members):,} files, {family.rows:,} rows: {costs[-1][0]:.1f} s, {costs[-1][1]:.1f} s of CPU")
    print(f"Ratio: {costs[1][0] / costs[0][0]:.1f}, and {costs[1][1] / costs[0][1]:.1f} by CPU; goal 12")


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


@contextmanager
def timed(what: str) -> Iterator[None]:
    started = time.perf_counter(), time.process_time()
    yield
    print(f"{what}: {time.perf_counter() - started[0]:.1f} s, {time.process_time() - started[1]:.1f} s of own CPU")


def repairs(model: ScriptedModel) -> None:
    duckdb.execute(f"COPY ({VISITS}) TO 'visits.csv'")
    sources = open_sources(["visits.csv"])
    with timed(f"Reading {VISIT_ROWS:,} rows"):
        unrepaired = map_sources(sources)
    with timed("Finding and making their repairs"):
        [visits] = with_repairs(unrepaired, sources).tables
    print("Repairs:", [repair.key for repair in visits.repairs if repair.taken])
    print_means(model, "visits.csv")


def print_means(model: ScriptedModel, source: str) -> datavet.Answer:
    model.will(call("answer", sql="SELECT avg(age) AS age, avg(weight) AS weight FROM visits"))
    with timed("A whole question, with the figure without each repair"):
        answer = datavet.ask("What are the mean age and weight?", source, model="scripted")
    true = duckdb.execute(
        f"SELECT avg({AGE}) FILTER (i % 10 > 0), avg({TENTHS} / 10) FROM generate_series(1, {VISIT_ROWS}) AS t(i)"
    )
    print("Means:", answer.table.values.tolist(), "True:", true.fetchall())
    return answer


def in_place(model: ScriptedModel) -> None:
    from support.postgres import SERVER, execute, new_database

    address = new_database(f"CREATE TABLE visits AS {VISITS}; ANALYZE visits")
    try:
        with timed(f"Opening {VISIT_ROWS:,} rows on a server"):
            context = open_catalog(open_sources([address]))
        [(stored,)] = execute(address, "SELECT pg_table_size('visits')")
        print(
            f"The table has {stored / 1e6:.0f} MB, and the catalog {context.catalog.path.stat().st_size / 1e6:.1f} MB"
        )
        first = print_means(model, address)
        model.will(call("answer", sql="SELECT count(*) FROM visits JOIN result_1 ON visits.age > result_1.age"))
        with timed("A follow-up that joins that result to the table"):
            print("Older than the mean:", first.ask("How many are older?").table.values.tolist())
    finally:
        execute(SERVER, f"DROP DATABASE {address.rpartition('/')[2]}")


if __name__ == "__main__":
    part = {function.__name__: function for function in (coverage, like_files, throughput, context, repairs, in_place)}[
        sys.argv[1]
    ]
    folders = [Path(argument).resolve() for argument in sys.argv[2:]]
    with tempfile.TemporaryDirectory() as scratch, ScriptedModel() as server:
        os.chdir(scratch)
        os.environ |= {"DATAVET_HOME": str(Path(scratch, "home")), "OPENAI_BASE_URL": server.url}
        try:
            part(server, *folders)
        finally:
            subprocess.run([DATAVET, "stop"], capture_output=True, check=False)
