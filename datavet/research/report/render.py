"""The research report, as a page and as Markdown, with its tables, its figures and `results.json`."""

from pathlib import Path

from datavet.records import Record
from datavet.reports.html import render_markdown, render_page
from datavet.research.confirmation import given_rows
from datavet.research.report import methods
from datavet.research.report.charts import charts_of
from datavet.research.report.citations import cell_text
from datavet.research.report.report_input import ReportInput
from datavet.research.report.tables import csv_files, study_baseline, tables_of
from datavet.research.report.text import ReportText
from datavet.research.sealing import load
from datavet.storage.blobs import Blob, store_text
from datavet.storage.files import json_text

TEMPLATES = Path(__file__).with_name("templates")


class StudyReport(Record):
    """The written report."""

    headline: str
    markdown: str
    """The report without its figures, which are among `files`."""
    files: dict[str, Blob]
    unfinished: tuple[str, ...] = ()


def write_report(given: ReportInput) -> StudyReport:
    """Return the report as HTML and Markdown, with the files that go with it."""
    confirmed, state, text, data = given.confirmed, given.state, ReportText(given), load(given.confirmed.data)
    rows = {result.id: given_rows(data, at, result.planned) for at, result in enumerate(confirmed.results, 1)}
    tables = {result.id: list(tables_of(result, rows[result.id], given.title_of)) for result in confirmed.results}
    charts, titled = list(charts_of(given, data, rows)), given.with_titles()
    images = {chart.path: chart.file for chart in charts}
    images |= {f"figures/exploratory_{at}.png": figure.file for at, figure in enumerate(state.figures, 1)}
    values = {
        **dict(given),
        "text": text,
        "results": titled.confirmed.results,
        "cell_text": cell_text,
        "charts": charts,
        "tables": tables,
        "baseline": study_baseline(confirmed.results, given.title_of),
        "methods": methods.methods_paragraph(titled),
        "preparation": [methods.literature(given), *given.notes_on_reading],
        "limits": list(methods.limits(titled)),
    }
    inline = {name: blob.image_uri() for name, blob in images.items()}
    results = {
        "results": [result.content() for result in confirmed.results],
        "plan_hash": confirmed.plan_hash,
        "earlier_tests": len(confirmed.earlier_p_values),
        "exploratory": [exploration.model_dump() for exploration in state.explorations],
        "references": [reference.model_dump(exclude={"abstract"}) for reference in text.references],
        "unfinished": text.unfinished,
        "warnings": given.warnings,
        "repairs": given.repairs,
        "software": methods.software(),
        "decided_by": given.decided_by,
    }
    files = {
        "results.json": store_text(".json", json_text(results, "results")),
        "report.html": store_text(".html", render_page(TEMPLATES / "research.html", **values, images=inline)),
        "report.md": store_text(
            ".md", render_markdown(TEMPLATES / "research.md", **values, images={name: name for name in images})
        ),
    }
    return StudyReport(
        headline=text.headline,
        markdown=render_markdown(TEMPLATES / "research.md", **values, images={}),
        files=files | images | csv_files(confirmed.results, tables),
        unfinished=tuple(text.unfinished),
    )
