"""Score readiness on public tables. No model is used.

    uv run --group benchmarks python benchmarks/readiness SCORER... [--data PATH] [--only NAME...]

Scorers that take the same tables share each table's runs, so `findings harm` takes no longer than `findings`.
"""

import argparse
import inspect
import os
import sys
import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path

from runs import Runs
from scorers.base import Scorer
from scorers.cells import Cells
from scorers.false_alarms import FalseAlarms
from scorers.features import Features
from scorers.findings import Findings
from scorers.harm import Harm
from scorers.repairs import Repairs
from scorers.series import Series
from scorers.sound import Sound
from scorers.variants import Variants
from scorers.wrong_labels import WrongLabels

from datavet import DatavetError

SCORERS: dict[str, type[Scorer]] = {
    "findings": Findings,
    "cells": Cells,
    "harm": Harm,
    "features": Features,
    "false_alarms": FalseAlarms,
    "sound": Sound,
    "series": Series,
    "repairs": Repairs,
    "variants": Variants,
    "wrong_labels": WrongLabels,
}


def score(scorers: Sequence[Scorer], data: Path, only: tuple[str, ...]) -> bool:
    """Print the scores of scorers that take the same tables, and return whether there were any and no run failed."""
    scored, failed = 0, 0
    for case in scorers[0].cases(data):
        if only and not case.name.startswith(only):
            continue
        print(case.name, flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            runs = Runs(case, Path(scratch))
            try:
                for scorer in scorers:
                    for line in scorer.score(case, runs):
                        print(f"    {line}", flush=True)
                scored += 1
            except Exception as error:
                print(f"    failed: {error if isinstance(error, DatavetError) else repr(error)}", flush=True)
                failed += 1
    print(f"\nTables scored: {scored}. Tables that failed: {failed}.")
    for scorer in scorers if scored else ():
        for line in scorer.totals():
            print(line)
    return scored > 0 and not failed


def main() -> None:
    descriptions = "\n\n".join(f"{name}: {inspect.getdoc(scorer)}" for name, scorer in SCORERS.items())
    parser = argparse.ArgumentParser(
        description=__doc__, epilog=descriptions, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("scorers", nargs="+", choices=SCORERS, metavar="SCORER", help="one of those below")
    parser.add_argument("--data", type=Path, default=Path(), help="the tables, where a scorer needs them")
    parser.add_argument("--only", nargs="+", default=(), metavar="NAME", help="the tables whose names start so")
    arguments = parser.parse_args()
    # A part of a run that fails is then an error, and no mere warning.
    os.environ["DATAVET_STRICT"] = "true"
    warnings.simplefilter("ignore", UserWarning)
    by_source: dict[object, list[Scorer]] = {}
    for name in dict.fromkeys(arguments.scorers):
        by_source.setdefault(SCORERS[name].cases, []).append(SCORERS[name]())
    passed = [score(scorers, arguments.data, tuple(arguments.only)) for scorers in by_source.values()]
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
