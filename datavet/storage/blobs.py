"""Files named by their content, so that tasks can pass and cache small references to them."""

import base64
import shutil
import sys
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from pydantic import BaseModel

from datavet.context import setting
from datavet.errors import DatavetError
from datavet.records import Record
from datavet.settings import cache_folder
from datavet.storage.files import sha256_of
from datavet.text.translation import _

IMAGE_TYPES = {".png": "image/png", ".svg": "image/svg+xml"}
_other_folder: ContextVar[Path | None] = ContextVar("blob_folder", default=None)


@contextmanager
def blobs_kept_in(folder: Path) -> Iterator[None]:
    """Within this, blobs live in `folder` and not in the cache."""
    with setting(_other_folder, folder):
        yield


def _folder() -> Path:
    return _other_folder.get() or cache_folder("files")


class Blob(Record):
    """A reference to a file in the blob store."""

    sha256: str
    suffix: str

    @property
    def path(self) -> Path:
        return _folder() / f"{self.sha256}{self.suffix}"

    def is_whole(self) -> bool:
        """Whether the file is there, with the content that its name says. A damaged one is deleted."""
        try:
            if sha256_of(self.path) == self.sha256:
                return True
            self.path.unlink()
        except FileNotFoundError:
            pass
        return False

    def copy_to(self, path: Path) -> None:
        """Copy the file. Raises `DatavetError` if the copy is not what was stored."""
        if not self.path.is_file() or sha256_of(shutil.copyfile(self.path, path)) != self.sha256:
            self.path.unlink(missing_ok=True)
            raise DatavetError(
                _("The stored copy of {name} was damaged, so nothing was published. Run again.", name=path.name)
            )

    def text(self) -> str:
        return self.path.read_text(encoding="utf-8")

    def image_uri(self) -> str:
        return f"data:{IMAGE_TYPES[self.suffix]};base64,{base64.b64encode(self.path.read_bytes()).decode()}"


def store(suffix: str, write: Callable[[Path], object]) -> Blob:
    """Return a reference to the file that `write` creates at the path that it is given."""
    draft = _folder() / f".{uuid.uuid4().hex}.partial{suffix}"
    try:
        write(draft)
        blob = Blob(sha256=sha256_of(draft), suffix=suffix)
        # Windows cannot replace a file that another run has open.
        if sys.platform != "win32" or not blob.path.exists():
            draft.replace(blob.path)
    finally:
        draft.unlink(missing_ok=True)
    return blob


def store_text(suffix: str, text: str) -> Blob:
    return store(suffix, lambda path: path.write_text(text, encoding="utf-8", newline=""))


def blobs_in(value: object) -> Iterator[Blob]:
    """Yield every blob in a value, however deeply it is nested in records and collections."""
    if isinstance(value, Blob):
        yield value
    elif isinstance(value, BaseModel):
        yield from blobs_in(vars(value))
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from blobs_in(item)
