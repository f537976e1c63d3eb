"""Time the Python API against skrub, in a process that has done the same work once before.

    uv run --group benchmarks python benchmarks/warm_speed.py FILE TARGET

Each time is a median. The choices are the table's own offers and repairs: each is accepted or refused once.
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from statistics import median

import pandas as pd
import skrub

import datavet


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def in_turns(ours: Callable[[], object], theirs: Callable[[], object], rounds: int) -> tuple[float, float]:
    times = [(seconds(ours), seconds(theirs)) for _ in range(rounds + 1)][1:]
    return median(pair[0] for pair in times), median(pair[1] for pair in times)


def compare(what: str, ours: float, theirs: float, goal: float) -> None:
    verdict = "met" if ours / theirs <= goal else "missed"
    print(
        f"{what}: {ours:.4f} s; skrub: {theirs:.4f} s; ratio {ours / theirs:.2f}, goal {goal} ({verdict})", flush=True
    )


def main(path: str, target: str) -> None:
    def report() -> str:
        return skrub.TableReport(pd.read_csv(path), verbose=0).html()

    findings, reported = in_turns(lambda: datavet.vet(path, target=target).findings, report, rounds=5)
    compare("vet(...).findings", findings, reported, 1)

    result = datavet.vet(path, target=target)
    about_cells = [finding for finding in result.findings if finding.preview or finding.cells_changed]

    def decide(finding: datavet.Finding) -> pd.DataFrame:
        return result.choose(**{"refuse" if finding.state == "fixed" else "accept": finding.key}).clean

    times = [seconds(partial(decide, finding)) for finding in about_cells if finding.kind != "missing_values"]
    compare(f"choose(...).clean, {len(times)} choices (the slowest {max(times):.2f} s)", median(times), reported, 0.25)

    features = pd.read_csv(path).drop(columns=target)
    vectorizer, recipe, row = skrub.TableVectorizer().fit(features), result.recipe, features.head(1)
    compare(
        "transform of one row", *in_turns(lambda: recipe.transform(row), lambda: vectorizer.transform(row), 50), 0.5
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
