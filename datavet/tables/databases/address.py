"""Where a table is: in a file, or at a PostgreSQL address."""

import re
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from urllib.parse import unquote

from datavet.errors import InputError
from datavet.system.paths import typed_path

ADDRESS = re.compile(r"(?i)\s*(?:jdbc:)?([a-z][a-z0-9]+)(?:\+\w+)?://(.*?)\s*", re.DOTALL)
PARTS = re.compile(
    r"(?:(?P<user>[^:/]*)(?::(?P<password>[^/]*))?@)?(?P<place>(?:[^@/?:]|:(?=[0-9:a-f]*[\],/?]|[0-9]+$))*(?:/[^@?]*)?(?:\?.*)?)",
    re.DOTALL,
)
AS_A_PARAMETER = re.compile(r"(?i)(?<=[?&])password=([^&]*)&?")
HOW_TO_WRITE = "Write postgresql://user@host:port/database, and put the password in PGPASSWORD."


@dataclass(frozen=True, repr=False)
class Address:
    url: str
    """Without the password."""
    password: str | None = None

    def __str__(self) -> str:
        return self.url

    __repr__ = __str__

    @property
    def name(self) -> str:
        """That of the database."""
        return unquote(self.url.partition("://")[2].partition("?")[0].partition("/")[2]) or "postgresql"

    stem = name


Location = Path | Address
PASSWORDS: dict[str, str] = {}
"""By address, those that were typed on this process's command line. A flow gets the address without it."""


def locate(given: str | PathLike[str]) -> Location:
    """Return the file or the address that a user named. SQLAlchemy's `postgresql+psycopg://` is taken too."""
    if not isinstance(given, str) or not (found := ADDRESS.fullmatch(given)):
        if isinstance(given, str) and re.search(r"(?i)(?:^|[\s;])(?:password|pwd) *=", given):
            raise InputError(f"This looks like a connection string, and not a file. {HOW_TO_WRITE}")
        return typed_path(given)
    if found[1].lower() not in ("postgresql", "postgres"):
        raise InputError(f"datavet cannot read from {found[1]}://. Name a file, or a postgresql:// address.")
    # No message quotes an address that was not understood, since any part of it may be the password.
    if not (parts := PARTS.fullmatch(found[2])) or "sslpassword=" in parts["place"]:
        raise InputError(f"The address cannot be taken apart. {HOW_TO_WRITE}")
    password = parts["password"] or next(iter(AS_A_PARAMETER.findall(parts["place"])), None)
    user = f"{parts['user'].replace('@', '%40')}@" if parts["user"] else ""
    place = AS_A_PARAMETER.sub("", parts["place"]).rstrip("?&")
    return Address(f"postgresql://{user}{place}", password and unquote(password))
