"""Only what the libraries must do for a job's outputs. `speed.py` times it beside the job.

    python benchmarks/floor.py profile|vet|readiness|correction FILE

It has no rule, repair, ledger or report, and it trusts the types that DuckDB guesses. `correction` follows `readiness`.
"""

import gc
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

TASKS = 13
"""As many as a readiness run has."""
TYPED = "floor.parquet"
MOST_ONE_HOT = 40
SAMPLE_CELLS = 1_000_000
VALIDATE = """
import gc, os, sys
gc.disable()
from datavet.readiness.checks import gx_worker
gx_worker._put_off_importing_scipy_stats()
columns = {str(at): [1, None] for at in range(int(sys.argv[1]))}
kinds = {"not_be_null": {}, "be_between": {"min_value": 0}, "be_in_set": {"value_set": [1]}}
gx_worker._validate(columns, [
    {"type": f"expect_column_values_to_{kind}", "kwargs": {"column": name, **more}}
    for name in columns for kind, more in kinds.items()
], True)
os._exit(0)
"""
"""Three expectations for each of so many columns, on two rows. A run has more of both."""


def profile(path: str) -> dict[str, str]:
    """Return each column's type, having read the cells and measured each column's gaps, values and range."""
    import duckdb

    duckdb.execute("CREATE TABLE cells AS FROM read_csv(?, all_varchar = true)", [path])
    guessed = duckdb.read_csv(path, sample_size=2_048, date_format="%Y-%m-%d")
    types = {name: str(kind) for name, kind in zip(guessed.columns, guessed.types, strict=True)}
    for name, kind in types.items():
        values = f"SELECT try_cast({name} AS {kind}) AS v, count(*) AS n FROM cells GROUP BY 1"
        duckdb.sql(f"SELECT count(v), sum(n) FILTER (v IS NULL), min(v), max(v) FROM ({values})").fetchall()
    return types


def prepare(path: str) -> None:
    """Keep the typed table for a later run, and write the outputs."""
    import duckdb

    typed = ", ".join(f"try_cast({name} AS {kind}) AS {name}" for name, kind in profile(path).items())
    duckdb.sql(f"COPY (SELECT {typed} FROM cells) TO '{TYPED}' (WRITE_BLOOM_FILTER false)")
    duckdb.sql("DROP TABLE cells")
    write_outputs(path)


def write_outputs(path: str) -> None:
    """Write the clean table in both formats and the features, and score the baseline's model on a sample of them."""
    import duckdb
    from sklearn.ensemble import HistGradientBoostingClassifier
    from sklearn.model_selection import cross_val_score
    from threadpoolctl import threadpool_limits

    head = duckdb.sql(f"FROM '{TYPED}' LIMIT 2000").df()
    columns = [f"coalesce({name}, 0) AS {name}" for name in head.select_dtypes("number")]
    for name, labels in head.select_dtypes("string").items():
        if labels.nunique() <= MOST_ONE_HOT:
            columns += [f"({name} = '{label}')::BIGINT" for label in labels.unique()]
    features = f"SELECT {', '.join(columns)} FROM '{TYPED}'"
    with tempfile.TemporaryDirectory() as folder:
        duckdb.sql(f"COPY (FROM '{TYPED}') TO '{folder}/clean.csv'")
        for name, query in (("clean", f"FROM '{TYPED}'"), ("features", features)):
            duckdb.sql(f"COPY ({query}) TO '{folder}/{name}.parquet' (WRITE_BLOOM_FILTER false)")
    sample = duckdb.sql(f"{features} LIMIT {SAMPLE_CELLS // len(columns)}").df().astype(float)
    model = HistGradientBoostingClassifier(max_iter=40, max_leaf_nodes=12, max_bins=63, early_stopping=False)
    with threadpool_limits(1):
        cross_val_score(model, sample.drop(columns="target").to_numpy(), sample["target"], cv=3)


def beside_validation(columns: int, work: Callable[[], None]) -> None:
    with subprocess.Popen([sys.executable, "-c", VALIDATE, str(columns)]) as validator:
        work()
    if validator.returncode:
        sys.exit("The validation failed.")


def as_a_flow(work: Callable[[str], None], path: str) -> None:
    from prefect import flow, task

    @flow
    def floor() -> None:
        for _ in range(TASKS - 1):
            task(lambda: None, name="idle")()
        task(work)(path)

    floor()


def width(path: str) -> int:
    with Path(path).open(encoding="utf-8") as file:
        return file.readline().count(",") + 1


def vet(path: str) -> None:
    beside_validation(width(path), lambda: prepare(path))


def readiness(path: str) -> None:
    beside_validation(width(path), lambda: as_a_flow(prepare, path))


def correction(path: str) -> None:
    beside_validation(1, lambda: as_a_flow(write_outputs, path))


if __name__ == "__main__":
    gc.set_threshold(200_000, 20, 20)
    {each.__name__: each for each in (profile, vet, readiness, correction)}[sys.argv[1]](sys.argv[2])
