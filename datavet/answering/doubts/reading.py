"""Doubts about an answer that come from how its files were read."""

from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from datavet.answering.context.context_map import ContextMap, TableInfo
from datavet.answering.context.repairs.precedents import Precedent
from datavet.answering.context.repairs.records import Repair
from datavet.answering.script import mentions
from datavet.recipes.steps import ParseNumbers
from datavet.text.formatting import counted, listed
from datavet.text.translation import _


def reading_doubts(code: str, context: ContextMap) -> Iterator[str]:
    """Yield a doubt for the rows that the code's tables lack, and for each of its columns whose format was open."""
    for table in context.tables:
        if not any(mentions(code, name) for name in table.names):
            continue
        parts = (part for part in table.members or [table] if mentions(code, table.name) or mentions(code, part.name))
        if ragged := {part.file: count for part in parts if (count := table.reading.ragged.get(part.file))}:
            yield _(
                "{files}: left out {rows} with more cells than the header.",
                files=listed(ragged),
                rows=counted(sum(ragged.values()), "row"),
            )
        for column, option in table.reading.ambiguous.items():
            if mentions(code, column):
                yield _(
                    "The cells of {place} can be read in more than one way. Set {option}.",
                    place=f"{table.name}.{column}",
                    option=option,
                )
        if table.members and mentions(code, table.name):
            yield from _family_doubts(code, table, context)


def _family_doubts(code: str, family: TableInfo, context: ContextMap) -> Iterator[str]:
    """Yield a doubt for rows that are there twice or not at all, unless the code names the files at fault."""
    reading = family.reading
    read = {
        file for table in context.tables if any(mentions(code, name) for name in table.names) for file in table.files
    }
    if apart := [file for file in reading.apart if file not in read]:
        yield _apart(apart, family)
    if copies := {copy: other for copy, other in reading.copies.items() if copy not in code and other not in code}:
        yield _(
            "{table} has some rows twice: every row of {copies} is also in {others}.",
            table=family.name,
            copies=listed(copies),
            others=listed(dict.fromkeys(copies.values())),
        )
    elif reading.overlap and not reading.copies and not mentions(code, family.file_column):
        yield _(
            "{table} has {rows} from more than one file, with the same identifier and values.",
            table=family.name,
            rows=counted(reading.overlap, "row"),
        )
    for column, symbols in reading.symbols.items():
        if mentions(code, column):
            yield _(
                "The files give {place} in different units: {symbols}.",
                place=f"{family.name}.{column}",
                symbols=listed(symbol or _("no unit") for symbol in symbols),
            )


def _apart(files: Sequence[str], family: TableInfo) -> str:
    return _(
        "The rows of {files} are not in {tables}. Check the columns of each.", files=listed(files), tables=family.name
    )


def changed_columns(code: str, context: ContextMap, precedents: Sequence[Precedent]) -> Iterator[str]:
    """Yield a sentence on each column of the code that has become text, or has another unit."""
    tables = {table.name: table for table in context.tables}
    for then in (precedent for precedent in precedents if precedent.name in tables):
        table = tables[then.name]
        for column in (column for column in table.columns if mentions(code, column.name)):
            place, was = f"{table.name}.{column.name}", then.types.get(column.name)
            units = _unit_of(then.repairs, column.name), _unit_of(table.repairs, column.name)
            if column.type == "VARCHAR" and was and was != column.type:
                yield _("{place} was {type}, and is now text. Some cell does not fit.", place=place, type=was)
            elif all(units) and units[0] != units[1]:
                yield _("{place} was in {then}, and is now in {now}.", place=place, then=units[0], now=units[1])


def _unit_of(repairs: Sequence[Repair], column: str) -> str | None:
    steps = (step for repair in repairs if repair.taken and repair.column == column for step in repair.steps)
    return next((step.unit for step in steps if isinstance(step, ParseNumbers)), None)


def files_left_out(code: str, context: ContextMap, precedents: Sequence[Precedent], new: set[str]) -> Iterator[str]:
    """Yield a doubt for the files that seem to belong in a table that the code reads, and are not in it.

    Those are the `new` ones beside its like files, and the ones that used to be among them.
    """
    present = {file for table in context.tables for file in table.files} | context.unread.keys()
    were_in = {precedent.name: precedent.files for precedent in precedents}
    for family in (table for table in context.tables if table.members):
        if mentions(code, family.name):
            folder = PurePosixPath(family.file).parent
            beside = {file for file in new if PurePosixPath(file).parent == folder}
            if apart := sorted(
                present & {*beside, *were_in.get(family.name, ())} - {*family.files, *family.reading.apart}
            ):
                yield _apart(apart, family)
        elif unread := _new_and_unnamed(code, family, new):
            yield _(
                "The code does not read {files}, which came later. {table} has all.",
                files=listed(unread),
                table=family.name,
            )


def _new_and_unnamed(code: str, family: TableInfo, new: set[str]) -> list[str]:
    """Return the new like files, if the code names every older one, and so may have meant them all."""
    unnamed = [member.file for member in family.members if not mentions(code, member.name)]
    return unnamed if len(unnamed) < len(family.members) and new.issuperset(unnamed) else []
