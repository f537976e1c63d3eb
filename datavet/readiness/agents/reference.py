"""The steps, as the transformer is told of them."""

import inspect
from collections.abc import Iterable
from typing import Literal, get_args, get_origin

from datavet.recipes.steps import STEPS, arguments_of
from datavet.recipes.steps.base import Step

SET_BY_RULES = (
    "first_year",
    "symbol",
    "rewrites",
    "has_units",
    "integer",
    "cr_is_crore",
    "has_myriads",
    "zone",
    "numbers_are_codes",
    "part_of",
)
"""Arguments that the rules find in the cells. The reference leaves them out, and an offer brings them along."""
USUAL = (
    "map_values",
    "codes_to_null",
    "replace_text",
    "extract",
    "parse_numbers",
    "compute",
    "recompute",
    "drop_rows",
    "drop_columns",
)
"""The steps that are explained unasked."""


def _with_choices(step: type[Step], name: str) -> str:
    annotation = step.model_fields[name].annotation
    options = [member for member in (annotation, *get_args(annotation)) if get_origin(member) is Literal]
    choices = [choice for option in options for choice in get_args(option)]
    return name if all(choice in (step.__doc__ or "") for choice in choices) else f"{name}={'|'.join(choices)}"


def reference(ops: Iterable[str]) -> str:
    lines = []
    for op in ops:
        step = STEPS[op]
        if step.effect == "parses" and not step.repairs:
            lines.append(f"{op}: {inspect.getdoc(step)}")
            continue
        required = [name for name in arguments_of(step) if step.model_fields[name].is_required()]
        optional = [name for name in arguments_of(step) if name not in required and name not in SET_BY_RULES]
        arguments = "; ".join(
            ", ".join(_with_choices(step, name) for name in group) for group in (required, optional) if group
        )
        lines.append(f"{op}({arguments}): {' '.join((inspect.getdoc(step) or '').replace('`', '').split())}")
    return "\n".join(lines)


def short_reference() -> str:
    return f"{reference(USUAL)}\nexplain_steps has: {', '.join(op for op in STEPS if op not in USUAL)}"
