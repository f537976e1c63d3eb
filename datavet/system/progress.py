"""Telling a front end how far a long stage has come."""

import logging

_LOGGER = logging.getLogger("datavet.progress.stage")


def advance(done: int, total: int) -> None:
    """Report that so many of the current stage's parts are done."""
    _LOGGER.info("%d of %d", done, total, extra={"share": done / max(total, 1)})
