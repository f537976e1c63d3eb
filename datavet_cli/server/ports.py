"""Find a port to listen on."""

import os
import socket

from datavet.errors import InputError


def free_port(host: str, wanted: int) -> int:
    """Return `wanted` if it is free, or else any free port."""
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, os.name == "posix")
        try:
            probe.bind((host, wanted))
        except OSError:
            try:
                probe.bind((host, 0))
            except OSError:
                raise InputError(f"{host} is no IPv4 address of this machine. Check --host.") from None
        return int(probe.getsockname()[1])


def check_port(host: str, port: int) -> None:
    if free_port(host, port) != port:
        raise InputError(f"The port {port} is taken. Choose another --port.")
