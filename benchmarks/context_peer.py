"""Time featuretools on the sets of `context.py related`, in CPU seconds.

    uv run --no-project --with featuretools --with "pandas<2.3" --with "setuptools<80" \\
        python benchmarks/context_peer.py FOLDER NAME...

It runs deep feature synthesis at depth 2 with six aggregations. It is given the true links of one column, the times and
each row's cut-off. Where a case has a `reference_grain`, the cut-offs are rounded to a day, which makes it quicker.
"""

import json
import sys
import time
import warnings
from pathlib import Path
from typing import Any

import featuretools as ft
import pandas as pd


def synthesise(folder: Path, case: dict[str, Any]) -> None:
    tables = {
        name: pd.read_csv(folder / case["folder"] / f"{name}.csv", sep=case.get("separator", ","), na_values=["\\N"])
        for name in case["rows"]
    }
    links = [link for link in case["links"] if len(link["child_columns"]) == 1]
    unknown = {entry["table"]: entry["columns"] for entry in case["later"]}
    links = [link for link in links if link["child_columns"][0] not in unknown.get(link["child"], ())]
    for name, column in sorted(case["times"].items(), key=lambda entry: "." in entry[1]):
        if "." in column:
            [link] = [link for link in links if (link["child"], link["parent"]) == (name, column.split(".")[0])]
            times = tables[link["parent"]].set_index(link["parent_columns"][0])["known_at"]
            tables[name]["known_at"] = tables[name][link["child_columns"][0]].map(times)
        else:
            form = case.get("time_formats", {}).get(f"{name}.{column}", "mixed")
            times = pd.to_datetime(tables[name].pop(column).astype("string"), format=form, utc=True)
            tables[name]["known_at"] = times.dt.tz_localize(None)
    start, entities = time.process_time(), ft.EntitySet()
    keys = {key["table"]: key["columns"] for key in case["keys"]}
    for name, table in tables.items():
        entities.add_dataframe(
            table.drop(columns=unknown.get(name, [])),
            name,
            index=keys[name][0] if len(keys[name]) == 1 else "row",
            make_index=len(keys[name]) > 1,
            time_index="known_at" if name in case["times"] else None,
        )
    for link in links:
        entities.add_relationship(link["parent"], link["parent_columns"][0], link["child"], link["child_columns"][0])
    base = entities[case["base"]]
    cutoffs = pd.DataFrame({"instance_id": base.index, "time": base["known_at"]})
    features, __ = ft.dfs(
        entityset=entities,
        target_dataframe_name=case["base"],
        cutoff_time=cutoffs,
        approximate="1d" if case.get("reference_grain") else None,
        agg_primitives=["count", "sum", "mean", "min", "max", "std"],
        trans_primitives=[],
        max_depth=2,
    )
    print(f"{case['folder']}: {time.process_time() - start:.1f} CPU s for {features.shape[1]} features", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for entry in json.loads(Path(sys.argv[1], "cases.json").read_text(encoding="utf-8")):
        if entry["folder"] in sys.argv[2:]:
            synthesise(Path(sys.argv[1]), entry)
