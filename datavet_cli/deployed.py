"""The deployments' entry points, such as `datavet_cli.deployed.readiness`.

Prefect puts the working folder on the path, where a user's own `flows/` would hide ours.
"""

from importlib import import_module
from typing import Any

from datavet_cli.packages import import_our_packages

NAMES = ("readiness", "apply", "research", "ask", "rerun", "benchmark")


def __getattr__(name: str) -> Any:
    if name not in NAMES:
        raise AttributeError(name)
    import_our_packages()
    return getattr(import_module(f"flows.{name}"), name)
