"""Whatever can reach the page is translated, and names the page's controls in place of command options."""

import ast
import re
from fnmatch import fnmatch

import numpy as np
import pytest

from datavet.errors import InputError, RepairOnOffer
from datavet.tables.options import read_options
from datavet.text.messages import settings_of
from datavet.text.translation import _
from datavet_cli.app.wording import worded_for_the_page
from tests.support.research import Studied, patients
from tests.support.tables import ROOT, Read, Run, plain_table
from tests.text.test_translation import messages, modules

OPTION = re.compile(r"(?<![\w-])--[a-z]+(?:-[a-z]+)*")
NEVER_ON_THE_PAGE = (
    # The other front ends.
    "datavet/options.py",
    "datavet/answering/options.py",
    "datavet/python/*",
    "datavet/recipes/estimator.py",
    "datavet/recipes/given_rows.py",
    "datavet/recipes/typed_cells.py",
    "datavet/tables/frames.py",
    "datavet_cli/[!a]*",
    "datavet_cli/app/access.py",
    "datavet_cli/app/command.py",
    # Commands and inputs that the page lacks.
    "datavet/agents/definitions/doctor.py",
    "datavet/answering/evaluation/*",
    "datavet/recipes/export.py",
    "datavet/sandbox/self_test.py",
    "datavet/storage/cache.py",
    "datavet/tables/databases/address.py",
    "datavet/tables/databases/postgres.py",
    "flows/benchmark.py",
    "tasks/answering.py",
    "tasks/liveness.py",
    "tasks/parallel.py",
    "tasks/tables.py",
    # The page chooses a new folder for each run, and does not start if a setting is wrong.
    "datavet/settings.py",
    "datavet/storage/claims.py",
    "datavet/storage/run_folders.py",
)
FOR_A_MODEL = (
    "datavet/*/agents/*",
    "datavet/agents/*",
    "datavet/answering/context/documents.py",
    "datavet/answering/context/families.py",
    "datavet/answering/context/family_faults.py",
    "datavet/answering/context/formats/*",
    "datavet/db/read_only.py",
    "datavet/answering/context/repairs/raw_schema.py",
    "datavet/answering/context/repairs/readiness_runs.py",
    "datavet/answering/in_place/*",
    "datavet/readiness/planning/step_runner.py",
    "datavet/readiness/policy.py",
    "datavet/research/literature/*",
    "datavet/research/report/citations.py",
    "datavet/research/report/prose_checks.py",
    "datavet/sandbox/*",
    "flows/research_team.py",
)
"""Prompts and the replies of tools are in English. Here, only errors and warnings must be translated."""
IN_ENGLISH = (
    "The agent says that the data cannot answer this",  # For trace.json.
    "# The confirmatory analysis",  # The notebook.
    "{}.{} is no type of a cell.",  # For a programmer.
    "Leave it empty for",  # Prefect's form.
    "That run is not waiting",  # `datavet decide`.
    "No single waiting run",
    "{}. Its message is kept from this server",
    "{}. The values are kept from this server.",
)
WORDED_ANOTHER_WAY = (
    "--report must end in",  # The page names its own report, and takes no folder.
    "--dask shares out",
    "The most harmful come first. Run again",
    "No literature search was made: --search",
    "nobody (--approve-all)",  # The page always asks.
    "Edit this file, and pass it to",  # In choices.yaml, which is only downloaded.
    "--out must end in",  # The page offers only those two formats.
    "--test {name} has none",  # The page takes no test table.
)
NO_TEXT_FOR_THE_PAGE = ("_", "N_", "counted", "getattr", "Field", "Kind", "Refusal", "TypeError", "AttributeError")
"""Calls whose text is translated, or is for the manual, a model or a programmer."""
ERRORS_AND_WARNINGS = re.compile(r"InputError|DatavetError|Outage|LimitReached|OverBudget|warn|\breport$")


def is_among(path, patterns):
    return any(fnmatch(path.relative_to(ROOT).as_posix(), pattern) for pattern in patterns)


def untranslated(node, is_for_a_model=False, is_an_alarm=False):
    """Yield the literals that are no docstring and no template, and are a sentence, an error or a warning."""
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
        return
    if isinstance(node, ast.Constant | ast.JoinedStr):
        parts = getattr(node, "values", [node])
        text = "".join(str(part.value) if isinstance(part, ast.Constant) else "{}" for part in parts)
        is_a_sentence = not is_for_a_model and re.search(r"[a-z}][.?](\s*| \{\})$", text)
        if re.search(r"[A-Za-z]{2} [a-z]{2}", text) and (is_an_alarm or is_a_sentence):
            yield text
        return
    children = ast.iter_child_nodes(node)
    if isinstance(node, ast.Call):
        if (called := ast.unparse(node.func)) in NO_TEXT_FOR_THE_PAGE:
            children = node.keywords if called == "_" else []
        is_an_alarm = is_an_alarm or bool(ERRORS_AND_WARNINGS.search(called))
    elif isinstance(node, ast.Assign | ast.AugAssign):
        is_an_alarm = bool(re.match(r"[\w.]*warnings \+?=", ast.unparse(node)))
    for child in children:
        yield from untranslated(child, is_for_a_model, is_an_alarm)


@pytest.mark.parametrize(
    ("code", "is_for_a_model", "is_caught"),
    [
        ('yield f"The column {name} has no value."', False, True),
        ('raise InputError(f"{path}: no such key")', True, True),
        ('warnings.append("It is left out.")', True, True),
        ('run.warn([_("It is {state}.", state="left out")])', True, True),
        ('raise InputError(_("It is left out."))', False, False),
        ('prompt = "Call the tool."', True, False),
    ],
)
def test_english_is_told_from_templates_and_prompts(code, is_for_a_model, is_caught):
    assert bool(list(untranslated(ast.parse(code), is_for_a_model))) == is_caught


def test_every_sentence_warning_and_error_is_translated():
    english = [
        f"{path.relative_to(ROOT)}: {text}"
        for path, tree in modules().items()
        if not is_among(path, NEVER_ON_THE_PAGE)
        for text in untranslated(tree, is_among(path, FOR_A_MODEL))
        if not text.startswith(IN_ENGLISH)
    ]
    assert english == []


@pytest.mark.parametrize("language", ["en", "pt-BR"])
def test_no_message_names_an_option(language):
    templates = [template for template, path in messages().items() if not is_among(path, NEVER_ON_THE_PAGE)]
    with worded_for_the_page(language):
        naming = [template for template in templates if OPTION.search(_(template))]
    assert [template for template in naming if not template.startswith(WORDED_ANOTHER_WAY)] == []


def shown_in(files):
    return files["report.html"].text().partition("<body>")[2]


def visits():
    """Rows of subjects, with an offer, dates in either order, and a cell that is spelled as an option."""
    days = [f"{day:02}/{month:02}/2024" for day in range(1, 12) for month in range(1, 8)]
    jobs = ["cook", "nurse", "unknown", "--group", " --group"]
    chance, subjects = np.random.default_rng(0), np.arange(600) % 60
    traits = chance.normal(size=(60, 3))[subjects] + chance.normal(0, 0.05, (600, 3))
    table = plain_table(600, job=jobs, day=days).assign(**dict(zip("abc", traits.round(4).T, strict=True)))
    return table.assign(patient=[f"P{at:03}" for at in subjects], y=chance.integers(0, 2, 60)[subjects])


@pytest.mark.parametrize(("language", "subject"), [("en", "“Subject” = patient"), ("pt-BR", "“Sujeito” = patient")])
def test_a_readiness_report_names_the_controls_and_keeps_a_cell(language, subject):
    with worded_for_the_page(language):
        run = Run(visits())
        report, verdict = shown_in(run.report.files), run.report.verdict
    assert subject in report
    assert subject in verdict.summary
    assert "&#39;--group&#39;" in report
    as_a_cell_or_a_bar = '&#39; ?--group&#39;|title=" ?--group"> ?--group<'
    assert OPTION.findall(re.sub(as_a_cell_or_a_bar, "", report)) == []
    assert "datavet apply" not in report
    assert settings_of(run.finding("date_as_text", "day").advice) == ("date_order",)


@pytest.mark.parametrize("language", ["en", "pt-BR"])
def test_a_research_report_names_the_controls(language):
    with worded_for_the_page(language):
        report = shown_in(Studied(patients(count=12, rows=180), group="patient_id").files)
        assert f"“{_('Your own hypotheses')}”" in report
    assert OPTION.findall(report) == []


@pytest.mark.parametrize(
    ("fail", "settings"),
    [
        (lambda: Run(plain_table(), group="colour"), ("group",)),
        (lambda: Run(plain_table(), group="x", time="x"), ("group", "time")),
        (lambda: Run(plain_table(), target=None, task="regression"), ("target", "task")),
        (lambda: Run(plain_table(), task="regression"), ("task",)),
        (lambda: Run(visits(), target="day"), ("date_order",)),
        (lambda: read_options(None, None, "klingon", None, None, None), ("encoding",)),
    ],
)
def test_an_error_names_the_controls_and_carries_their_settings(fail, settings):
    with worded_for_the_page("pt-BR"), pytest.raises(InputError) as raised:
        fail()
    assert (OPTION.findall(str(raised.value)), settings_of(raised.value)) == ([], settings)


@pytest.mark.parametrize(
    ("content", "settings"),
    [
        ("day,n\n01/02/2024,1\n03/04/2024,2\n", ("date_order",)),
        ("1,2\n3,4\n5,6\n", ("header_line",)),
        ("town,n\nSão João,1\nMaceió,2\n".encode("cp1252"), ("encoding",)),
        ("--sheet,n\n a,1\nb,2\n", ()),
    ],
)
def test_a_note_on_reading_carries_its_setting(content, settings):
    with worded_for_the_page("en"):
        assert settings_of(*Read(content).profile.notes) == settings


def test_an_error_carries_the_key_of_an_offer():
    table = plain_table(y=["low", "high", "middle", "unknown"])
    with worded_for_the_page("en"), pytest.raises(RepairOnOffer, match=r"“A number” needs.*with “Accept”") as raised:
        Run(table, task="regression")
    assert raised.value.offer == "disguised_missing:y"
