"""Which of the user's reading options hold for each source."""

import re
from collections.abc import Collection, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from datavet.errors import InputError, suggestion
from datavet.tables.databases.address import Address, Location
from datavet.tables.options import ReadOptions, read_options
from datavet.tables.readers.archives import DATABASES, kind_of
from datavet.text.translation import _

NO_OPTIONS = ReadOptions()
NAMES = tuple(NO_OPTIONS.as_typed())
FOR_ONE_FILE = re.compile(r"(.+?):(?:--)?([a-z_-]+)=(.+)", re.DOTALL)
WITH_SHEETS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".json")
FOR_VALUES = ("decimal", "date_order")


def parse_for_one_file(given: str) -> tuple[str, dict[str, Any]]:
    """Return the pattern and the option of a `FILE:OPTION=VALUE`."""
    if not (found := FOR_ONE_FILE.fullmatch(given)):
        raise InputError(
            _("--read takes FILE:OPTION=VALUE, such as 'old/*.csv:decimal=,', not {given}.", given=repr(given))
        )
    if (name := found[2].replace("-", "_")) not in NAMES:
        hint = suggestion(found[2], [known.replace("_", "-") for known in NAMES])
        raise InputError(_("--read: there is no reading option {name}. {hint}", name=repr(found[2]), hint=hint))
    values: dict[str, Any] = dict.fromkeys(NAMES) | {name: found[3]}
    return found[1], {name: getattr(read_options(**values), name)}


def _can_take(location: Location) -> tuple[str, ...]:
    kind = None if isinstance(location, Address) else kind_of(location) if location.is_file() else "parquet"
    if not isinstance(location, Path) or kind in DATABASES:
        return (*FOR_VALUES, "table", "query")
    if kind:
        return (*FOR_VALUES, "encoding")
    sheet = ("sheet",) if location.suffix.lower() in WITH_SHEETS else ()
    return (*FOR_VALUES, *sheet, "header_line", "encoding", *(() if sheet else ("separator",)))


def options_by_source(
    sources: Mapping[str, Location], reading: ReadOptions, read: Sequence[str], inherited: Collection[str] = ()
) -> dict[str, ReadOptions]:
    """Return the options of each source that has some. Those of `reading` hold wherever they can, and `read`'s win.

    An option must apply to some source, unless its name, or its entry of `read`, is `inherited` from an earlier run.
    """
    general = {name: value for name, value in reading.as_typed().items() if value is not None}
    chosen: dict[str, dict[str, Any]] = {
        file: {name: general[name] for name in _can_take(location) if name in general} if general else {}
        for file, location in sources.items()
    }
    for name in general:
        if name not in inherited and not any(name in options for options in chosen.values()):
            raise InputError(_("{option} applies to none of these sources.", option=f"--{name.replace('_', '-')}"))
    for entry in read:
        pattern, option = parse_for_one_file(entry)
        named = [file for file in sources if _matches(file, sources[file], pattern)]
        if not named and entry not in inherited:
            hint = suggestion(pattern, sources)
            raise InputError(_("--read: no file matches {name}. {hint}", name=repr(pattern), hint=hint))
        for file in named:
            chosen[file] |= option
    return {file: ReadOptions(**options) for file, options in chosen.items() if options}


def _matches(file: str, location: Location, pattern: str) -> bool:
    """Whether a pattern gives the source's name, or the end of its path."""
    names, wanted = (file, Path(str(location)).as_posix()), pattern.replace("\\", "/").removeprefix("./")
    return any(
        name.endswith(f"/{wanted}") or name == wanted or fnmatchcase(name, wanted) or fnmatchcase(name, f"*/{wanted}")
        for name in names
    )
