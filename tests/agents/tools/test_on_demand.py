"""Tools whose schemas wait until they are asked for."""

import pytest

from datavet.errors import InputError
from tests.support.agents import DONE, define, run
from tests.support.scripted import action, call


def test_a_schema_is_sent_once_the_tool_is_loaded_or_called(model):
    define(["query"], on_demand=["look", "crash", "list_directory"])
    model.will(call("load_tools", names=["lok"]), call("load_tools", names=["crash"]), call("look", size=2), DONE)
    run(looks=(looks := []))
    assert set(model.tool_names(0)) == set(model.tool_names(1)) == {"query", "done", "load_tools"}
    assert "\ncrash: Divide by nothing\n" in model.requests[0]["tools"][-1]["function"]["description"]
    assert "Did you mean 'look'" in model.last_message(1)
    assert set(model.tool_names(2)) == {"query", "crash", "done", "load_tools"}
    assert set(model.tool_names(3)) == {"query", "look", "crash", "done", "load_tools"}
    assert looks == [2]


def test_json_actions_load_tools_too(model):
    define([], on_demand=["look"], model_config={"protocol": "text"})
    model.will(action("load_tools", names="look"), action("done", number=1))
    run()
    assert ['"size"' in request["messages"][0]["content"] for request in model.requests] == [False, True]


def test_a_mistyped_tool_is_refused_before_any_request(model):
    define(on_demand=["lok"])
    with pytest.raises(InputError, match="no tool 'lok'"):
        run()
