"""A row gives the same features, warnings and errors alone as among others, in a frame or as a dict."""

import doctest
import gc
import multiprocessing
import pickle
import re
import warnings
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import datavet
from datavet.db.database import Database
from datavet.recipes import estimator, statements
from tests.support.tables import Run, plain_table

GAPS = [None, float("nan"), "", " ", "n/a", "?", "unknown"]
CELLS = {
    "x": [51.5, 7, "48.25", " 3 ", "1,5", "1.234", "1,234.5", "1e3", "1e999", "-0.0", "high", True, "4\0"],
    "colour": ["red", " blue", "GREEN", "pink", "it's", 7, 7.0, "ação", '"]', "\\"],
    "visits": [3, 3.0, "4", "4.0", "2.5", "1,5", "1.234", "12,000", "007", 10**20, "many"],
    "price": ["1.234,50", "7,25", "7.25", "1.234", 2.125, 12, "12", "cheap"],
    "weight": ["70.5 kg", "500 g", "3 litres", "80", 80.5, "7 кг"],
    "day": ["21/07/2018", "03/04/2020", "07/21/2018", "2020-02-29", "2021-02-29", pd.Timestamp("2020-05-06"), "soon"],
    "member": [True, False, "TRUE", " false", "yes", 1],
}
ROW = {name: cells[0] for name, cells in CELLS.items()}
rows = st.fixed_dictionaries({name: st.sampled_from([*cells, *cells, *GAPS]) for name, cells in CELLS.items()})


@pytest.fixture(scope="module")
def recipe_file():
    table = plain_table(
        visits=lambda table, chance: chance.poisson(3, len(table)),
        price=[f"{number * 1.37:.2f}".replace(".", ",") for number in range(1, 90)],
        weight=[f"{50 + number / 2} kg" for number in range(70)],
        day=[f"{day:02}/0{month}/2019" for day in range(1, 29) for month in (1, 4, 7)],
        member=[True, False, False],
    )
    table["colour"] = table["colour"].where(table.index % 9 > 0, "7")
    return Run(table).recipe_file


@pytest.fixture(scope="module")
def recipe(recipe_file):
    return datavet.load_recipe(recipe_file)


def transformed(recipe, table):
    """The features, and what was said of which column, without the counts and examples, or the contract."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        features = recipe.transform(table)
    said = (str(warning.message) for warning in caught)
    return features, {re.sub(r"\d+ cells? such as .* are not", "", text) for text in said if "the contract" not in text}


@settings(max_examples=25, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(st.lists(rows, min_size=2, max_size=4))
def test_a_row_gives_alone_what_it_gives_in_a_table(recipe, table):
    whole, said = transformed(recipe, table)
    alone = [transformed(recipe, row) for row in table]
    pd.testing.assert_frame_equal(pd.concat([row for row, __ in alone], ignore_index=True), whole, check_exact=True)
    assert set().union(*(said_of_it for __, said_of_it in alone)) == said
    frame, said_of_frame = transformed(recipe, pd.DataFrame(table, dtype=object))
    pd.testing.assert_frame_equal(frame, whole, check_exact=True)
    assert said_of_frame == said


def test_a_long_table_gives_what_the_prepared_query_gives(recipe):
    table = [ROW | {name: cell} for name, cells in CELLS.items() for cell in (*cells, *GAPS)]
    copies = estimator.MOST_CELLS_PREPARED // len(table) // len(ROW) + 1
    (short, said), (long, said_of_long) = transformed(recipe, table), transformed(recipe, table * copies)
    pd.testing.assert_frame_equal(long, pd.concat([short] * copies, ignore_index=True), check_exact=True)
    assert said_of_long == said


@pytest.mark.parametrize(
    ("name", "cell", "value", "warning"),
    [
        ("x", "1,234.5", 1234.5, None),
        ("x", "1,5", 1.5, "decimal mark ','"),
        ("visits", "1.234", 1.234, None),
        ("visits", "1,5", 1.5, "decimal mark ','"),
        ("price", "1.234", 1234, None),
        ("price", 1.234, 1.234, None),
        ("day", "07/21/2018", 21, "month"),
        ("day", "2020-02-29", 29, None),
        ("visits", "many", 3, "not integer"),
    ],
)
def test_only_a_cell_that_cannot_be_in_the_recorded_convention_is_read_in_the_other(recipe, name, cell, value, warning):
    features, said = transformed(recipe, ROW | {name: cell})
    assert features["day_day" if name == "day" else name].item() == value
    assert [warning in message.replace(":  ", ": not ") for message in said] == ([True] if warning else [])


def test_a_row_is_refused_alone_and_among_others_in_the_same_words(recipe, monkeypatch):
    recipe.transform(ROW)
    monkeypatch.setenv("DATAVET_MAX_CELL_CHARS", "50")
    lacking = {name: cell for name, cell in ROW.items() if name != "price"}
    for row, reason in ((lacking, "needs 'price'"), (ROW | {"colour": "r" * 51}, "of 'colour'")):
        messages = set()
        for table in (row, [ROW, row], pd.DataFrame([row])):
            with pytest.raises(datavet.InputError, match=reason) as refusal:
                recipe.transform(table)
            messages.add(str(refusal.value))
        assert len(messages) == 1
    for table, reason in (([], "no rows"), ([1, 2], "not list")):
        with pytest.raises(datavet.InputError, match=reason):
            recipe.transform(table)


def test_the_query_is_prepared_once_whatever_is_missing(recipe_file, monkeypatch):
    recipe, commands, run = datavet.load_recipe(recipe_file), [], Database.run
    recipe.transform(ROW)
    monkeypatch.setattr(Database, "run", lambda db, sql: commands.append(sql.split()[0]) or run(db, sql))
    for name in ROW:
        recipe.transform(ROW | {name: None})
    assert commands
    assert "PREPARE" not in commands


def test_a_refitted_recipe_uses_its_new_values(recipe_file):
    recipe = datavet.load_recipe(recipe_file)
    for median in (10, 20):
        recipe.fit([ROW | {"x": median}] * 4, ["yes", "no"] * 2)
        assert recipe.transform(ROW | {"x": None})["x"].item() == median


def test_threads_share_one_recipe(recipe):
    with ThreadPoolExecutor(4) as pool:
        found = pool.map(lambda x: recipe.transform(ROW | {"x": x})["x"].item(), range(24))
    assert list(found) == list(range(24))


def test_a_used_recipe_pickles_and_its_connection_goes_with_it(recipe):
    features = recipe.transform(ROW)
    copy = pickle.loads(pickle.dumps(recipe))
    pd.testing.assert_frame_equal(copy.transform(ROW), features)
    gc.collect()
    kept = len(statements._kept)
    del copy
    gc.collect()
    assert len(statements._kept) == kept - 1


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="This system cannot fork.")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_forked_while_another_thread_transforms_has_a_connection_of_its_own(recipe):
    context = multiprocessing.get_context("fork")
    answer = context.Value("d", 0)
    child = context.Process(target=lambda: setattr(answer, "value", recipe.transform(ROW)["x"].item()), daemon=True)
    with statements.kept_statements(recipe), ThreadPoolExecutor(1) as pool:
        pool.submit(child.start).result()
    child.join(120)
    assert answer.value == recipe.transform(ROW)["x"].item() == ROW["x"]


def test_the_examples_in_the_docstrings_run():
    failed, attempted = doctest.testmod(estimator)
    assert (failed, attempted > 0) == (0, True)


def test_a_unit_in_another_script_is_read_after_rows_without_one():
    run = Run(plain_table(load=[f"{number} кг" for number in range(50, 99)]), accept=["all"])
    recipe, row = datavet.load_recipe(run.recipe_file), {"x": 50, "colour": "red"}
    assert [recipe.transform(row | {"load": cell})["load"].item() for cell in ("60", "61 кг", "62")] == [60, 61, 62]
