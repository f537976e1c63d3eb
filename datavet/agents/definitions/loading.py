"""Loading an agent from its files, so that mistakes in them show before any work is done."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from datavet.agents.agent import Agent
from datavet.agents.definitions.definition import Definition, grants_of, load_definition
from datavet.agents.definitions.skills import Skill, load_skill, skills_section
from datavet.agents.llm.models import ModelChoice, api_key, choose_model
from datavet.agents.tools.base import Tool
from datavet.agents.tools.mcp_servers import Server, servers_for
from datavet.agents.tools.registry import resolve_tools
from datavet.sandbox.limits import tool_limits
from datavet.sandbox.self_test import why_code_is_off
from datavet.settings import settings
from datavet.text.translation import N_, _

UNCONFINED = N_("The sandbox is off (DATAVET_SANDBOX), so a model's code runs with your own rights.")


@dataclass(frozen=True)
class Capabilities:
    """The prompt, skills, tools and MCP servers that an agent's files give it, whichever model it has."""

    definition: Definition
    skills: tuple[Skill, ...]
    tools: list[Tool]
    servers: dict[str, Server]
    warnings: list[str]


def system_prompt(definition: Definition, skills: Sequence[Skill]) -> str:
    return "\n\n".join(filter(None, [definition.prompt, skills_section(skills)]))


def equip(name: str, job_tools: Sequence[Tool]) -> Capabilities:
    """Return an agent's capabilities, without disabled servers and tools that would reveal withheld values."""
    definition, path = load_definition(name), grants_of(name)[1]
    skills = tuple(load_skill(skill, path) for skill in dict.fromkeys(definition.grants.skills))
    granted = resolve_tools(name, definition.grants, skills, job_tools)
    tools = [tool for tool in granted.tools if settings().send_values or not tool.reveals_values]
    servers, warnings = servers_for(definition.grants.mcp_servers, path), granted.warnings
    warnings += [
        _(
            "{agent}: the MCP server {server} is not started, because it lacks `enabled: true` in config/mcp.yaml.",
            agent=name,
            server=server_name,
        )
        for server_name, server in servers.items()
        if not server.enabled and server_name in definition.grants.mcp_servers
    ]
    return Capabilities(
        definition, skills, tools, {key: server for key, server in servers.items() if server.enabled}, warnings
    )


def load_agent(name: str, model_option: str | None, job_tools: Sequence[Tool]) -> Agent | None:
    """Return the agent with its configured model, or None if no model is named for it."""
    model = choose_model(name, model_option)
    return agent_with(model, name, job_tools) if model else None


def agent_with(model: ModelChoice, name: str, job_tools: Sequence[Tool], without: Sequence[Tool] = ()) -> Agent:
    """Return the agent with this model. Raises if a key is missing, and drops code tools if the sandbox fails."""
    api_key(model)
    capabilities = equip(name, job_tools)
    tools, warnings = [tool for tool in capabilities.tools if tool not in without], capabilities.warnings
    for server in capabilities.servers.values():
        server.variables()
    if any(tool.runs_code for tool in tools):
        if reason := why_code_is_off():
            tools, warnings = [tool for tool in tools if not tool.runs_code], [*warnings, reason]
        elif not settings().sandbox:
            warnings = [*warnings, _(UNCONFINED)]
    return Agent(
        definition=capabilities.definition,
        model=model,
        skills=capabilities.skills,
        tools=tuple(tool.name for tool in tools),
        servers=capabilities.servers,
        limits=tool_limits(),
        send_values=settings().send_values,
        confined=settings().sandbox,
        reaches_outside=bool(capabilities.servers) or any(tool.effect == "external" for tool in tools),
        warnings=tuple(warnings),
    )


def warnings_of(agents: Iterable[Agent | None]) -> list[str]:
    """Return the agents' warnings, each once."""
    return list(dict.fromkeys(warning for agent in agents if agent for warning in agent.warnings))


def model_settings(agents: Iterable[Agent | None]) -> dict[str, Any]:
    """Return each agent's model settings for `run.json`, without `extra_body`, in which some servers take a key."""
    hidden = {"config": {"extra_body"}}
    return {agent.name: agent.model.model_dump(exclude_none=True, exclude=hidden) for agent in agents if agent}
