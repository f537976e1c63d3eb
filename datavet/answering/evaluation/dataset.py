"""A folder of tasks in the DataAgent-Bench layout."""

import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from datavet.errors import InputError, suggestion
from datavet.records import Record


class Question(Record):
    task_id: str
    folder: Path
    text: str = ""
    difficulty: str | None = None
    fault: str | None = None
    """Why its `task.json` cannot be used. That fails this task alone."""

    @property
    def context(self) -> Path:
        return self.folder / "context"


def in_natural_order(names: Iterable[str]) -> list[str]:
    """Return the names sorted so that `task_2` comes before `task_10`."""
    return sorted(names, key=lambda name: re.sub("[0-9]+", lambda found: found[0].zfill(20), name))


def task_ids(root: Path) -> list[str]:
    return in_natural_order({path.parent.name for mark in ("task.json", "context") for path in root.glob(f"*/{mark}")})


def input_folder(given: Path) -> Path:
    """Return the folder of tasks, which is `given` or its `input` folder."""
    if root := next((path for path in (given, given / "input") if task_ids(path)), None):
        return root.absolute()
    what = "holds no task_<id>/task.json" if given.is_dir() else "is not a folder"
    raise InputError(f"{given} {what}. Name the folder that holds the tasks.")


def gold_folder(root: Path) -> Path | None:
    """Return the `output` folder beside the tasks, if it holds gold files."""
    gold = root.resolve().parent / "output"
    return gold if any(gold.glob("*/gold.csv")) else None


def read_question(folder: Path) -> Question:
    """Return the task's question and difficulty. Other keys of `task.json` never reach the agent."""
    try:
        content = json.loads((folder / "task.json").read_bytes())
    except (OSError, ValueError) as error:
        return Question(task_id=folder.name, folder=folder, fault=f"Cannot read task.json: {error}")
    text = content.get("question") if isinstance(content, dict) else None
    if not isinstance(text, str) or not text.strip():
        return Question(task_id=folder.name, folder=folder, fault="task.json has no question.")
    difficulty = str(content.get("difficulty") or "") or None
    return Question(
        task_id=folder.name, folder=folder, text=text.encode(errors="replace").decode(), difficulty=difficulty
    )


def choose_questions(root: Path, only: Sequence[str] = (), limit: int | None = None) -> list[Question]:
    """Return the tasks named in `only`, or else all, up to `limit`. A name may leave out `task_`."""
    known = task_ids(root)
    wanted = [wanted_id if wanted_id in known else f"task_{wanted_id}" for wanted_id in only]
    for given, name in zip(only, wanted, strict=True):
        if name not in known:
            raise InputError(f"There is no task {given!r} in {root}. {suggestion(given, known)}")
    return [read_question(root / name) for name in list(dict.fromkeys(wanted or known))[:limit]]
