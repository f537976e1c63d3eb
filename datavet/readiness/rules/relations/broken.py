"""Counting the relations of a sample in the whole table, and listing the few rows that break one."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from datavet.db.frame import Column, Frame, computed
from datavet.db.sql import counting
from datavet.meaning.records import LABEL_KINDS
from datavet.meaning.relations.fitting import MOST_BROKEN
from datavet.meaning.relations.orders import has_an_edge
from datavet.meaning.relations.records import Relation
from datavet.meaning.relations.sample import sample_of
from datavet.meaning.relations.search import rules_among, with_rare_part
from datavet.readiness.findings import Finding, by_share
from datavet.readiness.rules.examination import Examination
from datavet.readiness.rules.relations.gaps import derivable_gaps
from datavet.readiness.rules.relations.rows import rows_where
from datavet.readiness.rules.relations.search import RelationSearch
from datavet.readiness.split import Split
from datavet.skipped_parts import skip_for_size
from datavet.text.formatting import counted, numeral, percent
from datavet.text.translation import _

MOST_RELATIONS = 200
BROKEN_ROWS_TO_STUDY = 200
NOTABLE_SHARE = 0.005


class CountedRelation(NamedTuple):
    relation: Relation
    broken: int
    rows: int
    """Those in which all its columns are filled."""


def examine_relations(
    examination: Examination, split: Split, search: RelationSearch, repaired: Frame
) -> list[Relation]:
    """Take the findings on broken rules and on gaps, and return the relations that hold in the clean table.

    `repaired` has no column parsed for the features alone.
    """
    totals = _counted_relations(examination, search)
    for finding in _broken_rules(examination, split, totals):
        examination.take("broken_rules", [finding])
    clean = {name for name, column in repaired.columns.items() if column.type == search.frame.columns[name].type}
    relations = [total.relation for total in totals if set(total.relation.columns) <= clean]
    # A filled cell must not bring a column that is left out into the features. A part follows its cell.
    repairable = [name for name in clean - examination.left_out - {*split.target.roles} if name in examination.profiles]
    for finding in derivable_gaps(examination, relations, search.sample, repairable):
        examination.take("derivable_gaps", [finding])
    return relations


def _counted_relations(examination: Examination, search: RelationSearch) -> list[CountedRelation]:
    """The relations that nearly all rows keep. The target takes no part, nor do codes or the times of a day."""
    names = [
        name
        for name in search.sample.cells
        if name != search.target
        and search.frame.columns[name].type != "time"
        and examination.column(name).meaning.kind.value not in LABEL_KINDS
    ]
    fits = [fit for fit in search.equations() if set(fit.relation.columns) <= set(names)]
    relations = rules_among(fits, search.sample.only(names))
    if len(relations) > MOST_RELATIONS:
        reason = _("more than {most} were found", most=numeral(MOST_RELATIONS))
        skip_for_size(_("Part of the check of relations"), reason)
    found = (_studied(search, names, total) for total in _counted(search.frame, relations[:MOST_RELATIONS]))
    return [total for total in found if total and total.broken <= MOST_BROKEN * total.rows]


def _counted(frame: Frame, relations: Sequence[Relation]) -> Iterator[CountedRelation]:
    if not relations:
        return
    conditions = [part for relation in relations for part in (_breaks(frame, relation), _is_filled(frame, relation))]
    counts = ", ".join(map(counting, conditions))
    [row] = frame.summary(f"SELECT {counts} FROM {frame.rows(*conditions)}")
    for relation, broken, rows in zip(relations, row[::2], row[1::2], strict=True):
        yield CountedRelation(relation.model_copy(update={"broken_share": round(broken / rows, 6)}), broken, rows)


def _studied(search: RelationSearch, names: Collection[str], total: CountedRelation) -> CountedRelation | None:
    """The relation as its broken rows show it to be, or None if they show that it is no rule."""
    if not total.broken:
        return total
    relation, breaks = total.relation, _breaks(search.frame, total.relation)
    broken = sample_of(search.frame.where(str(breaks), breaks), names, BROKEN_ROWS_TO_STUDY)
    if relation.comparison == ">=":
        return total if has_an_edge(relation, search.sample.cells, broken.cells, relation.broken_share) else None
    if (longer := with_rare_part(relation, broken)) is relation:
        return total
    [again] = _counted(search.frame, [longer])
    # Gaps in the further column would hide broken rows.
    return again if again.broken < total.broken and again.rows == total.rows else total


def _broken_rules(examination: Examination, split: Split, totals: Sequence[CountedRelation]) -> Iterator[Finding]:
    """A finding for each broken relation, unless the same cells already break another."""
    frame, reported = examination.frame, list[tuple[set[str], set[int]]]()
    for relation, broken, rows in (total for total in totals if total.broken):
        listed = rows_where(split, frame, _breaks(frame, relation))
        columns, positions = set(relation.columns), set(listed.positions)
        if any(columns & others and positions <= earlier for others, earlier in reported):
            continue
        reported.append((columns, positions))
        evidence = _(
            "{rule} holds in {share} of the rows, and not in {rows}.",
            rule=relation.describe(),
            share=percent(rows - broken, rows),
            rows=counted(broken, "row"),
        )
        yield examination.column(relation.column).finding(
            "broken_rule",
            by_share(broken, rows, medium=NOTABLE_SHARE),
            f"{evidence} {listed.sentence}",
            count=broken,
            rows=listed.positions,
            suffix="_".join(relation.inputs[:2]),
            advice=_(
                "No cell was changed, since any of these columns may be the wrong one. Check the rows at their source."
            ),
        )


def _breaks(frame: Frame, relation: Relation) -> Column:
    columns = {name: frame.columns[name] for name in relation.columns}
    holds = relation.holds({name: str(column) for name, column in columns.items()})
    return computed(f"NOT ({holds})", "boolean", *columns.values())


def _is_filled(frame: Frame, relation: Relation) -> Column:
    columns = [frame.columns[name] for name in relation.columns]
    return computed(" AND ".join(f"{column} IS NOT NULL" for column in columns), "boolean", *columns)
