"""What `vet` and `Preparer` make of their arguments."""

import weakref
from collections.abc import Hashable, Iterable, Iterator
from contextlib import ExitStack, contextmanager

import pandas as pd

from datavet.errors import InputError
from datavet.meaning.corrections import Correction
from datavet.python.findings import Finding
from datavet.readiness.choices.resolve import ResolvedChoices
from datavet.readiness.stages import StageRunner
from datavet.storage.blobs import blobs_kept_in
from datavet.storage.scratch import remove_abandoned, scratch_folder
from datavet.system.garbage import collecting_seldom
from datavet.tables.cells import Cells
from datavet.tables.frames import header_of, names_of
from datavet.text.translation import Language, use_language

Keys = str | Finding | Iterable[str | Finding] | None


class Workspace:
    """A temporary folder and a database for a run, so that no copy of the data outlives its results.

    The folder of a killed process is removed by the next run, from Python or from a command.
    """

    def __init__(self, language: Language = "en") -> None:
        remove_abandoned()
        held = ExitStack()
        self._folder, self._language = held.enter_context(scratch_folder()), language
        self.run_stage = StageRunner()
        held.callback(self.run_stage.close)
        self.remove = weakref.finalize(self, held.close)

    @contextmanager
    def entered(self) -> Iterator[None]:
        session = self.run_stage.session
        with blobs_kept_in(self._folder), use_language(self._language), session.entered(), collecting_seldom():
            yield


def key_list(keys: Keys) -> list[str]:
    """The keys, each given as text or as its finding."""
    given = [keys] if isinstance(keys, str | Finding) else list(keys or ())
    if wrong := [key for key in given if not isinstance(key, str | Finding)]:
        raise InputError(f"accept and refuse take findings or their keys, such as 'outliers:age', not {wrong[0]!r}.")
    return [key if isinstance(key, str) else key.key for key in given]


def column_name(label: Hashable | None) -> str | None:
    return None if label is None else header_of(label)


def with_categories(given: ResolvedChoices, frame: pd.DataFrame, cells: Cells) -> ResolvedChoices:
    """The choices, with the frame's unordered categories of numbers as labels, unless the user says otherwise."""
    columns = dict(given.choices.columns)
    for name, kind in zip(names_of(frame), frame.dtypes, strict=True):
        if isinstance(kind, pd.CategoricalDtype) and not kind.ordered and name in cells.names:
            stated = columns.get(name, Correction())
            if (
                pd.to_numeric(kind.categories.to_series().astype(str), errors="coerce").notna().all()
                and not stated.kind
            ):
                columns[name] = stated.model_copy(update={"kind": "category"})
    return given.model_copy(update={"choices": given.choices.model_copy(update={"columns": columns})})
