from pathlib import Path

import datavet
from tests.support.tables import plain_table


def test_a_tilde_is_the_home_folder_in_every_path(monkeypatch):
    (home := Path("home").absolute()).mkdir()
    monkeypatch.setenv("HOME", str(home))
    plain_table().to_csv(home / "a.csv", index=False)
    datavet.vet("~/a.csv", out="~/first")
    again = datavet.vet("~/a.csv", choices="~/first/choices.yaml")
    assert again.save("~/second") == home / "second"
    datavet.load_recipe("~/second")
    assert not Path("~").exists()
