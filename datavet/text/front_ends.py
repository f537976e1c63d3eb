"""The front end that messages are worded for. Like the language, it is set around the work that makes them."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from contextvars import ContextVar
from dataclasses import dataclass, field

from datavet.context import setting


@dataclass(frozen=True)
class FrontEnd:
    """How a front end names things. What it has no name for keeps the command line's spelling."""

    controls: Mapping[str, str] = field(default_factory=dict)
    """The untranslated label of each setting's control, such as `Date order` for `date_order`."""
    choices: Mapping[str, str] = field(default_factory=dict)
    """The untranslated label of a setting's value, by the command's spelling of both, such as `--task regression`."""
    commands: Mapping[str, str] = field(default_factory=dict)
    """The untranslated name of the place that does each command's job."""
    has_buttons: bool = False
    """Its user decides with buttons, and types no command."""
    is_translated: bool = True
    """Its labels are shown in the user's language. Prefect's form has only English ones."""


COMMAND_LINE = FrontEnd()
_current: ContextVar[FrontEnd] = ContextVar("front_end", default=COMMAND_LINE)


def front_end() -> FrontEnd:
    return _current.get()


def use_front_end(chosen: FrontEnd) -> AbstractContextManager[None]:
    return setting(_current, chosen)
