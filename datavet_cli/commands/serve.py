"""`datavet serve`, `datavet stop` and `datavet cache`."""

from typing import Annotated

from typer import Option

from datavet_cli.console.terminal import inert, results, say
from datavet_cli.options import Verbose

IN_PREFECT = (
    "Prefect's database keeps each run's parameters, log and artifacts, which may quote cells. Delete a run and its "
    "artifacts in the Prefect UI. To remove all, with schedules and waiting runs, run `datavet stop` and delete "
    "{folder}. If the server keeps its state in PostgreSQL, drop that database instead."
)


def serve(
    port: Annotated[int | None, Option(metavar="N", min=1, max=65_535, help="The local server's port.")] = None,
    host: Annotated[
        str | None, Option(metavar="ADDRESS", help="Where the local server listens. By default, on loopback.")
    ] = None,
    limit: Annotated[int, Option(metavar="N", min=1, help="Runs at a time.")] = 4,
    verbose: Verbose = False,
) -> None:
    """Start or join the Prefect server, and serve the six flows to its UI."""
    from datavet_cli.launching import prefect_ready

    with prefect_ready(host=host, port=port) as is_local:
        from datavet_cli.server.deployments import serve_deployments

        serve_deployments(limit, is_local)


def stop(verbose: Verbose = False) -> None:
    """Stop the local Prefect server. Its runs and the cache are kept."""
    from datavet_cli.server.local import stop_server

    say("Stopped the local Prefect server." if stop_server() else "The local Prefect server is not running.")


def cache(clear: Annotated[bool, Option("--clear", help="Empty it.")] = False, verbose: Verbose = False) -> None:
    """Show the cache's place and size, or empty it."""
    from datavet.settings import cache_folder, private_folder, settings
    from datavet.storage import cache
    from datavet.storage.journal import journal_files
    from datavet.storage.local_server import recorded_server
    from datavet.text.formatting import counted
    from datavet_cli.launching import prefect_ready

    if clear:
        if journal_files() and recorded_server():
            with prefect_ready():
                from tasks.liveness import discard_unneeded_journals

                discard_unneeded_journals()
        results.print(f"Freed {cache.clear() / 1e6:,.1f} MB. Run folders, ledgers and waiting runs are kept.")
        results.print(inert(IN_PREFECT.format(folder=private_folder("prefect"))))
        return
    for part, meaning in cache.PARTS.items():
        files, size = cache.size_of(part)
        results.print(inert(f"{size / 1e6:>9,.1f} MB  {cache_folder(part)}: {meaning}, {counted(files, 'file')}"))
    results.print(f"The limit is {settings().max_cache_mb:,} MB (DATAVET_MAX_CACHE_MB).")
