"""Findings about how tables hang together: the links that were found, rows without a parent, and repeated keys."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from datavet.db.database import Database
from datavet.db.sql import quoted
from datavet.db.types import json_scalar
from datavet.meaning.personal import masked
from datavet.meaning.schema.discovery import orphan_rows
from datavet.meaning.schema.records import Link, Schema, written
from datavet.meaning.schema.sample import Source, all_filled
from datavet.readiness.findings import Finding, Severity
from datavet.readiness.opinion import StatedTime
from datavet.records import Scalar
from datavet.text.formatting import counted, percent
from datavet.text.translation import _

EXAMPLES = 4
MANY_ORPHANS = 0.01


def finding_on(
    base: str, table: str, column: str, kind: str, severity: Severity, evidence: str, **more: Any
) -> Finding:
    name, table = (column, "") if table == base else (f"{table}.{column}", table)
    return Finding(kind=kind, column=name, table=table, severity=severity, evidence=evidence, rule=kind, **more)


def link_finding(link: Link, base: str) -> Finding:
    """The finding by which the user can refuse a link."""
    if link.certainty == "proven":
        evidence = _("The database declares the link {link}.", link=link)
    else:
        evidence = _("The names and the values suggest the link {link}.", link=link)
    return finding_on(
        base,
        link.child,
        link.child_columns[0],
        "table_link",
        "low",
        evidence,
        suffix=link.parent,
        certainty=link.certainty,
        incidental=True,
        is_in_effect=True,
        advice=_("Refuse it if the tables are not related in this way."),
        if_refused=_("The tables are not joined in this way."),
    )


def time_finding(table: str, time: StatedTime, model: str) -> Finding:
    """The finding by which the user can refuse a time that the evaluator named."""
    return Finding(
        kind="table_time",
        column=table,
        table=table,
        severity="low",
        evidence=_(
            "The rows of {table} are taken to be known from {time} on.", table=repr(table), time=repr(time.column)
        ),
        rule="table_time",
        certainty="confirmed",
        settled_by=model,
        review=time.reason,
        incidental=True,
        is_in_effect=True,
        advice=_("Refuse it if they are known only later, or give the table a `time` in choices.yaml."),
        if_refused=_("The table has the time that the rules find, if any."),
    )


@dataclass(frozen=True)
class Faults:
    db: Database
    base: str
    sources: Mapping[str, Source]
    personal: Mapping[str, Collection[str | None]]
    """By table."""

    def of(self, schema: Schema) -> Iterator[Finding]:
        yield from (self._orphans(link) for link in schema.links if link.orphans)
        referred = [(link.parent, link.parent_columns) for link in schema.links]
        single = [(key.table, key.columns) for key in schema.keys]
        for table, columns in dict.fromkeys([*referred, *single]):
            yield from self._repeats(table, columns, (table, columns) in referred)

    def _orphans(self, link: Link) -> Finding:
        rows = orphan_rows(link, self.sources[link.child], self.sources[link.parent])
        columns = ", ".join(map(quoted, link.child_columns))
        groups = self.db.rows(
            f"""SELECT sum(count(*)) OVER (), {columns} FROM {rows} GROUP BY {columns}
            ORDER BY count(*) DESC, {columns} LIMIT {EXAMPLES}"""
        )
        is_personal = self._is_personal(link.child, link.child_columns) or self._is_personal(
            link.parent, link.parent_columns
        )
        is_grave = link.orphans >= MANY_ORPHANS or link.certainty == "proven"
        return finding_on(
            self.base,
            link.child,
            link.child_columns[0],
            "orphan_rows",
            "medium" if is_grave else "low",
            _(
                "In {rows} ({share}), {child} has a value that {parent} lacks.",
                rows=counted(groups[0][0], "row"),
                share=percent(link.orphans),
                child=written(link.child, link.child_columns),
                parent=written(link.parent, link.parent_columns),
            ),
            count=groups[0][0],
            examples=tuple(_shown(values, is_personal) for __, *values in groups),
            suffix=link.parent,
            certainty="proven",
            advice=_(
                "The rows are kept, and get nothing from {parent}. Check whether that table is complete.",
                parent=repr(link.parent),
            ),
        )

    def _repeats(self, table: str, key: tuple[str, ...], is_referred_to: bool) -> Iterator[Finding]:
        source, columns = self.sources[table].sql, ", ".join(map(quoted, key))
        groups = self.db.rows(
            f"""SELECT sum(count(*)) OVER (), count(*) OVER (), {columns} FROM {source} WHERE {all_filled(key)}
            GROUP BY {columns} HAVING count(*) > 1 ORDER BY count(*) DESC, {columns} LIMIT {EXAMPLES}"""
        )
        if groups:
            rows, values = groups[0][:2]
            yield finding_on(
                self.base,
                table,
                key[0],
                "repeated_keys",
                "medium" if is_referred_to else "low",
                _(
                    "The key {key} is not unique: {rows} share {values}.",
                    key=written(table, key),
                    rows=counted(rows, "row"),
                    values=counted(values, "value"),
                ),
                count=rows,
                examples=tuple(_shown(group[2:], self._is_personal(table, key)) for group in groups),
                suffix="_".join(key[1:]) or "key",
                certainty="proven",
                advice=_(
                    "The rows are kept. A join on this key would count some rows twice, so keep one row for each."
                ),
            )

    def _is_personal(self, table: str, columns: Collection[str]) -> bool:
        return any(column in self.personal[table] for column in columns)


def _shown(values: Collection[Any], is_personal: bool) -> Scalar:
    cells = [masked(str(value)) if is_personal else json_scalar(value) for value in values]
    return cells[0] if len(cells) == 1 else ", ".join(map(str, cells))
