"""Prepare a command to run a flow: a server, Prefect's settings, and progress on the terminal."""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from datavet.agents.llm.secrets import variable
from datavet.errors import InputError
from datavet.storage.local_server import local_server_at, stored_password
from datavet.system.processes import terminate_self
from datavet_cli.console.progress import show_progress
from datavet_cli.console.terminal import exit_status, is_verbose, report_error, say
from datavet_cli.packages import import_our_packages
from datavet_cli.server.background import every_few_seconds
from datavet_cli.server.local import NO_TELEMETRY, SERVER_PASSWORD, ensure_server


def check_users_server(url: str) -> None:
    """Raise `InputError` if the user's own Prefect server does not answer."""
    from tasks.liveness import health_error

    if error := health_error():
        raise InputError(
            f"The Prefect server at {url.rpartition('@')[2]} does not answer ({type(error).__name__}). "
            "Start it, or unset PREFECT_API_URL, in your Prefect profile too, to use a local one."
        )


def configure_prefect() -> None:
    """Set Prefect's environment variables. Call this before importing Prefect, which reads them on import."""
    for name, value in NO_TELEMETRY.items():
        os.environ.setdefault(name, value)
    if password := variable(SERVER_PASSWORD):
        os.environ.setdefault("PREFECT_API_AUTH_STRING", password)
    if not is_verbose():
        os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
        os.environ.setdefault("PREFECT_LOGGING_INTERNAL_LEVEL", "CRITICAL")
        # Prefect prints the logs that it cannot send, unless this is off.
        logging.raiseExceptions = False


def _end_if_cancelled() -> None:
    from tasks.liveness import own_run_was_cancelled

    if own_run_was_cancelled():
        say("\nThe run was cancelled.", "yellow")
        terminate_self()


@contextmanager
def prefect_ready(as_bar: bool = False, host: str | None = None, port: int | None = None) -> Iterator[bool]:
    """Yield whether the server is the local one, once a server answers and Prefect is set to use it."""
    configure_prefect()
    import_our_packages()
    from prefect.settings import PREFECT_API_AUTH_STRING, PREFECT_API_URL, get_current_settings, temporary_settings

    own_server = get_current_settings().api.url
    if own_server and (host or port):
        raise InputError("--port and --host are for the local server, and PREFECT_API_URL names another.")
    connection: dict[Any, str] = {}
    if own_server and not local_server_at(own_server):
        check_users_server(own_server)
    else:
        server = ensure_server(say, host, port)
        connection[PREFECT_API_URL] = f"{server.url}/api"
        if server.password_hash and (password := stored_password()):
            connection[PREFECT_API_AUTH_STRING] = password
        os.environ["no_proxy"] = ",".join(
            filter(None, [os.environ.get("no_proxy") or os.environ.get("NO_PROXY"), server.address])
        )
    progress = show_progress(as_bar)
    try:
        with temporary_settings(connection), every_few_seconds(_end_if_cancelled):
            from tasks.liveness import mark_abandoned_runs

            for sentence in mark_abandoned_runs():
                say(sentence, "yellow")
            yield not own_server
    finally:
        progress.flush()


def run_flow(
    call: Callable[[], object],
    show: Callable[[Any], None],
    fail: Callable[[Exception], object] = report_error,
    as_bar: bool = False,
) -> None:
    """Call a flow, and `show` its result even if it then fails or its server dies.

    Its error is raised. If the process must end without the server, `fail` gets the error instead.
    """
    showing, shown = threading.Lock(), threading.Event()

    def show_once(with_error: bool) -> None:
        with showing:
            if not shown.is_set():
                shown.set()
                logging.getLogger("datavet.progress").handlers[0].flush()
                if LATEST.result:
                    show(LATEST.result)
                if LATEST.error and with_error:
                    fail(LATEST.error)

    def finish() -> int | None:
        if not (LATEST.result or LATEST.error):
            return None
        show_once(with_error=True)
        return exit_status(LATEST.error) if LATEST.error else 0

    with prefect_ready(as_bar) as is_local:
        from datavet_cli.server.watchdog import Watchdog
        from tasks.results import LATEST

        (watchdog := Watchdog(is_local, finish)).start()
        try:
            call()
        finally:
            watchdog.returned_at = time.monotonic()
            show_once(with_error=False)
