"""Tables with known associations, their results without Prefect, and a scripted research team."""

import json
import re
import shutil
from collections import Counter
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from datavet.readiness.proven import with_proven_repairs
from datavet.research.agents.hypothesis import propose_by_rules
from datavet.research.arrangement import arrange
from datavet.research.confirmation import (
    estimate_planned,
    freeze,
    holm_corrected_results,
    record_and_correct,
    run_tests,
)
from datavet.research.hypotheses.planning import plan_stated
from datavet.research.hypotheses.spec import Hypothesis
from datavet.research.hypotheses.variables import Columns
from datavet.research.ledger import respecting_origins
from datavet.research.report.notebook import notebook_files
from datavet.research.report.render import write_report
from datavet.research.report.report_input import ReportInput
from datavet.research.request import StudyRequest
from datavet.research.sealing import SplitRule, confirmation_mask, load
from datavet.research.study import explore, split_table, stated_tests
from datavet.research.team_state import TeamState
from datavet.tables.options import ReadOptions
from datavet.tables.stored import read_input, type_table
from tests.support.scripted import call
from tests.support.tables import in_one_database

CHART = "import matplotlib.pyplot as plt\nplt.hist(tables['data']['height'])\nplt.savefig('a.png')"


def garden(rows=200, seed=1):
    """Return a table in which height rises with water, yet overall seems to fall, as the dry bed gets more."""
    chance = np.random.default_rng(seed)
    bed = chance.choice(["dry", "damp"], rows)
    water = chance.normal(size=rows) + 4 * (bed == "dry")
    height = 50 + water - 9 * (bed == "dry") + chance.normal(size=rows)
    columns = {"bed": bed, "water": water, "noise": chance.normal(size=rows), "fed": chance.choice(["Yes", "No"], rows)}
    return pd.DataFrame({**columns, "height": height}).round(6)


def patients(count=20, rows=300, seed=0):
    """Return a table of noise in which each patient's rows are alike."""
    chance, patient = np.random.default_rng(seed), np.arange(rows) % count
    columns = {name: chance.normal(size=count)[patient] + chance.normal(size=rows) for name in "abcd"}
    return pd.DataFrame({"patient_id": patient + 1, **columns}).round(6)


def two_gardens():
    """Return a workbook with the sheets north and south."""
    with pd.ExcelWriter("gardens.xlsx") as workbook:
        # A ledger follows the values, so no other test may use these seeds.
        for seed, name in enumerate(("north", "south"), 700):
            garden(seed=seed).to_excel(workbook, sheet_name=name, index=False)
    return Path("gardens.xlsx").resolve()


def results_of(table, *hypotheses, **rule):
    tests = plan_stated(
        [Hypothesis(**hypothese) for hypothese in hypotheses], Columns(table, rule.get("group")), SplitRule(**rule)
    )
    return holm_corrected_results(tests, [estimate_planned(table, test)[0] for test in tests], [])


def result_of(table, outcome, exposure, group=None, time=None, **more):
    return results_of(table, {"outcome": outcome, "exposure": exposure, **more}, group=group, time=time)[0]


@in_one_database()
def arranged(path, options=None, **request):
    """Return the file's table with its rows in a study's order, and the arrangement."""
    source = read_input(Path(path), options := options or ReadOptions())
    typed = type_table(source.text, options)
    arrangement = arrange(typed, source.sha256, StudyRequest(**request))
    return arrangement.applied_to(typed), arrangement


@in_one_database()
def sealed_rows(path, options=None, **request):
    table, arrangement = arranged(path, options, **request)
    rows = load(table.file)
    return rows[confirmation_mask(rows, arrangement.split)]


class Studied:
    """A table taken through research as the flow does, with stated hypotheses or else those of the rules."""

    @in_one_database()
    def __init__(self, table, *hypotheses, **request):
        table.to_csv("study.csv", index=False)
        typed, self.arrangement = arranged("study.csv", stated=hypotheses, **request)
        request, split, errors = (
            StudyRequest(stated=hypotheses, **request),
            self.arrangement.split,
            self.arrangement.errors,
        )
        evidence = typed.file if hypotheses else split_table(typed, split, request).exploration
        self.repaired = with_proven_repairs(typed, evidence.path, [split.group, split.time])
        typed = self.repaired.table
        self.study = explore(split_table(typed, split, request), errors, request)
        tests = stated_tests(typed, errors, request) if hypotheses else propose_by_rules(self.study, [])
        plan = freeze(respecting_origins(self.arrangement.ledger, tests)[0])
        self.confirmed = record_and_correct(self.arrangement.ledger, plan, run_tests(typed, plan))
        self.results = self.confirmed.results

    @cached_property
    def files(self):
        return self.report()

    def report(self, **changes):
        given = ReportInput(
            file_name="study.csv",
            notes_on_reading=(),
            study=self.study,
            confirmed=self.confirmed,
            state=TeamState(),
            search=False,
            warnings=self.study.warnings,
            decided_by={"statistics": "code"},
            repairs=self.repaired.notes,
            units=self.repaired.units,
        )
        return write_report(given.model_copy(update=changes)).files

    def notebook_results(self):
        """Return what the notebook's code computes, by each hypothesis's id."""
        files = notebook_files(self.confirmed, Path())
        shutil.copyfile(files["analysis_data.parquet"].path, "analysis_data.parquet")
        cells = json.loads(files["analysis.ipynb"].text())["cells"]
        code, names = "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"), {}
        assert "datavet" not in re.findall(r"(?m)^(?:from|import) (\w+)", code)
        exec(code, names)
        return {result["id"]: result for result in names["results"]}


class ScriptedTeam:
    """Replies by an agent's finishing tool, or by `edits` for the refiner. The last of each list repeats."""

    def __init__(self, **changes):
        water = {"outcome": "height", "exposure": "water", "adjust_for": ["bed"]}
        means = {"id": "mean", "title": "Mean height", "sql": "SELECT avg(height) AS height FROM data"}
        workers = ("code_agent", "visualization_agent", "report_agent")
        self.scripts = {
            "propose": [
                call("propose", hypotheses=[{"outcome": "height", "exposure": "noise"}]),
                call("propose", hypotheses=[water]),
            ],
            "conclude": [*(call("assign", agent=worker, task="Do your part.") for worker in workers), call("conclude")],
            "submit_work": [
                call("query", sql="FROM data", limit=1000),
                call("submit_work", summary="Plants average {{mean}}.", results=[means]),
                call("execute_python", code=f"print(sql('FROM data').to_csv())\n{CHART}"),
                call("submit_work", summary="A chart.", figures=[{"path": "a.png", "caption": "Heights."}]),
            ],
            "submit_report": [
                call(
                    "submit_report",
                    answer="The first result is {{H1.verdict}} {{H1}}.",
                    discussion="<b>More</b> is open.",
                )
            ],
            "edits": [call("submit_report")],
            "submit_review": [call("submit_review", accepted=True)],
            "save_notes": [call("save_notes", notes="Noted.")],
            **changes,
        }
        self.asked = Counter()

    def __call__(self, request):
        tools = {tool["function"]["name"]: tool["function"]["parameters"] for tool in request["tools"]}
        [kind] = tools.keys() & self.scripts.keys()
        kind = "edits" if "edits" in tools[kind]["properties"] else kind
        self.asked[kind] += 1
        return self.scripts[kind][min(self.asked[kind], len(self.scripts[kind])) - 1]


def loaded(path):
    return json.loads(Path(path).read_text(encoding="utf-8"))
