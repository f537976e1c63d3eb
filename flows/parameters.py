"""Parameters that several flows share, with the descriptions that Prefect's form shows."""

import os
import re
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from datavet.options import HELP
from datavet.system.paths import typed_path


def described(option: str) -> Any:
    return Field(description=HELP[option])


def _as_typed_path(given: object) -> object:
    """Return a path as text, without the spaces or quotes that pasting leaves around it, and with `~` as the home."""
    if not isinstance(given, str | Path):
        return given
    text = str(given)
    if isinstance(given, str) and not os.path.lexists(text):
        text = re.sub(r'^"(.+)"$', r"\1", text.strip())
    return str(typed_path(text)) if text.startswith("~") else text


AnyPath = Annotated[str, BeforeValidator(_as_typed_path)]
"""One text box in the form, where a union would be two."""
File = Annotated[AnyPath, Field(description="The table's file, or a postgresql:// address with no password.")]
DatabaseTable = Annotated[str | None, described("table")]
Query = Annotated[str | None, described("query")]
Sheet = Annotated[str | None, described("sheet")]
Separator = Annotated[str | None, described("separator")]
Encoding = Annotated[str | None, described("encoding")]
Decimal = Annotated[str | None, described("decimal")]
DateOrder = Annotated[str | None, described("date_order")]
HeaderLine = Annotated[int | None, described("header_line")]
Model = Annotated[str | None, described("model")]
MaxCost = Annotated[float | None, Field(description=HELP["max_cost"], ge=0)]
Unmask = Annotated[
    list[str] | None, Field(description="Columns, tables or files whose personal data the model may see, or all.")
]
Fresh = Annotated[bool, described("fresh")]
Out = Annotated[AnyPath | None, described("out")]
