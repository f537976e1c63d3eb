"""Write files atomically, and read and write JSON with a format number."""

import hashlib
import json
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from datavet.errors import InputError
from datavet.stored.formats import Kind, numbered, upgraded
from datavet.text.translation import _

LONG_LIST = 20
_compact = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write to, which becomes `path` only if the block succeeds."""
    draft = path.with_name(f".{uuid.uuid4().hex}.partial{path.suffix}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def json_text(content: Mapping[str, Any], kind: Kind = "other") -> str:
    """Return the content as JSON, with the `format` key that all our files have."""
    return _indented(numbered(kind, content), "\n") + "\n"


def _indented(value: Any, line: str) -> str:
    """As `json.dumps` indents, but a long list of numbers gets one line, which is far shorter and quicker to write."""
    inner = f"{line}  "
    if isinstance(value, dict) and value and all(isinstance(key, str) for key in value):
        pairs = (f"{inner}{_compact(key)}: {_indented(item, inner)}" for key, item in value.items())
        return f"{{{','.join(pairs)}{line}}}"
    if isinstance(value, list | tuple) and value and (len(value) < LONG_LIST or not isinstance(value[0], int | float)):
        return f"[{','.join(inner + _indented(item, inner) for item in value)}{line}]"
    return _compact(value)


def write_json(path: Path, content: Mapping[str, Any], kind: Kind = "other", private: bool = False) -> None:
    """Write the content atomically. With `private`, only its owner can read the file."""
    with replacing(path) as draft:
        draft.touch(0o600 if private else 0o666)
        draft.write_text(json_text(content, kind), encoding="utf-8")


def read_json(path: Path, kind: Kind = "other") -> dict[str, Any]:
    """Return the content of one of our JSON files in today's format, without its `format` key."""
    return upgraded(kind, read_as_stored(path), path)


def read_as_stored(path: Path) -> Any:
    """Return the content of a JSON file, in whichever format it has."""
    try:
        return json.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(_("Cannot read {path}: {reason}.", path=path, reason=error.strerror)) from None
    except ValueError as error:
        raise InputError(_("{path} is not valid JSON: {error}.", path=path, error=error)) from None
