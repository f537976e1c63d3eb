"""What is known about a question's files before the agent starts."""

from datavet.answering.context.repairs.records import OnServer, Repair
from datavet.db.sql import quoted
from datavet.records import Record, Scalar
from datavet.storage.blobs import Blob
from datavet.values.conventions import Conventions


class ColumnInfo(Record):
    name: str
    type: str
    missing: int
    distinct: int
    """Estimated, unless `values` is complete."""
    min: Scalar
    max: Scalar
    values: tuple[Scalar, ...]
    complete: bool
    """Whether `values` holds every distinct value."""


class Member(Record):
    """One of the like files that make up a table."""

    name: str
    file: str
    rows: int
    notes: tuple[str, ...]
    """Those that the other files do not share."""
    title: str
    span: tuple[int, int] | None
    is_view: bool
    """Whether its name is a view of the family's rows. If not, it is among the map's tables."""


class HowRead(Record):
    """What reading a table's files settled, left open and left out."""

    suffix: str = ""
    """Tells it from its file's other tables."""
    conventions: Conventions = Conventions()
    ambiguous: dict[str, str] = {}
    """For each column whose format the values leave open, the option that settles it."""
    ragged: dict[str, int] = {}
    """For each file, how many rows were left out for having too many cells."""
    summary_labels: dict[str, tuple[str, ...]] = {}
    """By column, the cells that mark the kept rows which may be totals or statistics. One may be empty."""
    totals_in_files: dict[str, tuple[str, ...]] = {}
    """For each file that has such rows, kept or left out, their labels."""
    symbols: dict[str, tuple[str, ...]] = {}
    """For each column to which like files give different currencies or percentages, those."""
    copies: dict[str, str] = {}
    """For each like file whose rows are all in another too, that one."""
    overlap: int = 0
    """How many rows are in several like files, identifier and all."""
    apart: tuple[str, ...] = ()
    """The files that look like a family's, and are not in it."""


class TableInfo(Record):
    name: str
    file: str
    """For like files, their folder and `*`."""
    rows: int
    columns: tuple[ColumnInfo, ...]
    notes: tuple[str, ...] = ()
    title: str = ""
    """Its sheet's name, or its caption in a document."""
    span: tuple[int, int] | None = None
    """Its offsets in its document's text."""
    members: tuple[Member, ...] = ()
    file_column: str = ""
    """For like files, the column that names each row's."""
    reading: HowRead = HowRead()
    origin: str = ""
    """Its name in its database."""
    repairs: tuple[Repair, ...] = ()
    raw: "TableInfo | None" = None
    """The table as its file has it, if it was repaired."""
    server: OnServer | None = None
    in_place: bool = False
    """Whether its rows stay on the server. The catalog then has a sample, which `columns` describe."""
    stored_in: str = "main"
    """The catalog's schema that has its rows, or its sample."""

    @property
    def repaired_columns(self) -> set[str]:
        return {name for repair in self.repairs if repair.taken for name in repair.columns}

    @property
    def source(self) -> str:
        return f"{self.stored_in}.{quoted(self.name)}"

    @property
    def files(self) -> list[str]:
        return [member.file for member in self.members] or [self.file]

    @property
    def parts(self) -> list["TableInfo | Member"]:
        """Itself, and each of its like files."""
        return [self, *self.members]

    def of_member(self, member: Member) -> "TableInfo":
        """Return one of its files as a table. The columns' values are still those of all the files."""
        columns = tuple(column for column in self.columns if column.name != self.file_column)
        return TableInfo(**member.model_dump(exclude={"is_view"}), columns=columns)

    @property
    def names(self) -> list[str]:
        """Its own name, and those of its views."""
        return [self.name, *(member.name for member in self.members if member.is_view)]


class DocumentInfo(Record):
    file: str
    text: Blob
    chars: int
    headings: tuple[tuple[int, str], ...]
    opening: str
    notes: tuple[str, ...] = ()


class Join(Record):
    table: str
    columns: tuple[str, ...]
    to_table: str
    to_columns: tuple[str, ...]
    found: float | None
    """The share of the table's filled rows that have a match. None for a key that the tables only share."""
    unique: bool


class ContextMap(Record):
    catalog: Blob
    tables: tuple[TableInfo, ...]
    documents: tuple[DocumentInfo, ...]
    joins: tuple[Join, ...]
    structures: dict[str, str]
    """The structure of each JSON file that is more than a list of flat records."""
    unread: dict[str, str]
    """Why each file that could not be read was left out."""
    suspect: tuple[str, ...]
    """Files with text that reads as an instruction to a model."""
    unchecked: tuple[str, ...] = ()
    """A warning for each search for a table's faults that failed."""
