"""The step that an added finding carries."""

import math
import re
from collections.abc import Collection, Iterable, Mapping

from datavet.db.column_view import ColumnView
from datavet.db.frame import Frame
from datavet.db.sql import texts
from datavet.errors import Refusal, nearest
from datavet.meaning.corrections import in_type_of, is_among
from datavet.readiness.agents.statements import Addition
from datavet.readiness.agents.views import View
from datavet.readiness.rules.added import Results, typed_results
from datavet.recipes.steps import AnyStep, ConvertUnits, DropColumns, Encode, MapValues, parse_step
from datavet.values.labels.keys import form_sql
from datavet.values.numbers import units

LEFT_OUT = ("target_leakage", "identifier_column", "personal_data", "constant_column")
ONLY_NUMBERS = re.compile(r"\((?:\\d|\[0-9\]|\[[-+.,]*(?:\\d|0-9)[-+.,]*\]|\\\.|[-+*?]|\{[0-9,]+\})+\)")
MOST_UNITS = 200


def step_of(cells: ColumnView, addition: Addition, view: View) -> AnyStep | None:
    """Return the addition's repair, or else the usual one for its kind, if that has any."""
    name, kind = cells.name, addition.kind
    bounds = {"below": addition.null_below, "above": addition.null_above}
    is_bounded = any(bound is not None for bound in bounds.values())
    nulls = is_bounded or (bool(addition.values) and kind in ("disguised_missing", "outliers", "invalid_target"))
    carried = sum(map(bool, (addition.mapping, addition.extract, addition.expression, addition.convert_by, nulls)))
    if carried > 1:
        raise Refusal("A finding carries one repair. Add one for each.")
    if carried and (kind in LEFT_OUT or kind == "strong_predictor"):
        raise Refusal(f"{kind} is about the use of a column, and carries no repair.")
    if (addition.factors and not addition.convert_by) or (
        addition.name and not (addition.extract or addition.expression)
    ):
        raise Refusal("`factors` needs `convert_by`, and `name` needs `extract` or `expression`.")
    if addition.unit and not (addition.convert_by or addition.extract):
        raise Refusal("`unit` needs `convert_by` or `extract`.")
    if addition.mapping:
        return mapping_step(cells, addition.mapping, view)
    if addition.extract:
        return _extract(name, addition)
    if addition.expression:
        place = {"name": addition.name, "part_of": name} if addition.name else {"column": name}
        return parse_step(
            {"op": "compute" if addition.name else "recompute", "expression": addition.expression, **place}
        )
    if addition.convert_by:
        return _conversion(cells, addition, view)
    if nulls:
        check_holds(cells, addition.values, view)
        codes = [in_type_of(cells, value) for value in addition.values]
        return parse_step({"op": "codes_to_null", "column": name, "codes": codes, **bounds})
    if kind == "inconsistent_categories" and addition.values:
        if len(addition.values) < 2:
            raise Refusal("`values` needs the label to keep, and then its variants.")
        return mapping_step(cells, dict.fromkeys(addition.values[1:], addition.values[0]), view)
    if kind == "target_leakage":
        # A cell and its parts give the same away.
        columns = cells.frame.columns
        return DropColumns(columns=tuple(part for part in columns if columns[part].origin == cells.column.origin))
    if kind in LEFT_OUT:
        return DropColumns(columns=(name,))
    if op := {"numeric_as_text": "parse_numbers", "date_as_text": "parse_dates"}.get(kind):
        return parse_step({"op": op, "column": name})
    return Encode(column=name) if kind == "high_cardinality" else None


def holds(cells: ColumnView, value: str) -> bool:
    typed = in_type_of(cells, value)
    return typed is not None and cells.frame.count(is_among(cells, [typed]), cells.column) > 0


def check_holds(cells: ColumnView, values: Collection[str], view: View) -> None:
    """Refuse values that no cell has, since a step would pass over them in silence."""
    if absent := [value for value in values if not holds(cells, value)]:
        near = nearest(absent[0], cells.counts.values) if cells.is_text and view.shows(cells.column.origin) else None
        hint = f" Did you mean {view.cell(cells.column.origin, near)}?" if near else ""
        raise Refusal(
            f"No cell of {cells.name!r} holds {', '.join(map(repr, absent[:10]))}, or a step has changed it.{hint}"
        )


def mapping_step(cells: ColumnView, mapping: Mapping[str, object], view: View) -> AnyStep:
    """Return a step that changes these values, in any case and spacing, and leaves every other cell as it is."""
    check_holds(cells, mapping, view)
    step = parse_step({"op": "map_values", "column": cells.name, "mapping": mapping})
    assert isinstance(step, MapValues)
    results = _in_every_form(cells, step.mapping) if cells.is_text else step.mapping
    return step.model_copy(update={"mapping": typed_results(cells, results)})


def _in_every_form(cells: ColumnView, mapping: Results) -> Results:
    alike = cells.frame.db.rows(
        f"""SELECT cell, min(key) FROM (SELECT DISTINCT {cells.column} AS cell FROM {cells.frame.rows(cells.column)})
        JOIN (SELECT unnest({texts(mapping)}) AS key) ON {form_sql("cell")} = {form_sql("key")}
        GROUP BY 1 ORDER BY 1"""
    )
    return {cell: mapping[key] for cell, key in alike if cell != mapping[key]} | mapping


def _extract(column: str, addition: Addition) -> AnyStep:
    if not addition.name:
        raise Refusal("`extract` needs the new column's `name`.")
    is_a_number = bool(addition.unit or ONLY_NUMBERS.search(addition.extract or ""))
    settings = {"name": addition.name, "pattern": addition.extract, "number": is_a_number, "unit": addition.unit or ""}
    return parse_step({"op": "extract", "column": column, **settings})


def _conversion(cells: ColumnView, addition: Addition, view: View) -> AnyStep:
    by = ColumnView(cells.frame, cells.frame.name(addition.convert_by or ""))
    if by.counts.distinct > MOST_UNITS:
        raise Refusal(f"{by.name!r} has {by.counts.distinct:,} distinct values, so it names no units.")
    check_holds(by, addition.factors, view)
    named = [str(unit) for unit in by.counts.values]
    known = {unit: size for unit in named if (size := known_factor(unit, addition.unit or "")) is not None}
    given = {unit.strip().lower() for unit in addition.factors}
    if not (factors := {unit: size for unit, size in known.items() if unit.lower() not in given} | addition.factors):
        raise Refusal("Give the `unit` to convert to, and `factors` for any unit that is not a physical one.")
    settings = {"by": by.name, "factors": factors, "unit": addition.unit or ""}
    return parse_step({"op": "convert_units", "column": cells.name, **settings})


def known_factor(unit: str, to: str) -> float | None:
    """Return the factor between two units, if it is fixed and they share their zero."""
    if not to:
        return None
    factor, offset = units.conversions(to).get(units.canonical(unit), (None, 0))
    return None if offset else factor


def check_not_converted(step: AnyStep, earlier: Iterable[AnyStep]) -> None:
    """The column of units goes on naming the old ones, so a second conversion by it would be wrong."""
    if isinstance(step, ConvertUnits) and any(
        isinstance(other, ConvertUnits) and other.inputs() == step.inputs() for other in earlier
    ):
        raise Refusal(f"{step.column!r} is already converted by {step.by!r}, which still names the old units.")


def brings_units_together(step: ConvertUnits, frame: Frame) -> bool:
    """Whether the typical numbers of the units end nearer each other. If not, `by` may be about another column."""
    old, new, by = frame.column(step.column), step.apply(frame).column(step.column), frame.column(step.by)
    before, after = frame.db.row(
        f"""SELECT var_pop(old), var_pop(new) FROM (
            SELECT median(ln(abs({old}))) OVER unit AS old, median(ln(abs({new}))) OVER unit AS new
            FROM {frame.rows(old, new, by)} WHERE {old} <> 0 AND {new} <> 0 AND {by} IS NOT NULL
            WINDOW unit AS (PARTITION BY {by}))"""
    )
    return bool(before) and after < 0.999 * before


def has_known_factors(step: ConvertUnits) -> bool:
    """Whether the table of units gives the same factors. It has no rates of exchange."""
    return all(
        math.isclose(factor, known_factor(unit, step.unit) or 0, rel_tol=0.001) for unit, factor in step.factors.items()
    )
