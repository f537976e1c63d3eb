"""`datavet app`, in Chromium."""

import io
import re
import zipfile
from contextlib import contextmanager
from pathlib import Path

import httpx
import pandas as pd
import pytest
from playwright.sync_api import expect

from datavet.recipes.apply import recipe_files
from datavet.settings import settings
from datavet.storage.local_server import HOST
from datavet.text.translation import catalog
from datavet_cli.server.ports import free_port
from tests.support.agents import configured
from tests.support.commands import Running, until
from tests.support.readiness import AGENTS
from tests.support.research import ScriptedTeam, garden
from tests.support.scripted import Fails, call
from tests.support.service import ON_LOOPBACK, api, screenshot
from tests.support.tables import plain_table, saved
from tests.text.test_page_wording import visits

expect.set_options(timeout=120_000)


@pytest.fixture
def address():
    return f"http://{HOST}:{free_port(HOST, 0)}"


@contextmanager
def app(address):
    def answers():
        try:
            return httpx.get(address, **ON_LOOPBACK)
        except httpx.TransportError:
            return None

    with Running("app", "--port", address.rpartition(":")[2]) as command:
        until(answers)
        yield re.search(r"The page is at (\S+)", command.text)[1]


def settled(page):
    """Return the page, once Streamlit has drawn the answer to the last action."""
    page.wait_for_timeout(300)
    expect(page.locator("[data-test-script-state=notRunning]")).to_be_attached()
    return page


def tab(page, name):
    settled(page).get_by_role("tab", name=name, exact=True).click()
    settled(page)


def press(page, name, within=None):
    settled(page)
    (within or page).get_by_role("button", name=name, exact=True).first.click()


def choose(page, label, option, within=None):
    settled(page)
    (field := (within or page).get_by_role("combobox", name=label).first).click()
    field.fill(option)
    page.get_by_role("option", name=option).first.click()
    settled(page)


def fill(page, label, text, role="textbox"):
    settled(page).get_by_role(role, name=label).fill(text)
    page.keyboard.press("Enter")
    settled(page)


def upload(page, label, path):
    field = settled(page).get_by_test_id("stFileUploader").filter(has_text=label)
    field.locator("input[type=file]").set_input_files(path)
    page.wait_for_timeout(700)
    settled(page)


def download(page, name):
    with page.expect_download() as waiting:
        press(page, name)
    waiting.value.save_as(path := Path("downloads", waiting.value.suggested_filename))
    return path


def card(page, text):
    return page.locator("[class*=-finding-], [class*=-column-]").filter(has_text=text).first


def main(page):
    return page.get_by_test_id("stMain")


def staff(seed=0):
    ages = [*range(20, 59), -999]
    return plain_table(200, seed, job=["cook", "nurse", "clerk", "unknown"], age=ages, floor=[1, 2, 3])


def test_a_file_goes_from_upload_through_decisions_to_next_months(page, address):
    with app(address) as printed:
        page.goto(printed)
        for name, opening in (("Research", "Get hypotheses"), ("Ask", "Ask about"), ("Readiness", "Find what")):
            tab(page, name)
            expect(main(page)).to_contain_text(opening, timeout=20_000)
        upload(page, "A table", saved(staff(), "staff.csv"))
        choose(page, "Column to predict", "y")
        settled(page).get_by_role("button", name="Check and fix").dblclick()
        expect(main(page)).to_contain_text("Reading the file")
        page.reload()
        expect(card(page, "· job")).to_contain_text("'unknown'")
        assert (
            len(list(settings().home.glob("visitors/*/readiness/run-*"))),
            "--accept" in main(page).inner_text(),
        ) == (1, False)
        screenshot(page, "page", page.get_by_text("Run 1 ·"))
        press(page, "Accept", card(page, "· job"))
        expect(card(page, "· job")).to_contain_text("Fixed")
        expect(main(page)).to_contain_text("Downloads of run 1, without your latest choices")
        press(page, "Undo", card(page, "· age"))
        expect(main(page)).to_contain_text("Disguised missing values in age: Fixed → Refused")
        expect(main(page)).to_contain_text("A baseline scores AUC")
        assert len(list(settings().home.glob("visitors/*/readiness/run-*"))) == 1
        tab(page, "Columns")
        choose(page, "Kind", "Category", card(page, "floor"))
        screenshot(page, "page-columns")
        url = page.url
    with app(address):
        page.goto(url)
        expect(card(page, "· job")).to_contain_text("Accepted for the next run")
        choices = download(page, "Download these choices")
        press(page, "Run again with these choices")
        expect(main(page)).to_contain_text("What changed since run 1")
        expect(main(page)).to_contain_text("What changed since run 1")
        expect(main(page)).to_contain_text("Disguised missing values in job: Your decision → Fixed")
        clean, archive = pd.read_csv(download(page, "Clean table")), download(page, "The whole run, for later files")
        assert (clean.job.isna().sum(), clean.age.min(), archive.name) == (50, -999, "staff-readiness.zip")
        assert "floor_1" in pd.read_parquet(download(page, "Training features"))
        zipfile.ZipFile(archive).extractall("unpacked")
        assert recipe_files(Path("unpacked"))

        choose(page, "Column to predict", "x")
        page.get_by_text("More options").click()
        choose(page, "Subject", "colour")
        press(page, "Check and fix")
        expect(main(page)).to_contain_text("“Subject” 'colour' has 3 distinct values")
        expect(main(page)).to_contain_text("The last good result")

        upload(page, "A table", saved(b"day,n\n01/02/2024,1\n03/04/2024,2\n", "days.csv"))
        expect(main(page)).to_contain_text("Set “Date order”")
        assert "Run 2" not in main(page).inner_text()
        choose(page, "Date order", "Month first")
        page.reload()
        expect(main(page)).to_contain_text("2 rows, 2 columns")
        expect(main(page)).not_to_contain_text("Set “Date order”")
        page.get_by_text("How to read it").click()
        expect(page.get_by_role("combobox", name="Date order")).to_have_value("Month first")
        page.get_by_text("More options").click()
        upload(page, "choices.yaml", choices)
        expect(main(page)).to_contain_text("follow your choices about disguised_missing:job")

        tab(page, "Later files")
        upload(page, "its zip file", archive)
        upload(page, "The new file", saved(staff(1).assign(x=lambda table: table.x + 40, extra=1), "march.csv"))
        press(page, "Prepare")
        expect(main(page)).to_contain_text(re.compile("the file (has drifted|breaks the contract) in x"))
        expect(main(page)).to_contain_text("'extra'")
        expect(page.get_by_test_id("stVegaLiteChart").first).to_be_visible()
        screenshot(page, "page-later", page.get_by_text("Run 1 ·"))
        prepared = download(page, "Download the prepared table")
        assert (prepared.name, len(pd.read_csv(prepared))) == ("march-prepared.csv", 200)

        settled(page).get_by_text("Português").click()
        expect(page.get_by_role("tab", name="Novos arquivos")).to_have_attribute("aria-selected", "true")
        upload(page, "O arquivo novo", saved(b"\x89PNG\r\n\x1a\n\0\0", "picture.csv"))
        expect(main(page)).to_contain_text("É uma imagem, não uma tabela")
        [visitor] = {path.parents[2] for path in settings().home.glob("visitors/*/readiness/*/staff.csv")}
        in_prefect = api("POST", "artifacts/filter", flow_runs={"name": {"like_": "staff.csv"}}).json()
        in_prefect = " ".join(str(found["data"]) for found in in_prefect if found["key"] == "readiness-findings")
        assert ("Disguised missing values" in in_prefect, "999" in in_prefect) == (True, False)
        press(page, "Apagar meus arquivos")
        assert list((visitor / "cache/files").iterdir())
        press(page, "Apagar tudo")
        expect(page.get_by_text("Os seus arquivos foram apagados.")).to_be_visible()
    assert not visitor.exists()
    assert api("POST", "flow_runs/filter", flow_runs={"name": {"like_": "staff.csv"}}).json() == []


def test_the_three_tabs_run_against_a_model_with_a_failure_and_a_cost_limit(page, address, model):
    configured("agent_models.yaml", {"defaults": {"model_config": {"price": {"input": 1_000, "output": 1_000}}}})
    with app(address) as printed:
        page.goto(f"{printed}&tab=ask")
        expect(main(page)).to_contain_text("Name one in the sidebar")
        fill(page, "Model for all agents", "scripted")
        upload(page, "Tables, SQLite", saved(garden(seed=51), "garden.csv"))
        page.reload()
        upload(page, "Tables, SQLite", saved(b"a,b\n1,2\n", "other.csv"))
        fill(page, "OPENAI_API_KEY", "sk-typed-on-the-page")
        fill(page, "Your question", "How many plants?")
        model.will(call("answer", sql="SELECT count(*) AS plants FROM garden, other"))
        press(page, "Answer")
        expect(main(page)).to_contain_text("SELECT count(*) AS plants")
        expect(main(page)).to_contain_text("garden.csv, other.csv · Your question: How many plants?")
        assert pd.read_csv(download(page, "Download the table")).plants[0] == 200
        fill(page, "Your next question", "Chart them by bed")
        beds = "SELECT bed, count(*) / any_value(plants) AS share FROM garden, result_1 GROUP BY 1"
        model.will(call("answer", sql=beds, chart={"kind": "bar", "x": "bed"}, explanation="The beds are alike."))
        press(page, "Follow up")
        expect(main(page)).to_contain_text(re.compile("How many plants.*Chart them by bed.*are alike", re.DOTALL))
        expect(main(page).get_by_test_id("stChatMessage").locator("img")).to_have_js_property("naturalWidth", 720)
        assert "data:image/svg+xml" in download(page, "Download the page").read_text()
        fill(page, "Your question", "How tall?")
        model.will(Fails(401, "no such key"))
        press(page, "Answer")
        expect(main(page)).to_contain_text(re.compile("refused the key.*The last good result.*How many", re.DOTALL))

        tab(page, "Readiness")
        upload(page, "A table", saved(staff(2), "staff.csv"))
        fill(page, "Cost limit", "0.01", "spinbutton")
        press(page, "Check and fix")
        expect(main(page)).to_contain_text("past “Cost limit” 0.01")
        fill(page, "Cost limit", "900", "spinbutton")
        model.will(*AGENTS)
        press(page, "Check and fix")
        expect(main(page)).to_contain_text("Model calls: 3")
        expect(card(page, "· age")).to_contain_text("Fixed")

        tab(page, "Research")
        noise, water = {"outcome": "height", "exposure": "noise"}, {"outcome": "height", "exposure": "bed"}
        model.otherwise = ScriptedTeam(
            propose=[call("propose", hypotheses=[noise, water])], conclude=[call("conclude")]
        )
        upload(page, "A table", Path("garden.csv"))
        press(page, "Propose hypotheses")
        expect(main(page)).to_contain_text("The agent reads your note.")
        choose(page, "Primary hypothesis", "2")
        screenshot(page, "page-hypotheses")
        press(page, "Test these")
        expect(page.frame_locator("iframe").locator("main")).to_contain_text("H2 was primary")
        report = page.frame_locator("iframe")
        report.locator("a[href='#H2']").click()
        expect(report.locator("#H2:target")).to_be_attached()
        page.get_by_text("Your own hypotheses", exact=True).click()
        choose(page, "Outcome", "height")
        choose(page, "Exposure", "fed")
        press(page, "Add this hypothesis")
        press(page, "Test my hypotheses")
        expect(page.frame_locator("iframe").locator("main")).to_contain_text("from the whole table")
        names = zipfile.ZipFile(
            io.BytesIO(download(page, "Download all, with the notebook and the tables").read_bytes())
        ).namelist()
        assert {"analysis.ipynb", "tables/results.csv"} <= set(names)
    assert model.sent_headers[0]["authorization"] == "Bearer sk-typed-on-the-page"
    stored = (path for path in settings().home.rglob("*") if path.is_file() and "ui" not in path.parts)
    assert not [path for path in stored if b"sk-typed" in path.read_bytes()]


def test_offers_are_decided_together_and_a_setting_on_a_card_leads_to_the_next_run(page, address):
    days = [f"{day:02}/{month:02}/2024" for day in range(1, 12) for month in range(1, 8)]
    table = plain_table(200, job=["cook", "nurse", "unknown"], site=["a", "b", "c", "unknown"], day=days)
    with app(address) as printed:
        page.goto(printed)
        upload(page, "A table", saved(table, "shifts.csv"))
        press(page, "Check and fix")
        expect(card(page, "· job")).to_be_visible()
        choose(page, "Date order", "Day first", card(page, "· day"))
        expect(page.get_by_role("button", name="Run again with these choices")).to_be_visible()
        tab(page, "Report")
        expect(report := page.frame_locator("iframe").locator("main")).to_contain_text("its buttons, under “Findings”")
        assert not re.findall("--[a-z]+", report.inner_text())
        tab(page, "Findings")
        press(page, "Accept these 2 offers")
        choose(page, "Column to predict", "y")
        press(page, "Run again with these choices")
        expect(main(page)).to_contain_text("Date order: Day first · Column to predict: y")
        expect(main(page)).to_contain_text("Dates stored as text in day:")
        expect(main(page)).to_contain_text("Disguised missing values in site: Your decision → Fixed")
        assert main(settled(page)).inner_text().count("Dates stored as text in day:") == 1
        tab(page, "Later files")
        upload(page, "The new file", saved(table, "april.csv"))
        expect(main(page)).to_contain_text("200 rows")
        assert "Set “Date order”" not in main(page).inner_text()


@pytest.mark.parametrize("language", ["en", "pt-BR"])
def test_no_command_option_shows_but_in_a_cell(page, address, language):
    def said(text):
        return catalog(language).get(text, text)

    def options_in(place):
        return set(re.findall(r"--[a-z]+", place.inner_text()))

    # No message here names this option, so it can only be the cell.
    table = visits().replace({"job": {"--group": "--sheet", " --group": " --sheet"}})
    with app(address) as printed:
        page.goto(f"{printed}&language={language}")
        upload(page, said("A table: CSV, Excel, Parquet or JSON"), saved(table, "visits.csv"))
        choose(page, said("Column to predict"), "y")
        press(page, said("Check and fix"))
        expect(main(page)).to_contain_text(f"“{said('Subject')}” = patient")
        expect(card(page, "'--sheet'")).to_be_visible(timeout=30_000)
        settled(page)
        assert options_in(main(page)) == {"--sheet"}
        tab(page, said("Report"))
        expect(report := page.frame_locator("iframe").locator("main")).to_contain_text(f"“{said('Subject')}” = patient")
        assert options_in(report) == {"--sheet"}

        choose(page, said("Column to predict"), "job")
        page.get_by_text(said("More options")).click()
        choose(page, said("Kind of prediction"), said("A number"))
        press(page, said("Check and fix"))
        expect(main(page)).to_contain_text(f"“{said('Kind of prediction')}” = “{said('A number')}”")
        press(page, said("Accept"))
        expect(main(page)).to_contain_text(said("Accepted for the next run"))
        assert options_in(main(page)) <= {"--sheet"}
