"""Today's code opens what 0.1.0 stored. The waiting runs are resumed in `tests/service`."""

import io
import pickle
import shutil

import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

import datavet
from datavet.recipes.apply import recipe_files, replay
from datavet.research.hypotheses.planned import Proposal
from datavet.research.ledger import note_tests, respecting_origins
from datavet.settings import private_folder
from datavet.tables.options import ReadOptions
from datavet.tables.stored import read_input
from datavet_cli.app.stored.visitors import visitor_folder
from tests.support.release import RELEASE_0_1
from tests.support.research import loaded
from tests.support.tables import ROOT, in_one_database, parquet

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
LATER = RELEASE_0_1 / "later_shipments.csv"


def as_written(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


@in_one_database()
def applied(recipe, suite, table):
    return replay(recipe, suite, read_input(table, ReadOptions()), ReadOptions(), ".csv")


def assert_same(ours, path, **tolerance):
    """Compare a frame with a stored one, as values and not as the text of a file."""
    expected = pd.read_csv(path, keep_default_na=False, na_values=[""])
    found = pd.read_csv(io.StringIO(ours.to_csv(index=False)), keep_default_na=False, na_values=[""])
    pd.testing.assert_frame_equal(found, expected, check_dtype=False, **({"rtol": 1e-12} | tolerance))


@pytest.mark.parametrize("folder", sorted((RELEASE_0_1 / "recipes").iterdir()), ids=lambda folder: folder.name)
def test_a_recipe_gives_the_features_that_it_gave(folder, tmp_path):
    (suite := tmp_path / "suite.json").write_text('{"format": 1, "expectations": []}')
    replayed = applied(folder / "recipe.json", suite, folder / "input.csv")
    assert replayed.file.text() == (folder / "output.csv").read_text(encoding="utf-8")
    recipe = pickle.loads(pickle.dumps(datavet.load_recipe(folder)))
    assert_same(recipe.transform(as_written(folder / "input.csv")), folder / "output.csv")


def test_a_run_folder_prepares_a_later_file_as_it_did():
    replayed = applied(*recipe_files(RELEASE_0_1 / "run"), LATER)
    assert replayed.file.text() == (RELEASE_0_1 / "later_features.csv").read_text()
    assert replayed.report.status == "ok"


def test_edited_choices_give_the_clean_table_that_they_gave():
    datavet.vet(RELEASE_0_1 / "shipments.csv", "arrival", choices=RELEASE_0_1 / "run/choices.yaml", out="again")
    pd.testing.assert_frame_equal(parquet("again/clean.parquet"), parquet(RELEASE_0_1 / "clean_with_choices.parquet"))


def test_a_pickled_preparer_keeps_its_parameters_and_its_features():
    preparer = pickle.loads((RELEASE_0_1 / "pickles/preparer.pickle").read_bytes())
    assert preparer.get_params() == {"accept": ["all"], "refuse": "disguised_missing:service", "choices": None}
    later = as_written(LATER)[preparer.feature_names_in_]
    for opened in (preparer, pickle.loads(pickle.dumps(preparer))):
        assert_same(opened.transform(later), RELEASE_0_1 / "pickles/preparer_features.csv")


def test_a_pickled_pipeline_predicts_as_it_did():
    pipeline = pickle.loads((RELEASE_0_1 / "pickles/pipeline.pickle").read_bytes())
    predicted = pd.DataFrame(pipeline.predict_proba(as_written(LATER)), columns=list(pipeline.classes_))
    assert_same(predicted, RELEASE_0_1 / "pickles/pipeline_predictions.csv", atol=1e-9)


def test_a_ledger_still_keeps_a_proposed_hypothesis_to_its_sealed_rows(monkeypatch, tmp_path):
    monkeypatch.setenv("DATAVET_HOME", str(tmp_path))
    [ledger] = (RELEASE_0_1 / "ledgers").iterdir()
    shutil.copy(ledger, private_folder("ledgers"))
    proposed = Proposal.model_validate(loaded(RELEASE_0_1 / "waiting/research.json")["proposal-1"]).tests[0]
    [stated], __ = respecting_origins(ledger.stem, [proposed.model_copy(update={"sealed_by": None})])
    assert stated.sealed_by == proposed.sealed_by
    assert note_tests(ledger.stem, {}) == list(loaded(ledger)["tests"].values())


@pytest.mark.parametrize(("tab", "result"), [("readiness", "Ready"), ("later", "Prepared 25 rows")])
def test_the_page_shows_a_visitors_runs(tab, result, monkeypatch, tmp_path):
    monkeypatch.setenv("DATAVET_HOME", str(tmp_path))
    visitor = shutil.copytree(RELEASE_0_1 / "visitor", visitor_folder(name := "0" * 32))
    for path in visitor.glob("*/run-*/parameters.json"):
        path.write_text(path.read_text("utf-8").replace("VISITOR", visitor.as_posix()), "utf-8")
    page = AppTest.from_file(ROOT / "datavet_cli/app/page.py", default_timeout=120)
    page.query_params.update(visitor=name, tab=tab)
    page.run()
    assert (list(page.exception), list(page.error)) == ([], [])
    assert any(result in box.value for box in (*page.success, *page.warning))
