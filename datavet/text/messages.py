"""Text that knows which settings it concerns, so that a front end can put their controls beside it."""

from collections.abc import Iterable
from typing import Any


class Message(str):
    """A sentence with the settings that it names, as the flows' parameters are named.

    `+`, `joined` and a value given to `_()` keep the settings. Any other operation gives plain text.
    """

    settings: tuple[str, ...]

    def __new__(cls, text: str, settings: Iterable[str] = ()) -> "Message":
        message = super().__new__(cls, text)
        message.settings = tuple(dict.fromkeys(settings))
        return message

    def __str__(self) -> str:
        """Itself, so that `str(error)` keeps the settings of an error's message."""
        return self

    def __add__(self, other: str) -> str:
        return joined([self, other], "") if isinstance(other, str) else NotImplemented

    def __radd__(self, other: str) -> str:
        return joined([other, self], "") if isinstance(other, str) else NotImplemented


def settings_of(*texts: object) -> tuple[str, ...]:
    """Return the settings that these messages and errors concern. Anything else concerns none, whatever it says."""
    messages = (str(text) if isinstance(text, Exception) else text for text in texts)
    return tuple(dict.fromkeys(name for text in messages if isinstance(text, Message) for name in text.settings))


def concerning(text: str, settings: Iterable[str]) -> str:
    """Return the text as a `Message`, or as it is if there are no settings."""
    return Message(text, named) if (named := tuple(settings)) else text


def joined(sentences: Iterable[str | None], separator: str = " ") -> str:
    """Return the sentences that are not empty as one text, which concerns all their settings."""
    kept = list(filter(None, sentences))
    return concerning(separator.join(kept), settings_of(*kept))


def to_json(text: str) -> str | dict[str, Any]:
    """Return the text as it is stored: a string, unless it concerns settings."""
    return {"text": text[:], "settings": list(text.settings)} if isinstance(text, Message) else text


def from_json(stored: object) -> str:
    """Return the text that `to_json` stored. Raises `ValueError` for anything else."""
    match stored:
        case str():
            return stored
        case {"text": str(text), "settings": list(settings)}:
            return concerning(text, settings)
    raise ValueError("expected text")
