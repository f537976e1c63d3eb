"""`ask`, `bench` and `dabench`, as processes."""

import json
from pathlib import Path

from tests.support.answering import SHOP, TOTAL, folder_of
from tests.support.commands import dabench, datavet
from tests.support.research import loaded
from tests.support.scripted import call
from tests.support.tables import ROOT


def test_ask_prints_the_table_the_query_and_the_cost_and_can_be_followed_up(model):
    model.will(TOTAL)
    done = datavet("ask", "How much?", folder_of(SHOP), "--model", "scripted", "--out", "out")
    assert done.returncode == 0, done.stderr
    for part in ("total\n65", "SELECT sum(amount)", "1 model call", "cost unknown"):
        assert part in done.stdout.replace(" \n", "\n").replace("  ", "")
    assert Path("out/prediction.csv").read_text() == "total\n65\n"
    assert loaded("out/trace.json")["answer"] == {"columns": ["total"], "rows": [[65]]}
    again = datavet("ask", "How much?", "context", "--model", "scripted")
    assert ("from the cache" in again.stdout, "from the cache" in done.stdout) == (True, False)

    model.will(call("answer", sql="SELECT total * 2 AS twice FROM result_1", explanation="It is {{answer.twice}}."))
    after = datavet("ask", "And twice?", "--after", "out", "--model", "scripted", "--out", "twice")
    assert "It is 130." in after.stdout, after.stderr
    folder_of({"csv/sales.csv": SHOP["csv/sales.csv"].replace("amount", "price")})
    lacking = datavet("rerun", "twice")
    assert (lacking.returncode, "no longer has 'amount'" in lacking.stderr) == (2, True)


def test_ask_masks_personal_data_unless_told_and_prints_the_real_rows(model):
    model.will(call("answer", sql="SELECT email, surname FROM users"))
    folder = folder_of({"users.csv": "email,surname,visits\nzq@mail.example,Quirk,3\n"})
    done = datavet("ask", "Who?", folder, "--model", "scripted", "--unmask", "surname")
    assert "zq@mail.example" in done.stdout, done.stderr
    assert "personal data in users.email" in done.stdout
    assert "zq@mail.example" not in model.everything_sent()
    assert "Quirk" in model.everything_sent()


def test_ask_without_a_model_says_how_to_name_one():
    done = datavet("ask", "How much?", folder_of(SHOP))
    assert done.returncode == 2
    assert "ollama:" in done.stderr


def test_ask_without_an_answer_exits_1_and_keeps_its_steps(model):
    model.otherwise = call("query", sql="SELECT 1")
    done = datavet("ask", "Which?", folder_of(SHOP), "--model", "scripted", "--out", "out")
    assert done.returncode == 1
    assert len(loaded("out/trace.json")["steps"]) == 16


def test_the_bundled_tasks_are_found_and_their_gold_follows_from_their_files(model):
    status = dabench("status", cold=True)
    assert (status.returncode, "3, 1 easy" in status.stdout) == (0, True)
    queries = (
        "SELECT name FROM harvests JOIN plots ON id = plot_id GROUP BY 1 QUALIFY rank() OVER (ORDER BY "
        "sum(grams) DESC) = 1",
        "WITH north AS (SELECT id AS plot_id FROM plots WHERE side = 'north') SELECT "
        "(SELECT sum(grams) / 1000 FROM harvests NATURAL JOIN north) / (SELECT sum(square_metres) FROM areas "
        "NATURAL JOIN north)",
        "SELECT sum(grams) FROM harvests WHERE plot_id IN (1, 4)",
    )
    model.will(*(call("answer", sql=query) for query in queries))
    done = datavet("bench", "run", ROOT / "data/public", "--workers", 1, "--model", "scripted")
    assert "Mean 1.000" in done.stdout, done.stderr


def test_dabench_masks_nothing(model):
    model.will(TOTAL)
    task = json.dumps({"task_id": "task_1", "question": "How much?"})
    folder_of({"task.json": task, "context/sales.csv": "email,amount\nzq@mail.example,3\n"}, "input/task_1")
    Path("kit.yaml").write_text(f"dataset: {{root_path: {Path('input').resolve()}}}\nagent: {{model: scripted}}")
    assert dabench("run-task", "task_1", "--config", "kit.yaml", "--out", "out").returncode == 0
    assert "zq@mail.example" in model.everything_sent()
