"""Talking to the local Prefect server as its UI does."""

import logging
import os
import socket
import socketserver
import ssl
import threading
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest.mock import patch

import httpx

from datavet.storage.local_server import recorded_server, stored_password
from datavet_cli import deployed
from datavet_cli.launching import prefect_ready
from datavet_cli.server.local import ensure_server
from tests.support.commands import Running, until

ON_LOOPBACK = {"trust_env": False, "verify": ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)}
"""httpx's arguments for a plain request. Loading the trusted certificates for each would take longer than it does."""


def signed_in():
    """Return httpx's arguments for a request to the local server."""
    return {"auth": tuple(stored_password().split(":", 1)), "timeout": 60, **ON_LOOPBACK}


def client_variables():
    """Return what a script of one's own sets to reach the local server."""
    return {"PREFECT_API_URL": f"{recorded_server().url}/api", "PREFECT_API_AUTH_STRING": stored_password()}


def api(method, route, items=None, /, **body):
    url = f"{(recorded_server() or ensure_server(print)).url}/api/{route}"

    def answered():
        """A server whose database is busy answers 503, and expects another try."""
        response = httpx.request(method, url, json=(items or body) if method != "GET" else None, **signed_in())
        return response.status_code != 503 and response

    return until(answered).raise_for_status()


def deployment(name, flow=None):
    return api("GET", f"deployments/name/{flow or name}/{name}").json()


def start(name, flow=None, called=None, **parameters):
    route = f"deployments/{deployment(name, flow)['id']}/create_flow_run"
    return api("POST", route, parameters=parameters, **({"name": called} if called else {})).json()["id"]


def state_of(run_id):
    return api("GET", f"flow_runs/{run_id}").json()["state"]


def reaches(run_id, name, seconds=120):
    def settled():
        state = state_of(run_id)
        return state if state["name"] in (name, "Completed", "Failed", "Crashed", "Cancelled") else None

    state = until(settled, seconds)
    assert state["name"] == name, state["message"]
    return state


def artifacts_of(run_id):
    return api("POST", "artifacts/filter", flow_runs={"id": {"any_": [run_id]}}).json()


@contextmanager
def serving(*options, **more):
    with Running("serve", *options, **more) as command:
        command.says("Serving")
        yield command


@contextmanager
def tunnel():
    """Yield another loopback address of the local server's API, and the bytes that clients send through it."""
    target, sent = recorded_server(), []

    def relay(source, sink, kept):
        with suppress(OSError):
            while data := source.recv(65536):
                kept += data
                sink.sendall(data)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            sent.append(kept := bytearray())
            with suppress(OSError), socket.create_connection((target.address, target.port)) as onward:
                threading.Thread(target=relay, args=[onward, self.request, bytearray()], daemon=True).start()
                relay(self.request, onward, kept)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}/api", sent
        finally:
            server.shutdown()


def screenshot(page, name, top=None):
    """For the manual, when TEST_SCREENSHOTS names a folder. The picture starts at the element `top`."""
    if folder := os.environ.get("TEST_SCREENSHOTS"):
        if top:
            top.evaluate("top => { top.style.scrollMarginTop = '70px'; top.scrollIntoView() }")
        page.wait_for_timeout(800)
        page.screenshot(path=Path(folder, f"{name}.png"))


def in_this_process(flow, **parameters):
    """Return a flow's result. What a command would set for its whole process is put back afterwards."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    progress = logging.getLogger("datavet.progress")
    with (
        patch.dict(os.environ),
        patch.multiple(progress, handlers=[], propagate=True, disabled=False),
        patch.object(logging, "raiseExceptions", True),
        prefect_ready(),
    ):
        try:
            return getattr(deployed, flow)(**parameters)
        finally:
            progress.setLevel(logging.NOTSET)
            # As at a command's exit. Left open, these would wait for ever once a later test moves the server.
            APILogWorker.drain_all()
            EventsWorker.drain_all()
