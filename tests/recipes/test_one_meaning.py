"""A recipe gives a row the same values alone, in a batch, and in the exported SQL."""

import duckdb
import pandas as pd
import pytest

import datavet
from datavet.recipes.export import export_sql
from tests.support.tables import Run, plain_table, saved
from tests.support.workbooks import xlsx

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    columns = {
        "sales": [f"{400 + 7 * at},{at + 11}" for at in range(40)],
        "day": ["25/03/2021", "02/04/2021", "14/05/2021"],
        "quantity": range(100, 140),
        "weight": [f"{at} kg" for at in range(50, 90)],
        "stock": ["unknown", *range(300, 339)],
    }
    return Run(saved(plain_table(80, **columns), tmp_path_factory.mktemp("first") / "table.csv"))


def later(**columns):
    row = {
        "x": "50",
        "colour": "red",
        "y": "no",
        "sales": "1,5",
        "day": "25/03/2021",
        "quantity": "7",
        "weight": "5 kg",
    }
    return pd.DataFrame(row | {"stock": "3"} | columns)


def exported(run, table):
    with duckdb.connect() as connection:
        connection.read_csv(str(saved(table)), all_varchar=True).create_view("raw")
        return connection.sql(export_sql(run.prepared.recipe())).df()


def test_a_rows_features_do_not_depend_on_its_batch(run):
    recipe = datavet.load_recipe(run.recipe_file)
    rows = later(sales=["5.682", "261.96", "3,5"], day=["03/04/2021", "03/25/2021", "25/03/2021"])
    together = recipe.transform(rows)
    pd.testing.assert_frame_equal(together, pd.concat([recipe.transform(rows[at : at + 1]) for at in range(3)]))
    assert (list(together["sales"]), list(together["day_month"])) == ([5682, 261.96, 3.5], [4, 3, 3])


def test_a_frames_own_number_is_itself_beside_any_text(run):
    features = datavet.load_recipe(run.recipe_file).transform(later(sales=[5.682, "1,5"], stock=[512.5, "unknown"]))
    assert (list(features["sales"]), features["stock"][0]) == ([5.682, 1.5], 512.5)


def test_a_sheets_percent_cells_mean_the_same_in_a_frame():
    path = xlsx([["share", "n"], *([(at / 100, "0%"), at] for at in range(1, 40))])
    result = datavet.vet(path)
    assert list(result.clean["share"]) == list(range(1, 40))
    assert list(result.recipe.transform(pd.read_excel(path))["share"]) == list(range(1, 40))


def test_a_batch_in_another_convention_gets_a_warning(run):
    with pytest.warns(UserWarning, match="'sales'.*decimal mark '.'"):
        datavet.load_recipe(run.recipe_file).transform(later(sales=["5.682", "261.96"]))


def test_the_sql_reads_whole_numbers_as_pandas_writes_them_beside_a_gap(run):
    assert list(exported(run, later(quantity=["12.0", None, "1e+05"]))["quantity"].fillna(-1)) == [12, -1, 100_000]


@pytest.mark.parametrize(
    ("name", "cell"), [("quantity", "12.5"), ("quantity", "many"), ("day", "03/25/2021"), ("weight", "3 km")]
)
def test_the_sql_fails_on_a_cell_that_does_not_fit(run, name, cell):
    with pytest.raises(duckdb.Error, match=f"{name} cannot be read: {cell}"):
        exported(run, later(**{name: [cell]}))


def test_the_sql_takes_a_word_for_missing_as_apply_does(run):
    assert exported(run, later(quantity=["unknown"], weight=["N/A"]))[["quantity", "weight"]].isna().all(axis=None)
