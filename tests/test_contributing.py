"""The rule, the kind and the step that CONTRIBUTING.md shows, each added to a copy of the source as it says."""

import os
import re
import shutil
import subprocess
import sys
from typing import Literal

import pytest

from datavet.recipes.steps.base import ColumnStep
from tests.support.tables import ROOT

TESTS = """
import pytest

import datavet
from tests.support.readiness import planned
from tests.support.scripted import call
from tests.support.tables import Run, plain_table


@pytest.mark.parametrize(
    ("cells", "accept", "state", "first"),
    [
        (["[cook]", "[nurse]"], [], "fixed", "cook"),
        (["[cook]", "nurse"], [], "open", "[cook]"),
        (["[cook]", "nurse"], ["wrapped_labels:job"], "fixed", "cook"),
    ],
)
def test_the_rule_and_its_kind_follow_the_policy(cells, accept, state, first):
    run = Run(plain_table(job=cells), None, accept=accept)
    assert (run.states, run.output("clean")["job"][0]) == ({"wrapped_labels:job": {state}}, first)
    assert run.output("changes").empty == (state == "open")
    assert "Wrapped labels" in run.report.files["report.html"].text()


def test_the_guards_know_the_step_and_the_kind(model):
    table = plain_table(job=["[cook]", "nurse"], swing=[-2, 2, 2, -7, 7], debt=[-2, -3, -5], fee=[-2, -3, -5, -9])
    run = Run(table, "x", refuse=["wrapped_labels:job"], choices="columns: {fee: {missing: [-9]}}")
    steps = [{"op": "absolute", "column": name} for name in ("x", "fee", "swing", "debt")]
    steps.append({"op": "replace_text", "column": "job", "old": "["})
    model.will(*(call("apply_steps", steps=[step]) for step in steps), call("finish", summary="Done."))
    run.plan = planned(run)
    assert "rests on the target" in model.last_message(1)
    assert "settled the values of 'fee'" in model.last_message(2)
    assert "make different values alike" in model.last_message(3)
    assert "settled the values of 'job'" in model.last_message(5)
    clean, changes = run.output("clean"), run.output("changes")
    assert (clean["debt"].min(), clean["swing"].min(), (changes["column"] == "debt").sum()) == (2, -7, len(table))
    assert datavet.load_recipe(run.recipe_file).transform(table.head(1))["debt"].tolist() == [2]
"""


def example(title):
    section = (ROOT / "CONTRIBUTING.md").read_text(encoding="utf-8").partition(f"## {title}\n")[2]
    return re.search(r"```python\n(.*?)```", section, re.DOTALL)[1]


def insert(path, before, text):
    source = path.read_text(encoding="utf-8")
    assert source.count(before) == 1
    path.write_text(source.replace(before, text + before), encoding="utf-8")


def test_each_takes_its_own_file_and_one_list(tmp_path):
    for folder in ("datavet", "datavet_cli", "config", "tests/support"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    shutil.copy(ROOT / "tests/conftest.py", tmp_path / "tests")
    (tmp_path / "tests/test_examples.py").write_text(TESTS, encoding="utf-8")
    rules, steps = tmp_path / "datavet/readiness/rules", tmp_path / "datavet/recipes/steps"

    rule = example("Add a rule").replace("inconsistent_categories", "wrapped_labels")
    (rules / "cells/brackets.py").write_text(rule, encoding="utf-8")
    insert(rules / "catalog.py", "AS_READ: ", "from datavet.readiness.rules.cells import brackets\n")
    insert(rules / "catalog.py", "    labels.label_forms,", "    brackets.stray_brackets,\n")
    insert(rules.parent / "kinds.py", 'Kind("list_values"', example("Add a kind of finding").strip() + ",\n")
    (steps / "signs.py").write_text(example("Add a step"), encoding="utf-8")
    insert(steps / "__init__.py", "_Union = (", "from datavet.recipes.steps.signs import Absolute\n")
    insert(steps / "__init__.py", "    | Rescale\n", "    | Absolute\n")

    command = [sys.executable, "-m", "pytest", "-q", "--import-mode=importlib", "tests/test_examples.py"]
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False)
    assert "4 passed" in done.stdout, done.stdout + done.stderr


def test_a_step_that_declares_no_effect_is_refused():
    with pytest.raises(TypeError, match="must declare its effect"):

        class Silent(ColumnStep):
            op: Literal["silent"] = "silent"
