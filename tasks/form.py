"""The names of the fields in a deployment's form, which its runs use in place of command options."""

from datavet.options import HELP
from datavet.text.front_ends import FrontEnd

TITLES = {
    "out": "Output",
    "paths": "Files and folders",
    "readiness_dir": "Readiness run",
    "ask_dir": "Answer's folder",
    "sql": "SQL",
    "dataset_dir": "Dataset",
    "max_cost": "Cost limit",
    "dask": "Dask scheduler",
}
PARAMETERS = (
    *HELP,
    *TITLES,
    *("file", "overwrite", "report", "question", "unmask", "after", "read", "votes"),
    *("outcome", "hypotheses", "approve_all", "review_report", "search", "independent"),
    *("limit", "repeats", "resume", "workers", "task_timeout", "max_steps", "temperature"),
)
"""Those of all six flows, since a message of one may name a field of another."""


def title_of(parameter: str) -> str:
    return TITLES.get(parameter, parameter.replace("_", " ").capitalize())


FORM = FrontEnd(controls={name: title_of(name) for name in PARAMETERS}, is_translated=False)
