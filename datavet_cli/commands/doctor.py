"""`datavet doctor`."""

from collections.abc import Callable
from functools import partial
from typing import Any

from typer import Exit

from datavet.errors import DatavetError, InputError, Outage
from datavet_cli.console.terminal import inert, results
from datavet_cli.options import Model, Verbose


def doctor(model: Model = None, verbose: Verbose = False) -> None:
    """Check the config, the Prefect server, the sandbox, enabled MCP servers, and each model with one small call."""
    from datavet.agents.definitions import doctor as checks
    from datavet.agents.definitions.definition import agent_names
    from datavet.agents.definitions.loading import equip
    from datavet.agents.definitions.skills import skill_names
    from datavet.agents.llm.models import choose_model
    from datavet.sandbox.limits import tool_limits
    from datavet.text.formatting import counted
    from datavet_cli.commands.job_tools import JOB_TOOLS

    models: dict[object, Any] = {}
    servers: dict[str, Any] = {}

    def check_config() -> str:
        for name in agent_names():
            if choice := choose_model(name, model):
                models.setdefault((choice.url, choice.name, choice.key_variable), choice)
        tool_limits()
        equipped = [equip(name, JOB_TOOLS.get(name, ())) for name in agent_names()]
        servers.update(item for capabilities in equipped for item in capabilities.servers.items())
        found = f"{counted(len(equipped), 'agent')} and {counted(len(skill_names()), 'skill')}."
        return " ".join([found, *(warning for capabilities in equipped for warning in capabilities.warnings)])

    passed = [
        _run_check("config", check_config),
        _run_check("Prefect", _check_prefect),
        _run_check("sandbox", checks.check_sandbox),
    ]
    passed += [_run_check("MCP", partial(checks.check_servers, {name: server})) for name, server in servers.items()]
    passed += [_run_check("model", partial(checks.check_model, model)) for model in models.values()]
    if passed[0] and not models:
        _run_check("model", lambda: "None is named, so rules decide. Name one with --model or DATAVET_MODEL.")
    if not all(passed):
        raise Exit(2)


def _run_check(subject: str, check: Callable[[], str]) -> bool:
    """Return whether the check passed, after printing its line."""
    try:
        found, passed = check(), True
    except DatavetError as error:
        found, passed = error.problem if isinstance(error, Outage) else str(error), False
    results.print(inert("ok  ", "green") if passed else inert("FAIL", "bold red"), inert(f"{subject:<8}{found}"))
    return passed


def _check_prefect() -> str:
    from datavet.storage.local_server import recorded_server
    from datavet_cli.launching import check_users_server, configure_prefect

    configure_prefect()
    from prefect.settings import get_current_settings

    if url := get_current_settings().api.url:
        check_users_server(url)
        return f"Your server at {url.rpartition('@')[2]} answers."
    if not (server := recorded_server()):
        return "The local server is not running. The first command that needs it starts it."
    if not server.answers():
        raise InputError(f"The local server at {server.url} does not answer. Run `datavet stop`, and try again.")
    return f"The local server answers at {server.url}."
