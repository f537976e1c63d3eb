"""A time-out is the model's own result only if the model replied."""

import threading
from pathlib import Path
from types import SimpleNamespace

import pytest

from datavet.answering.context.opening import open_catalog
from datavet.answering.evaluation import attempt
from datavet.answering.evaluation.attempt import Attempt
from datavet.system.timeouts import waited_for
from tests.answering.evaluation.test_cost_limit import prepared
from tests.support.answering import TOTAL
from tests.support.scripted import Hangs, call


@pytest.mark.parametrize(("replies", "finished"), [([], False), ([call("query", sql="FROM sales")], True)])
def test_a_model_that_sent_nothing_leaves_its_attempt_to_be_resumed(model, monkeypatch, replies, finished):
    questions, shared = prepared([1])
    shared.timeout, hangs = 600, threading.Event()
    model.will(*replies, lambda _: hangs.set() or Hangs(), TOTAL)

    def until_the_time_is_up(work, *_):
        return waited_for(work, 60, stop=hangs)

    def run():
        return Attempt(questions["task_1"], Path("out/task_1"), 1, shared).run(open_catalog)

    with monkeypatch.context() as patch:
        now = attempt.time.monotonic
        patch.setattr(attempt, "time", SimpleNamespace(monotonic=lambda: now() + 600 * hangs.is_set()))
        patch.setattr(attempt, "waited_for", until_the_time_is_up)
        result = run()
    assert result.failure_reason.startswith("Task timed out after 600 seconds")
    assert (result.finished, "no reply from the model" in result.failure_reason) == (finished, not finished)
    assert run().succeeded == (not finished)
