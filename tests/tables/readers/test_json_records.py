import json

import pytest

from datavet.tables.readers import json_records
from tests.support.tables import Read, Run, plain_table, saved

RECORDS = [{"a": 1}, {"a": 2}]


@pytest.fixture(autouse=True, params=["in memory", "streamed"])
def either_route(request, monkeypatch):
    if request.param == "streamed":
        monkeypatch.setattr(json_records, "STREAM_FROM_BYTES", 0)


@pytest.mark.parametrize(
    ("document", "given", "key"),
    [
        (RECORDS, None, None),
        ({"result": {"rows": RECORDS}}, None, "result.rows"),
        ({"few": RECORDS[:1], "many": RECORDS}, None, "many"),
        ({"few": RECORDS[:1], "many": RECORDS}, "few", "few"),
    ],
)
def test_the_dialect_names_the_list_that_was_read(document, given, key):
    assert Read(saved(json.dumps(document), "a.json"), sheet=given).cells.dialect.sheet == key


def test_a_recipe_applies_to_records_under_another_key_or_in_csv():
    table = plain_table(100)
    records = table.to_dict("records")
    run = Run(saved(json.dumps({"march": records}), "march.json"))
    from_json, failed = run.apply(saved(json.dumps({"april": records}), "april.json"))
    assert (len(from_json), failed) == (100, set())
    assert from_json.equals(run.apply(table)[0])
