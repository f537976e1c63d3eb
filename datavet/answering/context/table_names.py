"""The names of the tables that come from files."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import takewhile
from pathlib import PurePosixPath

from datavet.db.names import tidy, unused

TOKEN = re.compile(r"\d+|[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|.")


def stem_of(file: str) -> str:
    return tidy(PurePosixPath(re.sub(r"\.(gz|bz2|xz)$", "", file)).stem) or "table"


def extension_of(file: str) -> str:
    return PurePosixPath(file).suffix[1:].lower()


def folder_of(file: str) -> str:
    return file.rpartition("/")[0]


def told_apart(paths: Iterable[str]) -> dict[str, str]:
    """Return what goes before the last part of each path: nothing, or the folders that tell it from its namesakes."""
    namesakes: dict[str, list[str]] = defaultdict(list)
    for path in dict.fromkeys(paths):
        namesakes[path.rpartition("/")[2].lower()].append(path)
    prefixes: dict[str, str] = {}
    for group in namesakes.values():
        for depth in range(max(path.count("/") for path in group) + 1):
            found = {path: "".join(f"{tidy(part)}_" for part in path.split("/")[-1 - depth : -1]) for path in group}
            if max(Counter(found.values()).values()) == 1:
                break
        prefixes |= found
    return prefixes


def common_stems(files: Sequence[str]) -> list[str]:
    """Return the words with which all the files' names start, both those and the ones that end them, or the latter.

    `sales_2023` and `sales_2024` give `sales`. Digits alone are no stem.
    """
    tokens = [TOKEN.findall(stem_of(file)) for file in files]

    def shared(rows: Iterable[Iterable[str]]) -> list[str]:
        places = zip(*rows, strict=False)
        return [place[0] for place in takewhile(lambda place: len(set(map(str.lower, place))) == 1, places)]

    start = shared(tokens)
    end = shared(reversed(row[len(start) :]) for row in tokens)[::-1]
    ends = [re.sub(r"^[\W_]+|[\W_]+$", "", "".join(words)) for words in (start, end)]
    stems = [stem for stem in ends if any(map(str.isalpha, stem))]
    return [stems[0], "_".join(stems)] if stems[1:] else stems


class Names:
    """Gives out table names, none of them twice."""

    def __init__(self) -> None:
        self._taken: set[str] = set()

    def take(self, *wanted: str) -> str:
        """Return the first of these names that is free, or else the last with a number added."""
        name = next((name for name in wanted if name.lower() not in self._taken), None)
        name = name or unused(wanted[-1], self._taken, "_")
        self._taken.add(name.lower())
        return name
