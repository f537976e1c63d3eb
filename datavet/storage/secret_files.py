"""Files that hold one secret, which only their owner can read."""

from pathlib import Path

from datavet.storage.files import replacing


def read_secret(path: Path) -> str | None:
    """Return the secret, or None if the file is missing or empty."""
    try:
        return path.read_text(encoding="utf-8").removesuffix("\n") or None
    except FileNotFoundError:
        return None


def write_secret(path: Path, secret: str) -> None:
    with replacing(path) as draft:
        draft.touch(0o600)
        draft.chmod(0o600)
        draft.write_text(f"{secret}\n", encoding="utf-8")
