"""Rows of totals that an answer in Python counts."""

from tests.support.answering import asked, observations
from tests.support.scripted import call

FILES = {"rain.csv": "town,mm\nEly,120\nRye,85\nWem,31\nUsk,12\nTotal,248\nMax,120\n"}


def test_code_that_counts_totals_is_sent_back(model):
    code = "import csv\nrows = list(csv.reader(open('rain.csv')))\nfound = sql('SELECT sum(mm) FROM rain')"
    model.will(call("execute_python", code=code), call("answer", variable="found"), call("answer", cannot_answer="."))
    sent_back = observations(asked(FILES))[1]
    assert "opens rain.csv, which has rows of totals" in sent_back
    assert "counts rows of rain that seem to be totals" in sent_back
