"""`apply` on a folder of parts, on this machine and on two Dask workers. Linux only.

    uv run --extra dask python benchmarks/parts.py [--rows 20000000] [--parts 40] [--format parquet|csv]

It exits 1 unless both give the same rows and the same verdict, find the planted faults, and keep each process under
1.5 GB. The faults are one negative amount, and an id in the last part that repeats one of the first. The cluster, the
Prefect server and the caches are the benchmark's own.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import duckdb
import psutil
from speed import COLUMNS, DATAVET

DASK = str(Path(sys.executable).with_name("dask"))
MOST_MEGABYTES = 1_500
NAMES = ("amount", "plan", "age", "score", "city", "joined", "income", "weight")
CHOICES = "rules: [amount >= 0, {unique: [id]}]"
FIRST_ROWS = 20_000


def write_rows(path: Path, start: int, stop: int, negative: int = -1, repeated: int = -1) -> None:
    def uniform(seed: int) -> str:
        return f"(hash(i * 1000003 + {seed}) % 1000000 / 1e6)"

    values = {name: COLUMNS[name].format(u=uniform(2 * at), v=uniform(2 * at + 1)) for at, name in enumerate(NAMES)}
    values["amount"] = f"if(i = {negative}, -1, {values['amount']})"
    values["id"] = f"printf('C%09d', if(i = {repeated}, {FIRST_ROWS}, i))"
    values["target"] = f"({uniform(0)} + {uniform(6)} + 2 * {uniform(99_999)} > 2)::INT"
    columns = ", ".join(f"{sql} AS {name}" for name, sql in values.items())
    duckdb.sql(f"COPY (SELECT {columns} FROM range({start}, {stop}) t(i)) TO '{path}'")


def peak_megabytes(process: psutil.Process) -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text() + "VmHWM: 0")[0]) / 1e3


def applied(name: str, others: dict[str, psutil.Process], *options: str) -> tuple[dict[str, object], float]:
    """Return the verdict and the highest peak of any process, after printing the time and each peak."""
    private = {"DATAVET_CACHE": f"{Path.cwd()}/cache-{name}", "DATAVET_HISTORY": f"{Path.cwd()}/history-{name}"}
    command = [DATAVET, "apply", "run", "later", "--out", f"{name}.parquet", "--json", *options]
    started, peaks = time.perf_counter(), dict[str, float]()
    with Path(f"{name}.json").open("w") as out, Path(f"{name}.log").open("w") as log:
        process = psutil.Popen(command, stdout=out, stderr=log, env=os.environ | private)
        while process.poll() is None:
            with suppress(psutil.Error, OSError):
                children = (("its child", child) for child in process.children())
                for role, watched in [("command", process), *children, *others.items()]:
                    peaks[role] = max(peaks.get(role, 0), peak_megabytes(watched))
            time.sleep(0.1)
    if not (text := Path(f"{name}.json").read_text()):
        sys.exit(Path(f"{name}.log").read_text())
    memory = ", ".join(f"{role} {peak:,.0f} MB" for role, peak in peaks.items())
    print(f"{name}: {time.perf_counter() - started:.0f} s, exit {process.returncode}; {memory}", flush=True)
    return {key: value for key, value in json.loads(text).items() if key != "out"}, max(peaks.values())


@contextmanager
def cluster() -> Iterator[tuple[str, dict[str, psutil.Process]]]:
    """Yield the address of a scheduler on loopback, and its processes, which include two workers of one thread."""
    shared = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    shared += ["--scheduler-file", "scheduler.json"]
    worker = ["worker", "--no-nanny", "--nthreads", "1"]
    commands = {"scheduler": ["scheduler", "--port", "0"], "worker 1": worker, "worker 2": worker}
    with ExitStack() as held:
        processes = {}
        for role, command in commands.items():
            log = held.enter_context(Path(f"{role}.log").open("w"))
            processes[role] = held.enter_context(psutil.Popen([DASK, *command, *shared], stdout=log, stderr=log))
            held.callback(processes[role].kill)
            while not re.search("Scheduler at|Registered to", Path(log.name).read_text()):
                if processes[role].poll() is not None:
                    sys.exit(Path(log.name).read_text())
                time.sleep(0.2)
        while not Path("scheduler.json").exists():
            time.sleep(0.2)
        yield json.loads(Path("scheduler.json").read_text())["address"], processes


def differing_rows(first: str, second: str) -> int:
    """Rows are compared by their position."""
    rows = [f"(SELECT hash(t) AS {name} FROM '{name}.parquet' t)" for name in (first, second)]
    query = f"SELECT count(*) FROM {' POSITIONAL JOIN '.join(rows)} WHERE {first} IS DISTINCT FROM {second}"
    return int(duckdb.sql(query).fetchall()[0][0])


def measure(rows: int, parts: int, suffix: str) -> bool:
    write_rows(Path(f"first.{suffix}"), 0, FIRST_ROWS)
    Path("later").mkdir()
    for at in range(parts):
        start, stop = (FIRST_ROWS + rows * end // parts for end in (at, at + 1))
        faults = FIRST_ROWS + rows // 2, FIRST_ROWS + rows - 1
        write_rows(Path(f"later/part-{at}.{suffix}"), start, stop, *faults)
    Path("choices.yaml").write_text(CHOICES)
    readiness = [DATAVET, "readiness", f"first.{suffix}", "--target", "target", "--choices", "choices.yaml"]
    subprocess.run([*readiness, "--out", "run"], check=True, capture_output=True)
    print(f"{rows:,} rows of {len(NAMES) + 2} columns, in {parts} {suffix} files", flush=True)
    local, local_peak = applied("local", {})
    with cluster() as (address, processes):
        spread, spread_peak = applied("dask", processes, "--dask", address)
        shares = [Path(f"worker {at}.log").read_text().count("Completed()") for at in (1, 2)]
    alarms = {alarm["key"]: alarm["rows"] for alarm in local["alarms"] if alarm["level"] != "note"}
    written, differing = (
        duckdb.sql("SELECT count(*) FROM 'dask.parquet'").fetchall()[0][0],
        differing_rows("local", "dask"),
    )
    print(f"The workers prepared {shares[0]} and {shares[1]} parts.")
    print(f"Rows written: {written:,}, of which {differing} differ. The verdicts are the same: {local == spread}.")
    print(f"Status: {local['status']}, with the alarms {alarms}")
    has_found_the_faults = alarms.get("rule:amount") == 1 and alarms.get("rule:id") == 2
    is_small = max(local_peak, spread_peak) < MOST_MEGABYTES
    return local == spread and written == rows and not differing and has_found_the_faults and is_small


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, default=20_000_000)
    parser.add_argument("--parts", type=int, default=40)
    parser.add_argument("--format", choices=["parquet", "csv"], default="parquet")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="parts-") as folder:
        os.chdir(folder)
        os.environ["DATAVET_HOME"] = f"{folder}/home"
        os.environ.pop("PREFECT_API_URL", None)
        try:
            passed = measure(arguments.rows, arguments.parts, arguments.format)
        finally:
            subprocess.run([DATAVET, "stop"], capture_output=True, check=False)
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
