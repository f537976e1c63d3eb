"""What a form may offer for each key of a hypothesis, so that the run accepts what is stated."""

from collections.abc import Mapping, Sequence
from typing import Any, get_args

import numpy as np
import pandas as pd
from pydantic import ValidationError

from datavet.errors import DatavetError, Refusal
from datavet.records import problems
from datavet.research.dependent_rows import subject_under
from datavet.research.design_checks import refuse_a_follow_up_as_the_time
from datavet.research.hypotheses.families import NEVER_TOGETHER, NUMERIC_KEYS
from datavet.research.hypotheses.planned import PlannedTest
from datavet.research.hypotheses.planning import MOST_STRATA, Planner
from datavet.research.hypotheses.spec import Hypothesis
from datavet.research.hypotheses.variables import AFFIRMATIVE, MOST_LABELS, Columns
from datavet.research.request import StudyRequest
from datavet.research.row_order import POSITION
from datavet.research.sealing import SplitRule
from datavet.research.statistics.design import as_numbers

Stated = Mapping[str, Any]
MOST_VALUES_OFFERED = 2_000


def words_of(key: str) -> tuple[str, ...]:
    """Return the words that a key such as `family` takes."""
    return get_args(get_args(Hypothesis.model_fields[key].annotation)[0])


class HypothesisOptions:
    """The options of each key, given the keys that are stated so far. The study's own planner has the last word."""

    def __init__(self, rows: pd.DataFrame, errors: SplitRule, is_detected: bool) -> None:
        self._names = list(rows.columns)
        if errors.time == POSITION and POSITION not in rows:
            rows = rows.assign(**{POSITION: np.arange(len(rows))})
        columns = Columns(rows, errors.group)
        # A detected subject may still be given another part.
        self._columns = Columns(rows) if is_detected and errors.group else columns
        self._planner = Planner(columns, errors, subject_under(errors, columns), stated=True, is_detected=is_detected)

    def planned(self, stated: Stated) -> PlannedTest:
        """Return the test that the hypothesis would get. If it gets none, the error says what to change."""
        try:
            hypothesis = Hypothesis(**stated)
        except ValidationError as error:
            raise Refusal(problems(error)) from None
        planner = self._planner
        if planner.rule.time and not planner.is_detected:
            request = StudyRequest(stated=(hypothesis,))
            refuse_a_follow_up_as_the_time(planner.columns, planner.rule.time, planner.subject, request)
        planned = planner.plan_one(hypothesis)
        if planned.objection:
            raise Refusal(planned.objection)
        return planned

    def refusal(self, stated: Stated) -> str | None:
        try:
            self.planned(stated)
        except DatavetError as error:
            return str(error)
        return None

    def accepted(self, key: str, values: Sequence[Any], stated: Stated) -> list[Any]:
        """Return those of a few values that the key can have. While another key is at fault, that cannot be told."""
        if not _goes_with(key, stated):
            return []
        whole = "outcome" in stated and ("exposure" in stated or "before" in stated)
        if not whole or self.refusal(stated):
            return list(values)
        return [value for value in values if not self.refusal({**stated, key: value})]

    def values(self, key: str, stated: Stated) -> list[str]:
        """Return the values of the outcome for `event` and `order`, or those of the exposure for `contrast`."""
        name = stated.get("exposure" if key == "contrast" else "outcome")
        most = MOST_LABELS if key == "order" else MOST_VALUES_OFFERED
        if not name or not _goes_with(key, stated) or self._columns.table[name].nunique() > most:
            return []
        return self._columns.levels(name)

    def columns(self, key: str, stated: Stated) -> list[str]:
        """Return the columns that can play the key's part."""
        if not _goes_with(key, stated):
            return []
        if key == "categorical":
            return [name for name in self._terms(stated) if self._can_be_labels(name, stated)]
        if key == "random":
            return self._terms(stated)
        taken = {stated.get("outcome")} if key != "outcome" else set()
        taken |= {stated.get("exposure")} if key in ("adjust_for", "by", "duration") else set()
        is_possible = key != "by" or "exposure" in stated
        names = [name for name in self._names if is_possible and name not in taken and self._suits(name, key)]
        # `where` may leave few enough groups.
        return [name for name in names if key != "by" or "where" in stated or not self._has_too_many_strata(name)]

    def is_an_identifier(self, name: str) -> bool:
        return self._columns.kinds[name] == "identifier"

    @staticmethod
    def _terms(stated: Stated) -> list[str]:
        names = (stated.get("exposure"), stated.get("by"), *stated.get("adjust_for", ()))
        return list(dict.fromkeys(filter(None, names)))

    def _can_be_labels(self, name: str, stated: Stated) -> bool:
        most = MOST_LABELS if name == stated.get("exposure") else MOST_STRATA if name == stated.get("by") else np.inf
        is_labels = not self._columns.is_numeric(name) and not self.is_an_identifier(name)
        return not is_labels and self._columns.table[name].nunique() <= most

    def _suits(self, name: str, key: str) -> bool:
        kind, cells = self._columns.kinds[name], self._columns.table[name]
        if key == "cluster":
            return kind != "constant"
        if kind == "personal" or not cells.count():
            return False
        if key in NUMERIC_KEYS:
            is_amount = cells.dtype.kind in "iuf" and (key == "before" or cells.min() >= 0)
            return is_amount and (key != "frequency" or not (as_numbers(cells.dropna()) % 1).any())
        if kind == "constant":
            # An event that came in every row still has its times.
            return key == "outcome" and self._columns.levels(name)[0].lower() in AFFIRMATIVE
        return key != "outcome" or kind not in ("identifier", "date")

    def _has_too_many_strata(self, name: str) -> bool:
        is_labels = self._columns.kinds[name] in ("labels", "identifier")
        return is_labels and self._columns.table[name].nunique() > MOST_STRATA


def _goes_with(key: str, stated: Stated) -> bool:
    return not any(key in pair and set(pair) <= {key, *stated} for pair in NEVER_TOGETHER)
