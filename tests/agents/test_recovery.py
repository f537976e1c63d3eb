import json

import pytest

from datavet.errors import DatavetError
from tests.support.agents import DONE, define, run
from tests.support.scripted import Fails, action, call, calls, says

NO_TOOLS = Fails(400, "registry/small does not support tools")


@pytest.mark.parametrize(
    ("wrong", "told"),
    [
        (call("crash"), "ZeroDivisionError"),
        (call("lok"), "Did you mean 'look'"),
        (call("look", sise=1), "Did you mean 'size'"),
        (call("look", size="big"), "valid integer"),
        (calls(("look", "{size")), "not a valid JSON"),
        (call("done", number=-1), "must not be negative"),
        (says("Done!"), "called no tool"),
    ],
)
def test_a_failed_step_goes_back_with_a_prompt_to_reflect(model, wrong, told):
    model.will(wrong, DONE)
    assert run().result == 1
    assert told in model.last_message(1)
    assert "Work out what went wrong" in model.last_message(1)


def test_a_repeated_read_gets_the_earlier_result_and_a_nudge(model):
    model.will(call("look"), call("look"), DONE)
    run(looks=(looks := []))
    assert looks == [5]
    assert model.last_message(2).startswith("You made this very call before")
    assert model.last_message(2).endswith("zzzzz")


def test_calls_after_a_failed_change_are_not_run(model):
    define(["execute_python", "look"])
    model.will(calls(("execute_python", '{"code": "1/0"}'), ("look", "{}")), DONE)
    run(looks=(looks := []))
    assert (looks, model.requests[0]["parallel_tool_calls"]) == ([], False)


def test_it_falls_back_to_a_schema_and_then_to_text(model):
    model.will(NO_TOOLS, action("look"), Fails(400, "response_format is not supported"), action("done", number=2))
    assert run().result == 2
    assert [("tools" in request, "response_format" in request) for request in model.requests] == [
        (True, False),
        (False, True),
        (False, True),
        (False, False),
    ]
    assert "action_input" in model.requests[-1]["messages"][0]["content"]


def test_reasoning_is_kept_and_thinking_and_extra_fields_are_sent(model):
    define(model_config={"thinking": True, "extra_body": {"min_p": 0.1}, "top_p": 0.9})
    model.will({**DONE, "reasoning_content": "One, surely."})
    assert json.loads(run().transcript.text())["turns"][0]["reasoning_content"] == "One, surely."
    sent = model.requests[0]
    assert (sent["chat_template_kwargs"], sent["min_p"], sent["top_p"]) == ({"enable_thinking": True}, 0.1, 0.9)


def test_a_retry_restores_the_variables_and_pays_for_no_step_again(model):
    define(["execute_python"])
    model.will(call("execute_python", code="total = tables['data'].x.sum()"), Fails(400))
    with pytest.raises(DatavetError):
        run()
    model.will(call("execute_python", code="print(total)"), DONE)
    run()
    assert (len(model.requests), model.last_message(3)) == (4, "45")


@pytest.mark.parametrize(
    ("provider", "variable", "path"),
    [
        ("azure", "AZURE_OPENAI_ENDPOINT", "/v1/openai/v1/responses"),
        ("anthropic", "DATAVET_ANTHROPIC_URL", "/v1/chat/completions"),
        ("google", "DATAVET_GOOGLE_URL", "/v1/chat/completions"),
        ("groq", "DATAVET_GROQ_URL", "/v1/chat/completions"),
        ("ollama", "OLLAMA_HOST", "/v1/chat/completions"),
    ],
)
def test_each_provider_gets_its_own_key_and_no_other(model, monkeypatch, provider, variable, path):
    monkeypatch.setenv(variable, model.url)
    monkeypatch.setenv("OPENAI_API_KEY", "sk-for-openai-only")
    monkeypatch.setenv(f"{provider.upper().replace('AZURE', 'AZURE_OPENAI')}_API_KEY", "the-own-key")
    model.will(DONE)
    run(model=f"{provider}:m")
    headers = str(model.sent_headers[0])
    assert (model.paths, "the-own-key" in headers, "sk-for" in headers) == ([path], True, False)


def test_a_reply_that_ran_on_is_not_shown_again_in_full(model):
    model.will(says("again " * 300, finish_reason="length"), DONE)
    assert run().result == 1
    assert "cut off" in model.last_message(1)
    assert model.requests[1]["messages"][-2]["content"].count("again") < 40
