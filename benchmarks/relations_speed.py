"""The share of a run's CPU time that the search for relations takes, on the generated tables of `speed.py`.

    uv run --group benchmarks python benchmarks/relations_speed.py

It counts the sample, the search, the counts of broken rows and the search for swapped columns.
"""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from speed import write_table

import datavet
from datavet.readiness.rules import engine
from datavet.readiness.rules.leaks import columns

spent: list[float] = []


def timed(function: Callable[..., Any], is_lazy: bool) -> Callable[..., Any]:
    def call(*args: Any) -> Any:
        start = time.process_time()
        result = list(function(*args)) if is_lazy else function(*args)
        spent.append(time.process_time() - start)
        return result

    return call


if __name__ == "__main__":
    engine.swapped_columns = timed(engine.swapped_columns, is_lazy=True)
    for module, name in [
        (engine, "search_among"),
        (engine, "examine_relations"),
        (columns, "leaks_through_formulas"),
        (columns, "parts_of_leaks"),
    ]:
        setattr(module, name, timed(getattr(module, name), is_lazy=False))
    with tempfile.TemporaryDirectory() as scratch:
        # The first run also loads the libraries.
        for at, (rows, width) in enumerate([(500, 20), (7_000, 20), (5_000, 500)]):
            write_table(path := Path(scratch, f"{at}.csv"), rows, width)
            spent.clear()
            start = time.process_time()
            datavet.vet(path, "target", out=Path(scratch, str(at)))
            whole = time.process_time() - start
            if at:
                print(
                    f"{rows:,} x {width}: {sum(spent):.2f} of {whole:.1f} CPU s ({sum(spent) / whole:.1%})", flush=True
                )
