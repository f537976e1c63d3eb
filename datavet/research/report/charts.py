"""Which charts a report has, each drawn and captioned."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd

from datavet.research.report import figures, forest, row_flow, trajectories
from datavet.research.report.report_input import ReportInput
from datavet.research.results import HypothesisResult
from datavet.storage.blobs import Blob, store
from datavet.text.formatting import listed
from datavet.text.translation import _


@dataclass(frozen=True)
class Chart:
    section: str
    """"rows", "results", or a result's id."""
    path: str
    caption: str
    file: Blob


def charts_of(given: ReportInput, table: pd.DataFrame, rows: dict[str, pd.DataFrame]) -> Iterator[Chart]:
    """Yield the charts in the report's order. `rows` has those of the `table` that each result was given, by its id."""
    results, title_of = given.confirmed.results, given.title_of
    tested = [result for result in results if not result.planned.objection]
    if branches := [(result.id, row_flow.branch_of(result, table, rows[result.id], title_of)) for result in tested]:
        draw = partial(row_flow.draw, branches)
        yield _chart("rows", "flow", _("The rows that each test used, and those that it left out."), draw)
    panels = forest.panels_of(results, title_of, given.unit_of_slope)
    if panels and max(len(results), sum(map(len, panels.values()))) > 1:
        yield _chart("results", "forest", _forest_caption(results), partial(forest.draw, panels))
    followed = set()
    for result in (result for result in results if result.found.adjusted):
        test, arguments = result.planned.test, (result, rows[result.id], title_of)
        yield _chart(result.id, result.id, figures.caption_of(*arguments), partial(figures.draw, *arguments))
        course = (test.outcome, test.event, test.visit, test.arms, test.by_levels, result.planned.conditions)
        if (
            trajectories.has_trajectories(test, rows[result.id])
            and test.exposure != test.visit
            and course not in followed
        ):
            caption, draw = trajectories.caption_of(*arguments), partial(trajectories.draw, *arguments)
            yield _chart(result.id, f"{result.id}_trajectories", caption, draw)
        followed.add(course)


def _chart(section: str, name: str, caption: str, draw: Callable[[Path], None]) -> Chart:
    return Chart(section, f"figures/{name}.png", caption, store(".png", draw))


def _forest_caption(results: tuple[HypothesisResult, ...]) -> str:
    caption = _(
        "Each estimate with its 95% interval, which is not corrected for the other tests. The dotted line is no "
        "association. A hollow estimate has no verdict of its own."
    )
    curves = [result.id for result in results if result.found.curve]
    return f"{caption} {_('Curves ({ids}) are drawn below.', ids=listed(curves, 20))}" if curves else caption
