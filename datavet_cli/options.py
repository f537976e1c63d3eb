"""Options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

FORMATS = "CSV, Parquet, JSON, Excel, Stata, SPSS, SAS, SQLite or DuckDB, or a postgresql:// address."
File = Annotated[str, Argument(metavar="FILE", help=FORMATS)]
DatabaseTable = Annotated[str | None, Option("--table", metavar="NAME", help="The database's table or view.")]
Query = Annotated[str | None, Option(metavar="SQL", help="A SELECT on the database, in place of --table.")]
Sheet = Annotated[str | None, Option(help="The workbook's sheet, or the JSON key that holds the records.")]
Separator = Annotated[str | None, Option(help="The character between cells, or 'tab'.")]
Encoding = Annotated[str | None, Option(help="The text encoding, such as cp1252.")]
Decimal = Annotated[str | None, Option(metavar=".|,", help="The decimal mark, for numbers such as 1.234.")]
DateOrder = Annotated[str | None, Option(metavar="dmy|mdy|ymd", help="For dates such as 03/04/24.")]
HeaderLine = Annotated[int | None, Option(help="The header's line, from 1; 0 if there is no header.")]
Model = Annotated[str | None, Option(metavar="NAME", help="The model for all agents, such as ollama:qwen3:8b.")]
MaxCost = Annotated[float | None, Option(metavar="USD", min=0, help="Stop before the run costs more than this.")]
Unmask = Annotated[
    list[str] | None,
    Option(
        metavar="NAME", help="Let the model see the personal data of a column, table or file, or all. May be repeated."
    ),
]
Fresh = Annotated[bool, Option("--fresh", help="Ignore the cache.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Verbose = Annotated[bool, Option("--verbose", help="Show tracebacks and Prefect's logs.")]
Out = Annotated[Path | None, Option(metavar="DIR", help="A new folder. By default, one under artifacts/.")]


class Language(StrEnum):
    en = "en"
    pt_br = "pt-BR"
