"""What a visitor's latest choices make of a readiness run, worked out in the page's own process.

Nothing here is recorded or can be downloaded, and no model is called. A flow run does those.
"""

import threading
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import streamlit as st

from datavet.options import Options
from datavet.python.inputs import Workspace
from datavet.readiness.choices.file import choices_text
from datavet.readiness.choices.records import Choices
from datavet.readiness.findings import Finding
from datavet.readiness.inputs import Inputs, typed_reading
from datavet.readiness.opinion import Opinion
from datavet.readiness.policy import settled
from datavet.readiness.related.inputs import Base, related_inputs
from datavet.readiness.report.columns import ColumnSummary, column_summaries
from datavet.readiness.report.verdict import JudgedFinding, Verdict, judged_findings
from datavet.readiness.vetting import Vetting
from datavet.storage.blobs import store_text
from datavet.tables.stored import read_input
from datavet.text.translation import Language
from datavet_cli.app.stored.runs import PageRun
from datavet_cli.app.wording import worded_for_the_page


@dataclass(frozen=True)
class Effect:
    """What a set of choices does."""

    early_findings: tuple[JudgedFinding, ...]
    columns: tuple[ColumnSummary, ...]
    clean: Path
    verdict: "Future[Verdict]"
    """It comes later, since it needs the score."""

    @property
    def finished_verdict(self) -> Verdict | None:
        is_done = self.verdict.done() and not self.verdict.cancelled() and not self.verdict.exception()
        return self.verdict.result() if is_done else None


class LiveRun:
    """A recorded run's table, held in a database of its own."""

    def __init__(self, run: PageRun, language: Language) -> None:
        self._run, self._language = run, language
        self._workspace, self._worker = Workspace(language), ThreadPoolExecutor(1)
        self._options = Options.among(run.parameters | {"language": language})
        self._latest: tuple[object, Effect] | None = None
        self._lock = threading.Lock()
        # While the visitor reads the findings, the table is examined, so that the first decision is quick too.
        self._warming = self._worker.submit(self._warm_up, run.choices)

    def effect_of(self, choices: Choices, split: Mapping[str, str | None]) -> Effect:
        """`split` has the options `group` and `time`. Raises `InputError` for choices that cannot be carried out."""
        with self._lock:
            if self._latest and self._latest[0] == (choices, split):
                return self._latest[1]
            effect = self._effect_of(choices, split)
            if self._latest:
                self._latest[1].verdict.cancel()
            self._latest = (choices, split), effect
            return effect

    def _effect_of(self, choices: Choices, split: Mapping[str, str | None]) -> Effect:
        # Whatever stopped that is met again below, unless the new choices mend it.
        self._warming.exception()
        with self._entered():
            vetting = self._vetting(choices, **split)
            vetting.check_feasible()
            return Effect(
                judged_findings(vetting.evaluation, vetting.plan, vetting.prepared, others=self._late(vetting)),
                column_summaries(vetting.evaluation, vetting.prepared),
                vetting.clean.file.path,
                self._worker.submit(self._verdict, vetting),
            )

    @contextmanager
    def _entered(self) -> Iterator[None]:
        with self._workspace.entered(), worded_for_the_page(self._language):
            yield

    @cached_property
    def _inputs(self) -> Inputs:
        assert self._run.file
        reading = typed_reading(self._options)
        source, related = read_input(self._run.file, reading), None
        if given := self._options.related:
            base = Base(self._run.file, reading, source.text.cells.dialect)
            related = related_inputs(given, base, self._run.choices.unused_tables)
        return Inputs(source, reading, related=related)

    def _vetting(self, choices: Choices, **split: str | None) -> Vetting:
        """The choices go through a file, as those of the next flow run will."""
        file = store_text(".yaml", choices_text(choices, (), (), ())).path
        options = Options.among(vars(self._options) | split | {"choices": file})
        return Vetting(self._inputs, options, self._workspace.run_stage, earlier=self._run.draft)

    def _warm_up(self, choices: Choices) -> None:
        with self._entered():
            self._vetting(choices).prepared  # noqa: B018

    def _verdict(self, vetting: Vetting) -> Verdict:
        with self._entered():
            return vetting.verdict

    def _late(self, vetting: Vetting) -> list[Finding]:
        """The findings of the recorded run's baseline, under the new choices. They stand until the new score does."""
        if (vetting.options.group, vetting.options.time) != (self._options.group, self._options.time):
            return []
        score = Verdict.model_validate((self._run.result or {})["verdict"]).score
        found = (
            [finding.model_copy(update={"refused": False, "settled_by": ""}) for finding in score.findings]
            if score
            else []
        )
        return settled(found, vetting.choices.choices, Opinion())


@st.cache_resource(max_entries=3, ttl=3_600, show_spinner=False)
def live_run(folder: Path, language: Language) -> LiveRun:
    """The temporary copy of the table is deleted once this cache and any unfinished score have let go of it."""
    return LiveRun(PageRun(folder), language)
