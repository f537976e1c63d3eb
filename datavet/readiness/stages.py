"""The order of a readiness run's stages. The flow runs each as a Prefect task, and `vet` calls it directly."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any, cast

from datavet.agents.agent import Agent
from datavet.agents.runner import Supervision
from datavet.db.frame import IN_MEMORY_CELLS
from datavet.readiness.agents import evaluator, transformer
from datavet.readiness.agents.team import Team
from datavet.readiness.checks.validation import ValidationResult, validate
from datavet.readiness.choices.merged_cells import with_merged_cells_as_chosen
from datavet.readiness.choices.reading import reading_policy
from datavet.readiness.choices.records import Choices
from datavet.readiness.choices.resolve import ResolvedChoices, check_keys, resolve_choices, unmatched_keys
from datavet.readiness.evaluation import Evaluation
from datavet.readiness.planning.plan import Plan, plan_by_rules
from datavet.readiness.planning.preparation import PreparedTables, clean_csv, prepare
from datavet.readiness.planning.review import Draft
from datavet.readiness.report.render import ReadinessReport, ReportContent, write_report
from datavet.readiness.rules.engine import detect
from datavet.readiness.rules.given_test import check_shares_columns
from datavet.readiness.rules.summary_rows import rows_as_chosen
from datavet.readiness.rules.target_repair import repair_target
from datavet.readiness.scoring.baseline import Score, score
from datavet.readiness.split import Split, split_table
from datavet.readiness.target import Target, TargetSpec
from datavet.recipes.apply import check_every_row_was_read
from datavet.recipes.later_rows import later_rows
from datavet.storage.blobs import Blob
from datavet.system.threads import in_threads
from datavet.tables.cells import Cells
from datavet.tables.options import ReadOptions
from datavet.tables.policy import Policy
from datavet.tables.profile import Profile
from datavet.tables.stored import Input, Table, TextTable, Written, type_table


def evaluate(
    table: Table, split: Split, detected: Evaluation, goal: str | None, agent: Agent | None, supervision: Supervision
) -> Evaluation:
    return evaluator.evaluate(table, split, detected, goal, agent, supervision) if agent else detected


def choose_steps(
    split: Split, evaluation: Evaluation, goal: str | None, agent: Agent | None, supervision: Supervision
) -> Plan:
    return transformer.transform(split, evaluation, goal, agent, supervision) if agent else plan_by_rules(evaluation)


@dataclass(frozen=True)
class Stages:
    """The function that does each stage."""

    profile: Callable[[TextTable, ReadOptions, Policy, Profile | None], Table] = type_table
    repair_target: Callable[[Table, TargetSpec, Choices], Target] = repair_target
    split: Callable[[Table, Target, Input | None], Split] = split_table
    detect: Callable[[Table, Split, Choices, Evaluation | None], Evaluation] = detect
    evaluate: Callable[[Table, Split, Evaluation, str | None, Agent | None, Supervision], Evaluation] = evaluate
    choose_steps: Callable[[Split, Evaluation, str | None, Agent | None, Supervision], Plan] = choose_steps
    prepare: Callable[[Table, Split, Evaluation, Plan], PreparedTables] = prepare
    verify: Callable[[PreparedTables, Split, Evaluation, ReadOptions], ValidationResult] = validate
    write_csv: Callable[[Blob], Written] = clean_csv
    score: Callable[[PreparedTables, Split, Evaluation], Score] = score
    report: Callable[[ReportContent], ReadinessReport] = write_report
    side_by_side: Callable[..., list[Any]] = in_threads


@dataclass(frozen=True)
class Job:
    """A table and what is asked of it. It takes the table up to the plan, which a review may have it do again."""

    source: Input
    request: TargetSpec
    options: ReadOptions = field(default_factory=ReadOptions)
    test: Input | None = None
    goal: str | None = None
    stages: Stages = field(default_factory=Stages)

    @property
    def cells(self) -> Cells:
        return self.source.text.cells.naming(self.request.columns)

    @property
    def hashes(self) -> dict[str, str]:
        """Of the inputs, by name."""
        test = (
            {self.test.name + " (test)" * (self.test.name == self.source.name): self.test.sha256} if self.test else {}
        )
        return {self.source.name: self.source.sha256, **test}

    def settings(self, accept: Sequence[str], refuse: Sequence[str], choices: str | Path | None) -> dict[str, Any]:
        """What `run.json` says was asked."""
        asked = self.request.model_dump(exclude={"has_test_table"}) | self.options.as_typed()
        asked |= {"test": self.test and self.test.name, "goal": self.goal, "accept": accept, "refuse": refuse}
        return asked | {"choices": Path(choices).name if choices else None}

    def given(self, accept: Sequence[str], refuse: Sequence[str], choices: Path | None) -> ResolvedChoices:
        """The user's choices. Raises `InputError` for anything asked that does not fit the table's header."""
        given = resolve_choices(self.cells, self.request, accept, refuse, choices, self.options)
        if self.test:
            check_every_row_was_read(self.test.text.cells, self.test.name)
            target = self.request.resolved(self.cells).target
            check_shares_columns(self.cells, self.test.text.cells, target, self.test.name)
        return given

    def split(self, choices: Choices) -> tuple[Table, Split]:
        """The table as the choices have it read, and its split."""
        stages = self.stages
        text = with_merged_cells_as_chosen(self.source.text.naming(self.request.columns), choices)
        text = rows_as_chosen(text, choices)
        test, policy = self.test and later_rows(text.cells.layout, self.test), reading_policy(choices, self.cells.names)
        # The table without the user's word is in the cache, and most choices leave all its columns alone.
        table = inferred = stages.profile(text, self.options, Policy(offers=True), None)
        if any(map(policy.may_change, inferred.profile.columns)):
            table = stages.profile(text, self.options, policy, inferred.profile)
        target = stages.repair_target(table, self.request, choices)
        # A choice that changes no value finds the earlier split in the cache.
        return table, stages.split(inferred if inferred.file == table.file else table, target, test)

    def examined(self, choices: Choices, earlier: Evaluation | None = None) -> tuple[Table, Split, Evaluation]:
        table, split = self.split(choices)
        return table, split, self.stages.detect(table, split, choices, earlier)

    def draft(self, given: ResolvedChoices, team: Team, supervision: Supervision) -> Draft:
        table, split, detected = self.examined(given.choices)
        if not team.evaluator:
            check_keys(given, detected.findings)
        evaluation = self.stages.evaluate(table, split, detected, self.goal, team.evaluator, supervision)
        plan = self.stages.choose_steps(split, evaluation, self.goal, team.transformer, supervision)
        return Draft(table=table, split=split, evaluation=evaluation, plan=plan)


@dataclass
class Completion:
    """The stages after the plan. Each runs when its result is first asked for."""

    job: Job
    given: ResolvedChoices
    draft: Draft
    will_be_saved: bool = True

    @cached_property
    def prepared(self) -> PreparedTables:
        draft = self.draft
        return self.job.stages.prepare(draft.table, draft.split, draft.evaluation, draft.plan)

    @cached_property
    def _checked(self) -> list[Any]:
        """The validation, the score, and if the files are wanted, the clean table as CSV."""
        stages, given = self.job.stages, (self.prepared, self.draft.split, self.draft.evaluation)
        calls: list[partial[Any]] = [partial(stages.verify, *given, self.job.options), partial(stages.score, *given)]
        calls += [partial(stages.write_csv, self.prepared.files["clean.parquet"])] * self.will_be_saved
        # Each has a database of its own, and a huge table fills each one's memory.
        is_huge = self.prepared.rows["clean"] * len(self.prepared.origins) > IN_MEMORY_CELLS
        return [call() for call in calls] if is_huge else stages.side_by_side(*calls)

    @property
    def verified(self) -> ValidationResult:
        return cast(ValidationResult, self._checked[0])

    @property
    def score(self) -> Score:
        return cast(Score, self._checked[1])

    @cached_property
    def unmatched(self) -> list[str]:
        """A warning for each key that names no finding."""
        evaluation = self.draft.evaluation
        found = [
            *evaluation.findings,
            *evaluation.dismissed,
            *self.draft.plan.findings,
            *self.verified.findings,
            *self.score.findings,
        ]
        return list(unmatched_keys(self.given, found, self.draft.table.cells))

    @cached_property
    def reported(self) -> ReadinessReport:
        results = ReportContent(
            **dict(self.draft),
            file_name=self.job.source.name,
            goal=self.job.goal,
            prepared=self.prepared,
            verified=self.verified,
            score=self.score,
            warnings=(*self.given.warnings, *self.unmatched, *self.draft.evaluation.unused_choices),
        )
        return self.job.stages.report(results)

    @cached_property
    def _csv(self) -> Written:
        if self.will_be_saved:
            return cast(Written, self._checked[2])
        return self.job.stages.write_csv(self.prepared.files["clean.parquet"])

    @property
    def notes(self) -> tuple[str, ...]:
        """Those on reading the table, and on writing its files."""
        return *self.draft.table.profile.notes, *self._csv.notes

    @property
    def files(self) -> dict[str, Blob]:
        """Those of the run's folder, by name."""
        return (
            self.reported.files
            | self.prepared.files
            | {"clean.csv": self._csv.file}
            | self.verified.files
            | transcripts_of(self.draft)
        )

    @property
    def record(self) -> dict[str, Any]:
        """What `run.json` says of the result."""
        verdict, table, split = self.reported.verdict, self.draft.table, self.draft.split
        return {
            "readiness": verdict.status,
            "decided_by": verdict.decided_by,
            "forced": verdict.forced,
            "rows": {
                "read": table.profile.rows,
                **self.prepared.rows,
                **({"test": split.test_rows} if split.test else {}),
            },
            "notes": self.notes,
        }


def transcripts_of(draft: Draft) -> dict[str, Blob]:
    agents = {evaluator.NAME: draft.evaluation, transformer.NAME: draft.plan}
    return {f"{name}.json": result.transcript for name, result in agents.items() if result.transcript}
