"""Migrations of `recipe.json`. They hold frozen copies of what a format meant, and import none of today's records."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import Any

from datavet.stored.readings import column_to_format_2, extract_table, numbers_table

Content = dict[str, Any]

# Format 1 left out every field that had its default. These are the defaults.
RECIPE_1: Content = {"unparsed": {}, "overruled": {}}
DIALECT_1: Content = {"sheet": None, "encoding": None, "separator": None, "has_header": True, "labelled": None}
LAYOUT_1: Content = {"positions": {}, "not_data": []}
LATER_ROWS_1: Content = {
    "header_lines": None,
    "leaves_out": dict.fromkeys(
        ("description", "units", "dashes", "header", "title", "footer", "subtotal", "total", "statistic"), True
    ),
    "accepted_labels": [],
    "total_labels": [],
}
"""`apply` left out a later file's totals and remarks."""
COLUMN_1: Content = {
    "decimal": ".",
    "symbol": None,
    "date_order": None,
    "first_year": 1950,
    "na_is_a_label": False,
    "keeps_null_words": False,
    "keeps_spaces": False,
}
NUMBERS_1: Content = {"unit": None, "factors": {}, "split": [], "decimal": ".", "m_is_million": False, "whole": False}
SUMS_1: Content = NUMBERS_1 | {"hours_first": False}
DATES_1: Content = {"order": None, "pattern": None, "with_time": False, "first_year": 1950, "day_numbers": None}
STEPS_1: dict[str, Content] = {
    "parse_numbers": NUMBERS_1,
    "parse_sums": SUMS_1,
    "parse_dates": DATES_1,
    "extract": {
        "number": False,
        "unit": "",
        "decimal": ".",
        "m_is_million": False,
        "add_up": False,
        "zero_in": None,
        "upper_end": None,
    },
    "codes_to_null": {"below": None, "above": None, "codes": []},
    "replace_text": {"new": "", "regex": False},
    "merge_spellings": {"labels": {}, "form_only": False},
    "map_values": {},
    "move_suffix": {},
    "follow_dependency": {"plurality": False, "only": {}, "replaces": [], "fitted": None},
    "rescale": {"below": None, "above": None, "offset": 0},
    "rename": {},
    "derive": {},
    "drop_rows": {"column": None, "value": None},
    "drop_columns": {},
    "numbers_from_text": NUMBERS_1,
    "sums_from_text": SUMS_1,
    "dates_from_text": DATES_1,
    "clip": {"low": None, "high": None, "tails": "both", "fitted": None},
    "impute": {"strategy": "median", "value": None, "fitted": None},
    "expand_dates": {},
    "encode": {"method": "auto", "signed_names": False, "fitted": None},
    "encode_items": {"phrases": [], "fitted": None},
    "scale": {"method": "standard", "fitted": None},
}
FITTED_1: dict[str, Content] = {
    "encode": {
        "labels": [],
        "shares": [],
        "means": [],
        "words": [],
        "axes": [],
        "spelling": [],
        "has_rare": False,
        "has_missing": False,
    },
    "encode_items": {"has_rare": False, "has_missing": False},
}


def to_format_2(recipe: Content) -> Content:
    """Format 2 writes every field, how cells are read, the names of one-hot features, and the file's own headers."""
    recipe = _with_defaults_1({name: value for name, value in recipe.items() if name != "plain"})
    return recipe | {
        "dialect": recipe["dialect"] | {"fills_merged": {}, "raw_numbers": True},
        "layout": recipe["layout"] | LATER_ROWS_1,
        "columns": {name: column_to_format_2(column) for name, column in recipe["columns"].items()},
        "steps": list(map(step_to_format_2, recipe["steps"])),
        "headers": _headers(list(recipe["columns"])),
        "user": {"rules": [], "ignore": [], "rename": {}},
        "contract": None,
        "context": None,
        "related": {},
        "target_is_late": False,
    }


def step_to_format_2(step: Content) -> Content:
    """A step of a recipe, or the unfitted one of a finding."""
    return _with_feature_names(_with_readings(_step_with_defaults_1(step)))


def _with_defaults_1(recipe: Content) -> Content:
    return {
        **RECIPE_1,
        **recipe,
        "dialect": DIALECT_1 | recipe.get("dialect", {}),
        "layout": LAYOUT_1 | recipe.get("layout", {}),
        "columns": {name: COLUMN_1 | column for name, column in recipe.get("columns", {}).items()},
        "steps": recipe.get("steps", []),
    }


def _step_with_defaults_1(step: Content) -> Content:
    step = {"op": "", "finding": None, **STEPS_1.get(step.get("op", ""), {}), **step}
    if step["op"] in FITTED_1 and step["fitted"]:
        return step | {"fitted": FITTED_1[step["op"]] | step["fitted"]}
    return step


def _with_readings(step: Content) -> Content:
    if step["op"] in ("parse_numbers", "parse_sums", "numbers_from_text", "sums_from_text"):
        split_names = [f"{step['column']}_{_slug_1(unit)}" for unit in step["split"]]
        table = None if step["unit"] is None else numbers_table(step, split_names)
        notation: Content = {"symbol": None, "rewrites": [], "has_units": True, "integer": False}
        return step | notation | {"cr_is_crore": True, "has_myriads": False, "fitted": table}
    if step["op"] in ("parse_dates", "dates_from_text"):
        return step | {"zone": None, "rewrites": []}
    if step["op"] == "extract":
        return step | {"fitted": extract_table(step)}
    if step["op"] == "encode":
        return step | {"keep": False}
    # The calendar and the hour were those of UTC.
    return step | {"fitted": {"offset": None}} if step["op"] == "expand_dates" else step


def _with_feature_names(step: Content) -> Content:
    if step["op"] not in ("encode", "encode_items"):
        return step
    step = dict(step)
    is_signed, fitted = step.pop("signed_names", True), step["fitted"]
    if not fitted:
        return step
    labels = fitted["labels"] if step["op"] == "encode_items" or fitted["method"] == "one_hot" else []
    names = _signed_slugs_1(labels) if is_signed else [_slug_1(label) for label in labels]
    return step | {"fitted": fitted | {"names": names}}


def _signed_slugs_1(labels: Sequence[str]) -> list[str]:
    minus = r"(?<!\w)[-−](?=[0-9.])|(?<=\w)[-−](?!\w)(?! \w)|^[-−]$"
    short = [_slug_1(re.sub(minus, " minus ", label)) for label in labels]
    uses = Counter(name.lower() for name in short)

    def spelled_out(label: str) -> str:
        return _slug_1(re.sub(r"[^\w\s]", lambda sign: f" {unicodedata.name(sign[0], 'sign').lower()} ", label))

    return [name if uses[name.lower()] == 1 else spelled_out(label) for name, label in zip(short, labels, strict=True)]


def _slug_1(label: str) -> str:
    for sign, word in {"<": "lt ", ">": "gt ", "+": " plus ", "%": " pct ", "$": " dollar ", "€": " euro "}.items():
        label = label.replace(sign, word)
    return re.sub(r"[^\w.]+", "_", label).strip("_")[:40] or "symbol"


def _headers(names: Sequence[str]) -> dict[str, str]:
    """Format 1 kept only the names that it made of blank headers (`Unnamed: 3`) and of repeated ones (`price.1`)."""
    taken, headers = {name.lower() for name in names}, {}
    for name in names:
        if re.fullmatch("Unnamed: [0-9]+", name):
            headers[name] = ""
        elif (numbered := re.fullmatch(r"(.+)\.[0-9]+", name)) and numbered[1].lower() in taken:
            headers[name] = numbered[1]
    return headers
