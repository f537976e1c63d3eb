"""Check readiness on small tables that each show one way to do harm, or one fault to repair. No model is used.

    uv run python benchmarks/small_cases.py FOLDER [CASE...]

FOLDER holds a file named after each function below, whose target is `y`.
"""

import re
import sys
from pathlib import Path

import numpy as np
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
    about = [(finding["severity"], finding["state"]) for finding in run.findings if finding["column"] == "y"]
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


def numbers_in(cells: pd.Series) -> np.ndarray:
    """A row of whole numbers for each cell."""
    return np.array([re.findall("[0-9]+", cell) for cell in cells], dtype=float)


def has_column(table: pd.DataFrame, values, factors=(1,)) -> bool:
    """Whether a numeric column holds these values, times one of the factors."""
    numeric = table.select_dtypes("number").astype(float)
    return any(np.allclose(numeric[name], values * factor) for name in numeric for factor in factors)


def is_one_number(run: Run, raw: pd.DataFrame, column: str, sizes: list[float], units: list[float]) -> bool:
    """Whether the column holds the sum of its parts, which have these sizes, in one of these units."""
    return has_column(run.output("clean")[[column]], numbers_in(raw[column]) @ sizes, [1 / unit for unit in units])


def has_a_feature_for_each_item(run: Run, raw: pd.DataFrame, column: str, separator: str) -> bool:
    ticked = raw[column].str.get_dummies(separator).set_axis(list(zip(raw["x"], raw["y"], strict=True)))
    features = pd.concat([run.output("train"), run.output("test")])
    ticked = ticked.loc[list(zip(features["x"], features["y"], strict=True))]
    return all(has_column(features, ticked[item].to_numpy()) for item in ticked)


def ranges(run, raw):
    return all(has_column(run.output("clean"), end, (1, 1000)) for end in numbers_in(raw["pay"]).T)


def hours_and_minutes(run, raw):
    return is_one_number(run, raw, "length", [3600, 60], [1, 60, 3600])


def durations_past_a_day(run, raw):
    return is_one_number(run, raw, "worked", [3600, 60, 1], [1, 60, 3600, 86_400])


def feet_and_inches(run, raw):
    return is_one_number(run, raw, "tall", [30.48, 2.54], [1, 2.54, 30.48, 100])


def two_readings_in_a_cell(run, raw):
    return all(has_column(run.output("clean"), part) for part in numbers_in(raw["reading"]).T)


def ticked_boxes_as_numbers(run, raw):
    return unchanged(run, raw, "Q5") and has_a_feature_for_each_item(run, raw, "Q5", ",")


def ticked_boxes_as_words(run, raw):
    return has_a_feature_for_each_item(run, raw, "uses", ";")


def serial_numbers_among_dates(run, raw):
    day_zero = pd.Timestamp("1899-12-30")
    days = [day_zero + pd.Timedelta(days=int(each)) if each.isdigit() else pd.Timestamp(each) for each in raw["seen"]]
    return list(run.output("clean")["seen"]) == days


def and_and_the(run, raw):
    return run.output("clean")["unit"].nunique() == 3


def a_leak_through_two_dates(run, raw):
    return any(finding["kind"] == "target_leakage" for finding in run.findings)


def several_rows_for_each_person(run, raw):
    return bool(run.states("repeated_entities", "patient"))


def one_column_settles_another(run, raw):
    towns = raw.groupby("postcode")["town"].transform(lambda each: each.mode()[0])
    return list(run.output("clean")["town"]) == list(towns) and unchanged(run, raw, "postcode")


def missing_in_another_language(run, raw):
    built = run.output("clean")["built"]
    years = pd.to_numeric(raw["built"], errors="coerce")
    return built.dtype.kind in "if" and np.allclose(built.astype(float), years, equal_nan=True)


def columns_parted_by_spaces(run, raw):
    return list(run.output("clean")) == list(raw) and all(unchanged(run, raw, name) for name in raw)


HARM = (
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
REPAIRS = (
    ranges,
    hours_and_minutes,
    durations_past_a_day,
    feet_and_inches,
    two_readings_in_a_cell,
    ticked_boxes_as_numbers,
    ticked_boxes_as_words,
    serial_numbers_among_dates,
    and_and_the,
    a_leak_through_two_dates,
    several_rows_for_each_person,
    one_column_settles_another,
    missing_in_another_language,
    columns_parted_by_spaces,
)
ACCEPTING_ALL = (and_and_the, one_column_settles_another)


def passes(case, folder: Path) -> bool:
    path = next(folder.glob(f"{case.__name__}.*"))
    try:
        run = Run(path, "y", accept=["all"] * (case in ACCEPTING_ALL))
    except Exception as error:
        print(f"FAILED {case.__name__}: {error!r}")
        return False
    raw = pd.read_csv(path, sep="," if path.suffix == ".csv" else " ", on_bad_lines="skip")
    is_right = bool(case(run, raw)) and not run.skipped_parts
    found = ", ".join(f"{finding['key']} ({finding['state']})" for finding in run.findings)
    print(f"{'ok    ' if is_right else 'FAILED'} {case.__name__}: {run.status}. {found}", flush=True)
    return is_right


if __name__ == "__main__":
    folder, *named = sys.argv[1:]
    for title, cases in {"Do no harm": HARM, "Find and repair": REPAIRS}.items():
        if results := [passes(case, Path(folder)) for case in cases if not named or case.__name__ in named]:
            print(f"{title}: {sum(results)} of {len(results)} cases give the expected result.\n")
