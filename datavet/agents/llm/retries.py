"""Where a failed model call is retried.

The OpenAI client, through which every provider is reached, does the retrying. It repeats a request after a time-out,
a lost connection or the status 408, 409, 429 or 5xx, backs off, and honours `Retry-After`. This module gives it its
limits. Prefect retries only a `GatewayOutage`, which the client takes for a success.
"""

import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import TYPE_CHECKING, TypeVar

from datavet.agents.llm.models import ModelConfig
from datavet.errors import Outage
from datavet.system.timeouts import waited_for

if TYPE_CHECKING:
    from openai import OpenAI, RetryEvent

T = TypeVar("T")
MAX_RETRY_AFTER = 120
"""The longest `Retry-After`, in seconds, for which the client waits."""


class GatewayOutage(Outage):
    """An error, or a broken reply, that came with the status 200. The client has not retried it."""


class NoTimeToRetry(CancelledError):
    """The wait before a retry would pass the deadline. A cancellation is the only error that stops the client."""

    def __init__(self, event: "RetryEvent") -> None:
        super().__init__()
        self.event = event


def attempt_timeout(config: ModelConfig, deadline: float) -> float:
    """Return the seconds for which one attempt may wait for the server."""
    return max(1.0, min(config.timeout, deadline - time.monotonic()))


def send_with_retries(send: Callable[["OpenAI"], T], client: "OpenAI", config: ModelConfig, deadline: float) -> T:
    """Return what `send` gets from a copy of the client that retries up to `max_retries` times before the deadline.

    The client's time-out applies to each read, so a server that drips its reply would never reach it. All attempts
    together therefore have a limit too, at which this raises `TimeoutError`.
    """
    timeout = attempt_timeout(config, deadline)
    all_attempts = timeout + config.max_retries * (MAX_RETRY_AFTER + timeout)
    seconds = max(timeout, min(all_attempts, deadline - time.monotonic()))
    give_up_at = time.monotonic() + seconds

    def stop_at_deadline(event: "RetryEvent") -> None:
        if time.monotonic() + event.planned_delay > give_up_at:
            raise NoTimeToRetry(event)

    retrying = client.with_options(max_retries=config.max_retries, timeout=timeout, on_retry=stop_at_deadline)
    return waited_for(lambda: send(retrying), seconds + 1)


def retry_after_seconds(header: str) -> float:
    """Return the pause that a `Retry-After` header asks for, as seconds or as a date, or 0 if it names none."""
    try:
        return float(header)
    except ValueError:
        try:
            return (parsedate_to_datetime(header) - datetime.now(UTC)).total_seconds()
        except (TypeError, ValueError):
            return 0
