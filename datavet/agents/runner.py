"""Running a defined agent on a job's tools, from a checkpoint if an earlier attempt left one."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from datavet.agents.agent import Agent
from datavet.agents.definitions.loading import system_prompt
from datavet.agents.execution import ToolExecutor
from datavet.agents.llm.costs import CHARS_PER_TOKEN, Meter
from datavet.agents.llm.ollama import how_to_widen
from datavet.agents.messages import tokens_in, tool_schemas
from datavet.agents.tools.base import Tool
from datavet.agents.tools.on_demand import offered, with_loader
from datavet.agents.tools.registry import resolve_tools
from datavet.agents.tools.workspace import Workspace
from datavet.agents.transcript import Transcript
from datavet.errors import InputError
from datavet.settings import cache_folder
from datavet.storage.blobs import Blob, store_text
from datavet.storage.files import json_text, read_json, write_json
from datavet.text.formatting import numeral
from datavet.text.translation import _, for_the_user


class Supervision:
    """What the agents of a run share: the cost meter, progress reports and transcripts. It is in no cache key."""

    def __init__(
        self,
        meter: Meter,
        report: Callable[[str], None] = lambda __: None,
        attempt_scope: str = "",
        steps_folder: Path | None = None,
    ) -> None:
        self.meter = meter
        self.report = report
        self.attempt_scope = attempt_scope
        """Checkpoints are shared only within a scope."""
        self.steps_folder = steps_folder
        """Where checkpoints are kept, if not in the cache."""
        self.transcripts: dict[str, Blob] = {}
        """The transcripts by file name, with the latest last. Those of failed agents are included."""

    def step_file(self, work: str) -> Path:
        """Return the file that keeps the progress of this work."""
        key = hashlib.sha256((self.attempt_scope + work).encode()).hexdigest()
        return (self.steps_folder or cache_folder("steps")) / f"{key}.json"

    def nested(self) -> "Supervision":
        """Return the supervision of an agent that a tool runs, which reports nothing and keeps no transcript."""
        return Supervision(self.meter, attempt_scope=self.attempt_scope, steps_folder=self.steps_folder)


@dataclass(frozen=True)
class AgentResult:
    result: Any
    forced: bool
    transcript: Blob
    history: Transcript


@dataclass(frozen=True)
class Job:
    """What an agent is given for one invocation."""

    tools: Sequence[Tool]
    context: object
    """Passed to the job's own tools."""
    workspace: Workspace
    """Passed to the built-in tools."""
    briefing: Callable[[int], str]
    """Returns the first message, in at most this many characters."""
    data_key: str
    """Identifies the data behind the tools."""
    on_step: Callable[[Transcript], None] = lambda __: None
    most_briefing_chars: int = 32_000


def run_agent(job: Job, supervision: Supervision) -> AgentResult:
    """Return the result of running the workspace's agent on the job, with its MCP servers connected meanwhile."""
    agent = job.workspace.agent
    granted = resolve_tools(agent.name, agent.definition.grants, agent.skills, job.tools).tools
    tools = [
        tool.bound_to(job.context if tool in job.tools else job.workspace)
        for tool in granted
        if tool.name in agent.tools
    ]
    if not agent.servers:
        return _run_with_tools(agent, tools, job, supervision)
    from datavet.agents.tools.mcp_tools import connected

    with connected(agent.servers) as remote:
        return _run_with_tools(agent, [*tools, *remote], job, supervision)


def _run_with_tools(agent: Agent, tools: Sequence[Tool], job: Job, supervision: Supervision) -> AgentResult:
    """Return the agent's result. Each step is saved to a checkpoint, which stays if the run can be resumed."""
    from datavet.agents.llm.client import Client, reserved_reply_tokens
    from datavet.agents.loop import LoopContext, NoAnswer, run_loop

    with for_the_user():
        client = Client(agent.model, job.workspace.deadline)
    name, model, tools = agent.name, client.model, with_loader(tools)
    system = system_prompt(agent.definition, agent.skills)
    free_chars = CHARS_PER_TOKEN * (
        model.config.context_tokens - reserved_reply_tokens(model) - tokens_in(system, tool_schemas(offered(tools)))
    )
    if free_chars < 3_000:
        raise InputError(
            _(
                "The prompt and tools of {name} do not fit context_tokens of {context_tokens}.",
                name=name,
                context_tokens=numeral(model.config.context_tokens),
            )
            + (f" {how_to_widen(model)}" if model.is_on_ollama else "")
        )
    latest = Transcript(
        agent=name,
        model=model.name,
        protocol="tools" if model.config.protocol == "auto" else model.config.protocol,
        system=system,
        briefing=job.briefing(min(job.most_briefing_chars, free_chars // 2)),
    )
    checkpoint = supervision.step_file(_identity(agent) + job.data_key + latest.briefing)
    if checkpoint.exists():
        latest = Transcript.model_validate(read_json(checkpoint, "transcript"))
        with for_the_user():
            supervision.report(_("{agent}: continuing after step {step}", agent=name, step=len(latest.turns)))
    job.on_step(latest)

    def save(transcript: Transcript) -> None:
        nonlocal latest
        latest = transcript
        write_json(checkpoint, transcript.model_dump(mode="json"), "transcript")
        job.on_step(transcript)

    job.workspace.observation_chars = min(job.workspace.observation_chars, free_chars // 3)
    executor = ToolExecutor({tool.name: tool for tool in tools}, job.workspace.observation_chars, agent.send_values)
    try:
        context = LoopContext(
            client, tools, executor, supervision.meter, save, supervision.report, job.workspace.deadline
        )
        result = run_loop(latest, context)
    except NoAnswer:
        checkpoint.unlink(missing_ok=True)
        raise
    finally:
        transcript = store_text(".json", json_text(latest.model_dump(mode="json"), "transcript"))
        supervision.transcripts.pop(f"{name}.json", None)
        supervision.transcripts[f"{name}.json"] = transcript
    checkpoint.unlink(missing_ok=True)
    return AgentResult(result, latest.turns[-1].forced, transcript, latest)


def _identity(agent: Agent) -> str:
    """Return what names an agent's checkpoints. Limits, retries, prices and endpoints don't change it."""
    transport: Any = {"max_seconds": True, "config": {"timeout", "max_retries", "price", "use_responses_api"}}
    return agent.model_dump_json(exclude={"model": transport})
