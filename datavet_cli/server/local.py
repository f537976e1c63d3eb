"""The one local Prefect server that commands share."""

import http.client
import os
import subprocess
import sys
from collections.abc import Callable
from contextlib import closing, suppress
from importlib.metadata import version
from pathlib import Path

import psutil
from filelock import FileLock

from datavet.agents.llm.secrets import variable
from datavet.errors import InputError
from datavet.records import Record
from datavet.settings import private_folder, settings
from datavet.storage.files import read_json, write_json
from datavet.storage.run_owners import runs_in_progress
from datavet.system.network import is_loopback
from datavet.system.polling import poll
from datavet.system.processes import detached, live_process
from datavet_cli.server.ports import HOST, check_port, free_port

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
PASSED_ON = ("PREFECT_SERVER_", "PREFECT_API_DATABASE_", "PREFECT_API_AUTH_STRING")


class Server(Record):
    pid: int
    started: float
    port: int
    prefect: str
    host: str = HOST

    @property
    def address(self) -> str:
        """The address at which this machine reaches the server."""
        return HOST if self.host in ("0.0.0.0", "localhost") else self.host

    @property
    def url(self) -> str:
        return f"http://{self.address}:{self.port}"

    def process(self) -> psutil.Process | None:
        return live_process(self.pid, started=self.started, arguments=("prefect", str(self.port)))

    def answers(self) -> bool:
        with (
            suppress(OSError, http.client.HTTPException),
            closing(http.client.HTTPConnection(self.address, self.port, 10)) as link,
        ):
            link.request("GET", "/api/health")
            return link.getresponse().status == 200
        return False


def _setup_has_changed() -> bool:
    """Whether a password or a database was newly set, so that the server must restart.

    Raises `InputError` if the server is down and last ran with one that is now unset. It must not start without it.
    """
    path, database = private_folder("prefect") / "setup.json", next(filter(None, map(variable, DATABASE)), None)
    now, before = (
        {SERVER_PASSWORD: bool(variable(SERVER_PASSWORD)), DATABASE[0]: bool(database)},
        read_json(path) if path.exists() else {},
    )
    if (lacking := [name for name in before if before[name] and not now.get(name)]) and not recorded_server():
        raise InputError(f"The local server last ran with {lacking[0]}. Set it again, or delete {path} to go without.")
    if is_new := any(now[name] and not before.get(name) for name in now):
        if runs_in_progress():
            raise InputError(IN_USE)
        write_json(path, {name: now[name] or before.get(name, False) for name in now})
    return is_new


def _state_file() -> Path:
    return private_folder("prefect") / "server.json"


def _lock() -> FileLock:
    return FileLock(private_folder("prefect") / "server.lock")


def _last_server() -> Server | None:
    """Return the server that was started last, even if it has died. None after `datavet stop`."""
    with suppress(ValueError):
        return Server.model_validate(read_json(_state_file()))
    return None


def recorded_server() -> Server | None:
    """Return the local server if its process is alive."""
    server = _last_server()
    return server if server and server.process() else None


def has_run_before() -> bool:
    """Whether a local server was ever started for this `DATAVET_HOME`."""
    return (settings().home.expanduser() / "prefect/server.log").exists()


def ensure_server(announce: Callable[[str], None], host: str | None = None, port: int | None = None) -> Server:
    """Return a local server that answers. It is started, or restarted if its address, version or set-up changed."""
    if host and not is_loopback(host) and not variable(SERVER_PASSWORD):
        raise InputError(
            f"Whoever reaches {host} could run anything as you. Set {SERVER_PASSWORD} to user:password first."
        )
    with _lock():
        last, server = _last_server(), recorded_server()
        in_place = not _setup_has_changed() and server and host in (None, server.host) and port in (None, server.port)
        if server and in_place and server.prefect == version("prefect"):
            if _wait_until_up(server, 60):
                return server
        elif server and runs_in_progress():
            raise InputError(IN_USE)
        host = host or (last.host if last and variable(SERVER_PASSWORD) else HOST)
        if port and not (server and port == server.port):
            check_port(host, port)
        if server:
            _terminate(server)
        announce("Starting a local Prefect server, which later commands reuse…")
        # Servers of other data folders may be starting at this moment, so they leave the usual port alone.
        usual = USUAL_PORT if "home" not in settings().model_fields_set else 0
        server = _start(host, free_port(host, port or (last.port if last else usual)))
        announce(f"Its UI is at {server.url}. End it with `datavet stop`.")
        return server


def revive_server(announce: Callable[[str], None]) -> bool:
    """Return False if the server was stopped on purpose. If it has died, it is restarted at its old address."""
    with _lock():
        if not (last := _last_server()):
            return False
    if not last.process():
        ensure_server(announce, last.host, last.port)
    return True


def stop_server() -> bool:
    """Return whether a server was running, after stopping it."""
    with _lock():
        if server := recorded_server():
            _terminate(server)
        _state_file().unlink(missing_ok=True)
        return server is not None


def _start(host: str, port: int) -> Server:
    home, server = private_folder("prefect"), Server(pid=0, started=0, port=port, prefect=version("prefect"), host=host)
    inherited = {
        name: value
        for name, value in os.environ.items()
        if name.startswith(PASSED_ON)
        or not (name.startswith(("PREFECT_", "PYTHONPATH")) or name.endswith(("_KEY", "_TOKEN")))
    }
    inherited |= {name: value for name in (SERVER_PASSWORD, *DATABASE) if (value := variable(name))}
    ours = {"PREFECT_HOME": str(home), "PREFECT_API_URL": f"{server.url}/api", **NO_TELEMETRY}
    # By default any web page that the user visits could call the server.
    ours["PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS"] = f"{server.url},http://localhost:{port}"
    ours |= {"PREFECT_SERVER_UI_STATIC_DIRECTORY": str(home / "ui"), "PREFECT_SERVER_UI_API_URL": "/api"}
    ours["PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT"] = "false"
    with (home / "server.log").open("wb") as log:
        child = subprocess.Popen(
            [sys.executable, "-P", "-m", "prefect", "server", "start", "--host", host, "--port", str(port)],
            env=inherited | ours,
            cwd=home,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            umask=0o077,
            **detached(),
        )
    server = server.model_copy(update={"pid": child.pid, "started": psutil.Process(child.pid).create_time()})
    write_json(_state_file(), server.model_dump())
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
        for each in family:
            with suppress(psutil.Error):
                each.kill()
