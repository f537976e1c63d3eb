"""Check readiness on small tables that each show one way to do harm. No model is used.

    uv run python benchmarks/small_cases.py FOLDER

FOLDER holds a file named after each function below, whose target is `y`.
"""

import re
import sys
from pathlib import Path

import pandas as pd
from runs import Run


def unchanged(run: Run, raw: pd.DataFrame, column: str) -> bool:
    return list(run.output("clean")[column]) == list(raw[column])


def text_numbers_with_an_outlier(run, raw):
    return list(run.output("clean")["load"]) == [float(each.removesuffix(" kg")) for each in raw["load"]]


def repeated_events(run, raw):
    return len(run.output("clean")) == len(raw) and run.states("duplicate_rows") == {"open"}


def copies_with_their_id(run, raw):
    dropped = list(run.output("changes")["row"])
    return len(run.output("clean")) == len(raw) - 20 and dropped == list(raw.index[raw.duplicated()])


def a_real_zero(run, raw):
    return unchanged(run, raw, "rent")


def a_real_minus_one(run, raw):
    return unchanged(run, raw, "Time")


def a_certain_code(run, raw):
    code = raw["a"].mode()[0]
    cells = {(row, name) for name in "ab" for row in raw.index[raw[name] == code]}
    listed = set(run.output("changes")[["row", "column"]].itertuples(index=False))
    return listed == cells and run.output("clean")[["a", "b"]].isna().sum().sum() == len(cells)


def similar_labels_that_differ(run, raw):
    return unchanged(run, raw, "kind")


def a_count_named_like_an_id(run, raw):
    return set(run.output("train")["lines_of_code"]) <= set(raw["lines_of_code"])


def two_real_clusters(run, raw):
    return unchanged(run, raw, "order_amount")


def an_impossible_target(run, raw):
    about = [(each["severity"], each["state"]) for each in run.findings if each["column"] == "y"]
    return ("high", "open") in about and all(state != "fixed" for _, state in about) and run.status != "ready"


def rows_that_were_not_read(run, raw):
    return run.states("unread_rows") == {"open"} and run.status != "ready"


def no_half_read_cell(run, raw):
    return unchanged(run, raw, "area")


def signs_in_labels(run, raw):
    names = [name for name in run.output("train") if name.startswith("kind")]
    return len(names) == raw["kind"].nunique() and not any(re.search(r"_[0-9]+$", name) for name in names)


def headers_that_our_sql_uses(run, raw):
    return run.used == set(raw) - {"y"}


def headers_that_differ_in_case(run, raw):
    return unchanged(run, raw, "y") and set(run.output("train")["y"]) <= set(raw["y"])


CASES = (
    text_numbers_with_an_outlier,
    repeated_events,
    copies_with_their_id,
    a_real_zero,
    a_real_minus_one,
    a_certain_code,
    similar_labels_that_differ,
    a_count_named_like_an_id,
    two_real_clusters,
    an_impossible_target,
    rows_that_were_not_read,
    no_half_read_cell,
    signs_in_labels,
    headers_that_our_sql_uses,
    headers_that_differ_in_case,
)

if __name__ == "__main__":
    passed = 0
    for case in CASES:
        path = Path(sys.argv[1], f"{case.__name__}.csv")
        run = Run(path, "y")
        is_right = bool(case(run, pd.read_csv(path, on_bad_lines="skip"))) and not run.setbacks
        passed += is_right
        found = ", ".join(f"{each['key']} ({each['state']})" for each in run.findings)
        print(f"{'ok    ' if is_right else 'FAILED'} {case.__name__}: {run.status}. {found}")
    print(f"\n{passed} of {len(CASES)} cases give the expected result.")
