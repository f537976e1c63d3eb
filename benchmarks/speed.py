"""Time whole processes against skrub's report and a trivial Prefect flow. Linux or macOS.

    uv run --group benchmarks python benchmarks/speed.py [PART...]

The parts are start, small, profile, flow, profile_scaling, flow_scaling and huge. With none named, all run.
Times are medians; memory is the process's peak resident size.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median

DATAVET = str(Path(sys.executable).with_name("datavet"))
SKRUB = "import sys, pandas, skrub; skrub.TableReport(pandas.read_csv(sys.argv[1]), verbose=0).html()"
TRIVIAL_FLOW = (
    "from prefect import flow, task; step = task(lambda: 1, name='step'); flow(lambda: step(), name='trivial')()"
)
COLUMNS = {
    "amount": "round(exp(3 + 2 * {u} + {v}), 2)",
    "plan": "['basic', 'plus', 'premium', 'Basic', 'trial'][1 + floor(5 * {u} * {v})::INT]",
    "age": "if({u} < 0.02, 999, 18 + floor(62 * {v}))::INT",
    "score": "round(100 * ({u} + {v}), 4)",
    "city": "'City ' || floor(800 * {u} * {v})::INT",
    "joined": "strftime(DATE '2018-01-01' + floor(2000 * {u})::INT, '%d/%m/%Y')",
    "income": "if({u} < 0.1, NULL, round(20000 + 90000 * {v}))::INT",
    "active": "{u} < 0.7",
    "weight": "round(40 + 60 * {u}, 1) || ' kg'",
    "visits": "floor(-3 * ln(1 - {u}))::INT",
    "region": "['north', 'south', 'east', 'west', 'unknown'][1 + floor(4.2 * {u})::INT]",
    "seen": "TIMESTAMP '2024-01-01' + to_seconds(floor(3e7 * {u}))",
    "ratio": "round({u} * {v}, 6)",
    "price": "'$' || format('{{:,.2f}}', 5 + floor(3000 * {u}) * 0.99)",
    "channel": "['web', 'shop', 'phone'][1 + floor(3 * {u})::INT]",
    "balance": "round(5000 * ({u} - {v}), 2)",
    "rating": "1 + floor(5 * {u})::INT",
    "product": "'P' || floor(40 * {u})::INT",
}


def write_table(path: Path, rows: int, columns: int) -> None:
    import duckdb

    def uniform(seed: int) -> str:
        return f"(hash(i * 1000003 + {seed}) % 1000000 / 1e6)"

    kinds = list(COLUMNS.items())
    chosen = [(at, *kinds[at % len(kinds)]) for at in range(columns - 2)]
    values = [f"{sql.format(u=uniform(2 * at), v=uniform(2 * at + 1))} AS {name}_{at}" for at, name, sql in chosen]
    target = f"({uniform(0)} + {uniform(6)} + 2 * {uniform(99_999)} > 2)::INT AS target"
    duckdb.sql(
        f"COPY (SELECT printf('C%09d', i) AS id, {', '.join(values)}, {target} FROM range({rows}) t(i)) TO '{path}'"
    )


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


def measure(*command: object, times: int = 3) -> Cost:
    costs = []
    for _ in range(times):
        start = time.perf_counter()
        with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
            errors = process.stderr.read()
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"{command} failed:\n{errors.decode()}")
        costs.append(Cost(time.perf_counter() - start, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)))
    return Cost(median(each.seconds for each in costs), max(each.megabytes for each in costs))


def table(rows: int, columns: int = 20) -> Path:
    path = Path(f"{rows}x{columns}.csv")
    if not path.exists():
        # In a process of its own, because a child's peak memory starts from its parent's.
        measure(sys.executable, __file__, "--write", path, rows, columns, times=1)
    return path


def readiness(path: Path, *more: str, times: int = 3) -> Cost:
    return measure(DATAVET, "readiness", path, "--target", "target", *more, times=times)


def compare(what: str, ours: Cost, other: str, theirs: Cost, goal: float) -> None:
    ratio = ours.seconds / theirs.seconds
    print(
        f"{what}: {ours}; {other}: {theirs}; ratio {ratio:.2f}, goal {goal} ({'met' if ratio <= goal else 'missed'})",
        flush=True,
    )


def start() -> None:
    imports = measure(sys.executable, "-c", "import typer, rich", times=21)
    compare("--help", measure(DATAVET, "--help", times=21), "importing typer and rich", imports, 2)


def small() -> None:
    from datavet_cli.server.local import NO_TELEMETRY, recorded_server

    settings = {"PREFECT_API_URL": f"{recorded_server().url}/api", **NO_TELEMETRY}
    trivial = measure(
        "env", *(f"{name}={value}" for name, value in settings.items()), sys.executable, "-c", TRIVIAL_FLOW
    )
    compare("Readiness, 7,000 x 20", readiness(table(7_000), "--fresh"), "trivial flow", trivial, 4)
    compare("Readiness, 7,000 x 20, cached", readiness(table(7_000)), "trivial flow", trivial, 2)


def profile() -> None:
    skrub = measure(sys.executable, "-c", SKRUB, table(10**6))
    compare("Profile, 1,000,000 x 20", measure(DATAVET, "profile", table(10**6)), "skrub", skrub, 0.5)


def flow() -> None:
    skrub = measure(sys.executable, "-c", SKRUB, table(10**6), times=1)
    compare("Readiness, 1,000,000 x 20", readiness(table(10**6), "--fresh", times=1), "skrub", skrub, 5)


TENFOLD = (((10**5, 20), (10**6, 20)), ((5_000, 100), (5_000, 1_000)))


def tenfold(what: str, cost: Callable[[Path], Cost]) -> None:
    for less, more in TENFOLD:
        before, after = ("{:,} x {:,}".format(*shape) for shape in (less, more))
        compare(f"{what}, {after}", cost(table(*more)), before, cost(table(*less)), 12)


def profile_scaling() -> None:
    tenfold("Profile", lambda path: measure(DATAVET, "profile", path, times=1))


def flow_scaling() -> None:
    tenfold("Readiness", lambda path: readiness(path, "--fresh", times=1))


def huge() -> None:
    tenth = readiness(table(10**6), "--fresh", times=1)
    compare("Readiness, 10,000,000 x 20", readiness(table(10**7), "--fresh", times=1), "a tenth of the rows", tenth, 12)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--write"]:
        write_table(Path(sys.argv[2]), int(sys.argv[3]), int(sys.argv[4]))
        sys.exit()
    parts = {each.__name__: each for each in (start, small, profile, flow, profile_scaling, flow_scaling, huge)}
    chosen = [parts[name] for name in sys.argv[1:] or parts]
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ |= {"DATAVET_HOME": str(Path(scratch, "home")), "DATAVET_MODEL": "rules"}
        try:
            readiness(table(200), times=1)
            for part in chosen:
                part()
        finally:
            subprocess.run([DATAVET, "stop"], capture_output=True, check=False)
