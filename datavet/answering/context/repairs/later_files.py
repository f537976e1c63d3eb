"""A file in place of a readiness run's folder. It gets that run's repairs, and so keeps the user's choices."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from datavet.answering.context.repairs.finding import column_types
from datavet.answering.context.repairs.readiness_runs import is_readiness_run, snapshot_of_run, table_of_run, wide_key
from datavet.answering.context.repairs.records import Repair, Snapshot, SnapshotTable
from datavet.answering.context.snapshots import Taken, content_of
from datavet.answering.context.sources import Sources
from datavet.answering.context.table_names import stem_of
from datavet.db.database import Database, database
from datavet.db.frame import COPY, Frame, frame_of
from datavet.db.names import LINE
from datavet.db.sql import literal, parquet_source, quoted
from datavet.errors import InputError, Refusal
from datavet.readiness.choices.file import read_choices
from datavet.recipes.later_table import LaterTable, later_table, reading_options
from datavet.recipes.recipe import Recipe, read_recipe, run_steps
from datavet.storage.blobs import store
from datavet.storage.files import read_json
from datavet.tables.options import ReadOptions
from datavet.tables.stored import Input, is_database, read_input, store_query
from datavet.text.formatting import counted
from datavet.text.translation import N_, _

KIND = "readiness_run"
ABOUT = N_("It has the repairs of a readiness run. Its raw table has the changed cells put back, but no dropped rows.")


def runs_among(sources: Sources) -> dict[str, str]:
    """Return the folder of each readiness run among the sources, by the name of its table."""
    folders = (place for place in sources.others if isinstance(place, Path) and is_readiness_run(place))
    return {table_of_run(folder): str(folder) for folder in folders}


def with_repairs_of(runs: Mapping[str, str], sources: Sources, new: list[str]) -> Sources:
    """Return the sources, in which the file that stands for each run's table has its repairs.

    That is the file of the table's name, or else the only one of the `new` ones.
    """
    for table, folder in runs.items():
        files = [file for file in sources.paths if file not in sources.snapshots]
        named = [file for file in files if stem_of(file).lower() == table.lower()]
        standing = named or ([file for file in new if file in files] if len(runs) == len(new) == 1 else [])
        if len(standing) != 1:
            why = _("No one file stands for its table {table}, so its repairs were not made.", table=repr(table))
            sources = sources.model_copy(update={"left_out": sources.left_out | {Path(folder).name: why}})
            continue
        [file] = standing
        taken = _snapshot(Path(folder), sources.paths[file], sources.reading.get(file))
        changes = {
            "hashes": sources.hashes | {file: taken.sha256},
            "paths": sources.paths | {file: taken.path},
            "snapshots": sources.snapshots | {file: taken.snapshot},
            "left_out": sources.left_out | {f"{file} ({part})": why for part, why in taken.left_out.items()},
            "others": (*sources.others, sources.paths[file]),
        }
        sources = sources.model_copy(update=changes)
    return sources


def _snapshot(folder: Path, file: Path, given: ReadOptions | None) -> Taken:
    if not is_readiness_run(folder):
        raise InputError(
            _(
                "The answer rests on the repairs of the readiness run in {folder}, which is gone. Run readiness "
                "again, and name its folder.",
                folder=folder,
            )
        )
    recipe, record = read_recipe(folder), read_json(folder / "run.json", "run")
    kept = read_choices(folder / "choices.yaml").reading if (folder / "choices.yaml").is_file() else ReadOptions()
    picked = {name: (record.get("settings") or {}).get(name) for name in ("table", "query")}
    options = reading_options(recipe, given or kept.model_copy(update=picked if is_database(file) else {}))
    source = read_input(file, options, recipe.dialect)
    if any(entry.get("sha256") == source.sha256 for entry in record.get("inputs", ())[:1]):
        return snapshot_of_run(folder)
    return _with_repairs(folder, recipe, source, options)


def _with_repairs(folder: Path, recipe: Recipe, source: Input, options: ReadOptions) -> Taken:
    name, findings = table_of_run(folder), read_json(folder / "findings.json", "findings")["findings"]
    steps = tuple(step for step in recipe.steps if step.repairs)
    repairs_only = recipe.model_copy(update={"steps": steps, "context": None, "features": (), "target": None})
    with database() as db:
        later = later_table(db, repairs_only, source, options)
        clean = _without_dropped_rows(db, later, repairs_only)
        present = [name for name, column in clean.columns.items() if column.origin in (None, *later.present)]
        db.run(f"CREATE TABLE clean AS {clean.only(present).query(hidden=True)} ORDER BY {LINE}")

        def write(target: Path) -> None:
            db.run(f"ATTACH {literal(str(target))} AS snapshot")
            db.run(f"CREATE TABLE snapshot.{quoted(name)} AS SELECT {', '.join(map(quoted, present))} FROM clean")
            db.run("DETACH snapshot")

        file, repairs = store(".duckdb", write), tuple(_changes(db, folder, present))
        digest = hashlib.sha256(f"{source.sha256} {content_of(db, 'clean')}".encode()).hexdigest()
    open_keys = tuple(wide_key(finding) for finding in findings if finding["state"] == "open")
    table = SnapshotTable(notes=(_(ABOUT), *later.notes), run_repairs=repairs, open_keys=open_keys)
    lost = {
        f"{key.partition(':')[2]}, {counted(tally.count, 'cell')}": _("What does not fit the run's format is missing.")
        for key, tally in later.reading.items()
        if tally.count and key.startswith(("unreadable:", "unparsed:"))
    }
    return Taken(file.path, digest, Snapshot(tables={name: table}), lost)


def _without_dropped_rows(db: Database, later: LaterTable, recipe: Recipe) -> Frame:
    """A later file keeps all its rows for a model. An answer must leave out those that the run would."""
    if not (steps := [step for step in recipe.steps if step.effect == "drops rows"]):
        return later.clean
    cells = ", ".join(quoted(name) for name in column_types(db, "typed") if name != LINE)
    copies = f"SELECT {LINE}, row_number() OVER (PARTITION BY {cells} ORDER BY {LINE}) > 1 AS {COPY} FROM typed"
    db.run(f"CREATE TABLE marked AS FROM ({later.clean.query(hidden=True)}) JOIN ({copies}) USING ({LINE})")
    marked = frame_of(db, "marked")
    columns = {name: replace(marked.columns[name], origin=old.origin) for name, old in later.clean.columns.items()}
    try:
        return run_steps(replace(marked, columns=columns), steps)
    except Refusal as refusal:
        raise InputError(str(refusal)) from None


def _changes(db: Database, folder: Path, columns: Sequence[str]) -> Iterator[Repair]:
    """Yield a repair for each column in which the table `clean` differs from `typed`, the file as it was read."""
    before, after = column_types(db, "typed"), column_types(db, "clean")
    rows = f"(SELECT *, row_number() OVER (ORDER BY {LINE}) - 1 AS __row FROM clean) AS new JOIN typed USING ({LINE})"
    parts = []
    for name in (name for name in columns if name in before):
        old, new = f"typed.{quoted(name)}", f"new.{quoted(name)}"
        differs = f"try_cast({old} AS {after[name]}) IS DISTINCT FROM {new}"
        cells = f"""__row AS "row", {literal(name)} AS "column", {old}::VARCHAR AS "before", '{KIND}' AS finding"""
        parts.append(f"SELECT {cells} FROM {rows} WHERE {differs}")
    if not parts:
        return
    changes = store_query(db, " UNION ALL ".join(parts))
    for name, count in db.rows(f'SELECT "column", count(*) FROM {parquet_source(changes.path)} GROUP BY 1 ORDER BY 1'):
        evidence = _("The repairs of the run {run} changed {cells}.", run=folder.name, cells=counted(count, "cell"))
        yield Repair(key=KIND, column=name, taken=True, evidence=evidence, changes=changes)
