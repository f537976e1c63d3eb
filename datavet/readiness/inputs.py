"""Checking a run's inputs against the table's header, before any work."""

from collections.abc import Sequence
from pathlib import Path

from datavet.readiness.choices.resolve import Given, given_choices
from datavet.readiness.target import Request
from datavet.tables.cells import Cells


def check_inputs(
    cells: Cells, request: Request, accept: Sequence[str], refuse: Sequence[str], choices: Path | None
) -> Given:
    """The user's choices for a table with these columns. Raises `InputError` for a wrong column, key or value."""
    return given_choices(cells, request.resolved(cells).target, accept, refuse, choices)
