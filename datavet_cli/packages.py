"""Import our `flows` and `tasks`, whatever else is on the path."""

import sys
from pathlib import Path

from datavet.settings import PACKAGE


def import_our_packages() -> None:
    """Import `flows` and `tasks` from our folder. They are namespace packages, which a user's own would hide."""
    path = sys.path[:]
    theirs = [
        entry
        for entry in path
        if Path(entry).resolve() != PACKAGE.parent
        and any(Path(entry, name).exists() for name in ("flows", "flows.py", "tasks", "tasks.py"))
    ]
    sys.path[:] = [entry for entry in path if entry not in theirs]
    try:
        import flows
        import tasks

        for package in (flows, tasks):
            package.__path__ = [str(PACKAGE.parent / package.__name__)]
    finally:
        sys.path[:] = path
