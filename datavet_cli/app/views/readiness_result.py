"""A readiness run's result, or what the visitor's latest choices make of it."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import Any

import streamlit as st

from datavet.errors import DatavetError, InputError
from datavet.readiness.choices.file import choices_text
from datavet.readiness.choices.records import KEPT_OPTIONS, Choices
from datavet.readiness.findings import RULES
from datavet.readiness.planning.outcomes import Outcome
from datavet.readiness.report.columns import ColumnSummary
from datavet.readiness.report.verdict import JudgedFinding, Verdict
from datavet.tables.options import read_options
from datavet.text.formatting import score_text
from datavet.text.translation import _, language
from datavet_cli.app.live import Effect, live_run
from datavet_cli.app.parts import reading, watching
from datavet_cli.app.parts.controls import for_the_page
from datavet_cli.app.stored.runs import CHOICES, PageRun
from datavet_cli.app.stored.uploads import Upload
from datavet_cli.app.views import columns, findings, related

BOXES = {"ready": st.success, "ready_with_issues": st.warning, "not_ready": st.error}


def show(
    upload: Upload, start: Callable[[], None] | None, sheets: list[str], run: PageRun, result: dict[str, Any]
) -> None:
    recorded, used = Verdict.model_validate(result["verdict"]), run.choices
    is_split_anew = _split_of(upload, run) != findings.split_in(run.parameters)
    is_chosen_anew = is_split_anew or _in_any_order(upload.choices) != _in_any_order(used)
    shown, clean = recorded.findings, run.out / "clean.parquet"
    summaries = tuple(ColumnSummary(**summary) for summary in result.get("columns", ()))
    # One container, so that the tabs below keep their place whatever it holds.
    with st.container():
        if effect := _latest_effect(upload, run, recorded, is_chosen_anew):
            shown, clean, summaries = _show_effect(effect, run, recorded), effect.clean, effect.columns
            shown += _answered(recorded, shown, upload)
        else:
            _show_recorded(upload, run, recorded)
    labels = {
        "clean.csv": _("Clean table"),
        "train.parquet": _("Training features"),
        "test.parquet": _("Test features"),
        "report.html": _("Report"),
        CHOICES: CHOICES,
    }
    outdated = _("Downloads of run {number}, without your latest choices", number=run.number)
    st.caption(outdated if is_chosen_anew else _("Downloads"))
    watching.downloads(run, labels, archive=_("The whole run, for later files"))
    if is_chosen_anew or reading.options_in(upload.fields.values) != reading.options_in(run.parameters):
        with st.container(horizontal=True, vertical_alignment="center"):
            watching.run_button(_("Run again with these choices"), f"{run.key}-again", start, upload.runs)
            text, name = choices_text(_with_reading(upload), (), (), ()), f"{upload.file.stem}-{CHOICES}"
            st.download_button(_("Download these choices"), text, name, key=f"{run.key}-pending", on_click="ignore")
    related.show_schema(run)
    names = [_("Findings"), _("Columns"), _("Before and after"), _("Report")]
    listed_tab, columns_tab, comparison, report = st.tabs(names, key=f"{run.key}-{language()}", on_change="rerun")
    with listed_tab:
        findings.show(
            upload,
            run,
            _in_the_order_of(recorded, shown),
            findings.Recorded(used, recorded.findings, findings.split_in(run.parameters)),
            sheets,
        )
    if columns_tab.open:
        with columns_tab:
            columns.show(upload, run, summaries, bool(recorded.score))
    if comparison.open:
        with comparison:
            _before_and_after(run, shown, clean)
    if report.open:
        with report:
            if is_chosen_anew:
                st.caption(_("This is the report of run {number}, without your latest choices.", number=run.number))
            watching.report(run)


def _split_of(upload: Upload, run: PageRun) -> dict[str, str | None]:
    """The subject and the time as the form has them, unless the form is now about another target."""
    target = run.parameters.get("target")
    return findings.split_in(upload.fields.values if upload.fields.get("target", target) == target else run.parameters)


def _latest_effect(upload: Upload, run: PageRun, recorded: Verdict, is_chosen_anew: bool) -> Effect | None:
    """What the visitor's latest choices make of the file's latest result, if they differ from that run's."""
    is_latest = not any(other.number > run.number and other.result for other in upload.runs)
    if not is_latest or (set(recorded.decided_by.values()) != {RULES} and not run.draft):
        return None
    live = live_run(run.folder, language())
    if not is_chosen_anew:
        return None
    try:
        effect = live.effect_of(upload.choices, _split_of(upload, run))
        if effect.verdict.done() and not effect.verdict.cancelled():
            effect.verdict.result()
    except DatavetError as error:
        st.error(f"{_('Your latest choices cannot be carried out.')} {for_the_page(str(error))}")
        return None
    return effect


def _show_effect(effect: Effect, run: PageRun, recorded: Verdict) -> tuple[JudgedFinding, ...]:
    """Draw the verdict on the latest choices, or say that it is coming. Return the findings known so far."""
    verdict = effect.finished_verdict
    if verdict:
        _show_verdict(verdict)
        changes = _changes(recorded, verdict)
    else:
        st.info(_("The findings below follow your latest choices. The score is being worked out…"))
        changes = _changed_states(recorded.findings, effect.early_findings)
    _show_changes(_("What your latest choices change"), list(changes))
    if run.draft:
        st.caption(_("The next run asks the model again, and it may choose other steps."))
    if not verdict:
        _redraw_when_done(effect.verdict)
    return verdict.findings if verdict else effect.early_findings


@st.fragment(run_every=0.5)
def _redraw_when_done(verdict: "Future[Verdict]") -> None:
    if verdict.done():
        st.rerun()


def _show_recorded(upload: Upload, run: PageRun, verdict: Verdict) -> None:
    _show_verdict(verdict)
    earlier = next((other for other in upload.runs if other.number < run.number and other.result), None)
    if earlier and earlier.result:
        changes = _changes(Verdict.model_validate(earlier.result["verdict"]), verdict)
        _show_changes(_("What changed since run {number}", number=earlier.number), list(changes))


def _show_verdict(verdict: Verdict) -> None:
    BOXES[verdict.status](f"**{verdict.headline}.** {for_the_page(verdict.summary)}")


def _show_changes(title: str, changes: list[str]) -> None:
    lines = (f"- {for_the_page(change)}" for change in changes or [_("No finding changed.")])
    st.info("\n".join([f"**{title}**\n", *lines]))


def _answered(recorded: Verdict, shown: Sequence[JudgedFinding], upload: Upload) -> tuple[JudgedFinding, ...]:
    """Leaving a column out, or splitting by it, does away with its question. The card stays, to take that back."""
    keys = {judged.finding.suffixed_key for judged in shown}
    unused = {name for name, correction in upload.choices.columns.items() if correction.use is False}
    answered = []
    for judged in recorded.findings:
        finding = judged.finding
        if finding.is_about_use and finding.column in unused:
            explanation = _("The column is left out of the features.")
        elif any(upload.fields.get(setting) == finding.column for setting in findings.advised_splits(finding)):
            explanation = _("The next run splits by this column") + "."
        else:
            continue
        if judged.is_open and finding.suffixed_key not in keys:
            answered.append(judged.model_copy(update={"outcome": Outcome(state="noted", explanation=explanation)}))
    return tuple(answered)


def _in_the_order_of(recorded: Verdict, shown: Sequence[JudgedFinding]) -> list[JudgedFinding]:
    """A finding keeps its place while the visitor decides it. New ones come last."""
    places = {judged.finding.suffixed_key: at for at, judged in enumerate(recorded.findings)}
    return sorted(shown, key=lambda judged: places.get(judged.finding.suffixed_key, len(places)))


def _in_any_order(chosen: Choices) -> object:
    accepted = {offer.model_dump_json() for offer in chosen.accepted}
    corrected = {name: chosen.columns[name] for name in chosen.corrected}
    return set(chosen.accept), accepted, set(chosen.refuse), corrected, set(chosen.links), chosen.tables


def _states(found: Sequence[JudgedFinding], key: str) -> str:
    states = {findings.state_of(judged) for judged in found if judged.finding.suffixed_key == key}
    return ", ".join(sorted(states)) or _("not found")


def _changed_states(before: Sequence[JudgedFinding], after: Sequence[JudgedFinding]) -> Iterator[str]:
    titles = {judged.finding.suffixed_key: judged.title_in(judged.finding.column) for judged in (*before, *after)}
    for key, title in titles.items():
        if (old := _states(before, key)) != (new := _states(after, key)):
            yield f"{title}: {old} → {new}"


def _changes(before: Verdict, after: Verdict) -> Iterator[str]:
    if before.status != after.status:
        yield f"{before.headline} → {after.headline}"
    yield from _changed_states(before.findings, after.findings)
    scores = [
        f"{score.metric} {score_text(score.baseline.mean)}"
        for score in (before.score, after.score)
        if score and score.baseline
    ]
    if len(set(scores)) == 2:
        yield _("Baseline: {old} → {new}", old=scores[0], new=scores[1])


def _before_and_after(run: PageRun, shown: Sequence[JudgedFinding], clean: Path) -> None:
    before = reading.preview_of(Path(run.parameters["file"]), run.parameters).rows
    after = reading.first_rows(clean)
    changed = [judged.finding.column for judged in shown if judged.cells_changed and judged.finding.column]
    st.caption(_("The first rows. Columns that were changed come first."))
    for place, title, rows in zip(st.columns(2), (_("In the file"), _("Clean")), (before, after), strict=True):
        place.markdown(f"**{title}**")
        names = [name for name in dict.fromkeys([*changed, *rows]) if name in rows]
        place.dataframe(rows[names], hide_index=True, placeholder="")


def _with_reading(upload: Upload) -> Choices:
    """Return the file's choices with its reading options, or without them if one is wrong."""
    given = reading.options_in({name: upload.fields.get(name) for name in KEPT_OPTIONS})
    try:
        return upload.choices.model_copy(update={"reading": read_options(**given)})
    except InputError:
        return upload.choices
