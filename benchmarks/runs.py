"""Taking a file through readiness without a model, as the flow does but without Prefect."""

from collections.abc import Sequence
from pathlib import Path

import duckdb
import pandas as pd

from datavet.readiness.checks.baseline import score
from datavet.readiness.checks.check_output import verify
from datavet.readiness.choices.records import Choices
from datavet.readiness.planning.plan import plan_by_rules
from datavet.readiness.planning.preparation import prepare
from datavet.readiness.report.render import Results, write_report
from datavet.readiness.rules.engine import detect
from datavet.readiness.split import split_table
from datavet.readiness.target import Request, repair_target
from datavet.tables.options import ReadOptions
from datavet.tables.stored import read_text_table, source_file, type_table

OPTIONS = ReadOptions()


class Run:
    """`findings` is as in findings.json, and `files` holds the run folder's files by name."""

    def __init__(self, path: Path, target: str, task: str | None = None, accept: Sequence[str] = ()) -> None:
        choices = Choices(accept=tuple(accept))
        self.table = table = type_table(read_text_table(source_file(path), OPTIONS).naming([target]), OPTIONS)
        split = split_table(table, repair_target(table, Request(target=target, task=task), choices))
        evaluation = detect(table, split, choices)
        plan = plan_by_rules(evaluation)
        self.prepared = prepared = prepare(table, split, evaluation, plan)
        verified = verify(prepared, split.target)
        stages = {"table": table, "split": split, "evaluation": evaluation, "plan": plan, "prepared": prepared}
        scored = score(prepared, split, evaluation)
        reported = write_report(Results(file_name=path.name, goal=None, verified=verified, score=scored, **stages))
        self.files = prepared.files | verified.files | reported.files
        self.setbacks, self.status = reported.setbacks, reported.verdict.status
        self.findings = reported.verdict.content()["findings"]

    def output(self, name: str) -> pd.DataFrame:
        return duckdb.read_parquet(str(self.files[f"{name}.parquet"].path)).df()

    @property
    def used(self) -> set[str]:
        """The file's columns that feed features."""
        return {self.prepared.origins[name] for name in self.prepared.used}

    def states(self, kind: str, column: str | None = None) -> set[str]:
        return {each["state"] for each in self.findings if (each["kind"], each["column"]) == (kind, column)}
