"""Each table of a file has its own ledger, which starts from any that the first release kept for the whole file."""

import json
import shutil
import uuid

import pytest

from datavet.research.ledger import note_tests, respecting_origins, sheet_key
from datavet.research.sealing import SplitRule
from datavet.settings import private_folder
from datavet.tables.readers import json_records
from tests.support.release import FORMAT_1
from tests.support.research import garden, loaded, result_of, two_gardens
from tests.support.tables import Read, saved

[RELEASED] = (FORMAT_1 / "ledgers").iterdir()


@pytest.fixture
def file_hash():
    return uuid.uuid4().hex


def water(sealed_by=None):
    return result_of(garden(), "height", "water").planned.model_copy(update={"sealed_by": sealed_by})


def two_lists():
    return saved(json.dumps({"north": garden(30).to_dict("records"), "south": garden(20).to_dict("records")}), "a.json")


@pytest.mark.parametrize(("make", "streamed"), [(two_gardens, False), (two_lists, False), (two_lists, True)])
def test_each_table_has_one_ledger_whether_named_or_chosen_by_default(make, streamed, file_hash, monkeypatch):
    if streamed:
        monkeypatch.setattr(json_records, "STREAM_FROM_BYTES", 0)
    file = make()
    default, north, south = (sheet_key(Read(file, sheet=each).cells) for each in (None, "north", "south"))
    respecting_origins(file_hash, [water(SplitRule())], default)
    note_tests(file_hash, {"a": 0.1}, default)
    assert [note_tests(file_hash, {"b": 0.2}, each) for each in (north, south)] == [[0.1], []]
    stated = [respecting_origins(file_hash, [water()], each)[0][0] for each in (north, south)]
    assert [each.sealed_by for each in stated] == [SplitRule(), None]


def test_a_file_of_one_table_keeps_the_ledger_of_its_hash():
    assert sheet_key(Read(garden()).cells) is None


@pytest.mark.parametrize("sheet", ["north", "south"])
def test_a_released_ledger_counts_against_every_sheet(file_hash, sheet):
    copy = shutil.copy(RELEASED, private_folder("ledgers") / f"{file_hash}.json")
    assert respecting_origins(file_hash, [water()], sheet)[0][0].sealed_by == SplitRule()
    assert "another way" in respecting_origins(file_hash, [water(SplitRule(group="bed"))], sheet)[1][0]
    assert note_tests(file_hash, {"new": 0.5}, sheet) == list(loaded(RELEASED)["tests"].values())
    assert copy.read_bytes() == RELEASED.read_bytes()


def released_ledger(file_hash, sheet=None, **content):
    name = f"{file_hash}-{sheet}" if sheet else file_hash
    (private_folder("ledgers") / f"{name}.json").write_text(json.dumps({"format": 1, **content}))


def test_a_sheet_keeps_its_own_released_tests_beside_those_of_its_file(file_hash):
    released_ledger(file_hash, tests={"a": 0.1, "b": 0.2})
    released_ledger(file_hash, "north", tests={"b": 0.3, "c": 0.4})
    assert note_tests(file_hash, {"d": 0.5}, "north") == [0.1, 0.3, 0.4]
    assert note_tests(file_hash, {"a": 0.1}, "north") == [0.3, 0.4, 0.5]


def test_stating_first_on_an_unknown_sheet_does_not_unseal_a_proposal(file_hash):
    released_ledger(file_hash, origins=[{"pair": water().hypothesis.pair, "sealed_by": None}])
    respecting_origins(file_hash, [water(SplitRule())], "north")
    stated = [respecting_origins(file_hash, [water()], each)[0][0] for each in ("north", "south")]
    assert [each.sealed_by for each in stated] == [SplitRule(), None]
