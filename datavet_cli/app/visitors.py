"""Each visitor's folder, which is found only through a secret in their page's address."""

import hashlib
import re
import secrets
import shutil
from pathlib import Path

from datavet.settings import private_folder
from datavet_cli.app.runs import PageRun


def visitor_name(given: str | None) -> str:
    """Return the secret from the page's address if it is well formed, or else a new one."""
    return given if given and re.fullmatch("[0-9a-f]{32}", given) else secrets.token_hex(16)


def visitor_folder(name: str) -> Path:
    """Return the visitor's folder. It is named by a hash of the secret, since paths show in the Prefect UI."""
    return private_folder("visitors") / hashlib.sha256(name.encode()).hexdigest()[:24]


def delete_visitor_files(visitor: Path) -> None:
    for folder in visitor.glob("*/run-*"):
        PageRun(folder).stop()
    shutil.rmtree(visitor, ignore_errors=True)
