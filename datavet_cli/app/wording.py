"""The page's names for settings, and the context in which messages use them."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from datavet.text.front_ends import FrontEnd, use_front_end
from datavet.text.translation import N_, Language, _, use_language

LABELS = {
    "sheet": N_("Sheet"),
    "separator": N_("Separator"),
    "encoding": N_("Encoding"),
    "decimal": N_("Decimal mark"),
    "date_order": N_("Date order"),
    "header_line": N_("Header line"),
    "table": N_("Table in a database"),
    "query": N_("SQL query"),
    "target": N_("Column to predict"),
    "task": N_("Kind of prediction"),
    "goal": N_("What is the prediction for?"),
    "group": N_("Subject"),
    "time": N_("Time"),
    "related": N_("Related tables"),
    "as_of": N_("Predict as of"),
    "horizon": N_("Horizon"),
    "independent": N_("Independent rows"),
    "outcome": N_("Column to explain"),
    "question": N_("Your question"),
    "hypotheses": N_("Your own hypotheses"),
    "model": N_("Model for all agents"),
    "max_cost": N_("Cost limit"),
    "accept": N_("Accept"),
    "refuse": N_("Refuse"),
    "unmask": N_("Show the model unmasked"),
    "votes": N_("Attempts"),
    "read": N_("Reading options for single files"),
    "fresh": N_("Ask afresh"),
    "sql": N_("The query"),
}
"""The label of each setting's control."""
DATE_ORDERS = {"dmy": N_("Day first"), "mdy": N_("Month first"), "ymd": N_("Year first")}
TASKS = {"classification": N_("Classes"), "regression": N_("A number")}
PAGE = FrontEnd(
    controls=LABELS,
    choices={f"--task {task}": label for task, label in TASKS.items()},
    commands={"readiness": N_("Readiness")},
    has_buttons=True,
)


def label_of(setting: str) -> str:
    return _(LABELS[setting])


def translated(labels: Mapping[str, str]) -> dict[str, str]:
    return {value: _(label) for value, label in labels.items()}


@contextmanager
def worded_for_the_page(language: Language) -> Iterator[None]:
    """Within this, messages and reports are in this language, and name the page's controls."""
    with use_language(language), use_front_end(PAGE):
        yield
