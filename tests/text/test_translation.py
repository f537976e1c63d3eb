"""The catalogs cover every message, and a Portuguese run differs from an English one only in its prose."""

import ast
import json
import re
from functools import cache
from string import Formatter

import pytest
from babel.messages.pofile import read_po
from jinja2 import Environment, nodes

from datavet.errors import InputError
from datavet.text.formatting import counted, figure, listed, percent, shown
from datavet.text.translation import LOCALES, catalog, settings_in_template, use_language
from tests.support.tables import CUSTOMERS, ROOT, Read, Run, plain_table

PACKAGES = ("datavet", "datavet_cli", "flows", "tasks")
TEMPLATES = (
    "datavet/readiness/report/templates",
    "datavet/research/report/templates",
    "datavet/answering/report/templates",
    "datavet/reports/templates",
    "datavet/recipes/contract/templates",
)
ENGLISH = re.compile(
    r"\b(the|and|of|is|are|in|with|to|it|that|this|from|was|were|not|by|cells?|rows?|columns?|values?|missing)\b", re.I
)


@cache
def modules():
    return {path: ast.parse(path.read_text()) for name in PACKAGES for path in sorted((ROOT / name).rglob("*.py"))}


def noun_forms(noun, plural=None):
    return [noun, plural or f"{noun}s"]


def in_python(tree):
    for call in ast.walk(tree):
        if isinstance(call, ast.Call) and isinstance(call.func, ast.Name):
            if call.func.id in ("_", "N_") and isinstance(call.args[0], ast.Constant):
                yield call.args[0].value
            elif call.func.id == "counted" and isinstance(call.args[1], ast.Constant):
                yield from noun_forms(*(arg.value for arg in call.args[1:]))


def in_template(path):
    tree = Environment().parse(path.read_text())
    for call in tree.find_all(nodes.Call):
        if getattr(call.node, "name", None) == "_" and isinstance(call.args[0], nodes.Const):
            yield call.args[0].value
    for applied in tree.find_all(nodes.Filter):
        if applied.name == "counted":
            yield from noun_forms(*(arg.value for arg in applied.args))


@cache
def messages():
    found = {message: path for path, tree in modules().items() for message in in_python(tree)}
    templates = [
        path for folder in TEMPLATES for path in sorted((ROOT / folder).iterdir()) if path.suffix in (".html", ".md")
    ]
    return found | {message: path for path in templates for message in in_template(path)}


def placeholders(text):
    return {part[1:] for part in Formatter().parse(text) if part[1] is not None}


def english_in(text):
    return ENGLISH.findall(re.sub(r"'[^']*'", "", text))


def test_every_message_is_translated():
    assert {message: path.name for message, path in messages().items() if message not in catalog("pt-BR")} == {}


def test_translations_keep_their_placeholders():
    assert [key for key, text in catalog("pt-BR").items() if placeholders(key) != placeholders(text)] == []


def test_translations_keep_their_settings():
    named = {key: (settings_in_template(key), settings_in_template(text)) for key, text in catalog("pt-BR").items()}
    assert [key for key, (english, translated) in named.items() if set(english) != set(translated)] == []


def test_no_translation_is_unused():
    assert [key for key in catalog("pt-BR") if key not in messages()] == []


def test_catalogs_agree_on_shared_messages():
    for path in (LOCALES / "pt-BR").glob("*.po"):
        with path.open("rb") as file:
            assert [
                entry.id for entry in read_po(file) if entry.id and entry.string != catalog("pt-BR").get(entry.id)
            ] == []


def test_modules_that_translate_neither_rebind_the_underscore_nor_give_it_f_strings():
    for path, tree in modules().items():
        found = list(ast.walk(tree))
        if calls := [node for node in found if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "_"]:
            assert not any(isinstance(call.args[0], ast.JoinedStr) for call in calls), path
            assert not any(
                isinstance(node, ast.Name) and node.id == "_" and isinstance(node.ctx, ast.Store) for node in found
            ), path


def test_portuguese_marks_are_for_prose_and_not_for_cells():
    with use_language("pt-BR"):
        assert [counted(1, "row"), counted(1234, "row")] == ["1 linha", "1.234 linhas"]
        assert [figure(1234.5), percent(0.125), percent(0.5)] == ["1.234,5", "12,5%", "50%"]
        assert [listed("abc"), listed("abc", 1)] == ["a, b e c", "a e mais 2"]
        assert [shown(1234.5), shown("1,234.5")] == ["1234.5", "'1,234.5'"]


def test_a_portuguese_run_changes_only_the_prose():
    def outputs():
        return Run(CUSTOMERS, "churned").files

    english = outputs()
    with use_language("pt-BR"):
        portuguese = outputs()
    for name in ("recipe.json", "suite.json", "clean.parquet", "train.parquet", "test.parquet"):
        assert portuguese[name].sha256 == english[name].sha256, name

    ours, theirs = (json.loads(files["findings.json"].path.read_text()) for files in (portuguese, english))
    assert not english_in(ours["summary"])
    for finding, original in zip(ours["findings"], theirs["findings"], strict=True):
        assert not english_in(f"{finding['evidence']} {finding['action']}"), finding
        assert {key for key in original if finding[key] != original[key]} == {"evidence", "action"}

    page = portuguese["report.html"].path.read_text()
    assert '<html lang="pt-BR">' in page
    assert "tradução foi escrita por um modelo" in page
    assert "translation" not in english["report.html"].path.read_text()


def test_a_portuguese_report_escapes_names():
    with use_language("pt-BR"):
        run = Run(plain_table(**{"<b>{leak}": lambda table, chance: table["y"]}))
        page = run.report.files["report.html"].path.read_text()
    assert "<code>&lt;b&gt;{leak}</code>" in page
    assert "<b>{leak}" not in page


def test_reading_notes_and_errors_are_translated():
    with use_language("pt-BR"):
        notes = Read("Vendas\n\na;b\n1,5;13/02/2024\n2,5;01/03/2024\n3,5;02/03/2024\n").notes
        with pytest.raises(InputError, match="em 5 de 5 linhas"):
            Run(plain_table(5))
    assert "separador decimal" in notes
    assert not english_in(notes)
