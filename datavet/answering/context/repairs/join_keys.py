"""Keeping repairs from breaking joins. One table's values prove nothing about the keys of another."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from datavet.answering.context.context_map import ContextMap
from datavet.answering.context.repairs.finding import drops_repeats, open_table, with_steps
from datavet.answering.context.repairs.records import Repair
from datavet.db.database import Database
from datavet.db.frame import as_text
from datavet.db.sql import quoted
from datavet.text.translation import _

Place = tuple[str, str]
"""A table's name and a column's."""
Repairs = Mapping[str, Sequence[Repair]]


def with_joins_kept(db: Database, context: ContextMap, repairs: Repairs) -> dict[str, list[Repair]]:
    """Return each table's repairs, with those that would part or merge the keys of a join left as offers."""
    kept = {table: list(found) for table, found in repairs.items()}

    def leave_open(table: str, column: str | None, reason: str) -> None:
        kept[table] = [
            repair.model_copy(update={"taken": False, "evidence": f"{repair.evidence} {reason}"})
            if repair.taken and repair.steps and repair.column == column
            else repair
            for repair in kept[table]
        ]

    groups, has_changed = list(_key_groups(context, repairs)), True
    # Leaving one key as it is may part it from a third.
    while has_changed:
        has_changed = False
        for places, parent in groups:
            repaired = [place for place in places if _is_repaired(kept, place)]
            if repaired and _would_break(db, kept, places, parent):
                has_changed = True
                for place in repaired:
                    leave_open(*place, _("The repair would change which rows of another table it matches."))
    for join in context.joins:
        # Readiness takes a repeated identifier for a copied row. One that names another table's row may recur.
        refers = join.unique and join.table != join.to_table
        if refers and drops_repeats(kept[join.table]) and _names_its_rows(db, join.table, join.columns):
            leave_open(join.table, None, _("That identifier refers to another table, so they may be separate events."))
    return kept


def _is_repaired(repairs: Repairs, place: Place) -> bool:
    return any(repair.taken and repair.steps and repair.column == place[1] for repair in repairs[place[0]])


def _key_groups(context: ContextMap, repairs: Repairs) -> Iterator[tuple[list[Place], Place | None]]:
    """Yield columns that a query may join, with the one among them whose values are unique."""
    for join in context.joins:
        for ours, theirs in zip(join.columns, join.to_columns, strict=True):
            parent = (join.to_table, theirs)
            yield [(join.table, ours), parent], parent if join.unique and len(join.columns) == 1 else None
    respelled = {
        repair.column.lower()
        for found in repairs.values()
        for repair in found
        if repair.taken and repair.column and repair.kind == "inconsistent_categories"
    }
    namesakes = defaultdict(list)
    for table in context.tables:
        for column in table.columns:
            if column.type == "VARCHAR" and column.name.lower() in respelled:
                namesakes[column.name.lower()].append((table.name, column.name))
    yield from ((places, None) for places in namesakes.values() if len(places) > 1)


def _would_break(db: Database, repairs: Repairs, places: Sequence[Place], parent: Place | None) -> bool:
    """Whether equal cells of these columns would no longer match, or the parent's keys no longer differ."""
    db.run("CREATE OR REPLACE TABLE join_keys (place INTEGER, old VARCHAR, new VARCHAR)")
    for at, (table, column) in enumerate(places):
        before = open_table(db, f"catalog.{quoted(table)}")
        after = with_steps(before, [repair for repair in repairs[table] if repair.column == column])
        old, new = as_text(before.columns[column]), as_text(after.columns[column])
        pairs = f"SELECT DISTINCT {at}, {old}, {new} FROM {after.rows(old, new)} WHERE {old} IS NOT NULL"
        db.run(f"INSERT INTO join_keys {pairs}")
    # Without a parent, a word for "missing" in two tables is no key that they share.
    lost = " OR count(new) < count(*)" if parent else " OR count(new) BETWEEN 1 AND count(*) - 1"
    parted = f"SELECT 1 FROM join_keys GROUP BY old HAVING count(*) > 1 AND (count(DISTINCT new) > 1{lost})"
    if db.rows(f"{parted} LIMIT 1"):
        return True
    merged = "SELECT count(new) > count(DISTINCT new) FROM join_keys WHERE place = {}"
    return bool(parent and db.value(merged.format(places.index(parent))))


def _names_its_rows(db: Database, table: str, columns: Sequence[str]) -> bool:
    """Whether these columns differ in any two rows that differ, so that they were the proof of copied rows."""
    source, key = f"catalog.{quoted(table)}", ", ".join(map(quoted, columns))
    distinct = "(SELECT count(*) FROM (SELECT DISTINCT {} FROM {}))"
    return bool(db.value(f"SELECT {distinct.format(key, source)} = {distinct.format('*', source)}"))
