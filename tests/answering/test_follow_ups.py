"""Follow-ups, which can query the earlier results, under the masks."""

import pytest

import datavet
from tests.support.answering import folder_of
from tests.support.scripted import call

SALES = {"sales.csv": "region,day,amount\nNorth,2024-01-05,10\nSouth,2024-02-01,20\nSouth,2024-03-01,30\n"}
PEOPLE = {
    "people.csv": "surname,email,dob,visits\nO'Quirk,zq@mail.example,1980-07-23,3\nVasse,qv@corp.example,1991-11-30,5\n"
}


def first_message(model):
    return model.requests[-1]["messages"][1]["content"]


def test_a_follow_up_gets_the_conversation_and_queries_the_rows_that_the_user_was_given(model):
    totals = "SELECT region, sum(amount) AS total, max(day) AS last FROM sales WHERE amount < 4242 GROUP BY 1"
    model.will(call("answer", sql=totals))
    datavet.ask("How much by region?", folder_of(SALES), model="scripted", out="first")
    folder_of({"sales.csv": SALES["sales.csv"] + "North,2024-04-01,90\n"})
    model.will(
        call("answer", sql="SELECT 4242"),
        call("answer", sql="SELECT region, month(last) AS month FROM result_1 WHERE total > 40"),
    )
    second = datavet.ask("And the larger?", after="first", model="scripted")
    assert second.table.values.tolist() == [["South", 3]]
    assert "The data has changed, and now gives other rows for 'How much by region?'" in second.doubts[0]
    for part in ("How much by region?", totals, 'result_1 (2 rows): "region" VARCHAR, "total" BIGINT, "last" DATE'):
        assert part in first_message(model)
    assert "which you typed" in model.last_message(-1)


@pytest.mark.parametrize("unmask", [None, "all"])
def test_masks_hold_on_what_an_earlier_query_made_of_personal_data(model, unmask):
    def earlier(request):
        shown = request["messages"][-1]["content"].rpartition('["')[2].partition('"')[0].replace("'", "''")
        columns = "reverse(email) AS a, dob AS b, surname || '!' AS c"
        return call("answer", sql=f"SELECT {columns} FROM people WHERE surname = '{shown}'")

    model.will(call("query", sql="SELECT surname FROM people WHERE visits = 3"), earlier)
    first = datavet.ask("Who came least?", folder_of(PEOPLE), model="scripted", unmask=unmask)
    assert "O''Quirk" in first.sql
    model.requests.clear()
    model.will(call("query", sql="FROM result_1"), call("answer", sql="SELECT a, day(b), c FROM result_1"))
    second = first.ask("On which day?")
    assert second.table.values.tolist() == [["elpmaxe.liam@qz", 23, "O'Quirk!"]]
    assert "1980-01-01" in model.last_message(-1)
    assert [secret for secret in ("Quirk", "elpmaxe", "07-23") if secret in model.everything_sent()] == []


def test_rows_that_were_typed_without_masks_are_kept_from_a_masked_follow_up(model):
    model.will(call("answer", columns=["b"], rows=[["1980-07-23"]]))
    first = datavet.ask("When?", folder_of(PEOPLE), model="scripted", unmask="dob")
    model.requests.clear()
    model.will(call("query", sql="FROM result_1"), *[call("answer", sql="SELECT day(b) FROM result_1")] * 2)
    assert (first.ask("Which day?").table.values.tolist(), "07-23" in model.everything_sent()) == ([[23]], False)


def test_withheld_values_stay_out_of_a_follow_up(model, monkeypatch):
    model.will(*[call("answer", sql="SELECT sum(amount) FROM sales WHERE region = 'South'")] * 2)
    first = datavet.ask("How much there?", folder_of(SALES), model="scripted")
    monkeypatch.setenv("DATAVET_SEND_VALUES", "false")
    first.ask("Again?")
    assert ("sum(amount)" in first_message(model), "South" in first_message(model)) == (True, False)


def test_what_the_model_wrote_into_a_query_without_masks_is_kept_from_a_masked_follow_up(model):
    sql = """SELECT visits AS vasse_visits, 'ESSAV' AS n FROM people -- born on 30 November
        WHERE dob = DATE '1991-11-30' AND strftime(dob, '%m%d')::INT = 1130 AND email LIKE 'qv@%'
        AND month(dob) <> 7 ORDER BY 1, 2"""
    model.will(call("query", sql="FROM people"), call("answer", sql=sql))
    first = datavet.ask("How often?", folder_of(PEOPLE), model="scripted", unmask="all")
    model.requests.clear()
    model.will(call("query", sql="FROM result_1"), *[call("answer", sql="FROM result_1")] * 2)
    assert first.ask("Again?").table.to_dict("records") == [{"vasse_visits": 5, "n": "ESSAV"}]
    assert all(part in first_message(model) for part in ("WHERE dob = DATE '…'", "<> … ORDER BY 1, 2"))
    sent = model.everything_sent().lower()
    assert [secret for secret in ("11-30", "1130", "november", "qv@", "vasse", "essav") if secret in sent] == []


def test_a_follow_ups_page_has_only_the_earlier_queries_that_it_reads(model):
    model.will(call("answer", sql="SELECT 'first_query' AS mark, count(*) AS n FROM sales"))
    first = datavet.ask("How many?", folder_of(SALES), model="scripted")
    model.will(call("answer", sql="SELECT n FROM result_1"), call("answer", sql="SELECT max(amount) FROM sales"))
    assert ["first_query" in first.ask("And?")._repr_html_() for __ in range(2)] == [True, False]
