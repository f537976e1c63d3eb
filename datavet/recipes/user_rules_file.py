"""Reading and writing the sections `rules`, `ignore` and `rename` of `choices.yaml`."""

import json
import re
import shutil
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import Any, get_args

import yaml
from pydantic import ValidationError

from datavet.configuration import read_text
from datavet.errors import InputError, suggestion
from datavet.recipes.contract.alarms import AlarmKind
from datavet.recipes.user_rules import Condition, Fresh, RowCount, Rule, Unique, UserRules
from datavet.storage.files import replacing
from datavet.text.translation import N_, _

SECTIONS = ("rules", "ignore", "rename")
NOTHING = ("", "null", "~")
QUOTED_START = re.compile(r' *- "[^"\n]*" *[^\s:#]')
FORMS = N_(
    "A rule is a condition such as `shipped >= ordered`, or one of `{unique: [id]}`, `{rows: {min: 100}}` and "
    "`{fresh: 35d}`. A span is in min, h, d or w. Put a condition that holds a colon in single quotes."
)


def read_user_rules(path: Path) -> UserRules:
    """Return what a choices file says about later files. Raises `InputError` with the line of anything wrong."""
    top = composed(read_text(path), path)
    found: dict[str, yaml.Node] = {}
    for key, node in top.value if isinstance(top, yaml.MappingNode) else ():
        name, place = str(key.value), _place(path, key)
        if name in found:
            raise InputError(f"{place}: {_('{key} is given twice', key=repr(name))}.")
        if name in SECTIONS:
            found[name] = node
        elif near := get_close_matches(name.casefold(), SECTIONS, cutoff=0.8):
            hint = _("Did you mean {near}?", near=repr(near[0]))
            reason = _("{what} has no key {wrong}. {hint}", what=_("the file"), wrong=repr(name), hint=hint)
            raise InputError(f"{place}: {reason}")
    return UserRules(
        rules=tuple(dict.fromkeys(_rule(node, _place(path, node)) for node in _items(found.get("rules")))),
        ignore=tuple(dict.fromkeys(_key(node, path) for node in _items(found.get("ignore")))),
        rename=_renames(found.get("rename"), path),
    )


def composed(text: str, path: Path) -> yaml.Node | None:
    """Return the YAML text as nodes, whose values are all text."""
    try:
        node: yaml.Node | None = yaml.compose(text, yaml.BaseLoader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        message = _(
            "{path} is not valid YAML{where}: {error}.",
            path=path,
            where=_(" on line {line}", line=mark.line + 1) if mark else "",
            error=getattr(error, "problem", error),
        )
        if mark and QUOTED_START.match(text, mark.index - mark.column):
            message += " " + _("Put a condition that starts with a double quote in parentheses or in single quotes.")
        raise InputError(message) from None
    return node


def typed_rule(text: str) -> Rule:
    """Return the rule that a person typed outside a file, where a condition needs no quotes."""
    if re.match(r"\s*\{?\s*(unique|rows|fresh)\s*:(?!:)", text):
        node = composed(text if text.strip().startswith("{") else f"{{{text}}}", Path(text))
        assert node
        return _rule(node, "")
    return _condition(text, "")


def _place(path: Path, node: yaml.Node) -> str:
    return _("{path}, line {line}", path=path, line=node.start_mark.line + 1)


def _items(node: yaml.Node | None) -> list[yaml.Node]:
    """A list's items, or a single value as the only one."""
    if node is None or node.value in NOTHING:
        return []
    return list(node.value) if isinstance(node, yaml.SequenceNode) else [node]


def _content(node: yaml.Node) -> Any:
    try:
        return yaml.BaseLoader("").construct_document(node)
    except yaml.YAMLError:
        return None


def _condition(sql: str, place: str) -> Condition:
    condition = Condition(sql=sql.strip().rstrip(";"), place=place)
    condition.names()
    return condition


def _check_nothing_is_lost(node: yaml.Node, place: str) -> None:
    """YAML drops a leading `!`, which would reverse a condition, and keeps only the last of two equal keys."""
    start = node.start_mark
    keys = [str(key.value) for key, __ in node.value] if isinstance(node, yaml.MappingNode) else []
    if start.buffer and start.buffer[start.pointer or 0] == "!":
        reason = _("A condition cannot start with `!`. Write `NOT`.")
    elif repeated := [key for key in keys if keys.count(key) > 1]:
        reason = _("{key} is given twice", key=repr(repeated[0])) + "."
    else:
        return
    raise InputError(f"{place}: {reason}" if place else reason)


def _rule(node: yaml.Node, place: str) -> Rule:
    _check_nothing_is_lost(node, place)
    try:
        match _content(node):
            case str(sql) if sql.strip():
                return _condition(sql, place)
            case {"unique": columns, **rest} if columns and not rest:
                return Unique(columns=[columns] if isinstance(columns, str) else columns, place=place)
            case {"rows": dict(bounds), **rest} if bounds and bounds.keys() <= {"min", "max"} and not rest:
                counted = RowCount(**bounds, place=place)
                if counted.max is not None and counted.max < (counted.min or 0):
                    raise counted.error(_("Its `min` is above its `max`."))
                return counted
            case {"fresh": span, **rest} if rest.keys() <= {"column"}:
                return Fresh(span=span, column=rest.get("column"), place=place)
    except ValidationError:
        pass
    raise InputError(f"{place}: {_(FORMS)}" if place else _(FORMS))


def _key(node: yaml.Node, path: Path) -> str:
    """YAML reads `drift: price`, with a space, as a mapping."""
    content = _content(node)
    if isinstance(content, dict) and len(content) == 1 and isinstance(column := next(iter(content.values())), str):
        content = ":".join(filter(None, [*content, column]))
    if not isinstance(content, str) or not content.strip():
        reason = _("`ignore` lists the keys of alarms, such as `drift:price`.")
        raise InputError(f"{_place(path, node)}: {reason}")
    kind, __, column = (part.strip() for part in content.partition(":"))
    if kind.casefold() not in get_args(AlarmKind):
        hint = suggestion(kind, get_args(AlarmKind))
        reason = _("`ignore` names {kind}, which is no kind of alarm. {hint}", kind=repr(kind), hint=hint)
        raise InputError(f"{_place(path, node)}: {reason}")
    return f"{kind}:{column}" if column else kind


def _renames(node: yaml.Node | None, path: Path) -> dict[str, str]:
    if node is None or node.value in NOTHING:
        return {}
    content = _content(node)
    if not isinstance(content, dict) or not all(isinstance(name, str) and name for name in content.values()):
        reason = _("`rename` holds a later file's header and the column that it is, as in `{Revenue: Sales}`.")
        raise InputError(f"{_place(path, node)}: {reason}")
    return content


def user_rules_lines(user: UserRules, proposed: Iterable[Rule] = ()) -> Iterator[str]:
    """Yield the three sections of a choices file. The `proposed` rules are commented out."""
    yield "# " + _("Your own rules. Each must hold in the clean table, now and in later files.")
    yield "#   - shipped >= ordered      - {unique: [id]}      - {rows: {min: 100}}      - {fresh: 35d}"
    yield "rules:"
    yield from (f"  - {_rule_text(rule)}" for rule in user.rules)
    yield from (f"  #- {_rule_text(rule)}" for rule in proposed if rule not in user.rules)
    yield "# " + _("The keys of alarms that should not fail a later file.")
    yield "ignore:"
    yield from (f"  - {_text(key)}" for key in user.ignore)
    yield "# " + _("A later file's header, and the column that it is.")
    yield "rename:"
    yield from (f"  {_text(header)}: {_text(name)}" for header, name in user.rename.items())


def _rule_text(rule: Rule) -> str:
    if isinstance(rule, Condition):
        return _text(rule.sql)
    if isinstance(rule, Unique):
        return f"{{unique: {_yaml(list(rule.columns))}}}"
    if isinstance(rule, RowCount):
        return f"{{{rule}}}"
    return _yaml({"fresh": rule.span} | ({"column": rule.column} if rule.column else {}))


def _text(text: str) -> str:
    """The text as YAML on one line, with quotes only if it needs them."""
    return _yaml(text).removesuffix("\n...") if text.isprintable() else json.dumps(text, ensure_ascii=False)


def _yaml(value: object) -> str:
    return yaml.safe_dump(value, default_flow_style=True, allow_unicode=True, sort_keys=False, width=2**30).strip()


def write_user_rules(path: Path, user: UserRules) -> None:
    """Replace the three sections of a choices file, and leave its other lines as they are."""
    text = read_text(path) if path.exists() else ""
    top = composed(text, path)
    if isinstance(top, yaml.MappingNode) and (top.flow_style or top.start_mark.column):
        text = yaml.safe_dump(_content(top), allow_unicode=True, sort_keys=False)
        top = composed(text, path)
    lines, new = text.splitlines(), list(user_rules_lines(user))
    starts = {key.start_mark.line: key.value for key, __ in top.value} if isinstance(top, yaml.MappingNode) else {}
    kept, section = [], None
    for at, line in enumerate(lines):
        section = starts.get(at, section)
        if (line not in new) if line.startswith("#") else (section not in SECTIONS):
            kept.append(line)
    with replacing(path) as draft:
        draft.write_text("\n".join(["\n".join(kept).rstrip(), "", *new, ""]).lstrip(), encoding="utf-8")
        if path.exists():
            shutil.copymode(path, draft)
