"""In Chromium, looking at the page changes nothing that it has stored."""

import re
from urllib.parse import parse_qs, urlparse

from playwright.sync_api import expect

from datavet.storage.files import read_json
from datavet.storage.local_server import HOST
from datavet.text.translation import catalog
from datavet_cli.app.stored.fields import Fields
from datavet_cli.app.stored.uploads import save_upload
from datavet_cli.app.stored.visitors import visitor_folder
from datavet_cli.server.ports import free_port
from tests.service.test_page import app, card, choose, main, press, settled, staff, tab
from tests.support.commands import until
from tests.support.page_files import DAYS, named, waiting_study
from tests.support.scripted import call

NAME = "5" * 32
TABS = {
    "Columns": "Codes for a missing value",
    "Before and after": "In the file",
    "Report": None,
    "Findings": "Search by column or kind",
    "Later files": "Format of the prepared table",
    "Research": "Test these",
    "Ask": "Your question",
    "Readiness": "Search by column or kind",
}
"""Each tab, and words that show once it is drawn. The report is a frame."""


def settle_both_guesses(request):
    def number(column):
        return int(re.search(rf"#(\d+)[^\n]*disguised_missing[^\n]*{column}", request["messages"][-1]["content"])[1])

    return call(
        "submit_evaluation",
        summary="Fine.",
        for_transformer="Leave the colour out.",
        confirm=[{"id": number("job"), "reason": "Nobody works as that."}],
        dismiss=[{"id": number("site"), "reason": "It is the name of a site."}],
    )


def column(page, name):
    return page.locator("[class*=-column-]").filter(has_text=name).first


def scored(page):
    """Return the page, once the score has come. Its arrival moves the controls, which closes an open list."""
    expect(main(settled(page))).to_contain_text("A baseline scores AUC")
    return page


def stored_choices(visitor):
    patterns = ("*.json", "*/*.json", "*/*.yaml", "*/run-*/answer-*.json", "*/run-*/decision-*.json")
    return {path: path.read_bytes() for pattern in patterns for path in visitor.glob(pattern)}


def visit_every_tab(page, language):
    def said(text):
        return catalog(language).get(text, text)

    for name, words in TABS.items():
        tab(page, said(name))
        if words is None:
            expect(page.locator("iframe")).to_be_visible()
        else:
            expect(main(page).get_by_text(said(words)).first).to_be_visible()
        expect(settled(page).get_by_test_id("stException")).to_have_count(0)


def test_looking_changes_nothing_of_what_a_model_and_the_visitor_have_settled(page, model):
    visitor, table = visitor_folder(NAME), staff(7).assign(site=["a", "b", "c", "d", "unknown"] * 40)
    upload = save_upload(visitor / "readiness", [named("crew.csv", table.to_csv(index=False).encode())])
    upload.fields.set(target="y", date_order="mdy", task="classification")
    save_upload(visitor / "apply", [named("days.csv", DAYS)]).fields.set(date_order="dmy", suffix="parquet")
    Fields(visitor / "sidebar.json").set(model="scripted")
    own_step = call("apply_steps", steps=[{"op": "drop_columns", "columns": ["colour"]}])
    model.will(settle_both_guesses, call("accept_suggestions"), own_step, call("finish", summary="Done."))
    with app(f"http://{HOST}:{free_port(HOST, 0)}") as printed, waiting_study(visitor) as study:
        page.goto(f"{printed}&visitor={NAME}")
        press(page, "Check and fix")
        expect(main(page)).to_contain_text("Model calls: 4")
        expect(card(page, "· job")).to_contain_text("Fixed")
        expect(card(page, "· site")).to_have_count(0)
        press(page, "Undo", card(page, "· job"))
        expect(main(page)).to_contain_text("Disguised missing values in job: Fixed → Refused")
        expect(main(page)).to_contain_text("A baseline scores AUC")
        expect(card(page, "· site")).to_have_count(0)
        undone = upload.choices

        tab(page, "Columns")
        expect(column(page, "colour").get_by_role("checkbox")).not_to_be_checked()
        column(page, "colour").get_by_text("Use as a feature").click()
        press(page, "Forget my changes", column(page, "colour"))
        expect(column(page, "colour").get_by_role("checkbox")).not_to_be_checked()
        choose(scored(page), "Kind", "Category", column(page, "floor"))
        expect(column(page, "floor")).to_contain_text("Forget my changes")
        choose(scored(page), "Kind", "Count", column(page, "floor"))
        expect(column(page, "floor")).not_to_contain_text("Forget my changes")
        assert upload.choices == undone

        tab(scored(page), "Research")
        main(page).get_by_text("Rain").click()
        expect(page.get_by_role("checkbox", name="Rain")).not_to_be_checked()
        choose(page, "Primary hypothesis", "3", page.locator("[class*=run-00001-answer]"))
        until(lambda: any(read_json(path, "page fields").get("primary") for path in study.folder.glob("answer-*")))
        tab(page, "Readiness")

        before = stored_choices(visitor)
        visit_every_tab(page, "en")
        page.get_by_text("Português").click()
        visit_every_tab(page, "pt-BR")
        page.get_by_text("English").click()
        tab(page, "Research")
        expect(page.get_by_role("checkbox", name="Wind")).to_be_checked()
        expect(page.get_by_role("checkbox", name="Rain")).not_to_be_checked()
        assert (stored_choices(visitor), len(model.requests)) == (before, 4)

        press(page, "Delete my files")
        press(page, "Delete everything")
        expect(page.get_by_text("Your files are deleted.")).to_be_visible()
        expect(settled(page).get_by_test_id("stException")).to_have_count(0)
        assert parse_qs(urlparse(page.url).query)["visitor"] != [NAME]
        assert (visitor.exists(), study.process) == (False, None)
