"""The record of the Prefect server that datavet started, and its password."""

import hashlib
import http.client
import socket
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import urlsplit

import psutil

from datavet.records import Record
from datavet.settings import private_folder
from datavet.storage.files import read_json
from datavet.storage.secret_files import read_secret
from datavet.system.processes import live_process

HOST = "127.0.0.1"


class Server(Record):
    pid: int
    started: float
    port: int
    prefect: str
    host: str = HOST
    password_hash: str = ""
    """Of the password with which it was started. Empty if datavet gave it none."""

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

    def is_at(self, url: str) -> bool:
        """Whether a client of `url` reaches this server, and not another on loopback, such as a tunnel's."""
        with suppress(OSError, ValueError):
            parts = urlsplit(url)
            if (parts.scheme, parts.port) != ("http", self.port):
                return False
            if parts.hostname != "localhost":
                return parts.hostname == self.address
            # That name also stands for ::1, where another program may listen on the same port.
            with socket.create_connection(("localhost", self.port), 10) as link:
                return bool(link.getpeername()[0] == self.address)
        return False


def state_file() -> Path:
    return private_folder("prefect") / "server.json"


def password_file() -> Path:
    return private_folder("prefect") / "password"


def stored_password() -> str | None:
    """Return `user:password`, as Prefect's clients and its UI take it."""
    return read_secret(password_file())


def hash_of(password: str) -> str:
    return hashlib.sha256(password.encode()).hexdigest()


def last_server() -> Server | None:
    """Return the server that was started last, even if it has died. None after `datavet stop`."""
    with suppress(ValueError):
        return Server.model_validate(read_json(state_file()))
    return None


def recorded_server() -> Server | None:
    """Return the local server if its process is alive."""
    server = last_server()
    return server if server and server.process() else None


def local_server_at(url: str | None) -> Server | None:
    """Return the local server if it is alive, and `url` leads to it."""
    server = recorded_server()
    return server if url and server and server.is_at(url) else None
