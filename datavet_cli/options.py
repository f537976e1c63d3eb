"""Options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from datavet.options import HELP

FORMATS = "CSV, Parquet, JSON, Excel, Stata, SPSS, SAS, SQLite or DuckDB, or a postgresql:// address."
File = Annotated[str, Argument(metavar="FILE", help=FORMATS)]
DatabaseTable = Annotated[str | None, Option("--table", metavar="NAME", help=HELP["table"])]
Query = Annotated[str | None, Option(metavar="SQL", help=HELP["query"])]
Sheet = Annotated[str | None, Option(help=HELP["sheet"])]
Separator = Annotated[str | None, Option(help=HELP["separator"])]
Encoding = Annotated[str | None, Option(help=HELP["encoding"])]
Decimal = Annotated[str | None, Option(metavar=".|,", help=HELP["decimal"])]
DateOrder = Annotated[str | None, Option(metavar="dmy|mdy|ymd", help=HELP["date_order"])]
HeaderLine = Annotated[int | None, Option(help=HELP["header_line"])]
Model = Annotated[str | None, Option(metavar="NAME", help=HELP["model"])]
MaxCost = Annotated[float | None, Option(metavar="USD", min=0, help=HELP["max_cost"])]
Unmask = Annotated[
    list[str] | None,
    Option(
        metavar="NAME", help="Let the model see the personal data of a column, table or file, or all. May be repeated."
    ),
]
Fresh = Annotated[bool, Option("--fresh", help=HELP["fresh"])]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Verbose = Annotated[bool, Option("--verbose", help="Show tracebacks and Prefect's logs.")]
Out = Annotated[Path | None, Option(metavar="DIR", help=HELP["out"])]


class Language(StrEnum):
    en = "en"
    pt_br = "pt-BR"


class Status(StrEnum):
    drifted = "drifted"
    broken = "broken"


FileOrFolder = Annotated[str, Argument(metavar="FILE", help=f"{FORMATS} Or a folder of such files.")]
FailOn = Annotated[Status, Option(help="The mildest status that exits 1.")]
LaterRelated = Annotated[
    list[str] | None,
    Option(metavar="PATH", help="A folder, file or database with the tables that the recipe joins. Repeatable."),
]
