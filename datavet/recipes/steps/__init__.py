"""The closed set of steps from which recipes are made. Each compiles to SQL, which for features may call Python."""

from collections.abc import Mapping
from typing import Annotated, Any, get_args

from pydantic import Field, ValidationError

from datavet.errors import Refusal, suggestion
from datavet.recipes.steps.base import Step
from datavet.recipes.steps.computing import Compute, ConvertUnits, Recompute
from datavet.recipes.steps.dependencies import FollowDependency
from datavet.recipes.steps.dropping import DropColumns, DropRows
from datavet.recipes.steps.encoding import Encode
from datavet.recipes.steps.extracting import Extract
from datavet.recipes.steps.items import EncodeItems
from datavet.recipes.steps.labels import MapValues, MergeSpellings, MoveSuffix, ReplaceText
from datavet.recipes.steps.neighbourhood import Neighbourhood
from datavet.recipes.steps.numeric import Clip, ExpandDates, Impute, Scale
from datavet.recipes.steps.parsing import (
    DatesFromText,
    NumbersFromText,
    ParseDates,
    ParseNumbers,
    ParseSums,
    SumsFromText,
)
from datavet.recipes.steps.prose import EncodeText
from datavet.recipes.steps.ranking import RankLabels
from datavet.recipes.steps.relations import FillFromFormula, SwapColumns
from datavet.recipes.steps.splitting import SplitParts
from datavet.recipes.steps.values import CodesToNull, Derive, MendRange, Rename, Rescale
from datavet.records import problems

_Union = (
    ParseNumbers
    | ParseSums
    | ParseDates
    | Extract
    | CodesToNull
    | ReplaceText
    | MergeSpellings
    | MapValues
    | MoveSuffix
    | FollowDependency
    | SwapColumns
    | FillFromFormula
    | Rescale
    | MendRange
    | ConvertUnits
    | Recompute
    | Rename
    | Derive
    | Compute
    | DropRows
    | DropColumns
    | NumbersFromText
    | SumsFromText
    | DatesFromText
    | Clip
    | Impute
    | ExpandDates
    | Encode
    | EncodeItems
    | EncodeText
    | RankLabels
    | SplitParts
    | Neighbourhood
    | Scale
)
AnyStep = Annotated[_Union, Field(discriminator="op")]
STEPS: dict[str, type[_Union]] = {step.model_fields["op"].default: step for step in get_args(_Union)}


def arguments_of(step: type[Step]) -> list[str]:
    """The fields that say what a step does. Fitted values come from the data alone."""
    return [name for name in step.model_fields if name not in ("op", "finding", "fitted")]


def parse_step(given: Mapping[str, Any]) -> AnyStep:
    op = str(given.get("op", ""))
    if op not in STEPS:
        raise Refusal(f"There is no step {op!r}. {suggestion(op, STEPS)}")
    valid = arguments_of(STEPS[op])
    for name in given:
        if name not in (*valid, "op", "finding"):
            raise Refusal(f"{op} has no argument {name!r}. {suggestion(name, valid)}")
    try:
        return STEPS[op].model_validate(given)
    except ValidationError as error:
        raise Refusal(f"{op}: {problems(error)}.") from None
