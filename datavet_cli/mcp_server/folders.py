"""The folders to which the server is confined. Every path that a client names passes through here."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from datavet.errors import InputError, Refusal, nearest
from datavet.system.paths import typed_path
from datavet.text.translation import _


class Folders:
    def __init__(self, given: Sequence[Path]) -> None:
        self.roots = [typed_path(folder).resolve() for folder in given]
        if wrong := [root for root in self.roots if not root.is_dir()]:
            raise InputError(_("{path} is not a folder.", path=wrong[0]))

    def to_read(self, given: str) -> Path:
        """Return the file or folder, or refuse. A relative path is looked for in each folder in turn."""
        places = self._places(given)
        if not (path := next((place for place in places if place.exists()), None)):
            beside = [other for place in places if place.parent.is_dir() for other in place.parent.iterdir()]
            near = nearest(places[0].name, [other.name for other in beside if self._holds(other)])
            raise Refusal(f"There is no file or folder {given}." + (f" Did you mean {near}?" if near else ""))
        if not (path.is_file() or path.is_dir()):
            raise Refusal(f"{given} is not an ordinary file.")
        for link in _links_read_with(path):
            if not self._holds(Path(os.path.realpath(link))):
                raise Refusal(f"{given} cannot be read, since the link {link.name} leads out of the served folders.")
        return path

    def has(self, given: str) -> bool:
        return any(place.exists() for place in self._places(given))

    def to_write(self, given: str) -> Path:
        """Return where a new folder goes. A relative path is in the first served folder."""
        return self._places(given)[0]

    def _places(self, given: str) -> list[Path]:
        """Return what the path can mean, with links and `..` resolved. Whether an outside path exists is never told."""
        is_a_path = "://" not in given and "\0" not in given
        places = [Path(os.path.realpath(root / typed_path(given))) for root in self.roots] if is_a_path else []
        if not (inside := [place for place in places if self._holds(place)]):
            raise Refusal(
                f"Only paths in these folders are served, and no hidden ones: {', '.join(map(str, self.roots))}."
            )
        return inside

    def _holds(self, path: Path) -> bool:
        """Hidden files, such as `.env`, are no data."""
        return any(
            path.is_relative_to(root) and not any(part.startswith(".") for part in path.relative_to(root).parts)
            for root in self.roots
        )


def _links_read_with(path: Path) -> Iterator[Path]:
    """Yield the links that reading the path may follow: any under a folder, or a file's companions.

    Those are a database's journal, a SAS file's catalog, and a recipe's suite.
    """
    if path.is_file():
        for other in path.parent.iterdir():
            is_a_journal = other.name.startswith((f"{path.name}-", f"{path.name}."))
            is_a_catalog = (path.suffix.lower(), other.suffix.lower()) == (".sas7bdat", ".sas7bcat")
            is_a_suite = (path.name, other.name) == ("recipe.json", "suite.json")
            if (is_a_journal or is_a_catalog or is_a_suite) and other.is_symlink():
                yield other
        return
    seen, waiting = {path}, [path]
    while waiting:
        for entry in waiting.pop().iterdir():
            if entry.name.startswith(".") and "=" not in entry.name and entry.is_dir():
                continue
            if entry.is_symlink():
                yield entry
            if entry.is_dir() and (folder := entry.resolve()) not in seen:
                seen.add(folder)
                waiting.append(folder)
