"""Several attempts at a question."""

import json
from pathlib import Path

import pytest

from datavet.agents.llm.costs import Meter, OverBudget
from datavet.agents.loop import NoAnswer
from datavet.agents.runner import Supervision
from datavet.answering.agents.analyst import Answered
from datavet.answering.agents.team import load_team
from datavet.answering.agents.tool_context import Answer
from datavet.answering.context.opening import open_catalog
from datavet.answering.evaluation.attempt import Attempt, SharedState
from datavet.answering.evaluation.dataset import choose_questions
from datavet.answering.votes import voted
from tests.support.answering import SHOP, TOTAL, folder_of
from tests.support.scripted import Fails, call


def outcome(*results):
    waiting, scopes = list(results), set()

    def attempt(supervision):
        assert supervision.attempt_scope not in scopes
        scopes.add(supervision.attempt_scope)
        if isinstance(result := waiting.pop(0), Exception):
            raise result
        answer = Answer(rows=result or [], source="sql" if result is not None else "none")
        return Answered.model_construct(answer=answer, forced=False)

    answer = voted(attempt, len(results), Supervision(Meter())).answer
    return answer.rows, " ".join(answer.doubts)


def test_results_agree_in_any_order_and_to_the_last_digits():
    first = [["a", 0.1 + 0.2], ["b", 2]]
    assert outcome(first, [[2.0, "b"], [0.3, "a"]]) == (first, "")
    assert "1 of 2" in outcome(first, [["b", 0.3], ["a", 2]])[1]
    assert "1 of 2" in outcome([[0.004]], [[0]])[1]
    assert "1 of 2" in outcome([[10**12]], [[10**12 + 1]])[1]


def test_the_most_win_and_the_others_are_a_doubt():
    assert outcome([[7]], [[9]], [[9]]) == ([[9]], "Only 2 of 3 attempts gave this result. The others gave: 7 (1).")
    assert outcome(None, [[9]])[0] == [[9]]
    assert outcome(None, [[9]], None)[0] == []


def test_an_attempt_with_no_answer_abstains():
    rows, doubt = outcome(NoAnswer("steps"), [[9]], OverBudget("cost"), [[1]])
    assert (rows, doubt) == ([[9]], "Only 1 of 4 attempts gave this result. No answer came from 3 of them.")
    with pytest.raises(NoAnswer):
        outcome(NoAnswer("steps"), NoAnswer("steps"))


def test_a_resumed_benchmark_keeps_the_votes_that_it_paid_for(model):
    folder_of({"task.json": json.dumps({"question": "?"}), "context/sales.csv": SHOP["csv/sales.csv"]}, "input/task_1")
    [question] = choose_questions(Path("input"), (), None)
    shared = SharedState(load_team("scripted", Meter()), "scope", 0, Path("out"), votes=3)
    model.will(call("answer", sql="SELECT max(amount) FROM sales"), TOTAL, Fails(401), TOTAL)
    assert not Attempt(question, Path("out/task_1"), 1, shared).run(open_catalog).finished
    assert Attempt(question, Path("out/task_1"), 1, shared).run(open_catalog).succeeded
    trace = json.loads(Path("out/task_1/trace.json").read_text())
    assert (trace["answer"]["rows"], trace["usage"]["model_calls"]) == ([[65]], 3)
    assert trace["provenance"]["doubts"] == ["Only 2 of 3 attempts gave this result. The others gave: 30 (1)."]
