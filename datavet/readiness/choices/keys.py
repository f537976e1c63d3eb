"""Taking apart a key that the user wrote: `kind:column:suffix:guess`, where a column's name may hold colons too."""

import re
from collections.abc import Collection
from typing import NamedTuple

from datavet.db.names import match_name
from datavet.readiness.findings import NEW, OFFERS_ONLY


class Key(NamedTuple):
    kind: str
    column: str = ""
    suffix: str = ""
    offers_only: bool = False

    def __str__(self) -> str:
        text = f"{self.kind}:{self.column}:{self.suffix}" if self.suffix else f"{self.kind}:{self.column}"
        text = text if self.column or self.suffix else self.kind
        return text + OFFERS_ONLY if self.offers_only else text

    def includes(self, other: "Key") -> bool:
        """Whether this key names every finding that `other` names."""
        return (
            (self.kind, self.column) == (other.kind, other.column)
            and self.suffix in ("", other.suffix, other.suffix.removesuffix(NEW))
            and (other.offers_only or not self.offers_only)
        )


def parse_key(written: str, columns: Collection[str]) -> Key:
    """The key's parts. The longest of the `columns` that fits is its column, under the table's own spelling.

    If none fits, all that follows the kind is taken for the name of a column that the table lacks.
    """
    kind, __, rest = (part.strip() for part in written.partition(":"))
    if rest and (column := match_name(rest, columns)):
        return Key(kind, column)
    offers_only = f":{rest}".endswith(OFFERS_ONLY)
    rest = f":{rest}".removesuffix(OFFERS_ONLY)[1:]
    if rest and (column := match_name(rest, columns)):
        return Key(kind, column, "", offers_only)
    if suffixed := re.fullmatch(r"(.*):(\w+)", rest, re.DOTALL):
        name, suffix = suffixed.groups()
        if (column := name and match_name(name, columns)) is not None:
            return Key(kind, column, suffix, offers_only)
    return Key(kind, rest, "", offers_only)
