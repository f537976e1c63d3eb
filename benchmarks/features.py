"""Compare a recipe's features with `skrub.tabular_pipeline`, on rows that neither has seen.

    uv run --group benchmarks python benchmarks/features.py FOLDER [FILE...]

FOLDER is as for `findings.py` or `messy.py`. Both are fitted on 70% of each table and scored on the rest, with the same
learner, and the score is the mean over three random splits. skrub gets the table without the leaks that
datavet left out. The only offer that is accepted is to leave out impossible targets, for both.
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import skrub
from runs import OPTIONS, Run
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.metrics import r2_score, roc_auc_score

from datavet.recipes.apply import replay
from datavet.tables.stored import read_input

SPLITS = 3


def text_cells(path: Path) -> pd.DataFrame:
    text = read_input(path, OPTIONS).text
    return pd.read_parquet(text.file.path).iloc[:, 1:].set_axis(text.cells.names, axis=1)


def compare(case: dict, seed: int, cells: pd.DataFrame, scratch: Path) -> tuple[float, float, bool]:
    target, classifies = case["target"], case["task"] == "classification"
    shuffled = cells.drop_duplicates().sample(frac=1, random_state=seed)
    cut = int(0.7 * len(shuffled))
    paths = scratch / "fitted.csv", scratch / "rest.csv"
    for part, path in zip((shuffled[:cut], shuffled[cut:]), paths, strict=True):
        part.to_csv(path, index=False)
    run = Run(paths[0], target, case["task"], accept=[f"invalid_target:{target}"])
    files = run.files
    replays = [
        replay(files["recipe.json"].path, files["suite.json"].path, read_input(path, OPTIONS), OPTIONS, ".parquet")
        for path in paths
    ]
    ours = [pd.read_parquet(each.file.path) for each in replays]
    labelled = [our[target].notna() for our in ours]
    y = [our[target].dropna() for our in ours]
    leaks = [finding["column"] for finding in run.findings if finding["kind"] == "target_leakage" and finding["column"]]
    raw = pd.concat([shuffled[:cut], shuffled[cut:]]).drop(columns=[target, *leaks]).reset_index(drop=True)
    theirs = [raw[:cut][labelled[0].to_numpy()], raw[cut:][labelled[1].to_numpy()]]

    def score(model, fit_on: pd.DataFrame, fit_y: pd.Series, rest: pd.DataFrame) -> float:
        model.fit(fit_on, fit_y)
        if not classifies:
            return r2_score(y[1], model.predict(rest))
        chances = zip(model.classes_, model.predict_proba(rest).T, strict=True)
        return np.mean([roc_auc_score(y[1] == label, each) for label, each in chances])

    learner = HistGradientBoostingClassifier if classifies else HistGradientBoostingRegressor
    written = pd.concat(pd.read_parquet(files[f"{part}.parquet"].path) for part in ("train", "test"))
    return (
        score(
            learner(random_state=0),
            written.drop(columns=target),
            written[target],
            ours[1][labelled[1]].drop(columns=target),
        ),
        score(skrub.tabular_pipeline(learner(random_state=0)), theirs[0], y[0], theirs[1]),
        not replays[1].validation.failed,
    )


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    print(
        "| Table | Metric | datavet | skrub | Difference | Later rows pass `apply` |\n| --- | --- | --- | "
        "--- | --- | --- |"
    )
    for case in json.loads((folder / "cases.json").read_text(encoding="utf-8")):
        if sys.argv[2:] and case["file"] not in sys.argv[2:]:
            continue
        cells = text_cells(folder / case["file"])
        with tempfile.TemporaryDirectory() as scratch:
            ours, theirs, passed = np.mean(
                [compare(case, seed, cells, Path(scratch)) for seed in range(SPLITS)], axis=0
            )
        metric = "AUC" if case["task"] == "classification" else "R²"
        print(
            f"| {case['file']} | {metric} | {ours:.3f} | {theirs:.3f} | {ours - theirs:+.3f} | "
            f"{passed * SPLITS:.0f} of {SPLITS} |",
            flush=True,
        )
