"""From the tool names in an agent's `config.yaml` to tools: the job's own, the shared ones, and plug-ins."""

import inspect
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.metadata import EntryPoint, entry_points

from pydantic import PydanticUserError

from datavet.agents.definitions.definition import Grants, grants_of
from datavet.agents.definitions.skills import Skill
from datavet.agents.tools import builtin
from datavet.agents.tools.base import Tool, description_of
from datavet.errors import InputError, suggestion
from datavet.text.translation import N_, _

ENTRY_POINTS = "datavet.tools"
DATAGEN_NAMES = {
    "collect_data": "query",
    "list_directory": "list_directory",
    "read_document": "read_document",
    "create_document": "create_document",
    "edit_document": "edit_document",
    "execute_code": "execute_python",
    "execute_command": "execute_python",
    "wikipedia": "search_wikipedia",
    "arxiv": "search_literature",
    "google_search": "search_web",
    "scrape_webpages": "fetch_page",
    "lookup_skill": "lookup_skill",
}
NO_SHELL = N_("execute_command has no safe equal, so the agent gets the Python sandbox instead.")


@dataclass(frozen=True)
class GrantedTools:
    tools: list[Tool]
    warnings: list[str]


def resolve_tools(agent: str, grants: Grants, skills: Sequence[Skill], job_tools: Sequence[Tool]) -> GrantedTools:
    """Return the tools that an agent's grants name, and its finishing and skill tools, which need no grant."""
    built_in = {tool.name: tool for tool in (*builtin.GRANTABLE, *job_tools)}
    tools: dict[str, Tool] = {}
    granted = (*grants.tools, *grants.on_demand)
    warnings = [f"{agent}: {_(NO_SHELL)}"] if "execute_command" in granted else []
    for given in granted:
        name = given if given in built_in else DATAGEN_NAMES.get(given, given)
        if name in built_in:
            tools[name] = built_in[name]
        elif plug_in := next(iter(entry_points(group=ENTRY_POINTS, name=given)), None):
            tools[given] = _load_plug_in(plug_in)
        elif given not in DATAGEN_NAMES:
            valid = [*built_in, *sorted(entry_points(group=ENTRY_POINTS).names), *DATAGEN_NAMES]
            raise InputError(
                _(
                    "{path}: there is no tool {name} for {agent}. {hint}",
                    path=grants_of(agent)[1],
                    name=repr(given),
                    agent=agent,
                    hint=suggestion(given, valid),
                )
            )
        elif name != "lookup_skill":
            warnings.append(
                _("{agent}: {name} is not offered in this agent's job, and is left out.", agent=agent, name=given)
            )
    automatic = [
        *([builtin.lookup_skill] if skills else []),
        *([builtin.run_skill_script] if any(skill.has_scripts for skill in skills) else []),
        *(tool for tool in job_tools if tool.effect == "finishes"),
    ]
    waiting = {given if given in tools else DATAGEN_NAMES.get(given) for given in grants.on_demand}
    marked = {name: replace(tool, on_demand=True) if name in waiting else tool for name, tool in tools.items()}
    return GrantedTools(list((marked | {tool.name: tool for tool in automatic}).values()), warnings)


def _load_plug_in(entry: EntryPoint) -> Tool:
    """Return an entry point's tool. Its effects are unknown, so a call to it is never repeated or replayed."""
    where = _("The tool {name} ({value})", name=entry.name, value=entry.value)
    try:
        function = entry.load()
    except Exception as error:
        raise InputError(
            _("{where} cannot be imported: {kind}: {error}", where=where, kind=type(error).__name__, error=error)
        ) from error
    if not inspect.isfunction(function) or inspect.iscoroutinefunction(function):
        raise InputError(_("{where} must be a plain function.", where=where))
    parameters = inspect.signature(function).parameters.values()
    if wrong := [
        parameter.name
        for parameter in parameters
        if parameter.annotation is parameter.empty or parameter.name == "context"
    ]:
        raise InputError(
            _(
                "{where} needs a type for each parameter, and none named context: see {name}.",
                where=where,
                name=repr(wrong[0]),
            )
        )
    made = Tool(entry.name, description_of(function), function, "external")
    try:
        __ = made.schema
    except (NameError, PydanticUserError) as error:
        raise InputError(
            _("{where} has a type that JSON cannot hold: {error}", where=where, error=str(error).splitlines()[0])
        ) from error
    return made
