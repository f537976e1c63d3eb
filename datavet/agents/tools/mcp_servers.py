"""The servers of `mcp.yaml`. Nothing here starts one."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import ConfigDict, PositiveFloat, model_validator

from datavet.agents.llm.secrets import variable
from datavet.configuration import read_yaml, validated
from datavet.errors import InputError, suggestion
from datavet.records import Record
from datavet.text.translation import _

PLACEHOLDER = re.compile(r"\$\{(\w+)(?::-([^}]*))?\}")
NAMES_A_SECRET = re.compile(r"(?i)key|token|secret|pass|pwd|auth|credential|cookie|session|bearer|\bpat\b|dsn|webhook")
HOLDS_A_SECRET = re.compile(
    r"://[^/\s]*@|[?=]|(?=[A-Za-z]*[0-9])(?=[0-9]*[A-Za-z])[A-Za-z0-9]{12}|[A-Za-z0-9]{20}|[^\w\s./:@,~\\-]"
)
"""A password or a query in an address, a run of characters that is no word, or a sign that names and paths lack."""


class Server(Record):
    """A server as `mcp.yaml` has it. `${NAME}` is filled in only on connecting, so that no secret is stored."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    enabled: bool = False
    description: str = ""
    command: str | None = None
    args: tuple[str, ...] = ()
    env: dict[str, str] = {}
    url: str | None = None
    headers: dict[str, str] = {}
    transport: Literal["stdio", "http", "streamable_http", "sse"] | None = None
    timeout_seconds: PositiveFloat = 60

    @model_validator(mode="after")
    def _check_command_or_url(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError(_("give either command or url"))
        return self

    def variables(self) -> dict[str, str]:
        """Return the value of each placeholder that the server uses. Raises if one is not set."""
        values = {}
        for text in (self.command, self.url, *self.args, *self.env.values(), *self.headers.values()):
            for found in PLACEHOLDER.finditer(text or ""):
                if (value := variable(found[1]) or found[2]) is None:
                    raise InputError(
                        _("An enabled server of mcp.yaml needs {name}. Set it in the environment.", name=found[1])
                    )
                values[found[0]] = value
        return values

    def secrets(self) -> list[str]:
        """Return the placeholders' values that must not reach a model, the longest first.

        A value such as a region or a database's name is ordinary text in the server's results. It is a secret if it
        looks like one, or if its variable is named like one, or the header, variable or option that it fills.
        """
        options = (arg if arg.startswith("-") else "" for arg in ("", *self.args))
        slots = [*self.env.items(), *self.headers.items(), *zip(options, self.args, strict=False)]
        values, found = self.variables(), set()
        for slot, text in (*slots, ("", self.url or ""), ("", self.command or "")):
            for placeholder in PLACEHOLDER.finditer(text):
                lead = re.split(r"[/&?\s](?=\S)", text[: placeholder.start()])[-1]
                names, value = f"{slot} {lead} {placeholder[1]}".replace("_", " "), values[placeholder[0]]
                is_a_login = bool(re.match(r"[^/\s]*@", text[placeholder.end() :]))
                is_a_place = placeholder[1].endswith(("DIR", "PATH"))
                if not is_a_place and (is_a_login or NAMES_A_SECRET.search(names) or HOLDS_A_SECRET.search(value)):
                    found |= {value, *re.findall(r"://[^/:\s]*:([^/\s]+)@", value)}
        return sorted(found, key=len, reverse=True)

    def connection(self) -> dict[str, Any]:
        """Return the connection settings for the MCP client, with the placeholders filled in."""
        values = self.variables()

        def filled(text: str) -> str:
            return PLACEHOLDER.sub(lambda found: values[found[0]], text)

        if self.url:
            headers = {name: filled(value) for name, value in self.headers.items()}
            transport = "sse" if self.transport == "sse" else "streamable_http"
            return {"transport": transport, "url": filled(self.url), "headers": headers}
        return {
            "transport": "stdio",
            "command": filled(self.command or ""),
            "args": list(map(filled, self.args)),
            "env": {name: filled(value) for name, value in self.env.items()},
        }


class ServersFile(Record):
    servers: dict[str, Any] = {}
    defaults: tuple[str, ...] = ()


def servers_for(granted: Sequence[str], named_in: Path) -> dict[str, Server]:
    """Return an agent's granted servers and the default ones, whether enabled or not."""
    content, path = read_yaml("mcp.yaml")
    file = validated(ServersFile, content, path)
    for names, where in ((file.defaults, path), (granted, named_in)):
        for name in names:
            if name not in file.servers:
                raise InputError(
                    _(
                        "{where}: mcp.yaml has no server {name}. {hint}",
                        where=where,
                        name=repr(name),
                        hint=suggestion(name, file.servers),
                    )
                )
    return {name: validated(Server, file.servers[name], f"{path}, under {name}") for name in (*file.defaults, *granted)}
