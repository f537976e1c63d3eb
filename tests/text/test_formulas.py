"""One rule escapes formulas, in SQL and in Python."""

import csv
import io

import pandas as pd

import datavet
from datavet.answering.answer import Answer
from datavet.answering.outputs import prediction_notes
from datavet.answering.trace import prediction_csv
from datavet.recipes.apply import recipe_files, replay
from datavet.storage.files import read_json
from datavet.tables.options import ReadOptions
from datavet.tables.stored import read_input
from tests.support.tables import saved

LIVE = ["=1+1", "=ann", "@SUM(A1:A9)", "-B2", "+$A$1", "-2+3+cmd|' /C calc'!A0", "+1+1", "-Sheet!x", "+СУММ(1)", "＝A1"]
LIVE += ["-R1C1", "@B2", "+SUM\n(1)", "@sum (x)", "-x\n+HYPERLINK(y)"]
PLAIN = ["@ann", "@ann99", "-ve", "+44 20 7946 0000", "+1 (555) 010-4002", "-12.5%", "- item one", "+/-", "==", "a=b"]
EXPECTED = [["'=head"], *([f"'{cell}"] for cell in LIVE), *([cell] for cell in PLAIN)]


def first_column(text):
    return [row[:1] for row in csv.reader(io.StringIO(text))]


def test_the_clean_table_and_a_later_file_are_escaped_and_say_so():
    path = saved(pd.DataFrame({"=head": [*LIVE, *PLAIN], "n": range(len(LIVE) + len(PLAIN))}))
    out = datavet.vet(path, choices=saved("columns: {=head: {kind: text}}", "choices.yaml")).save("run")
    replayed = replay(*recipe_files(out), read_input(path, ReadOptions()), ReadOptions(), ".csv")
    assert first_column((out / "clean.csv").read_text("utf-8")) == first_column(replayed.file.text()) == EXPECTED
    for notes in (read_json(out / "run.json", "run")["notes"], replayed.notes):
        assert f"before {len(LIVE) + 1} cells" in " ".join(notes)
    assert list(pd.read_parquet(out / "clean.parquet")["=head"]) == [*LIVE, *PLAIN]


def test_an_answer_is_escaped_and_a_benchmarks_prediction_is_exact():
    answer = Answer.model_construct(columns=["=head"], rows=[[cell] for cell in (*LIVE, *PLAIN)])
    assert first_column(prediction_csv(answer, exact=False)) == EXPECTED
    assert f"before {len(LIVE) + 1} cells" in prediction_notes(answer)[0]
    assert first_column(prediction_csv(answer)) == [answer.columns, *answer.rows]
