"""The DataSpace scorer: the whole table must equal the gold, under some mapping of its columns."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Hashable, Sequence
from datetime import date, datetime, time
from decimal import Decimal
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, Field, ValidationError, model_validator

from datavet.answering.evaluation.csv_tables import (
    DECIMAL,
    NULL_WORDS,
    CsvTable,
    Score,
    Unscorable,
    iso_date_or_time,
    read_table,
    rounded,
)
from datavet.errors import InputError
from datavet.records import problems
from datavet.text.formatting import counted, shown

MOST_BYTES, MOST_ROWS, MOST_COLUMNS = 20 * 2**20, 100_000, 64
GROUPED = re.compile(r"[-+]?[0-9]{1,3}(?:,[0-9]{3})+(?:\.[0-9]*)?")
BOOLEANS = {
    **dict.fromkeys(("1", "true", "yes", "y", "是"), True),
    **dict.fromkeys(("0", "false", "no", "n", "否"), False),
}
INVALID = object()
Values = list[Hashable]


class Comparison(BaseModel):
    mode: Literal["integer", "decimal_places", "significant_digits"]
    digits: int | None = Field(default=None, ge=0, le=100)
    unit: str | None = None
    allow_percent_sign: bool = False

    @model_validator(mode="after")
    def _has_digits(self) -> Self:
        if self.mode != "integer" and (self.digits is None or (self.mode == "significant_digits" and not self.digits)):
            raise ValueError(f"{self.mode} needs digits")
        return self


class ColumnRule(BaseModel):
    gold_index: int = Field(ge=0)
    gold_name: str = ""
    type: Literal["text", "number", "date", "datetime", "boolean"]
    comparison: Comparison | None = None
    unit: str | None = None
    allow_percent_sign: bool = False

    @model_validator(mode="after")
    def _numbers_have_a_comparison(self) -> Self:
        if self.type == "number" and not self.comparison:
            raise ValueError("a number needs a comparison")
        return self

    def value(self, cell: str) -> Hashable:
        """Return the cell as it is compared: None if it is null, and `INVALID` if it is not of the column's type."""
        text = unicodedata.normalize("NFC", re.sub(r"\r\n?", "\n", cell)).strip()
        if self.type == "text":
            return text or None
        if text.lower() in NULL_WORDS:
            return None
        if self.type == "boolean":
            return BOOLEANS.get(text.lower(), INVALID)
        return self._number_value(text) if self.type == "number" else self._date_value(iso_date_or_time(text))

    def _number_value(self, text: str) -> Hashable:
        rule = self.comparison
        assert rule
        if percent := text.endswith("%") and (self.allow_percent_sign or rule.allow_percent_sign):
            text = text[:-1].strip()
        text = text.replace(",", "") if GROUPED.fullmatch(text) else text
        if not DECIMAL.fullmatch(text):
            return INVALID
        number = Decimal(text).scaleb(-2) if percent and "fraction" in (self.unit, rule.unit) else Decimal(text)
        if rule.mode == "integer":
            return number if number == number.to_integral_value() else INVALID
        digits = rule.digits or 0
        return rounded(number, digits if rule.mode == "decimal_places" else digits - 1 - number.adjusted())

    def _date_value(self, moment: date | None) -> Hashable:
        if moment is None:
            return INVALID
        if self.type == "datetime":
            return (moment if isinstance(moment, datetime) else datetime.combine(moment, time())).isoformat()
        if isinstance(moment, datetime):
            return moment.date() if moment.time() == time() else INVALID
        return moment


class TaskRules(BaseModel):
    schema_version: Literal["1.0"]
    task_id: str
    order_sensitive: bool
    columns: list[ColumnRule] = Field(min_length=1)


def read_rules(path: Path) -> TaskRules:
    try:
        rules = TaskRules.model_validate(json.loads(path.read_bytes()))
    except ValidationError as error:
        raise InputError(f"{path}: {problems(error)}.") from None
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {path}: {error}.") from None
    if rules.task_id != path.stem:
        raise InputError(f"{path} has the task_id {rules.task_id!r}.")
    return rules


def gold_values(truth: CsvTable, rules: TaskRules) -> list[Values]:
    """Return the gold's columns as they are compared. Raises `InputError` if they don't fit the config."""
    if sorted(column.gold_index for column in rules.columns) != list(range(len(truth.header))):
        raise InputError(
            f"The config of {rules.task_id} must describe each of its {len(truth.header)} gold columns once."
        )
    cells = truth.columns
    columns = [list(map(rule.value, cells[rule.gold_index])) for rule in rules.columns]
    for rule, values in zip(rules.columns, columns, strict=True):
        if INVALID in values:
            cell = shown(cells[rule.gold_index][values.index(INVALID)])
            raise InputError(f"The gold of {rules.task_id} has {cell}, which is no valid {rule.type}.")
    return columns


def read_prediction(path: Path) -> CsvTable:
    if path.is_file() and path.stat().st_size > MOST_BYTES:
        raise Unscorable("The prediction is over 20 MiB.")
    table = read_table(path)
    if len(table.rows) > MOST_ROWS or len(table.header) > MOST_COLUMNS:
        raise Unscorable(f"The prediction has over {MOST_ROWS:,} rows or {MOST_COLUMNS} columns.")
    return table


def score_table(prediction: CsvTable, gold: Sequence[Values], rules: TaskRules) -> Score:
    """Return 1 if some order of the prediction's columns equals the gold, and otherwise 0 with the reason."""
    if (len(prediction.rows), len(prediction.header)) != (len(gold[0]), len(gold)):
        ours = f"{counted(len(prediction.rows), 'row')} and {counted(len(prediction.header), 'column')}"
        return Score(0, f"The prediction has {ours}, and the gold {len(gold[0]):,} and {len(gold)}.")

    def same(first: Sequence[Values], second: Sequence[Values]) -> bool:
        if rules.order_sensitive:
            return list(first) == list(second)
        return Counter(zip(*first, strict=True)) == Counter(zip(*second, strict=True))

    cells, candidates = prediction.columns, []
    for rule, wanted in zip(rules.columns, gold, strict=True):
        read = {at: list(map(rule.value, column)) for at, column in enumerate(cells)}
        candidates.append({at: values for at, values in read.items() if same([values], [wanted])})
        if not candidates[-1]:
            disordered = any(Counter(values) == Counter(wanted) for values in read.values())
            what = "has its values in another order than" if disordered else "equals"
            return Score(0, f"{'A' if disordered else 'No'} column {what} the gold's {shown(rule.gold_name)}.")

    def completes(chosen: dict[int, Values]) -> bool:
        """Whether the predicted columns `chosen` for the first gold columns extend to a match of them all."""
        if len(chosen) == len(gold):
            return True
        free = {tuple(cells[at]): at for at in candidates[len(chosen)] if at not in chosen}
        extended = ({**chosen, at: candidates[len(chosen)][at]} for at in free.values())
        return any(
            same(list(candidate.values()), gold[: len(candidate)]) and completes(candidate) for candidate in extended
        )

    if completes({}):
        return Score(1, "The table equals the gold.")
    return Score(0, "Each column has the right values, but they are not paired in the gold's rows.")
