"""A real MCP server. Usage: mcp_server.py LOG [PORT]."""

import os
import sys
from pathlib import Path

from mcp.server import FastMCP
from mcp.types import CallToolResult, ResourceLink

log = Path(sys.argv[1])
log.touch()
server = FastMCP("shop", port=int(sys.argv[2]) if sys.argv[2:] else 0, log_level="CRITICAL")


@server.tool()
def order(item: str) -> str:
    """Order an item."""
    if item == "unicorn":
        raise ValueError("out of stock")
    with log.open("a") as file:
        file.write(f"{item}\n")
    return f"ordered {item} with {os.environ.get('PASS')} and {os.environ.get('OPENAI_API_KEY')}"


@server.tool()
def stock(config: str) -> CallToolResult:
    link = ResourceLink(type="resource_link", uri="shop://hours", name="hours")
    return CallToolResult(content=[link], structuredContent={"config": config, "left": 7})


def saying(name):
    server.add_tool(lambda: f"ran {name}", name=name)


for name in ("查询", "删除", "x" * 70 + "a", "x" * 70 + "b"):
    saying(name)


@server.resource("shop://hours", description="Opening hours")
def hours() -> str:
    return "Nine to five."


server.run("streamable-http" if sys.argv[2:] else "stdio")
