"""Migrations of a waiting run's journal."""

from typing import Any

Content = dict[str, Any]
WORKED_OUT_1 = ("choices", "draft", "evaluation", "plan", "named", "repairs")
"""A review's choices, findings and plan, a study's draft report, and two flags that told a journal's age."""


def to_format_2(journal: Content) -> Content:
    """Format 2 keeps apart what only the code that wrote it can read. Format 1's is worked out again.

    A study of format 1 sealed its rows by their order in the file.
    """
    entries = {name: value for name, value in journal.items() if name not in WORKED_OUT_1}
    if proposed := journal.get("proposal-1", {}).get("tests"):
        entries["sealed by line"] = proposed[0]["sealed_by"]
    return {"entries": entries, "code": None, "worked_out": {}}
