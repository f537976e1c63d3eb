"""Check `vet`, `Preparer` and the export to SQL against the command, on whole tables.

    uv run python benchmarks/python_api.py same|export|pipeline FOLDER

FOLDER is as for `benchmarks/readiness findings`.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import duckdb
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.model_selection import KFold, cross_val_score
from sklearn.pipeline import make_pipeline

import datavet
from datavet.recipes.export import export_sql
from datavet.tables.reader import read_head


def same(path: Path, case: dict) -> str:
    """Whether `vet` and the command give the same findings, clean table and features."""
    result = datavet.vet(path, case["target"], task=case["task"])
    with tempfile.TemporaryDirectory() as out:
        options = ["--target", case["target"], "--task", case["task"], "--out", out]
        subprocess.run(
            [Path(sys.executable).with_name("datavet"), "readiness", path, *options], check=True, capture_output=True
        )
        theirs = json.loads(Path(out, "findings.json").read_text(encoding="utf-8"))["findings"]
        agrees = {
            "findings": [
                {key: getattr(ours, key) for key in each} for ours, each in zip(result.findings, theirs, strict=True)
            ]
            == theirs
        }
        for name in ("clean", "train", "test"):
            agrees[name] = getattr(result, name).equals(pd.read_parquet(Path(out, f"{name}.parquet")))
    return str(agrees)


def export(path: Path, case: dict) -> str:
    """Whether the exported SQL gives the clean table, with no offer accepted and with all."""
    if not (dialect := read_head(path).dialect).separator:
        return "no CSV file"
    told = []
    for accept in (None, "all"):
        result = datavet.vet(path, case["target"], task=case["task"], accept=accept)
        with duckdb.connect() as bare:
            encoding = "latin-1" if dialect.encoding == "cp1252" else "utf-8"
            bare.read_csv(
                str(path), all_varchar=True, sep=dialect.separator, header=True, encoding=encoding
            ).create_view("raw")
            rows = bare.sql(sql := export_sql(result.recipe.recipe)).to_arrow_table().to_pandas()
        told.append(f"{'same' if rows.equals(result.clean) else 'DIFFERENT'} ({len(sql):,} characters)")
    return ", ".join(told)


def pipeline(path: Path, case: dict) -> str:
    """The cross-validated scores of `Preparer` and a model, on the table as pandas reads it."""
    dialect = read_head(path).dialect
    is_csv = bool(dialect.separator)
    table = (
        pd.read_csv(path, sep=dialect.separator, encoding=dialect.encoding)
        if is_csv
        else pd.read_excel(path, engine="calamine")
    )
    target = next(name for name in table if name.strip() == case["target"].strip())
    y = table[target]
    classifies = case["task"] == "classification"
    y = (
        y.dropna().astype(str)
        if classifies
        else pd.to_numeric(y.astype(str).str.replace(",", "."), errors="coerce").dropna()
    )
    model = HistGradientBoostingClassifier() if classifies else HistGradientBoostingRegressor()
    folds = KFold(3, shuffle=True, random_state=0)
    X = table.loc[y.index].drop(columns=target)
    scores = cross_val_score(make_pipeline(datavet.Preparer(), model), X, y, cv=folds, error_score="raise")
    return f"{'accuracy' if classifies else 'R²'} {scores.round(3)}"


if __name__ == "__main__":
    check, folder = {"same": same, "export": export, "pipeline": pipeline}[sys.argv[1]], Path(sys.argv[2])
    for case in json.loads((folder / "cases.json").read_text(encoding="utf-8")):
        print(f"{case['file']}: {check(folder / case['file'], case)}", flush=True)
