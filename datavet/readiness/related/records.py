"""The related tables of a run, once they are repaired and their schema is known."""

from datavet.meaning.records import Meaning
from datavet.meaning.schema.records import Schema
from datavet.readiness.findings import Finding
from datavet.recipes.recipe import Recipe
from datavet.records import Record
from datavet.skipped_parts import SkippedCheck
from datavet.storage.blobs import Blob


class RelatedTable(Record):
    file: Blob
    """The clean table with `__line`. Its time column is dates or numbers, even if that reading is only an offer."""
    recipe: Recipe
    """It makes the same table of a later file."""
    meanings: tuple[Meaning, ...]
    masked: tuple[str, ...]


class Related(Record):
    base: str
    schema_: Schema
    tables: dict[str, RelatedTable]
    """Without the base table."""
    findings: tuple[Finding, ...] = ()
    """A related table's column is written `table.column`. They hold no steps, since those are in its recipe."""
    rows: dict[str, int] = {}
    """Of each table, the base included."""
    changes: dict[str, Blob] = {}
    """The changed cells of each table that has any."""
    notes: tuple[str, ...] = ()
    """On reading the tables. They may quote cells."""
    skipped_parts: tuple[str, ...] = ()
    skipped_checks: tuple[SkippedCheck, ...] = ()
    unused_choices: tuple[str, ...] = ()


class OtherRows(Record):
    """What a run has found beyond the base table's own rows."""

    related: Related | None = None
    findings: tuple[Finding, ...] = ()
    """Those about the related tables and about the context, with their numbers."""
