"""Refusals for input far beyond normal use. Each names the setting that lifts it."""

from datavet.errors import InputError
from datavet.settings import Settings
from datavet.text.formatting import numeral
from datavet.text.translation import _

MB = 1_000_000


class LimitError(InputError):
    def __init__(self, what: str, setting: str, settings: Settings) -> None:
        limit = getattr(settings, setting)
        super().__init__(
            _(
                "{what} is over the limit of {limit}. Raise DATAVET_{setting} to read it.",
                what=what,
                limit=numeral(limit),
                setting=setting.upper(),
            )
        )

    def __reduce__(self) -> tuple[type[InputError], tuple[str]]:
        return InputError, (str(self),)


def check_size(size: int, what: str, setting: str, settings: Settings) -> None:
    """Raise LimitError if `size`, in bytes, is over a setting in MB."""
    if size > getattr(settings, setting) * MB:
        raise LimitError(_("The size in MB of {what}", what=what), setting, settings)


def check_columns(count: int, settings: Settings) -> None:
    if count > settings.max_columns:
        raise LimitError(_("The number of columns ({count} or more)", count=numeral(count)), "max_columns", settings)


def long_cell(where: str, settings: Settings) -> LimitError:
    """Return the error for a cell that is too long."""
    return LimitError(_("The number of characters in a cell {where}", where=where), "max_cell_chars", settings)


def too_deep(settings: Settings) -> LimitError:
    """Return the error for values that are nested too deeply."""
    return LimitError(_("The depth of nesting"), "max_nesting", settings)
