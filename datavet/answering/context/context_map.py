"""What is known about a question's files before the agent starts."""

from datavet.records import Record, Scalar
from datavet.storage.blobs import Blob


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


class TableInfo(Record):
    name: str
    file: str
    rows: int
    columns: tuple[ColumnInfo, ...]
    notes: tuple[str, ...] = ()


class DocumentInfo(Record):
    file: str
    text: Blob
    chars: int
    headings: tuple[tuple[int, str], ...]
    opening: str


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
