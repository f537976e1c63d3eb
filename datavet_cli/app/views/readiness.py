"""The page's readiness tab."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st

from datavet.errors import InputError
from datavet.readiness.choices.file import choices_text, read_choices
from datavet.readiness.choices.records import KEPT_OPTIONS, Choices
from datavet.readiness.findings import OFFERS_ONLY
from datavet.readiness.report.columns import ColumnSummary
from datavet.readiness.report.verdict import Verdict
from datavet.storage.scratch import scratch_folder
from datavet.tables.options import read_options
from datavet.text.formatting import counted, listed, score_text
from datavet.text.translation import _, language
from datavet_cli.app.parts import reading, watching
from datavet_cli.app.parts.controls import column_choice, for_the_page, kept, split_choices
from datavet_cli.app.preferences import Preferences
from datavet_cli.app.stored.runs import Failure, PageRun
from datavet_cli.app.stored.uploads import Upload
from datavet_cli.app.views import columns, findings
from datavet_cli.app.wording import TASKS, label_of

BOXES = {"ready": st.success, "ready_with_issues": st.warning, "not_ready": st.error}
CHOICES = "choices.yaml"
SPELLED = {"\t": "tab", " ": "space"}
"""Separators, as their control shows them."""


def show(visitor: Path, choices: Preferences) -> None:
    st.write(_("Find what is wrong with a table, decide what to fix, and get a recipe for later files."))
    if not (upload := reading.chosen_upload(visitor / "readiness", _("A table: CSV, Excel, Parquet or JSON"))):
        return
    start, preview = None, reading.shown_table(upload)
    if preview:
        parameters = {
            "file": str(upload.file),
            **_request(upload, preview.columns),
            **reading.options_in(upload.fields.values),
            "language": language(),
        }
        start = _starter(upload, parameters, choices)
        watching.run_button(_("Check and fix"), "run-readiness", start, upload.runs)
    else:
        # The file's reading options may be just what the table needs.
        _choices_upload(upload, [])
    sheets = preview.sheets if preview else []
    watching.watch(
        upload.runs, upload.fields, partial(_result, upload, start, sheets), mend=partial(_mend, upload, sheets)
    )


def _mend(upload: Upload, sheets: list[str], failure: Failure) -> None:
    """Draw the controls that a failed run's error names. It has no findings, so an offer gets its button here."""
    reading.controls_named_in([failure.message], upload, sheets, "failure")
    if key := failure.offer:
        if key in upload.choices.accept:
            st.markdown(f":blue-badge[{_('Accepted for the next run')}]")
        else:
            accepted = upload.choices.overridden_by([key], [])
            st.button(_("Accept"), f"{upload.key}-mend", on_click=upload.choose, args=[accepted])


def _starter(upload: Upload, parameters: dict[str, Any], choices: Preferences) -> Callable[[], None]:
    """Return a function that starts a run with the file's choices."""
    chosen = upload.choices
    count = len(chosen.accepted_keys) + len(chosen.refuse) + len(chosen.corrected)
    given = {
        "out": "out",
        "max_cost": choices.max_cost,
        "choices": CHOICES,
        "about": [counted(count, "choice")] if count else [],
    }
    files = {CHOICES: choices_text(chosen, (), (), ())}
    return watching.starter(upload.folder.parent, upload.fields, parameters | given, choices, files)


def _request(upload: Upload, names: list[str]) -> dict[str, Any]:
    fields, (left, right) = upload.fields, st.columns([1, 2])
    with left:
        target = column_choice(fields, "target", names, placeholder=_("None: only clean the table"))
    with right:
        goal = kept(fields, "goal", partial(st.text_input, label_of("goal"), help=_("Only a model reads this.")), "")
    with st.expander(_("More options")):
        tasks = {task: _(label) for task, label in TASKS.items()}
        draw = partial(
            st.selectbox,
            label_of("task"),
            list(tasks),
            None,
            format_func=tasks.__getitem__,
            placeholder=_("As the column shows"),
        )
        more = {"task": kept(fields, "task", draw), **split_choices(fields, names)}
        _choices_upload(upload, names)
    return {"target": target, "goal": goal or None, **more}


def _choices_upload(upload: Upload, names: list[str]) -> None:
    """Draw the field for a choices file, whose word goes before the file's choices."""
    key = f"{upload.key}-choices-{upload.fields.get('choice_files', 0)}"
    if given := st.file_uploader(_("Choices from another run: a choices.yaml"), key=key):
        with scratch_folder() as scratch:
            (path := scratch / CHOICES).write_bytes(given.getvalue())
            try:
                _adopt(upload, read_choices(path), names)
            except InputError as error:
                st.error(for_the_page(str(error).replace(str(path), given.name)))
            else:
                upload.fields.set(choice_files=upload.fields.get("choice_files", 0) + 1)
                st.rerun()
    if (chosen := upload.choices) != Choices():
        said = [*chosen.accepted_keys, *chosen.refuse, *chosen.corrected]
        st.caption(for_the_page(_("This file's runs follow your choices about {keys}.", keys=listed(said, 12))))
        with st.popover(_("Forget these choices")):
            st.button(_("Yes, forget them"), f"{upload.key}-forget", on_click=upload.choose, args=[Choices()])


def _adopt(upload: Upload, new: Choices, names: list[str]) -> None:
    """Add these to the file's choices. Their reading options fill the controls that the visitor has left empty."""
    both = upload.choices.overridden_by(new.accepted_keys, new.refuse, names)
    with_terms = {offer.key for offer in new.accepted} - set(new.accept)
    merged = {
        "accept": tuple(key for key in both.accept if with_terms.isdisjoint([key, key.removesuffix(OFFERS_ONLY)])),
        "accepted": (*both.accepted, *(offer for offer in new.accepted if offer not in both.accepted)),
        "columns": both.columns | {name: new.columns[name] for name in new.corrected},
    }
    upload.choose(both.model_copy(update=merged))
    given = reading.options_in(upload.fields.values)
    kept = new.reading.model_dump(exclude_none=True)
    upload.fields.set(**{name: SPELLED.get(value, value) for name, value in kept.items() if given[name] is None})


def _with_reading(upload: Upload) -> Choices:
    """Return the file's choices with its reading options, or without them if one is wrong."""
    given = reading.options_in({name: upload.fields.get(name) for name in KEPT_OPTIONS})
    try:
        return upload.choices.model_copy(update={"reading": read_options(**given)})
    except InputError:
        return upload.choices


def _result(
    upload: Upload, start: Callable[[], None] | None, sheets: list[str], run: PageRun, result: dict[str, Any]
) -> None:
    verdict = Verdict.model_validate(result["verdict"])
    BOXES[verdict.status](f"**{verdict.headline}.** {for_the_page(verdict.summary)}")
    earlier = next((other for other in upload.runs if other.number < run.number and other.result), None)
    if earlier and earlier.result:
        changes = list(_changes(Verdict.model_validate(earlier.result["verdict"]), verdict)) or [
            _("No finding changed.")
        ]
        title = _("What changed since run {number}", number=earlier.number)
        st.info("\n".join([f"**{title}**\n", *(f"- {for_the_page(change)}" for change in changes)]))
    labels = {
        "clean.csv": _("Clean table"),
        "train.parquet": _("Training features"),
        "test.parquet": _("Test features"),
        "report.html": _("Report"),
        CHOICES: CHOICES,
    }
    st.caption(_("Downloads"))
    watching.downloads(run, labels, archive=_("The whole run, for later files"))
    used = read_choices(run.folder / CHOICES) if (run.folder / CHOICES).exists() else Choices()
    is_read_anew = reading.options_in(upload.fields.values) != reading.options_in(run.parameters)
    if is_read_anew or _in_any_order(upload.choices) != _in_any_order(used):
        with st.container(horizontal=True, vertical_alignment="center"):
            watching.run_button(_("Run again with these choices"), f"{run.key}-again", start, upload.runs)
            text, name = choices_text(_with_reading(upload), (), (), ()), f"{upload.file.stem}-{CHOICES}"
            st.download_button(_("Download these choices"), text, name, key=f"{run.key}-pending", on_click="ignore")
    names = [_("Findings"), _("Columns"), _("Before and after"), _("Report")]
    listed_tab, columns_tab, comparison, report = st.tabs(names, key=f"{run.key}-{language()}", on_change="rerun")
    with listed_tab:
        findings.show(upload, run, verdict, used, sheets)
    if columns_tab.open:
        with columns_tab:
            columns.show(
                upload, run, [ColumnSummary(**summary) for summary in result.get("columns", ())], bool(verdict.score)
            )
    if comparison.open:
        with comparison:
            _before_and_after(run, verdict)
    if report.open:
        with report:
            watching.report(run)


def _in_any_order(chosen: Choices) -> object:
    accepted = {offer.model_dump_json() for offer in chosen.accepted}
    return set(chosen.accept), accepted, set(chosen.refuse), {name: chosen.columns[name] for name in chosen.corrected}


def _states(verdict: Verdict, key: str) -> str:
    found = {findings.state_of(judged) for judged in verdict.findings if judged.finding.suffixed_key == key}
    return ", ".join(sorted(found)) or _("not found")


def _changes(before: Verdict, after: Verdict) -> Iterator[str]:
    if before.status != after.status:
        yield f"{before.headline} → {after.headline}"
    both = (*before.findings, *after.findings)
    for key, title in {judged.finding.suffixed_key: judged.title_in(judged.finding.column) for judged in both}.items():
        if (old := _states(before, key)) != (new := _states(after, key)):
            yield f"{title}: {old} → {new}"
    scores = [
        f"{score.metric} {score_text(score.baseline.mean)}"
        for score in (before.score, after.score)
        if score and score.baseline
    ]
    if len(set(scores)) == 2:
        yield _("Baseline: {old} → {new}", old=scores[0], new=scores[1])


def _before_and_after(run: PageRun, verdict: Verdict) -> None:
    before = reading.preview_of(Path(run.parameters["file"]), run.parameters).rows
    after = reading.first_rows(run.out / "clean.parquet")
    changed = [judged.finding.column for judged in verdict.findings if judged.cells_changed and judged.finding.column]
    st.caption(_("The first rows. Columns that were changed come first."))
    for place, title, rows in zip(st.columns(2), (_("In the file"), _("Clean")), (before, after), strict=True):
        place.markdown(f"**{title}**")
        names = [name for name in dict.fromkeys([*changed, *rows]) if name in rows]
        place.dataframe(rows[names], hide_index=True, placeholder="")
