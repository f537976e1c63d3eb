"""Time whole processes against skrub's report and a trivial Prefect flow. Linux or macOS.

    uv run --group benchmarks python benchmarks/speed.py [PART...]

The parts are start, warm, small, long, stages, wide, labels, classes, prose, postgres and huge. With none named, all
run. `postgres` needs TEST_POSTGRES_URL. Memory is the process's peak resident size, without the Prefect server and the
worker, in which Great Expectations and scikit-learn run.
"""

import os
import random
import re
import string
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from statistics import median

DATAVET = str(Path(sys.executable).with_name("datavet"))
WARM = Path(__file__).resolve().with_name("warm_speed.py")
SKRUB = "import sys, pandas, skrub; skrub.TableReport(pandas.read_csv(sys.argv[1]), verbose=0).html()"
VET = "import sys, datavet; datavet.vet(sys.argv[1], target='target')._repr_html_()"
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
CHOICE = "columns: {region_10: {missing: [unknown, west]}}"
"""It empties a fifth of a column, so that the clean table and the features change."""
Command = list[object]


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


def run(command: Command) -> Cost:
    start = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        errors = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed:\n{errors.decode()}")
    return Cost(time.perf_counter() - start, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3))


def in_turns(*commands: Command, rounds: int = 3) -> list[Cost]:
    """Each command's median time and peak memory. They take turns, so that a machine's slow spell slows them all."""
    return [
        Cost(median(cost.seconds for cost in costs), max(cost.megabytes for cost in costs))
        for costs in zip(*([run(command) for command in commands] for _ in range(rounds)), strict=True)
    ]


def table(rows: int, columns: int = 20) -> Path:
    path = Path(f"{rows}x{columns}.csv")
    if not path.exists():
        # In a process of its own, because a child's peak memory starts from its parent's.
        run([sys.executable, __file__, "--write", path, rows, columns])
    return path


def readiness(path: Path, *more: str) -> Command:
    return [DATAVET, "readiness", path, "--target", "target", *more]


def profile(path: Path | str, *more: str) -> Command:
    return [DATAVET, "profile", path, *more]


def python(*arguments: object) -> Command:
    """A Python process whose flows go to the local server."""
    from datavet.storage.local_server import recorded_server, stored_password
    from datavet_cli.server.local import NO_TELEMETRY

    settings = {"PREFECT_API_URL": f"{recorded_server().url}/api", **NO_TELEMETRY}
    os.environ["PREFECT_API_AUTH_STRING"] = stored_password() or ""
    return ["env", *(f"{name}={value}" for name, value in settings.items()), sys.executable, *arguments]


def compare(what: str, ours: Cost, other: str, theirs: Cost, goal: float) -> None:
    ratio = ours.seconds / theirs.seconds
    verdict = f"ratio {ratio:.2f}, goal {goal} ({'met' if ratio <= goal else 'missed'})"
    print(f"{what}: {ours}; {other}: {theirs}; {verdict}", flush=True)


def start() -> None:
    ours, imports = in_turns([DATAVET, "--help"], [sys.executable, "-c", "import typer, rich"], rounds=21)
    compare("--help", ours, "importing typer and rich", imports, 2)


def warm() -> None:
    subprocess.run([sys.executable, WARM, table(7_000), "target"], check=True)


def small() -> None:
    path = table(7_000)
    first, cached, trivial = in_turns(readiness(path, "--fresh"), readiness(path), python("-c", TRIVIAL_FLOW))
    compare("Readiness, 7,000 x 20", first, "trivial flow", trivial, 3)
    compare("Readiness, 7,000 x 20, cached", cached, "trivial flow", trivial, 2)
    vet, skrub = in_turns(python("-c", VET, path), python("-c", SKRUB, path))
    compare("vet with its report, 7,000 x 20", vet, "skrub", skrub, 1)


def long() -> None:
    path = table(10**6)
    Path("choices.yaml").write_text(CHOICE, encoding="utf-8")
    skrub, profiled, __, first, again = in_turns(
        python("-c", SKRUB, path),
        profile(path),
        [DATAVET, "cache", "--clear"],
        readiness(path),
        readiness(path, "--choices", "choices.yaml"),
    )
    compare("Profile, 1,000,000 x 20", profiled, "skrub", skrub, 0.3)
    compare("Readiness, 1,000,000 x 20", first, "skrub", skrub, 2)
    compare("After one changed choice", again, "the first", first, 0.5)


def seconds_by_stage(command: Command) -> Counter[str]:
    """The seconds for which each line of progress was the last one. A line ends when the next stage begins."""
    found, last = Counter[str](), time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        process.stderr.peek(1)
        stage = "Starting"
        for line in chain([None], process.stderr):
            if line and line.startswith(b"  "):
                stage = re.sub(r" (\d+%|\(cached\))", "", line.decode()).strip()
            elif line:
                stage = "Ending"
            found[stage] += time.perf_counter() - last
            last = time.perf_counter()
    found["Ending"] += time.perf_counter() - last
    return found


def stages() -> None:
    Path("choices.yaml").write_text(CHOICE, encoding="utf-8")
    short, lengthy = table(7_000), table(10**6)
    commands = {
        "7,000 rows": readiness(short),
        "1,000,000 rows": readiness(lengthy),
        "Again, after one changed choice": readiness(lengthy, "--choices", "choices.yaml"),
    }
    run([DATAVET, "cache", "--clear"])
    for what, command in commands.items():
        print(f"{what}: " + "; ".join(f"{name} {each:.1f} s" for name, each in seconds_by_stage(command).items()))


def tenfold(what: str, less: Path, more: Path) -> None:
    compare(f"Profile, {what}", run(profile(more)), "a tenth", run(profile(less)), 12)
    compare(f"Readiness, {what}", run(readiness(more, "--fresh")), "a tenth", run(readiness(less, "--fresh")), 12)


def wide() -> None:
    widest, longest = in_turns(readiness(table(5_000, 500), "--fresh"), readiness(table(10**6), "--fresh"), rounds=1)
    compare("Readiness, 5,000 x 500", widest, "1,000,000 x 20", longest, 1)
    compare("Profile, 200 x 3,000", run(profile(table(200, 3_000))), "1,000,000 x 20", run(profile(table(10**6))), 2)


def with_texts(name: str, texts: list[str]) -> Path:
    chance = random.Random(0)
    lines = (f"{text},{chance.random():.4f},{chance.randrange(2)}\n" for text in texts)
    Path(name).write_text("text,size,target\n" + "".join(lines), encoding="utf-8")
    return Path(name)


def words(count: int) -> list[str]:
    chance = random.Random(0)
    return ["".join(chance.choices(string.ascii_lowercase, k=7)) for _ in range(count)]


def labels() -> None:
    less, more = (
        with_texts(f"{each}.csv", random.Random(0).choices(words(each), k=40_000)) for each in (1_000, 10_000)
    )
    tenfold("10,000 labels in 40,000 rows", less, more)


def classes() -> None:
    chance, labels = random.Random(0), (row % 1_000 for row in range(25_000))
    lines = (f"{label + chance.gauss(0, 50):.2f},{chance.random():.4f},class {label}\n" for label in labels)
    Path("classes.csv").write_text("size,noise,target\n" + "".join(lines), encoding="utf-8")
    print(f"Readiness, 1,000 classes in 25,000 rows: {run(readiness(Path('classes.csv')))}")


def prose() -> None:
    chance, vocabulary = random.Random(0), words(5_000)
    short, lengthy = (
        run(readiness(with_texts(f"{size}.csv", [" ".join(chance.choices(vocabulary, k=size)) for _ in range(3_000)])))
        for size in (4, 250)
    )
    print(
        f"6 MB of prose: {lengthy}; short texts: {short}; {lengthy.megabytes - short.megabytes:.0f} MB more, goal 100"
    )


def postgres() -> None:
    import psycopg

    address, path = os.environ["TEST_POSTGRES_URL"].replace("+asyncpg", ""), table(10**6)
    with psycopg.connect(address, autocommit=True) as connection, path.open("rb") as file:
        columns = ", ".join(f"{name} text" for name in file.readline().decode().strip().split(","))
        connection.execute(f"DROP TABLE IF EXISTS speed; CREATE TABLE speed ({columns})")
        with connection.cursor().copy("COPY speed FROM STDIN (FORMAT csv)") as copy:
            while block := file.read(2**16):
                copy.write(block)
        ours, theirs = run(profile(address, "--table", "speed")), run(profile(path))
        connection.execute("DROP TABLE speed")
    print(f"Profile, PostgreSQL: {ours}; CSV: {theirs}; memory ratio {ours.megabytes / theirs.megabytes:.2f}, goal 1.5")


def huge() -> None:
    print(f"Readiness, 10,000,000 x 20: {run(readiness(table(10**7), '--fresh'))}, goal 2,000 MB")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--write"]:
        write_table(Path(sys.argv[2]), int(sys.argv[3]), int(sys.argv[4]))
        sys.exit()
    parts = {
        each.__name__: each for each in (start, warm, small, long, stages, wide, labels, classes, prose, postgres, huge)
    }
    chosen = [parts[name] for name in sys.argv[1:] or parts]
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ |= {"DATAVET_HOME": str(Path(scratch, "home")), "DATAVET_MODEL": "rules"}
        try:
            run(readiness(table(200)))
            for part in chosen:
                part()
        finally:
            subprocess.run([DATAVET, "stop"], capture_output=True, check=False)
