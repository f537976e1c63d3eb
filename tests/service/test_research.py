"""`research`, `pending`, `decide` and `readiness --review`, as processes against a real Prefect server."""

import json
import os
import pty
from pathlib import Path

import httpx
import nbclient
import nbformat
import pytest

from datavet.storage.local_server import recorded_server
from tests.support.agents import configured
from tests.support.commands import Running, datavet, until
from tests.support.research import ScriptedTeam, garden, loaded, sealed_rows, two_gardens
from tests.support.scripted import call
from tests.support.service import in_this_process, signed_in
from tests.support.tables import parquet, plain_table, saved

STATED = (
    "hypotheses:\n- {outcome: height, exposure: water, adjust_for: [bed]}\n- {outcome: fed, event: Yes, exposure: "
    "noise}"
)
DATAGEN_TOOLS = (
    "collect_data list_directory read_document create_document edit_document execute_code execute_command wikipedia "
    "arxiv google_search scrape_webpages lookup_skill"
)
DATAGEN_AGENTS = "hypothesis process code searcher visualization report quality_review refiner note"


def by_the_team(seed, **more):
    file, hypotheses = saved(garden(seed=seed)), saved(STATED, "h.yaml")
    in_this_process("research", file=file, hypotheses=hypotheses, model="scripted", out="out", **more)
    return Path("out/report.md").read_text(encoding="utf-8")


def test_pause_regenerate_pause_approve_and_no_sealed_row_is_seen(model):
    table, model.otherwise = garden(seed=11), ScriptedTeam()
    with Running(
        "research", saved(table), "--question", "Does water help?", "--model", "scripted", "--out", "out"
    ) as run:
        run_id = run.waiting_id()
        assert datavet("decide", run_id, "regenerate", "--note", "Look at the water").returncode == 0
        run.waiting_id(2)
        [waiting] = json.loads(datavet("pending", "--json").stdout)["runs"]
        assert (waiting["id"], waiting["flow"], waiting["round"]) == (run_id, "research", 2)
        assert "water, allowing for bed. Test: Least squares" in waiting["choices"][0]["text"]
        assert "no number 4" in datavet("decide", run_id, "approve", 4).stderr
        resume = f"{recorded_server().url}/api/flow_runs/{run_id}/resume"
        httpx.post(resume, json={"run_input": {"choice": "approve", "numbers": [4]}}, **signed_in())
        run.waiting_id(3)
        until(
            lambda: (
                httpx.post(resume, json={"run_input": {"choice": "approve"}}, **signed_in()).json()["status"]
                == "ACCEPT"
            )
        )
        assert run.process.wait(200) == 0
    assert "Look at the water" in model.last_message(1)
    assert model.otherwise.asked["propose"] == 2
    assert loaded("out/run.json")["model_calls"] == len(model.requests)
    sent, sealed = model.everything_sent(), table.height.isin(sealed_rows(saved(table)).height)
    assert all(str(height) in sent for height in table.height[~sealed])
    assert not [height for height in table.height[sealed] if str(height) in sent]
    [result] = loaded("out/results.json")["results"]
    assert (result["rows"], result["n"], result["verdict"], result["reversal"]) == (
        "confirmation",
        100,
        "supported",
        True,
    )
    page = Path("out/report.html").read_text(encoding="utf-8")
    assert f"Plants average {table.height[~sealed].mean():.1f} (exploratory)" in page
    assert "&lt;b&gt;More" in page
    assert sorted(path.name for path in Path("out/figures").iterdir()) == ["H1.png", "exploratory_1.png", "flow.png"]


def test_the_notebook_gives_the_same_numbers_and_a_later_run_corrects_for_this_one():
    file = saved(garden(seed=12))
    in_this_process("research", file=file, outcome="noise", approve_all=True, out="first")
    assert datavet("research", file, "--hypotheses", saved(STATED, "h.yaml"), "--out", "out").returncode == 0
    assert "3 different tests that earlier runs made" in Path("out/report.md").read_text(encoding="utf-8")
    notebook = nbformat.read("out/analysis.ipynb", 4)
    nbformat.validate(notebook)
    code = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "code")
    assert "datavet" not in code.replace(str(Path.cwd()), "")
    notebook.cells.append(nbformat.v4.new_code_cell("import json\nprint(json.dumps(results))"))
    printed = nbclient.execute(notebook, cwd="out", startup_timeout=180).cells[-1].outputs[0].text
    for ours, again in zip(loaded("out/results.json")["results"], json.loads(printed), strict=True):
        for key in ("n", "estimate", "ci", "p", "p_adjusted", "crude_estimate"):
            assert again[key] == pytest.approx(ours[key], rel=1e-9)


def test_a_later_run_corrects_for_the_tests_of_its_own_sheet_only():
    file, stated = two_gardens(), saved(STATED, "h.yaml")
    in_this_process("research", file=file, outcome="height", approve_all=True, out="first")
    tested = len(loaded("first/results.json")["results"])
    for sheet, earlier_tests, rows in (("south", 0, "all"), ("north", tested, "confirmation")):
        in_this_process("research", file=file, sheet=sheet, hypotheses=stated, out=sheet)
        found = loaded(f"{sheet}/results.json")
        assert (found["earlier_tests"], found["results"][0]["rows"]) == (earlier_tests, rows)


def test_inventions_fail_the_review_and_limits_give_a_report_that_says_so(model):
    invented = call("submit_report", answer="Plants grew 42.7 cm, as Smith et al. (2020) found.")
    model.otherwise = ScriptedTeam(
        conclude=[
            call("assign", agent="report_agent", task="Write."),
            call("assign", agent="code_agent", task="Count."),
            call("conclude"),
        ],
        submit_report=[invented],
        submit_work=[call("query", sql="SELECT 1")],
    )
    report = by_the_team(13)
    assert "failed its review after 3 revisions" in report
    assert "code_agent reached its limit" in report
    assert "unfinished" in loaded("out/run.json")["warnings"][-1]
    assert "42.7" not in report
    assert "Smith" not in report
    assert model.otherwise.asked["submit_report"] == 2 * 5
    assert model.otherwise.asked["save_notes"] == 0


def test_the_last_edit_is_reviewed_and_no_figure_of_a_task_is_published_unmarked(model):
    reviews = [call("submit_review", accepted=True), call("submit_review", accepted=False, feedback="Untrue.")]
    died = {"agent": "report_agent", "task": "Say that 4,101 plants died."}
    model.otherwise = ScriptedTeam(
        conclude=[call("assign", agent="report_agent", task="Write.", then=[died]), call("conclude")],
        submit_report=[call("submit_report", answer="See below."), call("submit_report", answer="Gardeners rejoice.")],
        edits=[call("submit_report", edits=[{"old": "See below", "new": "Gardeners rejoice"}])],
        submit_review=reviews,
    )
    report = by_the_team(16)
    assert "See below" in report
    assert "rejoice" not in report
    assert "The last edit failed its review" in report
    assert report.count("4,101") == report.count("unverified") == 1


def test_a_number_typed_into_a_query_is_no_result(model):
    typed = {"id": "dead", "title": "Dead plants", "sql": "SELECT count(*) AS n, 4101 AS dead FROM data"}
    counted = {**typed, "sql": "SELECT 'all' AS beds, NULL AS dead, count(*) + 1 AS n FROM data"}
    model.otherwise = ScriptedTeam(
        conclude=[call("assign", agent="code_agent", task="Count."), call("conclude")],
        submit_work=[
            call("submit_work", summary="4,101 plants died.", results=[typed]),
            call("submit_work", summary="Counted.", results=[counted]),
        ],
    )
    report = by_the_team(17)
    assert ("4,101" in report, "| all |" in report) == (False, True)
    assert "a number that you typed" in model.everything_sent()


def test_a_config_in_datagens_formats_drives_the_flow(model, monkeypatch):
    for name in DATAGEN_AGENTS.split():
        configured(
            f"agents/{name}_agent/AGENT.md",
            f"---\nname: {name}-agent\ndescription: d\nversion: 1.0.0\nuse_complete_prompt: true\n---\nI am {name}.",
        )
        configured(
            f"agents/{name}_agent/config.yaml",
            f"tools: []\ntools: [{DATAGEN_TOOLS.replace(' ', ', ')}]\nrules: _shared/rules.md",
        )
    entry = {"provider": "google", "model_config": {"model": "theirs", "temperature": 1.0}}
    configured("agent_models.yaml", {"agents": {f"{name}_agent": entry for name in DATAGEN_AGENTS.split()}})
    monkeypatch.setenv("DATAVET_OPENALEX_URL", model.url)
    model.otherwise = team = ScriptedTeam()
    team.scripts["conclude"].insert(0, call("assign", agent="search_agent", task="Search."))
    team.scripts["submit_work"][:0] = [
        call("search_literature", query="plant growth"),
        # So long that the history needs notes.
        call("submit_work", summary="No service answered. " * 300),
    ]
    report = by_the_team(15, search=True)
    prompts = {request["messages"][0]["content"].partition(".")[0] for request in model.requests}
    assert prompts == {f"I am {name}" for name in DATAGEN_AGENTS.split()[1:]}
    assert "Unfinished" not in report
    assert "No literature search was made" in report


def test_the_terminal_asks_again_after_a_wrong_answer_and_review_report_gets_more_work(model):
    model.otherwise = ScriptedTeam(conclude=[call("conclude")])
    keyboard, terminal = pty.openpty()
    with Running(
        "research",
        saved(garden(seed=16)),
        "--review-report",
        "--model",
        "scripted",
        "--out",
        "out",
        stdin=os.fdopen(terminal),
    ) as run:
        for prompts, typed in enumerate(["yes please", "approve 1", "regenerate Compare the beds", "approve"], 1):
            run.says("\n> ", prompts)
            os.write(keyboard, f"{typed}\n".encode())
        assert run.process.wait(200) == 0
    assert "Compare the beds" in model.last_message(-1)
    assert "Asked for after the results were seen: Compare the beds" in Path("out/report.md").read_text(
        encoding="utf-8"
    )


def test_a_review_strikes_out_a_step_ticks_an_offer_and_writes_both_down():
    table = saved(plain_table(kind=["one", "One", "two", "two"], rent=[0, *range(800, 1100, 10)]))
    with Running("readiness", table, "--target", "y", "--review", "--out", "out") as run:
        run_id = run.waiting_id()
        assert "1. [x] kind:" in run.text
        assert "2. [ ] rent:" in run.text
        assert datavet("decide", run_id[:8], "approve", "--except", 1, "--with", 2).returncode == 0
        assert run.process.wait(200) == 0
    clean = parquet("out/clean.parquet")
    assert (set(clean["kind"]), clean["rent"].min()) == ({"one", "One", "two"}, 800)
    assert (
        datavet("readiness", table, "--target", "y", "--choices", "out/choices.yaml", "--out", "again").returncode == 0
    )
    assert loaded("again/findings.json") == loaded("out/findings.json")
