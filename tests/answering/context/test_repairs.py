"""Answers from repaired tables, and what they say of the repairs."""

import json
import re
from pathlib import Path
from statistics import fmean

import pytest

from datavet.answering.agents.briefing import briefing
from datavet.answering.context.opening import open_sources
from datavet.errors import InputError
from datavet.tables.options import ReadOptions
from tests.support.answering import Opened, asked, folder_of, observations
from tests.support.faulty import BY_CLINIC, HEADER, PATIENTS, TRUE, WRITTEN, as_csv, true_means
from tests.support.scripted import call

RELEASES = Path(__file__).parents[2] / "release"


@pytest.fixture(scope="module")
def clinic(tmp_path_factory):
    return Opened(folder_of(PATIENTS, tmp_path_factory.mktemp("clinic")))


def test_a_careless_model_gets_the_right_means_and_the_kits_tools_show_the_file(model, clinic):
    model.will(
        call("execute_context_sql", path="patients.csv", sql="SELECT max(age), min(weight) FROM patients"),
        call("read_csv", path="patients.csv", max_rows=300),
        call("answer", sql=BY_CLINIC),
    )
    answered = clinic.asked("What are the mean age and weight at each clinic?")
    assert answered.answer.rows == [pytest.approx(row) for row in true_means(TRUE)]
    assert not answered.answer.doubts
    assert {effect.key for effect in answered.answer.repairs} == {"disguised_missing:age", "mixed_units:weight"}
    in_sql, as_read, __ = observations(answered)
    assert '[999,"12.0 kg"]' in in_sql
    assert ",999," in as_read
    assert '00 g"' in as_read
    assert "DONE patients.age" in answered.transcript.briefing


def test_an_answer_names_the_repairs_that_changed_it_and_no_others(clinic):
    [age] = clinic.effects("SELECT avg(age) FROM patients")
    careless = fmean(row[2] for row in WRITTEN)
    assert (age.key, age.state, age.rows) == ("disguised_missing:age", "repaired", [[pytest.approx(careless)]])
    assert f"Without it: {careless:.10g}." in age.sentence
    [weight] = clinic.effects("SELECT avg(weight) FROM patients")
    assert (weight.key, weight.measured, weight.rows) == ("mixed_units:weight", True, [])
    assert not clinic.effects("SELECT min(age), count(*) FROM patients")
    assert [effect.state for effect in clinic.effects("SELECT avg(age) FROM raw.patients")] == ["bypassed"]


def test_a_figure_that_was_copied_from_the_file_says_so(model, clinic):
    looked = call("execute_context_sql", path="patients.csv", sql="SELECT max(age) FROM Patients")
    model.will(looked, call("answer", columns=["oldest"], rows=[[999]]))
    [effect] = clinic.asked("How old is the oldest?").answer.repairs
    assert effect.sentence.startswith("This answer reads patients.age as the file has it")


def test_an_open_offer_changes_nothing_and_gives_the_other_figure():
    rows = [(number, clinic, age or 40, kilos) for number, (clinic, age, kilos) in enumerate(TRUE)]
    in_grams = [(*row[:3], row[3] * 1000 if row[0] % 25 == 0 else row[3]) for row in rows]
    opened = Opened(folder_of({"patients.csv": as_csv(HEADER, in_grams)}))
    assert "OPEN patients.weight" in briefing("Mean weight?", opened.context, True, 10_000)
    assert "1,000" not in briefing("Mean weight?", opened.context, False, 10_000)
    assert opened.rows("SELECT avg(weight) FROM patients") == [[pytest.approx(fmean(row[3] for row in in_grams))]]
    [offer] = opened.effects("SELECT avg(weight) FROM patients")
    assert (offer.state, offer.rows) == ("open", [[pytest.approx(fmean(row[3] for row in rows))]])


def test_a_filter_in_the_files_spelling_is_sent_back(model):
    towns = ["Ely"] * 30 + ["ELY"] * 4 + ["Rye"] * 30
    files = {"sales.csv": as_csv("sale town", enumerate(towns))}
    wrong, right = (
        f"SELECT count(*) FROM sales AS s WHERE s.town IN ('{town}', 'Rye')" for town in ("ELY", "ELY', 'Ely")
    )
    model.will(call("answer", sql=wrong), call("answer", sql=right))
    answered = asked(files)
    assert "only raw.sales has" in observations(answered)[0]
    assert (answered.answer.rows, answered.answer.doubts) == ([[64]], ())


def test_no_repair_parts_the_keys_of_a_join():
    kinds = ["basic"] * 30 + ["BASIC"] * 5 + ["plus"] * 30 + ["gold"] * 20
    files = {
        "sales.csv": as_csv("sale kind", enumerate(kinds)),
        "kinds.csv": as_csv("kind rate", [("basic", 1), ("BASIC", 100), ("plus", 2), ("gold", 3)]),
    }
    opened = Opened(folder_of(files))
    assert opened.repairs["sales", "inconsistent_categories:kind"] is False
    assert opened.rows("SELECT sum(rate) FROM sales JOIN kinds USING (kind)") == [[30 + 500 + 60 + 60]]
    mended = Opened(folder_of({**files, "kinds.csv": "kind,rate\nbasic,1\nplus,2\ngold,3\n"}))
    assert mended.rows("SELECT sum(rate) FROM sales JOIN kinds USING (kind)") == [[35 + 60 + 60]]


def test_rows_are_dropped_only_where_their_own_identifier_repeats():
    rows = [(f"K{1000 + number * 7}", number % 17 * 3.5, f"2024-03-{number % 28 + 1:02}") for number in range(120)]
    twice = [*rows, *rows[:4]]
    files = {
        "orders.csv": as_csv("order_id rowid day", twice),
        "logs/taps.csv": as_csv("fare day", [(number * 1.25, day) for number, (*__, day) in enumerate(rows)] * 2),
        "visits.csv": as_csv("member_id spent on", [(f"M{key[1:]}", *rest) for key, *rest in twice]),
        "members.csv": as_csv("member_id level", [(f"M{key[1:]}", len(key) % 3) for key, *__ in rows]),
    }
    opened = Opened(folder_of(files))
    counts = ", ".join(f"(SELECT count(*) FROM {name})" for name in ("orders", "raw.orders", "taps", "visits"))
    assert opened.rows(f"SELECT {counts}") == [[120, 124, 240, 124]]
    assert opened.rows("SELECT order_id FROM orders") == [[row[0]] for row in rows]
    others = {effect.table: (effect.state, effect.rows) for effect in opened.effects(f"SELECT {counts}") if effect.rows}
    assert others["orders"] == ("repaired", [[124, 124, 240, 124]])
    assert others["visits"] == ("open", [[120, 124, 240, 120]])


def test_a_databases_text_becomes_numbers_but_its_codes_and_iso_dates_stay():
    script = """CREATE TABLE t (n TEXT, period TEXT, day TEXT);
        INSERT INTO t VALUES ('9', '301308', '2020-01-01'), ('10', '471309', '2020-02-01'), ('3', '281412', NULL)"""
    rows = Opened(folder_of({"t.db": script})).rows("SELECT max(n), max(period), max(typeof(day)) FROM t")
    assert repr(rows) == "[[10, '471309', 'VARCHAR']]"


def test_like_files_are_repaired_as_one_table():
    grams = [(*row[:3], f"{round(kilos * 1000)} g") for row, (*__, kilos) in zip(WRITTEN, TRUE, strict=True)]
    parts = {"a": WRITTEN[:100], "b": WRITTEN[100:200], "c": grams[200:]}
    opened = Opened(folder_of({f"patients/{name}.csv": as_csv(HEADER, rows) for name, rows in parts.items()}))
    assert opened.rows(BY_CLINIC) == [pytest.approx(row) for row in true_means(TRUE)]
    assert opened.rows("SELECT avg(weight) FROM c") == [[pytest.approx(fmean(kilos for *__, kilos in TRUE[200:]))]]
    assert opened.rows("SELECT max(age), any_value(weight) LIKE '% g' FROM raw.c") == [[999, True]]
    assert [effect.rows for effect in opened.effects("SELECT max(age) FROM c")] == [[[999]]]


def test_raw_tables_are_masked_too(model):
    people = [(f"person{number}@mail.example", *row[1:]) for number, row in enumerate(WRITTEN[:120])]
    people += [(email.upper(), *rest) for email, *rest in people[:3]]
    model.will(
        call("query", sql="SELECT reverse(email), * FROM raw.people", limit=200),
        call("execute_context_sql", path="people.csv", sql="FROM people"),
        call("read_csv", path="people.csv"),
        call("execute_python", code="print(tables['raw.people'].to_csv(), sql('FROM raw.people').email[0])"),
        call("answer", sql="SELECT email, age FROM raw.people WHERE age = 999 ORDER BY email LIMIT 1"),
    )
    answered = asked({"people.csv": as_csv("email clinic age weight", people)})
    assert all("pii_email_" in seen and "999" in seen for seen in observations(answered)[:4])
    assert not any(part in model.everything_sent().lower() for part in ("mail.example", "elpmaxe"))
    assert answered.answer.rows == [list(min((row[0], row[2]) for row in people if row[2] == 999))]


def test_a_readiness_run_is_a_source_with_the_users_choices():
    import datavet

    rows = [
        (*row[:3], kilos * 1000 if row[0] % 25 == 0 else kilos, row[3])
        for row, (*__, kilos) in zip(WRITTEN, TRUE, strict=True)
    ]
    file = folder_of({"patients.csv": as_csv(f"{HEADER} load", [rows[0], *rows])}) / "patients.csv"
    datavet.vet(file, accept=["mixed_units:weight"], refuse=["disguised_missing:age"], out="run")
    file.unlink()
    opened = Opened("run")
    [[age, weight, load]] = opened.rows("SELECT max(age), avg(weight), avg(load) FROM patients")
    assert (age, weight, load) == (999, *[pytest.approx(fmean(kilos for *__, kilos in TRUE))] * 2)
    assert opened.rows("SELECT weight FROM raw.patients") == [[pytest.approx(row[3])] for row in rows]
    effects = {effect.key: effect for effect in opened.effects("SELECT max(age), avg(weight) FROM patients")}
    assert effects["mixed_units:weight"].rows == [[999, pytest.approx(fmean(row[3] for row in rows))]]
    assert "disguised_missing:age" not in effects
    assert not opened.context.unread
    Path("run/choices.yaml").write_text("refuse: [duplicate_rows]\n")
    assert "do not follow yet" in open_sources(["run"]).left_out["run (choices.yaml)"]


@pytest.mark.parametrize("release", ["format_1", "0.1.0"])
def test_a_released_run_is_a_source(release):
    run = RELEASES / release / "run"
    opened = Opened(run)
    [table] = opened.context.tables
    assert table.rows == json.loads((run / "run.json").read_text())["rows"]["clean"]
    assert opened.rows(f"SELECT count(*) FROM raw.{table.name}") == [[table.rows]]


def test_reading_options_reach_the_files_that_need_them():
    days = "day,n\n03/04/2024,1\n05/06/2024,2\n"
    folder = folder_of({"uk/days.csv": days, "us/dates.csv": days, "t.db": "CREATE TABLE t (x); CREATE TABLE u (y)"})
    opened = Opened(folder, reading=ReadOptions(date_order="dmy", table="u"), read=["us/*.csv:date-order=mdy"])
    assert opened.rows("SELECT min(days.day), min(dates.day) FROM days, dates") == [["2024-04-03", "2024-03-04"]]
    assert [table.name for table in opened.context.tables if table.file == "t.db"] == ["u"]
    assert opened.sources.key != open_sources([folder]).key
    for read, cause in [
        ("x.csv:decimal=,", "no file matches"),
        ("days.csv:decimel=,", "decimal"),
        ("days.csv", "takes"),
    ]:
        with pytest.raises(InputError, match=cause):
            open_sources([folder], read=[read])
    with pytest.raises(InputError, match="--sheet applies to none"):
        open_sources([folder], ReadOptions(sheet="a"))


def test_one_persons_spellings_count_once_and_no_model_sees_them(model):
    names = ["Ann Quirk"] * 6 + ["ANN QUIRK", "Anna Quirk", "José Voss", "Jose Voss"] + ["José Voss", "Bo Wren"] * 4
    opened = Opened(folder_of({"visits.csv": as_csv("customer_name fee", zip(names, range(18), strict=True))}))
    model.will(call("answer", sql="SELECT count(DISTINCT customer_name) FROM visits"))
    answer = opened.asked().answer
    assert answer.rows == [[5]]
    assert {effect.state: effect.rows for effect in answer.repairs} == {"repaired": [[6]], "open": [[4]]}
    assert not re.search("(?i)quirk|voss", model.everything_sent())
