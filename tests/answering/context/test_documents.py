"""Word, PowerPoint, HTML, Markdown and scans; searching them; and where a figure stands."""

import shutil

import pytest

from datavet.answering.agents.extraction import Chunk, Statement, record_statements
from datavet.answering.agents.quotes import has_its_sign, occurs_in
from datavet.answering.context.formats.forms import upright
from datavet.answering.context.formats.web_pages import convert_html
from datavet.answering.context.positions import find_figure
from datavet.answering.context.sources import gather
from datavet.answering.masks.stand_ins import STAND_IN, StandIns
from datavet.errors import Refusal
from tests.support.answering import asked, folder_of, mapped, observations, pdf_with, rows_of
from tests.support.documents import scan, slides, word_file
from tests.support.scripted import call

RENTS = [["town", "rent"], ["Ely", "1,200.50"], ["Rye", "80.25"]]
PAGE = """<meta charset="iso-8859-1"><script>var secret = 1</script><table><tr><td><h2>Häfen</h2>
<table><caption>Ports</caption><tr><th rowspan=2>land<th rowspan=2>port<th colspan=2>tons<tr><th>in<th>out
<tr><td rowspan=2>DE<td>Kiel<sup><a href="#n">[1]</a></sup><td><span style="display: none">9</span>12<td rowspan=2>40
<tr><td>Emden<br>Süd<td>7<tr><td>NL<td>Urk<td>3<td>5<tr><td>NL<td>Edam<td>4<td>9</table></table>"""


def test_documents_give_their_text_and_their_tables():
    files = {
        "a/lease.docx": word_file("Leases", "The deposit is 4,310.", RENTS),
        "b/deck.pptx": slides("Rents <now>", RENTS, "We sold 977 in all.", {"May": 3, "June": 4.5}),
        "c/ports.html": PAGE.encode("latin-1"),
        "d/memo.md": "# Memo\n\n| kind | n |\n| - | - |\n| a \\| b | **12** |\n| c | 3 |\n",
        "broken.docx": b"PK\x03\x04junk",
        "notes.unknown": "It rained, and we stayed in.\nThen it stopped.\n",
    }
    context = mapped(files)
    assert rows_of(context, "FROM lease") == rows_of(context, "FROM deck_table1") == [("Ely", 1200.5), ("Rye", 80.25)]
    assert rows_of(context, "SELECT category::VARCHAR, units FROM deck_table2") == [("May", 3), ("June", 4.5)]
    assert rows_of(context, 'SELECT land, port, "tons in", "tons out" FROM ports')[:2] == [
        ("DE", "Kiel", 12, 40),
        ("DE", "Emden Süd", 7, None),
    ]
    assert rows_of(context, "FROM memo") == [("a | b", 12), ("c", 3)]
    texts = {document.file: document.text.text() for document in context.documents}
    assert texts["c/ports.html"].startswith("## Häfen")
    assert "# Rents <now>" in texts["b/deck.pptx"]
    assert "It rained" in texts["notes.unknown"]
    assert list(context.unread) == ["broken.docx"]
    places = [[found.place for found in find_figure(context.documents, figure)] for figure in (4310, 977, 4242)]
    assert places == [["a/lease.docx, under “Leases”"], ["b/deck.pptx, slide 2"], []]


def test_a_table_that_only_lays_out_a_page_is_text():
    converted = convert_html("<table><tr><td>Menu<td>An area of 10<sup>2</sup> m</table>")
    assert (converted.tables, converted.text.split()) == ([], ["Menu", "An", "area", "of", "10^2", "m"])


def test_a_figure_is_found_on_the_page_that_the_question_is_about():
    context = mapped({"r.pdf": pdf_with("Staff: 1,250.", "Nothing.", "Net sales fell. Revenue was (1,250) in all.")})
    found = find_figure(context.documents, -1250, "What was the revenue?")
    assert [(one.page, one.passage) for one in found] == [(3, "Revenue was (1,250) in all."), (1, "Staff: 1,250.")]


@pytest.mark.skipif(not shutil.which("tesseract"), reason="Tesseract is not installed")
def test_scans_are_read_and_masked(model, monkeypatch):
    monkeypatch.setenv("DATAVET_OCR_LANGUAGES", "eng")
    monkeypatch.setenv("DATAVET_MAX_OCR_PAGES", "2")
    files = {
        "a.png": scan("Write to anna@example.com\nTotal 4821"),
        "b.pdf": scan("Rent 735", "PDF"),
        "c.png": scan(""),
    }
    model.will(call("read_doc", path="a.png"), call("read_doc", path="b.pdf"), call("answer", sql="SELECT 4821 + 735"))
    answered = asked(files)
    assert answered.answer.rows == [[5556]]
    assert "Write to pii_email" in observations(answered)[0]
    assert "anna@" not in str(model.requests)
    assert "DATAVET_MAX_OCR_PAGES" in model.requests[0]["messages"][1]["content"]


def test_without_tesseract_a_scan_says_what_to_install(monkeypatch):
    files = {"a.png": scan("Total"), "b.pdf": scan("Rent", "PDF"), "c.pdf": pdf_with("Text")}
    monkeypatch.setattr("datavet.answering.context.formats.ocr.installed_languages", lambda: ["eng"])
    with_it = gather([folder_of(files)]).key
    monkeypatch.setattr("datavet.answering.context.formats.ocr.installed_languages", list)
    unread = mapped(files).unread
    assert list(unread) == ["a.png", "b.pdf"]
    assert all("apt install tesseract-ocr" in why for why in unread.values())
    assert gather([folder_of(files)]).key != with_it


def test_personal_data_in_documents_is_masked_and_their_prose_stays(model):
    people = [
        ["surname", "birth date", "email"],
        ["Okafor", "1980-03-17", "o@x.org"],
        ["Quill", "1975-11-23", "q@x.org"],
    ]
    files = {
        "staff.docx": word_file("Staff", "The bonus is 310. Ask boss@x.org.", people),
        "deck.pptx": slides("Team", RENTS, "Write to cfo@x.org.", {"May": 3}),
        "form.docx": word_file("Form", "Signed.", [["Name", "Ida Voss"], ["Date of birth", "1990-07-19"]]),
        "key.pem": "-----BEGIN KEY-----\nMIIE\n",
        "page.html": '<p><a href="mailto:hidden@x.org">Contact</a></p>',
    }
    code = "import glob\nfor name in sorted(glob.glob('*.*')): print(name, open(name, errors='replace').read())"
    model.will(
        call("read_doc", path="staff.docx"),
        call("search_docs", query="Okafor 1980"),
        call("execute_python", code=code),
        call("answer", sql="SELECT min(surname) FROM staff"),
    )
    answered = asked(files)
    assert answered.answer.rows == [["Okafor"]]
    text, __, opened = observations(answered)[:3]
    assert "The bonus is 310." in text
    assert "deck.pptx.txt" in opened
    assert "mailto:pii_email" in opened
    assert "MIIE" not in str(model.requests[0])
    seen = str([model.requests[0], observations(answered)])
    assert not [
        secret
        for secret in ("Okafor", "Quill", "03-17", "Voss", "07-19", "@x.org", "[Content_Types]")
        if secret in seen
    ]


@pytest.mark.parametrize(
    ("rows", "header"),
    [
        ("Full name|Date of birth/Kai Kessler|1921-01-28", "Full name|Date of birth"),
        ("Full name|Town/Uwe Ulm|Ely/Ute Unger|Rye", None),
        ("Full name|Vera Vogel/Spent|5", "Full name|Spent"),
        ("Name|Ida Voss|Date of birth|1990-07-19/Town|Ely||", "Name|Date of birth|Town"),
        ("Full name|Tom Trapp|Tina Trost/Salary|5|6", "Full name|Salary"),
        ("姓名|王小虎|性别|男/出生日期|1985年4月9日|民族|汉", "姓名|性别|出生日期|民族"),
        ("Item|Barcode|Colour/Phone case|5012345678900|red/Cable|5012345678917|blue", None),
        ("Channel|2023|2024/Phone|12345678|23456789/Web|5|6", None),
    ],
)
def test_labels_beside_their_values_become_the_header(rows, header):
    table = [row.split("|") for row in rows.split("/")]
    assert "|".join((upright(table) or table)[0]) == (header or rows.partition("/")[0])


def test_a_name_is_masked_after_its_label_and_in_chinese_prose():
    stand_ins = StandIns("key", "")
    stand_ins.learn(["张伟明"], "name")
    text = stand_ins.in_text("Patient name: Wanda Wendt  Ward: East Wing\nWanda Wendt left.\n本月由张伟明负责。")
    assert STAND_IN.sub("X", text) == "Patient name: X  Ward: East Wing\nX left.\n本月由X负责。"


def test_a_page_s_table_has_the_rows_that_a_browser_shows():
    [table] = convert_html(
        "<table><tr><th>k<th>v<tfoot><tr><td>All<td>3</tfoot><tbody><tr><td>a<td><s>5</s> 300"
        "<tr><td>b<td><table><tr><td>2</table></table>"
    ).tables
    assert table.rows == [["k", "v"], ["a", "~~5~~ 300"], ["b", "2"], ["All", "3"]]


def test_search_finds_cells_titles_and_chinese(model):
    files = {
        "t.csv": "Harbour dues of 2021\n\ncode,port,fee\n1,São Luís,4821\n2,北京港口,14821\n3,São Luís,7\n",
        "u.md": "上海的天气很好。\n\n北京的港口费用上涨。\n\n北京很冷。",
    }
    queries = ("sao luis", "harbour dues", "4821", "北京港口的费用")
    model.will(*(call("search_docs", query=query) for query in queries), call("answer", cannot_answer="."))
    accents, title, number, chinese = (found.split("\n") for found in observations(asked(files))[:4])
    assert accents == ['In "t"."port", 2 of 3 rows: "São Luís"']
    assert title[0].startswith('About table "t"')
    assert number == ['In "t"."fee", 1 of 3 rows: "4821"']
    assert [line.rpartition(": ")[2] for line in chinese] == ['"北京的港口费用上涨。"', '"北京港口"', '"北京很冷。"']


@pytest.mark.parametrize(
    ("value", "quote", "occurs"),
    [
        ("sao paulo", "in São\nPaulo.", True),
        ("北京", "总部在北京市", True),
        ("2021-03-04", "on 4 de março de 2021", True),
        (1234.5, "R$ 1.234,50", True),
        (True, "It is let.", True),
        ("Ann", "The annual rent", False),
        ("2021-05-04", "on March 4, 2021", False),
        (1, "It pays 70.", False),
    ],
)
def test_an_extracted_value_must_occur_in_its_quote(value, quote, occurs):
    assert occurs_in(value, quote) == occurs


@pytest.mark.parametrize(
    ("quote", "values"),
    [
        ("It was −5 degrees.", [-5]),
        ("A balance of -R$ 5,00", [-5]),
        ("温度为-5度", [-5]),
        ("It rose +5", [5]),
        ("Rooms 3-5 and A-5", [5]),
        ("It fell by five", [5]),
        ("Net income ($5)", [-5, 5]),
        ("From -5 to 5", [-5, 5]),
        ("3 €–5 €", [-5, 5]),
        ("Within +/-5", [-5, 5]),
        ("3,-5", [-5]),
        ("Buy:\n-5 apples\n-pears", [5]),
        ("- pears\n\n- 5 apples", [5]),
        ("Lows:\n-3 C in Rome\n-5 C in Oslo", [-5]),
        ("- frost\n- -5 at night", [-5]),
        ("It fell to\n-5 degrees.", [-5]),
        ("-3\n-5\n-1", [-5]),
    ],
)
def test_an_extracted_number_has_the_sign_of_its_quote(quote, values):
    assert [value for value in (-5, 5) if has_its_sign(value, quote, 0, len(quote), is_negated=False)] == values


def test_only_words_of_the_quote_can_turn_a_sign():
    text = "Ely has -12 left. Rye has 30 left. Wem lost 7."
    statements = [
        Statement(quote="12 left", values={"sum": 12}),
        Statement(quote="Rye has 30", values={"sum": -30}),
        Statement(quote="Rye has 30", values={"sum": "-30"}, negated_by="lost"),
        Statement(quote="Wem lost 7", values={"sum": -7}, negated_by="lost"),
    ]
    record = record_statements.bound_to(Chunk(0, text, ["sum"], []))
    arguments = {"statements": [statement.model_dump() for statement in statements]}
    with pytest.raises(Refusal, match="1 gives 12, whose sign"):
        record(arguments)
    result = record(arguments)
    assert ([kept.values for kept in result.statements], result.rejected) == ([{"sum": -7}], 3)
