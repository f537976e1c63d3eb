"""The page stores values and never labels, and only what the visitor changes."""

import errno
import io
import random
import shutil
import zipfile
from decimal import Decimal
from pathlib import Path

import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

from datavet.errors import InputError
from datavet.meaning.corrections import Correction
from datavet.readiness.choices.records import Choices
from datavet.storage.files import read_json, write_json
from datavet.text.translation import use_language
from datavet_cli.app.parts.reading import first_rows
from datavet_cli.app.parts.tables import exact_table
from datavet_cli.app.stored.fields import Fields
from datavet_cli.app.stored.runs import PageRun
from datavet_cli.app.stored.uploads import Upload, save_upload, uploads_in
from datavet_cli.app.stored.visitors import visitor_folder
from datavet_cli.app.views.columns import KINDS
from datavet_cli.app.views.drift import shares_of
from datavet_cli.app.views.later_files import _unpacked
from datavet_cli.app.wording import DATE_ORDERS, TASKS, translated
from tests.support.page_files import DAYS, named, waiting_study
from tests.support.release import RELEASE_0_1
from tests.support.tables import ROOT

NAME, BIG = "0" * 32, 2**53 + 1


@pytest.fixture
def visitor(monkeypatch, tmp_path):
    monkeypatch.setenv("DATAVET_HOME", str(tmp_path))
    return visitor_folder(NAME)


def opened(tab, language="en", sections=()):
    page = AppTest.from_file(ROOT / "datavet_cli/app/page.py", default_timeout=120)
    for key in sections:
        page.session_state[f"section-{key}"] = True
    page.query_params.update(visitor=NAME, tab=tab, language=language)
    return checked(page.run())


def checked(page):
    assert list(page.exception) == []
    return page


def labelled(controls, label):
    return next(control for control in controls if label in control.label)


def sent(page, control, label):
    """Rerun the page as a browser does that shows this label in the control."""
    states = page._tree.get_widget_states()
    next(state for state in states.widgets if state.id == control.id).string_value = label
    return checked(page._run(states))


def one_choice():
    from functools import partial
    from pathlib import Path

    import streamlit as st

    from datavet_cli.app.parts.state import kept
    from datavet_cli.app.stored.fields import Fields

    kept(Fields(Path("form.json").resolve()), "kind", partial(st.selectbox, "Kind"), "a", st.session_state["labels"])


def choice_among(labels):
    page = AppTest.from_function(one_choice, default_timeout=120)
    page.session_state["labels"] = labels
    return checked(page.run())


def test_two_values_with_one_label_stay_apart():
    page, fields = choice_among({"a": "Word", "b": "Word"}).run(), Fields(Path("form.json"))
    assert (page.selectbox[0].options, fields.values) == (["Word", "Word (2)"], {})
    for value in "ba":
        page.selectbox[0].select(value).run()
        assert fields.values == {"kind": value}


def test_a_browser_that_missed_one_run_gets_the_value_with_the_next():
    Fields(Path("form.json")).set(kind="b")
    sent_value = choice_among({"a": "One", "b": "Two"}).run().selectbox[0].proto
    assert (sent_value.set_value, sent_value.raw_value) == (True, "Two")


def test_a_label_that_is_not_on_offer_is_not_stored():
    page = choice_among({"a": "One", "b": "Two"})
    sent(page, page.selectbox[0], "Dois")
    assert (page.selectbox[0].value, Path("form.json").exists()) == ("a", False)


def test_a_browser_that_lags_does_not_undo_a_change_made_elsewhere():
    page, fields = choice_among({"a": "One", "b": "Two"}), Fields(Path("form.json"))
    outdated = page._tree.get_widget_states()
    fields.set(kind="b")
    checked(page.run()._run(outdated))
    assert (page.selectbox[0].value, fields.values) == ("b", {"kind": "b"})


@pytest.mark.parametrize("labels", [KINDS, DATE_ORDERS, TASKS])
def test_each_value_has_a_portuguese_word_of_its_own(labels):
    with use_language("pt-BR"):
        assert len(set(translated(labels).values())) == len(labels)


def test_the_date_order_and_the_kind_of_prediction_outlast_a_change_of_language(visitor):
    upload = save_upload(visitor / "readiness", [named("days.csv", DAYS)])
    page = opened("readiness", sections=[f"{upload.key}-reading"])
    labelled(page.selectbox, "Date order").select("mdy").run()
    labelled(page.selectbox, "Kind of prediction").select("regression").run()
    in_english = page._tree.get_widget_states()
    page.sidebar.radio[0].set_value("pt-BR").run()
    next(state for state in in_english.widgets if state.id == page.sidebar.radio[0].id).string_value = "Português"
    checked(page._run(in_english))
    assert read_json(upload.fields.path, "page fields") == {"date_order": "mdy", "task": "regression"}
    shown = [control.value for control in page.selectbox if {"Mês primeiro", "Um número"} & set(control.options)]
    assert (shown, list(page.error)) == (["mdy", "regression"], [])


def test_labels_that_an_earlier_release_stored_are_read_as_their_values(visitor):
    upload = save_upload(visitor / "readiness", [named("days.csv", DAYS)])
    write_json(upload.fields.path, {"date_order": "Mês primeiro", "task": "A number"})
    Fields(visitor / "readiness/tab.json").set(upload="days.csv · 2025-01-01 10:00:00")
    page = opened("readiness", sections=[f"{upload.key}-reading"])
    shown = [labelled(page.selectbox, label).value for label in ("File", "Date order", "Kind of prediction")]
    assert (shown, list(page.error)) == (["upload-00001", "mdy", "regression"], [])


def test_an_agents_own_model_counts_also_while_its_section_is_closed(visitor):
    labelled(opened("ask", sections=["agents"]).text_input, "analyst_agent").set_value(" scripted ").run()
    page = opened("ask")
    labels = {control.label for control in page.text_input}
    assert ("analyst_agent" in labels, "OPENAI_API_KEY" in labels, list(page.info)) == (False, True, [])
    assert labelled(opened("ask", sections=["agents"]).text_input, "analyst_agent").value == " scripted "


def columns_tab():
    from pathlib import Path

    from datavet.readiness.report.columns import ColumnSummary
    from datavet_cli.app.stored.runs import PageRun
    from datavet_cli.app.stored.uploads import Upload
    from datavet_cli.app.views import columns

    upload = Upload(Path("upload-00001").resolve())
    said = upload.choices.columns.get("day")
    # As on the page, the summary follows the latest choices.
    summary = ColumnSummary(
        name="day",
        kind=said.kind if said and said.kind else "date",
        missing=said.missing if said and said.missing is not None else ("0", "9"),
        is_used=not said or said.use is not False,
    )
    columns.show(upload, PageRun(Path.cwd()), [summary], True)


def opened_columns():
    write_json(Path("parameters.json"), {})
    return checked(AppTest.from_function(columns_tab, default_timeout=120).run())


@pytest.mark.parametrize(
    ("kind", "values", "said"),
    [
        ("selectbox", ["text", "code", "date"], {"kind": "text"}),
        ("multiselect", [["9"], ["9", "0"]], {"missing": ("9",)}),
        ("checkbox", [False, True], {"use": False}),
    ],
)
def test_to_put_back_what_was_found_of_a_column_is_to_say_nothing(kind, values, said):
    upload = Upload(Path("upload-00001"))
    opened_columns().get(kind)[0].set_value(values[0]).run()
    assert upload.choices.columns == {"day": Correction(**said)}
    page = opened_columns()
    for value in values[1:]:
        checked(page.get(kind)[0].set_value(value).run())
    assert upload.choices == Choices()


def test_a_correction_from_elsewhere_can_be_forgotten():
    (upload := Upload(Path("upload-00001"))).choose(Choices(columns={"day": Correction(kind="count")}))
    page = labelled(opened_columns().button, "Forget my changes").click().run()
    assert (upload.choices, page.selectbox[0].value) == (Choices(), "date")


@pytest.fixture
def waiting(visitor):
    with waiting_study(visitor) as run:
        yield run


def test_unticked_and_primary_hypotheses_outlast_a_reload(waiting):
    page = opened("research")
    labelled(page.checkbox, "**1**").uncheck().run()
    page.selectbox[-1].select(3).run()
    labelled(page.selectbox, "Outcome").select("n").run()
    page = opened("research")
    assert labelled(page.selectbox, "Outcome").value == "n"
    checked(labelled(page.button, "Test these").click().run())
    decision = read_json(waiting.decision_file(1))
    assert (decision["numbers"], decision["primary"]) == ([2, 3], 3)


def test_a_decision_brings_the_typed_key_to_its_study(waiting, monkeypatch):
    given = []
    monkeypatch.setattr(PageRun, "decide", lambda *arguments: given.append(arguments[-1]))
    Fields(waiting.folder.parents[1] / "sidebar.json").set(model="scripted")
    page = opened("research")
    labelled(page.text_input, "OPENAI_API_KEY").set_value(" sk-typed ").run()
    checked(labelled(page.button, "Test these").click().run())
    assert given == [{"OPENAI_API_KEY": "sk-typed"}]


def test_a_stated_hypothesis_holds_values_and_empties_its_form(visitor):
    upload, page = save_upload(visitor / "research", [named("days.csv", DAYS)]), opened("research", "pt-BR")
    draft = upload.form("hypothesis")
    draft.set(**{"outcome-": "n", "exposure-": "day", "primary": True})
    next(control for control in page.run().selectbox if "family" in control.key).select("poisson").run()
    checked(page.button(f"{upload.key}-add").click().run())
    stated = {"outcome": "n", "exposure": "day", "family": "poisson", "primary": True}
    assert (upload.fields.values, draft.values) == ({"stated": [stated]}, {})


def test_a_damaged_zip_file_is_refused_in_words(visitor):
    page = opened("later")
    labelled(page.file_uploader, "its zip file").upload("run.zip", b"PK\x03\x04 and no more").run()
    assert "It is damaged" in checked(page).error[0].value
    assert list(labelled(page.button, "Close").click().run().error) == []


@pytest.mark.parametrize("method", [zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_damage_anywhere_in_a_zip_file_is_refused_or_harmless(method, tmp_path):
    with zipfile.ZipFile(whole := io.BytesIO(), "w", method) as packed:
        for name in ("recipe.json", "suite.json"):
            packed.write(RELEASE_0_1 / "run" / name, name)
    chance, archive, refused = random.Random(0), tmp_path / "run.zip", 0
    for attempt in range(40):
        damaged = bytearray(whole.getvalue())
        damaged[chance.randrange(len(damaged))] ^= 0xFF
        archive.write_bytes(damaged)
        try:
            folder = _unpacked(archive, tmp_path / str(attempt))
        except InputError:
            refused += 1
            assert not (tmp_path / str(attempt)).exists()
        else:
            assert (folder / "recipe.json").read_bytes() == (RELEASE_0_1 / "run/recipe.json").read_bytes()
    assert refused > 20


def test_a_zip_file_with_a_damaged_table_is_refused(tmp_path):
    (shutil.copytree(RELEASE_0_1 / "run", tmp_path / "run") / "clean.parquet").write_bytes(b"PAR1")
    with pytest.raises(InputError, match="It is damaged"):
        _unpacked(Path(shutil.make_archive("run", "zip", "run")), tmp_path / "unpacked")


def test_a_long_name_keeps_its_start_and_its_ending(visitor):
    page = opened("readiness")
    checked(page.file_uploader[0].upload("売上" * 70 + ".csv", DAYS).run())
    assert (uploads_in(visitor / "readiness")[0].file.name, len(page.dataframe)) == ("売上" * 30 + ".csv", 1)


def test_an_upload_that_cannot_be_saved_says_why_and_leaves_nothing(visitor, monkeypatch):
    def fail(*__):
        raise OSError(errno.ENOSPC, "No space left on device")

    page = opened("ask")
    monkeypatch.setattr(Path, "write_bytes", fail)
    checked(page.file_uploader[0].upload("a.csv", DAYS).run())
    assert ("No space left" in page.error[0].value, uploads_in(visitor / "ask")) == (True, [])


def test_ask_keeps_both_files_of_one_name_and_one_copy_of_the_same_file(visitor):
    page = opened("ask")
    for content in (b"first", b"second", b"first"):
        checked(page.file_uploader[0].upload("sales.csv.gz", content).run())
    files = {path.name: path.read_bytes() for path in uploads_in(visitor / "ask")[0].files}
    assert files == {"sales.csv.gz": b"first", "sales_2.csv.gz": b"second"}


def test_an_answer_of_0_1_0_opens_and_shows_every_digit(visitor):
    (run := PageRun(visitor / "ask/run-00001")).folder.mkdir(parents=True)
    write_json(run.folder / "parameters.json", {"paths": ["a.csv"], "number": 1})
    shutil.copytree(RELEASE_0_1 / "answers/query", run.out)
    answer = {"columns": ["id", "n"], "rows": [[BIG, 1], [None, 2]]}
    write_json(run.out / "trace.json", read_json(run.out / "trace.json") | {"answer": answer})
    run.end(result={"answer": answer | {"source": "sql"}, "notes": []})
    shown = opened("ask").dataframe[0].value
    assert (shown.id[0], shown.id.isna()[1], list(shown.n)) == (str(BIG), True, [1, 2])


@pytest.mark.parametrize("cell", [-BIG, 10**30, Decimal(BIG), Decimal("1234567890123456.7"), [BIG], {"id": BIG}])
def test_a_cell_that_a_browser_would_round_is_text(cell):
    assert exact_table([[cell], [None]], ["id"]).id[0] == str(cell)


def test_a_clean_table_shows_every_digit(tmp_path):
    pd.DataFrame({"id": pd.array([BIG, None], dtype="Int64")}).to_parquet(path := tmp_path / "clean.parquet")
    assert first_rows(path).id[0] == str(BIG)


@pytest.mark.parametrize(("count", "label"), [(2, str(BIG)), (20, f"{BIG:,} – {BIG + 2:,}")])
def test_a_drift_chart_shows_every_digit(count, label):
    ids = pd.Series([*range(BIG, BIG + count), None], dtype="Int64")
    assert shares_of(ids, ids).index[0] == label
