"""Reading and writing `choices.yaml`."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, get_args

import yaml
from pydantic import ValidationError

from datavet.configuration import read_text
from datavet.errors import InputError, suggestion
from datavet.meaning.corrections import Correction
from datavet.meaning.records import Meaning, ValueKind
from datavet.meaning.schema.records import Schema
from datavet.readiness.choices.records import KEPT_OPTIONS, Accepted, Choices, TableChoice
from datavet.readiness.choices.terms import CELLS, CODES, NAMES, SPELLINGS, Terms, terms_of
from datavet.readiness.findings import Finding
from datavet.recipes import user_rules_file
from datavet.recipes.user_rules import Rule
from datavet.records import problems
from datavet.stored.formats import FORMATS, upgraded
from datavet.tables.options import ACCEPTED, ReadOptions
from datavet.text.translation import _

FORMAT = FORMATS["choices"]
SECTIONS = ("format", "reading", "accept", "refuse", *user_rules_file.SECTIONS, "links", "tables", "columns")
NOTHING = ("", "null", "~")
INFERRED = "inferred"
"""Beside a kind that the run found. Until the user changes that kind, it is not their word."""
NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")
PLAIN = re.compile(rf"{NUMBER.pattern}|[^\W\d]\w*([ .:-]\w+)*")
LONGEST_KEY = 1_000
"""YAML needs a question mark before a longer one."""


class _TextLoader(yaml.BaseLoader):
    """Reads every value as text, so that `No`, `NA` and `007` stay as they were typed."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        keys = [key.value for key, __ in node.value]
        if repeated := [key for at, (key, __) in enumerate(node.value) if key.value in keys[:at]]:
            raise yaml.MarkedYAMLError(
                problem=_("{key} is given twice", key=repr(repeated[0].value)), problem_mark=repeated[0].start_mark
            )
        return super().construct_mapping(node, deep)


def read_choices(path: Path) -> Choices:
    """The choices in a file, or in a run folder's `choices.yaml`."""
    return read_with_format(path)[0]


def read_with_format(path: Path) -> tuple[Choices, int]:
    path = path / "choices.yaml" if path.is_dir() else path
    user = user_rules_file.read_user_rules(path)
    try:
        content = _section(yaml.load(read_text(path), _TextLoader), SECTIONS, _("the file"))
        if (version := content.pop("format", str(FORMAT))) not in map(str, range(1, FORMAT + 1)):
            raise InputError(
                _("it has format {version}, and this datavet reads format {format}.", version=version, format=FORMAT)
            )
        content = upgraded("choices", {**content, "format": int(version)}, path)
        columns = _section(content.get("columns"), None, "`columns`")
        accept = list(_entries(content.get("accept")))
        choices = Choices(
            accept=tuple(key for key, terms in accept if terms is None),
            accepted=tuple(Accepted(key=key, terms=_terms(key, terms)) for key, terms in accept if terms is not None),
            refuse=tuple(key for key, __ in _entries(content.get("refuse"))),
            columns={name: _correction(name, entry) for name, entry in columns.items()},
            links=_links(content.get("links")),
            tables={
                name: _table(name, entry) for name, entry in _section(content.get("tables"), None, "`tables`").items()
            },
            reading=_reading(content.get("reading")),
            user=user,
        )
        return choices, int(version)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where = _(" on line {line}", line=mark.line + 1) if mark else ""
        raise InputError(
            _(
                "{path} is not valid YAML{where}: {error}.",
                path=path,
                where=where,
                error=getattr(error, "problem", error),
            )
        ) from None
    except ValidationError as error:
        raise InputError(f"{path}: {problems(error)}.") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _section(content: Any, keys: Sequence[str] | None, what: str) -> dict[str, Any]:
    if content is None or content in NOTHING:
        return {}
    if not isinstance(content, dict):
        raise InputError(_("{what} must hold lines such as `name: value`.", what=what))
    if wrong := [key for key in content if keys and key not in keys]:
        raise InputError(
            _(
                "{what} has no key {wrong}. {hint}",
                what=what,
                wrong=repr(wrong[0]),
                hint=suggestion(wrong[0], keys or ()),
            )
        )
    return content


def _values(content: Any) -> tuple[Any, ...]:
    """A list's items, or a single value as the only one."""
    return tuple(content) if isinstance(content, list) else () if content is None or content in NOTHING else (content,)


def _entries(content: Any) -> Iterator[tuple[Any, dict[str, Any] | None]]:
    """Keys, each with any terms that follow it. YAML reads `outliers: age`, with a space, as a mapping too."""
    for item in _values(content):
        if not isinstance(item, dict):
            yield item, None
            continue
        for key, value in item.items():
            if isinstance(value, list):
                raise InputError(_("{what} must hold lines such as `name: value`.", what=repr(key)))
            yield (key, value) if isinstance(value, dict) else (f"{key}:{value}" if value else key, None)


def _terms(key: str, content: dict[str, Any]) -> Terms:
    def texts(values: Any) -> list[str]:
        if not all(isinstance(value, str) for value in _values(values)):
            raise InputError(_("{what} must list plain values, such as `[a, b]`.", what=repr(key)))
        return list(_values(values))

    terms = dict(_section(content, NAMES, repr(key)))
    if "clip" in terms:
        terms["clip"] = _section(terms["clip"], ("column", "low", "high"), "`clip`")
        if not all(NUMBER.fullmatch(str(terms["clip"].get(end, 0)).partition("e")[0]) for end in ("low", "high")):
            raise InputError(_("`clip` of {key} takes numbers, such as `high: 90`.", key=repr(key)))
    if CODES in terms:
        terms[CODES] = texts(terms[CODES])
    for name in (SPELLINGS, CELLS):
        if name in terms:
            terms[name] = {head: texts(values) for head, values in _section(terms[name], None, f"`{name}`").items()}
    return terms


def _reading(content: Any) -> ReadOptions:
    given = {name: value for name, value in _section(content, KEPT_OPTIONS, "`reading`").items() if value != ""}
    try:
        return ReadOptions(**given)
    except ValidationError as error:
        name = str(error.errors()[0]["loc"][0])
        raise InputError(
            _(
                "`{name}` under `reading` takes {valid}, not {value}.",
                name=name,
                valid=ACCEPTED.get(name, "text"),
                value=repr(given[name]),
            )
        ) from None


def _links(content: Any) -> tuple[str, ...]:
    if not all(isinstance(link, str) and "->" in link for link in _values(content)):
        raise InputError("links: " + _("Write a link as `orders.customer -> customers.id`."))
    return _values(content)


def _table(name: str, content: Any) -> TableChoice:
    fields = _section(content, list(TableChoice.model_fields), f"`tables: {name}`")
    fields = {key: value for key, value in fields.items() if value not in NOTHING}
    try:
        return TableChoice.model_validate(fields | {"key": _values(fields.get("key"))})
    except ValidationError as error:
        raise InputError(f"tables: {name}: {problems(error)}.") from None


def _correction(name: str, content: Any) -> Correction:
    fields = _section(content, [*Correction.model_fields, INFERRED], _("the column {name}", name=repr(name)))
    fields = {key: value for key, value in fields.items() if value not in NOTHING}
    if fields.pop(INFERRED, None) == fields.get("kind"):
        fields.pop("kind", None)
    if fields.get("kind", "text") not in get_args(ValueKind):
        kind = str(fields["kind"])
        raise InputError(
            _(
                "the column {name} cannot be of the kind {kind}. {hint}",
                name=repr(name),
                kind=repr(kind),
                hint=suggestion(kind, get_args(ValueKind)),
            )
        )
    for field in fields.keys() & {"missing", "order"}:
        fields[field] = _values(fields[field])
    merge = {
        label: _values(spellings)
        for label, spellings in _section(fields.get("merge"), None, f"`merge` of {name!r}").items()
    }
    try:
        correction = Correction.model_validate({**fields, "merge": merge})
    except ValidationError as error:
        raise InputError(_("the column {name}: {error}.", name=repr(name), error=problems(error))) from None
    spellings = [spelling for label, variants in correction.merge.items() for spelling in {label, *variants}]
    if twice := [spelling for spelling in spellings if spellings.count(spelling) > 1]:
        raise InputError(
            _("`merge` of {name} has {twice} under two labels. Keep one.", name=repr(name), twice=repr(twice[0]))
        )
    order = correction.order or ()
    if twice := [label for label in order if order.count(label) > 1]:
        raise InputError(_("`order` of {name} has {twice} twice. Keep one.", name=repr(name), twice=repr(twice[0])))
    if len(order) == 1:
        raise InputError(_("`order` of {name} needs a list of labels, such as [low, medium, high].", name=repr(name)))
    return correction


def choices_text(
    choices: Choices,
    meanings: Sequence[Meaning],
    undecided: Sequence[Finding],
    fixed: Sequence[Finding],
    schema: Schema | None = None,
    proposed: Sequence[Rule] = (),
) -> str:
    """The content of a run's `choices.yaml`. Passed back unedited, it gives the same result.

    What the run found is marked or commented out, so that it does not come back as the user's word.
    """
    offers = [finding for finding in undecided if finding.has_a_repair]
    questions = [finding for finding in undecided if not finding.has_a_repair]
    lines = [
        _comment(_("Edit this file, and pass it to `datavet readiness --choices`, on this table or a later one.")),
        f"format: {FORMAT}",
        *_reading_lines(choices.reading),
        "",
        _comment(_("To accept an offer, remove the # before its key.")),
        _comment(_("Only what follows a key is accepted. A key alone accepts whatever is on offer.")),
        "accept:",
        *(f"  - {_inline(key)}" for key in choices.accept),
        *(f"  - {_entry(offer.key, offer.terms)}" for offer in choices.accepted),
        *_commented((_entry(offer.accepting_key, terms_of(offer)), offer, offer.suggestion) for offer in offers),
        "",
        _comment(_("A refused finding changes nothing, and is no longer open. Refusing also undoes a proven repair.")),
        "refuse:",
        *(f"  - {_inline(key)}" for key in choices.refuse),
        *_commented((_inline(question.narrowest_key), question, question.advice) for question in questions),
        "",
        *user_rules_file.user_rules_lines(choices.user, proposed),
        *_schema_lines(choices, schema),
        "",
        _comment(_("A kind takes effect once you change it, or remove `inferred`.")),
        "# kind: quantity | count | category | code | date | text",
        "# missing: [0, 99999]    use: true | false    merge: {New York: [NYC, N.Y.]}    order: [low, high]",
        "columns:",
    ]
    codes: dict[str | None, list[Any]] = {}
    for finding in fixed:
        codes.setdefault(finding.column, []).extend(
            code for step in finding.steps for code in getattr(step, "codes", ())
        )
    by_name = {meaning.column: meaning for meaning in meanings if not meaning.part_of}
    for name in dict.fromkeys([*by_name, *choices.corrected]):
        correction, meaning = choices.columns.get(name, Correction()), by_name.get(name)
        is_offered = any((finding.column, finding.rule) == (name, "label_variants") for finding in offers)
        groups = [label.value for label in meaning.same_labels if label.certainty == "guess"] if meaning else []
        lines += _column_lines(name, correction, meaning, codes.get(name), groups if is_offered else [])
    return "\n".join(lines) + "\n"


def _reading_lines(reading: ReadOptions) -> list[str]:
    if not (given := reading.model_dump(exclude_none=True)):
        return []
    lines = [f"  {name}: {_inline(value)}" for name, value in given.items()]
    return ["", _comment(_("How to read the file. An option beats these.")), "reading:", *lines]


def _schema_lines(choices: Choices, schema: Schema | None) -> list[str]:
    if not (schema or choices.links or choices.tables):
        return []
    schema = schema or Schema()
    found = {key.table: {"key": key.columns} for key in schema.keys}
    times = {table: {"time": time} for table, time in schema.times.items()}
    return [
        "",
        _comment(_("The links that were found are in comments. Add any other, or refuse a wrong one by its key.")),
        "links:",
        *(f"  - {_inline(link)}" for link in choices.links),
        *(f"  {_comment(str(link))}" for link in schema.links if link.certainty != "confirmed"),
        "",
        "# key: [id]    time: placed | orders.placed | none    known: at_once    use: false",
        "tables:",
        *(
            f"  {_inline(name)}: {_inline(said.model_dump(exclude_defaults=True))}"
            for name, said in choices.tables.items()
        ),
        *(
            f"  #{_inline(name)}: {_inline({**found.get(name, {}), **times.get(name, {})})}"
            for name in dict.fromkeys([*found, *times])
            if name not in choices.tables
        ),
    ]


def _entry(key: str, terms: Terms) -> str:
    """An item of `accept`. YAML allows a key of any length only after a question mark."""
    written = _inline(key)
    if len(written) < LONGEST_KEY:
        return f"{written}: {_inline(terms)}"
    return f"{{? {written} : {_inline(terms)}}}"


def _commented(entries: Iterable[tuple[str, Finding, str]]) -> Iterator[str]:
    for entry, finding, remedy in entries:
        yield "  " + _comment(f"{finding.evidence} {remedy}")
        yield f"  #- {entry}"


def _column_lines(
    name: str, correction: Correction, meaning: Meaning | None, codes: list[Any] | None, groups: list[tuple[str, ...]]
) -> list[str]:
    """One line, or a block if the column has `groups` of spellings on offer."""
    fields, remarks = correction.model_dump(exclude_defaults=True), []
    if meaning:
        role = meaning.role
        is_unparsed = bool(meaning.numbers or meaning.dates)
        kind = "text" if is_unparsed else meaning.kind.value
        fields = fields if correction.kind else {"kind": kind, INFERRED: kind, **fields}
        remarks += [_("perhaps {kind}", kind=meaning.kind.value)] if is_unparsed and not correction.kind else []
        remarks += [role.value] if role.certainty != "guess" else []
        remarks += [_("in {unit}", unit=meaning.unit.value)] if meaning.unit else []
    if codes and correction.missing is None:
        remarks.append(f"missing: {_inline(codes)}")
    key = f'"{name}"' if NUMBER.fullmatch(name) else _inline(name)
    key = key if len(key) < LONGEST_KEY else f"? {key}\n  "
    remark = f"  {_comment('; '.join(remarks))}" if remarks else ""
    if not groups:
        return [f"  {key}: {_inline(fields)}{remark}"]
    merged = fields.pop("merge", {})
    taken = {spelling for label, variants in merged.items() for spelling in (label, *variants)}
    return [
        f"  {key}:{remark}",
        *(f"    {field}: {_inline(value)}" for field, value in fields.items()),
        f"    merge:  {_comment(_('To merge one group, remove the # before it.'))}",
        *(f"      {_inline(label)}: {_inline(variants)}" for label, variants in merged.items()),
        *(f"      #{_inline(group[0])}: {_inline(group[1:])}" for group in groups if taken.isdisjoint(group)),
    ]


def _inline(value: Any) -> str:
    """The value as YAML on one line. Text is quoted unless any reader of YAML would give it back as it is."""
    if isinstance(value, dict):
        pairs = ((_inline(key), _inline(item)) for key, item in value.items())
        items = (f"{key}: {item}" if len(key) < LONGEST_KEY else f"? {key} : {item}" for key, item in pairs)
        return "{" + ", ".join(items) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(_inline(item) for item in value)}]"
    text = str(value).lower() if isinstance(value, bool) else str(value)
    if not isinstance(value, str) or (
        PLAIN.fullmatch(text) and str(yaml.safe_load(text)) == text not in ("True", "False", "None")
    ):
        return text
    return yaml.safe_dump(text, default_style='"', allow_unicode=True, width=2**30).strip()


def _comment(text: str) -> str:
    return "# " + "".join(character if character.isprintable() else " " for character in text).strip()
