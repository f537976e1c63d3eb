"""The parts of a research agent's first message that several agents share."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from datavet.agents.quoting import page, quote
from datavet.meaning.personal import masked_within
from datavet.research.agents.tool_context import ResearchToolContext, Sections
from datavet.research.hypotheses.study_design import StudyDesign
from datavet.research.hypotheses.variables import Columns
from datavet.research.report.citations import HOW_TO_CITE, citation_texts
from datavet.research.results import HypothesisResult
from datavet.text.formatting import shortened
from datavet.text.translation import language

RANDOMISED = "Its exposure was randomised, so causal words are allowed."


def _column_line(columns: Columns, name: str, send_values: bool) -> str:
    """Return a column's name, kind and counts, with its range or commonest labels if values may be sent."""
    cells, kind = columns.table[name], columns.kinds[name]
    line = f"{quote(name)} {kind}, {cells.nunique()} distinct"
    if cells.hasnans:
        line += f", {cells.isna().sum()} null"
    if kind == "personal":
        return f"{line}, masked"
    if not send_values or kind == "identifier" or not cells.count():
        return line
    if kind == "date":
        return f"{line}: {cells.min()} to {cells.max()}"
    if kind in ("quantity", "count") and cells.nunique() > 6:
        return f"{line}: {cells.min():.6g} to {cells.max():.6g}, median {cells.median():.6g}"
    common = columns.label_counts(name)[:6].items()
    return f"{line}: " + ", ".join(
        f"{quote(shortened(masked_within(str(label)), 40))} ×{count}" for label, count in common
    )


def _design_lines(design: StudyDesign, names: Iterable[str]) -> Iterator[str]:
    """Yield what the columns suggest of the study's design. No line quotes a cell."""
    for survival in design.survival[:3]:
        duration, flag = quote(survival.duration), quote(survival.flag)
        yield f"{duration} may be the `duration` until the event in {flag}, or censoring."
    for key, name in (("weights", design.weights), ("frequency", design.frequency)):
        if name:
            yield f"{quote(name)} may be the `{key}`."
    for name in list(names)[:60]:
        if offset := design.offset_for(name):
            yield f"{quote(offset)} may be the `offset` of {quote(name)}."
        if name in design.pairs:
            yield f"{quote(design.pairs[name])} may be the `before` of {quote(name)}."
        if design.order_of(name):
            yield f"{quote(name)} may be an ordered scale."


def study_sections(context: ResearchToolContext, most_chars: int, with_columns: bool = True) -> Sections:
    """Return the sections on the user's aim and, with `with_columns`, on the exploration rows."""
    study, sealed = context.study, context.study.sealed
    aim = [f"The user asks: {quote(shortened(study.question, 2_000))}"] if study.question else []
    aim += [f"The outcome of interest is {quote(study.outcome)}."] if study.outcome else []
    sections = {"Aim": "\n".join(aim) or "The user asks what the table shows."}
    if language() != "en":
        sections["Language"] = "Write all that the user will read in Brazilian Portuguese."
    if with_columns:
        columns = study.columns()
        lines = (_column_line(columns, name, context.send_values) for name in study.kinds)
        sections["The table"] = "\n".join(
            [
                f"{sealed.exploration_rows} exploration rows are the table `data` in SQL and code. Another "
                f"{sealed.confirmation_rows} ({sealed.rule}) are sealed, and no agent sees them.",
                *study.warnings,
                *_design_lines(StudyDesign(columns, sealed.rule.frequency), study.kinds),
                page(lines, len(study.kinds), most_chars // 3, "Query DESCRIBE data."),
            ]
        )
    return sections


def results_sections(context: ResearchToolContext, most_chars: int) -> Sections:
    """Return the sections on the confirmatory results, the team's work so far, and how to cite them."""
    state, texts = context.state, citation_texts(context.results, context.state)

    def result_line(result: HypothesisResult) -> str:
        in_words, crude = quote(result.planned.in_words(context.send_values)), texts.get(f"{result.id}.crude_estimate")
        figures = f"{result.summary()}; crude {crude}; {result.found.n} rows ({result.rows})"
        return " ".join(
            [
                f"{result.id} is {result.verdict_shown}: {in_words} {figures}.",
                *([RANDOMISED] if result.planned.hypothesis.randomised else []),
                *result.notes(context.send_values),
            ]
        )

    def paged(lines: list[Any]) -> str:
        return page(lines, len(lines), most_chars // 6, "") if lines else ""

    return {
        "Confirmatory results, which are final (the table `results`)": "\n".join(map(result_line, context.results)),
        "Exploratory results": paged(
            [
                f"{exploration.id}: {quote(exploration.title)} "
                f"{shortened(quote([exploration.columns, *exploration.rows]), 600)}"
                for exploration in state.explorations
            ]
        ),
        "Figures": paged([quote(figure.caption) for figure in state.figures]),
        "Retrieved works": paged(
            [json.dumps(work.model_dump(exclude={"url"}), ensure_ascii=False) for work in state.works or ()]
        ),
        "The team's notes": state.notes,
        "The user's requests after seeing the report": "\n".join(map(quote, state.requests)),
        "How to write": HOW_TO_CITE,
    }
