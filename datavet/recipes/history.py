"""What `apply` remembers of the files that it has checked with a run's recipe. It holds no cell."""

import hashlib
import math
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from statistics import median

from filelock import FileLock
from pydantic import ValidationError

from datavet.errors import InputError
from datavet.recipes.contract.alarms import Alarm, AlarmKind, ColumnSummary, Level, Report, Status
from datavet.recipes.recipe import Recipe
from datavet.records import Record, problems
from datavet.settings import history_folder
from datavet.storage.files import read_json, write_json
from datavet.text.formatting import counted, numeral
from datavet.text.translation import _

MOST_KEPT = 120
USUAL_FROM, FEWEST_FOR_USUAL = 12, 4
"""How many of the latest files show the usual size."""
LEAST_CHANGE, LEAST_GROWTH, ALIKE = 1.5, 3, 1.25
"""Ratios of sizes: the least that is unusual, the least by which a larger file fails, and the most for equals."""
FEWEST_FOR_A_MEAN = 10
"""The mean of fewer values says too much about each."""
SIZE: AlarmKind = "file_size"


class Entry(Record):
    """One file's check."""

    time: str
    """When the file was first checked, in ISO form."""
    name: str
    sha256: str
    rows: int
    status: Status
    alarms: dict[str, Level]
    """By key."""
    columns: tuple[ColumnSummary, ...]


class History(Record):
    entries: tuple[Entry, ...] = ()
    """The earliest first."""


def history_file(recipe_file: Path, recipe: Recipe) -> Path:
    """A history belongs to a folder and its columns, so it outlasts retraining into the same folder."""
    identity = repr([str(recipe_file.absolute().parent.resolve()), sorted(recipe.columns)])
    return history_folder() / f"{hashlib.sha256(identity.encode()).hexdigest()[:32]}.json"


def read_history(file: Path) -> History:
    """Raises `InputError` if the file is damaged, or from a later release."""
    try:
        return History.model_validate(read_json(file, "history")) if file.exists() else History()
    except ValidationError as error:
        raise InputError(f"{file}: {problems(error)}.") from None


def remember(file: Path, name: str, sha256: str, report: Report) -> History:
    """Return the history with this check in it. A second check of one file replaces the first."""
    entry = Entry(
        time=datetime.now(UTC).isoformat(timespec="seconds"),
        name=name,
        sha256=sha256,
        rows=report.rows,
        status=report.status,
        alarms={alarm.key: alarm.level for alarm in reversed(report.alarms)},
        columns=tuple(_rounded(column, report.rows) for column in report.columns),
    )
    with FileLock(file.with_suffix(".lock")):
        entries = {(earlier.name, earlier.sha256): earlier for earlier in read_history(file).entries}
        entries[name, sha256] = entry.model_copy(update={"time": entries.get((name, sha256), entry).time})
        history = History(entries=tuple(entries.values())[-MOST_KEPT:])
        write_json(file, history.model_dump(mode="json"), "history", private=True)
    return history


def _rounded(column: ColumnSummary, rows: int) -> ColumnSummary:
    has_enough = rows * (1 - column.missing) >= FEWEST_FOR_A_MEAN
    figures = {"missing": column.missing, "mean": column.mean if has_enough else None, "distance": column.distance}
    return column.model_copy(
        update={name: None if value is None else float(f"{value:.5g}") for name, value in figures.items()}
    )


def history_alarms(history: History, name: str, sha256: str, rows: int) -> Iterator[Alarm]:
    """Yield what only the earlier files show about this one. A file that is checked again gets the same verdict."""
    place = next((at for at, entry in enumerate(history.entries) if entry.sha256 == sha256), None)
    if place is not None:
        first = history.entries[place]
        yield Alarm(
            kind="repeated_file",
            column=None,
            level="note" if first.name == name else "drifted",
            evidence=_("This file was already seen on {day}, as {name}.", day=first.time[:10], name=repr(first.name)),
            rows=rows,
        )
    yield from _size_alarms([entry for entry in history.entries[:place] if entry.status != "broken"], rows)


def usual_size(entries: Sequence[Entry]) -> int | None:
    """Return the median of the latest files' rows, or None if there are too few files."""
    sizes = _usual_sizes(entries)
    return round(median(sizes)) if len(sizes) >= FEWEST_FOR_USUAL else None


def _usual_sizes(entries: Sequence[Entry]) -> list[int]:
    sound = (entry for entry in entries if entry.status != "broken" and entry.alarms.get(SIZE, "note") == "note")
    return list({entry.sha256: entry.rows for entry in sound}.values())[-USUAL_FROM:]


def _size_alarms(earlier: Sequence[Entry], rows: int) -> Iterator[Alarm]:
    """A size is unusual twice as far out as any recent file was, unless two earlier files had it, as weekends may."""
    alike = {entry.sha256 for entry in earlier if 1 / ALIKE <= entry.rows / rows <= ALIKE}
    if not (usual := usual_size(earlier)) or len(alike) >= 2:
        return
    sizes = _usual_sizes(earlier)
    furthest = max(abs(math.log(size / usual)) for size in sizes)
    if abs(math.log(rows / usual)) > max(math.log(LEAST_CHANGE), 2 * furthest, 4 / math.sqrt(usual)):
        yield Alarm(
            kind=SIZE,
            column=None,
            level="note" if usual < rows < LEAST_GROWTH * usual else "drifted",
            evidence=_(
                "The file has {rows}. The last {files} had from {least} to {most}.",
                rows=counted(rows, "row"),
                files=counted(len(sizes), "file"),
                least=numeral(min(sizes)),
                most=numeral(max(sizes)),
            ),
            rows=rows,
            before=numeral(usual),
            after=numeral(rows),
        )
