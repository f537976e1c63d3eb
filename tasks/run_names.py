"""Name a run after its parameters, unless someone has named it."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.resources import files
from pathlib import Path

from prefect.context import FlowRunContext
from prefect.runtime import flow_run

from datavet.errors import InputError
from datavet.tables.databases.address import locate

PATHS = ("file", "dataset_dir", "ask_dir")
NAME_FROM_THE_FORM = re.compile(
    "(Awesome|Ergonomic|Fantastic|Generic|Gorgeous|Handcrafted|Handmade|Incredible|Intelligent|Licensed|Practical"
    "|Refined|Rustic|Sleek|Small|Tasty|Unbranded)-[A-Z].{,5}"
)
"""What the UI's form for a custom run comes filled with: one of its adjectives, and an animal with a short name."""


def run_name(*parameters: str) -> Callable[[], str]:
    """Return a `flow_run_name` function that joins these parameters' values, with paths cut to their last part."""

    def name() -> str:
        context = FlowRunContext.get()
        run = context.flow_run if context else None
        if run and run.deployment_id and not _is_generated(run.name):
            return run.name
        given = {parameter: str(flow_run.parameters.get(parameter) or "").strip() for parameter in parameters}
        return (
            " · ".join((_last_part(text) if key in PATHS else text)[:60] for key, text in given.items() if text)
            or "run"
        )

    return name


def _last_part(path: str) -> str:
    if "://" in path:
        with suppress(InputError):
            return locate(path).name
        return "address"
    return Path(path).name


def _is_generated(name: str) -> bool:
    """Whether the name is such as Prefect's server or its UI makes up."""
    first, __, last = name.partition("-")
    is_the_servers = last in _words("animal") and first in _words("")
    return is_the_servers or bool(NAME_FROM_THE_FORM.fullmatch(name))


@cache
def _words(kind: str) -> frozenset[str]:
    """Return the words of coolname, from which the server draws, in the lists whose names start with `kind`."""
    lists = (path for path in files("coolname.data").iterdir() if path.is_file() and path.name.startswith(kind))
    return frozenset(word for path in lists for word in re.findall("[a-z]+", path.read_text("utf-8")))
