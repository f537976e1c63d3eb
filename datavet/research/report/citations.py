"""Prose cites results as {{H1}} and works as [@W1a2b3c]. Code fills them in."""

import re
from collections.abc import Sequence

from datavet.agents.references import CELL, REFERENCE, resolved
from datavet.db.read_only import Rows
from datavet.errors import Refusal
from datavet.records import Scalar
from datavet.research.report.facts import further_effects, group_rows
from datavet.research.results import HypothesisResult
from datavet.research.rounding import interval, number, p_text, rounded
from datavet.research.statistics.effects import Effect
from datavet.research.team_state import TeamState
from datavet.text.formatting import numeral
from datavet.text.translation import _

RESULT = REFERENCE
WORK = re.compile(r"\[@([^\]]*)\]")
HOW_TO_CITE = """Never type a figure: cite it, and code fills it in.
- {{H1}} gives the estimate with its interval and p-value, in brackets.
- {{H1.estimate}}, .ci, .p, .crude_estimate, .n and .verdict give one part. {{H1.estimate[label]}} is one group's.
- {{id.column[label]}} is a cell of an exploratory result, of H1_groups, or of your first query, q1. Omit [label] for \
an only row. {{id}} refers to a whole table. {{q1.a / q1.b %}} is a share.
- [@id] cites a retrieved work. No other work may be cited.
Claim no more than a result's verdict, and word no association as a cause, unless its exposure was randomised."""


def cell_text(cell: Scalar) -> str:
    if isinstance(cell, float):
        return number(cell) if cell != round(cell) else numeral(cell, ",.0f")
    return "" if cell is None else numeral(cell) if type(cell) is int and abs(cell) >= 10_000 else str(cell)


class Citations(dict[str, str]):
    """The text that each citation stands for. Any other cell of the `tables`, or arithmetic on cells, is worked out."""

    def __init__(self, texts: dict[str, str], tables: dict[str, Rows], exploratory: set[str]) -> None:
        super().__init__(texts)
        self._tables, self._exploratory = tables, exploratory

    def __missing__(self, key: str) -> str:
        text = resolved(key, self._tables)
        return f"{text} ({_('exploratory')})" if self._exploratory.intersection(_names_in(key)) else text

    def fault_of(self, key: str) -> str | None:
        """Return why the citation stands for nothing, or None."""
        try:
            self[key]
        except Refusal as refusal:
            # The columns of a table of groups may quote cells, which the user may withhold from the model.
            is_of_groups = any(name.endswith("_groups") and name in self._tables for name in _names_in(key))
            return "That table of groups has no such cell." if is_of_groups else str(refusal)
        return None


def _names_in(key: str) -> set[str]:
    return {cell["result"] for cell in CELL.finditer(key)}


def _parts(effect: Effect) -> dict[str, str]:
    return {"estimate": rounded(effect)[0], "ci": interval(effect), "p": p_text(effect.p).removeprefix("= ")}


def citation_texts(results: Sequence[HypothesisResult], state: TeamState) -> Citations:
    """Return the text that each citation stands for, by its key, such as `H1` or `H1.estimate`."""
    texts, tables = dict[str, str](), dict[str, Rows]()
    for result in results:
        found, parts = result.found, {"n": numeral(result.found.n), "verdict": result.verdict_shown}
        numbers: dict[str, Scalar] = {"n": found.n, "left_out": sum(found.left_out.values())}
        for name, p in (("p", found.adjusted.p if found.adjusted else None), ("p_adjusted", result.p_adjusted)):
            parts |= {} if p is None else {name: p_text(p).removeprefix("= ")}
        if effect := result.single:
            parts |= _parts(effect) | ({"crude_estimate": rounded(found.crude)[0]} if found.crude else {})
            numbers |= {"estimate": effect.estimate, "low": effect.ci[0], "high": effect.ci[1]}
            numbers |= {"crude_estimate": found.crude.estimate} if found.crude else {}
        for label, further in further_effects(result).items():
            parts |= {f"{name}[{label}]": text for name, text in _parts(further).items()}
        texts |= {f"{result.id}.{name}": text for name, text in parts.items()}
        texts[result.id] = f"({result.id}: {result.summary()})"
        tables[result.id] = Rows(list(numbers), [list(numbers.values())])
        if groups := group_rows(result):
            tables[f"{result.id}_groups"] = groups
    for made in state.explorations:
        tables[made.id] = Rows(made.columns, made.rows)
        only_row = dict(zip(made.columns, made.rows[0], strict=True)) if len(made.rows) == 1 else {}
        cells = {f"{made.id}.{name}": f"{cell_text(cell)} ({_('exploratory')})" for name, cell in only_row.items()}
        texts |= {
            **cells,
            made.id: next(iter(cells.values())) if len(cells) == 1 else f"({_('exploratory')}: {made.title})",
        }
    return Citations(texts, tables, {made.id for made in state.explorations})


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
