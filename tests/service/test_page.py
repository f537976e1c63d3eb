"""`datavet app`, in Chromium."""

from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect

from datavet.settings import settings
from datavet_cli.server.ports import HOST, free_port
from tests.support.research import Running, garden, until
from tests.support.scripted import call
from tests.support.service import screenshot
from tests.support.tables import CUSTOMERS, saved

expect.set_options(timeout=120_000)


@pytest.fixture
def address(model):
    url = f"http://{HOST}:{(port := free_port(HOST, 0))}"

    def answers():
        try:
            return httpx.get(url, trust_env=False)
        except httpx.TransportError:
            return None

    with Running("app", "--port", port):
        until(answers)
        yield url


def tab(page, name):
    page.get_by_role("tab", name=name, exact=True).click()
    return page.get_by_role("tabpanel", name=name, exact=True)


def choose(page, label, option):
    page.get_by_role("combobox", name=label).fill(option)
    page.get_by_role("option", name=option).click()


def test_a_table_is_uploaded_checked_and_downloaded_in_portuguese(page, address):
    page.goto(f"{address}/?language=pt-BR")
    panel = tab(page, "Preparação")
    panel.locator("input[type=file]").set_input_files(saved(b"\x89PNG\r\n\x1a\n\0\0", "picture.csv"))
    expect(panel).to_contain_text("Não foi possível ler este arquivo")
    panel.locator("input[type=file]").set_input_files(CUSTOMERS)
    choose(page, "Coluna a prever", "churned")
    panel.get_by_role("button", name="Verificar e corrigir").dblclick()
    expect(panel).to_contain_text("Lendo o arquivo")
    screenshot(page, "page-running")
    page.reload()
    button = page.get_by_role("button", name="Baixar a tabela limpa")
    expect(button).to_be_visible()
    with page.expect_download() as download:
        button.click()
    assert (
        Path(download.value.path()).read_text(encoding="utf-8").startswith(CUSTOMERS.read_text(encoding="utf-8")[:20])
    )
    assert len(list(settings().home.glob("visitors/*/readiness/run-*"))) == 1
    screenshot(page, "page-findings")
    for name in ("Antes e depois", "Relatório"):
        tab(page, name).scroll_into_view_if_needed()
        screenshot(page, f"page-{name[:5].lower()}")
    page.goto(address)
    expect(page.get_by_text("A table: CSV").first).to_be_visible()
    assert CUSTOMERS.name not in page.locator("body").inner_text()


def test_a_hypothesis_is_approved_with_a_button(page, address):
    page.goto(address)
    panel = tab(page, "Research")
    panel.locator("input[type=file]").set_input_files(saved(garden(seed=51), "garden.csv"))
    choose(page, "Column to explain", "height")
    panel.get_by_role("button", name="Propose hypotheses").click()
    expect(panel).to_contain_text("height rises with water, allowing for bed")
    panel.get_by_role("button", name="Test these").scroll_into_view_if_needed()
    screenshot(page, "page-hypotheses")
    panel.get_by_role("button", name="Test these").click()
    expect(panel.frame_locator("iframe").locator("main")).to_contain_text("Approval the user", use_inner_text=True)


def test_a_question_is_answered_with_a_typed_key_that_is_written_nowhere(page, address, model):
    model.will(call("answer", sql="SELECT count(*) AS plants FROM garden"))
    page.goto(address)
    page.get_by_role("textbox", name="Model for all agents").fill("scripted")
    page.keyboard.press("Enter")
    page.get_by_role("textbox", name="OPENAI_API_KEY").fill("sk-typed-on-the-page")
    panel = tab(page, "Ask")
    panel.locator("input[type=file]").set_input_files(saved(garden(), "garden.csv"))
    panel.get_by_role("textbox", name="Your question").fill("How many plants?")
    panel.get_by_role("button", name="Answer").click()
    expect(panel).to_contain_text("SELECT count(*) AS plants")
    expect(panel).to_contain_text("Model calls: 1")
    assert model.sent_headers[0]["authorization"] == "Bearer sk-typed-on-the-page"
    stored = (each for each in settings().home.rglob("*") if each.is_file() and "ui" not in each.parts)
    assert not [each for each in stored if b"sk-typed" in each.read_bytes()]
