"""Letting one part of a run fail without losing the rest."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from datavet.settings import settings
from datavet.system.interrupts import interruptible
from datavet.text.translation import _


class SkippedParts(list[str]):
    """A warning for each part that failed. None quotes a cell."""

    @contextmanager
    def on_error(self, part: str) -> Iterator[None]:
        """Turn an error of this part into a warning. With `DATAVET_STRICT`, as in the tests, it is raised."""
        try:
            with interruptible():
                yield
        except Exception as error:
            if settings().strict:
                raise
            logging.getLogger(__name__).debug("%s failed", part, exc_info=True)
            self.append(
                _(
                    "{part} failed ({error}), and the run went on without it. Set DATAVET_STRICT=true to see why.",
                    part=part,
                    error=type(error).__name__,
                )
            )
