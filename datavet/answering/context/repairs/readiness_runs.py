"""A readiness run's folder as a source: its clean tables, with the repairs that the user and the agents chose."""

import hashlib
import shutil
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

from datavet.answering.context.repairs.finding import column_types
from datavet.answering.context.repairs.records import Repair, Snapshot, SnapshotTable
from datavet.answering.context.snapshots import Taken
from datavet.db.database import Database, database
from datavet.db.names import RESERVED, tidy, unused
from datavet.db.sql import literal, literals, parquet_source, quoted
from datavet.errors import InputError
from datavet.readiness.choices.file import read_choices
from datavet.storage.blobs import Blob, store
from datavet.storage.files import read_as_stored, read_json, sha256_of
from datavet.tables.databases.catalog import Constraint
from datavet.text.formatting import counted, listed
from datavet.text.translation import _

CLEAN, CHANGES = "clean.parquet", "changes.parquet"
ABOUT_RAW = (
    "It is a readiness run's clean table. The run keeps no copy of the file, so its raw table has the changed cells "
    "put back, but lacks any rows that were dropped."
)
NO_CHANGES = "It is a readiness run's clean table. The run lists no changed cells, so its raw table is the same."


def is_readiness_run(path: Path) -> bool:
    with suppress(InputError):
        record = read_as_stored(path / "run.json") if path.is_dir() else None
        return isinstance(record, dict) and record.get("job") == "readiness"
    return False


def snapshot_of_run(folder: Path) -> Taken:
    """Return the snapshot of the run's clean table, and of the related tables that it kept."""
    if not (folder / CLEAN).is_file() or not (folder / "findings.json").is_file():
        raise InputError(_("The readiness run in {folder} left no clean table. Run it again.", folder=folder))
    findings = read_json(folder / "findings.json", "findings")["findings"]
    files = {table_of_run(folder): (folder / CLEAN, folder / CHANGES, "")}
    for path in sorted(folder.glob("related/*.parquet")):
        if not path.name.endswith(f".{CHANGES}"):
            name = unused(path.stem, list(map(str.lower, files)), "_")
            files[name] = (path, path.with_name(f"{path.stem}.{CHANGES}"), f"{path.stem}.")
    tables: dict[str, SnapshotTable] = {}

    def write(target: Path) -> None:
        with database() as db:
            db.run(f"ATTACH {literal(str(target))} AS snapshot")
            for name, (clean, changes, prefix) in files.items():
                shown = f"COLUMNS(lambda c: c NOT IN ({literals(RESERVED)}))"
                db.run(f"CREATE TABLE snapshot.{quoted(name)} AS SELECT {shown} FROM {parquet_source(clean)}")
                tables[name] = _described(db, changes, findings, prefix)
            db.run("DETACH snapshot")

    file = store(".duckdb", write)
    digest = hashlib.sha256(" ".join(sha256_of(clean) for clean, *__ in files.values()).encode()).hexdigest()
    snapshot = Snapshot(tables=tables, constraints=tuple(_links(folder, tables)))
    return Taken(file.path, digest, snapshot, _later_choices(folder, findings))


def table_of_run(folder: Path) -> str:
    """Return the name that the run's table would have as a source of its own."""
    record = read_json(folder / "run.json", "run")
    given = next((entry["name"] for entry in record.get("inputs", ())), "clean")
    stem = PurePosixPath(given).name.removesuffix(".gz").removesuffix(".bz2").removesuffix(".xz")
    return tidy((record.get("settings") or {}).get("table") or PurePosixPath(stem).stem) or "clean"


def wide_key(finding: dict[str, Any], prefix: str = "") -> str:
    column = (finding["column"] or "").removeprefix(prefix) if f"{finding['column']}." != prefix else ""
    return f"{finding['kind']}:{column}" if column else finding["kind"]


def _described(db: Database, changes: Path, findings: list[dict[str, Any]], prefix: str) -> SnapshotTable:
    open_keys = tuple(wide_key(finding, prefix) for finding in findings if finding["state"] == "open")
    if not changes.is_file():
        return SnapshotTable(notes=(NO_CHANGES,), run_repairs=(), open_keys=open_keys)
    kept, by_key = store(".parquet", lambda path: shutil.copyfile(changes, path)), {f.get("key"): f for f in findings}
    repairs = []
    for key, column, count in db.rows(
        f'SELECT finding, "column", count(*) FROM {parquet_source(changes)} GROUP BY ALL ORDER BY ALL'
    ):
        what = counted(count, "cell" if column else "row")
        evidence = by_key.get(key, {}).get("evidence") or _("The readiness run changed {what}.", what=what)
        action = by_key.get(key, {}).get("action", "")
        repairs.append(Repair(key=key, column=column, taken=True, evidence=evidence, action=action, changes=kept))
    return SnapshotTable(notes=(ABOUT_RAW,) if repairs else (), run_repairs=tuple(repairs), open_keys=open_keys)


def _links(folder: Path, tables: Collection[str]) -> Iterator[Constraint]:
    for link in read_json(folder / "schema.json")["links"] if (folder / "schema.json").is_file() else ():
        if link["child"] in tables and link["parent"] in tables:
            yield Constraint(
                table=link["child"],
                columns=link["child_columns"],
                parent=link["parent"],
                parent_columns=link["parent_columns"],
            )


def _later_choices(folder: Path, findings: list[dict[str, Any]]) -> dict[str, str]:
    """Return why `choices.yaml` is left out, if it was edited to decide a finding otherwise than the run did."""
    if not (file := folder / "choices.yaml").is_file():
        return {}
    choices = read_choices(file)
    contrary = {"open": set(choices.accepted_keys), "fixed": set(choices.refuse)}
    keys = [
        finding["key"]
        for finding in findings
        if finding.get("key") in contrary.get(finding["state"], ()) and not finding.get("settled_by")
    ]
    why = _(
        "It decides {keys}, which the run's tables do not follow yet. Run readiness again with it.", keys=listed(keys)
    )
    return {file.name: why} if keys else {}


def with_cells_put_back(db: Database, clean: str, changes: Blob, undone: Collection[Repair]) -> str:
    """Return the query for a run's clean table with the cells that these repairs changed as the file had them."""
    source, types = parquet_source(changes.path), column_types(db, clean)
    dropped = f'SELECT "row" FROM {source} WHERE "column" IS NULL AND "row" >= 0'
    total = db.value(f"SELECT (SELECT count(*) FROM {clean}) + (SELECT count(*) FROM ({dropped}))")
    places = f"SELECT range AS __row FROM range({total}) WHERE range NOT IN ({dropped}) ORDER BY 1"
    cells, joins = {name: f"given.{quoted(name)}" for name in types}, []
    for at, name in enumerate(name for name in types if any(repair.column == name for repair in undone)):
        keys = literals(repair.key for repair in undone if repair.column == name)
        old = f'(SELECT "row", "before" FROM {source} WHERE "column" = {literal(name)} AND finding IN ({keys}))'
        tried = "DOUBLE" if types[name] == "BIGINT" else types[name]
        fits = db.value(f'SELECT count("before") = count(try_cast("before" AS {tried})) FROM {old}')
        is_whole = db.value(f"""SELECT count(*) = 0 FROM {old} WHERE NOT regexp_full_match("before", '-?[0-9]+')""")
        kind = (types[name] if is_whole else tried) if fits else "VARCHAR"
        cells[name] = f'if(old{at}."row" IS NULL, {cells[name]}::{kind}, old{at}."before"::{kind})'
        joins.append(f'LEFT JOIN {old} AS old{at} ON old{at}."row" = given.__row')
    selected = ", ".join(f"{cell} AS {quoted(name)}" for name, cell in cells.items())
    return f"SELECT {selected} FROM (FROM {clean} POSITIONAL JOIN ({places})) AS given {' '.join(joins)} ORDER BY __row"
