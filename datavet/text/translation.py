"""The language of reports, findings and the page. English text is its own key in the catalogs of `locales/`."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Literal

from datavet.context import setting

Language = Literal["en", "pt-BR"]
LOCALES = Path(__file__).with_name("locales")
_current: ContextVar[Language] = ContextVar("language", default="en")
_users: ContextVar[Language] = ContextVar("users_language", default="en")


def language() -> Language:
    return _current.get()


@contextmanager
def use_language(chosen: Language) -> Iterator[None]:
    with setting(_current, chosen), setting(_users, chosen):
        yield


@contextmanager
def for_a_model() -> Iterator[None]:
    """Within this, text is in English, as the prompts are."""
    with setting(_current, "en"):
        yield


@contextmanager
def for_the_user() -> Iterator[None]:
    """Within this, text is in the user's language again, as an error that ends an agent must be."""
    with setting(_current, _users.get()):
        yield


@cache
def catalog(chosen: Language) -> dict[str, str]:
    from babel.messages.pofile import read_po

    texts: dict[str, str] = {}
    for path in sorted((LOCALES / chosen).glob("*.po")):
        with path.open("rb") as file:
            texts |= {str(entry.id): str(entry.string) for entry in read_po(file) if entry.id and entry.string}
    return texts


def _(message: str, /, **values: object) -> str:
    """`message` in the current language, with its `{names}` filled in."""
    text = message if language() == "en" else catalog(language()).get(message, message)
    return text.format(**values) if values else text


def N_(message: str) -> str:
    """Marks a message that is translated later, where it is shown."""
    return message
