"""Score readiness on messy tables: the labelled faults that it finds, and the labelled cells that it puts right.

    uv run python benchmarks/messy.py FOLDER [FILE...]

FOLDER holds the tables and a `cases.json`: a list of `file`, `target`, `task`, `known` and `cells`. No model is used.

A `known` fault has a `kind` and a `column`. It is found if a run that accepts nothing has a finding with both.
A cell has a `row`, a `column` and its right `value`, which may be null, or be multiplied by any of its `factors`.
It is right if a run that accepts every offer holds that value, within 0.5%, in its column or one made from it.
"""

import json
import math
import sys
from collections import Counter
from pathlib import Path

import pandas as pd
from runs import Run

from datavet.db.names import LINE


def missed_faults(run: Run, known: list[dict]) -> list[dict]:
    def is_found(kind: str, column: str | None) -> bool:
        return bool(run.states(kind, column and run.table.cells.find(column)))

    return [each for each in known if not is_found(each["kind"], each["column"])]


def is_right(ours: object, cell: dict) -> bool:
    value = cell["value"]
    if value is None or pd.isna(ours):
        return value is None and pd.isna(ours)
    if isinstance(value, str):
        return ours == (pd.Timestamp(value) if isinstance(ours, pd.Timestamp) else value)
    return pd.api.types.is_number(ours) and any(
        math.isclose(ours, value * factor, rel_tol=0.005) for factor in cell.get("factors", [1])
    )


def wrong_cells(run: Run, cells: list[dict]) -> list[tuple[dict, list]]:
    """The cells that are not right, each with what the clean table holds. One whose row was dropped is wrong."""
    lines = pd.read_parquet(run.table.text.path)[LINE]
    clean = pd.read_parquet(run.files["clean.parquet"].path).set_index(pd.read_parquet(run.prepared.parts.path)[LINE])
    wrong = []
    for cell in cells:
        line, origin = lines[cell["row"]], run.table.cells.find(cell["column"])
        names = [name for name, each in run.prepared.origins.items() if each == origin]
        held = [clean.at[line, name] for name in names if line in clean.index]
        held = [pd.Timestamp(each) if hasattr(each, "isoformat") else each for each in held]
        enough = all if cell["value"] is None else any
        if not held or not enough(is_right(each, cell) for each in held):
            wrong.append((cell, held))
    return wrong


if __name__ == "__main__":
    folder, *named = sys.argv[1:]
    totals = Counter()
    for case in json.loads(Path(folder, "cases.json").read_text(encoding="utf-8")):
        if named and case["file"] not in named:
            continue
        table = Path(folder, case["file"]), case["target"], case["task"]
        missed = missed_faults(Run(*table), case["known"])
        wrong = wrong_cells(Run(*table, accept=["all"]), case["cells"]) if case["cells"] else []
        known, cells = len(case["known"]), len(case["cells"])
        totals.update(known=known, found=known - len(missed), cells=cells, right=cells - len(wrong))
        print(f"{case['file']}: {known - len(missed)} of {known} faults, {cells - len(wrong)} of {cells} cells")
        for each in missed:
            print(f"    missed: {each['kind']} in {each['column']}")
        for cell, held in wrong:
            print(f"    wrong: {cell['raw']!r} in {cell['column']} is {held}, not {cell['value']!r}", flush=True)
    print(f"\nFaults found: {totals['found']} of {totals['known']} ({totals['found'] / totals['known']:.1%})")
    share = totals["right"] / max(totals["cells"], 1)
    print(f"Cells right with every offer accepted: {totals['right']} of {totals['cells']} ({share:.1%})")
