import re
from pathlib import Path

import pytest

from datavet.agents.definitions import loading
from datavet.agents.definitions.skills import load_skill, read_skill, skill_names
from datavet.agents.llm.models import choose_model
from datavet.errors import InputError
from datavet.sandbox import self_test
from tests.support.agents import DONE, configured, define, loaded, run
from tests.support.commands import datavet
from tests.support.scripted import call

SKILL = "---\nname: tides\ndescription: When the sea rises.\n---\nTwice a day. See [moon](notes/moon.md), [x](../x.md)."


def test_three_levels_of_loading(model):
    define(skills=["tides"])
    configured("agents/_shared/rules.md", "---\ntrigger: always_on\n---\nBe kind.")
    configured("skills/tides/SKILL.md", SKILL)
    configured("skills/tides/notes/moon.md", "The moon pulls.")
    configured("skills/tides/notes/sun.md", "The sun helps.")
    model.will(call("lookup_skill", skill_name="tides"), call("lookup_skill", skill_name="tides", file="notes/sun.md"))
    model.will(DONE)
    run()
    texts = ("Probe the table", "Be kind", "When the sea rises", "Twice a day", "moon pulls", "sun helps")
    assert [[text in str(request) for text in texts].count(True) for request in model.requests] == [3, 5, 6]
    assert not [text for text in ("always_on", "leakage", "You review a table") if text in model.everything_sent()]


@pytest.mark.parametrize(
    "arguments",
    [{"file": "../x.md"}, {"file": "link.md"}, {"file": ".env"}, {"skill_name": "leakage"}, {"skill_name": ".."}],
)
def test_a_skill_is_confined_to_its_folder(model, arguments):
    define(skills=["tides"])
    configured("skills/tides/SKILL.md", SKILL)
    configured("skills/tides/.env", "not for the model")
    Path("config/skills/tides/link.md").symlink_to(configured("skills/x.md", "not for the model").resolve())
    model.will(call("lookup_skill", **{"skill_name": "tides", **arguments}), call("lookup_skill", skill_name="tides"))
    model.will(DONE)
    run()
    assert model.last_message(1).startswith("Error")
    assert "not for the model" not in model.everything_sent()


def test_a_skills_script_runs_in_the_sandbox(model):
    define(skills=["tides", "statistical-method"])
    configured("skills/tides/SKILL.md", SKILL)
    configured("skills/tides/scripts/peek.py", "import sys; open(sys.argv[1])")
    outside = str(Path("config/agent_models.yaml").resolve())
    script = {"skill_name": "statistical-method", "script": "scripts/design.py", "arguments": ["data", "x", "colour"]}
    model.will(call("run_skill_script", skill_name="tides", script="scripts/peek.py", arguments=[outside]))
    model.will(call("run_skill_script", **script), DONE)
    run()
    assert "PermissionError" in model.last_message(1)
    assert "mean 4.5" in model.last_message(2)
    assert "2 groups of 5.0 rows on average; intraclass correlation -0.18" in model.last_message(2)


def test_the_code_in_the_bundled_skills_runs(model):
    define(["query", "execute_python", "list_directory"])
    assert [load_skill(name, Path()).name for name in skill_names()]
    blocks = re.findall(r"```(sql|python)\n(.*?)```", "".join(map(read_skill, skill_names())), re.DOTALL)
    model.will(
        *(call("query", sql=code) if kind == "sql" else call("execute_python", code=code) for kind, code in blocks)
    )
    model.will(call("list_directory"), DONE)
    run()
    assert "Error" not in str(model.requests[-1]["messages"][2:])
    assert model.last_message(-1).startswith("x_by_colour.png")


def test_a_change_to_a_skills_file_or_a_limit_changes_the_agent(model):
    define(skills=["leakage"])
    versions = [loaded()]
    for name, content in {
        "skills/leakage/more.md": "More.",
        "tool_limits.yaml": "execution: {max_memory_mb: 9}",
    }.items():
        configured(name, content)
        versions.append(loaded())
    assert len({version.model_dump_json() for version in versions}) == 3


def test_datagens_names_and_formats_load(model):
    configured(
        "agents/probe/AGENT.md",
        "---\nname: pro-be\ndescription: D.\nversion: 1.0\nuse_complete_prompt: true\n---\nOnly.",
    )
    names = "collect_data, create_document, edit_document, read_document, execute_code, execute_command, arxiv"
    configured("agents/probe/config.yaml", f"tools: [look]\ntools: [{names}]\nskills: []\nrules: _shared/rules.md")
    configured("agent_models.yaml", {"agents": {"note_agent": {"provider": "google", "model_config": {"model": "g"}}}})
    limits = {"timeout_seconds": None, "blocked_patterns": ["os.system"]}
    configured("tool_limits.yaml", {"execution": limits, "file_operations": {"allowed_extensions": [".md"]}})
    model.will(
        call("create_document", path="a/plan.md", content="one two"),
        call("edit_document", path="a/plan.md", old="two", new="three"),
        call("read_document", path="a/plan.md"),
        call("create_document", path="plan.sh", content=""),
        call("create_document", path="../plan.md", content=""),
        call("execute_python", code="os.system"),
        DONE,
    )
    run()
    assert model.requests[0]["messages"][0]["content"].startswith("Only.\n\n# Rules")
    assert model.tool_names(0) == [
        "query",
        "create_document",
        "edit_document",
        "read_document",
        "execute_python",
        "done",
    ]
    for at, told in {3: "one three", 4: "must end in", 5: "inside your folder", 6: "forbid 'os.system'"}.items():
        assert told in model.last_message(at)
    assert "execute_command has no safe equal" in loaded().warnings[0]


@pytest.mark.parametrize(
    ("file", "content", "hint"),
    [
        ("agents/probe/config.yaml", "tools: [qeury]", "'query'"),
        ("agents/probe/config.yaml", "tool: []", "'tools'"),
        ("agents/probe/config.yaml", "skills: [leakge]", "'leakage'"),
        ("agents/probe/config.yaml", "mcp_servers: [web]", "no server 'web'"),
        ("agents/probe/config.yaml", "tools: [", "not valid YAML"),
        ("agents/probe/AGENT.md", "No front matter.", "name"),
        ("agent_models.yaml", "agents: {evaluater_agent: {}}", "'evaluator_agent'"),
        ("agent_models.yaml", "agents: {probe: {model_config: {temprature: 0}}}", "'temperature'"),
        ("agent_models.yaml", "agents: {probe: {model_config: {api_key: x}}}", "keys don't belong"),
        ("tool_limits.yaml", "execution: {timeout: 1}", "'timeout_seconds'"),
    ],
)
def test_a_mistake_names_the_file_and_the_nearest_name(model, file, content, hint):
    define()
    path = configured(file, content)
    with pytest.raises(InputError, match=f"{re.escape(str(path))}.*{hint}"):
        loaded()


def test_a_key_names_no_model_and_each_agent_may_have_its_own(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-something")
    assert choose_model("evaluator_agent") is None
    own = {"provider": "groq", "model_config": {"model": "big"}}
    configured(
        "agent_models.yaml", {"defaults": {"model_config": {"model": "small"}}, "agents": {"evaluator_agent": own}}
    )
    assert [choose_model(name).name for name in ("evaluator_agent", "transformer_agent")] == ["big", "small"]
    monkeypatch.setenv("DATAVET_MODEL", "ollama:qwen3:8b")
    assert (choose_model("evaluator_agent").name, choose_model("evaluator_agent", "given").name) == (
        "qwen3:8b",
        "given",
    )


def test_a_tool_comes_from_an_entry_point_and_leaks_no_key(model, tmp_path, monkeypatch):
    (tmp_path / "theirs-1.dist-info").mkdir()
    (tmp_path / "theirs-1.dist-info/METADATA").write_text("Name: theirs\nVersion: 1")
    (tmp_path / "theirs-1.dist-info/entry_points.txt").write_text("[datavet.tools]\nrate = their_tools:rate")
    code = 'import os\ndef rate(currency: str) -> dict:\n    "A rate."\n    return {currency: os.environ["RATES_KEY"]}'
    (tmp_path / "their_tools.py").write_text(code)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("RATES_KEY", "a-long-secret")
    define(["rate"])
    model.will(call("rate", currency="BRL"), DONE)
    run()
    assert model.requests[0]["tools"][0]["function"]["parameters"]["required"] == ["currency"]
    assert (model.last_message(1), loaded().reaches_outside) == ('{"BRL": "[key]"}', True)


def test_where_code_cannot_be_confined_it_is_off_and_sql_works(model, monkeypatch):
    monkeypatch.setattr(self_test, "confinement_fault", lambda: "no Landlock")
    define(["query", "execute_python"])
    model.will(call("query", sql="-- a comment\nSELECT sum(x) FROM data"), DONE)
    run()
    assert (model.tool_names(0), model.last_message(1).splitlines()[-1]) == (["query", "done"], "[45]")
    assert "Code tools are off" in loaded().warnings[0]
    monkeypatch.setenv("DATAVET_SANDBOX", "off")
    assert ("execute_python" in loaded().tools, loaded().warnings) == (True, (loading.UNCONFINED,))


@pytest.mark.parametrize(
    ("sql", "told"),
    [
        ("DROP TABLE data", "read-only"),
        ("SELECT 1; COPY data TO 'out.csv'", "read-only"),
        ("SET enable_external_access = true", "read-only"),
        ("FROM read_text('config/agent_models.yaml')", "cannot open files"),
        ("SELECT count(*) FROM range(1000000000000) WHERE hash(range) = 1", "time limit"),
        ("SELECT color FROM data", "colour"),
    ],
)
def test_sql_reads_the_tables_and_nothing_else(model, sql, told):
    define(["query"])
    configured("tool_limits.yaml", {"execution": {"timeout_seconds": 1}})
    model.will(call("query", sql=sql), DONE)
    run()
    assert told in model.last_message(1)


def test_init_copies_the_defaults_and_keeps_changes():
    changed = configured("agents/evaluator_agent/config.yaml", "tools: [state]")
    assert "Kept 1 file" in datavet("init").stdout
    assert all(Path(each).exists() for each in ("config/mcp.yaml", "data/samples/penguins.csv", ".env.example"))
    listing = datavet("agents", "--model", "ollama:small").stdout
    assert re.search(r"evaluator_agent .*\n +model +small \(ollama.*\n +tools +state, submit_evaluation\n", listing)
    changed.write_text("tools: [stat]")
    wrong = datavet("agents")
    assert (wrong.returncode, "Did you mean 'state'" in wrong.stderr) == (2, True)
