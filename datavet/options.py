"""The options of a readiness run, with their help texts.

The command, the flow and `vet` each list them as flat parameters, and a test compares those with this model. It
imports nothing heavy, since `--help` needs it.
"""
# ruff: noqa: RUF009

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Literal, Self


def _option(help: str, default: Any = None) -> Any:
    return field(default=default, metadata={"help": help})


@dataclass(frozen=True)
class Options:
    target: str | None = _option("The column to predict. With none, the table is only cleaned.")
    task: Literal["classification", "regression"] | None = _option("By default, the target's values decide.")
    goal: str | None = _option("What the prediction is for, in your words. Only the agents read it.")
    group: str | None = _option(
        "Keep rows that share its value on one side of the split, or with a time, in one series."
    )
    time: str | None = _option("Test on the latest rows by this column, and check the series.")
    test: str | None = _option("Your own test table. It may lack the target.")
    related: Sequence[str] = _option("Further tables: a folder, a workbook, a database or a file.", ())
    as_of: str | None = _option("The column with the moment of each row's prediction. By default, the time.")
    horizon: str | None = _option("How long after that moment a target is known: 7d, or a number of steps.")
    accept: Sequence[str] = _option("The keys of offers to take, such as duplicate_rows, or `all`.", ())
    refuse: Sequence[str] = _option("The keys of findings to leave as they are.", ())
    choices: str | Path | None = _option("A choices.yaml, such as an earlier run wrote.")
    review: bool = _option("Wait for you to strike out steps and tick offers before any is applied.", False)
    fail_on: Literal["high", "medium", "low"] | None = _option(
        "Fail, after writing the files, if a finding of this severity or above is open."
    )
    language: Literal["en", "pt-BR"] = _option("The language of the report, the findings and the agents' prose.", "en")
    out: str | Path | None = _option("A new folder for the run's files. By default, one under artifacts/.")
    model: str | None = _option("The model for all agents, such as ollama:qwen3:8b.")
    max_cost: float | None = _option("Stop before the run costs more than this, in US dollars.")
    fresh: bool = _option("Ignore the cache.", False)
    sheet: str | None = _option("The workbook's sheet, or the JSON key that holds the records.")
    separator: str | None = _option("The character between cells, or 'tab'.")
    encoding: str | None = _option("The text encoding, such as cp1252.")
    decimal: str | None = _option("The decimal mark, '.' or ',', for numbers such as 1.234.")
    date_order: str | None = _option("dmy, mdy or ymd, for dates such as 03/04/24.")
    header_line: int | None = _option("The header's line, from 1, or 0 if there is no header.")
    table: str | None = _option("The table or view to read, if the file is a database.")
    query: str | None = _option("A SELECT whose rows are read, if the file is a database.")

    @classmethod
    def among(cls, arguments: Mapping[str, Any]) -> Self:
        """The options among a function's arguments. None leaves an option at its default."""
        return cls(**{name: arguments[name] for name in HELP if arguments.get(name) is not None})


HELP: dict[str, str] = {option.name: option.metadata["help"] for option in fields(Options)}
