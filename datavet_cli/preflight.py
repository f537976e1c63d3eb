"""Checks that a command makes before it starts a server."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from datavet.agents.llm.costs import Meter, meter_for
from datavet.storage.run_folders import ARTIFACTS, check_folder
from datavet.tables.databases.address import PASSWORDS, Address, Location, locate
from datavet_cli.server.local import has_run_before

T = TypeVar("T")


def checked_team(load: Callable[[Meter], T], max_cost: float | None) -> T | None:
    """Return the team that `load` gives, so that mistakes in its set-up show before a server starts.

    Returns None if a key is missing that a server's Secret block may hold.
    """
    from datavet.agents.llm.models import MissingKey

    try:
        return load(meter_for(max_cost))
    except MissingKey:
        if os.environ.get("PREFECT_API_URL") or has_run_before():
            return None
        raise


def located(file: str) -> Location:
    """Return the file or the address. A password is kept in memory, so that no parameter holds it."""
    location = locate(file)
    if isinstance(location, Address) and location.password:
        PASSWORDS[location.url] = location.password
    return location


def check_out(out: Path | None) -> None:
    check_folder(out or ARTIFACTS / ".new")
