"""Only what the libraries must do for a job's outputs. `speed.py` times it beside the job.

    python benchmarks/floor.py profile|vet|readiness|correction FILE

It has no rule, repair, split, ledger or report, and it trusts the types that DuckDB guesses. `correction` reads the
table that `readiness` left.
"""

import gc
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from datavet.recipes.suite import gx_worker

TASKS = 12
"""As many as a readiness run has."""
CLEAN = "floor.parquet"
SHORT_FILE_BYTES = 10_000_000
MOST_ONE_HOT = 40
SAMPLE_CELLS = 1_000_000
EXPECTATIONS = {"not_be_null": {}, "be_between": {"min_value": 0}, "be_in_set": {"value_set": [1]}}
"""For each column. A run has about four."""


def profile(path: str) -> dict[str, str]:
    """Return each column's type, having read the cells and measured each column's gaps, values and range."""
    import duckdb

    if Path(path).stat().st_size < SHORT_FILE_BYTES:
        duckdb.execute("SET threads = 1")
    duckdb.execute("CREATE TABLE cells AS FROM read_csv(?, all_varchar = true, sample_size = 2048)", [path])
    guessed = duckdb.read_csv(path, sample_size=2_048, date_format="%Y-%m-%d")
    types = {name: str(kind) for name, kind in zip(guessed.columns, guessed.types, strict=True)}
    for name, kind in types.items():
        values = f"SELECT try_cast({name} AS {kind}) AS v, count(*) AS n FROM cells GROUP BY 1"
        duckdb.sql(f"SELECT count(v), sum(n) FILTER (v IS NULL), min(v), max(v) FROM ({values})").fetchall()
    return types


def write(query: str, path: str) -> None:
    import duckdb

    duckdb.cursor().execute(f"COPY ({query}) TO '{path}'" + " (WRITE_BLOOM_FILTER false)" * path.endswith("parquet"))


def validate(columns: int) -> None:
    """Have Great Expectations check two cells of so many columns."""
    cells = {str(at): [1, None] for at in range(columns)}
    expectations = [
        {"type": f"expect_column_values_to_{kind}", "kwargs": {"column": name, **more}}
        for name in cells
        for kind, more in EXPECTATIONS.items()
    ]
    gx_worker.validate(cells, expectations, as_objects=True)


def score(features: str, width: int) -> None:
    """Cross-validate the baseline's model on a sample of the features."""
    import duckdb
    from sklearn.ensemble import HistGradientBoostingClassifier
    from sklearn.model_selection import cross_val_score
    from threadpoolctl import threadpool_limits

    sample = duckdb.cursor().sql(f"{features} LIMIT {SAMPLE_CELLS // width}").df().astype(float)
    model = HistGradientBoostingClassifier(max_iter=40, max_leaf_nodes=12, max_bins=63, early_stopping=False)
    with threadpool_limits(1):
        cross_val_score(model, sample.drop(columns="target").to_numpy(), sample["target"], cv=3)


def finish(copies: list[str], validated: int) -> None:
    """Write these `copies` of the clean table and its features, validate some columns and score, all side by side."""
    import duckdb

    head = duckdb.sql(f"FROM '{CLEAN}' LIMIT 2000").df()
    columns = [f"coalesce({name}, 0) AS {name}" for name in head.select_dtypes("number")]
    for name, labels in head.select_dtypes("string").items():
        if labels.nunique() <= MOST_ONE_HOT:
            columns += [f"({name} = '{label}')::BIGINT" for label in labels.unique()]
    features = f"SELECT {', '.join(columns)} FROM '{CLEAN}'"
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(8) as pool:
        jobs = [
            pool.submit(score, features, len(columns)),
            pool.submit(validate, validated),
            pool.submit(write, features, f"{folder}/features.parquet"),
            *(pool.submit(write, f"FROM '{CLEAN}'", f"{folder}/{name}") for name in copies),
        ]
        for job in jobs:
            job.result()


def vet(path: str, *copies: str) -> None:
    types = profile(path)
    typed = ", ".join(f"try_cast({name} AS {kind}) AS {name}" for name, kind in types.items())
    write(f"SELECT {typed} FROM cells", CLEAN)
    finish([*copies], len(types))


def as_a_flow(work: Callable[[], None]) -> None:
    from prefect import flow, task

    @flow
    def floor() -> None:
        for _ in range(TASKS - 1):
            task(lambda: None, name="idle")()
        task(lambda: work(), name="work")()

    floor()


def readiness(path: str) -> None:
    as_a_flow(partial(vet, path, "clean.csv"))


def correction(path: str) -> None:
    as_a_flow(partial(finish, ["clean.parquet", "clean.csv"], 1))


if __name__ == "__main__":
    gc.set_threshold(200_000, 20, 20)
    if sys.argv[1] != "profile":
        gx_worker.warm_up()
    {each.__name__: each for each in (profile, vet, readiness, correction)}[sys.argv[1]](sys.argv[2])
