"""Where a table is: in a file, or at a PostgreSQL address."""

import re
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from urllib.parse import unquote

from datavet.errors import InputError

ADDRESS = re.compile(r"(?i)\s*([a-z][a-z0-9]+)(?:\+\w+)?://(.*?)\s*", re.DOTALL)
BEFORE_THE_HOST = re.compile(r"^([^:/?@]*):(.*)@(?=[^@]*$)", re.DOTALL)
AS_A_PARAMETER = re.compile(r"(?<=[?&])password=([^&]*)&?")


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
        return Path(given)
    scheme, rest = found[1].lower(), found[2]
    if scheme not in ("postgresql", "postgres"):
        raise InputError(f"datavet cannot read from {scheme}://. Name a file, or a postgresql:// address.")
    passwords = [unquote(each) for each in AS_A_PARAMETER.findall(rest)]
    rest = AS_A_PARAMETER.sub("", rest).rstrip("?&")
    if (login := BEFORE_THE_HOST.match(rest)) and not re.fullmatch(r"[0-9]+/[^?]*\?.*", login[2]):
        passwords.append(unquote(login[2]))
        rest = f"{login[1]}@{rest[login.end() :]}"
    if "sslpassword=" in rest:
        raise InputError("Keep sslpassword out of the address. Put it in PostgreSQL's service file.")
    return Address(f"postgresql://{rest}", next(iter(passwords), None))
