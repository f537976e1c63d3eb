"""A file's data rows as text: the DuckDB view `cells`, and its description."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from datavet.db.names import find_column, match_name, tidy, unused
from datavet.errors import Refusal
from datavet.records import Record
from datavet.tables.layout.summary_rows import HEADER_ROLES, Role, SummaryRows, merged, rows_left_out, text_of
from datavet.tables.source_facts import SourceFacts
from datavet.text.fields import Text
from datavet.text.formatting import examples
from datavet.text.translation import _


class Dialect(Record):
    """How a file was opened. A recipe records this, to settle doubts about the next file."""

    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    has_header: bool = True
    labelled: tuple[str, ...] | None = None
    """The columns of a Stata, SPSS or SAS file that were read as their value labels."""
    fills_merged: dict[str, bool] = {}
    """By column of a sheet, whether a merged cell is repeated in the cells that it covers, where the user chose."""
    raw_numbers: bool = False
    """Whether a number is read as it is stored, whatever its format or unit, and repeated if its cell is merged."""


class Layout(Record):
    """What another reader of the file must know to find the same columns and rows."""

    positions: dict[str, int] = {}
    """From 1, for the columns whose names are not their headers as written."""
    not_data: tuple[str, ...] = ()
    """The summary rows that were left out, each as its filled cells with spaces between."""
    header_lines: tuple[str, ...] | None = None
    """Those of them that describe the columns or give their units. None if it is not known whether there were any."""
    leaves_out: dict[Role, bool] = {}
    """Whether a later file's proven summary rows are left out or kept: by the user's word, or as this file's were."""
    accepted_labels: tuple[str, ...] = ()
    """The labels of the unproven summary rows that the user chose to leave out, such as `Mean`."""
    total_labels: tuple[str, ...] = ()
    """The labels of the proven totals, by which the exported SQL knows those of a later file."""


class Cells(Record):
    """The view has the column `__line`, and then `c0`, `c1`, ... for `names`."""

    names: tuple[str, ...]
    rows: int
    headers: tuple[str, ...] = ()
    """What the file calls each column. Blank and repeated ones differ from `names`."""
    notes: tuple[Text, ...] = ()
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
    doubtful_header: str | None = None
    """The first word of a list, if it was taken for the header and may be a value."""
    tables_above: tuple[int, ...] = ()
    """The lines on which tables start among the rows that were skipped above the header."""
    other_sheets: tuple[str, ...] = ()
    """A workbook's other sheets, or a JSON file's other lists of records."""
    layout: Layout = Layout()
    descriptions: tuple[str, ...] = ()
    """For each column, the variable label of a Stata, SPSS or SAS file, or its cell in a line of descriptions."""
    summary_rows: tuple[SummaryRows, ...] = ()
    """The rows below the header that are no data, or may be none. `rows` counts those that are not left out."""
    facts: SourceFacts = SourceFacts()

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.names)}

    def column(self, name: str) -> str:
        return f"c{self._positions[name]}"

    def find(self, given: str) -> str:
        """The name of the column that a person means, by its name or else by its description.

        Of the headers `Y` and `y`, it is the one spelled as given.
        """
        if tidy(given) in self.headers:
            return self.names[self.headers.index(tidy(given))]
        described = [] if match_name(given, self.names) else self._described_as(given)
        if len(described) > 1:
            raise Refusal(
                _("{given} describes the columns {names}. Name one.", given=repr(given), names=examples(described))
            )
        return described[0] if described else find_column(given, self.names)

    def _described_as(self, given: str) -> list[str]:
        """The columns that have this description, alone or after their name as in a header of several lines."""
        lines = [row for group in self.summary_rows if group.role == "description" for row in group.rows.values()]
        wanted, found = tidy(given).casefold(), []
        for at, name in enumerate(self.names):
            texts = [tidy(row[at]) for row in lines] or [tidy(text) for text in self.descriptions[at : at + 1]]
            levels = [self.headers[at] if self.headers else name, *texts]
            joined = [" ".join(dict.fromkeys(filter(None, levels[:end]))) for end in range(2, len(levels) + 1)]
            if wanted and wanted in map(str.casefold, [*texts, *joined]):
                found.append(name)
        return found

    def known_as(self, wanted: Sequence[str]) -> "Cells":
        """These cells, where a column whose description is among the `wanted` names, and not its name, is so named."""
        if not self.descriptions:
            return self
        renamed = {}
        for name in wanted:
            described = [] if match_name(name, self.names) else self._described_as(name)
            if len(described) == 1 and not match_name(described[0], wanted):
                renamed[described[0]] = name
        fields = {"names": self.names, "headers": self.headers, "native": self.native, "verbatim": self.verbatim}
        changes = {field: [renamed.get(name, name) for name in names] for field, names in fields.items()}
        return Cells(**{**self.model_dump(), **changes})

    def with_summary_rows(self, groups: Iterable[SummaryRows]) -> "Cells":
        """The description of these cells once the `groups` have replaced their summary rows."""
        groups = merged(groups)
        if groups == self.summary_rows:
            return self
        left_out = rows_left_out(groups)
        header_lines = rows_left_out(group for group in groups if group.role in HEADER_ROLES)
        described = rows_left_out(group for group in groups if group.role == "description")
        layout = {
            "not_data": tuple(dict.fromkeys(map(text_of, left_out.values()))),
            "header_lines": tuple(map(text_of, header_lines.values())),
        }
        outdated = {group.note for group in self.summary_rows}
        changes = {
            "summary_rows": groups,
            "rows": self.rows + len(rows_left_out(self.summary_rows)) - len(left_out),
            "notes": (*(note for note in self.notes if note not in outdated), *(group.note for group in groups)),
            "descriptions": tuple(map(tidy, described[min(described)])) if described else (),
            "layout": self.layout.model_copy(update=layout),
        }
        return self.model_copy(update=changes)

    def naming(self, wanted: Iterable[str | None]) -> "Cells":
        """These cells, with the `wanted` headers as names, the first before the others.

        Names must differ by more than case, so of the headers `Y` and `y` one is numbered: the one not wanted.
        """
        names = list(self.names)
        for header in reversed([tidy(name) for name in wanted if name]):
            if header in self.headers and header not in names:
                taken = [name.lower() for name in names]
                at = self.headers.index(header)
                twin = taken.index(header.lower())
                taken[at] = header.lower()
                names[at], names[twin] = header, unused(names[twin], taken)
        native = tuple(names[self._positions[name]] for name in self.native)
        verbatim = tuple(names[self._positions[name]] for name in self.verbatim)
        moved = {new: self._file_position(old) for old, new in zip(self.names, names, strict=True) if old != new}
        layout = self.layout.model_copy(update={"positions": self.layout.positions | moved})
        return Cells(**{**self.model_dump(), "names": names, "native": native, "verbatim": verbatim, "layout": layout})

    def _file_position(self, name: str) -> int:
        return self.layout.positions.get(name, self._positions[name] + 1)
