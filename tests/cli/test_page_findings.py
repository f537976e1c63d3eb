"""The buttons under the page's findings, on a run that is recorded here without Prefect."""

import numpy as np
import pytest
from streamlit.testing.v1 import AppTest

from datavet.storage.files import write_json
from datavet_cli.app.stored.runs import CHOICES, PageRun
from datavet_cli.app.stored.uploads import Upload
from datavet_cli.app.wording import worded_for_the_page
from tests.support.tables import Run, plain_table, saved


def result_page(upload, run):
    from datavet_cli.app.views import readiness_result
    from datavet_cli.app.wording import worded_for_the_page

    with worded_for_the_page("en"):
        readiness_result.show(upload, lambda: None, [], run, run.result)


@pytest.fixture
def opened(tmp_path, monkeypatch):
    monkeypatch.setenv("DATAVET_HOME", str(tmp_path))

    def open_page(table):
        upload, run = Upload(tmp_path / "readiness/upload-00001"), PageRun(tmp_path / "readiness/run-00001")
        upload.folder.mkdir(parents=True)
        run.out.mkdir(parents=True)
        file = saved(table, upload.folder / "table.csv")
        with worded_for_the_page("en"):
            verdict = Run(file).verdict
        write_json(run.folder / "parameters.json", {"file": str(file), "target": "y", "number": 1}, "page parameters")
        (run.folder / CHOICES).write_text("")
        run.end(result={"verdict": verdict.model_dump(mode="json")})
        return AppTest.from_function(result_page, args=(upload, run), default_timeout=120).run(), upload

    return open_page


def labels(page):
    assert not page.exception
    return [button.label for button in page.button]


def press(page, label):
    page.button[labels(page).index(label)].click().run()


def test_a_flattering_split_has_the_button_that_sets_its_subject(opened):
    chance = np.random.default_rng(0)
    table = plain_table(300, patient=[f"P{number}" for number in range(50)])
    table["y"] = np.resize(chance.choice(["yes", "no"], 50), 300)
    table["x"] = np.resize(chance.normal(size=50), 300) + chance.normal(0, 0.001, 300)
    page, upload = opened(table)
    assert "Run again with these choices" not in labels(page)
    press(page, "Set “Subject” = patient")
    assert (upload.fields.get("group"), "Run again with these choices" in labels(page)) == ("patient", True)
    assert "The next run splits by this column" in " ".join(caption.value for caption in page.caption)
    press(page, "Take back")
    assert (upload.fields.get("group"), "Run again with these choices" in labels(page)) == (None, False)


def test_a_strong_predictor_is_left_out_and_taken_back(opened):
    page, upload = opened(
        plain_table(150, hint=lambda rows, chance: (rows["y"] == "yes") * 2.6 + chance.normal(size=150))
    )
    before = labels(page)
    press(page, "Leave it out")
    assert upload.choices.columns["hint"].use is False
    press(page, "Take back")
    assert (upload.choices.corrected, labels(page)) == ([], before)


def test_findings_of_one_kind_are_one_group_and_are_decided_singly(opened):
    jobs = ["cook", "nurse", "clerk", "pilot"]
    answers = {name: [*jobs[:size], "unknown"] for size, name in enumerate("abc", 2)}
    page, __ = opened(plain_table(150, **answers))
    [group] = page.expander
    assert "**Disguised missing values in 3 columns**" in " ".join(text.value for text in page.markdown)
    assert [button.label for button in group.button] == ["Accept", "Refuse"] * 3
    group.button[2].click().run()
    assert [button.label for button in page.expander[0].button] == ["Accept", "Refuse", "Take back", "Accept", "Refuse"]
