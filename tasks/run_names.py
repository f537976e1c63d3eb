"""Name a run after its parameters, unless someone has named it."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.resources import files
from pathlib import Path

from prefect.context import FlowRunContext
from prefect.runtime import flow_run

from datavet.errors import InputError
from datavet.tables.databases.address import locate

PATHS = ("file", "dataset_dir")


def run_name(*parameters: str) -> Callable[[], str]:
    """Return a `flow_run_name` function that joins these parameters' values, with paths cut to their last part."""

    def name() -> str:
        context = FlowRunContext.get()
        run = context.flow_run if context else None
        if run and run.deployment_id and not _is_generated(run.name):
            return run.name
        given = {each: str(flow_run.parameters.get(each) or "").strip() for each in parameters}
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
    """Whether the name is such as Prefect makes up: one word, and then an animal from its list."""
    words = name.split("-")
    return len(words) == 2 and words[0].isalpha() and words[0].islower() and words[1] in _animals()


@cache
def _animals() -> frozenset[str]:
    lists = (each for each in files("coolname.data").iterdir() if each.name.startswith("animal"))
    return frozenset(line.strip() for each in lists for line in each.read_text("utf-8").splitlines())
