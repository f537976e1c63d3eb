"""Tools: typed functions that an agent may call."""

import inspect
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, get_type_hints

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model

from datavet.errors import Refusal, suggestion
from datavet.records import problems

Effect = Literal["reads", "changes", "external", "finishes"]
"""`changes` alters the agent's own state, and is replayed after a retry. `external` is never run twice."""


class Provisional(Refusal):
    """A finishing tool's answer that could stand, with faults that the model should hear of first.

    If the agent has been made to finish, `result` is taken as it is.
    """

    def __init__(self, message: str, result: object) -> None:
        super().__init__(message)
        self.result = result


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    function: Callable[..., Any]
    effect: Effect = "reads"
    reveals_values: bool = False
    runs_code: bool = False
    trusted: bool = False
    """Its results are the user's own instructions, where those of other tools are data."""
    given_schema: dict[str, Any] | None = None
    """The arguments' schema, for a tool that has no Python signature."""
    context: object = None
    """Passed to a function whose first parameter is called `context`."""
    mask: Callable[[str], str] = str
    """Applied to what the model reads of a call: a result that is text, or a refusal."""
    on_demand: bool = field(default=False, compare=False)
    """Its schema is sent only once the agent has loaded it."""
    hidden: tuple[str, ...] = ()
    """Optional arguments that a job has no use for. The schema leaves them out."""

    @property
    def summary(self) -> str:
        """Return the start of the description, up to its first full stop or colon."""
        return re.split(r"[.:](?:\s|$)", self.description, maxsplit=1)[0]

    def bound_to(self, context: object) -> "Tool":
        """Return a copy of the tool that passes this context to its function."""
        return replace(self, context=context)

    @cached_property
    def _arguments_model(self) -> type[BaseModel]:
        hints = get_type_hints(self.function, include_extras=True)
        fields: dict[str, Any] = {
            f"argument_{at}": (hints[name], _aliased_field(name, parameter))
            for at, (name, parameter) in enumerate(inspect.signature(self.function).parameters.items())
            if name != "context"
        }
        return create_model(self.name, __config__=ConfigDict(extra="forbid"), **fields)

    @cached_property
    def schema(self) -> dict[str, Any]:
        """Return the JSON schema of the arguments, as a model sees it."""
        if self.given_schema is not None:
            return self.given_schema
        full = self._arguments_model.model_json_schema()
        full["properties"] = {name: schema for name, schema in full["properties"].items() if name not in self.hidden}
        return dict(_compact_schema(full, full.get("$defs", {})))

    def __call__(self, arguments: Mapping[str, Any]) -> Any:
        """Return the function's result, or refuse arguments that don't fit its signature."""
        if self.given_schema is not None:
            return self.function(**arguments)
        valid = [*self.schema["properties"], *self.hidden]
        if unknown := [name for name in arguments if name not in valid]:
            raise Refusal(f"{self.name} has no argument {unknown[0]!r}. {suggestion(unknown[0], valid)}")
        required = self.schema.get("required", ())
        try:
            parsed = self._arguments_model.model_validate(
                {k: v for k, v in arguments.items() if v is not None or k in required}
            )
        except ValidationError as error:
            raise Refusal(f"Wrong arguments for {self.name}: {problems(error)}.") from None
        values = {str(info.alias): getattr(parsed, name) for name, info in self._arguments_model.model_fields.items()}
        takes_context = "context" in inspect.signature(self.function).parameters
        try:
            result = self.function(self.context, **values) if takes_context else self.function(**values)
        except Refusal as refusal:
            refusal.args = (self.mask(str(refusal)),)
            raise
        return self.mask(result) if isinstance(result, str) else result


def _aliased_field(name: str, parameter: inspect.Parameter) -> Any:
    """Return a parameter's field. The alias lets a parameter have a name that Pydantic reserves."""
    return Field(alias=name) if parameter.default is parameter.empty else Field(parameter.default, alias=name)


def _compact_schema(node: Any, definitions: dict[str, Any]) -> Any:
    """Return the schema without references, titles and null alternatives. It is shorter, and more servers take it."""
    if isinstance(node, list):
        return [_compact_schema(element, definitions) for element in node]
    if not isinstance(node, dict):
        return node
    node = {**definitions.get(node.get("$ref", "").rpartition("/")[2], {}), **node}
    if len(options := [alternative for alternative in node.get("anyOf", ()) if alternative != {"type": "null"}]) == 1:
        return _compact_schema(
            {**options[0], **{key: value for key, value in node.items() if key != "anyOf"}}, definitions
        )
    kept = {
        key: _compact_schema(value, definitions)
        for key, value in node.items()
        if key not in ("title", "$ref", "$defs", "properties")
        and not (key in ("default", "additionalProperties") and value in (None, False, [], {}, ""))
    }
    if "properties" in node:
        kept["properties"] = {
            name: _compact_schema(property_schema, definitions) for name, property_schema in node["properties"].items()
        }
    return kept


def description_of(function: Callable[..., Any]) -> str:
    """Return a function's docstring on one line, or its name if it has none."""
    return " ".join((inspect.getdoc(function) or function.__name__).split())


def tool(
    effect: Effect = "reads", *, reveals_values: bool = False, runs_code: bool = False, trusted: bool = False
) -> Callable[[Callable[..., Any]], Tool]:
    """Return a decorator that makes a function a tool. The function's docstring is what the model reads."""
    return lambda function: Tool(
        function.__name__, description_of(function), function, effect, reveals_values, runs_code, trusted
    )
