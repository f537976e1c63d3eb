"""What a failed run's summary says of where it failed. None of it is a cell value."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from datavet.errors import DatavetError, InputError, UnreadableFile, cause_of
from datavet.tables.databases.address import locate
from datavet.text.formatting import listed
from datavet.text.translation import _

INPUTS = ("file", "test", "paths", "dataset_dir", "readiness_dir", "ask_dir", "choices", "hypotheses")


@contextmanager
def blamed_on(task_name: str) -> Iterator[None]:
    """Record on an error that it came from this task."""
    try:
        yield
    except Exception as error:
        vars(cause_of(error)).setdefault("failed_task", task_name)
        raise


def what_failed(error: Exception) -> str:
    """Return a sentence that names the task and the file at fault, where they are known."""
    cause = cause_of(error)
    task = getattr(cause, "failed_task", None)
    if task and isinstance(cause, UnreadableFile):
        return _("The run failed in the task “{task}”, on the file {name}.", task=task, name=cause.name)
    if isinstance(cause, UnreadableFile):
        return _("The run failed on the file {name}.", name=cause.name)
    if task:
        return _("The run failed in the task “{task}”.", task=task)
    return _("The run failed.")


def message_of(error: Exception) -> str:
    """Return the message that the run's state has too. If it is withheld, the error is already a stand-in."""
    if isinstance(error, DatavetError) or error is not cause_of(error):
        return str(error)
    return f"{type(error).__name__}: {error}"


def inputs_among(parameters: Mapping[str, Any]) -> str:
    """Return a sentence that names the run's files, folders and addresses, with no password."""
    names = []
    for given in filter(None, map(parameters.get, INPUTS)):
        for path in given if isinstance(given, list) else [given]:
            with suppress(InputError):
                names.append(str(locate(path)))
    return _("Its input: {names}.", names=listed(names, 20)) if names else ""
