"""The parts of a run that were left undone: those that failed, and checks that the table is too large for."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from datavet.context import setting
from datavet.records import Record
from datavet.settings import settings
from datavet.system.interrupts import interruptible
from datavet.text.formatting import listed
from datavet.text.translation import _


class SkippedCheck(Record):
    """A check that was not made, or not made in full, because of the table's size."""

    check: str
    reason: str
    columns: tuple[str, ...] = ()

    @property
    def sentence(self) -> str:
        if not self.columns:
            return _("{check} was skipped for size: {reason}.", check=self.check, reason=self.reason)
        return _(
            "{check} was skipped for size in {columns}: {reason}.",
            check=self.check,
            columns=listed(map(repr, self.columns), 3),
            reason=self.reason,
        )


class SkippedParts(list[str]):
    """A warning for each part that failed. None quotes a cell."""

    def __init__(self, warnings: Iterable[str] = ()) -> None:
        super().__init__(warnings)
        self.for_size: list[SkippedCheck] = []
        """What `skip_for_size` was told within `on_error`."""

    @contextmanager
    def on_error(self, part: str) -> Iterator[None]:
        """Turn an error of this part into a warning. With `DATAVET_STRICT`, as in the tests, it is raised."""
        try:
            with interruptible(), setting(_running, self):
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


_running: ContextVar[SkippedParts | None] = ContextVar("skipped_parts", default=None)


def skip_for_size(check: str, reason: str, columns: Iterable[str] = ()) -> None:
    """Have the verdict say that a check, or a part of one, was left out because the table is too large.

    Call it from any depth of a rule, or of a check that builds on the baseline's folds:

        skip_for_size(_("The search for typos"), _("there are more than {most} labels", most=numeral(MOST)), [name])

    The summary then says "The search for typos was skipped for size in 'city': there are more than 500,000 labels.",
    `findings.json` lists it under `skipped`, and the status is at best `ready_with_issues`. Calls with the same
    `check` and `reason` make one sentence, so give the limit in `reason`, and not the column's own size. Neither may
    quote a cell. A check that runs on a fair sample was not skipped.

    The call reaches the innermost `SkippedParts.on_error`, and is only logged outside of one. Don't call it within
    `Frame.remembered`, whose work is not repeated after a choice.
    """
    skipped = SkippedCheck(check=check, reason=reason, columns=tuple(columns))
    if (running := _running.get()) is None:
        logging.getLogger(__name__).warning("%s", skipped.sentence)
    else:
        running.for_size.append(skipped)


def merged_checks(skipped: Iterable[SkippedCheck]) -> tuple[SkippedCheck, ...]:
    """One for each check and reason, with all its columns."""
    columns: dict[tuple[str, str], dict[str, None]] = {}
    for part in skipped:
        columns.setdefault((part.check, part.reason), {}).update(dict.fromkeys(part.columns))
    return tuple(
        SkippedCheck(check=check, reason=reason, columns=tuple(names)) for (check, reason), names in columns.items()
    )
