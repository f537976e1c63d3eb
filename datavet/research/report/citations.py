"""Prose cites results as {{H1}} and works as [@W1a2b3c]. Code fills them in."""

import re
from collections.abc import Sequence

from datavet.records import Scalar
from datavet.research.results import HypothesisResult
from datavet.research.rounding import interval, number, p_text, rounded
from datavet.research.team_state import TeamState
from datavet.text.formatting import numeral
from datavet.text.translation import _

RESULT = re.compile(r"\{\{\s*(.*?)\s*\}\}")
WORK = re.compile(r"\[@([^\]]*)\]")
HOW_TO_CITE = """Never type a figure: cite it, and code fills it in.
- {{H1}} gives the estimate with its interval and p-value, in brackets.
- {{H1.estimate}}, {{H1.ci}}, {{H1.crude_estimate}}, {{H1.n}} and {{H1.verdict}} give one part.
- {{id.column}} gives a cell of an exploratory result that has one row. {{id}} refers to a longer one, which is printed.
- [@id] cites a retrieved work. No other work may be cited.
Claim no more than a result's verdict, and word no association as a cause, unless its exposure was randomised."""


def cell_text(cell: Scalar) -> str:
    if isinstance(cell, float):
        return number(cell) if cell != round(cell) else numeral(cell, ",.0f")
    return "" if cell is None else numeral(cell) if type(cell) is int and abs(cell) >= 10_000 else str(cell)


def citation_texts(results: Sequence[HypothesisResult], state: TeamState) -> dict[str, str]:
    """Return the text that each citation stands for, by its key, such as `H1` or `H1.estimate`."""
    texts: dict[str, str] = {}
    for result in results:
        parts = {"n": numeral(result.found.n), "verdict": result.verdict_shown}
        for name, p in (
            ("p", result.found.adjusted.p if result.found.adjusted else None),
            ("p_adjusted", result.p_adjusted),
        ):
            parts |= {} if p is None else {name: p_text(p).removeprefix("= ")}
        if effect := result.single:
            parts |= {"estimate": rounded(effect)[0], "ci": interval(effect)}
            parts |= {"crude_estimate": rounded(result.found.crude)[0]} if result.found.crude else {}
        texts |= {
            result.id: f"({result.id}: {result.summary()})",
            **{f"{result.id}.{name}": text for name, text in parts.items()},
        }
    for made in state.explorations:
        only_row = dict(zip(made.columns, made.rows[0], strict=True)) if len(made.rows) == 1 else {}
        cells = {f"{made.id}.{name}": f"{cell_text(cell)} ({_('exploratory')})" for name, cell in only_row.items()}
        texts |= {
            **cells,
            made.id: next(iter(cells.values())) if len(cells) == 1 else f"({_('exploratory')}: {made.title})",
        }
    return texts


def cited_works(text: str) -> list[str]:
    """Return the ids of the works that the text cites, in order."""
    return [citation.strip(" @") for found in WORK.findall(text) for citation in re.split("[;,]", found)]


def fill_citations(text: str, texts: dict[str, str], numbers: dict[str, str]) -> str:
    """Return the text with its citations filled in. `numbers` holds each work's mark in the list of references."""
    marked = WORK.sub(lambda found: f"[{', '.join(numbers[cited] for cited in cited_works(found[0]))}]", text)
    bare = re.sub(
        r"\((\{\{\s*\w+\s*\}\})\)",
        lambda found: found[1] if texts[found[1].strip("{} ")][:1] == "(" else found[0],
        marked,
    )
    return RESULT.sub(lambda found: texts[found[1]], bare)
