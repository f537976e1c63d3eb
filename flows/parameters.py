"""Parameters that several flows share, with the descriptions that Prefect's form shows."""

import os
import re
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, Field


def _as_typed_path(given: object) -> object:
    """Return a path as text, without the spaces or quotes that pasting leaves around it."""
    if not isinstance(given, str) or os.path.lexists(given):
        return str(given) if isinstance(given, Path) else given
    return re.sub(r'^"(.+)"$', r"\1", given.strip())


AnyPath = Annotated[str, BeforeValidator(_as_typed_path)]
"""One text box in the form, where a union would be two."""
File = Annotated[AnyPath, Field(description="The table's file, or a postgresql:// address with no password.")]
DatabaseTable = Annotated[str | None, Field(description="The table or view to read, if the file is a database.")]
Query = Annotated[str | None, Field(description="A SELECT whose rows are read, if the file is a database.")]
Sheet = Annotated[str | None, Field(description="The workbook's sheet, or the JSON key that holds the records.")]
Separator = Annotated[str | None, Field(description="The character between cells, if it cannot be told.")]
Encoding = Annotated[str | None, Field(description="The text encoding, such as cp1252, if it cannot be told.")]
Decimal = Annotated[str | None, Field(description="The decimal mark, '.' or ',', for numbers such as 1.234.")]
DateOrder = Annotated[str | None, Field(description="dmy, mdy or ymd, for dates such as 03/04/24.")]
HeaderLine = Annotated[int | None, Field(description="The header's line, from 1; 0 if there is no header.")]
Model = Annotated[str | None, Field(description="The model for all agents. With none named anywhere, rules decide.")]
MaxCost = Annotated[float | None, Field(description="Stop before the run costs more than this, in US dollars.", ge=0)]
Unmask = Annotated[
    list[str] | None, Field(description="Columns, tables or files whose personal data the model may see, or all.")
]
Fresh = Annotated[bool, Field(description="Ignore the cache.")]
Out = Annotated[AnyPath | None, Field(description="A new folder. By default, one under artifacts/.")]
