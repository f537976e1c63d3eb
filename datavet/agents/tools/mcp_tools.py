"""The tools and resources of running MCP servers."""

import logging
import re
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from http import HTTPStatus
from typing import Any, TypeVar

import anyio
from anyio.from_thread import BlockingPortal, start_blocking_portal
from langchain_core.tools import BaseTool, ToolException
from langchain_mcp_adapters.resources import get_mcp_resource
from langchain_mcp_adapters.sessions import create_session
from langchain_mcp_adapters.tools import load_mcp_tools
from langsmith import tracing_context
from mcp import ClientSession, McpError
from mcp.types import PaginatedRequestParams

from datavet.agents.llm.secrets import scrubbed
from datavet.agents.tools.base import Tool, tool
from datavet.agents.tools.mcp_servers import Server
from datavet.errors import InputError, Refusal, suggestion

T = TypeVar("T")
MAX_TOOL_NAME_CHARS = 64
MAX_RESOURCES = 500


@dataclass(frozen=True)
class ServerSession:
    """A connected MCP server, for use from synchronous code."""

    name: str
    server: Server
    portal: BlockingPortal
    session: ClientSession

    def wait_for(self, work: Callable[[], Awaitable[T]]) -> T:
        """Return the result of an asynchronous request, or refuse if it fails or times out."""

        async def bounded() -> T:
            with anyio.fail_after(self.server.timeout_seconds), tracing_context(enabled=False):
                return await work()

        try:
            return self.portal.call(bounded)
        except ToolException as error:
            raise Refusal(self.without_secrets(str(error))) from None
        except Exception as error:
            raise Refusal(self.without_secrets(f"The MCP server {self.name} {_describe_failure(error)}.")) from None

    def without_secrets(self, text: str) -> str:
        secret = (value for name, value in self.server.variables().items() if not name.endswith(("DIR}", "PATH}")))
        return scrubbed(text, secret)

    def wrap_tool(self, offered: BaseTool) -> Tool:
        """Return a tool that calls one of the server's, named `mcp_<server>_<tool>`."""

        def call(**arguments: Any) -> str:
            blocks = self.wait_for(lambda: offered.ainvoke(arguments))
            parts = [each.get("text", f"[{each.get('type')} content is not shown]") for each in blocks]
            return self.without_secrets("\n".join(parts)) or "Done."

        name = re.sub(r"[^A-Za-z0-9_-]", "_", f"mcp_{self.name}_{offered.name}")[:MAX_TOOL_NAME_CHARS]
        schema = offered.args_schema if isinstance(offered.args_schema, dict) else {}
        return Tool(name, offered.description, call, "external", given_schema={"properties": {}, **schema})


def _describe_failure(error: BaseException) -> str:
    """Return the end of a sentence that starts with the server's name."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, TimeoutError) or (
        isinstance(error, McpError) and error.error.code == HTTPStatus.REQUEST_TIMEOUT
    ):
        return "did not answer within its timeout_seconds"
    return f"failed ({' '.join(str(error).split())[:300] or type(error).__name__})"


@tool("external")
def list_mcp_resources(context: dict[str, ServerSession]) -> str:
    """The documents that the MCP servers offer."""
    return "\n".join(line for remote in context.values() for line in _resource_lines(remote)) or "None."


def _resource_lines(remote: ServerSession) -> list[str]:
    async def listed() -> list[str]:
        lines: list[str] = []
        cursor = None
        while len(lines) < MAX_RESOURCES:
            page = await remote.session.list_resources(params=PaginatedRequestParams(cursor=cursor))
            lines += [f"{remote.name} {each.uri}: {each.description or each.name}" for each in page.resources]
            if not (cursor := page.nextCursor):
                break
        return lines

    return remote.wait_for(listed)


@tool("external")
def read_mcp_resource(context: dict[str, ServerSession], uri: str, server: str | None = None) -> str:
    """Read a document of an MCP server."""
    if not (remote := context.get(server or (next(iter(context)) if len(context) == 1 else ""))):
        raise Refusal(f"Name the server that has it. {suggestion(server or '', context)}")
    blobs = remote.wait_for(lambda: get_mcp_resource(remote.session, uri))
    parts = [each.data if isinstance(each.data, str) else "[binary content is not shown]" for each in blobs]
    return remote.without_secrets("\n".join(parts))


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
    """Yield the servers' tools. Each server is started or joined, and those that were started end afterwards."""
    # The client logs failures with their addresses, which may hold a secret.
    logging.getLogger("mcp.client").setLevel(logging.CRITICAL)
    with start_blocking_portal() as portal, ExitStack() as stack:
        tools: list[Tool] = []
        with_resources = {}
        for name, server in servers.items():
            try:
                remote = ServerSession(name, server, portal, stack.enter_context(_session(portal, server)))
                offers = remote.wait_for(remote.session.initialize).capabilities
                tools += map(remote.wrap_tool, _remote_tools(remote) if offers.tools else [])
            except Exception as error:
                cause = (
                    str(error)
                    if isinstance(error, InputError)
                    else f"The MCP server {name} {_describe_failure(error)}."
                )
                cause = scrubbed(cause, server.variables().values())
                raise InputError(f"{cause} Check it in config/mcp.yaml, or set enabled: false.") from None
            if offers.resources:
                with_resources[name] = remote
        readers = [list_mcp_resources, read_mcp_resource] if with_resources else []
        yield [*tools, *(each.bound_to(with_resources) for each in readers)]


def _remote_tools(remote: ServerSession) -> list[BaseTool]:
    return remote.wait_for(lambda: load_mcp_tools(remote.session, handle_tool_errors=False))
