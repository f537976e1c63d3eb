"""Telling a front end how far a long stage has come."""

import logging

_LOGGER = logging.getLogger("datavet.progress.stage")


def advance(done: int, total: int, part: int = 1, parts: int = 1) -> None:
    """Report that `done` of `total` items are done, in this `part` of the current stage's `parts`."""
    share = (part - 1 + done / max(total, 1)) / parts
    _LOGGER.info("%d of %d", done, total, extra={"share": share})
