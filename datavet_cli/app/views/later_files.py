"""The page's tab for next month's file."""

import shutil
import zipfile
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st

from datavet.errors import InputError
from datavet.recipes.apply import recipe_files
from datavet.recipes.contract.alarms import Report
from datavet.recipes.history import History
from datavet.recipes.history_charts import history_lines, history_sentence
from datavet.recipes.recipe import read_recipe
from datavet.reports.lines import lines_picture
from datavet.settings import settings
from datavet.tables.limits import check_size
from datavet.text.formatting import counted, listed
from datavet.text.translation import _
from datavet_cli.app.parts import reading, watching
from datavet_cli.app.parts.controls import for_the_page, paged
from datavet_cli.app.parts.state import kept
from datavet_cli.app.parts.uploading import files_field, upload_field
from datavet_cli.app.preferences import Preferences
from datavet_cli.app.stored.fields import Fields
from datavet_cli.app.stored.runs import PageRun, runs_in
from datavet_cli.app.stored.uploads import save_upload, uploads_in
from datavet_cli.app.views import drift, user_rules
from datavet_cli.app.wording import label_of

NEEDED = ("recipe.json", "suite.json", "clean.parquet", "choices.yaml")
REPORT = "report.html"
CHARTS_ON_A_PAGE = 18


def show(visitor: Path, choices: Preferences) -> None:
    st.write(_("Prepare a new file as an earlier run did, and see how it has drifted."))
    recipe, root = _chosen_recipe(visitor), visitor / "apply"
    if recipe:
        user_rules.show(recipe[0])
    if not (upload := reading.chosen_upload(root, _("The new file"))):
        return
    start, preview = None, reading.shown_table(upload, recipe[0] / "recipe.json" if recipe else None)
    draw = partial(st.radio, _("Format of the prepared table"), horizontal=True)
    suffix = kept(upload.fields, "suffix", draw, "csv", ["csv", "parquet"])
    joins = bool(recipe and read_recipe(recipe[0]).related)
    related = files_field(label_of("related"), f"{upload.key}-related", upload.related) if joins else []
    if recipe and preview:
        parameters = {
            "readiness_dir": str(recipe[0]),
            "file": str(upload.file),
            "out": f"out/prepared.{suffix}",
            "report": f"out/{REPORT}",
            "related": list(map(str, related)) or None,
            **reading.options_in(upload.fields.values),
            "about": [_("with the recipe of “{run}”", run=recipe[1])],
        }
        start = watching.starter(root, upload.fields, parameters, choices)
    watching.run_button(_("Prepare"), "run-apply", start, upload.runs)
    sheets = preview.sheets if preview else []
    watching.watch(
        upload.runs,
        upload.fields,
        _result,
        mend=lambda failure: reading.controls_named_in([failure.message], upload, sheets, "failure"),
    )


def _chosen_recipe(visitor: Path) -> tuple[Path, str] | None:
    """Return the folder and the title of the chosen readiness run, after drawing the list and the field for one."""
    root, (left, right) = visitor / "recipes", st.columns(2)
    fields, archives = Fields(root / "tab.json"), uploads_in(root)
    with right:
        upload_field(_("Or a run that you downloaded: its zip file"), "recipes", partial(_add_archive, root, fields))
    titles = {str(run.out): watching.title_of(run) for run in runs_in(visitor / "readiness") if run.result}
    titles |= {
        str(folder): f"{archive.file.name} · {archive.time:%Y-%m-%d %H:%M:%S}"
        for archive in archives
        if (folder := archive.folder.with_suffix(".run")).is_dir()
    }
    with left:
        draw = partial(st.selectbox, _("An earlier run"), placeholder=_("None yet"))
        chosen = kept(fields, "recipe", draw, next(iter(titles), None), titles)
    return (Path(chosen), titles[chosen]) if chosen else None


def _add_archive(root: Path, fields: Fields, files: list[Any]) -> None:
    upload = save_upload(root, files)
    fields.set(recipe=str(_unpacked(upload.file, upload.folder.with_suffix(".run"))))


def _unpacked(archive: Path, folder: Path) -> Path:
    """Return `folder`, with the files of the archive that a later file needs. Raises `InputError` if it has none."""
    folder.mkdir()
    try:
        with zipfile.ZipFile(archive) as packed:
            for member in (entry for entry in packed.infolist() if Path(entry.filename).name in NEEDED):
                check_size(member.file_size, member.filename, "max_unpacked_mb", settings())
                with packed.open(member) as source, (folder / Path(member.filename).name).open("wb") as copy:
                    shutil.copyfileobj(source, copy)
        recipe_files(folder)
        drift.sample(folder / "clean.parquet")
    except Exception as error:  # Each way to compress has its own error type, and so has a damaged table.
        shutil.rmtree(folder)
        reason = error if isinstance(error, InputError) else _("It is damaged or locked, or no zip file at all.")
        raise InputError(
            _("{name} is not the zip file of a readiness run. {reason}", name=archive.name, reason=reason)
        ) from None
    return folder


def _result(run: PageRun, result: dict[str, Any]) -> None:
    report, history = Report.model_validate(result["report"]), History.model_validate(result["history"])
    raised = (alarm.column or _("whole rows") for alarm in report.alarms if alarm.level == report.status)
    facts = {"rows": counted(report.rows, "row"), "names": listed(dict.fromkeys(raised), 10)}
    if report.status == "broken":
        st.error(for_the_page(_("Prepared {rows}, but the file breaks the contract in {names}.", **facts)))
    elif report.status == "drifted":
        st.warning(for_the_page(_("Prepared {rows}, but the file has drifted in {names}.", **facts)))
    else:
        st.success(_("Prepared {rows}. Every check passes.", rows=facts["rows"]))
    if report.score:
        st.write(for_the_page(str(report.score)))
    for note in result["notes"]:
        st.caption(for_the_page(note))
    labels = {Path(result["out"]).name: _("Download the prepared table"), REPORT: _("Download the report")}
    watching.downloads(run, labels)
    if lines := history_lines(history):
        with st.expander(_("Over time"), expanded=report.status == "ok"):
            st.caption(history_sentence(history))
            st.image(lines_picture(paged(lines, f"{run.key}-history", CHARTS_ON_A_PAGE), across=3))
    checked = [*(column.column for column in report.columns), *(check["column"] for check in result["checks"])]
    drift.show(run, report, checked, Path(run.parameters["readiness_dir"]))
