"""The diagram of how a table's rows became those that each test used."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from pathlib import Path

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from datavet.research.report.drawing import BLUE, GREY, INK, saved_figure, wrapped
from datavet.research.report.titles import Titles
from datavet.research.results import HypothesisResult
from datavet.research.statistics.design import cases_in, usable_rows
from datavet.text.formatting import counted, listed, numeral, shortened
from datavet.text.translation import N_, _

REASONS = {
    "where": N_("{count} outside the condition"),
    "missing": N_("{count} with a missing value"),
    "other_groups": N_("{count} in other groups"),
    "zero_offset": N_("{count} with nothing at risk"),
    "zero_weight": N_("{count} with a weight of 0"),
}
"""In the order in which they apply."""
MOST_GAPS_NAMED = 4
LINE_INCHES = 0.17


@dataclass(frozen=True)
class Branch:
    """What became of the rows that a test was given."""

    total: int
    given: int
    counts_cases: bool
    """Whether these are the cases of a table of counts, and not its rows."""
    left_out: tuple[str, ...]
    used: tuple[str, ...]


def reasons_left_out(result: HypothesisResult) -> list[str]:
    left_out = result.found.left_out
    return [_(reason, count=numeral(left_out[why])) for why, reason in REASONS.items() if left_out.get(why)]


def _counted(count: int, are_cases: bool) -> str:
    return counted(count, "case") if are_cases else counted(count, "row")


def branch_of(result: HypothesisResult, table: pd.DataFrame, given: pd.DataFrame, title_of: Titles) -> Branch:
    """Return a result's branch. `given` has the rows of the `table` that its split and its conditions allow it."""
    found, test = result.found, result.planned.test
    left_out = reasons_left_out(result)
    if found.left_out.get("missing"):
        gaps = {name: cases_in(given[given[name].isna()], test) for name in test.columns}
        named = (
            _("{count} in {name}", count=numeral(gaps[name]), name=shortened(title_of(name), 30))
            for name in sorted(filter(gaps.get, gaps), key=lambda name: -gaps[name])
        )
        left_out[bool(found.left_out.get("where"))] += f" ({listed(named, MOST_GAPS_NAMED)})"
    rows = _counted(found.n, bool(test.frequency))
    has_an_estimate = found.adjusted or found.point is not None
    used = [_("{rows} analysed", rows=rows) if has_an_estimate else _("{rows}, which gave no estimate", rows=rows)]
    if found.imputed:
        used.append(_("{count} of them with an imputed value", count=numeral(found.imputed)))
    if test.subject and found.n:
        offered = given[test.subject].nunique()
        kept = offered if found.imputed else usable_rows(given, test)[0][test.subject].nunique()
        units = counted(offered, "subject") if test.visit else counted(offered, "cluster")
        used.append(
            _("from {count} of {units}", count=numeral(kept), units=units)
            if kept < offered
            else _("from {units}", units=units)
        )
    if found.dropout and found.dropout.left:
        used.append(
            _(
                "{count} of {all} not followed to the end",
                count=numeral(found.dropout.left),
                all=numeral(found.dropout.subjects),
            )
        )
    allowed = found.n + sum(found.left_out.values())
    return Branch(cases_in(table, test), allowed, bool(test.frequency), tuple(left_out), tuple(used))


def draw(branches: Sequence[tuple[str, Branch]], path: Path) -> None:
    """Save the diagram as a PNG file. Each of `branches` has its result's id, and those that are alike are one."""
    ids: dict[Branch, list[str]] = {}
    for result_id, branch in branches:
        ids.setdefault(branch, []).append(result_id)
    boxes, source = _Boxes(), attrgetter("counts_cases", "total", "given")
    wholes: set[str] = set()
    for (are_cases, total, given), alike in groupby(sorted(ids, key=source, reverse=True), source):
        if (whole := _counted(total, are_cases)) not in wholes:
            boxes.row(trunk=_("{rows} in the table", rows=whole))
            wholes.add(whole)
        if given < total:
            boxes.row(
                aside=_("{count} of the {total} only explored", count=numeral(total - given), total=numeral(total))
            )
            boxes.row(trunk=_("{rows} sealed for testing", rows=_counted(given, are_cases)))
        for branch in alike:
            aside = "\n".join([_("Left out:"), *branch.left_out]) if branch.left_out else _("None left out")
            boxes.row(aside=aside, end="\n".join([listed(ids[branch], 8), *branch.used]))
    with saved_figure(path, boxes.height * LINE_INCHES) as figure:
        figure.set_layout_engine("none")
        boxes.draw(figure.add_axes((0, 0, 1, 1)))


class _Boxes:
    """Boxes down a trunk, in shares of the width and in lines. A branch runs through an `aside` to its `end`."""

    TRUNK_X = 0.05
    PLACES = (("trunk", 0.01, 0.36, 36), ("aside", 0.11, 0.46, 50), ("end", 0.63, 0.36, 37))
    """The left edge, the width and the characters of a line."""

    def __init__(self) -> None:
        self._rows: list[tuple[float, int, dict[str, str]]] = []
        self.height = 0.3

    def row(self, **texts: str) -> None:
        for kind, __, __, characters in self.PLACES:
            if kind in texts:
                texts[kind] = "\n".join(wrapped(line, characters, 5) for line in texts[kind].split("\n"))
        lines = max(text.count("\n") for text in texts.values()) + 2
        self._rows.append((self.height + lines / 2, lines, texts))
        self.height += lines + 0.7

    def draw(self, axes: Axes) -> None:
        axes.set(xlim=(0, 1), ylim=(self.height, 0))
        axes.axis("off")
        axes.plot([self.TRUNK_X] * 2, [self._rows[0][0], self._rows[-1][0]], color=GREY, linewidth=1, zorder=0)
        for middle, __, texts in self._rows:
            reached = self.TRUNK_X
            for kind, left, width, __ in (place for place in self.PLACES if place[0] in texts):
                is_aside, height = kind == "aside", texts[kind].count("\n") + 2
                colours = {"facecolor": "white" if is_aside else "#eaf1f9", "edgecolor": GREY if is_aside else BLUE}
                axes.add_patch(Rectangle((left, middle - height / 2), width, height, **colours))  # type: ignore[arg-type]
                axes.text(left + 0.012, middle, texts[kind], va="center", color=INK)
                if kind != "trunk":
                    arrow = {"arrowstyle": "-|>", "color": GREY, "shrinkA": 0, "shrinkB": 0}
                    axes.annotate("", (left, middle), (reached, middle), arrowprops=arrow)
                    reached = left + width
