import csv
import json
import re

import pytest

from datavet.readiness.planning.plan import Plan
from datavet.readiness.planning.preparation import clean_csv
from datavet.recipes.steps import CodesToNull
from datavet.reports import markdown
from tests.support.tables import Run, plain_table

pytestmark = pytest.mark.usefixtures("shared_work")

HOSTILE = ["<script>alert(1)</script>", "{{ 7 * 191 }}", "'); DROP TABLE cells; --", '=HYPERLINK("a")', "@SUM(1)", "-5"]


def test_hostile_cells_and_headers_stay_text():
    columns = {name: [*HOSTILE, *HOSTILE, "unknown"] for name in HOSTILE}
    run = Run(plain_table(**columns), accept=["all"])
    page = run.report.files["report.html"].text()
    assert "&lt;script&gt;" in page
    assert "<script" not in page
    assert "1337" not in page
    assert not re.search(r"(?:src|href)=\"(?!#)", page), "the page loads nothing"
    assert set(run.output("clean")[HOSTILE[2]].dropna()) == set(HOSTILE)
    with clean_csv(run.prepared.files["clean.parquet"]).file.path.open(encoding="utf-8") as file:
        cells = {cell for row in csv.reader(file) for cell in row}
    assert {'\'=HYPERLINK("a")', "'@SUM(1)", "-5"} <= cells
    assert not [cell for cell in cells if cell.startswith(("=", "@"))]
    assert not run.validation.failures


def test_markdown_is_inert():
    assert markdown.escaped("![x](http://a) <b>|\n#") == r"!\[x\](http\://a) \<b\>\| \#"


def test_a_leak_that_the_plan_leaves_makes_the_table_not_ready():
    run = Run(plain_table(copy=lambda table, _: table["y"]))
    run.plan = Plan(steps=())
    content = json.loads(run.report.files["findings.json"].text())
    assert content["status"] == "not_ready"
    assert content["findings"][0]["action"].startswith("Not changed")


@pytest.mark.parametrize(("bounds", "state"), [({"above": 30}, "open"), ({"below": 0, "above": 30}, "fixed")])
def test_a_fix_is_judged_by_its_result(bounds, state):
    run = Run(plain_table(level=[*range(1, 30), -99, 999]))
    finding = run.finding("disguised_missing", "level")
    run.plan = Plan(steps=(CodesToNull(column="level", finding=finding.id, **bounds),))
    assert run.prepared.outcomes[finding.id].state == state


def test_a_score_below_guessing_is_explained():
    run = Run(plain_table(120, noise=lambda table, chance: chance.normal(size=len(table))), "noise")
    assert run.score.baseline.mean < 0
    assert "no better than guessing" in run.report.verdict.summary


def test_a_faultless_table_is_ready():
    verdict = Run(plain_table()).report.verdict
    assert (verdict.status, verdict.findings) == ("ready", ())
