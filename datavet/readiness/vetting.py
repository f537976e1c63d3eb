"""The one object that runs readiness: for the flow, `vet`, `Preparer`, the page and the tests."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from datavet.agents.llm.costs import Meter
from datavet.agents.runner import Supervision
from datavet.db.frame import IN_MEMORY_CELLS
from datavet.db.names import match_name
from datavet.errors import InputError
from datavet.options import Options
from datavet.readiness import stages
from datavet.readiness.agents import evaluator, transformer
from datavet.readiness.agents.team import Team
from datavet.readiness.checks.contract import Contracted, Kept, Learned, with_contract
from datavet.readiness.checks.validation import ValidationResult
from datavet.readiness.choices.file import read_choices
from datavet.readiness.choices.merged_cells import with_merged_cells_as_chosen
from datavet.readiness.choices.merging import merged
from datavet.readiness.choices.reading import reading_policy
from datavet.readiness.choices.records import Choices
from datavet.readiness.choices.related import choices_for, with_related_names
from datavet.readiness.choices.resolve import ResolvedChoices, check_feasible, check_keys, unmatched_keys
from datavet.readiness.context.stage import has_the_same_setting, needs_context
from datavet.readiness.evaluation import Evaluation
from datavet.readiness.inputs import Inputs, choices_of, target_spec, with_chosen_names
from datavet.readiness.opinion import OnRelated, Opinion
from datavet.readiness.planning.carrying_over import carried_over
from datavet.readiness.planning.plan import Plan
from datavet.readiness.planning.preparation import CleanTable, FittedSteps, PreparedTables
from datavet.readiness.planning.review import Draft
from datavet.readiness.policy import twins_of
from datavet.readiness.related.linking import time_spec
from datavet.readiness.related.merging import with_related, without_findings
from datavet.readiness.related.records import OtherRows, Related
from datavet.readiness.related.repairing import TimeSpec
from datavet.readiness.report.render import ReadinessReport, compile_report
from datavet.readiness.report.verdict import JudgedFinding, Verdict, judged_findings, reach_verdict
from datavet.readiness.rules.added import accepted_repairs
from datavet.readiness.rules.given_test import check_shares_columns
from datavet.readiness.rules.summary_rows import rows_as_chosen
from datavet.readiness.scoring.baseline import Score
from datavet.readiness.split import Split
from datavet.readiness.stages import StageRunner
from datavet.readiness.target import Target
from datavet.recipes.later_rows import later_rows
from datavet.recipes.later_table import check_every_row_was_read
from datavet.storage.blobs import Blob
from datavet.system.threads import in_threads
from datavet.tables.cells import Cells
from datavet.tables.options import ReadOptions
from datavet.tables.policy import Policy
from datavet.tables.related import for_values
from datavet.tables.stored import Table, TextTable, Written
from datavet.text.translation import _


@dataclass
class Vetting:
    """A table and what is asked of it. Each attribute runs the stages that it needs when it is first read.

    `evaluation` and `clean` come first. The features, the score, the validation and the files come later, and only if
    they are asked for. `choose` gives another `Vetting`, which repeats only the work that the choice touches.
    """

    inputs: Inputs
    options: Options = field(default_factory=Options)
    run_stage: StageRunner = field(default_factory=StageRunner)
    team: Team = field(default_factory=lambda: Team(None, None))
    supervision: Supervision = field(default_factory=lambda: Supervision(Meter()))
    earlier: Draft | None = None
    """What was settled before the latest choice. What a model said there still holds, and it is not asked again."""

    def __post_init__(self) -> None:
        self.inputs = with_chosen_names(self.inputs, self.options)

    # The choices

    @property
    def cells(self) -> Cells:
        return self.inputs.source.text.cells.naming(target_spec(self.options).columns)

    @property
    def _all_cells(self) -> Cells:
        """With the names of the related tables' columns too."""
        return with_related_names(self.cells, self.inputs.related_cells)

    @cached_property
    def choices(self) -> ResolvedChoices:
        """Raises `InputError` for anything asked that does not fit the tables' headers."""
        choices = choices_of(self.options, self.cells, self.inputs.reading, self.inputs.related_cells)
        if test := self.inputs.test:
            check_every_row_was_read(test.text.cells, test.name)
            target = target_spec(self.options).resolved(self.cells).target
            check_shares_columns(self.cells, test.text.cells, target, test.name)
        return choices

    def choose(self, accept: Sequence[str] = (), refuse: Sequence[str] = (), choices: Path | None = None) -> Self:
        """A vetting with these choices on top of this one's."""
        reading = self.inputs.reading
        said = choices_of(
            replace(self.options, accept=accept, refuse=refuse, choices=choices),
            self.cells,
            reading,
            self.inputs.related_cells,
        )
        if choices and _differ(read_choices(choices).reading, reading):
            raise InputError(
                _("Its `reading` would read the table in another way. Start a new run with these choices.")
            )
        both = merged(
            self._without_twins_of(said.choices), said.choices, (*self._all_cells.names, *self.cells.empty_columns)
        )
        warnings = tuple(dict.fromkeys([*self.choices.warnings, *said.warnings]))
        chosen = self.with_choices(said.model_copy(update={"choices": both, "warnings": warnings}))
        chosen.options = replace(
            self.options,
            accept=[*(key for key in self.options.accept if key not in (*accept, *refuse)), *accept],
            refuse=[*(key for key in self.options.refuse if key not in (*accept, *refuse)), *refuse],
            choices=choices or self.options.choices,
        )
        return chosen

    def _without_twins_of(self, said: Choices) -> Choices:
        """The choices so far, without those on findings that share their repair with one that is decided now."""
        findings = self.evaluation.findings
        decided = [
            finding for finding in findings if not {*said.accepted_keys, *said.refuse}.isdisjoint(finding.all_keys)
        ]
        twins = [twin for finding in decided for twin in twins_of(finding, findings) if twin is not finding]
        return self.choices.choices.with_word_of(Choices(), twins)

    def with_choices(self, choices: ResolvedChoices) -> Self:
        """A vetting with these choices in place of this one's."""
        # With no model, the result is exactly that of a first run with the same choices.
        chosen = replace(self, earlier=self.draft if any(self.team.agents) else None)
        chosen.choices = choices
        return chosen

    def reviewed(self, choices: Choices, plan: Plan) -> Self:
        """The vetting after a review, which left this plan and these choices."""
        draft = self.draft.model_copy(update={"plan": plan})
        if choices == draft.evaluation.choices:
            return self.resumed(draft)
        chosen = replace(self, earlier=draft)
        # A key of the options may name a finding that the review has done away with.
        binding = (*self.choices.binding, *self.choices.in_options)
        chosen.choices = self.choices.model_copy(update={"choices": choices, "in_options": (), "binding": binding})
        return chosen

    def resumed(self, draft: Draft) -> Self:
        """The vetting that goes on from a draft, such as a waiting run kept."""
        if vars(self).get("draft") == draft:
            return self
        resumed = replace(self)
        resumed.choices, resumed.table, resumed.split = self.choices, draft.table, draft.split
        resumed.target = draft.split.target
        resumed.evaluation, resumed.plan, resumed.draft = draft.evaluation, draft.plan, draft
        return resumed

    # Up to the findings and the clean table

    @cached_property
    def _text(self) -> TextTable:
        text, choices = self.inputs.source.text.naming(target_spec(self.options).columns), self.choices.choices
        return rows_as_chosen(with_merged_cells_as_chosen(text, choices), choices)

    @cached_property
    def _inferred(self) -> Table:
        """The table without the user's word on its columns. Most choices leave it as it is."""
        return self.run_stage(stages.PROFILE, self._text, self.inputs.reading, Policy(offers=True), None)

    @cached_property
    def table(self) -> Table:
        """The table as the choices have it read."""
        policy, inferred = reading_policy(self.choices.choices, self.cells.names), self._inferred
        if not any(map(policy.may_change, inferred.profile.columns)):
            return inferred
        return self.run_stage(stages.PROFILE, self._text, self.inputs.reading, policy, inferred.profile)

    @cached_property
    def target(self) -> Target:
        spec = target_spec(self.options).model_copy(update={"has_related": bool(self.inputs.related)})
        opinion = self._judged.opinion if self.earlier or self.team.evaluator else Opinion()
        repairs = accepted_repairs(opinion, self.choices.choices, spec.resolved(self.cells).columns)
        return self.run_stage(stages.REPAIR_TARGET, self.table, spec, self.choices.choices, repairs)

    @cached_property
    def split(self) -> Split:
        test = self.inputs.test and later_rows(self._text.cells.layout, self.inputs.test)
        # A choice that changes no value finds the earlier split.
        table = self._inferred if self._inferred.file == self.table.file else self.table
        return self.run_stage(stages.SPLIT, table, self.target, test)

    @cached_property
    def detected(self) -> Evaluation:
        """What the rules find in the base table alone."""
        earlier = self.earlier.evaluation if self.earlier else None
        return self.run_stage(stages.DETECT, self.table, self.split, self.choices.choices, earlier)

    @cached_property
    def related(self) -> Related | None:
        """The related tables, each repaired, and the schema that joins them to the base table."""
        is_judged = self.inputs.related and (self.team.evaluator or self.earlier)
        return self._related(self.evaluation.opinion.related if is_judged else OnRelated())

    def _related(self, opinion: OnRelated) -> Related | None:
        if not (given := self.inputs.related):
            return None
        choices, named = self.choices.choices, self.options.as_of or self.split.target.time
        spec = TimeSpec(column=self.cells.find(named)) if named else time_spec(given.base, self.cells.names, choices)
        time, is_a_number = self.run_stage(stages.FIND_TIME, self.split, self.detected, spec)
        tables = {
            name: self.run_stage(
                stages.REPAIR_RELATED,
                name,
                table.text,
                for_values(self.inputs.reading),
                choices_for(name, table.text.cells, choices),
                time_spec(name, table.text.cells.names, choices, time if is_a_number else None, opinion),
                Opinion(model=opinion.model, **dict(rulings)) if (rulings := opinion.rulings.get(name)) else Opinion(),
            )
            for name, table in given.tables.items()
            if not match_name(name, choices.unused_tables)
        }
        return self.run_stage(
            stages.LINK_TABLES, given.base, self.split, self.detected, spec, tables, given.constraints, opinion
        )

    @cached_property
    def evaluation(self) -> Evaluation:
        """The findings of the rules and the evaluator, with their previews."""
        if self.earlier:
            return self._with_other_rows(self.detected, self.earlier.evaluation)
        judged, unaided = self._judged, self._unaided
        if judged.opinion.is_blank:
            return judged
        if self.split != unaided.split:
            # A key given beforehand has accepted a repair on which the split rests.
            detected = self.run_stage(stages.DETECT, self.table, self.split, self.choices.choices, judged)
            return self._with_other_rows(detected, judged)
        found, others = unaided._found
        if (others.related or found.context) and has_the_same_setting(found, judged, others.findings):
            warnings = ("skipped_parts", "skipped_checks", "unused_choices")
            return judged.model_copy(update={part: getattr(found, part) for part in warnings})
        return self._with_other_rows(without_findings(judged, others.findings), judged)

    @cached_property
    def _unaided(self) -> Self:
        """This vetting before an evaluator has spoken."""
        if not self.team.evaluator:
            return self
        unaided = replace(self, team=Team(None, None))
        unaided.choices, unaided.table = self.choices, self.table
        return unaided

    @cached_property
    def _found(self) -> tuple[Evaluation, OtherRows]:
        """All that the rules find, and the part of it that is about other rows."""
        found = self._with_other_rows(self.detected, None)
        others = found.findings[len(self.detected.findings) :]
        return found, OtherRows(related=self._related(OnRelated()), findings=others)

    @cached_property
    def _judged(self) -> Evaluation:
        """The evaluation with what the evaluator said, now or before the latest choice."""
        if self.earlier:
            return self.earlier.evaluation
        (found, others), split, agent = self._unaided._found, self._unaided.split, self.team.evaluator
        return self.run_stage(
            stages.EVALUATE, self.table, split, found, self.options.goal, agent, self.supervision, others
        )

    def _with_other_rows(self, detected: Evaluation, earlier: Evaluation | None) -> Evaluation:
        """The base table's evaluation, with the related tables' findings and with its context."""
        related = self._related(detected.opinion.related)
        detected = with_related(detected, related, earlier) if related else detected
        if not needs_context(self.split.target, detected, related):
            return detected
        return self.run_stage(stages.CHOOSE_CONTEXT, self.table, self.split, detected, related, earlier)

    @cached_property
    def plan(self) -> Plan:
        if self.earlier:
            return carried_over(self.earlier.plan, self.earlier.evaluation, self.evaluation)
        return self.run_stage(
            stages.CHOOSE_STEPS, self.split, self.evaluation, self.options.goal, self.team.transformer, self.supervision
        )

    @cached_property
    def draft(self) -> Draft:
        """All that is settled before a step is applied. Raises `InputError` for a key that names no finding."""
        if self.earlier or not self.team.evaluator:
            check_keys(self.choices, self.evaluation.findings + self.evaluation.dismissed)
        return Draft(table=self.table, split=self.split, evaluation=self.evaluation, plan=self.plan)

    def check_feasible(self) -> None:
        """Raise `InputError` for a choice about one of the rules' findings that cannot be carried out."""
        check_feasible(self.choices, self.draft.evaluation.findings)

    @cached_property
    def clean(self) -> CleanTable:
        return self.run_stage(stages.WRITE_CLEAN, self.table, self.split, self.evaluation, self.plan)

    # The features, the checks and the files

    @cached_property
    def prepared(self) -> PreparedTables:
        self._side_by_side(lambda: self.clean, lambda: self._fitted)
        return PreparedTables(**dict(self._fitted), clean=self.clean)

    @cached_property
    def _fitted(self) -> FittedSteps:
        return self.run_stage(stages.PREPARE, self.table, self.split, self.evaluation, self.plan)

    @cached_property
    def features(self) -> dict[str, Blob]:
        """`train.parquet` and `test.parquet`, if there is a target."""
        if not self.split.target.name:
            return {}
        evaluation = self.evaluation
        return self.run_stage(
            stages.WRITE_FEATURES, self.split, evaluation.meanings, self.plan.steps, evaluation.context
        )

    @cached_property
    def contracted(self) -> Contracted:
        """The recipe with its contract."""
        prepared = self.prepared
        self._side_by_side(lambda: self._kept, lambda: self._learned)
        return with_contract(prepared, self._learned, self._kept)

    @cached_property
    def _kept(self) -> Kept:
        return self.run_stage(stages.KEEP_BASELINE, self.prepared, self.features, self.split)

    @cached_property
    def _learned(self) -> Learned:
        return self.run_stage(stages.LEARN_CONTRACT, self.prepared, self.split, self.evaluation)

    @cached_property
    def validation(self) -> ValidationResult:
        contracted, reading = self.contracted, self.inputs.reading
        validation = self.run_stage(
            stages.VALIDATE, self.prepared, self.features, contracted, self.split, self.evaluation, reading
        )
        if not self.run_stage.confirms_validation:
            return validation
        return validation.confirmed_by(self.run_stage(stages.CONFIRM, validation.counts))

    @cached_property
    def first_score(self) -> Score:
        """With all that the findings need."""
        return self.run_stage(stages.SCORE, self.prepared, self.split, self.evaluation)

    @cached_property
    def score(self) -> Score:
        return self.run_stage(stages.MEASURE_RELIANCE, self.first_score, self.prepared, self.split, self.evaluation)

    @cached_property
    def csv(self) -> Written:
        return self.run_stage(stages.WRITE_CSV, self.clean.file)

    @cached_property
    def findings(self) -> tuple[JudgedFinding, ...]:
        """All findings with their states, also those that only the baseline or the user's test table shows."""
        compared = self.validation.findings if self.inputs.test else ()
        return judged_findings(self.evaluation, self.plan, self.prepared, self.first_score.findings, compared)

    @cached_property
    def verdict(self) -> Verdict:
        self._check()
        return reach_verdict(self.evaluation, self.plan, self.prepared, self.validation, self.score)

    @cached_property
    def warnings(self) -> list[str]:
        """One for each choice that has no effect. Raises `InputError` for one that cannot be carried out."""
        found = [*(judged.finding for judged in self.findings), *self.evaluation.dismissed]
        return [
            *unmatched_keys(self.choices, found, with_related_names(self.table.cells, self.inputs.related_cells)),
            *self.evaluation.unused_choices,
        ]

    @cached_property
    def report(self) -> ReadinessReport:
        self._check(with_report=True)
        return self.run_stage(
            stages.REPORT,
            file_name=self.inputs.source.name,
            goal=self.options.goal,
            table=self.table,
            split=self.split,
            evaluation=self.evaluation,
            plan=self.plan,
            prepared=self.prepared,
            verified=self.validation,
            score=self.score,
            related=self.related,
            is_confirmed=self.run_stage.confirms_validation,
            warnings=(*self.choices.warnings, *self.warnings),
        )

    @cached_property
    def files(self) -> dict[str, Blob]:
        """Those of the run's folder, by name."""
        self._check(with_report=True, with_csv=True)
        tables = self.prepared.files | self.features | {"clean.csv": self.csv.file}
        return self.report.files | tables | self.validation.files | self.transcripts

    @property
    def transcripts(self) -> dict[str, Blob]:
        results = {evaluator.NAME: self.evaluation, transformer.NAME: self.plan}
        return {f"{name}.json": result.transcript for name, result in results.items() if result.transcript}

    @property
    def reading_notes(self) -> tuple[str, ...]:
        given, related = self.inputs.related, self.related
        return *self.table.profile.notes, *(given.notes if given else ()), *(related.notes if related else ())

    @property
    def notes(self) -> tuple[str, ...]:
        """Those on reading the table, and on writing its files."""
        return *self.reading_notes, *self.csv.notes

    @property
    def record(self) -> dict[str, Any]:
        """What `run.json` says of the result."""
        verdict, rows = self.report.verdict, {"read": self.table.profile.rows, **self.prepared.rows}
        if self.split.test:
            rows["test"] = self.split.test_rows
        return {
            "readiness": verdict.status,
            "decided_by": verdict.decided_by,
            "forced": verdict.forced,
            "rows": rows,
            "notes": self.notes,
        }

    def _check(self, with_report: bool = False, with_csv: bool = False) -> None:
        """Validate and score. Both need the prepared tables, and not each other.

        The report's templates and the CSV file are made where a core would otherwise be idle.
        """

        def learn() -> None:
            self._learned  # noqa: B018
            if with_report:
                compile_report()

        def validate() -> None:
            self._side_by_side(lambda: self._kept, learn)
            self._side_by_side(lambda: self.validation, lambda: with_csv and self.csv)

        self.prepared  # noqa: B018
        self._side_by_side(validate, lambda: self.score)

    def _side_by_side(self, *calls: Callable[[], object]) -> None:
        """Make calls that need the plan and not each other. A huge table leaves memory for only one."""
        self.plan  # noqa: B018
        is_huge = self.table.profile.rows * len(self.table.profile.columns) > IN_MEMORY_CELLS
        in_threads(*calls, most=1 if is_huge else len(calls))


def _differ(wanted: ReadOptions, used: ReadOptions) -> bool:
    """Whether a choices file sets a reading option to anything but what the table was read with."""
    in_effect = used.as_typed() | {"encoding": used.encoding or used.earlier_encoding}
    return any(value not in (None, in_effect[name]) for name, value in wanted.as_typed().items())
