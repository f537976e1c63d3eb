"""The options with which a user says how to read a file."""

import codecs
from typing import Any

from pydantic import Field, ValidationError, field_validator

from datavet.errors import InputError
from datavet.records import Record
from datavet.text.translation import N_, _
from datavet.values.conventions import DateOrder, DecimalMark

SPELLED_OUT = {
    "tab": "\t",
    "\\t": "\t",
    "comma": ",",
    "semicolon": ";",
    "pipe": "|",
    "space": " ",
    "point": ".",
    "dot": ".",
    "dayfirst": "dmy",
    "monthfirst": "mdy",
    "yearfirst": "ymd",
}


class ReadOptions(Record):
    sheet: str | None = None
    separator: str | None = Field(default=None, pattern=r'^[^"\r\n]$')
    encoding: str | None = None
    decimal: DecimalMark | None = None
    date_order: DateOrder | None = None
    header_line: int | None = Field(default=None, ge=0)
    table: str | None = None
    query: str | None = None
    earlier_encoding: str | None = None
    """What the user gave for an earlier file. It holds for this one too, unless this one is in Unicode."""

    def as_typed(self) -> dict[str, Any]:
        """Return the options that a command or a flow takes, by name."""
        return self.model_dump(exclude={"earlier_encoding"})

    def for_test_table(self) -> "ReadOptions":
        """Return the options for a `--test` file, without those that pick the rows of a database."""
        return self.model_copy(update={"table": None, "query": None})

    @field_validator("separator", "decimal", "date_order", mode="before")
    @classmethod
    def _accept_words(cls, value: object) -> object:
        if not isinstance(value, str) or len(value) == 1:
            return value
        word = value.lower().replace("-", "").replace("_", "")
        return SPELLED_OUT.get(word, word)

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, value: str | None) -> str | None:
        if value is None:
            return None
        try:
            "a".encode(value)
        except LookupError:
            raise ValueError("unknown encoding") from None
        return codecs.lookup(value).name


ACCEPTED = {
    "separator": N_("one character, or 'tab'"),
    "encoding": N_("a name such as utf-8, utf-16, cp1252 or gb18030"),
    "decimal": N_("'.' or ','"),
    "date_order": N_("dmy, mdy or ymd"),
    "header_line": N_("a line number, or 0 for no header"),
}


def read_options(
    sheet: str | None,
    separator: str | None,
    encoding: str | None,
    decimal: str | None,
    date_order: str | None,
    header_line: int | None,
    table: str | None = None,
    query: str | None = None,
) -> ReadOptions:
    """Return the options from their command-line values, or raise InputError that names the wrong flag."""
    given: dict[str, Any] = {name: value for name, value in locals().items() if value != ""}
    try:
        return ReadOptions(**given)
    except ValidationError as error:
        name = str(error.errors()[0]["loc"][0])
        flag, accepted = "--" + name.replace("_", "-"), _(ACCEPTED.get(name, N_("text")))
        message = _("{option} takes {accepted}, not {given}.", option=flag, accepted=accepted, given=repr(given[name]))
        raise InputError(message) from None
