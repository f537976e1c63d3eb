"""Find and read the files in `config/`. A file in the working folder replaces the bundled one of the same name."""

import re
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError

from datavet.errors import InputError, suggestion
from datavet.records import problems
from datavet.settings import bundled
from datavet.text.translation import _

Model = TypeVar("Model", bound=BaseModel)
FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$\n?", re.DOTALL | re.MULTILINE)


def roots() -> list[Path]:
    """Return the config folders, the working folder's first."""
    try:
        return list(dict.fromkeys([Path("config").resolve(), bundled("config")]))
    except FileNotFoundError:
        # The working folder was deleted.
        return [bundled("config")]


def config_file(relative: str) -> Path | None:
    """Return the working folder's file, or else the bundled one, or None."""
    return next((root / relative for root in roots() if (root / relative).is_file()), None)


def folder_names(kind: str, *marks: str) -> list[str]:
    """Return the names of the folders under `kind`, such as "agents", that hold one of the files `marks`."""
    return sorted({path.parent.name for root in roots() for mark in marks for path in root.glob(f"{kind}/*/{mark}")})


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(_("Cannot read {path} as UTF-8 text: {error}.", path=path, error=error)) from None


def parse_yaml(text: str, path: Path) -> dict[str, Any]:
    """Return the mapping in a YAML text. `path` is named in errors."""
    try:
        content = yaml.safe_load(text)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where = f" near line {mark.line + 1}" if mark else ""
        raise InputError(
            _(
                "{path} is not valid YAML{where}: {error}.",
                path=path,
                where=where,
                error=getattr(error, "problem", "bad characters"),
            )
        ) from None
    if not isinstance(content, dict | None):
        raise InputError(_("{path} must hold keys with values.", path=path))
    return content or {}


def read_yaml(relative: str) -> tuple[dict[str, Any], Path]:
    """Return a config file's content and its path. The content is empty if there is no such file."""
    if (misnamed := Path("config", relative).with_suffix(".yml")).is_file() and not Path("config", relative).exists():
        raise InputError(_("{misnamed} would be ignored. Rename it to end in .yaml.", misnamed=misnamed))
    path = config_file(relative)
    return (parse_yaml(read_text(path), path), path) if path else ({}, Path("config", relative))


def read_markdown(path: Path) -> tuple[dict[str, Any], str]:
    """Return a Markdown file's YAML front matter and its body."""
    text = read_text(path)
    if front := FRONT_MATTER.match(text):
        return parse_yaml("\n" + front[1], path), text[front.end() :].strip()
    return {}, text.strip()


def validated(model: type[Model], content: object, where: object) -> Model:
    """Return `content` as a `model`, with null values taken as unset.

    A mistake raises `InputError`, which names `where` and suggests the nearest valid key.
    """
    if isinstance(content, dict):
        content = {key: value for key, value in content.items() if value is not None}
        valid = [field.alias or name for name, field in model.model_fields.items()]
        if model.model_config.get("extra") == "forbid" and (unknown := [key for key in content if key not in valid]):
            raise InputError(
                _(
                    "{where}: there is no key {unknown}. {hint}",
                    where=where,
                    unknown=repr(unknown[0]),
                    hint=suggestion(str(unknown[0]), valid),
                )
            )
    try:
        return model.model_validate({} if content is None else content)
    except ValidationError as error:
        raise InputError(f"{where}: {problems(error)}.") from None
