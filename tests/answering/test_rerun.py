"""Saved answers on today's files."""

from pathlib import Path

import pandas as pd
import pytest

import datavet
from datavet.answering.answer import Step
from datavet.answering.script import script_of, steps_in
from datavet.errors import InputError
from tests.support.answering import folder_of
from tests.support.faulty import HEADER, PATIENTS, as_csv
from tests.support.release import RELEASE_0_1
from tests.support.scripted import call

SALES = "town,amount\nEly,10\nEly,20\nRye,40\n"
TOTALS = "SELECT town, sum(amount) AS total FROM sales GROUP BY 1"


def saved(model, *replies, files=None, question="How much?"):
    model.will(*replies)
    return datavet.ask(question, folder_of({"sales.csv": SALES, **(files or {})}), model="scripted", out="saved")


def rows(answer):
    return answer.table.values.tolist()


def test_a_follow_up_is_computed_again_from_its_start_and_verified(model, monkeypatch):
    first = saved(model, call("answer", sql=TOTALS))
    best = "SELECT town FROM result_1 ORDER BY total DESC LIMIT 1"
    model.will(call("answer", sql=best, explanation="Rye leads.", assumptions=["All years count."]))
    first.ask("Which leads?", out="best")
    monkeypatch.delenv("OPENAI_BASE_URL")
    assert datavet.rerun("best").explanation == "Rye leads."
    folder_of({"sales.csv": SALES + "Wem,70\n"})
    today = datavet.rerun("best")
    assert (rows(today), today.doubts, today.explanation) == ([["Wem"]], [], "")
    assert today.assumptions == ["All years count."]
    Path("may.csv").write_text(SALES + "Ely,10\n")
    assert "cuts off 1 more" in datavet.rerun("best", "may.csv").doubts[0]


def test_an_edited_query_runs_and_may_only_read(model):
    saved(model, call("answer", columns=["town"], rows=[["Rye"]]))
    with pytest.raises(InputError, match="The model typed"):
        datavet.rerun("saved")
    datavet.rerun("saved", sql=TOTALS, out="mine")
    Path("mine/answer.sql").write_text("-- Larger ones\nSELECT count(*) * 17 FROM sales WHERE amount > 15;\n")
    edited = datavet.rerun("mine")
    assert (rows(edited), edited.doubts, "was edited" in edited.notes[-1]) == ([[34]], [], True)
    with pytest.raises(InputError, match="read-only"):
        datavet.rerun("mine", sql="DROP TABLE sales")


@pytest.mark.parametrize("sql", [TOTALS, "FROM sales"])
def test_a_missing_column_is_named(model, sql):
    saved(model, call("answer", sql=sql))
    folder_of({"sales.csv": SALES.replace("amount", "price")})
    with pytest.raises(InputError, match="'sales' no longer has 'amount'"):
        datavet.rerun("saved")


def test_a_copied_figure_never_passes_for_todays(model):
    first = saved(model, call("query", sql="SELECT sum(amount) FROM sales"), call("answer", sql="SELECT 70 AS total"))
    with pytest.raises(InputError, match="The model typed"):
        datavet.rerun(first)
    model.will(call("answer", sql="SELECT total + 1 FROM result_1"))
    with pytest.raises(InputError, match=r"builds on.*How much.*typed"):
        datavet.rerun(first.ask("One more?"))
    model.will(call("query", sql="FROM result_1"), call("answer", sql="SELECT max(amount) / 70 FROM sales"))
    assert "holds 70" in datavet.rerun(first.ask("What share?")).doubts[0]


def test_a_documents_figure_and_its_extracted_table_hold_while_it_gives_them(model):
    files = {"rates.md": "# Rates\nOne euro buys 1.0837 dollars.", "rents.md": "Ely pays 70 a week."}
    statement = {"quote": "Ely pays 70", "values": {"town": "Ely", "rent": 70}}
    answer = saved(
        model,
        call("read_doc", path="rates.md"),
        call("extract_table", path="rents.md", name="rents", columns={"town": "town", "rent": "rent"}),
        call("record_statements", statements=[statement]),
        call("answer", sql="SELECT sum(rent) * 1.0837 FROM rents SEMI JOIN sales USING (town)"),
        files=files,
    )
    assert answer.citations == [
        "1.0837: rates.md, under “Rates”: “One euro buys 1.0837 dollars.”",
        "Ely, 70: rents.md: “Ely pays 70”",
    ]
    same = datavet.rerun("saved")
    assert (rows(same), same.doubts, same.citations) == (rows(answer), [], answer.citations)
    folder_of({"rates.md": "# Rates\nOne euro buys 1.2 dollars."})
    assert "holds 1.0837" in datavet.rerun("saved").doubts[0]
    folder_of({"rents.md": "Ely pays 75 a week."})
    with pytest.raises(InputError, match=r"rents\.md, which has changed"):
        datavet.rerun("saved")


def test_code_and_the_tables_that_it_saved_run_again_as_edited(model):
    saved(
        model,
        call("execute_python", code="big = tables['sales'].query('amount > 15')\nbig['nothing']"),
        call("save_table", name="big", variable="big"),
        call("answer", sql="SELECT count(*) FROM big"),
    )
    Path("saved/answer.py").write_text(Path("saved/answer.py").read_text().replace("> 15", "> 25"))
    folder_of({"sales.csv": SALES + "Wem,70\nWem,80\n"})
    assert rows(datavet.rerun("saved")) == [[3]]
    folder_of({"sales.csv": "town,amount\nEly,1\n"})
    assert rows(datavet.rerun("saved")) == [[0]]


def test_like_files_keep_their_name_in_another_folder_and_one_that_differs_is_named(model):
    files = {"ely.csv": "day,n\n1,5\n2,6\n", "rye.csv": "day,n\n1,7\n2,8\n"}
    model.will(call("answer", sql="SELECT sum(n) FROM april"))
    first = datavet.ask("How many?", folder_of(files, "april"), model="scripted")
    assert rows(datavet.rerun(first, folder_of(files | {"wem.csv": "day,n\n1,1\n2,3\n"}, "may"))) == [[30]]
    weeks = {f"week_{at}.csv": files["ely.csv"] for at in (1, 2)} | {"week_3.csv": "day,count\n1,9\n2,9\n"}
    partial = datavet.rerun(first, folder_of(weeks, "june"))
    assert (rows(partial), "week_3.csv are not in april" in partial.doubts[0]) == ([[22]], True)
    quiet = {"ely.csv": files["ely.csv"], "notes.md": "Rye is shut."}
    assert rows(datavet.rerun(first, folder_of(quiet, "july"))) == [[11]]
    model.will(call("answer", sql="SELECT sum(n) FROM ely"))
    alone = first.ask("In all?", "july")
    assert "does not read rye.csv" in datavet.rerun(alone, "april").doubts[0]


def test_a_script_gives_back_its_steps():
    steps = [
        Step(tool="execute_python", arguments={"code": "a = 1\n# %%\nb = 2"}),
        Step(tool="save_table", arguments={"name": 'x "y"', "variable": "a"}),
        Step(tool="execute_python", arguments={"code": "c"}, ok=False),
    ]
    assert list(steps_in(script_of(steps))) == steps


@pytest.mark.parametrize(("name", "expected"), [("query", [["Ely", 30], ["Rye", 40]]), ("code", [[70]])])
def test_an_answer_of_0_1_0_runs_on_the_files_that_are_named(name, expected):
    folder = RELEASE_0_1 / "answers" / name
    with pytest.raises(InputError, match="did not record its files"):
        datavet.rerun(folder)
    assert rows(datavet.rerun(folder, folder_of({"sales.csv": SALES}))) == expected


def test_a_folder_without_an_answer_is_refused():
    with pytest.raises(InputError, match="not the folder of an answer"):
        datavet.rerun(RELEASE_0_1 / "run")


@pytest.mark.parametrize(
    ("explored", "condition", "copied"),
    [
        (f"{TOTALS} ORDER BY 2 DESC", "town = 'Rye' AND town <> 'Ely'", "'Rye', which"),
        ("SELECT avg(amount) FROM sales", "amount > 23.3 AND amount > 0", "'23.3', which"),
        ("SELECT DISTINCT town FROM sales", "town = 'Rye' AND amount = 40", "'40', which"),
    ],
)
def test_a_value_that_the_data_chose_is_doubted_and_one_that_the_question_chose_is_not(
    model, explored, condition, copied
):
    sql = f"SELECT count(*) FROM sales WHERE {condition}"
    first = saved(model, call("query", sql=explored), call("answer", sql=sql), question="Best, but for Ely?")
    [doubt] = datavet.rerun(first).doubts
    assert (first.doubts, f"holds {copied}" in doubt) == ([], True)


def test_an_empty_day_gives_zero_rows_of_the_earlier_types(model):
    first = saved(model, call("answer", sql="SELECT count(*), coalesce(sum(amount), 0) FROM sales WHERE amount > 0"))
    folder_of({"sales.csv": "town,amount\n"})
    for data in (None, {"sales": pd.DataFrame({"town": [], "amount": []})}, folder_of({"sales.json": "[ ]\n"}, "api")):
        empty = datavet.rerun(first, data)
        assert (rows(empty), "no rows of data in sales." in empty.warnings[0]) == ([[0, 0]], True)
    with pytest.raises(InputError, match="No file could be read"):
        datavet.rerun(first, folder_of({"sales.csv": "Ann Quirk,Ely\n"}, "headless"))


def test_the_earlier_file_settles_what_todays_leaves_open_and_no_more(model):
    files = {"sales.csv": 'day,amount\n25/01/2024,"1.234,5"\n26/01/2024,"7,5"\n'}
    first = saved(model, call("answer", sql="SELECT max(month(day)), sum(amount) FROM sales"), files=files)
    folder_of({"sales.csv": "day,amount\n04/03/2024,1.234\n05/03/2024,2.500\n"})
    today = datavet.rerun(first)
    assert (rows(today), today.doubts, rows(datavet.rerun(today))) == ([[3, 3734]], [], [[3, 3734]])
    folder_of({"sales.csv": "day,amount\n04/03/2024,1.234\n04/25/2024,2.5\n"})
    assert rows(datavet.rerun(first)) == [[4, pytest.approx(3.734)]]


def test_a_small_file_gets_the_earlier_repairs_and_unit(model):
    first = saved(model, call("answer", sql="SELECT avg(age), avg(weight) FROM patients"), files=PATIENTS)
    folder_of({"patients.csv": as_csv(HEADER, [(1, "East", 50, "9 kg")])})
    between = datavet.rerun(first)
    folder_of({"patients.csv": as_csv(HEADER, [(1, "East", 40, "12000 g"), (2, "East", 999, "14000 g")])})
    today = datavet.rerun(between)
    assert (rows(today), today.doubts, "Without it: 519.5" in "".join(today.repairs)) == ([[40, 13]], [], True)
    folder_of({"patients.csv": as_csv(HEADER, [(1, "East", 40, "12 cm"), (2, "East", 41, "14 cm")])})
    assert datavet.rerun(first).doubts == ["patients.weight was in kg, and is now in cm."]


@pytest.mark.parametrize(
    ("content", "doubt"),
    [
        (SALES + "Ely,see note\n", "sales.amount was BIGINT, and is now text"),
        (SALES + "Ely,500,7\n", "left out 1 row with more cells"),
        (SALES.replace("Ely", "ELY"), "only there in another case"),
        ('town,amount\nEly,"1,234"\nEly,"2,500"\n', "Set --decimal"),
    ],
)
def test_a_file_that_the_query_no_longer_fits_gives_a_doubt(model, content, doubt):
    first = saved(model, call("answer", sql="SELECT max(amount) FROM sales WHERE town = 'Ely'"), question="Ely's best?")
    folder_of({"sales.csv": content})
    assert (first.doubts, doubt in "".join(datavet.rerun(first).doubts)) == ([], True)


def test_a_split_vote_is_remembered(model):
    model.will(call("answer", sql=TOTALS), call("answer", sql="FROM sales"))
    first = datavet.ask("How much?", folder_of({"sales.csv": SALES}), model="scripted", votes=2)
    assert "Only 1 of 2 attempts" in datavet.rerun(first).doubts[0]


def test_a_file_in_place_of_a_run_gets_the_runs_repairs(model):
    def parcels(kilos):
        rows = [(at, 999 if at % 9 == 0 else 20 + at % 30, weight) for at, weight in enumerate(kilos, 1)]
        return as_csv("parcel_id age weight", [*rows, rows[0]])

    kilos = [12 + at % 90 / 10 for at in range(100)]
    folder_of({"parcels.csv": parcels([*kilos[:-3], 12_700, 12_800, 12_900]), "may.csv": parcels([15, 13_000])}, ".")
    datavet.vet("parcels.csv", accept=["mixed_units:weight"], refuse=["disguised_missing:age"], out="run")
    model.will(call("answer", sql="SELECT count(*), max(age), max(weight) FROM parcels"))
    assert rows(datavet.ask("What are the largest?", "run", model="scripted", out="saved")) == [[100, 999, 20.9]]
    assert rows(datavet.rerun("saved", "parcels.csv")) == [[100, 999, 20.9]]
    later = datavet.rerun("saved", "may.csv", out="may")
    assert (rows(later), later.doubts) == ([[2, 22, 15]], [])
    assert rows(datavet.rerun("may", sql="SELECT max(weight) FROM raw.parcels")) == [[13_000]]
    Path("run").rename("moved")
    with pytest.raises(InputError, match=r"readiness run in .*run, which is gone"):
        datavet.rerun("may")
