"""The real Prefect UI, in Chromium."""

from pathlib import Path

from playwright.sync_api import expect

from datavet.storage.local_server import recorded_server, stored_password
from tests.support.commands import until
from tests.support.research import garden
from tests.support.service import api, deployment, reaches, screenshot, serving, state_of
from tests.support.tables import saved

expect.set_options(timeout=40_000)


def deployment_page(name):
    return f"{recorded_server().url}/v2/deployments/deployment/{deployment(name)['id']}"


def sign_in(page):
    page.goto(f"{recorded_server().url}/v2/deployments")
    (field := page.locator("input[type=password]")).fill(stored_password())
    field.press("Enter")
    expect(field).to_be_hidden()


def submit(page, button, route):
    """A server whose database is busy answers 503, and its UI leaves the next try to the person."""

    def answered():
        with page.expect_response(lambda reply: reply.request.method == "POST" and reply.url.endswith(route)) as sent:
            button.click()
        return sent.value.status != 503 and sent.value

    response = until(answered)
    assert response.ok, response.text()


def decide(page, run_id, round_number, choice):
    until(lambda: state_of(run_id)["state_details"].get("pause_key") == f"hypotheses-{round_number}-1")
    page.goto(f"{recorded_server().url}/v2/runs/flow-run/{run_id}")
    page.locator("main").get_by_role("button", name="Open menu").first.click()
    page.get_by_role("menuitem", name="Resume").click()
    form = page.get_by_role("dialog")
    expect(form).to_contain_text("Test: Least squares")
    hypotheses = form.get_by_role("listitem").all_inner_texts()
    form.get_by_role("button", name="Select Decision").click()
    page.get_by_role("option", name=choice).click()
    screenshot(page, f"decision-{round_number}")
    submit(page, form.get_by_role("button", name="Resume"), "/resume")
    expect(form).to_be_hidden()
    return hypotheses


def test_research_is_started_regenerated_approved_and_read(page):
    saved(garden(seed=41), "garden.csv")
    with serving():
        sign_in(page)
        page.goto(f"{deployment_page('research')}/run")
        page.get_by_role("textbox", name="File", exact=True).fill("garden.csv")
        page.get_by_role("tabpanel", name="str").nth(1).get_by_role("textbox").fill("height")
        screenshot(page, "run-form")
        submit(page, page.get_by_role("button", name="Submit"), "/create_flow_run")
        filters = {
            "deployments": {"name": {"any_": ["research"]}},
            "flow_runs": {"state": {"type": {"any_": ["PAUSED"]}}},
        }
        [run] = until(lambda: api("POST", "flow_runs/filter", **filters).json())
        first, second = decide(page, run["id"], 1, "regenerate"), decide(page, run["id"], 2, "approve")
        assert (run["name"], bool(first)) == ("garden.csv · height", True)
        assert set(first).isdisjoint(second)
        reaches(run["id"], "Completed")
        page.goto(f"{recorded_server().url}/v2/runs/flow-run/{run['id']}?tab=Artifacts")
        page.get_by_text("research-report").first.click()
        expect(page.locator("main")).to_contain_text("Who decided what")
        screenshot(page, "report-artifact")


def test_a_schedule_made_in_the_ui_survives_a_restart_and_fires(page):
    saved(garden(seed=42), "garden.csv")
    defaults = {"file": "garden.csv", "approve_all": True, "out": "scheduled"}
    with serving():
        route = f"deployments/{deployment('research')['id']}"
        api(
            "PATCH",
            route,
            parameters=defaults,
            paused=True,
            job_variables={"env": {"A": "b"}},
            concurrency_limit=1,
            concurrency_options={"collision_strategy": "ENQUEUE"},
        )
        sign_in(page)
        page.goto(deployment_page("research"))
        page.get_by_role("button", name="Schedule", exact=True).click()
        form = page.get_by_role("dialog")
        form.get_by_role("textbox", name="Value").fill("5")
        form.get_by_role("combobox", name="Interval").click()
        page.get_by_role("option", name="Seconds").click()
        form.get_by_role("textbox", name="File").fill("garden.csv")
        screenshot(page, "schedule")
        submit(page, form.get_by_role("button", name="Save"), "/schedules")
        until(lambda: deployment("research")["schedules"])
    with serving():
        assert (deployment("research")["parameters"], deployment("research")["paused"]) == (defaults, True)
        assert deployment("research")["job_variables"] == {"env": {"A": "b"}}
        api("POST", f"{route}/resume_deployment")
        until(lambda: len(list(Path("scheduled").glob("*/run.json"))) >= 2, 240)
    api("DELETE", route)
