"""A hypothesis as a person or an agent states it."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import ConfigDict, PositiveFloat, field_validator, model_validator

from datavet.configuration import parse_yaml, read_text, validated
from datavet.errors import InputError
from datavet.records import Record
from datavet.text.translation import _

Label = str | int | float | bool
SYNONYMS = {
    **dict.fromkeys(("+", "increase", "increases", "higher", "greater", "up", "more"), "positive"),
    **dict.fromkeys(("-", "decrease", "decreases", "lower", "less", "down", "smaller"), "negative"),
    **dict.fromkeys(("normal", "linear", "numeric", "ols"), "gaussian"),
    **dict.fromkeys(("logistic", "binary", "logit"), "binomial"),
    **dict.fromkeys(("count", "quasipoisson"), "poisson"),
    **dict.fromkeys(("ordered", "proportional odds"), "ordinal"),
    **dict.fromkeys(("log", "log-normal", "log normal"), "lognormal"),
    **dict.fromkeys(("curved", "spline", "nonlinear", "non-linear"), "curve"),
}


class Hypothesis(Record):
    model_config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)

    outcome: str
    event: Label | None = None
    exposure: str | None = None
    contrast: list[Label] | None = None
    adjust_for: list[str] = []
    categorical: list[str] = []
    cluster: str | None = None
    statement: str | None = None
    by: str | None = None
    where: str | dict[str, Any] | None = None
    direction: Literal["positive", "negative"] | None = None
    smallest_effect: PositiveFloat | None = None
    family: Literal["gaussian", "binomial", "poisson", "ordinal", "lognormal"] | None = None
    duration: str | None = None
    offset: str | None = None
    weights: str | None = None
    frequency: str | None = None
    order: list[Label] | None = None
    before: str | None = None
    shape: Literal["line", "curve"] | None = None
    gls: bool | None = None
    random: list[str] | None = None
    missing: Literal["drop", "impute"] | None = None
    primary: bool = False
    sensitivity: bool = False
    randomised: bool = False

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if not self.exposure and not self.before:
            raise ValueError(_("give `exposure`, or `before` for paired columns"))
        if self.primary and self.sensitivity:
            raise ValueError(_("a sensitivity analysis claims nothing, so it cannot be primary"))
        return self

    @field_validator("direction", "family", "shape", "missing", mode="before")
    @classmethod
    def _standard_word(cls, given: object) -> object:
        return SYNONYMS.get(given.lower(), given.lower()) if isinstance(given, str) else given

    @field_validator("adjust_for", "categorical", mode="before")
    @classmethod
    def _one_or_several(cls, given: object) -> object:
        return [given] if isinstance(given, str) else given or []

    @field_validator("random", mode="before")
    @classmethod
    def _one_slope_or_several(cls, given: object) -> object:
        return [given] if isinstance(given, str) else given

    @property
    def pair(self) -> tuple[str, ...]:
        """The outcome and the exposure, or else the earlier of paired columns, sorted.

        The ledger knows a hypothesis by this pair. Having seen two columns related gives the result away in either
        direction, and under any adjustment.
        """
        return tuple(sorted((self.outcome, str(self.exposure or self.before))))


def read_hypotheses(path: Path) -> tuple[Hypothesis, ...]:
    listed = parse_yaml(read_text(path), path).get("hypotheses")
    if not isinstance(listed, list) or not listed:
        raise InputError(_("{path} must have the key `hypotheses`, with a list of them.", path=path))
    return tuple(validated(Hypothesis, entry, f"{path}, hypothesis {at}") for at, entry in enumerate(listed, 1))
