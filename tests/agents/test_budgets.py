import json
import time

import pytest

from datavet.agents import budgets
from datavet.agents.llm.costs import Meter, OverBudget
from datavet.agents.loop import NoAnswer
from datavet.errors import InputError
from tests.support.agents import DONE, define, run
from tests.support.scripted import call


def looks(count, size=10):
    return [call("look", size=size + at) for at in range(count)]


def test_the_last_two_steps_are_forced_and_pass_the_same_checks(model):
    define(entry={"max_iterations": 5})
    model.will(*looks(3), call("done", number=-1), DONE)
    assert run().forced
    assert [model.tool_names(at) for at in (2, 3, 4)] == [["look", "crash", "done"], ["done"], ["done"]]
    assert "must not be negative" in json.dumps(model.requests[4])


def test_a_model_that_never_finishes_is_stopped(model):
    define(entry={"max_iterations": 4})
    model.otherwise = call("look")
    with pytest.raises(NoAnswer, match="no valid answer in 4 steps"):
        run()
    assert len(model.requests) == 4


def test_five_errors_in_a_row_force_an_answer(model):
    model.will(*[call("crash")] * 4, call("look"), *[call("crash")] * 5, DONE)
    assert run().forced
    assert (model.tool_names(9), model.tool_names(10)) == (["look", "crash", "done"], ["done"])
    assert "last 5 steps failed" in model.last_message(10)


def test_a_long_history_is_warned_about_and_then_ended(model):
    model.will(*looks(6, 45_000), DONE)
    assert run().forced
    assert [at for at in range(7) if budgets.WARNING in model.last_message(at)] == [2]
    assert "history is full" in model.last_message(6)


def test_time_is_limited(model):
    define(entry={"max_seconds": 3})
    model.otherwise = lambda _: time.sleep(0.6) or call("look", size=len(model.requests))
    with pytest.raises(Exception, match=r"max_seconds|did not answer|no valid answer"):
        run()
    assert len(model.requests) <= 6


def test_old_observations_are_trimmed_to_fit_the_context(model):
    define(model_config={"context_tokens": 8192})
    model.will(*looks(9, 5_000), DONE)
    run()
    assert max(len(json.dumps(request)) / 3 + request["max_tokens"] for request in model.requests) < 8192 * 1.02
    assert "were cut" in model.requests[-1]["messages"][3]["content"]
    assert model.last_message(-1) == "z" * 5_008


def test_the_cost_limit_is_checked_before_each_call_and_spares_finished_steps(model):
    define(model_config={"price": {"input": 100, "output": 100}, "max_tokens": 100})
    model.will(*looks(3), DONE)
    with pytest.raises(OverBudget, match=r"\$0.2200 is spent"):
        run(Meter(0.25))
    assert len(model.requests) == 2
    run(meter := Meter(1))
    assert str(meter.usage) == "2 model calls, 2,000 tokens in, 200 out, cost $0.2200"


def test_an_unknown_price_is_not_zero_and_cannot_be_limited(model):
    model.will(DONE, DONE)
    run(unknown := Meter())
    define(model_config={"price": {"input": 2.5, "output": 10}})
    run(known := Meter())
    define()
    assert (unknown.usage.content()["cost"], known.usage.cost) == ("unknown", pytest.approx(0.0035))
    with pytest.raises(InputError, match="price of scripted is unknown"):
        run(Meter(1))
