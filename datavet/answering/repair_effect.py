"""What a repair, or an open offer, means for one answer."""

from typing import Literal

from datavet.records import Record, Scalar
from datavet.text.formatting import counted, numeral, shown
from datavet.text.translation import N_, _

QUOTED_CELLS = 12
OPENINGS = {
    ("repaired", True): N_("A repair of {place} changed this answer: {description}"),
    ("repaired", False): N_("A repair of {place} may have changed this answer: {description}"),
    ("open", True): N_("An open offer for {place} would change this answer: {description}"),
    ("open", False): N_("An open question about {place} may bear on this answer: {description}"),
    ("bypassed", False): N_("This answer reads {place} as the file has it, without a repair: {description}"),
}


class RepairEffect(Record):
    table: str
    column: str | None
    key: str
    """Of readiness's finding."""
    state: Literal["repaired", "open", "bypassed"]
    description: str
    measured: bool = False
    """Whether the answer was computed the other way too, and differed."""
    columns: tuple[str, ...] = ()
    rows: list[list[Scalar]] = []
    """The start of the result without the repair, or with the offer."""
    total_rows: int = 0

    @property
    def sentence(self) -> str:
        """It may quote cells."""
        place = f"{self.table}.{self.column}" if self.column else self.table
        opening = _(OPENINGS[self.state, self.measured], place=place, description=self.description)
        if not self.columns:
            return opening
        other = N_("With it, the answer is: {result}.") if self.state == "open" else N_("Without it: {result}.")
        return f"{opening} {_(other, result=self._result)}"

    @property
    def _result(self) -> str:
        quoted = self.rows[: max(1, QUOTED_CELLS // len(self.columns))]
        text = "; ".join(" | ".join(map(_cell, row[:QUOTED_CELLS])) for row in quoted)
        if quoted and len(quoted) == self.total_rows:
            return text
        return f"{text}; … ({counted(self.total_rows, 'row')})" if quoted else counted(0, "row")


def _cell(cell: Scalar) -> str:
    is_a_number = isinstance(cell, int | float) and not isinstance(cell, bool)
    return numeral(cell, ".10g" if isinstance(cell, float) else "d") if is_a_number else shown(cell)  # type: ignore[arg-type]
