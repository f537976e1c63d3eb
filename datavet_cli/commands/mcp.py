"""`datavet mcp`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from datavet_cli.options import Verbose


def mcp(
    folders: Annotated[list[Path], Argument(metavar="FOLDER...", help="The only folders that it reads and writes.")],
    unmask: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Show this column's personal data, or 'all'. Repeatable.")
    ] = None,
    verbose: Verbose = False,
) -> None:
    """Serve vet, choose, check and query to another agent, by MCP over stdio. It calls no model."""
    from datavet_cli.mcp_server.folders import Folders
    from datavet_cli.mcp_server.stdio import protocol_stream, serve

    allowed, protocol = Folders(folders), protocol_stream()
    serve(allowed, unmask or [], protocol)
