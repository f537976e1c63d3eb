"""A small agent defined by files, and a job for it."""

from pathlib import Path

import yaml

from datavet.agents.definitions.loading import load_agent
from datavet.agents.llm.costs import Meter
from datavet.agents.runner import Job, Supervision, run_agent
from datavet.agents.tools.base import tool
from datavet.agents.tools.workspace import Workspace
from datavet.db.database import database
from datavet.db.read_only import write_catalog
from datavet.errors import Refusal
from tests.support.scripted import call

DONE = call("done", number=1)
DATA = "SELECT range AS x, ['red', 'blue'][range % 2 + 1] AS colour FROM range(10)"


@tool()
def look(context: list, size: int = 5) -> str:
    """Look."""
    context.append(size)
    return "z" * size


@tool()
def crash() -> str:
    """Divide by nothing."""
    return str(1 / 0)


@tool("finishes")
def done(number: int) -> int:
    """Finish."""
    if number < 0:
        raise Refusal("The number must not be negative.")
    return number


TOOLS = (look, crash, done)


def configured(relative, content):
    path = Path("config", relative)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else yaml.safe_dump(content), encoding="utf-8")
    return path


def define(tools=("look", "crash"), entry=None, model_config=None, **grants):
    configured("agents/probe/AGENT.md", "---\nname: probe\ndescription: Probes.\n---\nProbe the table.")
    configured("agents/probe/config.yaml", {"tools": list(tools), **grants})
    configured("agent_models.yaml", {"agents": {"probe": {**(entry or {}), "model_config": model_config}}})


def small_catalog(folder):
    with database() as db:
        write_catalog(db, folder / "small.duckdb", {"data": DATA})
    return folder / "small.duckdb"


def loaded(model="scripted"):
    return load_agent("probe", model, TOOLS)


def run(meter=None, looks=None, model="scripted"):
    if not Path("config/agents/probe").exists():
        define()
    with Workspace(loaded(model), small_catalog) as workspace:
        job = Job(TOOLS, [] if looks is None else looks, workspace, lambda _: "Begin.", str(Path.cwd()))
        return run_agent(job, Supervision(meter or Meter()))
