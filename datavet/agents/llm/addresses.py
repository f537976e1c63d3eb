"""Whose machine a model's address names."""

import ipaddress
import socket
from urllib.parse import urlsplit

Address = ipaddress.IPv4Address | ipaddress.IPv6Address
PRIVATE_SUFFIXES = (".localhost", ".local", ".localdomain", ".internal", ".lan", ".home.arpa")


def is_openai(url: str) -> bool:
    """Return whether the address is OpenAI's own, or one of its regional ones."""
    return f".{_host(url)}".endswith(".api.openai.com")


def is_this_machine(url: str) -> bool:
    """Return whether the address leads to loopback, however it is spelled. A name is looked up."""
    host = _host(url)
    if f".{host}".endswith(".localhost"):
        return True
    found = _addresses(host, look_up=not is_openai(url))
    return bool(found) and all(address.is_loopback or address.is_unspecified for address in found)


def is_private(url: str) -> bool:
    """Return whether the address is written as one on this machine or on a private network."""
    host = _host(url)
    if found := _addresses(host, look_up=False):
        return not found[0].is_global
    return "." not in host or host.endswith(PRIVATE_SUFFIXES)


def _host(url: str) -> str:
    return (urlsplit(url).hostname or "").rstrip(".")


def _addresses(host: str, look_up: bool) -> list[Address]:
    try:
        found = socket.getaddrinfo(host, None, flags=0 if look_up else socket.AI_NUMERICHOST)
    except (OSError, UnicodeError):
        return []
    addresses = [ipaddress.ip_address(entry[4][0]) for entry in found]
    return [getattr(address, "ipv4_mapped", None) or address for address in addresses]
