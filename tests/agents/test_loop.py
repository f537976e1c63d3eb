"""The loop's graph, and resuming it from a checkpoint."""

import json
import shutil
from pathlib import Path

import pytest

from datavet.agents.loop import GRAPH, NoAnswer
from datavet.errors import DatavetError, InputError
from datavet.settings import private_folder
from tests.support.agents import DONE, define, run
from tests.support.scripted import Fails, action, call, says

RELEASED_CHECKPOINT = Path(__file__).with_name("checkpoint_format_1.json")
"""Written by the first release, in the protocol `schema`: code that set `total`, a cut-off reply, and a `look`."""
NO_TOOLS, NO_SCHEMA = Fails(400, "tools are not supported"), Fails(400, "response_format is not supported")


def test_the_graph_shows_every_way_through_the_loop():
    assert {(edge.source, edge.target) for edge in GRAPH.get_graph().edges} == {
        ("__start__", "run_tools"),
        ("run_tools", "check_budget"),
        ("run_tools", "downgrade_protocol"),
        ("run_tools", "__end__"),
        ("check_budget", "call_model"),
        ("call_model", "run_tools"),
        ("call_model", "downgrade_protocol"),
        ("downgrade_protocol", "check_budget"),
    }


@pytest.fixture
def checkpoint(model, monkeypatch, tmp_path):
    """The path at which an interrupted run left its checkpoint."""
    monkeypatch.setenv("DATAVET_HOME", str(tmp_path / "home"))
    define(["execute_python", "look"])
    model.will(call("look"), Fails(400))
    with pytest.raises(DatavetError):
        run()
    model.requests.clear()
    [path] = private_folder("steps").iterdir()
    return path


def test_a_checkpoint_of_the_first_release_resumes(model, checkpoint):
    shutil.copy(RELEASED_CHECKPOINT, checkpoint)
    model.will(action("look", size=3), action("execute_python", code="print(total)"), action("done", number=2))
    assert run(looks=(looks := [])).result == 2
    assert "response_format" in model.requests[0]
    assert json.dumps(model.requests[0]).count("again ") < 40
    assert (looks, model.last_message(2)) == ([], "Result of execute_python:\n45")


@pytest.mark.parametrize("observation", [None, "Accepted."])
def test_a_saved_answer_ends_the_run_without_a_request(model, checkpoint, observation):
    saved = json.loads(checkpoint.read_text())
    answer = {"id": "a", "name": "done", "arguments": {"number": 0}, "observation": observation}
    saved["turns"].append({"calls": [{**answer, "ok": bool(observation)}]})
    checkpoint.write_text(json.dumps(saved))
    assert (run().result, model.requests) == (0, [])


def test_two_first_replies_that_call_nothing_downgrade_the_protocol(model):
    model.will(says("Hm."), says("Well."), says("So."), action("done", number=2))
    assert run().result == 2
    assert ["tools" in request for request in model.requests] == [True, True, False, False]
    assert "called no tool" in model.last_message(2)
    assert "no complete action" in model.last_message(3)


def test_a_fixed_protocol_is_never_downgraded(model):
    define(model_config={"protocol": "tools"})
    model.will(says("Hm."), says("Well."), NO_TOOLS, DONE)
    with pytest.raises(InputError, match=r"refuses the protocol 'tools' \(tools are not supported\)"):
        run()
    assert ["tools" in request for request in model.requests] == [True, True, True]


@pytest.mark.parametrize("steps", [1, 6])
def test_downgrades_cost_no_step(model, steps):
    define(entry={"max_iterations": steps})
    model.will(NO_TOOLS, NO_SCHEMA)
    model.otherwise = action("look")
    with pytest.raises(NoAnswer, match=f"in {steps} steps"):
        run()
    assert len(model.requests) == 2 + steps
