"""The two readiness agents, as far as models are named for them."""

from dataclasses import dataclass

from datavet.agents.agent import Agent
from datavet.agents.definitions.loading import load_agent
from datavet.agents.llm.costs import Meter
from datavet.readiness.agents import evaluator, transformer

TOOLS_BY_AGENT = {evaluator.NAME: evaluator.TOOLS, transformer.NAME: transformer.TOOLS}


@dataclass(frozen=True)
class Team:
    evaluator: Agent | None
    transformer: Agent | None

    @property
    def agents(self) -> list[Agent | None]:
        return [self.evaluator, self.transformer]


def load_team(model_option: str | None, meter: Meter) -> Team:
    agents = [load_agent(name, model_option, tools) for name, tools in TOOLS_BY_AGENT.items()]
    for agent in filter(None, agents):
        meter.check_priced(agent.model)
    return Team(*agents)
