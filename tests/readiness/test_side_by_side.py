"""The shortcuts of larger tables change no result. Here a small table takes them too."""

import threading

import numpy as np
import pandas as pd
import pytest

from datavet.db import frame, uniqueness
from datavet.db.database import database
from datavet.db.frame import open_frame
from datavet.db.sql import UNIT_SEPARATOR, texts
from datavet.readiness.rules import examination
from datavet.readiness.scoring.baseline import with_reliance
from datavet.tables import spellings
from tests.support.tables import CUSTOMERS, Run, plain_table


@pytest.fixture
def share(monkeypatch):
    def begin():
        for module in (frame, uniqueness, spellings):
            monkeypatch.setattr(module, "FEWEST_SHARED_CELLS", 1)

    return begin


def test_working_ahead_gives_the_same_findings_and_recipe(share):
    table = pd.read_csv(CUSTOMERS, dtype=str, keep_default_na=False).head(300)
    in_turn = Run(table, "churned")
    expected = in_turn.table.profile, in_turn.evaluation, in_turn.prepared.files
    share()
    ahead = Run(table, "churned")
    assert (ahead.table.profile, ahead.evaluation, ahead.prepared.files) == expected


def test_an_error_in_working_ahead_is_reported_with_its_column(share, monkeypatch):
    infer = examination.infer
    monkeypatch.setattr(examination, "infer", lambda view, context: 1 / 0 if view.name == "x" else infer(view, context))
    monkeypatch.setenv("DATAVET_STRICT", "false")
    share()
    assert any("'x' failed (ZeroDivisionError)" in part for part in Run(plain_table(100)).evaluation.skipped_parts)


@pytest.mark.parametrize(("differs_in", "repeats"), [([], 1), (["flag"], 0), (["n0"], 0)])
def test_a_copied_row_is_found_though_a_few_columns_tell_the_others_apart(share, differs_in, repeats):
    chance = np.random.default_rng(0)
    table = pd.DataFrame(chance.normal(size=(100, 7)).round(4)).add_prefix("n").assign(flag=chance.integers(0, 2, 100))
    table = table.iloc[[*range(100), 0]].reset_index(drop=True)
    table.loc[100, differs_in] = 1 - table.loc[100, differs_in]
    # No column alone is a key.
    table.iloc[1:3, :7] = table.iloc[3:5, :7].to_numpy() + np.eye(2, 7)
    share()
    run = Run(table, None)
    assert run.split.repeats.count == repeats
    assert {key.repeats for key in run.contracted.recipe().contract.keys if key.kind == "row"} == {repeats}


def test_the_split_table_keeps_what_was_learned_about_its_columns():
    run = Run(plain_table(100))
    with database() as db:
        typed, split = open_frame(db, run.table.file.path), run.split.open(db)
        assert list(map(str, typed.columns.values())) == list(map(str, split.columns.values()))
        assert len(set(map(str, split.columns.values()))) == len(split.columns)


def test_reliance_is_the_same_when_the_folds_are_fitted_again():
    run = Run(plain_table(300))
    assert run.first_score.reliance == () != run.score.reliance
    assert with_reliance(run.first_score, run.prepared, run.split, run.evaluation) == run.score


def test_two_jobs_have_their_own_connections_and_do_shared_work_once():
    both, done = threading.Barrier(2, timeout=60), []
    with database() as db:

        def job():
            both.wait()
            return db.connection, db.remembered("work", lambda: done.append(db.value("SELECT 1")))

        (first, __), (second, __) = db.side_by_side([job, job])
        assert len({id(first), id(second), id(db.connection)}) == 3
    assert done == [1]


@pytest.mark.parametrize("odd", ["", "it's", f"a{UNIT_SEPARATOR}b", UNIT_SEPARATOR, "{{ x }}", "é\n"])
@pytest.mark.parametrize("others", [0, 20])
def test_a_list_of_texts_comes_back_as_it_was(odd, others):
    values = [odd, *map(str, range(others)), ""]
    with database() as db:
        assert db.value(f"SELECT {texts(values)}") == values
