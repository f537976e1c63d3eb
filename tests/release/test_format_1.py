"""Today's code opens what the first release stored. The waiting runs are resumed in `tests/service`."""

import pickle
import shutil

import pandas as pd
import pytest
from sklearn.base import clone

import datavet
from datavet.recipes.apply import recipe_files, replay
from datavet.research.hypotheses.planned import Proposal
from datavet.research.ledger import note_tests, respecting_origins
from datavet.settings import private_folder
from datavet.tables.options import ReadOptions
from datavet.tables.stored import read_input
from tests.support import commands
from tests.support.release import FORMAT_1
from tests.support.research import loaded

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


def as_written(name):
    return pd.read_csv(FORMAT_1 / name, dtype=str, keep_default_na=False)


def assert_same(ours, name):
    pd.testing.assert_frame_equal(ours, pd.read_csv(FORMAT_1 / name), check_dtype=False, atol=1e-3)


def test_a_run_folder_prepares_a_later_file_as_it_did():
    replayed = replay(
        *recipe_files(FORMAT_1 / "run"), read_input(FORMAT_1 / "later.csv", ReadOptions()), ReadOptions(), ".csv"
    )
    assert replayed.file.text() == (FORMAT_1 / "later_features.csv").read_text()
    assert not replayed.validation.failed
    assert_same(datavet.load_recipe(FORMAT_1 / "run").transform(as_written("later.csv")), "later_features.csv")


def test_a_pickled_pipeline_predicts_as_it_did_and_can_be_fitted_again():
    pipeline = pickle.loads((FORMAT_1 / "pipeline.pickle").read_bytes())
    later = as_written("later.csv")
    predicted = pd.DataFrame(pipeline.predict_proba(later), columns=list(pipeline.classes_))
    assert_same(predicted, "later_predictions.csv")
    parcels = as_written("parcels.csv").query("arrival in ['delayed', 'punctual']")
    refitted = clone(pipeline).fit(parcels.drop(columns="arrival"), parcels["arrival"])
    assert (refitted.predict(later) == pipeline.predict(later)).mean() > 0.8


def test_a_copied_config_loads_without_a_warning():
    shutil.copytree(FORMAT_1 / "config", "config")
    done = commands.datavet("agents")
    assert (done.returncode, done.stderr) == (0, "")
    assert "accept_suggestions" in done.stdout


def test_a_ledger_still_keeps_a_proposed_hypothesis_to_its_sealed_rows():
    [ledger] = (FORMAT_1 / "ledgers").iterdir()
    shutil.copy(ledger, private_folder("ledgers"))
    proposed = Proposal.model_validate(loaded(FORMAT_1 / "waiting/research.json")["proposal-1"]).tests[0]
    [stated], [caution] = respecting_origins(ledger.stem, [proposed.model_copy(update={"sealed_by": None})])
    assert stated.sealed_by == proposed.sealed_by
    assert "An earlier run proposed H1" in caution
    assert note_tests(ledger.stem, {}) == list(loaded(ledger)["tests"].values())
