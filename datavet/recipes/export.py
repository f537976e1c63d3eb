"""A recipe's repairs as one DuckDB SELECT, which needs nothing of datavet."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile
from typing import NamedTuple

from datavet.db.database import Database, database
from datavet.db.frame import COPY, Column
from datavet.db.names import LINE, match_name
from datavet.db.sql import TEMPLATE_TAG, for_people, literal, literals, quoted, trimmed
from datavet.db.types import SQL_TYPES
from datavet.recipes.context_export import context_select
from datavet.recipes.recipe import Recipe
from datavet.recipes.steps import AnyStep, DropRows, ParseNumbers
from datavet.recipes.unstored import UnstoredFrame
from datavet.values.formats import ColumnFormat
from datavet.values.missing.words import GAP_WORDS
from datavet.version import __version__

GAPS = "__gaps"
OPENING = f"""-- The repairs of a datavet {__version__} run, for DuckDB. It gives the rows of the clean table.
-- It reads a table or view named raw, whose columns are the file's, as text."""


class Subquery(NamedTuple):
    name: str
    comment: str
    columns: str
    condition: str = ""


def export_sql(recipe: Recipe) -> str:
    """Return the SELECT, with a commented stage for each repair."""
    with database() as db, for_people():
        notes = "".join(f"\n-- {_commented(sentence)}" for sentence in left_out(recipe))
        clean = _clean_sql(db, recipe)
        if not recipe.context:
            return f"{OPENING}{notes}\n{clean}\n"
        related = {name: _clean_sql(db, table) for name, table in recipe.related.items()}
        return f"{OPENING}{notes}\n{context_select(db, recipe, clean, related)}\n"


def _clean_sql(db: Database, recipe: Recipe) -> str:
    draft = _Writer(db, recipe, set()).select()
    return _Writer(db, recipe, set(re.findall(r"lambda (\w+)", draft))).select()


def left_out(recipe: Recipe) -> list[str]:
    """Return sentences on what the recipe does and the SELECT does not."""
    features = [step for step in recipe.steps if not step.repairs]
    sentences = ["It makes no features: for those, use `datavet apply` or `recipe.transform`."] if features else []
    if context := recipe.context:
        sentences.insert(0, "After the clean table's columns come those from other rows, with their gaps unfilled.")
        if recipe.related:
            sentences.insert(1, f"It also reads these tables, with their columns as text: {', '.join(recipe.related)}.")
        if context.own:
            sentences.append("Lags and track records see only the rows of raw, so give it the earlier rows too.")
    if in_python := [f"{step.op} of {', '.join(step.inputs())}" for step in features if step.runs_in_python]:
        sentences.append(f"These feature steps run in Python, and cannot be written as SQL: {'; '.join(in_python)}.")
    return sentences


def _commented(text: str) -> str:
    return TEMPLATE_TAG.sub("{ ", " ".join(text.split()))


class _Writer:
    def __init__(self, db: Database, recipe: Recipe, parameters: set[str]) -> None:
        """A column that is named as one of the lambdas' `parameters` gets another name until the end."""
        self.db, self.recipe, self.parameters = db, recipe, parameters
        self.steps = [step for step in recipe.steps if step.repairs]
        self.drops_copies = any(isinstance(step, DropRows) and step.column is None for step in self.steps)
        self.columns = {name: Column(self._inner(name), form.type, name) for name, form in recipe.columns.items()}

    def select(self) -> str:
        parts, earlier = [], "raw"
        for stage in [*self._reading(), *self._repairs()]:
            where = f"\n    WHERE {stage.condition}" if stage.condition else ""
            comment = _commented(stage.comment)
            parts.append(f"-- {comment}\n{stage.name} AS (\n    SELECT {stage.columns}\n    FROM {earlier}{where}\n)")
            earlier = stage.name
        names = (
            f"{self._inner(name)} AS {quoted(name)}" if name.lower() in self.parameters else quoted(name)
            for name in self.columns
        )
        last = "SELECT\n    " + ",\n    ".join(names) + f"\nFROM {earlier}"
        if self.drops_copies:
            last += f"\nORDER BY {LINE}"
        return "WITH\n\n" + ",\n\n".join(parts) + f"\n\n{last}"

    def _inner(self, name: str) -> str:
        return quoted(f"{name} (column)" if name.lower() in self.parameters else name)

    def _reading(self) -> Iterator[Subquery]:
        recipe, cells, source = self.recipe, {}, "raw"
        if others := _other_headers(recipe):
            # DuckDB numbers a name that comes twice, so a column that `raw` has under its own name keeps it.
            found = {quoted(name): _first_of([name, *headers]) for name, headers in others.items()}
            source, comment = "renamed", "A column that is absent under its own name is taken by its other header."
            yield Subquery(source, comment, _changing({}, found))
        for name, form in recipe.columns.items():
            is_placed = name in recipe.layout.positions and name not in others
            cell = f"#{recipe.layout.positions[name]}" if is_placed else f"{source}.{quoted(name)}"
            cells[self._inner(name)] = trimmed(cell) if form.trims else cell
        numbers = {LINE: "row_number() OVER ()"} if self.drops_copies else {}
        gaps = {GAPS: f"[{literals(['', *sorted(GAP_WORDS)])}]"}
        comment = f"Outer spaces are trimmed. {GAPS} has the words that mean a missing value among numbers and dates."
        yield Subquery("trimmed", comment, _named(cells | numbers | gaps))
        if recipe.dialect.separator or recipe.dialect.sheet:
            filled = f"list_filter([{', '.join(cells)}], lambda filled: trim(filled) <> '')"
            is_data = f"array_to_string({filled}, ' ') NOT IN ({literals(['', *recipe.layout.not_data])})"
            if labels := (*recipe.layout.accepted_labels, *recipe.layout.total_labels):
                is_data += f" AND {filled}[1] NOT IN ({literals(labels)})"
            comment = "Empty rows are left out, as are the run's totals and remarks, and rows with their labels."
            yield Subquery("data_rows", comment, "*", is_data)
        typed = {self._inner(name): _typed(self._inner(name), name, form) for name, form in recipe.columns.items()}
        yield Subquery(
            "typed", "Each column gets its type. A cell that does not fit it fails the query.", _changing(typed, {})
        )

    def _repairs(self) -> Iterator[Subquery]:
        # Rows are compared as the split compared them: after the target's repairs, and before any other.
        of_the_target = len(list(takewhile(lambda step: step.inputs() == (self.recipe.target,), self.steps)))
        for at, step in enumerate(self.steps):
            if self.drops_copies and at == of_the_target:
                is_a_copy = (
                    f"row_number() OVER (PARTITION BY {', '.join(map(self._inner, self.columns))} ORDER BY {LINE}) > 1"
                )
                yield Subquery(
                    "compared", "A row that repeats an earlier one is marked.", _changing({}, {COPY.alias: is_a_copy})
                )
            yield self._repair(step, at + 1)

    def _repair(self, step: AnyStep, number: int) -> Subquery:
        before = self.columns
        after = step.apply(UnstoredFrame(self.db, "", 0, before))
        replaced, added, known = dict[str, str](), dict[str, str](), set(map(str.lower, before))
        for name, column in after.columns.items():
            if column is not before.get(name):
                keeps_type = name in before and before[name].type == column.type
                sql = _inlined(column) if keeps_type else f"CAST({_inlined(column)} AS {SQL_TYPES[column.type]})"
                (replaced if name.lower() in known else added)[self._inner(name)] = sql
        # Cells that the run turned into nulls, with the user's consent, are nulls here too.
        if step.effect == "parses" and not self.recipe.unparsed.get(parsed := step.inputs()[0]):
            cell = self._inner(parsed)
            others = list(added.values()) if isinstance(step, ParseNumbers) else []
            replaced[cell] = _or_error(replaced[cell], f"{cell}::VARCHAR", parsed, others)
        self.columns = {
            name: Column(self._inner(name), other.type, other.origin) for name, other in after.columns.items()
        }
        comment = f"{', '.join(step.inputs())}: {step.describe()}" if step.inputs() else step.describe()
        return Subquery(
            f"{step.op}_{number}", comment, _changing(replaced, added), " AND ".join(map(_inlined, after.filters))
        )


def _other_headers(recipe: Recipe) -> dict[str, list[str]]:
    """For a column that has a header of its own, those that the user's `rename` lets it have in a later file."""
    headed = [name for name in recipe.columns if recipe.dialect.has_header and name not in recipe.headers]
    others: dict[str, list[str]] = {}
    for header, written in recipe.user.rename.items():
        if name := match_name(written, headed):
            others.setdefault(name, []).append(header)
    return others


def _first_of(headers: Sequence[str]) -> str:
    """SQL for the first column that has one of these headers, in any case and spacing. It fails if none has."""
    spellings = "|".join(r"\s+".join(map(re.escape, header.split())) for header in headers)
    pattern = literal(rf"(?i)^\s*(?:{spellings})\s*$")
    return f"list_extract(list_value(*COLUMNS({pattern})), 1)"


def _typed(cell: str, name: str, form: ColumnFormat) -> str:
    return form.sql(cell) if form.type == "text" else _or_error(form.sql(cell), cell, name)


def _or_error(value: str, cell: str, name: str, others: Sequence[str] = ()) -> str:
    """SQL for `value`, which fails where a cell that is no gap gives neither it nor one of the `others`."""
    is_fine = [
        f"{cell} IS NULL",
        f"list_contains({GAPS}, lower({cell}))",
        *(f"{other} IS NOT NULL" for other in others),
    ]
    message = f"{literal(f'This cell of {name} cannot be read: ')} || {cell}"
    return f"coalesce({value}, CASE WHEN NOT ({' OR '.join(is_fine)}) THEN error({message}) END)"


def _inlined(column: Column) -> str:
    sql = column.sql or column.alias
    for other in column.inputs:
        sql = sql.replace(other.alias, f"({_inlined(other)})") if other.sql else sql
    return sql


def _changing(replaced: Mapping[str, str], added: Mapping[str, str]) -> str:
    every = f"* REPLACE ({_named(replaced)}\n    )" if replaced else "*"
    return f"{every},{_named(added)}" if added else every


def _named(values: Mapping[str, str]) -> str:
    return ",".join(f"\n        {sql} AS {name}" for name, sql in values.items())
