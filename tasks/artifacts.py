"""Publish a run's results as Prefect artifacts, without cell values if the server may not see them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from prefect.artifacts import create_image_artifact, create_markdown_artifact

from datavet.reports.markdown import escaped, table
from datavet.storage.blobs import IMAGE_TYPES, Blob, store_text
from datavet.text.formatting import counted, numeral
from datavet.text.translation import _
from tasks.reporting import may_share_values

# Imported for types only, so that a flow does not load the other jobs' modules.
if TYPE_CHECKING:
    from datavet.answering.answer import Answer
    from datavet.answering.evaluation.scoring import Scores
    from datavet.readiness.planning.preparation import PreparedTables
    from datavet.readiness.report import render as readiness
    from datavet.recipes.contract.alarms import Report
    from datavet.recipes.history import History
    from datavet.research.report import render as research
    from datavet.research.results import HypothesisResult

MOST_ROWS = 500
MOST_CHARTS = 40


def show_readiness(reported: readiness.ReadinessReport, prepared: PreparedTables) -> None:
    """Publish the findings, the charts and the recipe."""
    verdict, shares = reported.verdict, may_share_values()
    parts = [f"# {verdict.headline}", escaped(verdict.summary if shares else verdict.summary_without_cells)]
    # Prefect's tables give every column the same room, which prose does not survive.
    for finding in verdict.findings[:MOST_ROWS]:
        facts = (
            f"{_(finding.outcome.state)}, {_(finding.finding.severity)}, {_('Count')} {numeral(finding.finding.count)}"
        )
        parts += [f"**{escaped(finding.title_in(finding.finding.column))}** ({facts})"]
        action = finding.outcome.explanation
        key = _("Its key is {key}", key=finding.finding.key) if finding.outcome.command else ""
        if shares:
            parts.append(f"> {escaped(finding.finding.evidence)} {escaped(action)} {escaped(key)}")
    if any(finding.outcome.command for finding in verdict.findings) and shares:
        parts.append(_("To decide a finding, run again with its key in --accept or --refuse."))
    if rest := verdict.findings[MOST_ROWS:]:
        parts.append(_("The report lists {findings} more.", findings=counted(len(rest), "finding")))
    create_markdown_artifact("\n\n".join(parts), "readiness-findings", "Findings")
    if reported.findings_picture and may_share_values():
        create_image_artifact(reported.findings_picture.image_uri(), "readiness-charts", "Charts")
    if reported.score_picture:
        create_image_artifact(reported.score_picture.image_uri(), "readiness-score", "Score")
    steps = [
        f"{at}. **{step.op}** {escaped(', '.join(step.columns))}"
        + (f": {escaped(step.description)} {escaped(step.change.describe(None))}" if shares else "")
        for at, step in enumerate(prepared.steps[:MOST_ROWS], 1)
    ]
    create_markdown_artifact("\n".join([f"# {_('Recipe')}\n", *steps]), "readiness-recipe", "Recipe")


def show_check(report: Report, history: History) -> None:
    """Publish a later file's alarms, and the charts of the history."""
    from datavet.recipes.history_charts import history_lines, history_sentence
    from datavet.reports.lines import lines_picture

    shares = may_share_values()
    header = [_("Level"), _("Key"), _("Rows"), *([_("Evidence")] if shares else [])]
    alarms = [*((alarm.level, alarm) for alarm in report.alarms), *((_("ignored"), alarm) for alarm in report.ignored)]
    rows = [[level, alarm.key, numeral(alarm.rows), alarm.evidence][: len(header)] for level, alarm in alarms]
    parts = [f"# {_('Validation')}", escaped(report.summary), escaped(report.score or "")]
    parts += [table(header, rows[:MOST_ROWS])] if rows else []
    lines = history_lines(history, with_means=shares)
    if lines:
        parts.append(escaped(history_sentence(history)))
        picture = store_text(".svg", lines_picture(lines[:MOST_CHARTS]))
        create_image_artifact(picture.image_uri(), "apply-history", "History")
    if rows[MOST_ROWS:] or lines[MOST_CHARTS:]:
        parts.append(_("The report has more alarms or charts than fit here."))
    create_markdown_artifact("\n\n".join(filter(None, parts)), "apply-validation", "Validation")


def show_research(reported: research.StudyReport, results: tuple[HypothesisResult, ...]) -> None:
    """Publish the report and its figures, or only the verdicts if values are withheld."""
    if not may_share_values():
        verdicts = table(
            [_("Hypothesis"), _("Verdict"), _("Warning")],
            [[result.planned.in_words(False), result.verdict_shown, " ".join(result.warnings)] for result in results],
        )
        create_markdown_artifact(f"# {reported.headline}\n\n{verdicts}", "research-report", "Report")
        return
    create_markdown_artifact(reported.markdown, "research-report", "Report")
    figures = {name: file for name, file in reported.files.items() if file.suffix in IMAGE_TYPES}
    for number, (name, file) in enumerate(figures.items(), 1):
        create_image_artifact(file.image_uri(), f"research-figure-{number}", name)


def show_draft(reported: research.StudyReport, number: int) -> None:
    """Publish a report that waits for the user's review, unless values are withheld."""
    if may_share_values():
        create_markdown_artifact(reported.markdown, "research-draft", f"Draft {number}")


def show_answer(answer: Answer, chart: Blob | None) -> None:
    """Publish the answer's first rows and its code, or only the row count if values are withheld."""
    if not may_share_values():
        body = f"{counted(len(answer.rows), 'row')}. The values are kept from this server."
    elif answer.source == "none":
        body = escaped(answer.reason)
    else:
        rows = table(list(map(escaped, answer.columns)), answer.rows[:MOST_ROWS])
        code = "".join(f"    {line}\n" for line in answer.code.splitlines())
        prose = [escaped(answer.explanation), *(f"- {escaped(assumption)}" for assumption in answer.assumptions)]
        body = "\n\n".join(filter(None, [*prose, rows, f"{counted(len(answer.rows), 'row')}.", code]))
        if chart:
            create_image_artifact(chart.image_uri(), "ask-chart", "Chart")
    create_markdown_artifact(f"# Answer\n\n{body}", "ask-answer", "Answer")


def show_scores(scores: Scores, picture: Blob) -> None:
    """Publish each task's score, and the chart."""
    width = None if may_share_values() else -1
    rows = [[task.task_id, f"{task.score:.2f}", task.explanation][:width] for task in scores.tasks[:MOST_ROWS]]
    by_task = table(["Task", "Score", "Explanation"][:width], rows)
    create_markdown_artifact(f"# Scores\n\n{scores}\n\n{by_task}", "benchmark-scores", "Scores")
    create_image_artifact(picture.image_uri(), "benchmark-chart", "Chart")
