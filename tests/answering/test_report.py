"""An answer to hand on: its explanation, its chart, its passages and its page."""

import base64
import re
from xml.etree import ElementTree

import pytest

import datavet
from datavet.answering.answer import Answer, ChartSpec
from datavet.answering.charts import checked_chart
from datavet.answering.repair_effect import RepairEffect
from datavet.answering.report.chart import chart_of, svg_of
from datavet.answering.report.page import answer_page
from datavet.answering.saved import SavedAnswer
from datavet.errors import Refusal
from tests.support.answering import asked, folder_of, pdf_with
from tests.support.scripted import call

TOTALS = "SELECT region, sum(amount) AS total FROM sales GROUP BY 1 ORDER BY 1"


def charted(rows, columns=("x", "y"), **spec):
    answer = Answer(source="sql", columns=columns, rows=rows)
    return answer.model_copy(update={"chart": checked_chart(ChartSpec(x="x", **spec), answer)})


def words_of(svg):
    return [text.strip() for text in ElementTree.fromstring(svg).itertext()]


def test_the_page_has_it_all_with_the_figures_checked_and_the_cells_as_text(model):
    prose = {"explanation": "South sold {{answer.total[South]}}, up 37.4.", "assumptions": ["<i>Net</i> amounts."]}
    model.will(*[call("answer", sql=TOTALS, chart={"kind": "bar", "x": "region"}, **prose)] * 2)
    files = {"sales.csv": "region,amount\n<b>$北_$,10.5\nSouth,20.25\nSouth,30\n"}
    answer = datavet.ask("Chart <u>it</u>", folder_of(files), model="scripted", language="pt-BR")
    assert "37.4" in model.last_message(-1)
    assert re.fullmatch(r"South sold 50,25, up 37\.4 \[.+\]\.", answer.explanation)
    assert [bar.get_height() for bar in answer.chart.axes[0].patches] == [10.5, 50.25]
    page = (answer.save("out") / "report.html").read_text()
    assert all(part in page for part in (answer.explanation, "Suposições", "&lt;i&gt;Net", "GROUP BY 1", ">10,5<"))
    assert re.findall(r"<[ui]>|<b>\$|<script|(?:src|href)=\"(?!data:)", page) == []
    assert "<b>$北_$" in words_of(base64.b64decode(re.search(r'base64,([^"]+)', page)[1]))


def test_the_page_gives_the_result_without_a_repair_and_with_an_offer():
    effect = {"table": "t", "column": "age", "key": "k", "description": "999.", "measured": True, "columns": ("a", "b")}
    repairs = [
        RepairEffect(**effect, state="repaired", rows=[["North", 360.5]], total_rows=30),
        RepairEffect(**effect, state="open", rows=[["North", 44.5]], total_rows=1),
    ]
    answer = Answer(source="sql", columns=("a", "b"), rows=[["North", 46]], repairs=repairs)
    page = answer_page(SavedAnswer(question="Age?", answer=answer), None, [])
    assert re.search(r"(?s)with this offer.*>44\.5<.*>46<.*without this repair.*>360\.5<.*first 1 of 30 rows", page)


def test_prose_about_masked_rows_gets_the_real_ones_or_is_left_out(model):
    files = {"people.csv": "email,dob\nzq@mail.example,1980-07-23\n"}
    sql = "SELECT email, month(dob) AS month FROM people"
    model.will(call("answer", sql=sql, explanation="{{answer.email}} was born in month {{answer.month}}."))
    assert asked(files).answer.explanation == "zq@mail.example was born in month 7."
    model.will(call("answer", sql=sql, explanation="It was January."))
    answer = asked(files).answer
    assert (answer.explanation, "left out" in answer.notes[0]) == ("", True)


def test_a_typed_figure_gets_the_page_that_the_model_read(model):
    files = {"a.pdf": pdf_with("Nothing here.", "Revenue was 4,210 in all."), "b.md": "x " * 900 + "\nRoom 4210."}
    model.will(call("search_docs", query="revenue"), call("answer", columns=["revenue"], rows=[[4210]]))
    [citation] = asked(files, "Which room's income?").answer.citations
    assert (citation.position.place, citation.position.passage) == ("a.pdf, page 2", "Revenue was 4,210 in all.")


@pytest.mark.parametrize(
    ("rows", "spec", "reason"),
    [
        ([["a", 1]], {"kind": "bar", "y": ["z"]}, "'z', which the result lacks"),
        ([["a", "b"]], {"kind": "line"}, "a column of numbers"),
        ([["a", 1]], {"kind": "scatter"}, "numbers in x"),
        ([["a", 1], ["a", 2]], {"kind": "bar"}, "one row for each value of x"),
        ([["a", -1]], {"kind": "pie"}, "negative"),
    ],
)
def test_a_chart_that_would_mislead_is_refused(rows, spec, reason):
    with pytest.raises(Refusal, match=reason):
        charted(rows, **spec)


def test_lines_follow_the_calendar_with_one_for_each_series():
    rows = [["2024-03-01", "b", 3], ["2024-01-01", "b", 1], ["2024-01-02", "_a", 2]]
    chart = chart_of(charted(rows, ("x", "kind", "y"), kind="line", by="kind"))
    assert [list(line.get_ydata()) for line in chart.axes[0].lines] == [[1, 3], [2]]
    assert [text.get_text() for text in chart.legends[0].texts] == ["b", "_a"]


@pytest.mark.parametrize(
    ("kind", "said"),
    [("bar", "It shows the first 50 of 52 labels."), ("pie", "42 others"), ("scatter", "not drawn: 1")],
)
def test_a_chart_says_what_it_leaves_out(kind, said):
    chart = chart_of(charted([[0, None], *([at, at] for at in range(1, 52))], kind=kind))
    assert said in " ".join([chart.get_supxlabel(), *(text.get_text() for text in chart.axes[0].texts)])


def test_a_histogram_counts_every_row_and_no_rows_give_a_plain_notice():
    chart = chart_of(charted([[at % 7, 0] for at in range(30)], kind="histogram"))
    assert sum(bar.get_height() for bar in chart.axes[0].patches) == 30
    assert "There is nothing to draw." in words_of(svg_of(charted([], kind="bar")))
