"""The one local Prefect server that commands share."""

import os
import secrets
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import psutil
from filelock import FileLock

from datavet.agents.llm.secrets import variable
from datavet.errors import InputError
from datavet.settings import private_folder, settings
from datavet.storage.files import read_json, write_json
from datavet.storage.local_server import (
    HOST,
    Server,
    hash_of,
    last_server,
    password_file,
    recorded_server,
    state_file,
    stored_password,
)
from datavet.storage.run_owners import runs_in_progress
from datavet.storage.secret_files import write_secret
from datavet.system.polling import poll
from datavet.system.processes import detached
from datavet_cli.server.ports import check_port, free_port

USUAL_PORT = 4242
START_SECONDS = 180
NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
}
SERVER_PASSWORD = "PREFECT_SERVER_API_AUTH_STRING"
DATABASE = ("PREFECT_SERVER_DATABASE_CONNECTION_URL", "PREFECT_API_DATABASE_CONNECTION_URL")
IN_USE = "The local Prefect server must restart, and runs are using it. Try again when they have ended."
STILL_OPEN = (
    "Warning: runs are using a local Prefect server that an earlier release started, so it gets no cell values. "
    "The first command after they end restarts it with a password."
)
IN_BATCHES = {
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE": "100",
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL": "1",
}
"""By default each state of each task gets a transaction of its own, which takes a core from the run."""
SCRIPT = str(Path(__file__).with_name("process.py"))
PASSED_ON = ("PREFECT_SERVER_", "PREFECT_API_DATABASE_")


def _database_is_new() -> bool:
    """Whether a database was newly set, so that the server must restart.

    Raises `InputError` if the server is down and last ran with one that is now unset. It must not start without it.
    """
    path, is_set = private_folder("prefect") / "setup.json", any(map(variable, DATABASE))
    was_set = path.exists() and read_json(path).get(DATABASE[0])
    if was_set and not is_set and not recorded_server():
        raise InputError(f"The local server last ran with {DATABASE[0]}. Set it again, or delete {path} to go without.")
    if is_new := is_set and not was_set:
        if runs_in_progress():
            raise InputError(IN_USE)
        write_json(path, {DATABASE[0]: True})
    return is_new


def _lock() -> FileLock:
    return FileLock(private_folder("prefect") / "server.lock")


def has_run_before() -> bool:
    """Whether a local server was ever started for this `DATAVET_HOME`."""
    return (settings().home.expanduser() / "prefect/server.log").exists()


def ensure_server(announce: Callable[[str], None], host: str | None = None, port: int | None = None) -> Server:
    """Return a local server that answers. It is started, or restarted if its address, version or set-up changed."""
    with _lock():
        last, server = last_server(), recorded_server()
        password = variable(SERVER_PASSWORD) or stored_password() or f"datavet:{secrets.token_hex(24)}"
        in_place = not _database_is_new() and server and host in (None, server.host) and port in (None, server.port)
        is_usable = server and in_place and server.prefect == version("prefect")
        if server and is_usable and server.password_hash == hash_of(password):
            if _wait_until_up(server, 60):
                _keep(password)
                return server
        elif server and runs_in_progress():
            if not is_usable or server.password_hash:
                raise InputError(IN_USE)
            # A restart would lock those runs out, and one of them may be waiting for this very command.
            announce(STILL_OPEN)
            return server
        host = host or (last.host if last else HOST)
        if port and not (server and port == server.port):
            check_port(host, port)
        if server:
            _terminate(server)
        announce("Starting a local Prefect server, which later commands reuse…")
        # Servers of other data folders may be starting at this moment, so they leave the usual port alone.
        usual = USUAL_PORT if "home" not in settings().model_fields_set else 0
        _keep(password)
        server = _start(host, free_port(host, port or (last.port if last else usual)), password)
        announce(f"Its UI is at {server.url}, and its password in {password_file()}. End it with `datavet stop`.")
        return server


def _keep(password: str) -> None:
    if password != stored_password():
        write_secret(password_file(), password)


def revive_server(announce: Callable[[str], None]) -> bool:
    """Return False if the server was stopped on purpose. If it has died, it is restarted at its old address."""
    with _lock():
        if not (last := last_server()):
            return False
    if not last.process():
        ensure_server(announce, last.host, last.port)
    return True


def stop_server() -> bool:
    """Return whether a server was running, after stopping it."""
    with _lock():
        if server := recorded_server():
            _terminate(server)
        state_file().unlink(missing_ok=True)
        return server is not None


def _start(host: str, port: int, password: str) -> Server:
    home = private_folder("prefect")
    server = Server(pid=0, started=0, port=port, prefect=version("prefect"), host=host, password_hash=hash_of(password))
    inherited = {
        name: value
        for name, value in os.environ.items()
        if name.startswith(PASSED_ON)
        or not (name.startswith(("PREFECT_", "PYTHONPATH")) or name.endswith(("_KEY", "_TOKEN")))
    }
    inherited |= {name: value for name in DATABASE if (value := variable(name))}
    ours = {"PREFECT_HOME": str(home), "PREFECT_API_URL": f"{server.url}/api", **NO_TELEMETRY}
    ours |= {SERVER_PASSWORD: password, "PREFECT_API_AUTH_STRING": password}
    # By default any web page that the user visits could call the server.
    ours["PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS"] = f"{server.url},http://localhost:{port}"
    ours |= {"PREFECT_SERVER_UI_STATIC_DIRECTORY": str(home / "ui"), "PREFECT_SERVER_UI_API_URL": "/api"}
    ours["PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT"] = "false"
    with (home / "server.log").open("wb") as log:
        child = subprocess.Popen(
            [sys.executable, "-P", SCRIPT, "prefect", "server", "start", "--host", host, "--port", str(port)],
            env=IN_BATCHES | inherited | ours,
            cwd=home,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            umask=0o077,
            **detached(),
        )
    server = server.model_copy(update={"pid": child.pid, "started": psutil.Process(child.pid).create_time()})
    write_json(state_file(), server.model_dump())
    if not _wait_until_up(server, START_SECONDS):
        _terminate(server)
        raise InputError(f"The local Prefect server did not start. See {home / 'server.log'}, or set PREFECT_API_URL.")
    return server


def _wait_until_up(server: Server, seconds: float) -> bool:
    """Whether the server answers within `seconds`. False as soon as its process ends."""
    return poll(lambda: not server.process() or server.answers(), 0.2, seconds) and server.process() is not None


def _terminate(server: Server) -> None:
    """Ask the server to end, and then kill what is left of it and of its children."""
    if process := server.process():
        family = [process, *process.children(recursive=True)]
        with suppress(psutil.Error):
            process.terminate()
        poll(lambda: not server.process(), 0.1, timeout=15)
        for member in family:
            with suppress(psutil.Error):
                member.kill()
