"""Runs that were waiting under the first release go on as their users were shown."""

import json
import shutil

import pandas as pd
import pytest

from datavet.settings import private_folder
from tests.support.release import FORMAT_1
from tests.support.research import loaded
from tests.support.service import api, reaches, serving, start
from tests.support.tables import datavet, parquet

RUNS = {
    "review": ("readiness", {"file": "parcels.csv", "target": "arrival", "review": True}, ["--except", 7]),
    "research": ("research", {"file": "garden.csv", "outcome": "height"}, [1, 2]),
}


def test_waiting_runs_keep_their_questions_splits_steps_and_feature_names():
    api("GET", "health")
    with serving():
        pass
    ids = {}
    for name, (flow, parameters, _) in RUNS.items():
        shutil.copy(FORMAT_1 / parameters["file"], ".")
        ids[name] = start(flow, **parameters)
        shutil.copy(FORMAT_1 / f"waiting/{name}.json", private_folder("waiting") / f"{ids[name]}.json")
    with serving():
        for name, (*_, numbers) in RUNS.items():
            reaches(ids[name], "Suspended")
            [asked] = [
                each for each in json.loads(datavet("pending", "--json").stdout)["runs"] if each["id"] == ids[name]
            ]
            shown = loaded(FORMAT_1 / f"waiting/{name}_question.json")["choices"]
            assert [each["text"] for each in asked["choices"]] == shown
            assert datavet("decide", ids[name], "approve", *numbers).returncode == 0
        for each in ids.values():
            reaches(each, "Completed")

    for part in ("train.parquet", "test.parquet"):
        pd.testing.assert_frame_equal(parquet(f"reviewed/{part}"), parquet(FORMAT_1 / "resumed" / part))
    recipe, released = loaded("reviewed/recipe.json"), loaded(FORMAT_1 / "resumed/recipe.json")
    assert {name: recipe[name] for name in released} == released
    ours, theirs = (loaded(each)["results"] for each in ("studied/results.json", FORMAT_1 / "resumed/results.json"))
    assert [(each["n"], each["verdict"]) for each in ours] == [(each["n"], each["verdict"]) for each in theirs]
    assert [each["estimate"] for each in ours] == pytest.approx([each["estimate"] for each in theirs])
