"""The tools and resources of running MCP servers."""

import hashlib
import json
import logging
import re
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from http import HTTPStatus
from typing import Any, TypeVar

import anyio
from anyio.from_thread import BlockingPortal, start_blocking_portal
from langchain_mcp_adapters.resources import get_mcp_resource
from langchain_mcp_adapters.sessions import create_session
from langsmith import tracing_context
from mcp import ClientSession, McpError, types
from mcp.types import PaginatedRequestParams

from datavet.agents.llm.secrets import scrubbed
from datavet.agents.tools.base import Tool, tool
from datavet.agents.tools.mcp_servers import Server
from datavet.errors import InputError, Refusal, suggestion
from datavet.text.translation import _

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
        except Exception as error:
            raise Refusal(
                self.without_secrets(
                    _("The MCP server {name} {failure}.", name=self.name, failure=_describe_failure(error))
                )
            ) from None

    def without_secrets(self, text: str) -> str:
        return scrubbed(text, self.server.secrets())

    def wrap_tool(self, offered: types.Tool, name: str) -> Tool:
        """Return a tool that calls one of the server's."""

        def call(**arguments: Any) -> str:
            result = self.wait_for(lambda: self.session.call_tool(offered.name, arguments))
            text = self.without_secrets(_result_text(result))
            if result.isError:
                raise Refusal(text or "The tool failed.")
            return text or "Done."

        # A name that had to be changed may no longer say what the tool does.
        description = (
            (offered.description or "") if offered.name in name else f"{offered.name}: {offered.description or ''}"
        )
        return Tool(name, description, call, "external", given_schema={"properties": {}, **offered.inputSchema})


def _result_text(result: types.CallToolResult) -> str:
    """Return a result's content as text, with its structured content unless the text already says the same."""
    parts = list(map(_block_text, result.content))
    if (structured := result.structuredContent) is not None:
        # The SDK wraps a plain value as {"result": value}, and sends each item of a list as a block.
        value = structured["result"] if list(structured) == ["result"] else structured
        if not parts or (list(map(_decoded, parts)) not in ([structured], [value], value) and parts != [value]):
            parts.append(json.dumps(structured, ensure_ascii=False))
    return "\n".join(parts)


def _decoded(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text


def _block_text(block: types.ContentBlock) -> str:
    if isinstance(block, types.TextContent):
        return block.text
    if isinstance(block, types.ResourceLink):
        return f"[resource {block.uri}: {block.description or block.name}]"
    if isinstance(block, types.EmbeddedResource):
        return f"[resource {block.resource.uri}]\n{getattr(block.resource, 'text', '[binary content is not shown]')}"
    return f"[{block.type} content is not shown]"


def tool_names(pairs: Sequence[tuple[str, str]]) -> list[str]:
    """Return a distinct name, `mcp_<server>_<tool>`, for each pair of a server and its tool.

    Providers take 64 plain characters. Names that this makes alike each end in a hash of the real one.
    """
    plain = [re.sub(r"[^A-Za-z0-9_-]", "_", f"mcp_{server}_{tool}")[:MAX_TOOL_NAME_CHARS] for server, tool in pairs]
    hashes = (hashlib.sha256(json.dumps(pair).encode()).hexdigest()[:8] for pair in pairs)
    return [
        name if plain.count(name) == 1 else f"{name[: MAX_TOOL_NAME_CHARS - 9]}_{digest}"
        for name, digest in zip(plain, hashes, strict=True)
    ]


def _describe_failure(error: BaseException) -> str:
    """Return the end of a sentence that starts with the server's name."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, TimeoutError) or (
        isinstance(error, McpError) and error.error.code == HTTPStatus.REQUEST_TIMEOUT
    ):
        return _("did not answer within its timeout_seconds")
    return _("failed ({detail})", detail=" ".join(str(error).split())[:300] or type(error).__name__)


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
            lines += [
                f"{remote.name} {resource.uri}: {resource.description or resource.name}" for resource in page.resources
            ]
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
    parts = [blob.data if isinstance(blob.data, str) else "[binary content is not shown]" for blob in blobs]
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
        offered: list[tuple[ServerSession, types.Tool]] = []
        with_resources = {}
        for name, server in servers.items():
            try:
                remote = ServerSession(name, server, portal, stack.enter_context(_session(portal, server)))
                offers = remote.wait_for(remote.session.initialize).capabilities
                offered += [(remote, remote_tool) for remote_tool in _remote_tools(remote)] if offers.tools else []
            except Exception as error:
                cause = (
                    str(error)
                    if isinstance(error, InputError)
                    else f"The MCP server {name} {_describe_failure(error)}."
                )
                cause = scrubbed(cause, server.variables().values())
                raise InputError(
                    _("{cause} Check it in config/mcp.yaml, or set enabled: false.", cause=cause)
                ) from None
            if offers.resources:
                with_resources[name] = remote
        names = tool_names([(remote.name, remote_tool.name) for remote, remote_tool in offered])
        tools = [
            remote.wrap_tool(remote_tool, name) for (remote, remote_tool), name in zip(offered, names, strict=True)
        ]
        readers = [list_mcp_resources, read_mcp_resource] if with_resources else []
        yield [*tools, *(reader.bound_to(with_resources) for reader in readers)]


def _remote_tools(remote: ServerSession) -> list[types.Tool]:
    async def listed() -> list[types.Tool]:
        page = await remote.session.list_tools()
        tools = page.tools
        while page.nextCursor:
            page = await remote.session.list_tools(params=PaginatedRequestParams(cursor=page.nextCursor))
            tools += page.tools
        return tools

    return remote.wait_for(listed)
