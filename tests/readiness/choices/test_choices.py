import re

import pandas as pd
import pytest
import yaml

from datavet.errors import InputError
from datavet.readiness.choices.resolve import check_keys, unmatched_keys
from tests.support.tables import CUSTOMERS, Run, plain_table, saved

pytestmark = pytest.mark.usefixtures("shared_work")

RENTS = [0, *range(800, 1100, 10)]


def table(**more):
    return plain_table(rent=RENTS, job=["cook", "nurse", "?", "unknown", "cook"], **more)


def written(run):
    return run.report.files["choices.yaml"].text()


def jobs(run):
    return set(run.output("clean")["job"].dropna()) - {"cook", "nurse"}


@pytest.mark.parametrize(
    ("options", "left"),
    [
        ({"accept": ["disguised_missing:JOB"]}, set()),
        ({"refuse": ["disguised_missing:job"]}, {"?", "unknown"}),
        ({"refuse": ["disguised_missing:job:guess"], "accept": ["all"]}, {"unknown"}),
        ({"refuse": ["disguised_missing:job"], "accept": ["disguised_missing:job:guess"]}, {"?"}),
        ({"accept": ["all"], "choices": "refuse: [disguised_missing:job]"}, {"?", "unknown"}),
        ({"accept": ["disguised_missing:job"], "choices": "refuse: ['disguised_missing:job:guess']"}, set()),
        ({"accept": ["disguised_missing:job"], "choices": "columns: {job: {missing: []}}"}, set()),
        ({"refuse": ["disguised_missing:job"], "choices": "accept: all"}, {"?", "unknown"}),
        ({"choices": "accept:\n- disguised_missing: job"}, set()),
        ({"choices": "columns: {job: {missing: []}}", "accept": ["all"]}, {"?", "unknown"}),
        ({"choices": "columns: {job: {missing: [unknown]}}"}, {"?"}),
    ],
)
def test_the_narrower_word_wins_and_an_option_beats_the_file(options, left):
    assert jobs(Run(table(), **options)) == left


def test_a_refused_finding_is_noted_and_lets_the_table_be_ready():
    content = Run(plain_table(rent=RENTS), refuse=["disguised_missing:rent"]).content
    assert (content["status"], [each["state"] for each in content["findings"]]) == ("ready", ["noted"])


@pytest.mark.parametrize(
    ("cells", "choices"),
    [
        (["€1,200", "€35", "€7"], "refuse: [numeric_as_text:v]"),
        (["1.1", "1.10", "1E2"], "columns: {v: {kind: code}}"),
        (["1,3", "2,4", "1"], "columns: {v: {kind: category}}"),
        (["25/03/2024", "02/04/2024"], "refuse: [date_as_text:v]"),
        (["?", "12", "14", "19"], "refuse: [disguised_missing:v]"),
        (["no ", "no", "yes"], "refuse: [inconsistent_categories:v]"),
        (["NA", "north", "south"], "columns: {v: {missing: []}}"),
        (["500 g", *(f"{each} kg" for each in range(2, 9))], "refuse: [mixed_units:v]"),
        ([f"{each} kg" for each in range(2, 9)], "columns: {v: {kind: category}}"),
    ],
)
def test_a_refusal_undoes_what_was_proven_even_on_reading_and_in_later_files(cells, choices):
    run = Run(plain_table(v=cells), choices=choices)
    assert list(run.output("clean")["v"][: len(cells)]) == cells
    assert run.output("changes").empty
    assert "fixed" not in {state for key, states in run.states.items() for state in states if key.endswith(":v")}
    features, failed = run.apply(run.path)
    assert not failed
    assert list(features) == list(run.output("train"))


def test_columns_can_be_retyped_merged_used_and_left_out():
    columns = {
        "postcode": [1010, 2020, 3030],
        "income": [0, 99999, *range(1000, 9000, 100)],
        "weight": ["heavy", "heavy", *range(50, 58)],
        "city": ["New York", "NYC", "nyc", "nyc", "N.Y.", "No"],
        "row": range(400),
        "seen": [45000, 45001, 45002],
        "grade": [1, 2, 3],
    }
    choices = """
    columns:
      postcode: {kind: category}
      income: {missing: [0, 99999]}
      weight: {kind: quantity}
      colour: {use: false}
      row: {use: true}
      seen: {kind: date}
      grade: {merge: {2: [3]}}
      city: {merge: {New York: [NYC, N.Y.], Oslo: [No]}}
    """
    run = Run(plain_table(**columns), choices=choices)
    clean, train = run.output("clean"), run.output("train")
    assert {"postcode_1010", "postcode_2020", "row", "weight", "seen_year"} <= set(train)
    assert not train.filter(like="colour").shape[1]
    assert (clean["income"].min(), clean["income"].max(), clean["weight"].isna().sum()) == (1000, 8900, 80)
    assert (set(clean["city"]), set(clean["grade"]), str(clean["seen"][0])[:10]) == (
        {"New York", "Oslo"},
        {1, 2},
        "2023-03-15",
    )
    assert run.finding("disguised_missing", "income").certainty == "confirmed"
    assert not run.evaluation.unused_choices
    assert not run.apply(run.path)[1]


@pytest.mark.parametrize("accept", [[], ["all"]])
def test_the_written_file_gives_the_same_run(accept):
    odd = {
        "No": RENTS,
        "a: b #c": ["x1", "unknown", "y"],
        "2020": ["5 kg", "<6 kg", "7 kg"],
        "zip": range(100, 190),
        "l" * 1100: [1, 2],
    }
    path = saved(pd.read_csv(CUSTOMERS, dtype=str, keep_default_na=False)[:400].join(plain_table(**odd)[list(odd)]))
    first = Run(path, "churned", accept=accept)
    assert set(yaml.safe_load(written(first))["columns"]) == set(first.output("clean"))
    again = Run(path, "churned", choices=written(first))
    assert again.content["findings"] == first.content["findings"]
    assert again.prepared.files == first.prepared.files
    assert not again.choices.warnings


def test_an_offer_is_accepted_by_removing_its_comment_mark_and_lasts_for_a_later_file():
    edited = re.sub(r"#(- .*rent)", r"\1", written(Run(table())))
    later = Run(table().sample(frac=1, random_state=0), choices=edited)
    assert (later.states["disguised_missing:rent"], jobs(later)) == ({"fixed"}, {"unknown"})
    assert yaml.safe_load(written(later))["accept"] == [{"disguised_missing:rent:guess": {"codes": [0]}}]


def test_a_kind_that_the_run_wrote_has_no_say_over_a_later_file_until_it_is_edited():
    unedited = written(Run(plain_table(zone=range(1, 9))))
    later = saved(plain_table(zone=["X1", *range(1, 9)]))
    assert Run(later, choices=unedited).output("changes").empty
    edited = unedited.replace("zone: {kind: count,", "zone: {kind: quantity,")
    assert set(Run(later, choices=edited).output("changes")["before"]) == {"X1"}


def test_refusing_the_rules_merges_keeps_ones_own():
    choices = "refuse: [inconsistent_categories:city]\ncolumns: {city: {merge: {Roma: [Rome]}}}"
    run = Run(plain_table(city=["Paris", "Paris", "paris", "Roma", "Rome"]), choices=choices)
    assert set(run.output("clean")["city"]) == {"Paris", "paris", "Roma"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"accept": ["duplicat_rows"]}, "Did you mean 'duplicate_rows'"),
        ({"accept": ["disguised:rent"]}, "Did you mean 'disguised_missing:rent'"),
        ({"refuse": ["outliers:rnt"]}, "no column 'rnt'. Did you mean 'rent'"),
        ({"refuse": ["outliers"]}, "needs a column"),
        ({"refuse": ["all"]}, "by its key"),
        ({"accept": ["duplicate_rows:rent"]}, "takes no column"),
        ({"accept": ["outliers:rent"], "refuse": ["outliers:Rent"]}, "under both"),
        ({"choices": "accept: [outlier:rent]"}, "Did you mean 'outliers:rent'"),
        ({"choices": "acept: []"}, "Did you mean 'accept'"),
        ({"choices": "columns: {rent: {kind: categry}}"}, "Did you mean 'category'"),
        ({"choices": "columns: {rent: {mising: [0]}}"}, "Did you mean 'missing'"),
        ({"choices": "columns: {rent: {use: perhaps}}"}, "'rent': use"),
        ({"choices": "columns: {rent: category}"}, "'rent' must hold"),
        ({"choices": "columns: {y: {use: false}}"}, "is the target"),
        ({"choices": "columns: {job: {merge: {a: [b], c: [b]}}}"}, "under two labels"),
        ({"choices": "accept: []\naccept: [all]"}, "line 2: 'accept' is given twice"),
        ({"choices": "accept: [all"}, "not valid YAML"),
        ({"choices": "format: 3"}, "format 3"),
        ({"choices": "reading: {date_ordre: dmy}"}, "Did you mean 'date_order'"),
        ({"choices": "reading: {decimal: x}"}, "`decimal` under `reading` takes"),
        ({"choices": "accept: [{'outliers:rent': {code: [0]}}]"}, "Did you mean 'codes'"),
        ({"choices": "accept: [{'outliers:rent': {codes: [[0]]}}]"}, "must list plain values"),
        ({"choices": "accept: [{'outliers:rent': {codes: [0]}}]\nrefuse: ['outliers:rent']"}, "under both"),
    ],
)
def test_a_wrong_choice_names_its_cause(options, message):
    with pytest.raises(InputError, match=message):
        Run(table(), **options)


def test_what_the_table_lacks_is_an_error_in_an_option_and_a_warning_in_a_file():
    run = Run(table(), accept=["outliers:rent"])
    with pytest.raises(InputError, match="No finding of this table has the key 'outliers:rent'"):
        check_keys(run.choices, run.evaluation.findings)
    choices = "accept: [outliers:rent, outliers:gone]\ncolumns: {jobs: {use: false}, job: {merge: {cook: [nurs]}}}"
    run = Run(table(), choices=choices)
    check_keys(run.choices, run.evaluation.findings)
    unmatched = unmatched_keys(run.choices, run.evaluation.findings, run.table.cells)
    warnings = [*run.choices.warnings, *unmatched, *run.evaluation.unused_choices]
    parts = ["Did you mean 'job'", "no column 'gone'", "key 'outliers:rent'", "Did you mean 'nurse'"]
    assert [part in warning for part, warning in zip(parts, warnings, strict=True)] == [True] * 4
    kept = yaml.safe_load(written(run))
    assert (kept["accept"], kept["columns"]["jobs"]) == (["outliers:rent", "outliers:gone"], {"use": False})


def test_saying_that_a_column_is_used_answers_the_question_about_it():
    strong = saved(plain_table(marker=lambda t, chance: (t["y"] == "yes") * 2.6 + chance.normal(size=len(t))))
    assert Run(strong, choices="columns: {marker: {use: true}}").states == {"strong_predictor:marker": {"noted"}}
