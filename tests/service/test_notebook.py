"""The manual's notebook, and a result as a notebook shows it."""

import nbformat
from nbclient import NotebookClient

import datavet
from tests.support.tables import ROOT, plain_table


def printed(notebook):
    return [
        output.get("text") or output["data"]["text/plain"]
        for cell in notebook.cells
        for output in cell.get("outputs", ())
    ]


def test_the_notebook_shows_what_it_gives_today():
    stored, fresh = (nbformat.read(ROOT / "docs/vetting.ipynb", 4) for _ in range(2))
    NotebookClient(fresh, resources={"metadata": {"path": ROOT / "docs"}}).execute()
    assert printed(fresh) == printed(stored)


def test_a_result_leaves_the_styles_of_the_page_alone(page):
    look = "getComputedStyle(document.querySelector('h1')).font + getComputedStyle(document.body).background"
    page.set_content("<h1>Notes</h1>")
    before = page.evaluate(look)
    page.set_content(f"<h1>Notes</h1>{datavet.vet(plain_table(), 'y')._repr_html_()}")
    assert page.frame_locator("iframe").locator(".verdict h2").inner_text() == "Ready"
    assert page.evaluate(look) == before
