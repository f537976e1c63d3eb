"""Telling a front end how far a long stage has come."""

import logging
from contextlib import AbstractContextManager
from contextvars import ContextVar
from typing import NamedTuple

from datavet.context import setting

_LOGGER = logging.getLogger("datavet.progress.stage")


class _Span(NamedTuple):
    """The stretch of a stage that the current work makes up."""

    stage: str = ""
    start: float = 0
    length: float = 1


_span = ContextVar("progress_span", default=_Span())  # noqa: B039


def advance(done: int, total: int) -> None:
    """Report that `done` of the `total` items of the current stage, or of its current part, are done."""
    span = _span.get()
    share = span.start + span.length * done / max(total, 1)
    _LOGGER.info("%d of %d", done, total, extra={"stage": span.stage, "share": share})


def stage(name: str) -> AbstractContextManager[None]:
    """Return a context in which progress is that of this stage. Several may run at once."""
    return setting(_span, _Span(name))


def part(number: int, parts: int) -> AbstractContextManager[None]:
    """Return a context in which progress fills one of several equal parts, numbered from 1."""
    advance(number - 1, parts)
    span = _span.get()
    return setting(_span, _Span(span.stage, span.start + span.length * (number - 1) / parts, span.length / parts))
