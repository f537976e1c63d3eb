"""Score the features from related tables and from earlier rows, and time them. No model is used.

    uv run --group benchmarks python benchmarks/context.py related FOLDER [NAME...]
    uv run --group benchmarks python benchmarks/context.py series FOLDER [NAME...]
    uv run --group benchmarks python benchmarks/context.py weekly FILE
    uv run --group benchmarks python benchmarks/context.py size

`related` takes a folder whose `cases.json` lists each set's `folder`, `base`, `target`, `task`,
`time`, `later` columns and `reference` scores. `series` takes one that lists each `file` with its `time`, `group`,
`target` and `reference`. `weekly` takes a file of `Weekly_Sales` by `Store` and `Date`.

Each score is that of scikit-learn's gradient boosting with all its 100 rounds, fitted on `train.parquet` and scored on
`test.parquet`.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pandas as pd
import yaml
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.metrics import mean_absolute_error, r2_score, roc_auc_score

import datavet
from datavet.readiness import stages

VET = """import sys, datavet
datavet.vet(sys.argv[1] + "/orders.parquet", "late", time="placed", related=sys.argv[1], out=sys.argv[1] + ".run")"""


def cases(folder: Path, field: str, names: tuple[str, ...]) -> Iterator[dict[str, Any]]:
    for case in json.loads((folder / "cases.json").read_text(encoding="utf-8")):
        if not names or case[field].startswith(names):
            yield case


def predictions(result: datavet.Result, target: str, task: str) -> tuple[pd.Series, np.ndarray]:
    train, test = result.train, result.test
    learner = HistGradientBoostingClassifier if task == "classification" else HistGradientBoostingRegressor
    model = learner(random_state=0, early_stopping=False).fit(train.drop(columns=target), train[target])
    rows = test.drop(columns=target)
    return test[target], model.predict_proba(rows)[:, 1] if task == "classification" else model.predict(rows)


def vet_related(folder: Path, case: dict[str, Any]) -> tuple[datavet.Result, float]:
    """The run, and the CPU seconds that it took to choose the context and to compute it for all rows.

    Only the base table's own `later` columns are left out. The horizon is a day, if they are ever known.
    """
    [later] = [entry for entry in case["later"] if entry["table"] == case["base"]]
    unused = {name: {"use": False} for name in later["columns"] if name != case["target"]}
    spent, run = [], stages.StageRunner.run

    def timed(runner: stages.StageRunner, stage: stages.Stage, *args: Any, **kwargs: Any) -> Any:
        start, result = time.process_time(), run(runner, stage, *args, **kwargs)
        if stage in (stages.CHOOSE_CONTEXT, stages.PREPARE, stages.WRITE_FEATURES):
            spent.append(time.process_time() - start)
        return result

    with tempfile.TemporaryDirectory() as scratch:
        choices = Path(scratch, "choices.yaml")
        choices.write_text(yaml.safe_dump({"columns": unused}), encoding="utf-8")
        stages.StageRunner.run = timed
        try:
            result = datavet.vet(
                folder / case["folder"] / f"{case['base']}.csv",
                case["target"],
                task=case["task"],
                time=case["time"],
                related=folder / case["folder"],
                horizon="1d" if later["known_after"] else None,
                choices=choices,
            )
            assert len(result.train)
        finally:
            stages.StageRunner.run = run
    return result, sum(spent)


def related(folder: Path, *names: str) -> None:
    for case in cases(folder, "folder", names):
        result, seconds = vet_related(folder, case)
        truth, predicted = predictions(result, case["target"], case["task"])
        score = (roc_auc_score if case["task"] == "classification" else r2_score)(truth, predicted)
        reference = case["reference"]
        print(
            f"{case['folder']}: {reference['metric']} {score:.3f} with {result.train.shape[1] - 1} features, in "
            f"{seconds:.1f} CPU s; base alone {reference['base_alone']['score']}; featuretools with cut-offs "
            f"{reference['cutoff']['score']} {reference['cutoff']['interval']}",
            flush=True,
        )
        for finding in result.findings:
            if finding.kind in ("target_leakage", "untimed_table", "strong_predictor") and finding.column:
                print(f"    {finding.key} ({finding.state}): {finding.evidence}")


def series(folder: Path, *names: str) -> None:
    for case in cases(folder, "file", names):
        result = datavet.vet(folder / case["file"], case["target"], time=case["time"], group=case["group"], horizon="1")
        error = mean_absolute_error(*predictions(result, case["target"], "regression"))
        reference = case["reference"]["lags"]["mae"]
        print(
            f"{case['file']}: MAE {error:.3f}; the reference {reference:.3f}; ratio {error / reference:.2f}", flush=True
        )


def weekly(file: Path) -> None:
    result = datavet.vet(file, "Weekly_Sales", time="Date", group="Store", horizon="4w")
    truth, predicted = predictions(result, "Weekly_Sales", "regression")
    rows = result.clean.assign(Date=pd.to_datetime(result.clean["Date"], dayfirst=True))
    year_ago = rows.assign(Date=rows["Date"] + pd.Timedelta(weeks=52))
    is_tested = rows["Date"] >= rows["Date"].nlargest(len(truth)).min()
    tested = rows[is_tested].merge(year_ago, on=["Store", "Date"], how="left", suffixes=("", "_then"))
    naive = mean_absolute_error(tested["Weekly_Sales"], tested["Weekly_Sales_then"])
    print(f"MAE four weeks ahead: {mean_absolute_error(truth, predicted):,.0f}; the same week last year: {naive:,.0f}")


def size() -> None:
    """Orders of customers, and a hundred times as many events of those customers. Each run is a process of its own."""
    with tempfile.TemporaryDirectory() as scratch:
        for orders in (10_000, 100_000):
            (folder := Path(scratch, str(orders))).mkdir()
            customers = orders // 5

            def random(seed: int, most: int) -> str:
                return f"(hash(i * 1000003 + {seed}) % {most})::BIGINT"

            when = f"TIMESTAMP '2022-01-01' + to_seconds({random(1, 60_000_000)})"
            tables = {
                "customers": f"SELECT i AS customer_id, 18 + {random(2, 60)} AS age FROM range({customers}) t(i)",
                "orders": f"""SELECT i AS order_id, {random(3, customers)} AS customer_id, {when} AS placed,
                    {random(4, 9000)} / 10 AS amount, ({random(5, 100)} < 10 + customer_id % 50)::INT AS late
                    FROM range({orders}) t(i)""",
                "events": f"""SELECT i AS event_id, {random(6, customers)} AS customer_id, {when} AS happened,
                    ['view', 'cart', 'call'][1 + {random(7, 3)}] AS action,
                    {random(8, 300)} + customer_id % 50 AS seconds
                    FROM range({100 * orders}) t(i)""",
            }
            for name, query in tables.items():
                duckdb.sql(f"COPY ({query}) TO '{folder / name}.parquet'")
            start = time.perf_counter()
            with subprocess.Popen([sys.executable, "-c", VET, folder]) as process:
                __, status, usage = os.wait4(process.pid, 0)
            if status:
                sys.exit("The run failed.")
            seconds, megabytes = time.perf_counter() - start, usage.ru_maxrss / 1e3
            print(f"{orders:,} base rows, {100 * orders:,} related: {seconds:.1f} s, {megabytes:,.0f} MB", flush=True)


if __name__ == "__main__":
    os.environ["DATAVET_STRICT"] = "true"
    warnings.simplefilter("ignore")
    parts = {part.__name__: part for part in (related, series, weekly, size)}
    if not sys.argv[1:] or sys.argv[1] not in parts:
        sys.exit(__doc__)
    parts[sys.argv[1]](*map(Path, sys.argv[2:3]), *sys.argv[3:])
