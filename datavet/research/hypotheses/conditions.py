"""A hypothesis's `where`: comparisons of a column with values, all of which must hold. Nothing is evaluated as code."""

import operator
import re
from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from datavet.errors import Refusal
from datavet.records import Record
from datavet.research.hypotheses.variables import Columns
from datavet.research.statistics.design import as_labels
from datavet.text.formatting import alternatives, numeral
from datavet.text.translation import N_, _

MOST_SHOWN_VALUES = 5
ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
SIGNS = {"=": "in", "==": "in", "!=": "not in", "<>": "not in", "min": ">=", "max": "<="}
QUOTED = r"""'[^']*'|"[^"]*"|`[^`]*`"""
COMPARISON = re.compile(rf"(?is)\s*({QUOTED}|.+?)\s*(<=|>=|==|!=|<>|<|>|=|\bnot in\b|\bin\b(?=\s*[(\[]))\s*(.+?)\s*")
PERIOD = re.compile(r"[0-9]{4}(-[0-9]{1,2}){0,2}")
FORM = N_("Write `where` as comparisons joined by \"and\", such as: age >= 18 and region in ('north', 'east').")


class Condition(Record):
    column: str
    sign: str
    values: tuple[str, ...]

    def holds(self, table: pd.DataFrame) -> "pd.Series[bool]":
        """Return which rows meet the condition. A missing value never does."""
        cells = table[self.column]
        if self.sign in ORDERINGS:
            bound = self._moment() if cells.dtype.kind == "M" else float(self.values[0])
            return pd.Series(ORDERINGS[self.sign](cells, bound)).fillna(False).astype(bool)
        return cells.notna() & (as_labels(cells).isin(self.values) == (self.sign == "in"))

    def _moment(self) -> pd.Timestamp:
        """Return the bound as a timestamp. After `<=` or `>`, a year, a month or a day stands for its last instant."""
        if self.sign in ("<=", ">") and PERIOD.fullmatch(self.values[0]):
            return pd.Period(self.values[0]).end_time
        return pd.Timestamp(self.values[0])

    def __str__(self) -> str:
        words = {"in": _("is"), "not in": _("is not")}.get(self.sign, self.sign)
        shown, rest = self.values[:MOST_SHOWN_VALUES], self.values[MOST_SHOWN_VALUES:]
        more = [_("{count} more", count=numeral(len(rest)))] if rest else []
        return f"{self.column} {words} {alternatives([*shown, *more])}"


def rows_meeting(conditions: Sequence[Condition], table: pd.DataFrame) -> pd.DataFrame:
    for condition in conditions:
        table = table[condition.holds(table)]
    return table


def _split(text: str, separator: str) -> list[str]:
    """Return the parts of `text` between the separators that are outside quotes."""
    outside = [match for match in re.finditer(rf"(?i){QUOTED}|({separator})", text) if match[1]]
    starts, ends = [0, *(match.end() for match in outside)], [*(match.start() for match in outside), len(text)]
    return [text[start:end].strip() for start, end in zip(starts, ends, strict=True)]


def _unquoted(text: str) -> str:
    return text[1:-1] if re.fullmatch(QUOTED, text) else text


def _comparisons(where: str | dict[str, Any]) -> Iterator[tuple[str, str, Sequence[Any]]]:
    """Yield the column, sign and values of each comparison, from either form of `where`."""
    if isinstance(where, dict):
        for name, wanted in where.items():
            for sign, values in wanted.items() if isinstance(wanted, dict) else [("in", wanted)]:
                yield name, sign, values if isinstance(values, list) else [values]
        return
    for part in _split(where, r"\sand\s|&+"):
        if not (found := COMPARISON.fullmatch(part)) or len(_split(part, r"\sor\s|\|")) > 1:
            raise Refusal(_(FORM))
        sign = found[2].lower()
        values = _split(found[3][1:-1], ",") if sign.endswith("in") else [found[3]]
        yield _unquoted(found[1]), sign, [_unquoted(value) for value in values if value]


def parse_conditions(where: str | dict[str, Any] | None, columns: Columns) -> tuple[Condition, ...]:
    """Return the conditions, in the table's own spelling of names and labels. Raises `Refusal` for a bad one."""
    conditions = []
    for given, spelled, values in _comparisons(where or {}):
        name, sign = columns.usable(given), SIGNS.get(spelled, spelled)
        if sign in ("in", "not in") and values:
            labels = tuple(columns.label(name, value) for value in values)
        elif sign in ORDERINGS and len(values) == 1:
            labels = (str(values[0]),)
        else:
            raise Refusal(_(FORM))
        conditions.append(Condition(column=name, sign=sign, values=labels))
        try:
            conditions[-1].holds(columns.table)
        except (TypeError, ValueError):
            raise Refusal(
                _("{name} cannot be compared with that value by {sign}.", name=repr(name), sign=sign)
            ) from None
    return tuple(conditions)
