"""The picture of a run's tables, and the files that it writes about them."""

import re
from collections.abc import Iterator
from itertools import pairwise

from datavet.db.names import unused
from datavet.meaning.schema.records import Schema
from datavet.readiness.related.faults import MANY_ORPHANS
from datavet.readiness.related.records import Related
from datavet.reports.diagram import Arrow, Box, Line, diagram
from datavet.storage.blobs import Blob, store_text
from datavet.storage.files import json_text
from datavet.text.formatting import counted, percent
from datavet.text.translation import _

LONGEST_FILE_NAME = 60


def schema_picture(related: Related) -> str:
    boxes = [
        Box(table, counted(rows, "row"), _lines(table, related.schema_), is_main=table == related.base)
        for table, rows in related.rows.items()
    ]
    return diagram(boxes, list(_arrows(related.schema_)), _("How the tables are linked"))


def _lines(table: str, schema: Schema) -> list[Line]:
    key, time = ", ".join(schema.key_of(table)), schema.times.get(table)
    linked = [
        *(link.parent_columns for link in schema.links if link.parent == table),
        *(link.child_columns for link in schema.links if link.child == table),
        *(shared.columns[table] for shared in schema.shared if table in shared.columns),
    ]
    texts = dict.fromkeys(filter(None, [key, *map(", ".join, linked), time]))
    remarks = {text: [word for word, named in ((_("key"), key), (_("time"), time)) if named == text] for text in texts}
    return [Line(text, ", ".join(words)) for text, words in remarks.items()]


def _arrows(schema: Schema) -> Iterator[Arrow]:
    for link in schema.links:
        orphans = _("{share} of the rows have no parent.", share=percent(link.orphans)) if link.orphans else ""
        ends = (link.child, ", ".join(link.child_columns)), (link.parent, ", ".join(link.parent_columns))
        yield Arrow(*ends, f"{link}. {orphans}".strip(), is_warning=link.orphans >= MANY_ORPHANS)
    for shared in schema.shared:
        for start, end in pairwise((table, ", ".join(columns)) for table, columns in shared.columns.items()):
            yield Arrow(start, end, _("A key that the tables share."), is_dashed=True)


def schema_files(related: Related, with_tables: bool) -> dict[str, Blob]:
    """The schema, each related table's list of changes, and `with_tables` its clean rows."""
    files = {
        "schema.json": store_text(".json", json_text(related.schema_.content())),
        "schema.svg": store_text(".svg", schema_picture(related)),
    }
    taken: set[str] = set()
    for name, table in related.tables.items():
        stem = unused(re.sub(r"[^\w-]+", "_", name)[:LONGEST_FILE_NAME], taken, "_")
        taken.add(stem.lower())
        if with_tables:
            files[f"related/{stem}.parquet"] = table.file
        if name in related.changes:
            files[f"related/{stem}.changes.parquet"] = related.changes[name]
    return files
