"""Holding a whole later table to the user's own rules. A table in parts is put together from the columns they read."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from datavet.db.database import Database
from datavet.db.frame import Frame, computed, frame_of
from datavet.db.names import LINE, find_column
from datavet.db.sql import among_lines, parquet_source
from datavet.errors import Refusal
from datavet.recipes.contract.alarms import MOST_EXAMPLES, Alarm, Example
from datavet.recipes.later_table import LaterTable, examples_where
from datavet.recipes.recipe import Recipe
from datavet.recipes.steps import Rename
from datavet.recipes.suite.whole_table import Expectation, columns_read
from datavet.records import Record
from datavet.storage.blobs import Blob
from datavet.tables.stored import store_query
from datavet.text.formatting import examples
from datavet.text.translation import _

LINES_PER_FILE = 2**40


@dataclass(frozen=True)
class WholeTable:
    clean: Frame
    """Its `LINE` counts on from one file to the next, in steps of `LINES_PER_FILE`."""
    files: tuple[str, ...]
    absent: frozenset[str]
    """The clean columns that no file has."""

    def examples(self, recipe: Recipe, lines: Sequence[int], names: Sequence[str]) -> tuple[Example, ...]:
        """Return the first of these rows, with their cells in those columns that are known not to be personal."""
        if not lines:
            return ()
        contract, columns = recipe.contract, self.clean.columns
        shown = {
            name: columns[name]
            for name in names
            if contract and name not in contract.personal and (contract.column(name) or columns[name].type != "text")
        }
        rows = examples_where(self.clean, "", shown, among_lines(LINE, lines[:MOST_EXAMPLES]))
        return tuple(
            Example(file=self.files[row.line // LINES_PER_FILE], line=row.line % LINES_PER_FILE, cells=row.cells)
            for row in rows
        )


class KeptColumns(Record):
    """One part's share of a `WholeTable`."""

    name: str
    file: Blob
    absent: tuple[str, ...]


def whole_table(later: LaterTable) -> WholeTable:
    absent = (name for name, column in later.clean.columns.items() if column.origin not in later.present)
    return WholeTable(later.clean, (later.name,), frozenset(absent))


def kept_columns(recipe: Recipe, expectations: Sequence[Expectation], later: LaterTable) -> KeptColumns:
    """Store the cells that the rules and these expectations read. The other columns keep only their names and types."""
    clean = later.clean
    old_names = _old_names(recipe, clean)
    ruled = _with_old_names(clean, old_names)
    read = {old_names.get(name, name) for rule in recipe.user.rules for name in rule.columns_in(ruled, _clock(recipe))}
    read.update(name for expectation in expectations for name in columns_read(expectation, clean.columns))
    for name, column in clean.columns.items():
        if name not in read:
            clean = clean.put(name, computed("NULL", column.type))
    file = store_query(clean.db, clean.query(hidden=True))
    return KeptColumns(name=later.name, file=file, absent=tuple(sorted(whole_table(later).absent)))


def put_together(db: Database, parts: Sequence[KeptColumns]) -> WholeTable:
    rows = " UNION ALL ".join(
        f"SELECT * REPLACE ({LINE} + {at * LINES_PER_FILE}::BIGINT AS {LINE}) FROM {parquet_source(part.file.path)}"
        for at, part in enumerate(parts)
    )
    absent = frozenset.intersection(*(frozenset(part.absent) for part in parts))
    return WholeTable(frame_of(db, f"({rows})"), tuple(part.name for part in parts), absent)


def rule_alarms(recipe: Recipe, table: WholeTable) -> Iterator[Alarm]:
    """Yield an alarm for each rule that is broken or cannot be checked. Raises `InputError` for a wrong rule."""
    old_names = _old_names(recipe, table.clean)
    ruled = _with_old_names(table.clean, old_names)
    for rule in recipe.user.rules:
        named = rule.columns_in(ruled, _clock(recipe))
        columns = [old_names.get(name, name) for name in named]
        if absent := [name for name in columns if name in table.absent]:
            evidence = _(
                "Your rule `{rule}` was not checked, since the file lacks {names}.", rule=rule, names=examples(absent)
            )
            yield Alarm(kind="unchecked_rule", column=absent[0], level="note", evidence=evidence, rows=0)
        elif breach := rule.breach(ruled, named):
            yield Alarm(
                kind="rule",
                column=next(iter(columns), None),
                level="broken",
                evidence=breach.evidence,
                rows=breach.count,
                examples=table.examples(recipe, breach.lines, columns),
            )


def idle_entries(recipe: Recipe, table: WholeTable) -> Iterator[str]:
    """Yield a note for each entry of `ignore` or `rename` that names no column, as a mistyped one does."""
    columns, user = list(dict.fromkeys([*recipe.columns, *table.clean.columns])), recipe.user
    entries = [("ignore", key, key.partition(":")[2]) for key in user.ignore if ":" in key]
    entries += [("rename", f"{header}: {name}", name) for header, name in user.rename.items()]
    for section, entry, name in entries:
        try:
            find_column(name, columns)
        except Refusal as reason:
            yield _(
                "The entry `{entry}` under `{section}` has no effect. {reason}",
                entry=entry,
                section=section,
                reason=reason,
            )


def _old_names(recipe: Recipe, clean: Frame) -> dict[str, str]:
    """For a column that a step renamed, its name in the clean table. A rule was written before that step."""
    names: dict[str, str] = {}
    for step in recipe.steps:
        if isinstance(step, Rename):
            names = {old: step.name if new == step.column else new for old, new in names.items()}
            names[step.column] = step.name
    return {old: new for old, new in names.items() if old not in clean.columns and new in clean.columns}


def _with_old_names(clean: Frame, names: Mapping[str, str]) -> Frame:
    return replace(clean, columns={**clean.columns, **{old: clean.columns[new] for old, new in names.items()}})


def _clock(recipe: Recipe) -> str | None:
    return recipe.contract.clock if recipe.contract else None
