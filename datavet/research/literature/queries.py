"""Build and check search queries, so that no cell of the table is sent to a service."""

import re
from collections.abc import Sequence

from datavet.db.database import database
from datavet.db.names import word_set, words_in
from datavet.db.sql import literal, parquet_source
from datavet.errors import Refusal
from datavet.research.literature import services
from datavet.research.literature.works import Work
from datavet.research.results import HypothesisResult
from datavet.storage.blobs import Blob

EVERYDAY = word_set("and the for not yes none all other true false")


def check_query(query: str, exploration: Blob) -> None:
    """Raise `Refusal` if the query holds a cell's value. Words of column names are allowed, even if a cell has them."""
    if not query.strip() or len(query) > 200:
        raise Refusal("A query has a few words, and 200 characters at most.")
    with database() as db:
        source = parquet_source(exploration.path)
        free = EVERYDAY | {word for name, *_ in db.rows(f"DESCRIBE FROM {source}") for word in words_in(name)}

        def spaced(text: str) -> str:
            return rf"trim(regexp_replace(lower({text}), '[^\p{{L}}\p{{N}}]+', ' ', 'g'))"

        cells = f"SELECT DISTINCT unnest([*COLUMNS(*)]) AS cell FROM (SELECT COLUMNS(*)::VARCHAR FROM {source})"
        plain = spaced(r"regexp_replace(cell, '\.0$', '')")
        found = db.values(
            f"""SELECT words FROM (SELECT {plain} AS words FROM ({cells}))
            WHERE length(words) > 2 AND contains(' ' || {spaced(literal(query))} || ' ', ' ' || words || ' ')"""
        )
    if held := [phrase for phrase in found if not set(re.findall(r"\w+", phrase)) <= free]:
        raise Refusal(f"Queries must hold no value of the table, and {held[0]!r} is one. Use more general words.")


def related_works(results: Sequence[HypothesisResult]) -> tuple[Work, ...] | None:
    """Return works found by the tested columns' names, for a run without a model. None if no service answered."""
    works: dict[str, Work] | None = None
    sources = ["openalex", "crossref"]
    for pair in list(dict.fromkeys(result.planned.hypothesis.pair for result in results))[:5]:
        while sources:
            try:
                found = services.search(sources[0], " ".join(word for name in pair for word in words_in(name)))
                works = (works or {}) | {work.id: work for work in found[:3]}
                break
            except Refusal:
                sources.pop(0)
    return None if works is None else tuple(works.values())
