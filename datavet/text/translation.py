"""Making a message from its template and values, in the current language and for the current front end.

The English template is its own key in the catalogs of `locales/`.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Literal

from datavet.context import setting
from datavet.text.front_ends import front_end
from datavet.text.messages import Message, concerning, settings_of

Language = Literal["en", "pt-BR"]
LOCALES = Path(__file__).with_name("locales")
NAMED = re.compile(r"`datavet (?P<command>\w+)`|`[^`]*`|(?<![\w-])--(?P<option>[a-z]+(?:-[a-z]+)*)(?: [A-Z]{3,}\b)?")
"""A command, or an option with any placeholder such as FILE. It is sought in our templates, and never in a value."""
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


def _(template: str, /, **values: object) -> str:
    """Return the template in the current language and the front end's words, with its `{names}` filled in.

    A template names a setting by its command option, such as `--date-order`. One that varies is the value `option`.
    The result is a `Message` if it names a setting. Other values, which may be cells, stay as they are.
    """
    text = template if language() == "en" else catalog(language()).get(template, template)
    settings = settings_in_template(text)
    text = NAMED.sub(_for_the_front_end, text) if settings or "`" in text else text
    if type(spelled := values.get("option")) is str:
        values["option"] = option(spelled)
    return concerning(text.format(**values) if values else text, [*settings, *settings_of(*values.values())])


def option(spelled: str) -> Message:
    """Return a setting, given as a command spells it, such as `--group patient`, in the front end's words."""
    flag, __, value = spelled.partition(" ")
    name = flag.removeprefix("--").replace("-", "_")
    if label := front_end().controls.get(name):
        if choice := front_end().choices.get(spelled):
            value = _quoted(choice)
        spelled = f"{_quoted(label)} = {value}" if value else _quoted(label)
    return Message(spelled, [name])


def settings_in_template(template: str) -> list[str]:
    if "--" not in template:
        return []
    return [found["option"].replace("-", "_") for found in NAMED.finditer(template) if found["option"]]


def _for_the_front_end(found: re.Match[str]) -> str:
    if found["option"]:
        label = front_end().controls.get(found["option"].replace("-", "_"))
    else:
        label = front_end().commands.get(found["command"])
    return _quoted(label) if label else found[0]


def _quoted(label: str) -> str:
    return f"“{_(label) if front_end().is_translated else label}”"


def N_(message: str) -> str:
    """Marks a message that is translated later, where it is shown."""
    return message
