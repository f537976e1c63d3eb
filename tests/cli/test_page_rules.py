"""Ignoring an alarm and adding a rule on the page, with a run that is recorded here without Prefect."""

import shutil

from streamlit.testing.v1 import AppTest

from datavet.readiness.choices.file import read_choices
from datavet.recipes.contract.alarms import Alarm, Example, Report
from datavet.recipes.recipe import read_recipe
from datavet.storage.files import write_json
from datavet_cli.app.stored.runs import PageRun
from datavet_cli.app.stored.uploads import Upload
from tests.support.release import RELEASE_0_1


def later_page(run, report, folder):
    from datavet_cli.app.views import drift, user_rules

    user_rules.show(folder)
    drift.show(run, report, [], folder)


def test_the_visitors_word_goes_to_the_run_folder_and_to_the_next_run_on_its_file(tmp_path):
    upload, run = Upload(tmp_path / "readiness/upload-00001"), PageRun(tmp_path / "readiness/run-00001")
    shutil.copytree(RELEASE_0_1 / "run", run.out)
    write_json(run.folder / "parameters.json", {"file": str(upload.folder / "table.csv")}, "page parameters")
    before = (run.out / "choices.yaml").read_text()
    rows = (Example(file="may.csv", line=7, cells={"weight": 9.5}),)
    alarm = Alarm(kind="drift", column="weight", level="drifted", evidence="It moved.", rows=1, examples=rows)
    arguments = PageRun(tmp_path / "apply/run-00001"), Report(file="may.csv", rows=9, alarms=(alarm,)), run.out
    page = AppTest.from_function(later_page, args=arguments, default_timeout=60).run()

    def press(label, typed=""):
        page.text_input[0].set_value(typed)
        next(button for button in page.button if button.label == label).click().run()
        assert not page.exception

    press("Add the rule", "wieght < 0")
    assert "Did you mean 'weight'" in page.error[0].value
    press("Add the rule", "weight < 0")
    assert "own table breaks it" in page.warning[0].value
    press("Add the rule", "rows: {min: 5}")
    press("Ignore from now on")
    press("Remove")
    assert read_recipe(run.out).user.entries == upload.choices.user.entries == ["rows: {min: 5}", "drift:weight"]
    assert (run.out / "choices.yaml").read_text().startswith(before)
    assert read_choices(run.out).user == upload.choices.user
