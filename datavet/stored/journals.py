"""Migrations of a waiting run's journal."""

import re
from typing import Any

Content = dict[str, Any]
WORKED_OUT_1 = ("choices", "draft", "evaluation", "plan", "named", "repairs")
"""A review's choices, findings and plan, a study's draft report, and two flags that told a journal's age."""
QUOTED_TASK_1 = re.compile(r"(?s)(?<=^The task ).*(?= of \w+_agent )")


def to_format_2(journal: Content) -> Content:
    """Format 2 keeps apart what only the code that wrote it can read. Format 1's is worked out again.

    A study of format 1 sealed its rows by their order in the file, and kept an unfinished task inside a sentence.
    """
    entries = {name: value for name, value in journal.items() if name not in WORKED_OUT_1}
    if proposed := journal.get("proposal-1", {}).get("tests"):
        entries["sealed by line"] = proposed[0]["sealed_by"]
    for name, state in journal.items():
        if name.startswith("dossier-"):
            entries[name] = state | {"unfinished": list(map(_unfinished_to_format_2, state.get("unfinished", ())))}
    return {"entries": entries, "code": None, "worked_out": {}}


def _unfinished_to_format_2(sentence: str) -> Content:
    task = QUOTED_TASK_1.search(sentence)
    return {"sentence": QUOTED_TASK_1.sub("{task}", sentence), "task": task[0] if task else ""}
