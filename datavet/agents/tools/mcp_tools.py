"""The tools and resources of running MCP servers."""

import logging
import re
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, TypeVar

import anyio
from anyio.from_thread import BlockingPortal, start_blocking_portal
from langchain_core.tools import BaseTool, ToolException
from langchain_mcp_adapters.resources import get_mcp_resource
from langchain_mcp_adapters.sessions import create_session
from langchain_mcp_adapters.tools import load_mcp_tools
from langsmith import tracing_context
from mcp import ClientSession
from mcp.types import PaginatedRequestParams

from datavet.agents.llm.secrets import scrubbed
from datavet.agents.tools.base import Tool, tool
from datavet.agents.tools.mcp_servers import Server
from datavet.errors import InputError, Refusal, suggestion

T = TypeVar("T")
LONGEST_TOOL_NAME = 64
MOST_RESOURCES = 500


@dataclass(frozen=True)
class Link:
    name: str
    server: Server
    portal: BlockingPortal
    session: ClientSession

    def wait_for(self, work: Callable[[], Awaitable[T]]) -> T:
        async def bounded() -> T:
            with anyio.fail_after(self.server.timeout_seconds), tracing_context(enabled=False):
                return await work()

        try:
            return self.portal.call(bounded)
        except ToolException as error:
            raise Refusal(self.without_secrets(str(error))) from None
        except Exception as error:
            raise Refusal(self.without_secrets(f"The MCP server {self.name} {_trouble(error)}.")) from None

    def without_secrets(self, text: str) -> str:
        secret = (value for name, value in self.server.variables().items() if not name.endswith(("DIR}", "PATH}")))
        return scrubbed(text, secret)

    def tool(self, remote: BaseTool) -> Tool:
        def call(**arguments: Any) -> str:
            blocks = self.wait_for(lambda: remote.ainvoke(arguments))
            parts = [each.get("text", f"[{each.get('type')} content is not shown]") for each in blocks]
            return self.without_secrets("\n".join(parts)) or "Done."

        name = re.sub(r"[^A-Za-z0-9_-]", "_", f"mcp_{self.name}_{remote.name}")[:LONGEST_TOOL_NAME]
        schema = remote.args_schema if isinstance(remote.args_schema, dict) else {}
        return Tool(name, remote.description, call, "external", given_schema={"properties": {}, **schema})


def _trouble(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, TimeoutError) or "Timed out" in str(error):
        return "did not answer within its timeout_seconds"
    return f"failed ({' '.join(str(error).split())[:300] or type(error).__name__})"


@tool("external")
def list_mcp_resources(context: dict[str, Link]) -> str:
    """The documents that the MCP servers offer."""
    return "\n".join(line for link in context.values() for line in _resources(link)) or "None."


def _resources(link: Link) -> list[str]:
    async def listed() -> list[str]:
        lines: list[str] = []
        cursor = None
        while len(lines) < MOST_RESOURCES:
            page = await link.session.list_resources(params=PaginatedRequestParams(cursor=cursor))
            lines += [f"{link.name} {each.uri}: {each.description or each.name}" for each in page.resources]
            if not (cursor := page.nextCursor):
                break
        return lines

    return link.wait_for(listed)


@tool("external")
def read_mcp_resource(context: dict[str, Link], uri: str, server: str | None = None) -> str:
    """Read a document of an MCP server."""
    if not (link := context.get(server or (next(iter(context)) if len(context) == 1 else ""))):
        raise Refusal(f"Name the server that has it. {suggestion(server or '', context)}")
    blobs = link.wait_for(lambda: get_mcp_resource(link.session, uri))
    parts = [each.data if isinstance(each.data, str) else "[binary content is not shown]" for each in blobs]
    return link.without_secrets("\n".join(parts))


@contextmanager
def _session(portal: BlockingPortal, server: Server) -> Iterator[ClientSession]:
    timeout = timedelta(seconds=server.timeout_seconds)
    connection: Any = {**server.connection(), "session_kwargs": {"read_timeout_seconds": timeout}}
    opened = portal.wrap_async_context_manager(create_session(connection))
    session = opened.__enter__()
    try:
        yield session
    finally:
        # The client's task groups would wrap an error of ours, and hide it behind their own.
        with suppress(Exception):
            opened.__exit__(None, None, None)


@contextmanager
def connected(servers: Mapping[str, Server]) -> Iterator[list[Tool]]:
    """Starts or joins each server, and ends those that it started."""
    # The client logs failures with their addresses, which may hold a secret.
    logging.getLogger("mcp.client").setLevel(logging.CRITICAL)
    with start_blocking_portal() as portal, ExitStack() as stack:
        tools: list[Tool] = []
        with_resources = {}
        for name, server in servers.items():
            try:
                link = Link(name, server, portal, stack.enter_context(_session(portal, server)))
                offers = link.wait_for(link.session.initialize).capabilities
                tools += map(link.tool, _remote_tools(link) if offers.tools else [])
            except Exception as error:
                cause = str(error) if isinstance(error, InputError) else f"The MCP server {name} {_trouble(error)}."
                cause = scrubbed(cause, server.variables().values())
                raise InputError(f"{cause} Check it in config/mcp.yaml, or set enabled: false.") from None
            if offers.resources:
                with_resources[name] = link
        readers = [list_mcp_resources, read_mcp_resource] if with_resources else []
        yield [*tools, *(each.bound_to(with_resources) for each in readers)]


def _remote_tools(link: Link) -> list[BaseTool]:
    return link.wait_for(lambda: load_mcp_tools(link.session, handle_tool_errors=False))
