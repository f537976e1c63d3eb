"""A file's data rows as text: the DuckDB view `cells`, and its description."""

from collections.abc import Iterable
from functools import cached_property

from datavet.db.names import find_column, tidy, unused
from datavet.records import Record


class Dialect(Record):
    """How a file was opened. A recipe records this, to settle doubts about the next file."""

    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    has_header: bool = True
    labelled: tuple[str, ...] | None = None
    """The columns of a Stata, SPSS or SAS file that were read as their value labels."""


class Layout(Record):
    """What another reader of the file must know to find the same columns and rows."""

    positions: dict[str, int] = {}
    """From 1, for the columns whose names are not their headers as written."""
    not_data: tuple[str, ...] = ()
    """The totals, remarks and repeated headers that were left out, each as its filled cells with spaces between."""


class Cells(Record):
    """The view has the column `__line`, and then `c0`, `c1`, ... for `names`."""

    names: tuple[str, ...]
    rows: int
    headers: tuple[str, ...] = ()
    """What the file calls each column. Blank and repeated ones differ from `names`."""
    notes: tuple[str, ...] = ()
    dialect: Dialect = Dialect()
    native: tuple[str, ...] = ()
    """Columns whose numbers had a numeric type in the source."""
    has_nulls: bool = False
    """Whether the source has real nulls, so that a word such as `NA` among its labels need not be one."""
    verbatim: tuple[str, ...] = ()
    """Columns that the source's type rules out as numbers or dates, such as PostgreSQL's `point`."""
    empty_columns: tuple[str, ...] = ()
    """Columns with neither header nor values, which were left out."""
    ragged_lines: tuple[int, ...] = ()
    """Rows with more cells than the header, which were left out."""
    next_table: int | None = None
    """The line on which another table starts, which was not read."""
    tables_above: tuple[int, ...] = ()
    """The lines on which tables start among the rows that were skipped above the header."""
    other_sheets: tuple[str, ...] = ()
    """A workbook's other sheets, or a JSON file's other lists of records."""
    layout: Layout = Layout()
    descriptions: tuple[str, ...] = ()
    """For each column, the variable label of a Stata, SPSS or SAS file."""

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.names)}

    def column(self, name: str) -> str:
        return f"c{self._positions[name]}"

    def find(self, given: str) -> str:
        """The name of the column that a person means. Of the headers `Y` and `y`, it is the one spelled as given."""
        return (
            self.names[self.headers.index(tidy(given))]
            if tidy(given) in self.headers
            else find_column(given, self.names)
        )

    def naming(self, wanted: Iterable[str | None]) -> "Cells":
        """These cells, with the `wanted` headers as names, the first before the others.

        Names must differ by more than case, so of the headers `Y` and `y` one is numbered: the one not wanted.
        """
        names = list(self.names)
        for header in reversed([tidy(each) for each in wanted if each]):
            if header in self.headers and header not in names:
                taken = [each.lower() for each in names]
                at = self.headers.index(header)
                twin = taken.index(header.lower())
                taken[at] = header.lower()
                names[at], names[twin] = header, unused(names[twin], taken)
        native = tuple(names[self._positions[each]] for each in self.native)
        moved = {new: self._file_position(old) for old, new in zip(self.names, names, strict=True) if old != new}
        layout = self.layout.model_copy(update={"positions": self.layout.positions | moved})
        return Cells(**{**self.model_dump(), "names": names, "native": native, "layout": layout})

    def _file_position(self, name: str) -> int:
        return self.layout.positions.get(name, self._positions[name] + 1)
