"""Load the research agents that have a model."""

from collections.abc import Sequence
from dataclasses import dataclass

from datavet.agents.agent import Agent
from datavet.agents.definitions.definition import agent_names, front_matter
from datavet.agents.definitions.loading import agent_with
from datavet.agents.llm.costs import CHARS_PER_TOKEN, Meter
from datavet.agents.llm.models import choose_model
from datavet.agents.tools.base import Tool
from datavet.research.agents import hypothesis, search_tools, supervisor
from datavet.research.agents import workers as working
from datavet.research.team_state import TeamState
from datavet.text.translation import N_, _

PROPOSER, SUPERVISOR, SEARCHER = "hypothesis_agent", "process_agent", "search_agent"
SEARCHER_IN_DATAGEN = "searcher_agent"
MOST_HISTORY_CHARS = 6_000
TOOLS_BY_AGENT: dict[str, Sequence[Tool]] = {
    PROPOSER: hypothesis.TOOLS,
    SUPERVISOR: supervisor.PROCESS_TOOLS,
    "code_agent": working.WORK_TOOLS,
    SEARCHER: working.WORK_TOOLS,
    SEARCHER_IN_DATAGEN: working.WORK_TOOLS,
    "visualization_agent": working.WORK_TOOLS,
    "report_agent": working.REPORT_TOOLS,
    "quality_review_agent": supervisor.REVIEW_TOOLS,
    "note_agent": supervisor.NOTE_TOOLS,
    "refiner_agent": working.REPORT_TOOLS,
}


@dataclass(frozen=True)
class Team:
    members: dict[str, Agent]
    """By role. The supervisor and the agents that it directs are either all here or all absent."""
    warnings: list[str]

    @property
    def workers(self) -> list[str]:
        """The roles to which the supervisor may assign a task."""
        return [
            role for role in ("code_agent", SEARCHER, "visualization_agent", "report_agent") if role in self.members
        ]

    @property
    def most_history_chars(self) -> int:
        """The longest history that agents are told whole. It takes a twelfth of the smallest context at most."""
        contexts = (agent.model.config.context_tokens for role, agent in self.members.items() if role != PROPOSER)
        return min(MOST_HISTORY_CHARS, min(contexts) * CHARS_PER_TOKEN // 12)

    def decided_by(self, stated: bool, approve_all: bool) -> dict[str, str]:
        """Return who is responsible for the hypotheses, their approval, the statistics and the prose."""
        proposer = self.members.get(PROPOSER)
        writers = dict.fromkeys(agent.model.name for role, agent in self.members.items() if role != PROPOSER)
        user, rules = N_("the user"), N_("rules")
        return {
            N_("hypotheses"): user if stated else proposer.model.name if proposer else rules,
            N_("approval"): user if stated or not approve_all else N_("nobody (--approve-all)"),
            N_("statistics"): N_("code"),
            N_("prose"): ", ".join(writers) or rules,
        }


def tools_of(role: str, state: TeamState) -> Sequence[Tool]:
    """Return a worker's tools. The refiner edits the draft, and writes only where there is none."""
    return working.EDIT_TOOLS if role == "refiner_agent" and state.draft else TOOLS_BY_AGENT[role]


def load_team(model_option: str | None, meter: Meter, search: bool) -> Team:
    """Return the agents that can run. Except for the proposer, one without a model takes the supervisor's."""
    names = {role: role for role in TOOLS_BY_AGENT if role != SEARCHER_IN_DATAGEN and (search or role != SEARCHER)}
    if search and SEARCHER_IN_DATAGEN in agent_names():
        names[SEARCHER] = SEARCHER_IN_DATAGEN
    models = {role: choose_model(name, model_option) for role, name in names.items()}
    members, idle = {}, []
    for role, name in names.items():
        model, supervisors = models[role], models[SUPERVISOR]
        if role != PROPOSER and not supervisors:
            if model:
                idle.append(role)
            continue
        if role != PROPOSER and supervisors and not model:
            model = supervisors.model_copy(update={"max_steps": front_matter(name).max_iterations})
        if model:
            meter.check_priced(model)
            members[role] = agent_with(model, name, TOOLS_BY_AGENT[role], without=() if search else search_tools.TOOLS)
    warnings = (
        [_("{agents} will not run, because {supervisor} has no model.", agents=", ".join(idle), supervisor=SUPERVISOR)]
        if idle
        else []
    )
    return Team(members, warnings)
