"""An agent that is ready to run."""

from datavet.agents.definitions.definition import Definition
from datavet.agents.definitions.skills import Skill
from datavet.agents.llm.models import ModelChoice
from datavet.agents.tools.mcp_servers import Server
from datavet.records import Record
from datavet.sandbox.limits import ToolLimits


class Agent(Record):
    """Everything that shapes an agent's behaviour. Cache keys and checkpoint names are made from these fields."""

    definition: Definition
    model: ModelChoice
    skills: tuple[Skill, ...]
    tools: tuple[str, ...]
    """The names of its tools, except those of MCP servers."""
    servers: dict[str, Server]
    """Its enabled MCP servers."""
    limits: ToolLimits
    send_values: bool
    confined: bool
    reaches_outside: bool
    """Its results may depend on more than its inputs, so they are reused only within a run."""
    warnings: tuple[str, ...]

    @property
    def name(self) -> str:
        return self.definition.name
