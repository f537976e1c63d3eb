"""datavet's exceptions, and suggestions for a mistyped name."""

import errno
import os
from collections.abc import Iterable
from difflib import get_close_matches

from datavet.text.formatting import listed
from datavet.text.translation import _

NO_SPACE = (errno.ENOSPC, errno.EFBIG, errno.EDQUOT)


class DatavetError(Exception):
    """A run failed for a reason that its message explains to a person. All of datavet's own errors derive from it.

    Examples
    --------
    >>> import datavet
    >>> try:
    ...     datavet.load_recipe("nowhere")
    ... except datavet.DatavetError as error:
    ...     print(error)
    There is no nowhere. Name the folder that `datavet readiness` wrote.
    """


class InputError(DatavetError, ValueError):
    """The input or the set-up is wrong. The message names the cause and the fix. It is also a `ValueError`.

    Examples
    --------
    >>> import pandas as pd
    >>> import datavet
    >>> try:
    ...     datavet.vet(pd.DataFrame({"price": [5, 7], "rooms": [1, 2]}), target="prize")
    ... except datavet.InputError as error:
    ...     print(error)
    There is no column 'prize'. Did you mean 'price'?
    """


class UnreadableFile(InputError):
    """The table reader refused a file. `reason` is the message without the file's name."""

    def __init__(self, name: str, reason: str) -> None:
        super().__init__(name, reason)
        self.name, self.reason = name, reason

    def __str__(self) -> str:
        return _("Cannot read {name}. {reason}", name=self.name, reason=self.reason)


class NoRows(InputError):
    """A table has a header and nothing under it."""


class RepairOnOffer(InputError):
    """The run cannot go on as the table is. Accepting the offer with the key `offer` may mend that."""

    def __init__(self, message: str, offer: str) -> None:
        super().__init__(message, offer)
        self.message, self.offer = message, offer

    def __str__(self) -> str:
        return self.message


class Outage(DatavetError):
    """Something that the run depends on is down. `problem` is the message without the advice to run again."""

    def __init__(self, problem: str) -> None:
        super().__init__(problem)
        self.problem = problem

    def __str__(self) -> str:
        return _("{problem} Run again to continue from this step.", problem=self.problem)


class LimitReached(DatavetError):
    """An agent or a run used up its steps, time or money."""


class Refusal(InputError):
    """An operation does not fit its arguments. An agent gets the message back and may try again."""


def cause_of(error: Exception) -> Exception:
    """Return the original error if this one replaced it to keep cell values from Prefect, or else this one."""
    return getattr(error, "withheld", error)


def is_out_of_space(error: BaseException | None) -> bool:
    """Whether a full disk, a quota or a limit on file size caused the error, or one that led to it."""
    if error is None:
        return False
    if isinstance(error, OSError) and error.errno:
        found = error.errno in NO_SPACE
    else:
        # DuckDB's errors have no errno, only the system's text for it. Ours may quote a cell that holds such text.
        found = not isinstance(error, DatavetError) and any(os.strerror(code) in str(error) for code in NO_SPACE)
    return found or is_out_of_space(error.__cause__ or error.__context__)


def nearest(name: str, valid: Iterable[str]) -> str | None:
    """Return the valid name that is most like `name`, or None if none is close."""
    by_folded = {option.casefold(): option for option in valid}
    return next((by_folded[folded] for folded in get_close_matches(name.casefold(), by_folded, n=1, cutoff=0.55)), None)


def suggestion(name: str, valid: Iterable[str]) -> str:
    """Return a sentence that offers the nearest valid name, or else lists some."""
    options = list(dict.fromkeys(valid))
    if (near := nearest(name, options)) is not None:
        return _("Did you mean {near}?", near=repr(near))
    return _("Choose from: {names}.", names=listed(map(repr, options), 25)) if options else _("There is none.")
