"""`datavet app`."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from typer import Option

from datavet.errors import InputError
from datavet_cli.console.terminal import results
from datavet_cli.options import Verbose

STREAMLIT = {
    "server.address": "127.0.0.1",
    "server.headless": "true",
    "server.fileWatcherType": "none",
    "server.maxUploadSize": "1000",
    # A full collection after each redraw takes longer than the redraw.
    "runner.postScriptGC": "false",
    "browser.gatherUsageStats": "false",
    "logger.hideWelcomeMessage": "true",
    "client.toolbarMode": "minimal",
    "client.showErrorDetails": "type",
    "theme.light.primaryColor": "#2f6fb3",
    "theme.dark.primaryColor": "#4a8ad0",
}


def app(
    port: Annotated[int, Option(metavar="N", min=1, max=65_535, help="The page's port.")] = 8501,
    verbose: Verbose = False,
) -> None:
    """Serve a page on this machine, for readiness, later files, research and questions."""
    from datavet.storage.local_server import HOST
    from datavet_cli.launching import prefect_ready
    from datavet_cli.server.ports import check_port

    if not find_spec("streamlit"):
        raise InputError("The page needs datavet's `app` extra. In a checkout: uv run --extra app datavet app")
    from datavet_cli.app.access import page_token

    check_port(HOST, port)
    with prefect_ready():
        results.print(f"The page is at http://{HOST}:{port}/?token={page_token()}\nCtrl-C ends it. Its runs go on.")
        results.file.flush()
    options = [f"--{name}={value}" for name, value in {**STREAMLIT, "server.port": port}.items()]
    os.execv(
        sys.executable,
        [sys.executable, "-P", "-m", "streamlit", "run", str(Path(__file__).with_name("guarded.py")), *options],
    )
