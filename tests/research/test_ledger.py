"""A table has one ledger and one sealed half, in every copy, and keeps those that a release gave it."""

import hashlib
import io
import json
import shutil
import uuid
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from datavet.research.ledger import file_key, history_of, note_tests, respecting_origins
from datavet.research.row_order import Identity
from datavet.research.sealing import SplitRule, confirmation_mask
from datavet.settings import private_folder
from datavet.storage.files import sha256_of
from datavet.stored.ledgers import give_visitor_ledgers
from datavet.tables.options import ReadOptions
from datavet.tables.readers import json_records
from datavet_cli.app.stored import runs
from datavet_cli.app.stored.visitors import visitor_folder
from tests.support.release import FORMAT_1, RELEASE_0_1
from tests.support.research import Studied, arranged, garden, loaded, patients, result_of, sealed_rows, two_gardens
from tests.support.tables import Read, saved

[RELEASED] = (FORMAT_1 / "ledgers").iterdir()


@pytest.fixture
def file_hash():
    return uuid.uuid4().hex


@pytest.fixture(autouse=True)
def own_home(monkeypatch, tmp_path):
    monkeypatch.setenv("DATAVET_HOME", str(tmp_path / "home"))


def ledger_of(file_hash, sheet):
    """Return the key of a new table's ledger, which has taken over that of this sheet."""
    history_of(Identity(key := f"{sheet}{file_hash}", np.arange(3)), f"{file_hash}-{sheet}")
    return key


def water(sealed_by=None):
    return result_of(garden(), "height", "water").planned.model_copy(update={"sealed_by": sealed_by})


def two_lists():
    return saved(json.dumps({"north": garden(30).to_dict("records"), "south": garden(20).to_dict("records")}), "a.json")


@pytest.mark.parametrize(("make", "streamed"), [(two_gardens, False), (two_lists, False), (two_lists, True)])
def test_each_table_has_one_ledger_whether_named_or_chosen_by_default(make, streamed, monkeypatch):
    if streamed:
        monkeypatch.setattr(json_records, "STREAM_FROM_BYTES", 0)
    file = make()
    default, north, south = (arranged(file, ReadOptions(sheet=each))[1].ledger for each in (None, "north", "south"))
    respecting_origins(default, [water(SplitRule())])
    note_tests(default, {"a": 0.1})
    assert [note_tests(each, {"b": 0.2}) for each in (north, south)] == [[0.1], []]
    stated = [respecting_origins(each, [water()])[0][0] for each in (north, south)]
    assert [each.sealed_by for each in stated] == [SplitRule(), None]


def test_a_file_is_known_by_the_names_that_releases_gave_its_ledgers():
    assert file_key("hash", Read(garden()).cells) == "hash"
    assert file_key("hash", Read(two_gardens()).cells) == "hash-" + hashlib.sha256(b'"north"').hexdigest()[:16]


@pytest.mark.parametrize("sheet", ["north", "south"])
def test_a_released_ledger_counts_against_every_sheet(file_hash, sheet):
    copy = shutil.copy(RELEASED, private_folder("ledgers") / f"{file_hash}.json")
    assert respecting_origins(ledger_of(file_hash, sheet), [water()])[0][0].sealed_by == SplitRule()
    assert "another way" in respecting_origins(ledger_of(file_hash, sheet), [water(SplitRule(group="bed"))])[1][0]
    assert note_tests(ledger_of(file_hash, sheet), {"new": 0.5}) == list(loaded(RELEASED)["tests"].values())
    assert copy.read_bytes() == RELEASED.read_bytes()


def released_ledger(file_hash, sheet=None, **content):
    name = f"{file_hash}-{sheet}" if sheet else file_hash
    (private_folder("ledgers") / f"{name}.json").write_text(json.dumps({"format": 1, **content}))


def test_a_sheet_keeps_its_own_released_tests_beside_those_of_its_file(file_hash):
    released_ledger(file_hash, tests={"a": 0.1, "b": 0.2})
    released_ledger(file_hash, "north", tests={"b": 0.3, "c": 0.4})
    assert note_tests(ledger_of(file_hash, "north"), {"d": 0.5}) == [0.1, 0.3, 0.4]
    assert note_tests(ledger_of(file_hash, "north"), {"a": 0.1}) == [0.3, 0.4, 0.5]


def test_stating_first_on_an_unknown_sheet_does_not_unseal_a_proposal(file_hash):
    released_ledger(file_hash, origins=[{"pair": water().hypothesis.pair, "sealed_by": None}])
    respecting_origins(ledger_of(file_hash, "north"), [water(SplitRule())])
    stated = [respecting_origins(ledger_of(file_hash, each), [water()])[0][0] for each in ("north", "south")]
    assert [each.sealed_by for each in stated] == [SplitRule(), None]


def copies_of(table):
    """Yield files that hold the table's values in other bytes."""
    yield saved(table, "first.csv")
    table.sample(frac=1, random_state=0).to_csv("shuffled.csv", index=False, sep=";", lineterminator="\r\n")
    yield "shuffled.csv"
    table.sort_values(list(table)[-1])[list(table)[::-1]].to_parquet("sorted.parquet", index=False)
    yield "sorted.parquet"
    table.sort_values(list(table)).to_excel("book.xlsx", index=False)
    yield "book.xlsx"


def contents(rows):
    return sorted(map(tuple, rows.drop(columns="position_in_file", errors="ignore").sort_index(axis=1).values.tolist()))


@pytest.mark.parametrize(
    "table", [garden(), garden()[["bed", "fed"]], patients()], ids=["plain", "repeats", "subjects"]
)
def test_every_copy_has_the_same_ledger_and_sealed_rows_even_on_another_machine(table, monkeypatch):
    found = []
    for at, file in enumerate(copies_of(table)):
        monkeypatch.setenv("DATAVET_LEDGERS", f"ledgers-{at}")
        found.append((arranged(file)[1].ledger, contents(sealed_rows(file))))
    assert found == [found[0]] * 4
    assert len(found[0][1]) == len(table) / 2


def test_equal_rows_fall_on_both_sides():
    assert len(sealed_rows(saved(garden()[["bed", "fed"]])).drop_duplicates()) == 4


def test_the_key_and_the_sealed_rows_never_change():
    file = saved(garden(10).assign(row=range(10), day=np.datetime64("2020-01-01")))
    assert (arranged(file)[1].ledger[:16], sorted(sealed_rows(file).row)) == ("27c34c3e66c5ac70", [2, 4, 7, 8, 9])


def test_an_edited_cell_moves_hardly_a_row():
    table = garden()
    before = set(sealed_rows(saved(table)).height)
    table.loc[0, "noise"] = 0
    assert len(before ^ set(sealed_rows(saved(table)).height)) <= 2


def test_a_series_keeps_its_order_in_a_shuffled_copy():
    table = garden()[["water", "noise"]].assign(water=garden(seed=2).noise).cumsum().round(6)
    assert [contents(sealed_rows(file)) for file in copies_of(table)] == [contents(table[100:])] * 4


def test_a_file_that_is_read_otherwise_keeps_its_ledger_and_sealed_rows():
    file = saved(garden().assign(sown=[f"0{1 + at % 2}/0{3 + at % 3}/2020" for at in range(200)]))
    first, second = (ReadOptions(date_order=order) for order in ("dmy", "mdy"))
    key, sealed = arranged(file, first)[1].ledger, set(sealed_rows(file, first).height)
    respecting_origins(key, [water(SplitRule())])
    note_tests(key, {"a": 0.1})
    other = arranged(file, second)[1].ledger
    assert (other != key, note_tests(other, {}), set(sealed_rows(file, second).height)) == (True, [0.1], sealed)


@pytest.mark.parametrize("release", [FORMAT_1, RELEASE_0_1], ids=lambda release: release.name)
def test_a_table_with_a_released_ledger_keeps_its_sealed_half_in_every_later_copy(release):
    [ledger] = (release / "ledgers").iterdir()
    shutil.copy(ledger, private_folder("ledgers"))
    table = pd.read_csv(FORMAT_1 / "garden.csv")
    for file in (FORMAT_1 / "garden.csv", *copies_of(table)):
        assert contents(sealed_rows(file)) == contents(table[confirmation_mask(table, SplitRule())])
        key = arranged(file)[1].ledger
        assert note_tests(key, {}) == list(loaded(ledger)["tests"].values())
        assert "another way" not in str(respecting_origins(key, [water(SplitRule())])[1])


def test_a_kept_random_half_gets_clustered_errors_and_a_correction_for_the_search():
    table = patients()
    table.to_csv("study.csv", index=False)
    released_ledger(sha256_of(Path("study.csv")), explored=[{}])
    studied = Studied(table)
    assert contents(sealed_rows("study.csv")) == contents(table[confirmation_mask(table, SplitRule())])
    again = studied.notebook_results()
    for result in studied.results:
        assert (result.planned.test.cluster, result.planned.sealed_by) == ("patient_id", SplitRule())
        assert result.p_adjusted >= min(1, 6 * result.found.adjusted.p)
        assert again[result.id]["p_adjusted"] == pytest.approx(result.p_adjusted)


def test_a_visitor_starts_with_the_ledgers_of_their_own_earlier_studies_only(file_hash):
    released_ledger(file_hash), released_ledger("another")
    (out := Path("ann/research/run-00001/out")).mkdir(parents=True)
    (out / "run.json").write_text(json.dumps({"inputs": [{"sha256": file_hash}]}))
    Path("bob").mkdir()
    folders = [give_visitor_ledgers(Path(name), private_folder("ledgers")) for name in ("ann", "bob")]
    assert [[path.stem for path in folder.iterdir()] for folder in folders] == [[file_hash], []]


def test_runs_of_two_visitors_share_no_ledger(monkeypatch):
    environments, key = [], arranged(saved(garden()))[1].ledger

    def record(*_, env, **__):
        environments.append(env)
        return SimpleNamespace(stdin=io.BytesIO(), pid=0)

    monkeypatch.setattr(runs.subprocess, "Popen", record)
    monkeypatch.setattr(runs, "write_config", lambda folder, _: folder.mkdir(parents=True))
    for name in ("ann", "bob", "ann"):
        runs.start_run(visitor_folder(name) / "research", {}, SimpleNamespace(keys={}), {})
    seen = []
    for at, environment in enumerate(environments):
        monkeypatch.setenv("DATAVET_LEDGERS", environment["DATAVET_LEDGERS"])
        seen.append(note_tests(key, {f"test {at}": 0.1}))
    assert seen == [[], [], [0.1]]
