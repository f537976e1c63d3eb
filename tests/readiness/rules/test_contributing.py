"""The rule that CONTRIBUTING.md shows."""

import re

import pytest

from datavet.readiness.rules import catalog
from tests.support.tables import ROOT, Run, plain_table


@pytest.fixture(autouse=True)
def with_the_example(monkeypatch):
    section = (ROOT / "CONTRIBUTING.md").read_text(encoding="utf-8").partition("## Add a rule")[2]
    module = {}
    exec(re.search(r"```python\n(.*?)```", section, re.DOTALL)[1], module)
    monkeypatch.setattr(catalog, "CELLS", [*catalog.CELLS, module["stray_brackets"]])


@pytest.mark.parametrize(
    ("cells", "accept", "state", "first"),
    [
        (["[cook]", "[nurse]"], [], "fixed", "cook"),
        (["[cook]", "nurse"], [], "open", "[cook]"),
        (["[cook]", "nurse"], ["inconsistent_categories:job"], "fixed", "cook"),
    ],
)
def test_one_file_and_one_line_give_a_rule_that_follows_the_policy(cells, accept, state, first):
    run = Run(plain_table(job=cells), accept=accept)
    assert (run.states, run.output("clean")["job"][0]) == ({"inconsistent_categories:job": {state}}, first)
    assert run.output("changes").empty == (state == "open")
