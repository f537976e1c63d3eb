"""Each visitor's folder, which is found only through a secret in their page's address."""

import hashlib
import re
import secrets
import shutil
import subprocess
import sys
from pathlib import Path

from datavet.settings import private_folder
from datavet.system.polling import poll
from datavet_cli.app.stored.runs import PageRun


def visitor_name(given: str | None) -> str:
    """Return the secret from the page's address if it is well formed, or else a new one."""
    return given if given and re.fullmatch("[0-9a-f]{32}", given) else secrets.token_hex(16)


def visitor_folder(name: str) -> Path:
    """Return the visitor's folder. It is named by a hash of the secret, since paths show in the Prefect UI."""
    return private_folder("visitors") / hashlib.sha256(name.encode()).hexdigest()[:24]


def tag_of(visitor: Path) -> str:
    """Return the tag of the visitor's runs in Prefect."""
    return f"page-{visitor.name[:12]}"


def delete_visitor_files(visitor: Path) -> bool:
    """Delete the visitor's uploads, runs and cache. Return whether Prefect's records of those runs are gone too."""
    runs = [PageRun(folder) for folder in visitor.glob("*/run-*")]
    for run in runs:
        run.stop()
    poll(lambda: not any(page_run.process for page_run in runs), 0.2, timeout=30)
    shutil.rmtree(visitor, ignore_errors=True)
    command = [sys.executable, "-P", "-m", "datavet_cli.app.forget", tag_of(visitor)]
    return not runs or subprocess.run(command, check=False).returncode == 0
