"""What `ask` makes of its data: frames become files, which last as long as an answer refers to them."""

import copy
import re
import tempfile
import weakref
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from os import PathLike, fspath
from pathlib import Path
from typing import Any, Self

import pyarrow.parquet as pq

from datavet.answering.asking import Stages
from datavet.answering.context.context_map import ContextMap
from datavet.answering.context.sources import Sources
from datavet.errors import InputError
from datavet.storage.blobs import blobs_kept_in
from datavet.storage.scratch import remove_abandoned, scratch_folder
from datavet.tables.frames import as_arrow, as_pandas
from datavet.text.translation import Language, use_language

SAVED_FRAMES = "frames"
UNNAMED = "data"
USABLE_NAME = re.compile(r"(?![.~\s])[^/\\:*?\"<>|\x00-\x1f]{1,100}(?<!\s)")


class _Folder:
    """A temporary folder that is removed when nothing refers to it."""

    def __init__(self) -> None:
        remove_abandoned()
        held = ExitStack()
        self.path = held.enter_context(scratch_folder())
        weakref.finalize(self, held.close)


class Session(Stages):
    """What the answers of one conversation share: a temporary folder, and the maps of the files that they read."""

    def __init__(self, language: Language) -> None:
        self._language, self._folder = language, _Folder()
        self._maps: dict[tuple[str, Language], ContextMap] = {}

    def in_language(self, language: Language) -> Self:
        other = copy.copy(self)
        other._language = language
        return other

    @contextmanager
    def entered(self) -> Iterator[None]:
        with blobs_kept_in(self._folder.path), use_language(self._language):
            yield

    def map(self, sources: Sources) -> ContextMap:
        if (key := (sources.model_dump_json(), self._language)) not in self._maps:
            self._maps[key] = super().map(sources)
        return self._maps[key]

    def holds(self, path: str) -> bool:
        """Return whether this is a frame's file."""
        return Path(path).is_relative_to(self._folder.path.absolute())

    def places(self, data: Any) -> tuple[str, ...]:
        """Return the paths and addresses of the data, after writing each frame to a file that has its name."""
        places: list[str] = []
        frames: list[tuple[object, Any]] = []
        for item in data if isinstance(data, list | tuple) else [] if data is None else [data]:
            if isinstance(item, str | PathLike):
                places.append(fspath(item))
            else:
                frames += item.items() if isinstance(item, Mapping) else [(UNNAMED, item)]
        if len({str(name).lower() for name, __ in frames}) < len(frames):
            raise InputError('Give each frame a name of its own, as in {"orders": orders, "items": items}.')
        folder = Path(tempfile.mkdtemp(dir=self._folder.path))
        return (*places, *(str(_written(folder, name, frame)) for name, frame in frames))


def _written(folder: Path, name: object, given: Any) -> Path:
    """Return the frame's Parquet file. A named index becomes columns."""
    if not isinstance(name, str) or not USABLE_NAME.fullmatch(name):
        raise InputError(f"{name!r} cannot name a table. Use a name that a file could have, such as 'orders'.")
    if isinstance(given, str | PathLike):
        raise InputError(f"{name!r} is a path, and a dict takes only frames. Give a list of paths and such dicts.")
    frame = as_pandas(given)
    if not frame.shape[1]:
        raise InputError(f"The frame {name!r} has no columns.")
    levels = [level for level in frame.index.names if level is not None and level not in frame.columns]
    pq.write_table(as_arrow(frame.reset_index(levels) if levels else frame), path := folder / f"{name}.parquet")
    return path
