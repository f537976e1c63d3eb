import pytest

from datavet.readiness.choices.keys import Key, parse_key
from datavet.readiness.choices.records import Choices
from tests.support.tables import Run, plain_table

pytestmark = pytest.mark.usefixtures("shared_work")

TOWNS = [*["San Marino"] * 6, "San-Marino", *["Oslo"] * 5, "Oslo ", *["Lyon"] * 5, "LYON"]
SPACES = "inconsistent_categories:a:town:spaces"
SPELLINGS = "inconsistent_categories:a:town:label_variants"


def table():
    return plain_table(**{"a:town": TOWNS, "a": ["cook", "nurse", "?", "unknown", "cook"]})


def towns(run):
    return set(run.output("clean")["a:town"]) - {"San Marino", "Oslo", "Lyon"}


@pytest.mark.parametrize(
    ("written", "key"),
    [
        ("outliers:A", Key("outliers", "a")),
        ("outliers:a:b", Key("outliers", "a:b")),
        ("outliers:a:c", Key("outliers", "a", "c")),
        ("outliers:a:b:c:guess", Key("outliers", "a:b", "c", True)),
        ("outliers:c:guess", Key("outliers", "c:guess")),
        ("outliers:gone:c", Key("outliers", "gone:c")),
        ("duplicate_rows:guess", Key("duplicate_rows", offers_only=True)),
        ("unread_rows::ragged_rows", Key("unread_rows", "", "ragged_rows")),
    ],
)
def test_a_columns_name_may_hold_colons(written, key):
    assert parse_key(written, ["a", "a:b", "c:guess"]) == key
    assert str(key) == written.lower()


def test_only_findings_that_share_a_kind_and_a_column_show_a_suffix():
    run = Run(table().assign(rent=[0, *range(801, 840)] * 10))
    keys = [finding["key"] for finding in run.content["findings"]]
    assert len(set(keys)) == len(keys)
    assert {SPACES, SPELLINGS, "disguised_missing:rent"} <= set(keys)
    assert set(run.output("changes")["finding"]) <= set(keys)
    assert f"--accept {SPELLINGS}" in run.report.files["report.html"].text()


@pytest.mark.parametrize(
    ("options", "left"),
    [
        ({"accept": [SPELLINGS], "refuse": [SPACES]}, {"Oslo "}),
        ({"accept": ["all"], "refuse": [SPELLINGS]}, {"San-Marino"}),
        ({"accept": [SPELLINGS + ":guess"], "refuse": ["inconsistent_categories:a:town"]}, {"Oslo ", "LYON"}),
        ({"accept": ["inconsistent_categories:a:town"], "choices": f"refuse: ['{SPACES}', '{SPELLINGS}']"}, set()),
        (
            {"accept": ["inconsistent_categories:a:town:guess"], "choices": f"refuse: ['{SPACES}', '{SPELLINGS}']"},
            {"Oslo "},
        ),
        ({"refuse": ["inconsistent_categories:a:town:guess"], "choices": f"accept: ['{SPELLINGS}']"}, {"San-Marino"}),
        ({"refuse": ["inconsistent_categories:a"], "choices": "accept: ['inconsistent_categories:a:town']"}, set()),
    ],
)
def test_each_finding_is_decided_by_its_own_key(options, left):
    run = Run(table(), **options)
    assert towns(run) == left
    assert towns(Run(run.path, choices=run.report.files["choices.yaml"].text())) == left


def test_a_suffixed_key_names_its_finding_when_that_stands_alone():
    run = Run(plain_table(**{"a:town": TOWNS[:12]}), accept=[SPELLINGS])
    assert (run.finding("inconsistent_categories", "a:town").key, towns(run)) == (
        "inconsistent_categories:a:town",
        set(),
    )


@pytest.mark.parametrize(
    ("accept", "refuse", "is_undone"),
    [
        ((), ("date_as_text:v",), True),
        ((), ("date_as_text:v:format",), True),
        ((), ("date_as_text:v:guess", "date_as_text:v:century"), False),
        (("date_as_text:v:format",), ("date_as_text:v",), False),
    ],
)
def test_a_refusal_is_known_before_its_finding(accept, refuse, is_undone):
    assert Choices(accept=accept, refuse=refuse).undoes("date_as_text", "v", "format") == is_undone
