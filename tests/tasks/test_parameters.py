from pathlib import Path

import pytest

from datavet_cli import deployed

PATHS = {
    "readiness": ("file", "out", "choices", "test"),
    "apply": ("readiness_dir", "file", "out"),
    "research": ("file", "hypotheses", "out"),
    "ask": ("out", "after"),
    "rerun": ("ask_dir", "out"),
    "benchmark": ("dataset_dir", "resume", "out"),
}


@pytest.fixture
def home(monkeypatch):
    monkeypatch.setenv("HOME", str(folder := Path("home").absolute()))
    return folder


@pytest.mark.parametrize("name", deployed.NAMES)
@pytest.mark.parametrize("typed", ["~/x", ' "~/x" ', Path("~/x")])
def test_a_tilde_is_the_home_folder_even_beside_a_folder_of_that_name(home, name, typed):
    Path("~/x").mkdir(parents=True)
    others = {"question": "~/x", "paths": [typed]} if name == "ask" else {"paths": [typed]} if name == "rerun" else {}
    taken = getattr(deployed, name).validate_parameters(dict.fromkeys(PATHS[name], typed) | others)
    assert {*(taken[key] for key in PATHS[name]), *taken.get("paths", ())} == {str(home / "x")}
    assert taken.get("question") in (None, "~/x")


@pytest.mark.parametrize("typed", ["~$sales.xlsx", "a/~/b.csv", "./~/b.csv", "postgresql://ana@host/shop"])
def test_other_paths_stay_as_they_are(home, typed):
    assert deployed.readiness.validate_parameters({"file": typed})["file"] == typed
