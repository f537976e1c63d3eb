"""Check readiness on small tables that each show one way to misread a value. No model is used.

    uv run python benchmarks/value_cases.py FOLDER [CASE...]

FOLDER holds a folder named after each function below. The target is `y`, where a table has such a column.
"""

import sys
import tempfile
import warnings
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd

import datavet
from datavet.recipes.apply import recipe_files, replay
from datavet.recipes.export import export_sql
from datavet.recipes.recipe import read_recipe
from datavet.tables.options import ReadOptions
from datavet.tables.stored import read_input


def vetted(folder: Path, target: str | None = "y", name: str = "table.*", **options):
    return datavet.vet(min(folder.glob(name)), target, **options)


def written(folder: Path, name: str = "table.csv", **options) -> pd.DataFrame:
    return pd.read_csv(folder / name, dtype=str, keep_default_na=False, **options)


def asks(result, column: str) -> bool:
    return any((finding.column, finding.state) == (column, "open") for finding in result.findings)


def same(found, expected) -> bool:
    return np.allclose(pd.Series(found).astype(float), pd.Series(expected).astype(float), equal_nan=True)


def stays(folder: Path, column: str, **options) -> bool:
    return list(vetted(folder, **options).clean[column]) == list(written(folder)[column])


def sizes(cells: pd.Series) -> pd.Series:
    return pd.to_numeric(cells.str.replace(",", "").str.extract(r"([0-9.]+)")[0])


def saved(result) -> Path:
    result.save(out := Path(tempfile.mkdtemp()) / "run")
    return out


def credit_marks(folder):
    cells = written(folder)["balance"]
    signed = sizes(cells) * np.where(cells.str.endswith("CR"), -1, 1)
    return asks(vetted(folder), "balance") and same(vetted(folder, accept="all").clean["balance"], signed)


def debit_and_credit_marks(folder):
    cells = written(folder)["amount"]
    return same(vetted(folder, accept="all").clean["amount"], sizes(cells) * np.where(cells.str.endswith("DR"), -1, 1))


def negatives_behind_an_apostrophe(folder):
    result = vetted(folder, accept="all")
    return same(result.clean["net_total"], written(folder)["net_total"].str.lstrip("'")) and "net_total" in result.train


def numbers_with_status_flags(folder):
    cells = written(folder, "table.tsv", sep="\t").iloc[:, -1]
    return same(vetted(folder, accept="all").clean[cells.name.strip()], sizes(cells))


def a_bound_among_percent_cells(folder):
    cells = pd.read_excel(folder / "table.xlsx", engine="calamine").iloc[:, -1]
    shown = [float(cell.strip("<%")) if isinstance(cell, str) else 100 * cell for cell in cells]
    return same(vetted(folder, accept="all").clean[cells.name], shown)


def long_ids_with_gaps(folder):
    cells = vetted(folder).clean["reply_to"]
    return ["" if pd.isna(cell) else str(cell) for cell in cells] == list(written(folder)["reply_to"])


def versions_that_look_like_dates(folder):
    return stays(folder, "python")


def codes_with_an_e(folder):
    return stays(folder, "plate_well")


def codes_padded_by_their_format(folder):
    cells = vetted(folder).clean.iloc[:, -1]
    return cells.str.fullmatch("[0-9]{5}").all() and cells.str.startswith("0").any()


def births_in_the_future(folder):
    years = pd.to_datetime(vetted(folder, accept="all").clean["date_of_birth"]).dt.year
    return asks(vetted(folder), "date_of_birth") and years.between(1920, 1960).all()


def two_digit_years_across_fifty(folder):
    years = pd.to_datetime(vetted(folder, accept="all").clean["matures_on"]).dt.year
    return years.max() - years.min() < 50


def zones_named_by_letters(folder):
    cells = written(folder)["created_at"].str.replace(" EST", "-05:00").str.replace(" EDT", "-04:00")
    return list(vetted(folder).clean["created_at"]) == list(pd.to_datetime(cells, utc=True).dt.tz_localize(None))


def local_hour_and_day(folder):
    cells = written(folder)
    features = vetted(folder).recipe.transform(cells)
    return same(features["ordered_at_hour"], cells["ordered_at"].str[11:13]) and same(
        features["ordered_at_day"], cells["ordered_at"].str[8:10]
    )


def a_row_of_descriptions(folder):
    clean = vetted(folder, None).clean
    return list(clean) == list(written(folder)) and same(clean["age"], written(folder)["age"][1:])


def a_preamble_is_no_table(folder):
    result = vetted(folder, None)
    return all(finding.kind != "unread_rows" for finding in result.findings) and len(result.clean) == 60


def whole_numbers_with_a_point_in_sql(folder):
    query = export_sql(read_recipe(saved(vetted(folder, name="first.csv"))))
    with duckdb.connect() as connection:
        connection.read_csv(str(folder / "later.csv"), all_varchar=True).create_view("raw")
        return same(connection.sql(query).df()["quantity"], pd.read_csv(folder / "later.csv")["quantity"])


def spellings_that_would_merge(folder):
    return stays(folder, "firmware") and stays(folder, "firmware", accept="all")


def text_in_a_typed_file(folder):
    texts = pd.read_parquet(folder / "table.parquet").select_dtypes(exclude="number")
    return vetted(folder).clean[list(texts)].fillna("").to_numpy().tolist() == texts.fillna("").to_numpy().tolist()


def none_may_be_zero(folder):
    zeros = written(folder)["cigarettes"].replace("none", "0")
    return asks(vetted(folder), "cigarettes") and same(vetted(folder, accept="all").clean["cigarettes"], zeros)


def dates_that_read_both_ways(folder):
    return asks(vetted(folder), "paid") and stays(folder, "paid")


def months_as_the_time(folder):
    result = vetted(folder, time="month")
    return result.train["month_days"].max() < result.test["month_days"].min()


def a_total_can_be_refused(folder):
    result, rows = vetted(folder, None), len(written(folder))
    is_listed = list(result.changes["finding"]) == ["summary_rows"] and len(result.clean) == rows - 1
    return is_listed and len(vetted(folder, None, refuse="summary_rows").clean) == rows


def a_row_that_happens_to_add_up(folder):
    files, later = recipe_files(saved(vetted(folder, None, "first.csv"))), folder / "later.csv"
    replayed = replay(*files, read_input(later, ReadOptions()), ReadOptions(), ".parquet")
    return len(pd.read_parquet(replayed.file.path)) == len(pd.read_csv(later))


def a_merged_amount(folder):
    stored = pd.read_excel(folder / "table.xlsx", engine="calamine").select_dtypes("number")
    return same(vetted(folder, None).clean[list(stored)].sum(), stored.sum())


def percent_cells(folder):
    return same(vetted(folder, name="table.xlsx").clean["rate"], vetted(folder, name="table.csv").clean["rate"])


def an_open_document(folder):
    return vetted(folder, None).clean.shape == pd.read_excel(folder / "table.ods", engine="calamine").shape


def a_counter_that_predicts(folder):
    return "dose_mg" in vetted(folder).train


def a_row_alone_and_in_a_batch(folder):
    recipe, later = vetted(folder).recipe, written(folder, "later.csv")
    return same(recipe.transform(later[:1]).iloc[0], recipe.transform(later).iloc[0])


def an_accepted_merge_is_that_merge(folder):
    first = saved(vetted(folder, name="first.csv", accept="inconsistent_categories:town"))
    result = vetted(folder, name="later.csv", choices=first / "choices.yaml")
    towns = set(written(folder, "later.csv")["town"])
    return asks(result, "town") and {"Edmond", "Edmonds"} <= towns & set(result.clean["town"])


def numbers_outnumbered_by_words(folder):
    result, amounts = vetted(folder), pd.to_numeric(written(folder)["y"], errors="coerce").dropna()
    labelled = pd.concat([result.train, result.test])["y"]
    return result.recipe.recipe.task == "regression" and same(sorted(labelled), sorted(amounts))


def labels_that_end_in_a_letter(folder):
    return stays(folder, "layout", accept="all")


def passes(folder: Path) -> bool:
    try:
        is_right, error = bool(globals()[folder.name](folder)), ""
    except Exception as raised:
        is_right, error = False, repr(raised)
    print(f"{'ok    ' if is_right else 'FAILED'} {folder.name} {error}", flush=True)
    return is_right


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    root, *named = sys.argv[1:]
    cases = [folder for folder in sorted(Path(root).iterdir()) if folder.name in (named or globals())]
    results = [passes(folder) for folder in cases]
    print(f"{sum(results)} of {len(results)} cases give the expected result.")
