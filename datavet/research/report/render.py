"""The research report, as a page and as Markdown, with its tables, its figures and `results.json`."""

import warnings
from functools import partial
from pathlib import Path

from datavet.records import Record
from datavet.reports.html import render_markdown, render_page
from datavet.research.confirmation import given_rows
from datavet.research.report import figures, methods
from datavet.research.report.citations import cell_text
from datavet.research.report.report_input import ReportInput
from datavet.research.report.tables import csv_files, tables_of
from datavet.research.report.text import ReportText
from datavet.research.sealing import load
from datavet.storage.blobs import Blob, store, store_text
from datavet.storage.files import json_text

TEMPLATES = Path(__file__).with_name("templates")


class StudyReport(Record):
    """The written report."""

    headline: str
    markdown: str
    """The report without its figures, which are among `files`."""
    files: dict[str, Blob]
    unfinished: tuple[str, ...] = ()


def _charts(given: ReportInput) -> dict[str, Blob]:
    data = load(given.confirmed.data)
    # A font may lack a label's characters.
    with warnings.catch_warnings(action="ignore"):
        return {
            f"figures/{result.id}.png": store(
                ".png", partial(figures.draw, result, given_rows(data, at, result.planned), given.title_of)
            )
            for at, result in enumerate(given.confirmed.results, 1)
            if result.found.adjusted
        }


def write_report(given: ReportInput) -> StudyReport:
    """Return the report as HTML and Markdown, with the files that go with it."""
    confirmed, state, text = given.confirmed, given.state, ReportText(given)
    images = _charts(given) | {
        f"figures/exploratory_{at}.png": figure.file for at, figure in enumerate(state.figures, 1)
    }
    values = {
        **dict(given),
        "text": text,
        "results": confirmed.results,
        "cell_text": cell_text,
        "tables_of": tables_of,
        "methods": methods.methods_paragraph(given),
        "preparation": [methods.literature(given), *given.notes_on_reading],
        "limits": list(methods.limits(given)),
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
        files=files | images | csv_files(confirmed.results),
        unfinished=tuple(text.unfinished),
    )
