"""What a run tells the terminal and the Prefect server."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from prefect.exceptions import MissingContextError
from prefect.logging import get_run_logger
from prefect.settings import get_current_settings

from datavet.agents.llm.costs import Usage
from datavet.errors import DatavetError, InputError, LimitReached, Outage
from datavet.settings import settings
from datavet.storage.local_server import local_server_at

KEEPS_VALUES = threading.Event()
"""Set in the page's runs. A visitor may delete their data, and Prefect's events cannot be deleted."""
HAS_READ_CELLS = threading.Event()
"""Set once this process has begun on a user's data. Any error from then on may quote it."""
PROGRESS = logging.getLogger("datavet.progress")


def progress(message: str, *, cached: bool = False, detail: bool = False, usage: Usage | None = None) -> None:
    """Show a step in the terminal or the page, and a `detail` in Prefect's log too. It must hold no cell value."""
    PROGRESS.info("%s", message, extra={"cached": cached, "detail": detail, "usage": usage and usage.model_dump()})
    if detail:
        log(message)


def log(message: str) -> None:
    """Write to the run's log in the Prefect UI only."""
    with suppress(MissingContextError):
        get_run_logger().info("%s", message)


def count_progress(done: int, total: int) -> None:
    PROGRESS.info("%d of %d done", done, total, extra={"counts": (done, total)})


def warn(message: str, may_quote_cells: bool = False) -> None:
    """Show a warning in the terminal or the page, and in Prefect's log unless it may quote cells that are withheld."""
    PROGRESS.warning("%s", message)
    if not may_quote_cells or may_share_values():
        with suppress(MissingContextError):
            get_run_logger().warning("%s", message)


def may_share_values() -> bool:
    """Whether logs and artifacts may hold cell values: on the server that datavet started, or with consent."""
    if KEEPS_VALUES.is_set():
        return False
    if settings().share_values_with_prefect:
        return True
    server = local_server_at(get_current_settings().api.url)
    return bool(server and server.password_hash)


@contextmanager
def values_withheld() -> Iterator[None]:
    """Replace an error by one without its message, if the Prefect server may not see cell values.

    Prefect sends an error's message to its server, and the message may quote cells. `cause_of` gives the real error.
    """
    try:
        yield
    except Exception as error:
        if may_share_values() or hasattr(error, "withheld"):
            raise
        kind = next(
            (
                error_class
                for error_class in (InputError, Outage, LimitReached, DatavetError)
                if isinstance(error, error_class)
            ),
            RuntimeError,
        )
        stand_in = kind(
            f"{type(error).__name__}. Its message is kept from this server; see DATAVET_SHARE_VALUES_WITH_PREFECT."
        )
        vars(stand_in)["withheld"] = error
        raise stand_in from None
