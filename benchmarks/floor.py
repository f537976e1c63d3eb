"""Only what the libraries must do for a job, with no rule, step or report. `speed.py` times it beside the job.

python benchmarks/floor.py profile|vet|readiness FILE
"""

import gc
import subprocess
import sys
import tempfile
from collections.abc import Callable

TASKS = 13
"""As many as a readiness run has."""
IMPORT_THE_VALIDATOR = "import gc, os; gc.disable(); import great_expectations; os._exit(0)"


def profile(path: str) -> None:
    """Read the cells, and count each column's values."""
    import duckdb

    duckdb.execute("CREATE TABLE cells AS FROM read_csv(?, all_varchar = true)", [path])
    for name in duckdb.table("cells").columns:
        duckdb.sql(f"SELECT count(*) FROM (SELECT {name}, count(*) FROM cells GROUP BY 1)").fetchall()


def prepare(path: str) -> None:
    """Type the table, write it as the clean files and the features, and score the baseline's model on its numbers."""
    import duckdb
    from sklearn.ensemble import HistGradientBoostingClassifier
    from sklearn.model_selection import cross_val_score
    from threadpoolctl import threadpool_limits

    profile(path)
    kinds = duckdb.read_csv(path)
    typed = (f"try_cast({name} AS {kind}) AS {name}" for name, kind in zip(kinds.columns, kinds.types, strict=True))
    duckdb.sql(f"CREATE TABLE clean AS SELECT {', '.join(typed)} FROM cells")
    with tempfile.TemporaryDirectory() as folder:
        for name in ("clean.parquet", "clean.csv", "features.parquet"):
            duckdb.sql(f"COPY clean TO '{folder}/{name}'")
    numbers = duckdb.sql("FROM clean LIMIT 20000").df().select_dtypes("number").astype(float)
    model = HistGradientBoostingClassifier(max_iter=40, max_leaf_nodes=12, max_bins=63, early_stopping=False)
    with threadpool_limits(1):
        cross_val_score(model, numbers.drop(columns="target"), numbers["target"], cv=3)


def vet(path: str, work: Callable[[str], None] = prepare) -> None:
    with subprocess.Popen([sys.executable, "-c", IMPORT_THE_VALIDATOR]):
        work(path)


def as_a_flow(path: str) -> None:
    from prefect import flow, task

    @flow
    def floor() -> None:
        for _ in range(TASKS - 1):
            task(lambda: None, name="idle")()
        task(prepare)(path)

    floor()


def readiness(path: str) -> None:
    vet(path, as_a_flow)


if __name__ == "__main__":
    gc.set_threshold(200_000, 20, 20)
    {each.__name__: each for each in (profile, vet, readiness)}[sys.argv[1]](sys.argv[2])
