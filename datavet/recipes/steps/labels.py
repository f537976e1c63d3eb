"""Steps that rewrite text."""

from typing import Literal, Self

from pydantic import Field

from datavet.db.frame import Frame, computed
from datavet.db.sql import literal, literals, lookup, mapped, texts, trimmed
from datavet.db.types import NUMERIC, SQL_TYPES, ColumnType
from datavet.errors import Refusal
from datavet.recipes.steps.base import ColumnStep, Goal
from datavet.text.formatting import counted, listed, shown
from datavet.text.translation import _
from datavet.values.labels.keys import folded_sql, form_sql

MOST_LABELS = 5_000
"""Of those with one spelling so far, as many are kept for a later file's variants."""


class MergeSpellings(ColumnStep):
    """One spelling per label, ignoring case, accents and punctuation. `labels` maps further variants to
    their label ({"Cal.": "California"}); without it the commonest spelling wins. `form_only` ignores only case
    and spacing."""

    op: Literal["merge_spellings"] = "merge_spellings"
    labels: dict[str, str] = {}
    form_only: bool = False

    effect = "rewrites"

    def _key(self, text: str) -> str:
        return form_sql(text) if self.form_only else folded_sql(text)

    def fit(self, train: Frame, goal: Goal) -> Self:
        text = train.column(self.column, "text")
        if self.labels:
            return self
        commonest = train.db.values(
            f"""SELECT min_by({text}, (-n, {text})) AS label
            FROM (SELECT {text}, count(*) AS n FROM {train.rows(text)} WHERE {text} IS NOT NULL GROUP BY 1)
            GROUP BY {self._key(str(text))}
            QUALIFY count(*) > 1 OR row_number() OVER (ORDER BY sum(n) DESC, label) <= {MOST_LABELS}
            ORDER BY count(*) DESC, sum(n) DESC, label"""
        )
        return self.model_copy(update={"labels": {label: label for label in commonest}})

    def apply(self, frame: Frame) -> Frame:
        text = frame.column(self.column, "text")
        labels = {**{label: label for label in self.labels.values()}, **self.labels}
        keys = frame.db.evaluated(f"SELECT {self._key('v')} FROM (SELECT unnest({texts(labels)}) AS v)")
        table = {key: label for (key,), label in zip(keys, labels.values(), strict=True)}

        def merge(cell: str) -> str:
            return f"coalesce({lookup(self._key(cell), table, 'VARCHAR')}, {cell})"

        return frame.put(self.column, frame.parsed(text, merge, "text"))

    def describe(self) -> str:
        return _("Use one spelling for each label.")


class MapValues(ColumnStep):
    """Replace exact values; others stay. Mapping text to numbers makes the column numeric (ordered labels)."""

    op: Literal["map_values"] = "map_values"
    mapping: dict[str, int | float | str | None] = Field(min_length=1)

    effect = "rewrites"

    def apply(self, frame: Frame) -> Frame:
        column = frame.column(self.column, "text", "boolean", *NUMERIC)
        results = [value for value in self.mapping.values() if value is not None]
        kind: ColumnType = column.type
        if any(isinstance(value, str) for value in results):
            kind = "text"
        elif results:
            whole = all(isinstance(value, int) for value in results) and column.type != "float"
            kind = "integer" if whole else "float"
        key, mapping = f"{column}::VARCHAR", self.mapping
        if column.type in NUMERIC:
            try:
                mapping = {f"{float(old):.15g}": new for old, new in mapping.items()}
            except ValueError:
                raise Refusal(f"{self.column!r} is numeric, so the keys must be numbers.") from None
            key = f"printf('%.15g', {column}::DOUBLE)"
        sql = mapped(key, mapping, SQL_TYPES[kind], f"try_cast({column} AS {SQL_TYPES[kind]})")
        return frame.put(self.column, computed(sql, kind, column))

    def describe(self) -> str:
        pairs = (_("{old} with {new}", old=shown(old), new=shown(new)) for old, new in self.mapping.items())
        return _("Replace {pairs}.", pairs=listed(pairs, 3))


class ReplaceText(ColumnStep):
    """Replace `old` with `new` inside each cell; `regex` makes `old` an RE2 pattern."""

    op: Literal["replace_text"] = "replace_text"
    old: str = Field(min_length=1)
    new: str = ""
    regex: bool = False

    effect = "rewrites"

    def apply(self, frame: Frame) -> Frame:
        text = frame.column(self.column, "text")
        arguments = f"{text}, {literal(self.old)}, {literal(self.new)}"
        replaced = f"regexp_replace({arguments}, 'g')" if self.regex else f"replace({arguments})"
        return frame.put(self.column, computed(f"nullif({trimmed(replaced)}, '')", "text", text))

    def describe(self) -> str:
        return _("Replace {old} with {new}.", old=shown(self.old), new=shown(self.new))


def last_word_sql(text: str) -> str:
    return rf"regexp_extract({text}, '\S[\s,]+([^\s,]+)$', 1)"


def without_last_word_sql(text: str) -> str:
    return rf"regexp_replace({text}, '[\s,]+[^\s,]+$', '')"


class MoveSuffix(ColumnStep):
    """Where the column `into` is null and a cell's last word is one of `values`, move that word there."""

    op: Literal["move_suffix"] = "move_suffix"
    into: str
    values: tuple[str, ...] = Field(min_length=1)

    effect = "rewrites"
    column_fields = ("column", "into")

    def apply(self, frame: Frame) -> Frame:
        text, other = frame.column(self.column, "text"), frame.column(self.into, "text")
        word = last_word_sql(str(text))
        moved = computed(
            f"CASE WHEN {other} IS NULL AND {word} IN ({literals(self.values)}) THEN {word} END", "text", text, other
        )
        rest = computed(f"if({moved} IS NULL, {text}, {without_last_word_sql(str(text))})", "text", text, moved)
        return frame.put(self.column, rest).put(
            self.into, computed(f"coalesce({other}, {moved})", "text", other, moved)
        )

    def describe(self) -> str:
        return _(
            "Move the last word into {into}, where it is one of {values} of it.",
            into=repr(self.into),
            values=counted(len(self.values), "value"),
        )
