"""A recipe: how a file was read and the fitted steps, which prepare any later file the same way."""

import json
from collections.abc import Iterable
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from datavet.db.frame import Frame
from datavet.errors import InputError
from datavet.recipes.context.records import Context
from datavet.recipes.contract.records import Contract
from datavet.recipes.contract.spellings import spelling_steps
from datavet.recipes.steps import AnyStep
from datavet.recipes.steps.base import NO_GOAL, Goal, Task
from datavet.recipes.user_rules import UserRules
from datavet.recipes.user_rules_file import read_user_rules
from datavet.records import Record, problems
from datavet.storage.files import json_text, read_json
from datavet.stored.formats import upgraded
from datavet.system.paths import typed_path
from datavet.tables.cells import Dialect, Layout
from datavet.text.translation import _
from datavet.values.formats import ColumnFormat


class Recipe(Record):
    target: str | None
    task: Task | None
    decided_by: str
    dialect: Dialect
    columns: dict[str, ColumnFormat]
    headers: dict[str, str] = {}
    """What the table called each column whose name differs from that, because the header was blank or repeated."""
    required: tuple[str, ...]
    """The file's columns that the features need. Leaks and identifiers may be absent from later files."""
    steps: tuple[AnyStep, ...]
    features: tuple[str, ...]
    """What a later file becomes. With no target, these are the columns of the clean table."""
    unparsed: dict[str, float] = {}
    """For each column that a step parses, the share of its values that could not be parsed."""
    overruled: dict[str, float] = {}
    """For each column that follows a dependency, the share of its values that the vote replaced."""
    layout: Layout = Layout()
    user: UserRules = UserRules()
    context: Context | None = None
    """The columns that rows take from other rows, between the repairs and the steps that make features."""
    related: dict[str, "Recipe"] = {}
    """For each table that the context reads, the recipe of its clean form."""
    target_is_late: bool = False
    """As `Goal.is_late`."""
    contract: Contract | None = None
    """What later files are held to. A released recipe has none, and neither has that of a `Preparer`."""

    @property
    def goal(self) -> Goal:
        return Goal(self.target, self.task, is_late=self.target_is_late) if self.target and self.task else NO_GOAL

    def row_keeping_steps(self) -> list[AnyStep]:
        """Those that prepare later rows. After the repairs, a label in another case gets its known spelling."""
        steps = [step for step in self.steps if step.effect != "drops rows"]
        repairs = sum(step.repairs for step in steps)
        return [*steps[:repairs], *spelling_steps(self.contract, steps), *steps[repairs:]]


def recipe_text(recipe: Recipe) -> str:
    """The text of `recipe.json`. Every field is written, so that a default can change and leave the recipe as it is."""
    steps = recipe.model_copy(update={"contract": None}).model_dump(mode="json")
    return text_with_contract(json_text(steps, "recipe"), recipe.contract)


def text_with_contract(text: str, contract: Contract | None) -> str:
    """The text of a recipe that has no contract, with this one. It is all figures, so each column gets one line."""
    if not contract:
        return text
    dumped, fields = partial(json.dumps, ensure_ascii=False, allow_nan=False), []
    for name, value in contract.model_dump(mode="json").items():
        is_long = value and name == "columns"
        written = "[\n      " + ",\n      ".join(map(dumped, value)) + "\n    ]" if is_long else dumped(value)
        fields.append(f'\n    "{name}": {written}')
    before, __, after = text.rpartition('\n  "contract": null')
    return f'{before}\n  "contract": {{{",".join(fields)}\n  }}{after}'


def unpickled_recipe(text: str) -> Recipe:
    """The recipe that a pickle holds as the text of `recipe.json`."""
    source = _("The pickle")
    return _validated(upgraded("recipe", json.loads(text), source), source)


def read_recipe(path: str | PathLike[str]) -> Recipe:
    """Return the recipe in a file or a run folder. In a run folder, `choices.yaml` has the last word on `user`."""
    file = typed_path(path)
    is_in_a_run = file.name == "recipe.json" and any(map(Path.is_file, map(file.with_name, ("run.json", "suite.json"))))
    is_a_run = file.is_dir() or is_in_a_run
    if file.is_dir():
        file /= "recipe.json"
    if not file.is_file():
        raise InputError(_("There is no {file}. Name the folder that `datavet readiness` wrote.", file=file))
    recipe, choices = _validated(read_json(file, "recipe"), file), file.with_name("choices.yaml")
    return recipe.model_copy(update={"user": read_user_rules(choices)}) if is_a_run and choices.is_file() else recipe


def _validated(content: dict[str, Any], file: Path | str) -> Recipe:
    try:
        recipe = Recipe.model_validate(content)
    except ValidationError as error:
        raise InputError(_("{file} is not a valid recipe: {error}.", file=file, error=problems(error))) from None
    if unfitted := [step.op for step in recipe.steps if getattr(step, "fitted", True) is None]:
        raise InputError(
            _(
                "{file} is not a valid recipe: its {unfitted} step has no fitted values.",
                file=file,
                unfitted=unfitted[0],
            )
        )
    return recipe


def run_steps(frame: Frame, steps: Iterable[AnyStep]) -> Frame:
    for step in steps:
        frame = step.apply(frame)
    return frame
