"""Counting one part of a later file in SQL."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from datavet.db.frame import Column, Frame, as_text, computed, fingerprint
from datavet.db.names import LINE
from datavet.db.sql import among_lines, constants, counting, parquet_source, position_in
from datavet.recipes.contract.alarms import MOST_EXAMPLES
from datavet.recipes.contract.conditions import as_number, compared, conditions
from datavet.recipes.contract.counts import ColumnCounts, PartCounts, SampledRow, Tally
from datavet.recipes.contract.records import NO_CONTRACT, ColumnContract, Contract, Key
from datavet.recipes.contract.scales import size_sql
from datavet.recipes.later_table import LaterTable, examples_where
from datavet.recipes.recipe import Recipe, run_steps
from datavet.storage.blobs import Blob
from datavet.tables.stored import store_query

AGGREGATES_PER_QUERY = 400
SAMPLE_CELLS, FEWEST_SAMPLED, MOST_SAMPLED = 200_000, 500, 5_000
LARGEST_FEATURE = 1e30


def count_part(recipe: Recipe, later: LaterTable) -> PartCounts:
    """Return all that `judge` needs to know of these rows."""
    contract, clean = recipe.contract or NO_CONTRACT, as_checked(recipe, later.clean)
    cells = {name: column for name, column in clean.columns.items() if column.origin in later.present}
    columns = _column_counts(clean, [column for column in contract.columns if column.name in cells])
    hashes = _hashes(clean, cells, contract.keys) if contract.columns and cells else None
    return PartCounts(
        files=(later.name,),
        rows=clean.size,
        columns=columns,
        tallies=later.reading | dict(_tallies(contract, clean, later.name, cells, columns)),
        sample=tuple(_sample(recipe, contract, later, hashes)) if hashes else (),
        notes=later.notes,
        hashes=hashes,
    )


def as_checked(recipe: Recipe, clean: Frame) -> Frame:
    """The clean table, with the text that the features take for numbers or dates parsed."""
    return run_steps(clean, (step for step in recipe.steps if step.parses_for_features))


def sample_size(contract: Contract) -> int:
    width = len(contract.columns) + (len(contract.baseline.features) if contract.baseline else 0)
    return min(MOST_SAMPLED, max(FEWEST_SAMPLED, SAMPLE_CELLS // max(1, width)))


def aggregated(frame: Frame, aggregates: Mapping[Any, tuple[str, Column]]) -> dict[Any, Any]:
    """Return the value of each aggregate, given its SQL and the column that it reads. One query serves many."""
    found, keys = dict[Any, Any](), list(aggregates)
    for start in range(0, len(keys), AGGREGATES_PER_QUERY):
        some = keys[start : start + AGGREGATES_PER_QUERY]
        sqls, columns = zip(*map(aggregates.__getitem__, some), strict=True)
        found.update(zip(some, frame.summary(f"SELECT {', '.join(sqls)} FROM {frame.rows(*columns)}")[0], strict=True))
    return found


def key_hash(columns: Sequence[Column], skips_gaps: bool) -> Column:
    """A hash of these cells, in which 7 and 7.0 agree, since one part may hold as floats what another has whole."""
    hashes = [
        f"if(try_cast({cell} AS BIGINT) = {cell}, hash(try_cast({cell} AS BIGINT)), hash({cell}))"
        if cell.type == "float"
        else f"hash({cell})"
        for cell in columns
    ]
    is_known = " AND ".join(f"{cell} IS NOT NULL" for cell in columns) if skips_gaps else "true"
    return computed(f"CASE WHEN {is_known} THEN {fingerprint(hashes)} END", "integer", *columns)


def _column_counts(clean: Frame, columns: Sequence[ColumnContract]) -> dict[str, ColumnCounts]:
    aggregates: dict[tuple[str, str], tuple[str, Column]] = {}
    for column in columns:
        value = compared(column, clean.columns[column.name])
        sqls = {"present": f"count({value})"}
        if column.numbers or column.dates:
            sqls |= {"least": f"min({value})", "most": f"max({value})"}
        if column.numbers:
            sqls["bins"] = f"histogram({value}, {constants(column.numbers.edges)})"
            sqls["sizes"] = f"histogram({size_sql(str(value))})"
        if column.labels:
            place = position_in(str(value), column.labels.counts)
            sqls["bins"] = f"histogram(CASE WHEN {value} IS NOT NULL THEN coalesce({place}, 0) END)"
        aggregates |= {(column.name, field): (sql, value) for field, sql in sqls.items()}
    fields: dict[str, dict[str, Any]] = {column.name: {} for column in columns}
    for (name, field), found in aggregated(clean, aggregates).items():
        if found is not None:
            fields[name][field] = found
    for column in columns:
        if column.numbers and (bins := fields[column.name].get("bins")):
            places = {edge: at for at, edge in enumerate(column.numbers.edges)}
            fields[column.name]["bins"] = {places.get(edge, len(places)): count for edge, count in bins.items()}
    return {name: ColumnCounts(**found) for name, found in fields.items()}


def _tallies(
    contract: Contract, clean: Frame, file: str, cells: Mapping[str, Column], columns: Mapping[str, ColumnCounts]
) -> Iterator[tuple[str, Tally]]:
    asked = {condition.key: condition for condition in conditions(contract, cells)}
    counts = aggregated(clean, {key: (counting(found.is_met), found.is_met) for key, found in asked.items()})
    met = {key: found.is_met for key, found in asked.items() if counts[key] and found.kind != "fraction"}
    firsts = {key: (f"min(CASE WHEN {is_met} THEN {LINE} END, {MOST_EXAMPLES})", is_met) for key, is_met in met.items()}
    lines = dict.fromkeys(asked, ()) | aggregated(clean, firsts)
    shown = {
        name: cells[name]
        for key, condition in asked.items()
        for name in condition.columns
        if lines[key] and name not in contract.personal
    }
    wanted = sorted({line for some in lines.values() for line in some})
    rows = examples_where(clean, file, shown, among_lines(LINE, wanted), most=len(wanted)) if wanted else ()
    by_line = {row.line: row for row in rows}
    for key, condition in asked.items():
        names = [name for name in condition.columns if name in shown]
        examples = tuple(
            by_line[line].model_copy(update={"cells": {name: by_line[line].cells[name] for name in names}})
            for line in lines[key]
        )
        is_of_cells = condition.kind != "gaps" and len(condition.columns) == 1
        among = columns[condition.columns[0]].present if is_of_cells else clean.size
        yield key, Tally(count=counts[key], among=among, examples=examples)


def _hashes(clean: Frame, cells: Mapping[str, Column], keys: Sequence[Key]) -> Blob:
    """A key of which the file lacks a column is null."""
    hashes = {"whole": key_hash(list(cells.values()), skips_gaps=False)}
    for at, key in enumerate(keys):
        hashes[f"key_{at}"] = (
            key_hash([cells[name] for name in key.columns], skips_gaps=key.kind != "row")
            if set(key.columns) <= cells.keys()
            else computed("NULL::UBIGINT", "integer")
        )
    named = ", ".join(f"{column} AS {name}" for name, column in hashes.items())
    return store_query(clean.db, f"SELECT {LINE} AS line, {named} FROM {clean.rows(*hashes.values())}")


def _sample(recipe: Recipe, contract: Contract, later: LaterTable, hashes: Blob) -> Iterator[SampledRow]:
    chosen = later.clean.db.rows(
        f"""SELECT min(line), whole, count(*) FROM {parquet_source(hashes.path)}
        GROUP BY whole ORDER BY whole LIMIT {sample_size(contract)}"""
    )
    lines = f"{LINE} IN (SELECT unnest('{[line for line, *__ in chosen]}'::BIGINT[]))"
    rows = replace(later.joined.where(lines), size=len(chosen)).stored()
    checked = as_checked(recipe, rows).columns
    cells = [compared(column, checked[column.name]) for column in contract.columns]
    features, target = [], computed("NULL", "text")
    if (baseline := contract.baseline) and recipe.target:
        made = run_steps(rows, (step for step in recipe.steps if not step.repairs)).columns
        features = [bounded(made[feature.name]) for feature in baseline.features]
        target = (as_text if baseline.classes else as_number)(made[recipe.target])
    columns = [target, *cells, *features]
    found = rows.db.rows(f"SELECT {LINE}, {', '.join(map(str, columns))} FROM {rows.rows(*columns)}")
    by_line = {row[0]: row[1:] for row in found}
    for line, hashed, copies in chosen:
        row = by_line[line]
        yield SampledRow(
            hash=hashed,
            copies=copies,
            file=later.name,
            line=line,
            target=row[0],
            cells=row[1 : 1 + len(cells)],
            features=row[1 + len(cells) :],
        )


def bounded(feature: Column) -> Column:
    """A feature as a finite float."""
    sql = f"greatest(least(coalesce({feature}::DOUBLE, 0), {LARGEST_FEATURE}), -{LARGEST_FEATURE})"
    return computed(sql, "float", feature)
