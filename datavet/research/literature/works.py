"""A work that a search returned. Only these can be cited."""

import hashlib
import re
import warnings
from collections.abc import Iterable
from contextlib import suppress

from bs4 import BeautifulSoup
from pydantic import ValidationError

from datavet.records import Record
from datavet.text.formatting import shortened


class Work(Record):
    id: str
    title: str
    url: str
    authors: tuple[str, ...] = ()
    year: int | None = None
    retracted: bool = False
    abstract: str = ""

    @property
    def reference(self) -> str:
        authors = ", ".join(self.authors[:3]) + (" et al." if len(self.authors) > 3 else "")
        opening = " ".join(filter(None, [authors, f"({self.year})" if self.year else ""]))
        title = f"{self.title.rstrip('.')}."
        return f"{opening}. {title}" if opening else title


def plain_text(markup: str | None) -> str:
    """Return the text of an HTML page or fragment on one line, without its scripts, styles and navigation."""
    # Beautiful Soup warns of XML, and of text that looks like an address. Without the space, a last "R&D" loses its &.
    with warnings.catch_warnings(action="ignore"):
        page = BeautifulSoup(f"{markup or ''} ", "html.parser")
    for menu in page("nav"):
        menu.extract()
    return " ".join(page.get_text(" ").split())


def work_if_citable(
    title: str | None,
    url: str | None,
    abstract: str | None,
    authors: Iterable[str | None] = (),
    year: int | None = None,
    retracted: bool = False,
) -> list[Work]:
    """Return a list of the one work, or an empty list if it lacks a title or a web address."""
    if not title or not url or not re.fullmatch(r"https?://[^\s<>]+", url):
        return []
    return [
        Work(
            id="W" + hashlib.sha256(url.lower().encode()).hexdigest()[:6],
            title=shortened(plain_text(title), 300),
            url=url,
            authors=tuple(filter(None, authors))[:4],
            year=year,
            retracted=retracted or bool(re.match(r"(?i)\W*(?:retracted(?: article)?|withdrawn) ?:", title)),
            abstract=shortened(plain_text(abstract), 700),
        )
    ]


def as_lines(works: Iterable[Work]) -> str:
    """Return the works as JSON lines, for a tool's result."""
    return "\n".join(work.model_dump_json(exclude_defaults=True) for work in works) or "Nothing was found."


def from_lines(text: str) -> list[Work]:
    """Return the works in a text from `as_lines`, skipping any line that is not a whole work."""
    works = []
    for line in text.split("\n"):
        with suppress(ValidationError):
            works.append(Work.model_validate_json(line))
    return works
