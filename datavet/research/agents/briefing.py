"""The parts of a research agent's first message that several agents share."""

import json
from collections.abc import Collection, Iterable, Iterator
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


def study_sections(context: ResearchToolContext, most_chars: int, described: Collection[str] | None) -> Sections:
    """Return the sections on the user's aim and on the exploration rows.

    The `described` columns get their counts and values, and the others their names. None leaves the rows out.
    """
    study, sealed = context.study, context.study.sealed
    aim = [f"The user asks: {quote(shortened(study.question, 2_000))}"] if study.question else []
    aim += [f"The outcome of interest is {quote(study.outcome)}."] if study.outcome else []
    sections = {"Aim": "\n".join(aim) or "The user asks what the table shows."}
    if language() != "en":
        sections["Language"] = "Write all that the user will read in Brazilian Portuguese."
    lines = list(study.warnings)
    if described is not None:
        lines.append(
            f"{sealed.exploration_rows} exploration rows are the table `data` in SQL and code. Another "
            f"{sealed.confirmation_rows} ({sealed.rule}) are sealed, and no agent sees them."
        )
    if described:
        columns = study.columns()
        shown = (_column_line(columns, name, context.send_values) for name in described)
        lines += _design_lines(StudyDesign(columns, sealed.rule.frequency), described)
        lines.append(page(shown, len(described), most_chars // 3, "Query DESCRIBE data."))
    if described is not None and (others := [name for name in study.kinds if name not in described]):
        lines.append(page(map(quote, others), len(others), most_chars // 12, "").replace("\n", " "))
    return sections | {"The table": "\n".join(lines)}


def chart_sections(context: ResearchToolContext) -> Sections:
    """Return the section that lists the standard charts, so that nobody draws one again."""
    lines = ["The rows left out, and a forest plot of all estimates."]
    for result in filter(lambda result: result.found.adjusted, context.results):
        test = result.planned.test
        shown = ", ".join(map(quote, filter(None, (test.duration, test.exposure or test.before, test.by))))
        lines.append(f"{result.id}: {quote(test.outcome)} by {shown}, with intervals.")
    return {"Charts that the report already has": "\n".join(lines)}


def writing_sections(context: ResearchToolContext) -> Sections:
    """Return the sections on how to cite results, and on what to call their columns."""
    used = dict.fromkeys(name for result in context.results for name in result.planned.columns)
    titles = {name: shortened(context.titles[name], 80) for name in used if name in context.titles}
    return {"What readers call the columns": quote(titles) if titles else "", "How to write": HOW_TO_CITE}


def results_sections(context: ResearchToolContext, most_chars: int) -> Sections:
    """Return the sections on the confirmatory results and on what the team has added."""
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
        "The user's requests after seeing the report": "\n".join(map(quote, state.requests)),
    }
