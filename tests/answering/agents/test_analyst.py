import json
from pathlib import Path

import pytest

from tests.support.answering import SHOP, asked, folder_of, observations, pdf_with
from tests.support.scripted import call, says

TOTAL = call("answer", sql="SELECT sum(amount) FROM sales")


def test_one_query_joins_three_formats(model):
    sql = (
        "SELECT town, sum(amount) FROM sales JOIN shops ON shops.id = shop_id SEMI JOIN staff USING (shop_id) GROUP "
        "BY 1 ORDER BY 1"
    )
    model.will(call("answer", sql=sql))
    answer = asked().answer
    assert (answer.rows, answer.code, answer.doubts) == ([["Ely", 30], ["Rye", 30]], sql, ())


def test_the_kits_tools_take_its_arguments(model):
    model.will(
        call("list_context", max_depth=4),
        call("read_csv", path="csv/sales.csv", max_rows=1),
        call("read_json", path="json/shops.json", max_chars=9),
        call("read_doc", path="doc/a.md", max_chars=4),
        call("inspect_sqlite_schema", path="db/staff.db"),
        call("execute_context_sql", path="db/staff.db", sql="-- a comment\nSELECT photo FROM staff", limit=1),
        call("execute_python", code="print(len(open('csv/sales.csv').readlines()), len(tables['staff']))"),
        call("answer", columns=["n"], rows=[[3]]),
    )
    answered = asked({**SHOP, "doc/a.md": "abcdefgh"})
    expected = [
        "db/staff.db",
        "[1,1,10]",
        '{"table":',
        "abcd\n[It goes on at offset 4.]",
        "photo BLOB",
        '"00ff"',
        "5 3",
    ]
    for part, seen in zip(expected, observations(answered), strict=False):
        assert part in seen
    assert (answered.answer.rows, answered.answer.ungrounded) == ([[3]], False)


def test_a_blob_a_comment_and_a_csv_that_is_not_utf8_reach_the_answer(model):
    model.will(call("answer", sql="/* why */ SELECT photo, name FROM staff, old WHERE photo IS NOT NULL"))
    files = {**SHOP, "old.csv": "name,n\nCafé Müller,1\n".encode("cp1252")}
    assert asked(files).answer.rows == [["00ff", "Café Müller"]]


def test_code_with_three_backticks_survives_the_text_protocol(model):
    code = "print('```' + 'x')"
    sent = json.dumps({"thought": "t", "action": "execute_python", "action_input": {"code": code}})
    model.will(says(f"```json\n{sent}\n```"), TOTAL)
    assert observations(asked())[0] == "```x"


def test_neither_code_nor_sql_changes_inputs_or_reads_the_gold(model):
    gold = folder_of({"gold.csv": "answer\n4711\n"}, "output").resolve() / "gold.csv"
    model.will(
        call("execute_python", code="open('csv/sales.csv', 'w')"),
        call("execute_python", code=f"print(open({str(gold)!r}).read())"),
        call("query", sql="SELECT 1"),
        call("query", sql=f"FROM '{gold}'"),
        call("read_doc", path="../output/gold.csv"),
        call("execute_context_sql", path="db/staff.db", sql="DELETE FROM staff"),
        call("query", sql="DROP TABLE sales"),
        TOTAL,
    )
    answered = asked()
    assert [each.ok for turn in answered.transcript.turns for each in turn.calls].count(False) == 6
    assert "4711" not in model.everything_sent()
    assert Path("context/csv/sales.csv").read_text() == SHOP["csv/sales.csv"]


def test_five_thousand_rows_cost_no_tokens(model):
    model.will(call("execute_python", code="big = pd.DataFrame({'n': range(5000)})"), call("answer", variable="big"))
    answer = asked().answer
    assert answer.rows[-1] == [4999]
    assert "range(5000)" in answer.code
    assert "4999" not in model.everything_sent()


@pytest.mark.parametrize(("typed", "ungrounded"), [(16.25, False), (16.3, False), ("Ely", False), ("Hull", True)])
def test_typed_text_is_marked_unless_it_was_seen(model, typed, ungrounded):
    model.will(call("query", sql="SELECT avg(amount) FROM sales"), call("answer", columns=["a"], rows=[[typed]]))
    assert asked(question="Is it Hull?").answer.ungrounded == ungrounded


@pytest.mark.parametrize(
    "made_up",
    [
        {"columns": ["a"], "rows": [[37]]},
        {"sql": "SELECT max(37) FROM sales"},
        {"variable": "total"},
        {"sql": "FROM t"},
    ],
)
def test_a_made_up_number_is_refused_however_often_it_is_sent(model, made_up):
    model.will(
        call("query", sql="SELECT 'a' FROM sales, range(37) LIMIT 37"),
        call("execute_python", code="total = 37\nprint(total)"),
        call("save_table", name="t", variable="total"),
        *[call("answer", **made_up)] * 2,
        TOTAL,
    )
    answered = asked(question="Is it 37?")
    assert all("rests on 37, which you typed" in refusal for refusal in observations(answered)[3:5])
    assert answered.answer.rows == [[65]]


def test_a_sum_that_a_join_inflates_is_sent_back(model):
    files = {"orders.csv": "id,amount\n1,10\n2,20\n", "items.csv": "order_id,item\n1,a\n2,b\n2,c\n"}
    sql = "SELECT sum(amount) FROM orders {} JOIN items ON id = order_id"
    model.will(call("answer", sql=sql.format("")), call("answer", sql=sql.format("SEMI")))
    answered = asked(files)
    assert ("inflates the sum" in observations(answered)[0], answered.answer.rows) == (True, [[30]])


def test_an_extracted_number_must_be_in_its_quote(model):
    given = (("pays 70", 70), ("another 三百万", 3_000_000), ("pays 70", 4242), ("another", 70), ("pays 7", 7))
    statements = [{"quote": quote, "values": {"rent": rent}} for quote, rent in given]
    model.will(
        call("extract_table", path="a.md", name="rents", columns={"rent": "rent"}),
        *[call("record_statements", statements=statements)] * 2,
        call("answer", sql="SELECT rent FROM rents"),
    )
    assert asked({"a.md": "One pays 70, and another 三百万."}).answer.rows == [[70], [3_000_000]]


def test_a_number_from_the_knowledge_file_was_seen(model):
    model.will(call("answer", columns=["limit"], rows=[[1250]]))
    assert not asked({**SHOP, "knowledge.md": "The limit is 1,250 units."}).answer.ungrounded


@pytest.mark.parametrize("reference", [{"sql": "FROM log"}, {"variable": "found"}])
def test_a_time_that_had_a_zone_is_answered_with_one(model, reference):
    model.will(call("execute_python", code="found = tables['log']"), call("answer", **reference))
    answer = asked(
        {"log.csv": "zoned,utc,local\n2024-03-01T23:30:00-05:00,2024-03-02T04:30Z,2024-03-01 23:30\n"}
    ).answer
    assert answer.rows == [[*["2024-03-02 04:30:00+00:00"] * 2, "2024-03-01 23:30:00"]]


def test_the_agent_may_say_that_the_data_cannot_answer(model):
    model.will(call("answer", cannot_answer="There are no dates."))
    assert asked().answer.reason == "There are no dates."


@pytest.mark.parametrize(
    ("sql", "diagnosis"),
    [
        ("SELECT id FROM sales WHERE amount > 99", "is empty"),
        ("SELECT shop_id FROM sales GROUP BY 1 ORDER BY sum(amount) DESC LIMIT 1", "cuts off 1 more"),
        (
            "WITH t AS (SELECT shop_id, sum(amount) AS s FROM sales GROUP BY 1 ORDER BY s DESC LIMIT 1) SELECT "
            "shop_id FROM t",
            "cuts off",
        ),
        ("SELECT shop_id, sum(amount) AS s FROM sales GROUP BY ALL ORDER BY s DESC LIMIT 1", "cuts off 1 more"),
        ("WITH t AS (FROM sales) SELECT id FROM t JOIN staff USING (shop_id)", "repeats rows of t"),
        (
            "SELECT shop_id, sum(amount) FROM sales JOIN (FROM staff) USING (shop_id) WHERE id > 1 GROUP BY 1",
            "inflates",
        ),
        ("WITH t AS (FROM staff) SELECT shop_id, sum(amount) FROM sales NATURAL JOIN t GROUP BY 1", "inflated"),
        (
            "SELECT id, sum(price) FROM (SELECT *, 5 AS price FROM shops) JOIN staff ON id = shop_id GROUP BY 1",
            "inflates",
        ),
        ("SELECT count(*), sum(amount) FROM sales JOIN staff USING (shop_id) GROUP BY ALL", "inflated"),
        ("SELECT (SELECT mean(amount) FROM sales JOIN staff USING (shop_id) WHERE id > 1)", "inflates"),
        ("SELECT sum(amount) * 1.0837 FROM sales", "scaled by 1.0837"),
        ("SELECT s.id FROM sales s JOIN staff USING (shop_id)", "repeats rows of sales"),
        ("SELECT shop_id, sum(amount) FROM sales JOIN staff USING (shop_id) GROUP BY 1", "inflated"),
        ("SELECT shop_id, sum(amount) FROM staff JOIN sales USING (shop_id) WHERE id <> 2 GROUP BY 1", "inflates"),
        (
            "WITH t AS (SELECT shop_id, sum(amount) AS n FROM sales JOIN staff USING (shop_id) GROUP BY 1) FROM t",
            "inflated",
        ),
        ("SELECT shop_id, sum(amount) FROM (SELECT * FROM sales JOIN staff USING (shop_id)) GROUP BY 1", "inflated"),
        (
            "WITH t AS (SELECT shop_id AS shop, amount AS paid FROM sales JOIN staff USING (shop_id)) "
            "SELECT shop, sum(paid) FROM t GROUP BY 1",
            "inflated",
        ),
        ("SELECT shop_id FROM sales JOIN staff USING (shop_id) GROUP BY 1 ORDER BY sum(amount)", "inflated"),
        ("SELECT shop_id FROM sales JOIN staff USING (shop_id) GROUP BY 1 HAVING sum(amount) > 1", "inflated"),
        ("SELECT DISTINCT shop_id, sum(amount) FROM sales JOIN staff USING (shop_id) GROUP BY 1", "inflated"),
        (
            "WITH t(k, v) AS (SELECT shop_id, amount FROM sales JOIN staff USING (shop_id)) "
            "SELECT k, sum(v) FROM t GROUP BY k",
            "inflated",
        ),
        (
            "SELECT main.sales.shop_id, sum(main.sales.amount) FROM main.sales JOIN main.staff "
            "ON main.sales.shop_id = main.staff.shop_id GROUP BY 1",
            "inflated",
        ),
    ],
)
def test_a_doubt_goes_back_once_and_the_agent_may_stand_by_its_answer(model, sql, diagnosis):
    model.will(call("answer", sql=sql), call("answer", sql=sql))
    first, second = observations(answered := asked())
    assert diagnosis in first
    assert second == "Accepted."
    assert diagnosis in answered.answer.doubts[0]


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT count(*) FROM sales WHERE amount > 99",
        "SELECT count(*), sum(amount) FROM sales JOIN shops ON shops.id = shop_id",
        "SELECT count(DISTINCT id), max(amount) FROM sales JOIN staff USING (shop_id)",
        "SELECT town, sum(if(town = 'Ely', 1, 0)) FROM sales JOIN shops ON shops.id = shop_id GROUP BY 1",
        "SELECT s.id, sum(price) FROM sales JOIN (SELECT id, 5 AS price FROM shops) s ON s.id = shop_id GROUP BY 1",
        "SELECT shop_id, sum(n) FROM sales, (SELECT unnest([amount, id]) AS n) GROUP BY 1",
        "WITH t AS (SELECT sum(amount) AS s FROM sales) SELECT id, sum(amount) / avg(s) FROM t, sales GROUP BY 1",
        "WITH t AS (SELECT avg(amount) AS a FROM sales) SELECT shop_id FROM t, sales WHERE amount > a - 30",
        "SELECT id FROM sales ORDER BY amount DESC LIMIT 1",
        "SELECT town FROM sales JOIN shops ON shops.id = shop_id",
        "SELECT town, sum(amount) FROM shops JOIN sales ON shops.id = shop_id GROUP BY 1",
        "SELECT town, role FROM shops JOIN staff ON shops.id = shop_id",
        "SELECT id FROM sales UNION SELECT id FROM shops",
        "SELECT town FROM shops WHERE id IN (SELECT shop_id FROM sales JOIN staff USING (shop_id))",
    ],
)
def test_the_verifier_leaves_sound_queries_alone(model, sql):
    model.will(call("answer", sql=sql))
    assert observations(asked()) == ["Accepted."]


def test_columns_unlike_the_stated_shape_are_questioned(model):
    first = {**call("query", sql="FROM shops"), "content": "Shape: 1 column (town), one row."}
    model.will(first, call("answer", sql="FROM shops"), call("answer", sql="SELECT town FROM shops"))
    assert "You expected 1 column, and the result has 2" in observations(asked())[1]


def test_pdfs_and_chinese_are_paged_and_searched(model):
    files = {
        "a.pdf": pdf_with("Preface", "北京分公司的收入是三百万元"),
        "b.md": "上海的天气\n\n广州分公司".encode("gb18030"),
    }
    model.will(
        call("search_docs", query="北京收入"),
        call("read_doc", path="a.pdf", offset=18),
        call("answer", cannot_answer="x"),
    )
    found, read, _ = observations(asked(files))
    assert found.startswith("a.pdf at 18")
    assert "上海" not in found
    assert read == "[page 2]\n北京分公司的收入是三百万元"


def test_a_table_made_by_code_joins_the_catalog(model):
    model.will(
        call("read_doc", path="a.md"),
        call("execute_python", code="made = pd.DataFrame({'shop': ['1', '2'], 'rent': ['7', '8']})"),
        call("save_table", name="rents", variable="made"),
        call("answer", sql="SELECT town, rent FROM shops JOIN rents ON id = shop ORDER BY 1"),
    )
    assert asked({**SHOP, "a.md": "Shop 1 pays 7, and shop 2 pays 8."}).answer.rows == [["Ely", 7], ["Rye", 8]]


def test_extraction_keeps_spans_applies_later_corrections_and_rejects_invented_quotes(model):
    text = "Shop 1 pays 70. Shop 2 pays 80.\n\n" + "Nothing else. " * 600 + "\n\nIn fact shop 1 pays 75."
    statements = [("Shop 1 pays 70.", 1, 70), ("Shop 2 pays 80.", 2, 80), ("shop 1 pays 75.", 1, 75)]

    def reply(request):
        if request["tools"][0]["function"]["name"] != "record_statements":
            return call(
                "answer", sql="SELECT town, rent, source_spans FROM rents LEFT JOIN shops ON id = shop ORDER BY 1"
            )
        passage = request["messages"][1]["content"].rpartition("Passage:")[2]
        found = [statement for statement in statements if statement[0] in passage] + [("Shop 3 pays 1.", 3, 1)]
        return call(
            "record_statements", statements=[{"quote": q, "values": {"shop": s, "rent": r}} for q, s, r in found]
        )

    model.will(call("extract_table", path="a.md", name="rents", columns={"shop": "id", "rent": "rent"}, key=["shop"]))
    model.otherwise = reply
    answered = asked({**SHOP, "a.md": text})
    assert answered.answer.rows == [["Ely", 75, f"0-15 {len(text) - 15}-{len(text)}"], ["Rye", 80, "16-31"]]
    assert "1 later correction" in observations(answered)[0]
