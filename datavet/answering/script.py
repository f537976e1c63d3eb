"""An answer's steps as one Python file that a person can read and edit."""

import json
import re
from collections.abc import Iterator, Sequence

from datavet.answering.answer import Step
from datavet.errors import InputError
from datavet.text.translation import _

PYTHON = "execute_python"
MARKER = re.compile(r"^# %% step( that failed)?(?:: (\w+) (\{.*\}))?[ \t]*$", re.MULTILINE)


def script_of(steps: Sequence[Step]) -> str:
    """Return the steps as cells. A call of another tool is a cell's first line alone."""

    def cell(step: Step) -> str:
        marker = "# %% step" if step.ok else "# %% step that failed"
        if step.tool == PYTHON:
            return f"{marker}\n{str(step.arguments.get('code', '')).strip()}"
        return f"{marker}: {step.tool} {json.dumps(step.arguments, ensure_ascii=False)}"

    return "\n\n".join(map(cell, steps)).removeprefix("# %% step\n")


def steps_in(script: str) -> Iterator[Step]:
    """Yield the steps of a script."""
    parts = [None, None, None, *MARKER.split(script)]
    for failed, tool, arguments, code in zip(*(parts[at::4] for at in range(4)), strict=True):
        if tool:
            try:
                yield Step(tool=tool, arguments=json.loads(arguments), ok=not failed)
            except ValueError:
                raise InputError(_("The arguments of the step {tool} are not valid JSON.", tool=tool)) from None
        if code.strip():
            yield Step(tool=PYTHON, arguments={"code": code.strip()}, ok=bool(tool) or not failed)


def mentions(code: str, name: str) -> bool:
    """Return whether the code has this name as a whole word, in any case, and plain or quoted."""
    spellings = {name, name.replace('"', '""'), json.dumps(name, ensure_ascii=False)[1:-1]}
    lowered = code.lower()
    spellings = {spelling for spelling in spellings if spelling.lower() in lowered}
    return any(re.search(rf"(?<!\w){re.escape(spelling)}(?!\w)", code, re.IGNORECASE) for spelling in spellings)
