"""The tables of a readiness run, and what its options say about them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from datavet.db.names import match_name
from datavet.options import Options
from datavet.readiness.choices.file import read_choices
from datavet.readiness.choices.related import with_related_names
from datavet.readiness.choices.resolve import ResolvedChoices, resolve_choices, with_chosen_reading
from datavet.readiness.related.inputs import RelatedInputs
from datavet.readiness.target import TargetSpec
from datavet.recipes.headers import renamed, renamed_input
from datavet.system.paths import typed_path
from datavet.tables.cells import Cells
from datavet.tables.options import ReadOptions, read_options
from datavet.tables.stored import Input
from datavet.text.translation import _


@dataclass(frozen=True)
class Inputs:
    source: Input
    reading: ReadOptions = field(default_factory=ReadOptions)
    """The options with which it was read."""
    test: Input | None = None
    has_chosen_names: bool = False
    related: RelatedInputs | None = None

    @property
    def hashes(self) -> dict[str, str]:
        """Of the tables, by name."""
        hashes = {self.source.name: self.source.sha256}
        if self.test:
            hashes[f"{self.test.name} (test)" if self.test.name in hashes else self.test.name] = self.test.sha256
        for table in self.related.tables.values() if self.related else ():
            hashes[f"{table.name} (related)" if table.name in hashes else table.name] = table.sha256
        return hashes

    @property
    def related_cells(self) -> dict[str, Cells]:
        return {name: table.text.cells for name, table in self.related.tables.items()} if self.related else {}

    def settings(self, options: Options) -> dict[str, Any]:
        """What `run.json` says was asked."""
        return {
            **target_spec(options).model_dump(exclude={"has_test_table", "has_related"}),
            **self.reading.as_typed(),
            "test": self.test and self.test.name,
            "related": list(self.related_cells),
            "goal": options.goal,
            "accept": list(options.accept),
            "refuse": list(options.refuse),
            "choices": Path(options.choices).name if options.choices else None,
            "language": options.language,
            "fail_on": options.fail_on,
        }


def with_chosen_names(inputs: Inputs, options: Options) -> Inputs:
    """The tables under the names that the choices' `rename` gives. So a retrained recipe keeps its columns."""
    if inputs.has_chosen_names:
        return inputs
    rename = _rename_of(options)
    source, test = renamed_input(inputs.source, rename), inputs.test and renamed_input(inputs.test, rename)
    return replace(inputs, source=source, test=test, has_chosen_names=True)


def _rename_of(options: Options) -> dict[str, str]:
    """A header that an option names keeps its name."""
    rename = read_choices(typed_path(options.choices)).user.rename if options.choices else {}
    named = [name for name in target_spec(options).columns if name]
    return {header: name for header, name in rename.items() if not match_name(header, named)}


def typed_reading(options: Options) -> ReadOptions:
    """How the options themselves say to read the table. Raises `InputError` for a wrong value."""
    return read_options(**{name: getattr(options, name) for name in ReadOptions().as_typed()})


def reading_of(options: Options) -> ReadOptions:
    """How to read the table: as the options say, and otherwise as their choices file does."""
    return with_chosen_reading(typed_reading(options), options.choices)


def target_spec(options: Options) -> TargetSpec:
    """A form's empty box names no column."""
    return TargetSpec(
        target=options.target or None,
        task=options.task,
        group=options.group or None,
        time=options.time or None,
        as_of=options.as_of or None,
        horizon=str(options.horizon).strip() or None if options.horizon is not None else None,
        has_test_table=bool(options.test),
    )


def unused_tables(options: Options) -> list[str]:
    """The related tables that the choices file leaves out. They are not even read."""
    return read_choices(typed_path(options.choices)).unused_tables if options.choices else []


def choices_of(
    options: Options, cells: Cells, reading: ReadOptions, related: Mapping[str, Cells] | None = None
) -> ResolvedChoices:
    """The options' choices. Raises `InputError` for anything asked that does not fit the table's header."""
    spec, file = target_spec(options), typed_path(options.choices) if options.choices else None
    cells = renamed(cells, _rename_of(options)).naming(spec.columns)
    if related:
        spec.resolved(cells)
    names = with_related_names(cells, related or {})
    resolved = resolve_choices(names, spec, options.accept, options.refuse, file, reading)
    said = resolved.choices
    warnings = list(resolved.warnings)
    if not related and (said.links or said.tables.keys() - said.unused_tables):
        warnings.append(_("The choices under `links` and `tables` have no effect without --related."))
    if spec.as_of and not (related or spec.horizon):
        warnings.append(_("--as-of has no effect without --related or --horizon."))
    return resolved.model_copy(update={"warnings": tuple(warnings)})
