"""Taking a file through readiness without a model, as the flow does but without Prefect."""

from collections.abc import Sequence
from pathlib import Path

import duckdb
import pandas as pd

from datavet.agents.llm.costs import Meter
from datavet.agents.runner import Supervision
from datavet.readiness.agents.team import Team
from datavet.readiness.choices.records import Choices
from datavet.readiness.choices.resolve import ResolvedChoices
from datavet.readiness.stages import Completion, Job
from datavet.readiness.target import TargetSpec
from datavet.tables.options import ReadOptions
from datavet.tables.stored import read_input

OPTIONS = ReadOptions()


class Run:
    """`findings` is as in findings.json, and `files` holds the run folder's files by name."""

    def __init__(self, path: Path, target: str, task: str | None = None, accept: Sequence[str] = ()) -> None:
        job = Job(read_input(path, OPTIONS), TargetSpec(target=target, task=task))
        given = ResolvedChoices(choices=Choices(accept=tuple(accept)))
        done = Completion(job, given, job.draft(given, Team(None, None), Supervision(Meter())))
        self.table, self.prepared, self.files, reported = done.draft.table, done.prepared, done.files, done.reported
        self.skipped_parts, self.status = reported.skipped_parts, reported.verdict.status
        self.findings = reported.verdict.content()["findings"]

    def output(self, name: str) -> pd.DataFrame:
        return duckdb.read_parquet(str(self.files[f"{name}.parquet"].path)).df()

    @property
    def used(self) -> set[str]:
        """The file's columns that feed features."""
        return {self.prepared.origins[name] for name in self.prepared.used}

    def states(self, kind: str, column: str | None = None) -> set[str]:
        return {finding["state"] for finding in self.findings if (finding["kind"], finding["column"]) == (kind, column)}
