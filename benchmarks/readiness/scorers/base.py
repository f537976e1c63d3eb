"""What every scorer has."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import ClassVar

from cases import Case
from runs import Runs


class Scorer(ABC):
    """A scorer's docstring is its entry in `--help`."""

    cases: ClassVar[Callable[[Path], Iterator[Case]]]
    """The source of its tables, which takes `--data`."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()

    @abstractmethod
    def score(self, case: Case, runs: Runs) -> Iterator[str]:
        """Yield the lines to print about one table."""

    def totals(self) -> Iterator[str]:
        """Yield the lines to print about all the tables."""
        yield from ()

    def share(self, part: str, whole: str) -> str:
        """Return one count out of another, as `3 of 4 (75.0%)`."""
        count, total = self.counts[part], self.counts[whole]
        return f"{count} of {total} ({count / max(total, 1):.1%})"
