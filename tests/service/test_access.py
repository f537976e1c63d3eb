"""Nobody else gets into the local Prefect server, and its owner needs no set-up."""

import os
import subprocess
import sys
from importlib.metadata import version

import httpx
import psutil
import pytest

from datavet.errors import InputError
from datavet.storage.files import write_json
from datavet.storage.local_server import HOST, password_file, recorded_server, state_file, stored_password
from datavet_cli.server import local
from datavet_cli.server.ports import free_port
from tests.support.commands import datavet, until
from tests.support.service import api, serving


def status(password=None, **headers):
    auth = tuple(password.split(":")) if password else None
    url = f"{recorded_server().url}/api/flow_runs/filter"
    return httpx.post(url, auth=auth, headers=headers, trust_env=False, timeout=60).status_code


@pytest.fixture
def own_home(monkeypatch, tmp_path):
    monkeypatch.setenv("DATAVET_HOME", str(tmp_path / "home"))
    yield
    local.stop_server()


def test_the_server_wants_its_password_which_a_command_finds_also_when_it_is_given_the_address(monkeypatch):
    api("GET", "health")
    assert [status(), status(host="elsewhere.invalid"), status("datavet:wrong")] == [401] * 3
    assert (status(stored_password()), password_file().stat().st_mode & 0o077) == (200, 0)
    monkeypatch.setenv("PREFECT_API_URL", f"http://localhost:{recorded_server().port}/api")
    with serving() as command:
        command.says(f"Sign in with the password in {password_file()}")
    assert stored_password() not in command.text


def test_an_earlier_releases_open_server_gets_a_password_once_no_run_uses_it(own_home, monkeypatch, tmp_path):
    port, said = free_port(HOST, 0), []
    earlier = subprocess.Popen(
        [sys.executable, "-m", "prefect", "server", "start", "--host", HOST, "--port", str(port), "--no-ui"],
        env=os.environ | local.NO_TELEMETRY | {"PREFECT_HOME": str(state_file().parent)},
    )
    started = psutil.Process(earlier.pid).create_time()
    write_json(state_file(), {"pid": earlier.pid, "started": started, "port": port, "prefect": version("prefect")})
    until(recorded_server().answers, 180)
    with monkeypatch.context() as patch:
        patch.setattr(local, "runs_in_progress", lambda: True)
        assert (local.ensure_server(said.append).pid, said, status()) == (earlier.pid, [local.STILL_OPEN], 200)
    assert datavet("pending").returncode == 0
    assert (earlier.poll() is not None, recorded_server().port, status()) == (True, port, 401)

    generated = stored_password()
    with monkeypatch.context() as patch:
        patch.setenv(local.SERVER_PASSWORD, "me:chosen")
        with monkeypatch.context() as busy:
            busy.setattr(local, "runs_in_progress", lambda: True)
            with pytest.raises(InputError, match="runs are using it"):
                local.ensure_server(print)
        assert status(stored_password()) == 200
        chosen = local.ensure_server(print)
    assert (local.ensure_server(print), status("me:chosen"), status(generated)) == (chosen, 200, 401)
