"""What the user's choices say about how the columns are read."""

from collections.abc import Iterable

from datavet.meaning.corrections import Correction, reading_choice
from datavet.readiness.choices.records import Choices
from datavet.tables.policy import NO_CHOICE, ColumnChoice, Policy


def reading_policy(choices: Choices, names: Iterable[str]) -> Policy:
    columns = {name: _choice(choices, name) for name in names}
    return Policy(offers=True, columns={name: choice for name, choice in columns.items() if choice != NO_CHOICE})


def _choice(choices: Choices, name: str) -> ColumnChoice:
    refusals = {
        "refuses_format": any(choices.undoes(kind, name, "format") for kind in ("numeric_as_text", "date_as_text")),
        "refuses_marks": choices.undoes("disguised_missing", name, "marks"),
        "refuses_trimming": choices.undoes("inconsistent_categories", name, "spaces"),
    }
    return reading_choice(choices.columns.get(name, Correction())).model_copy(update=refusals)
