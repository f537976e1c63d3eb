"""The masks that the user lifts with `--unmask`."""

from collections.abc import Collection, Iterable

from datavet.answering.context.context_map import ContextMap, TableInfo
from datavet.errors import InputError, suggestion
from datavet.text.translation import _

EVERYTHING = "all"


def names_of_file(file: str) -> list[str]:
    return [EVERYTHING, file, file.rpartition("/")[2]]


def names_of_column(table: TableInfo, column: str) -> list[str]:
    return [*names_of_file(table.file), table.name, column, f"{table.name}.{column}"]


def is_lifted(names: Iterable[str], unmask: Collection[str]) -> bool:
    """Return whether the user gave one of these names."""
    return not {name.casefold() for name in unmask}.isdisjoint(map(str.casefold, names))


def check_unmask(unmask: Collection[str], files: Iterable[str], context: ContextMap) -> None:
    """Raise unless each name is that of a column, a table or a file."""
    known = [name for file in files for name in names_of_file(file)]
    known += [name for table in context.tables for one in table.columns for name in names_of_column(table, one.name)]
    known += [member.name for table in context.tables for member in table.members]
    for name in unmask:
        if not is_lifted(known, [name]):
            hint = suggestion(name, list(dict.fromkeys(known)))
            raise InputError(
                _("--unmask: there is no column, table or file {name}. {hint}", name=repr(name), hint=hint)
            )
