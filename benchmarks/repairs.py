"""Score the repairs that readiness offers, with every offer accepted. No model is used.

    uv run python benchmarks/repairs.py cells FOLDER
    uv run python benchmarks/repairs.py labels FILE

For `cells`, FOLDER holds pairs of `NAME_dirty.csv` and `NAME_clean.csv`, alike in their rows and columns. Precision is
right repairs over changed cells, and recall is right repairs over wrong cells. Both files are read by the same
reader, so a change of type is no repair. The target is a column of random numbers that is added.

For `labels`, FILE has a `source`, `column`, `label`, `count` and `entity` for each label. A pair of labels is merged
if both end as one value. Recall is the mean over the columns that have variants, and precision is over all pairs.
"""

import math
import statistics
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from runs import Run

from datavet.db.database import database
from datavet.db.names import LINE
from datavet.values.dates.grammar import time_sql

TARGET = "noise"
MOST_ROWS = 50_000


def repaired(table: pd.DataFrame) -> pd.DataFrame:
    """The clean table's own columns, row for row with `table`."""
    with tempfile.TemporaryDirectory() as scratch:
        noise = np.random.default_rng(0).normal(size=len(table))
        table.assign(**{TARGET: noise}).to_csv(path := Path(scratch, "table.csv"), index=False)
        run = Run(path, TARGET, accept=["all"])
    assert not run.skipped_parts, run.skipped_parts
    lines = pd.read_parquet(run.table.text.path)[LINE]
    clean = (
        pd.read_parquet(run.files["clean.parquet"].path)
        .set_index(pd.read_parquet(run.prepared.parts.path)[LINE])
        .reindex(lines)
    )
    return clean[list(run.table.cells.names[:-1])].set_axis(table.columns, axis=1).set_axis(table.index)


def values_of(cells: pd.Series, like: pd.Series) -> pd.Series:
    """Written cells as text in which a number or a time has one spelling, if `like` has that type."""
    cells = cells.astype("string").str.strip().fillna("")
    if like.dtype.kind in "if":
        numbers = pd.to_numeric(cells.str.extract(r"^([0-9.]+)(?: ?%| [a-z]+)?$")[0])
        return numbers.astype(float).astype("string").fillna(cells.replace("empty", ""))
    if hasattr(like.dropna().iloc[0] if like.notna().any() else None, "hour"):
        with database() as db:
            db.connection.register("cells", cells.to_frame("cell"))
            return pd.Series(db.values(f"SELECT coalesce(({time_sql('cell')})::VARCHAR, cell) FROM cells"))
    return cells


def score_cells(folder: Path) -> None:
    for path in sorted(folder.glob("*_dirty.csv")):
        dirty = pd.read_csv(path, dtype=str, keep_default_na=False)
        truth = pd.read_csv(str(path).replace("_dirty", "_clean"), dtype=str, keep_default_na=False)
        ours = repaired(dirty)
        wrong = changed = right = 0
        for at, name in enumerate(dirty):
            before, after, true = (values_of(each.iloc[:, at], ours[name]) for each in (dirty, ours, truth))
            wrong += (before != true).sum()
            changed += (before != after).sum()
            right += ((before != after) & (after == true)).sum()
        print(
            f"{path.name}: {wrong} wrong cells, {changed} changed, {right} rightly. Precision "
            f"{right / max(changed, 1):.3f}, recall {right / wrong:.3f}, F1 {2 * right / (wrong + changed):.3f}"
        )


def pairs(labels: pd.DataFrame, by: list[str]) -> int:
    return sum(math.comb(size, 2) for size in labels.groupby(by).size())


def score_labels(file: Path) -> None:
    recalls, merged, right = [], 0, 0
    for (source, name), labels in pd.read_csv(file, keep_default_na=False).groupby(["source", "column"]):
        # A long column is thinned, and each label keeps a row.
        counts = np.ceil(labels["count"] * min(1, MOST_ROWS / labels["count"].sum())).astype(int)
        rows = labels.loc[labels.index.repeat(counts), ["label"]].sample(frac=1, random_state=0)
        ends = repaired(rows.reset_index(drop=True).set_axis([name], axis=1))[name]
        labels = labels.assign(end=ends.set_axis(rows.index).groupby(level=0).first())
        true, ours, both = (pairs(labels, by) for by in (["entity"], ["end"], ["entity", "end"]))
        merged, right = merged + ours, right + both
        recalls += [both / true] if true else []
        print(f"{source} {name}: {true} pairs, {ours} merged, {both} rightly", flush=True)
    print(f"\nRecall {statistics.fmean(recalls):.3f} over {len(recalls)} columns, precision {right / merged:.3f}")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["cells", folder]:
            score_cells(Path(folder))
        case ["labels", file]:
            score_labels(Path(file))
        case _:
            sys.exit(__doc__)
