"""Results go to standard output; progress, messages and errors to standard error."""

import atexit
import gc
import io
import re
import sys
import traceback
from collections.abc import Iterable, Mapping
from typing import Any

from rich.console import Console
from rich.text import Text
from typer import Typer

from datavet.errors import DatavetError, InputError, cause_of, is_out_of_space
from datavet.storage.files import json_text
from datavet.text.front_ends import front_end
from datavet.text.translation import _

results = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
messages = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def is_verbose() -> bool:
    return "--verbose" in sys.argv


def inert(text: object, style: str = "") -> Text:
    """Return the text with its control characters replaced, so that a cell cannot move the cursor or set colours."""
    return Text(re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", "\ufffd", str(text)), style)


def say(text: str, style: str = "") -> None:
    """Print a message to standard error."""
    messages.print(inert(text, style))


def print_json(content: Mapping[str, Any]) -> None:
    """Print the content to standard output as JSON, in UTF-8 whatever the terminal's encoding."""
    sys.stdout.buffer.write(json_text(content).encode())


def error_message(error: Exception) -> str:
    """Return the error as a sentence for the user, without a traceback."""
    if is_out_of_space(error) and front_end().has_buttons:
        return _("There is no room to write ({error}). Free some, and run again.", error=error)
    if is_out_of_space(error):
        return _(
            "there is no room to write ({error}). Free some, as with `datavet cache --clear`, and run again.",
            error=error,
        )
    if isinstance(error, DatavetError | OSError):
        return str(error)
    first_line = next(iter(str(error).splitlines()), "")[:300]
    return _("the run failed ({kind}: {detail}).", kind=type(error).__name__, detail=first_line)


def report_error(error: Exception) -> int:
    """Return the exit status, after printing the error."""
    error = cause_of(error)
    if is_verbose():
        traceback.print_exception(error)
    is_a_surprise = not (isinstance(error, DatavetError | OSError) or is_out_of_space(error))
    hint = " Add --verbose for details." if is_a_surprise else ""
    say(f"Error: {error_message(error)}{hint}", "red")
    return exit_status(error)


def exit_status(error: Exception) -> int:
    """Return 2 for bad input or set-up, and otherwise 1."""
    return 2 if isinstance(cause_of(error), InputError) else 1


def say_notes(notes: Iterable[str]) -> None:
    for note in notes:
        say(_("Note: {note}", note=note), "dim")


def run_app(app: Typer, name: str) -> None:
    # Collect garbage rarely: importing Prefect and Great Expectations makes millions of objects that all stay alive.
    gc.set_threshold(200_000, 20, 20)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        app(prog_name=name)
    except Exception as error:
        sys.exit(report_error(error))
