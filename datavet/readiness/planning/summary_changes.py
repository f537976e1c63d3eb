"""Listing the summary rows that were left out among a run's changes."""

from collections.abc import Sequence

from datavet.db.database import Database
from datavet.db.names import LINE
from datavet.db.sql import literals, parquet_source
from datavet.readiness.findings import Finding
from datavet.readiness.rules.summary_rows import finding_about
from datavet.tables.layout.summary_rows import HEADER_ROLES, text_of
from datavet.tables.stored import Table


def list_summary_rows(db: Database, table: Table, findings: Sequence[Finding]) -> None:
    """Add the rows to the table `changes`, and count them in the positions of the rows below them.

    Further lines of the header count back from -1, so that the first row of data is row 0.
    """
    if not (groups := [group for group in table.cells.summary_rows if group.left_out]):
        return
    by_identity = {finding.identity: finding for finding in findings}
    db.run("CREATE TABLE left_out (line BIGINT, text VARCHAR, id INTEGER, key VARCHAR)")
    for group in groups:
        finding = by_identity[finding_about(group).identity]
        lines, texts = literals(group.rows), literals(map(text_of, group.rows.values()))
        db.run(
            f"INSERT INTO left_out SELECT unnest([{lines}]), unnest([{texts}]), {literals([finding.id, finding.key])}"
        )
    kept = (
        f"SELECT {LINE} AS line, row_number() OVER (ORDER BY {LINE}) - 1 AS kept FROM {parquet_source(table.text.path)}"
    )
    header_lines = sum(len(group.rows) for group in groups if group.role in HEADER_ROLES)
    db.run(
        f"""CREATE TABLE places AS SELECT line, kept, row_number() OVER (ORDER BY line) - 1 - {header_lines} AS place
        FROM ({kept} UNION ALL SELECT line, NULL FROM left_out)"""
    )
    db.run("UPDATE changes SET position = places.place FROM places WHERE position = kept")
    db.run("INSERT INTO changes SELECT place, -1, NULL, text, NULL, id, key FROM left_out JOIN places USING (line)")
