"""What a column holds beyond its plain encoding: an order, parts, a place, or codes. None of it changes a cell."""

from collections.abc import Iterator, Mapping, Sequence

from datavet.meaning.codes import acting_as_labels
from datavet.meaning.coordinates import are_a_point, coordinate_pairs
from datavet.meaning.corrections import stated_ranks
from datavet.meaning.parts import separated_parts
from datavet.meaning.records import NUMBER_KINDS
from datavet.meaning.roles import UNIQUE_TEXT
from datavet.readiness.findings import Finding
from datavet.readiness.policy import steps_to_take
from datavet.readiness.rules.examination import Examination, ExaminedColumn
from datavet.recipes.steps import AnyStep, Encode, Neighbourhood, RankLabels, SplitParts
from datavet.tables.stored import Table
from datavet.text.formatting import numeral
from datavet.text.translation import _
from datavet.values.scales.infer import infer_order


def examine_features(examination: Examination, table: Table, names: Sequence[str]) -> None:
    """Run before the rules that encode these columns, since the steps here read them as they are."""
    declared = {table.cells.names[at]: codes for at, codes in table.cells.facts.scales.items()}
    columns = [examination.column(name) for name in names]
    for column in columns:
        with examination.skipped_parts.on_error(_("Making features of {name}", name=repr(column.view.name))):
            ordered = list(ordered_labels(column, declared.get(column.view.name, {})))
            examination.take("ordered_labels", ordered)
            examination.take("separated_parts", [] if ordered else separated_cells(column))
    if not (target := examination.context.target):
        return
    with examination.skipped_parts.on_error(_("The search for coordinates and codes")):
        numbers = [column for column in columns if column.view.is_numeric and column.meaning.kind.value in NUMBER_KINDS]
        for north, east in coordinate_pairs([column.view for column in numbers]):
            examination.take("coordinates", [coordinates(examination.column(north), east)])
        unsettled = [column.view for column in numbers if _may_be_codes(column)]
        for name in acting_as_labels(examination.frame, unsettled, target):
            examination.take("numeric_codes", [numeric_codes(examination.column(name))])


def ordered_labels(column: ExaminedColumn, declared: Mapping[str, float]) -> Iterator[Finding]:
    """An order that the user or the file states replaces the labels, if it has them all. An inferred one joins them."""
    view, claims = column.view, []
    if any(step.parses_for_features for step in _steps_on(column)):
        # As a number, `more than 10` would be 10 or a gap.
        view = column.table.context.view(view.name)
    if stated := column.table.context.stated(view.name, "order"):
        codes, evidence = stated_ranks(view, stated.correction.order or ()), _("You gave these labels an order.")
        claims, keep = [stated.claim(True)], not (view.counts.complete and set(view.counts.values) <= set(codes))
        keep = keep and view.is_text
    elif not view.is_text:
        return
    elif declared:
        codes, evidence, keep = dict(declared), _("The file declares that these labels have an order."), False
    elif not column.meaning.personal and view.counts.complete and (order := infer_order(view.counts.values)):
        by_numbers = order.shown_by == "numbers"
        evidence = _("The numbers in these labels put them in order.") if by_numbers else _("These labels are a scale.")
        codes, keep = order.ranks, True
    else:
        return
    if codes:
        yield column.finding(
            "ordered_labels",
            "low",
            evidence,
            sorted(codes, key=codes.__getitem__),
            claims,
            count=view.counts.present,
            certainty="proven",
            steps=[
                RankLabels(column=view.name, codes=codes, keep=keep, numbers_are_codes=bool(declared) and not stated)
            ],
        )


def _steps_on(column: ExaminedColumn) -> Iterator[AnyStep]:
    name = column.view.name
    own = (finding for finding in column.table.findings if finding.column == name)
    return (step for finding in own for step in steps_to_take(finding) if name in step.inputs())


def separated_cells(column: ExaminedColumn) -> Iterator[Finding]:
    view, meaning = column.view, column.meaning
    if not view.is_text or meaning.list_separator or meaning.personal or meaning.part_of:
        return
    if any(step.effect == "adds" for step in _steps_on(column)) or not (parts := separated_parts(view)):
        return
    keep = meaning.is_prose or view.counts.distinct < UNIQUE_TEXT * view.counts.present
    split = SplitParts(column=view.name, separator=parts.separator, parts=parts.kinds, keep=keep)
    steps: list[AnyStep] = [split]
    if are_a_point(parts):
        steps.append(Neighbourhood(latitude=split.part_name(1), longitude=split.part_name(2)))
    yield column.finding(
        "separated_parts",
        "low",
        _(
            "Its cells have {parts} parts, with {separator} between them.",
            parts=numeral(len(parts.kinds)),
            separator=repr(parts.separator),
        ),
        view.counts.examples(),
        count=view.counts.present,
        certainty="proven",
        steps=steps,
    )


def coordinates(north: ExaminedColumn, east: str) -> Finding:
    return north.finding(
        "coordinates",
        "low",
        _("With {other}, it gives a point on a map.", other=repr(east)),
        count=north.view.counts.present,
        certainty="proven",
        steps=[Neighbourhood(latitude=north.view.name, longitude=east)],
    )


def _may_be_codes(column: ExaminedColumn) -> bool:
    meaning = column.meaning
    is_measured = meaning.measure or meaning.unit or meaning.numbers
    return (
        meaning.kind.certainty != "confirmed"
        and not is_measured
        and not column.table.context.stated(meaning.column, "order")
    )


def numeric_codes(column: ExaminedColumn) -> Finding:
    return column.finding(
        "numeric_codes",
        "low",
        _("The target jumps from each of its numbers to the next, as between codes. The number stays a feature."),
        column.view.counts.examples(),
        count=column.view.counts.present,
        certainty="proven",
        steps=[Encode(column=column.view.name, method="target", keep=True)],
    )
