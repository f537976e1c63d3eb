import json
import time
from contextlib import chdir

import pytest

from datavet.agents.definitions.doctor import check_model
from datavet.agents.llm.costs import Meter
from datavet.agents.llm.models import choose_model
from datavet.agents.llm.profiles import profile_of
from datavet.agents.llm.retries import GatewayOutage
from datavet.agents.runner import Supervision
from datavet.errors import DatavetError
from datavet.readiness.agents import team as readiness_team
from datavet.readiness.agents.evaluator import evaluate
from datavet.readiness.agents.transformer import transform
from datavet.research.agents import supervisor
from datavet.research.agents.hypothesis import propose_by_model
from datavet.research.agents.team import load_team, tools_of
from datavet.research.agents.tool_context import ResearchToolContext
from datavet.research.agents.workers import work
from datavet.research.team_state import Draft, TeamState
from tests.support.agents import DONE, configured, define, run
from tests.support.answering import TOTAL, asked
from tests.support.providers import COST_OF_A_CALL, PROVIDERS
from tests.support.readiness import AGENTS
from tests.support.research import ScriptedTeam, Studied, garden
from tests.support.scripted import Fails, Lenient, Raw, action, call, calls, says
from tests.support.tables import Run, plain_table


def probe(model, monkeypatch, provider, **settings):
    define()
    PROVIDERS[provider].use(model, monkeypatch, **settings)
    return run(meter := Meter(), model=None).result, meter.usage


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_long_run_with_mistakes_finishes_at_the_right_cost(model, monkeypatch, provider):
    two = calls(("look", '{"size": 1}'), ("look", '{"size": 2}'))
    long_looks = (call("look", size=9_000 + at) for at in range(7))
    model.will(two, call("crash"), says("Hm."), *long_looks, DONE)
    result, usage = probe(model, monkeypatch, provider, context_tokens=20_000)
    assert (result, usage.model_calls, usage.cached_tokens) == (1, 11, 6_600)
    assert usage.cost == pytest.approx(11 * COST_OF_A_CALL)
    assert len(model.requests) - usage.model_calls <= 4


@pytest.fixture(params=PROVIDERS)
def strict(request, model, monkeypatch):
    PROVIDERS[request.param].use(model, monkeypatch)
    return model


def assert_every_call_is_paid(model, meter, calls_made):
    assert meter.usage.model_calls == model.completions == calls_made
    assert meter.usage.cost == pytest.approx(calls_made * COST_OF_A_CALL)


def test_a_question_is_answered(strict):
    strict.will(call("query", sql="FROM sales"), TOTAL)
    meter = Meter()
    assert asked(model=None, meter=meter).answer.rows == [[65]]
    assert_every_call_is_paid(strict, meter, 2)


@pytest.fixture(scope="module")
def examined(tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("examined")):
        return Run(plain_table(job=["cook", "nurse", "?"]))


def test_the_readiness_agents_finish(strict, examined):
    strict.will(call("state"), *AGENTS)
    supervision = Supervision(meter := Meter())
    team = readiness_team.load_team(None, meter)
    evaluation = evaluate(examined.table, examined.split, examined.evaluation, None, team.evaluator, supervision)
    assert transform(examined.split, evaluation, None, team.transformer, supervision).steps
    assert_every_call_is_paid(strict, meter, 4)


@pytest.fixture(scope="module")
def studied(tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("studied")):
        return Studied(garden(seed=23))


def test_the_research_agents_finish(strict, studied):
    strict.otherwise = team = ScriptedTeam()
    team.scripts["submit_work"][2:] = [call("query", sql="FROM data"), call("submit_work", summary="No chart.")]
    supervision = Supervision(meter := Meter())
    agents = load_team(None, meter, search=False).members
    assert propose_by_model(studied.study, [], [], agents["hypothesis_agent"], supervision).tests

    state = TeamState(log=("A task was accepted.",), draft=Draft(answer="See below.", discussion=""))

    def context():
        return ResearchToolContext(studied.study, studied.results, state, workers=list(agents), most_note_chars=100)

    [assignment] = supervisor.next_assignment(context(), 20, agents["process_agent"], supervision).tasks
    for role in ("code_agent", "visualization_agent", "report_agent", "refiner_agent"):
        submission = work(context(), assignment.task, [], agents[role], tools_of(role, state), supervision)
        assert not submission.faults
    assert supervisor.review(
        context(), assignment, submission, [], agents["quality_review_agent"], supervision
    ).accepted
    assert supervisor.take_notes(context(), agents["note_agent"], supervision).text == "Noted."
    assert_every_call_is_paid(strict, meter, 10)


def test_openai_gets_its_reasoning_back_and_a_prefix_that_never_changes(model, monkeypatch):
    model.will(call("look"), call("look", size=2), DONE)
    probe(model, monkeypatch, "OpenAI")
    *_, earlier, last = model.requests
    assert [item["type"] for item in last["input"][2:]] == ["reasoning", "function_call", "function_call_output"] * 2
    assert (last["input"][:5], last["tools"], last["store"]) == (earlier["input"], earlier["tools"], False)


def test_the_schema_of_an_action_has_an_object_at_its_root(model, monkeypatch):
    model.will(action("look"), action("done", number=3))
    assert probe(model, monkeypatch, "OpenAI", protocol="schema", use_responses_api=True)[0] == 3
    assert model.requests[-1]["text"]["format"]["type"] == "json_schema"


@pytest.mark.parametrize(
    ("name", "settings", "responses"),
    [
        ("any", {}, True),
        ("any", {"use_responses_api": False}, False),
        ("any", {"base_url": "http://127.0.0.1:9/v1"}, False),
        ("any", {"base_url": "http://127.0.0.1:9/v1", "use_responses_api": True}, True),
        ("groq:any", {}, False),
    ],
)
def test_the_endpoint_follows_the_provider_unless_the_user_chooses(name, settings, responses):
    configured("agent_models.yaml", {"defaults": {"model_config": settings}})
    assert profile_of(choose_model("evaluator_agent", name)).responses == responses


def test_the_users_choice_of_endpoint_is_kept_against_a_refusal(model, monkeypatch):
    model.otherwise = Fails(400, "Use /v1/responses.")
    with pytest.raises(DatavetError):
        probe(model, monkeypatch, "OpenAI", use_responses_api=False, protocol="tools")
    assert set(model.paths) == {"/v1/chat/completions"}


def test_an_unknown_models_error_lists_what_the_server_offers(model):
    model.will(Fails(404, "The model `scripted` does not exist", "model_not_found"))
    model.offers = ["other", "scripted-2"]
    with pytest.raises(DatavetError, match="It offers scripted-2, other"):
        run()


def test_a_pause_that_is_named_in_the_body_is_honoured(model, monkeypatch):
    pauses = []
    monkeypatch.setattr(time, "sleep", pauses.append)
    model.will(Fails(429, "Quota exceeded.", details=[{"retryDelay": "37s"}]), DONE)
    probe(model, monkeypatch, "Gemini")
    assert 37 in pauses


def test_the_doctor_leaves_room_for_thinking(model):
    model.will(call("ready"))
    assert "native tool calls" in check_model(choose_model("evaluator_agent", "scripted"))
    assert model.requests[0]["max_tokens"] >= 4_000


def test_an_effort_that_the_server_does_not_know_is_no_field_to_drop():
    profile, sent = profile_of(choose_model("analyst_agent", "any")), {"reasoning_effort": "hgih"}
    assert profile.after_refusal("'reasoning.effort' does not support 'hgih' with this model.", sent) == profile
    assert "reasoning_effort" not in profile.after_refusal("Unsupported parameter: 'reasoning.effort'.", sent).fields(
        sent
    )


def response(*output, **more):
    return Raw(json.dumps({"object": "response", "status": "completed", "output": output, **more}).encode())


def said(text, phase):
    return {"type": "message", "role": "assistant", "phase": phase, "content": [{"type": "output_text", "text": text}]}


def test_each_message_goes_back_with_its_phase(model, monkeypatch):
    model.will(response(said("I will look.", "commentary"), said("It is one.", "final_answer")), DONE)
    probe(model, monkeypatch, "OpenAI", reasoning_effort="low", extra_body={"reasoning": {"summary": "auto"}})
    sent = [(item["content"][0]["text"], item["phase"]) for item in model.requests[-1]["input"][2:4]]
    assert sent == [("I will look.", "commentary"), ("It is one.", "final_answer")]
    assert model.requests[-1]["reasoning"] == {"effort": "low", "summary": "auto"}


@pytest.mark.parametrize(
    ("reason", "told"), [("max_output_tokens", "length limit"), ("content_filter", "(content_filter)")]
)
def test_an_incomplete_reply_is_told_by_its_reason(model, monkeypatch, reason, told):
    model.will(response(status="incomplete", incomplete_details={"reason": reason}), DONE)
    probe(model, monkeypatch, "OpenAI")
    assert told in model.requests[-1]["input"][-1]["content"]


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (response(status="failed", error={"code": "server_error", "message": "It broke"}), "answered 502: It broke"),
        (Raw(b"<html>", "text/html"), "not a chat completion"),
    ],
)
def test_a_failed_response_is_the_servers_fault(model, monkeypatch, reply, words):
    model.otherwise = reply
    with pytest.raises(GatewayOutage, match=words):
        probe(model, monkeypatch, "OpenAI", use_responses_api=True)


@pytest.mark.parametrize(
    ("name", "form"),
    [
        *((name, "enabled") for name in ("claude-3-7-sonnet-latest", "claude-sonnet-4-20250514", "claude-haiku-4-5")),
        *((name, "adaptive") for name in ("claude-sonnet-4-6", "claude-opus-4-7", "claude-opus-5-5")),
    ],
)
def test_claude_thinks_in_the_form_that_its_model_takes(name, form):
    assert (
        profile_of(choose_model("analyst_agent", f"anthropic:{name}")).thinking(True, name)["thinking"]["type"] == form
    )


@pytest.mark.parametrize("settings", [{"profile": "mistral"}, {"model": "eu/codestral-latest"}])
def test_mistral_gets_its_seed_behind_a_gateway(model, monkeypatch, settings):
    model.will(DONE)
    define()
    PROVIDERS["Mistral"].use(model, monkeypatch, **settings)
    run(model=None)
    assert model.requests[-1]["random_seed"] == 1


class Wants(Lenient):
    """A gateway that refuses a history without this text, or with it."""

    def __init__(self, text, is_wanted=True):
        self.text, self.is_wanted = text, is_wanted

    def refusal(self, path, request):
        is_right = len(request["messages"]) < 3 or (self.text in json.dumps(request["messages"][2])) == self.is_wanted
        return None if is_right else Fails(400, f"Bad message: {self.text}")


@pytest.mark.parametrize(
    ("name", "profile", "wanted"),
    [("deepseek-chat", "deepseek", "reasoning_content"), ("Gemini-3-pro", "google", "skip_thought")],
)
def test_behind_a_gateway_the_models_name_or_a_profile_gives_the_makers_rules(model, name, profile, wanted):
    model.provider = Wants(wanted)
    for settings in ({"model": name}, {"model": "fast", "profile": profile}):
        define(model_config=settings)
        model.will(action("look"), DONE)
        assert run(model=None).result == 1
    define(model_config={"model": "fast"})
    model.will(action("look"), DONE)
    with pytest.raises(DatavetError, match=r"set model_config\.profile"):
        run(model=None)


@pytest.mark.parametrize("name", ["deepseek-r1", "other"])
def test_reasoning_is_left_out_for_a_server_that_refuses_its_own(model, name):
    model.provider = Wants("reasoning_content", is_wanted=False)
    model.will({**call("look"), "reasoning_content": "Hm."}, DONE)
    assert run(model=name).result == 1
