"""Serve the six deployments, without losing what was set in the UI."""

import asyncio
from contextlib import suppress
from pathlib import Path
from typing import Any

from httpx import HTTPError
from prefect import get_client
from prefect.client.schemas.actions import DeploymentScheduleCreate
from prefect.client.schemas.objects import ConcurrencyLimitConfig
from prefect.deployments.runner import RunnerDeployment
from prefect.exceptions import ObjectNotFound, TerminationSignal
from prefect.types.entrypoint import EntrypointType

from datavet.configuration import parse_yaml, read_text
from datavet.settings import bundled
from datavet.storage.local_server import local_server_at, password_file, stored_password
from datavet.system.processes import terminate_self
from datavet.version import __version__
from datavet_cli import deployed
from datavet_cli.console.terminal import inert, results, say
from datavet_cli.server.background import every_few_seconds
from datavet_cli.server.links import ui_url
from datavet_cli.server.local import revive_server
from datavet_cli.server.runner import RecordingRunner
from tasks.form import title_of
from tasks.liveness import discard_unneeded_journals, mark_abandoned_runs, server_address

POLL_SECONDS = 2


def _settings_of(name: str) -> dict[str, Any]:
    """Return the deployment's current settings or, for a new one, its example schedules."""
    with get_client(sync_client=True) as client, suppress(ObjectNotFound):
        known = client.read_deployment_by_name(f"{name}/{name}")
        kept = {"schedule", "active", "parameters", "slug", "max_scheduled_runs"}
        options = known.concurrency_options.model_dump(exclude_none=True) if known.concurrency_options else {}
        limit = known.global_concurrency_limit
        return {
            "schedules": [
                DeploymentScheduleCreate(**schedule.model_dump(include=kept)) for schedule in known.schedules
            ],
            "parameters": known.parameters,
            "paused": known.paused,
            "tags": known.tags,
            "description": known.description,
            "job_variables": known.job_variables,
            "concurrency_limit": limit and ConcurrencyLimitConfig(limit=limit.limit, **options),
        }
    examples = bundled("deployments/schedules.yaml")
    return {
        "schedules": [
            DeploymentScheduleCreate(**schedule) for schedule in parse_yaml(read_text(examples), examples).get(name, ())
        ]
    }


def _deployment(name: str) -> RunnerDeployment:
    flow = getattr(deployed, name)
    made: RunnerDeployment = flow.to_deployment(
        name, version=__version__, entrypoint_type=EntrypointType.MODULE_PATH, **_settings_of(name)
    )
    made.entrypoint = f"{deployed.__name__}.{name}"
    # Prefect has no public way to title a field, or to show an optional one as more than "None".
    for key, field in made._parameter_openapi_schema.properties.items():
        field["title"] = title_of(key)
        if field.get("default", 0) is None:
            del field["default"]
    return made


def _check_server_and_runs(is_local: bool) -> None:
    """Restart a local server that died, end this process if it was stopped, and mark crashed runs."""
    if is_local and not revive_server(say):
        say("The server was stopped.")
        terminate_self()
    for sentence in mark_abandoned_runs():
        say(sentence, "yellow")


def _show_how_to_sign_in() -> None:
    """Only a terminal gets the password itself. Other output may end in a log that others can read."""
    if (server := local_server_at(server_address())) and server.password_hash:
        where = f"the password in {password_file()}"
        how = f"{stored_password()}, {where}" if results.file.isatty() else where
        results.print(inert(f"Sign in with {how}"))


def serve_deployments(limit: int, is_local: bool) -> None:
    discard_unneeded_journals()
    runner = RecordingRunner(pause_on_shutdown=False, limit=limit, query_seconds=POLL_SECONDS)
    for name in deployed.NAMES:
        runner.add_deployment(_deployment(name))
    results.print(f"Serving {', '.join(deployed.NAMES)} at {ui_url()}/deployments")
    _show_how_to_sign_in()
    results.file.flush()
    say(f"Relative paths start at {Path.cwd()}. Ctrl-C ends the serving, and `datavet stop` the server too.")
    with every_few_seconds(lambda: _check_server_and_runs(is_local)), suppress(KeyboardInterrupt, TerminationSignal):
        asyncio.run(runner.start())
    # Without a server, the next command settles them.
    with suppress(HTTPError):
        for sentence in mark_abandoned_runs(is_leaving=True):
            say(sentence, "yellow")
