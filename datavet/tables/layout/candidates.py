"""Finding the rows that may be totals or statistics, by their labels and their place."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from datavet.db.sql import matches, trimmed
from datavet.tables.layout.cell_kinds import is_value
from datavet.tables.layout.grid import Row
from datavet.tables.layout.grid_editor import GridEditor
from datavet.tables.layout.sizes import MANY_ROWS, is_outsized

if TYPE_CHECKING:
    from datavet.tables.layout.sums import Agreement

Kind = Literal["total", "subtotal", "named", "mean", "statistic", "unlabelled", "outsized", "trailing"]
"""A `named` total has more words in its label: `North total`, but also `Subtotal gastrectomy`.

An `outsized` last row has a label that says nothing known, and a number as large as those above it together.
A `trailing` row has nothing to mark it, but stands below a total or a statistic.
"""

LABELS: dict[Kind, str] = {
    "total": (
        r"(?i)(?:(?:grand|overall) )?(?:totals?|totais|sum|summe|soma|gesamt|insgesamt|totale?|合计|总计)"
        r"(?: geral| general| général| all| \(.*\))? ?:?"
    ),
    "subtotal": r"(?i)(?:sub-? ?totals?|小计) ?:?",
    "named": r"(?i)(?:.* )?(?:sub-? ?)?totals?\b.*",
    "mean": (
        r"(?i)(?:\w+ )?(?:average|avg\.?|mean|m[eé]dia|promedio|moyenne|mittelwert|durchschnitt|平均值?)"
        r"(?: .*|:)?"
    ),
    "statistic": (
        r"(?i)(?:m[aá]x|m[ií]n)(?:\.|imum|im[oa])? ?:?|(?:median[ae]?|mode|range|count|n|variance|var|sd|sem?"
        r"|[27]5%|50%|st(?:d|andard)?\.? ?(?:dev(?:iation)?|err(?:or)?)?\.?|desvio[ -]padrão"
        r"|最[大小]值?|中位数|标准差) ?:?"
    ),
}
TOTALS: tuple[Kind, ...] = ("total", "subtotal", "named")
MAXIMUM, MINIMUM = "m[aá]x|最大", "m[ií]n|最小"
LABEL_COLUMNS = 3
MOST_CANDIDATES = 100_000
MOST_CLOSING_ROWS = 12
MOST_TRAILING_ROWS = 3


@dataclass(frozen=True)
class Candidate:
    row: Row
    kind: Kind
    label: str
    closes: bool = False
    """It is among the summary rows at the table's end."""
    agreements: Sequence["Agreement"] = ()
    """With each run of rows that it adds up."""

    @property
    def line(self) -> int:
        return self.row.line


def kind_of(label: str) -> Kind | None:
    return next((kind for kind, pattern in LABELS.items() if re.fullmatch(pattern, label)), None)


def labelled_rows(editor: GridEditor) -> list[Candidate]:
    """Return the rows whose first text says total, and those with a bare `Subtotal` beside their group's name."""
    labelled = [
        f"CASE WHEN contains({cell}, 'otal') OR contains({cell}, 'OTAL') OR contains({cell}, '计') "
        f"THEN {matches(trimmed(cell), '|'.join(LABELS[kind] for kind in TOTALS))} END"
        for cell in editor.grid.columns[:LABEL_COLUMNS]
    ]
    found = []
    for row in editor.first(MOST_CANDIDATES, " OR ".join(labelled)):
        for text in row.texts[:LABEL_COLUMNS]:
            kind = kind_of(text)
            if kind == "subtotal" or (kind in ("total", "named") and text == row.filled[0]):
                found.append(Candidate(row, kind, text))
                break
    return found


def closing_rows(tail: Sequence[Row]) -> list[Candidate]:
    """Return the last rows that have a summary's label, no label where every other row has one, or outsized numbers."""
    rows = list(tail)
    found: list[Candidate] = []
    while len(rows) > 2 and len(found) < MOST_CLOSING_ROWS:
        row = rows.pop()
        at, label = next(((at, text) for at, text in enumerate(row.texts) if _is_label(at, text)), (0, ""))
        kind = "named" if label.lower() == "all" else kind_of(label)
        if not label and any(not text and all(above.texts[at] for above in rows) for at, text in enumerate(row.texts)):
            kind = "unlabelled"
        if label and any(other.cells[at].strip() == label for other in rows):
            break
        if label and kind is None:
            may_trail = len(rows) > MANY_ROWS and len(found) < MOST_TRAILING_ROWS
            kind = "outsized" if is_outsized(row, rows) else "trailing" if may_trail else None
        if kind is None:
            break
        found.append(Candidate(row, kind, label, closes=True))
    while found and found[-1].kind == "trailing":
        found.pop()
    return found


def _is_label(position: int, text: str) -> bool:
    """Whether the cell could label its row. A quartile's label is a number."""
    return bool(text) and (not is_value(text) or (position == 0 and text in ("25%", "50%", "75%")))
