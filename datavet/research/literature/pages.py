"""Fetch a public web page, and never anything on a private network."""

import ipaddress
import re
import socket
import time
from collections.abc import Callable

import httpx
from bs4 import ParserRejectedMarkup

from datavet.errors import Refusal
from datavet.research.literature.services import user_agent
from datavet.research.literature.works import plain_text

MOST_REDIRECTS = 5
MOST_BYTES = 2_000_000
SECONDS = 30
NAT64 = ipaddress.ip_network("64:ff9b::/96")


def addresses_of(host: str) -> list[str]:
    return [str(address_info[4][0]) for address_info in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]


def _is_public(text: str) -> bool:
    """Whether an IP address is public. An IPv6 address that wraps an IPv4 one is judged by that."""
    address = ipaddress.ip_address(text)
    if isinstance(address, ipaddress.IPv6Address):
        embedded = ipaddress.IPv4Address(int(address) & 0xFFFFFFFF) if address in NAT64 else None
        address = address.ipv4_mapped or address.sixtofour or embedded or address
    return address.is_global and not address.is_multicast


def fetch(
    url: str, transport: httpx.BaseTransport | None = None, resolve: Callable[[str], list[str]] = addresses_of
) -> str:
    """Return the text of a page. Raises `Refusal` if it, or a redirect on the way, is not at a public address.

    Each request goes to the IP address that was checked, which prevents DNS rebinding.
    """
    try:
        target = httpx.URL(url)
        with httpx.Client(transport=transport, timeout=SECONDS, trust_env=False) as client:
            for _ in range(MOST_REDIRECTS + 1):
                addresses = resolve(target.host) if target.scheme in ("http", "https") and target.host else []
                if not addresses or not all(map(_is_public, addresses)):
                    raise Refusal("That page is not at a public web address, and was not fetched.")
                headers = {"Host": target.netloc.decode(), "User-Agent": user_agent(), "Accept-Encoding": "identity"}
                pinned, name = target.copy_with(host=addresses[0]), {"sni_hostname": target.host}
                with client.stream("GET", pinned, headers=headers, extensions=name) as response:
                    if not response.has_redirect_location:
                        return _text_of(response)
                    target = target.join(response.headers["location"])
    except (httpx.HTTPError, httpx.InvalidURL, OSError, UnicodeError):
        raise Refusal("That page cannot be reached.") from None
    raise Refusal("That page redirects too often.")


def _text_of(response: httpx.Response) -> str:
    if not response.is_success or not re.search("text|xml", response.headers.get("content-type", "text")):
        raise Refusal(f"That page answered {response.status_code}, with no text.")
    body, deadline = b"", time.monotonic() + SECONDS
    for part in response.iter_bytes():
        if len(body := body + part) > MOST_BYTES or time.monotonic() > deadline:
            break
    try:
        return plain_text(body[:MOST_BYTES].decode(response.encoding or "utf-8", errors="replace"))
    except ParserRejectedMarkup:
        raise Refusal("That page's HTML cannot be read.") from None
