import json
import re

import pytest

from datavet.answering.masks.lifting import check_unmask
from datavet.answering.masks.stand_ins import STAND_IN
from datavet.errors import InputError
from datavet.meaning.personal import suspected_kind
from tests.support.answering import asked, mapped, observations, pdf_with
from tests.support.scripted import call

FILES = {
    "customers.csv": "Kept by Quillon Vasse (qv@corp.example)\n\nid,name,email,card,dob,town\n"
    "1,Zelda O'Quirk,zq@mail.example,4111111111111111,1980-07-23,Ely\n"
    "2,Abel Wrenfield,aw@post.example,5500005555555559,1980-02-14,Rye\n"
    "3,Mira Voskuijl,mv@mail.example,4012888888881881,1991-11-30,Ely\n",
    "shop.db": """CREATE TABLE orders (who TEXT, amount INT, note TEXT);
        INSERT INTO orders VALUES ('Zelda O''Quirk', 10, 'ring (555) 010-4002'), ('Zelda O''Quirk', 5, 'fine'),
        ('Abel Wrenfield', 7, 'a gift for Mira Voskuijl');""",
    "teams.json": json.dumps([{"team": "red", "crew": [{"surname": "Oddleif"}, {"surname": "Brannagh"}]}]),
    "letter.md": "# To aw@post.example\nAbel Wrenfield owes 40. Ring +44 7700 900120.",
    "scan.pdf": pdf_with("SSN 123-45-6789"),
    "memo.docx": b"PK\0\0Zelda",
}
SECRETS = (
    *("Zelda", "Quirk", "Wrenfield", "Voskuijl", "Quillon", "Oddleif", ".example", "41111111", "55000055"),
    *("07-23", "010-4002", "900120", "45-6789"),
)
DONE = call("answer", sql="SELECT count(*) FROM customers")


def leaked(model):
    return [secret for secret in SECRETS if secret in model.everything_sent()]


def test_no_tool_shows_personal_data(model):
    everything = (
        "import glob\nfor name in glob.glob('*'): print(name, open(name, 'rb').read())\n"
        "for name in tables: print(tables[name].to_csv())\n"
        "print(b'Wren' + b'field' in open('.inputs/catalog.duckdb', 'rb').read())"
    )
    model.will(
        call("query", sql="SELECT *, reverse(name) FROM customers"),
        call("query", sql="SELECT name::INT FROM customers"),
        call("execute_python", code=everything),
        call("read_csv", path="customers.csv"),
        call("read_doc", path="customers.csv"),
        call("read_json", path="teams.json"),
        call("read_doc", path="letter.md"),
        call("search_docs", query="SSN"),
        call("execute_context_sql", path="shop.db", sql="SELECT * FROM orders"),
        call("describe", names=["customers", "orders", "letter.md"]),
        DONE,
    )
    seen = observations(asked(FILES))
    assert not leaked(model)
    assert "adleZ" not in seen[0]
    assert seen[2].endswith("False")
    assert "owes 40" in seen[6]
    assert "a gift for pii_name_" in seen[8]


def test_a_value_has_one_stand_in_in_tables_and_documents(model):
    joined = "SELECT name, sum(amount) FROM customers JOIN orders ON who = name GROUP BY 1 ORDER BY 2"
    model.will(call("query", sql=joined), call("read_doc", path="letter.md"), call("answer", sql=joined))
    rows, letter, _ = observations(answered := asked(FILES))
    assert f"{STAND_IN.search(rows)[0]} owes 40" in letter
    assert answered.answer.rows == [["Abel Wrenfield", 7], ["Zelda O'Quirk", 15]]
    assert not leaked(model)


@pytest.mark.parametrize(
    "reference",
    [
        {"sql": "SELECT upper(name), dob FROM customers WHERE email LIKE '%@mail.%' ORDER BY name"},
        {"variable": "found"},
    ],
)
def test_the_answer_is_computed_on_the_real_values(model, reference):
    code = (
        "found = tables['customers'].sort_values('name')\n"
        "found = found[found.email.str.contains('@mail')].assign(name=lambda t: t.name.str.upper())[['name', 'dob']]"
    )
    model.will(call("execute_python", code=code), call("answer", **reference), call("answer", **reference))
    answer = asked(FILES).answer
    assert answer.rows == [["MIRA VOSKUIJL", "1991-11-30"], ["ZELDA O'QUIRK", "1980-07-23"]]
    assert not answer.doubts
    assert not leaked(model)


@pytest.mark.parametrize("typed", [False, True])
def test_a_stand_in_that_the_model_copies_means_its_value(model, typed):
    def reply(request):
        name = STAND_IN.search(request["messages"][-1]["content"])[0]
        if typed:
            return call("answer", columns=["name"], rows=[[name]])
        return call("answer", sql=f"SELECT DISTINCT who FROM orders WHERE who = '{name}'")

    model.will(call("query", sql="SELECT name FROM customers WHERE id = 1"))
    model.otherwise = reply
    answer = asked(FILES).answer
    assert (answer.rows, answer.ungrounded, answer.doubts) == ([["Zelda O'Quirk"]], False, ())


@pytest.mark.parametrize(
    ("question", "condition"),
    [
        ("Where does abel wrenfield live?", "name = 'Abel Wrenfield'"),
        ("Where does Wrenfield live?", "name LIKE '%Wrenfield'"),
        ("Whose is aw@post.example?", "email = 'aw@post.example'"),
        ("Whose is 5500 0055 5555 5559?", "card = '5500005555555559'"),
        ("Who was born on 1980-02-14?", "dob = '1980-02-14'"),
    ],
)
def test_only_what_the_user_typed_can_be_looked_up(model, question, condition):
    model.will(call("query", sql=f"SELECT town FROM customers WHERE {condition} OR name LIKE 'Mira%'"), DONE)
    assert observations(asked({"customers.csv": FILES["customers.csv"]}, question))[0] == '1 row.\n["town"]\n["Rye"]'
    assert "Voskuijl" not in model.everything_sent()


def test_extraction_reads_stand_ins_and_gives_real_values(model):
    def reply(request):
        if request["tools"][0]["function"]["name"] != "record_statements":
            return call("answer", sql="SELECT who, town FROM debts JOIN customers ON who = name")
        found = re.search(rf"({STAND_IN.pattern}) owes", request["messages"][1]["content"])
        return call("record_statements", statements=[{"quote": found[0], "values": {"who": found[1]}}])

    model.will(call("extract_table", path="letter.md", name="debts", columns={"who": "debtor"}))
    model.otherwise = reply
    assert asked(FILES).answer.rows == [["Abel Wrenfield", "Rye"]]
    assert not leaked(model)


def test_code_that_looks_for_stand_ins_is_answered_from_them_with_a_doubt(model):
    code = "import re\nfound = re.search(r'pii_email_\\w+', open('letter.md').read())[0]"
    model.will(call("execute_python", code=code), call("answer", variable="found"))
    answer = asked(FILES).answer
    assert answer.rows == [["aw@post.example"]]
    assert "only on the masked data" in answer.doubts[0]


def test_a_copied_result_is_the_real_one_and_a_misled_query_gets_a_doubt(model):
    born = call("query", sql="SELECT dob FROM customers WHERE id = 2")
    model.will(born, call("answer", columns=["dob"], rows=[["1980-01-01"]]))
    assert asked(FILES).answer.rows == [["1980-02-14"]]
    oldest = call("query", sql="SELECT id FROM customers ORDER BY dob, id LIMIT 1")
    model.will(oldest, call("answer", sql="SELECT town FROM customers WHERE id = 1"))
    assert "masks had changed" in asked(None, "Where does the oldest live?").answer.doubts[0]


def test_code_that_finds_another_word_in_the_real_text_gets_a_doubt(model):
    code = "found = open('letter.md').read().splitlines()[1].split()[2]"
    model.will(call("execute_python", code=code), call("answer", variable="found"))
    assert "another result on the real text" in asked(FILES).answer.doubts[0]


def test_masked_numbers_join_and_compare_as_they_did_for_the_model(model):
    files = {
        "people.csv": "id,phone\n1,9876543211.0\n2,9876543222.0\n3,\n4,9876543233.0\n",
        "calls.csv": "caller,minutes\n9876543211,5\n9876543222,7\n9111111111,1\n9222222222,2\n",
    }
    joined = "SELECT sum(minutes) FROM calls JOIN people ON caller = phone WHERE phone LIKE '%3211'"
    model.will(call("query", sql="FROM calls, people"), call("answer", sql=joined))
    answer = asked(files, "How long did 9876543211 talk?").answer
    assert (answer.rows, answer.doubts) == ([[5]], ())
    assert not re.search("9876543222|9111111111", model.everything_sent())


def test_prose_may_spell_a_known_value_in_another_way(model):
    letter = "Wrenfield, Abel was born on 1980-07-23. Ask Ms Voskuijl."
    model.will(call("read_doc", path="letter.md"), DONE)
    asked({"customers.csv": FILES["customers.csv"], "letter.md": letter})
    assert not leaked(model)


NAMES = ["Tobias Okonkwo", "Ingrid Halvorsen", "Ngozi Adeyemi"]


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        *((name, NAMES, "name") for name in ("cardholder", "account_holder", "assigned_to", "contacts.name")),
        ("first", ["Tobias", "Ngozi"], "name"),
        ("dob", ["23 Jul 1980", "4 May 1991"], "birth_date"),
        ("account_number", ["31926819", "20481177"], "account"),
        *((name, ["31926819", "204811770"], None) for name in ("Account balance", "saldo da conta", "phone_total")),
        *((name, ["31926819"], "account") for name in ("fee account", "Conta corrente", "account balance ref")),
        *((name, ["31926819"], "account") for name in ("Card to charge", "account.value", "conta com saldo")),
        ("Account no / balance", ["31926819"], "account"),
        ("account_total", ["31926819", "20481177", "55310042"], "account"),
        *((name, ["2025550143"], "phone") for name in ("Phone (sales)", "phone.value", "Phone for price")),
        ("account total", ["4111111111111111"], "account"),
        ("phone", ["unknown", "none", "5550104002"], "phone"),
        ("mobile", ["1204331", "2210456"], None),
        ("customer_segment", ["Home Office", "Small Business"], None),
        ("city", ["San Jose", "San Francisco", "Austin"], None),
        ("degree", ["Master of Arts", "Master of Science"], None),
        ("passport_status", ["ACTIVE", "EXPIRED"], None),
    ],
)
def test_which_columns_are_masked(name, cells, kind):
    assert suspected_kind(name, cells, "people") == kind


def test_the_user_lifts_one_mask_or_all(model):
    model.will(DONE, DONE)
    asked(FILES, unmask=["customers.email"])
    assert leaked(model) == [".example"]
    assert not asked(None, unmask=["all"]).masked
    assert "Wrenfield" in leaked(model)


def test_a_misspelt_name_lifts_nothing():
    with pytest.raises(InputError, match="email"):
        check_unmask(["emial"], FILES, mapped(FILES))
