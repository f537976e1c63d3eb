"""`datavet check` and Evidently's drift report on 100,000 rows of 20 columns, each as a whole process."""

import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

import datavet

ROWS = 100_000


def table(seed: int) -> pd.DataFrame:
    chance = np.random.default_rng(seed)
    columns = {f"size_{at}": chance.normal(50, 10, ROWS).round(2) for at in range(6)}
    columns |= {f"amount_{at}": chance.lognormal(4, 1, ROWS).round(2) for at in range(4)}
    columns |= {f"count_{at}": chance.poisson(3 + at, ROWS) for at in range(4)}
    for at, labels in enumerate((2, 4, 8, 16, 30)):
        columns[f"kind_{at}"] = chance.choice([f"kind {number}" for number in range(labels)], ROWS)
    signal = columns["size_0"] + 5 * columns["count_0"] + chance.normal(0, 10, ROWS)
    return pd.DataFrame(columns).assign(y=(signal > 65).astype(int))


def run(folder: Path, peers: str | None, repeats: int) -> None:
    first, later = folder / "first.csv", folder / "later.csv"
    table(0).to_csv(first, index=False)
    table(1).to_csv(later, index=False)
    datavet.vet(first, "y", out=folder / "run")
    commands = {"datavet check": [Path(sys.executable).with_name("datavet"), "check", folder / "run", later]}
    if peers:
        commands["Evidently"] = [peers, Path(__file__).with_name("peers.py"), first, later]
    seconds: dict[str, list[float]] = {name: [] for name in commands}
    for __ in range(1 + repeats):
        for name, command in commands.items():
            start = time.perf_counter()
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
            seconds[name].append(time.perf_counter() - start)
    for name, (__, *times) in seconds.items():
        print(f"{name}: {statistics.median(times):.2f} s, the median of {repeats} after one to warm up")
