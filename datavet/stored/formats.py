"""The format number of each kind of file, and the migrations that bring an older file up to it."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, get_args

from datavet.errors import InputError
from datavet.stored import choices, journals, ledgers, page_runs, pickles, recipes, suites
from datavet.text.translation import _

Content = dict[str, Any]
Migration = Callable[[Content], Content]
Kind = Literal[
    "recipe",
    "suite",
    "choices",
    "findings",
    "validation",
    "run",
    "results",
    "transcript",
    "answer",
    "ledger",
    "history",
    "journal",
    "question",
    "pickled recipe",
    "pickled preparer",
    "page fields",
    "page parameters",
    "page ending",
    "other",
]
"""`other` stays at format 1. A file of that kind gets a kind of its own when it first changes."""

MIGRATIONS: dict[Kind, tuple[Migration, ...]] = {
    "recipe": (recipes.to_format_2,),
    "suite": (suites.to_format_2,),
    "choices": (choices.to_format_2,),
    "ledger": (ledgers.to_format_2,),
    "journal": (journals.to_format_2,),
    "page fields": (page_runs.fields_to_format_2,),
    "page ending": (page_runs.ending_to_format_2,),
    "pickled recipe": (pickles.recipe_to_format_2,),
    "pickled preparer": (pickles.preparer_to_format_2,),
}
"""For each kind, the function from format 1 to 2, then that from 2 to 3, and so on. None changes its argument."""
FORMATS: dict[Kind, int] = {kind: 1 + len(MIGRATIONS.get(kind, ())) for kind in get_args(Kind)}


def numbered(kind: Kind, content: Mapping[str, Any]) -> Content:
    """Return the content with today's format number."""
    return {"format": FORMATS[kind], **content}


def upgraded(kind: Kind, stored: object, source: object) -> Content:
    """Return stored content in today's format, without its number. `source` names it in an error."""
    if not isinstance(stored, dict) or type(number := stored.get("format")) is not int or number < 1:
        raise InputError(_("{path} was not written by datavet: it has no 'format' number.", path=source))
    if number > FORMATS[kind]:
        raise InputError(
            _(
                "{path} has format {version}, from a later datavet. Upgrade datavet to open it.",
                path=source,
                version=number,
            )
        )
    content = {name: value for name, value in stored.items() if name != "format"}
    try:
        for migrate in MIGRATIONS.get(kind, ())[number - 1 :]:
            content = migrate(content)
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(
            _(
                "{path} is damaged: it does not follow format {version}. {error}",
                path=source,
                version=number,
                error=error,
            )
        ) from None
    return content


def upgraded_state(kind: Kind, state: Content) -> Content:
    """Return a pickled object's state in today's format. Format 1 had no number."""
    return upgraded(kind, {"format": 1, **state}, _("The pickle"))
