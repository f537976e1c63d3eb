"""Parsing each spelling once, where a large column repeats a few."""

from collections.abc import Callable

from datavet.db.sql import lookup
from datavet.db.summaries import Rows

FROM_ROWS = 50_000
MOST_SPELLINGS = 10_000


def per_spelling(ask: Callable[[str], Rows], source: str, text: str, parse: Callable[[str], str], sql_type: str) -> str:
    """Return SQL equal to `parse(text)` on the rows of `source`: a look-up if there are few distinct values."""
    values = f"(SELECT DISTINCT {text} AS spelling FROM {source} WHERE {text} IS NOT NULL)"
    if ask(f"SELECT approx_count_distinct({text}) FROM {source}")[0][0] > MOST_SPELLINGS:
        return parse(text)
    parsed = ask(f"SELECT spelling, ({parse('spelling')})::VARCHAR FROM {values} ORDER BY 1")
    return lookup(text, dict(parsed), sql_type, is_among_them=True)
