"""Running every rule over a split table."""

from collections.abc import Sequence
from itertools import count

from datavet.db.database import database
from datavet.db.frame import Frame
from datavet.meaning.relations.records import Relation
from datavet.readiness.choices.obstacles import check_corrections, with_unavoidable_marked
from datavet.readiness.choices.records import NO_CHOICES, Choices
from datavet.readiness.choices.resolve import absent_values
from datavet.readiness.evaluation import AgentResult, Evaluation
from datavet.readiness.findings import USER, Finding, with_own_keys
from datavet.readiness.rules import catalog, duplicates, roles, source, targets
from datavet.readiness.rules.added import take_added
from datavet.readiness.rules.cells import magnitudes, missing, reading
from datavet.readiness.rules.dependencies.broken import broken_dependencies
from datavet.readiness.rules.examination import Examination, examination_of
from datavet.readiness.rules.features import examine_features
from datavet.readiness.rules.given_test import unshared_columns
from datavet.readiness.rules.leaks.columns import leaks
from datavet.readiness.rules.relations.broken import examine_relations
from datavet.readiness.rules.relations.search import search_among
from datavet.readiness.rules.relations.swapped import swapped_columns, without_echoes_of_swaps
from datavet.readiness.rules.series.checks import examine_series, no_series
from datavet.readiness.rules.summary_rows import summary_rows
from datavet.readiness.rules.user_rules import broken_user_rules
from datavet.readiness.split import Split
from datavet.recipes.steps.numeric import offset_columns
from datavet.system.progress import advance, part
from datavet.tables.stored import Table
from datavet.text.translation import _

TABLE_SEARCHES = 4
"""For duplicates and roles, leaks, dependencies, and faults of the features."""


def detect(table: Table, split: Split, choices: Choices = NO_CHOICES, earlier: Evaluation | None = None) -> Evaluation:
    """The table's findings, in the order in which their repairs apply, and what each column was taken to be.

    What the evaluator said in an `earlier` evaluation still holds, and its findings keep their numbers.
    """
    earlier = earlier or Evaluation(findings=())
    target, opinion = split.target, earlier.opinion
    with database() as db:
        as_read = split.open(db)
        examination = examination_of(
            table,
            target.repaired(as_read),
            choices,
            opinion,
            roles=target.roles,
            labels=[target.group, target.name if target.task == "classification" else None],
            series=target.series,
            repeated_rows=split.repeats.count,
        )
        examination.target = target
        # The split rests on the target's findings, so a model can only remark on them.
        remarks = opinion.confirmed
        examination.findings += [
            finding.model_copy(update={"review": remarks.get(finding.identity, finding.review)})
            for finding in target.findings
        ]
        examination.skipped_parts += target.skipped_parts
        with part(1, 2):
            _examine_cells(examination, table, split)
        meanings = []
        for name in examination.frame.columns:
            with examination.skipped_parts.on_error(_("Describing {name}", name=repr(name))):
                meanings.append(examination.column(name).meaning)
        check_corrections(choices, examination.frame, examination.findings)
        warnings = tuple(absent_values(choices, as_read, examination.findings))
        repaired = examination.frame
        examination.read_as_features()
        with part(2, 2):
            relations = _examine_table(examination, table, split, repaired)
        cadence, traces = None, []
        with examination.skipped_parts.on_error(_("The checks of the series")):
            cadence = examination.series.cadence if examination.series else None
            traces = examine_series(examination)
        if target.time and not (cadence or target.name):
            warnings += (no_series(),)
        examination.take("user_rules", broken_user_rules(examination, repaired, split))
        take_added(examination, "last")
    found = without_echoes_of_swaps(examination.findings)
    found = found if split.makes_features else list(map(_for_the_clean_table, found))
    found = with_unavoidable_marked(found, _used_columns(examination) if split.makes_features else ())
    left = {finding.wide_key for finding in found}
    found += [finding for finding in opinion.explained_away if finding.wide_key not in left]
    findings = _numbered(with_own_keys(found), [*earlier.findings, *earlier.dismissed])
    dismissed = [finding for finding in findings if finding.refused and finding.settled_by != USER]
    return Evaluation(
        findings=tuple(finding for finding in findings if finding not in dismissed),
        dismissed=tuple(dismissed),
        **earlier.model_dump(include={*AgentResult.model_fields, "for_transformer"}),
        meanings=tuple(meanings),
        relations=tuple(relations),
        cadence=cadence,
        traces=tuple(traces),
        lags=examination.lags,
        choices=choices,
        opinion=opinion,
        skipped_parts=tuple(examination.skipped_parts),
        skipped_checks=(*target.skipped_checks, *examination.skipped_parts.for_size),
        unused_choices=warnings,
    )


def _examine_cells(examination: Examination, table: Table, split: Split) -> None:
    """The target was examined before the split."""
    names = [column.name for column in table.profile.columns if column.name != split.target.name]
    take_added(examination, "target")
    examination.infer_ahead(names)
    examination.run(catalog.AS_READ, names)
    take_added(examination, "as_read")
    for at, rule in enumerate(catalog.CELLS):
        advance(at, len(catalog.CELLS))
        if rule is catalog.SIZES[0]:
            with examination.skipped_parts.on_error(_("The search for swapped columns")):
                for finding in swapped_columns(
                    examination, split, [name for name in names if name not in split.target.roles]
                ):
                    examination.take("swapped_columns", [finding])
        examination.run([rule], names)
    take_added(examination, "repaired")


def _examine_table(examination: Examination, table: Table, split: Split, repaired: Frame) -> list[Relation]:
    """Returns the relations that later files must keep. `repaired` has no column parsed for the features alone."""
    target, skipped_parts = split.target, examination.skipped_parts
    for rule in (reading.unread_rows, summary_rows, reading.unnamed_and_empty):
        examination.take(rule.__name__, rule(table))
    source.examine_source(examination, table)
    with skipped_parts.on_error(_("The search for duplicates")):
        repeats = split.repeats, split.repeats_but_for_identifiers
        examination.take("duplicate_rows", duplicates.duplicate_rows(examination, *repeats))
    offsets = offset_columns(examination.frame).values()
    others = [name for name in examination.frame.columns if name != target.name and name not in offsets]
    unused = {name for name, correction in examination.choices.columns.items() if correction.use is False}
    candidates = [
        name for name in others if name != target.group and examination.frame.columns[name].origin not in unused
    ]

    def kept() -> list[str]:
        return [name for name in candidates if name not in examination.left_out]

    for role_rule in catalog.ROLES:
        examination.run([role_rule], [name for name in kept() if name in table.cells.names])
    examination.run([roles.personal_data], others)
    for finding in unshared_columns(examination, table, split):
        examination.take("unshared_columns", [finding])
    advance(1, TABLE_SEARCHES)
    relations: list[Relation] = []
    with skipped_parts.on_error(_("The search for leaks")):
        search = search_among(examination, candidates, target.name)
        for finding in leaks(examination, candidates, target.goal, search) if target.name else ():
            examination.take("leaks", [finding])
        with skipped_parts.on_error(_("The search for broken rules")):
            relations = examine_relations(examination, split, search, repaired)
    advance(2, TABLE_SEARCHES)
    with skipped_parts.on_error(_("The search for columns that settle others")):
        for finding in broken_dependencies(examination):
            examination.take("broken_dependencies", [finding])
    advance(3, TABLE_SEARCHES)
    examine_features(examination, table, kept())
    examination.run(catalog.FEATURES, kept())
    if (
        target.name
        and target.task == "regression"
        and not any(other.kind == "invalid_target" and other.certainty == "guess" for other in target.findings)
    ):
        examination.run([targets.long_tail], [target.name])
    examination.run([magnitudes.unit_in_another_column], filter(None, [target.name]))
    examination.run([missing.gaps], others)
    return [relation for relation in relations if set(relation.columns) <= set(kept())]


def _used_columns(examination: Examination) -> set[str]:
    """The file's columns that feed features."""
    unwanted = {name for name, correction in examination.choices.columns.items() if correction.use is False}
    kept = (column for name, column in examination.frame.columns.items() if name not in examination.left_out)
    return {column.origin for column in kept} - unwanted


def _for_the_clean_table(finding: Finding) -> Finding:
    """The finding without its steps for the features. With no others it is only noted, unless cells look wrong."""
    repairs = tuple(step for step in finding.steps if step.repairs)
    is_moot = finding.traits.concern != "cells" and not repairs and (finding.steps or finding.kind == "missing_values")
    is_incidental = finding.incidental or bool(is_moot)
    changes = {"steps": repairs, "offered": finding.steps, "interim_steps": (), "incidental": is_incidental}
    return finding.model_copy(update=changes | ({} if repairs else {"preview": ()}))


def _numbered(findings: Sequence[Finding], earlier: Sequence[Finding]) -> list[Finding]:
    known = {finding.identity: finding.id for finding in earlier}
    fresh = count(max(known.values(), default=0) + 1)
    return [finding.model_copy(update={"id": known.pop(finding.identity, 0) or next(fresh)}) for finding in findings]
