"""The three jobs, as flows, against one strict server. `test_strict_servers.py` takes their agents to every one."""

import pytest

from tests.support.answering import SHOP, TOTAL, folder_of
from tests.support.providers import COST_OF_A_CALL, PROVIDERS
from tests.support.readiness import AGENTS
from tests.support.research import ScriptedTeam, garden, loaded
from tests.support.scripted import call
from tests.support.service import in_this_process
from tests.support.tables import plain_table, saved


def finishes_at_the_right_cost(model, flow, **parameters):
    in_this_process(flow, **parameters, out="out")
    run = loaded("out/run.json")
    assert run["model_calls"] == model.completions > 0
    assert run["cost"] == pytest.approx(model.completions * COST_OF_A_CALL)


@pytest.fixture
def strict(model, monkeypatch):
    PROVIDERS["OpenAI"].use(model, monkeypatch)
    return model


def test_readiness(strict):
    strict.will(call("state"), *AGENTS)
    finishes_at_the_right_cost(strict, "readiness", file=saved(plain_table(job=["cook", "nurse", "?"])), target="y")


def test_research(strict):
    strict.otherwise = ScriptedTeam()
    finishes_at_the_right_cost(strict, "research", file=saved(garden(seed=22)), approve_all=True)
    assert loaded("out/results.json")["unfinished"] == []


def test_ask(strict):
    strict.will(call("query", sql="FROM sales"), TOTAL)
    finishes_at_the_right_cost(strict, "ask", question="How much?", paths=[folder_of(SHOP)])
