"""Paths as people type them, where no shell has read them first."""

import os
from pathlib import Path


def typed_path(given: str | os.PathLike[str]) -> Path:
    """Return the path, with a leading `~` as the home folder. A name such as `~$sales.xlsx` stays as it is."""
    return Path(os.path.expanduser(given))  # noqa: PTH111
