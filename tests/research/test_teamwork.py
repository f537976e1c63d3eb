"""The team calls an agent only when it has work, and the refiner hands in edits."""

from contextlib import chdir
from types import SimpleNamespace

import pytest

from datavet.agents.llm.costs import Meter
from datavet.agents.quoting import quote
from datavet.agents.runner import Supervision
from datavet.errors import Refusal
from datavet.research.agents.team import load_team
from datavet.research.agents.workers import Edit, edited
from datavet.research.report.citations import citation_texts, fill_citations
from datavet.research.rounding import rounded, with_interval
from datavet.research.team_state import Draft, TeamInput, TeamState
from datavet.text.formatting import percent
from flows.research_team import Teamwork
from tasks.caching import CachedTask
from tests.support.agents import configured
from tests.support.research import ScriptedTeam, Studied, garden
from tests.support.scripted import call

REPORT = {"agent": "report_agent", "task": "Write."}
FOUND = call("submit_work", summary="The beds were compared.")


@pytest.fixture(scope="module")
def studied(tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("studied")):
        return Studied(garden(seed=31), {"outcome": "height", "exposure": "water", "by": "bed"})


@pytest.fixture
def teamwork(model, studied, monkeypatch):
    """Return a function that runs the team without Prefect, and gives its state and the agents that it called."""
    monkeypatch.setattr(CachedTask, "__call__", lambda task, *arguments: task._task.fn.__wrapped__(*arguments))

    def work(state=None, **scripts):
        model.otherwise = ScriptedTeam(**scripts)
        run = SimpleNamespace(supervision=Supervision(Meter()), transcripts={})
        titles = {"height": "Height at harvest (cm)"}
        given = TeamInput(study=studied.study, results=studied.results, state=state or TeamState(), titles=titles)
        done = Teamwork(run, load_team("scripted", Meter(), search=False), given).work()
        return done, [name[3:].removesuffix("_agent.json") for name in run.transcripts]

    return work


def test_a_planned_study_asks_the_supervisor_once_and_takes_no_notes(teamwork, model):
    done, called = teamwork(
        conclude=[call("assign", agent="code_agent", task="Compare.", then=[REPORT])],
        submit_work=[FOUND],
        edits=[call("submit_report", edits=[{"old": "The first result", "new": "It"}])],
    )
    assert called == ["process", "code", "quality_review", "report", "quality_review", "refiner", "quality_review"]
    assert len(model.requests) == len(called)
    assert done.draft == Draft(answer="It is {{H1.verdict}} {{H1}}.", discussion="<b>More</b> is open.")
    assert "Height at harvest (cm)" in model.last_message(3)


@pytest.mark.parametrize("send_values", [True, False])
def test_the_writer_sees_each_groups_confirmatory_estimate(teamwork, model, studied, monkeypatch, send_values):
    monkeypatch.setenv("DATAVET_SEND_VALUES", str(send_values))
    teamwork(conclude=[call("assign", **REPORT)])
    for at, (label, effect) in enumerate(studied.results[0].found.strata.items(), 1):
        assert f"{quote(label) if send_values else f'group {at}'} {with_interval(effect)}" in model.last_message(1)
    assert ("damp" in model.everything_sent()) == send_values


def test_a_failed_task_goes_back_to_the_supervisor_before_the_report(teamwork, model):
    done, called = teamwork(
        conclude=[call("assign", agent="code_agent", task="Compare.", then=[REPORT]), call("conclude")],
        submit_work=[FOUND],
        submit_review=[
            *[call("submit_review", accepted=False, feedback="Wrong beds.")] * 4,
            call("submit_review", accepted=True),
        ],
    )
    assert called[-3:] == ["process", "refiner", "quality_review"]
    assert "Wrong beds." in model.last_message(-3)
    assert done.draft.answer.startswith("The first result")


def test_notes_replace_the_history_only_once_it_is_too_long_for_the_smallest_context(teamwork, model):
    long = call("submit_work", summary="The beds were compared. " * 50)
    scripts = {"conclude": [*[call("assign", agent="code_agent", task="Compare.")] * 2, call("conclude")]}
    configured("agent_models.yaml", {"agents": {"report_agent": {"model_config": {"context_tokens": 8_000}}}})
    done, called = teamwork(submit_work=[long], **scripts)
    assert called[:8] == [*["process", "code", "quality_review"] * 2, "note", "process"]
    assert ["were compared" in model.last_message(at) for at in (3, 6, 7)] == [True, True, False]
    assert done.history == "Noted."


def test_a_waiting_run_keeps_the_notes_that_an_earlier_release_took(teamwork, model):
    stored = {"log": ["The task 'Count.' of code_agent was accepted."], "notes": "Counted the beds."}
    teamwork(TeamState.model_validate(stored), conclude=[call("conclude")])
    assert "Counted the beds.\nThe task 'Count.'" in model.last_message(0)


def test_the_supervisor_has_twenty_steps(teamwork, monkeypatch):
    monkeypatch.setattr(Teamwork, "_run_with_review", lambda *__: True)
    task = {"agent": "code_agent", "task": "Again."}
    done, called = teamwork(conclude=[call("assign", **task, then=[task] * 6)])
    assert called.count("process") == 3
    assert "limit of 20 steps" in done.unfinished[0].in_words()


def test_edits_are_made_in_turn_and_all_that_miss_are_named():
    draft = Draft(answer="Tall plants. Tall.", discussion="Dry beds.")
    edits = [Edit(old="Dry", new="Damp"), Edit(old="Damp beds", new="Beds"), Edit(old="", new="More.")]
    assert edited(draft, edits) == Draft(answer=draft.answer, discussion="Beds.\n\nMore.")
    with pytest.raises(Refusal, match=r"(?s)Edit 1: .* 2 times.*Edit 3: .* 0 times"):
        edited(draft, [Edit(old="Tall", new="Short"), edits[0], Edit(old="Wet", new="")])


def test_a_cited_query_is_kept_as_an_exploratory_result(teamwork, model, studied):
    beds = call("query", sql="SELECT bed, count(*) AS n FROM data GROUP BY bed")
    done, __ = teamwork(
        conclude=[call("assign", agent="code_agent", task="Count."), call("conclude")],
        submit_work=[
            beds,
            call("submit_work", summary="There are {{q1.n[wet]}}."),
            call("submit_work", summary="Dry: {{q1.n[dry] / (q1.n[dry] + q1.n[damp]) %}}, {{H1.estimate[dry]}}."),
        ],
    )
    assert "has 0 rows for [wet]" in model.everything_sent()
    counts, slope = dict(done.explorations[0].rows), studied.results[0].found.strata["dry"]
    filled = fill_citations(done.summaries[0][1], citation_texts(studied.results, done), {})
    assert filled == f"Dry: {percent(counts['dry'], sum(counts.values()))} (exploratory), {rounded(slope)[0]}."
