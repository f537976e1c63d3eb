"""The tables of a readiness run, and what its options say about them."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from datavet.options import Options
from datavet.readiness.choices.resolve import ResolvedChoices, resolve_choices, with_chosen_reading
from datavet.readiness.target import TargetSpec
from datavet.system.paths import typed_path
from datavet.tables.cells import Cells
from datavet.tables.options import ReadOptions, read_options
from datavet.tables.stored import Input


@dataclass(frozen=True)
class Inputs:
    source: Input
    reading: ReadOptions = field(default_factory=ReadOptions)
    """The options with which it was read."""
    test: Input | None = None

    @property
    def hashes(self) -> dict[str, str]:
        """Of the tables, by name."""
        hashes = {self.source.name: self.source.sha256}
        if self.test:
            hashes[f"{self.test.name} (test)" if self.test.name in hashes else self.test.name] = self.test.sha256
        return hashes

    def settings(self, options: Options) -> dict[str, Any]:
        """What `run.json` says was asked."""
        return {
            **target_spec(options).model_dump(exclude={"has_test_table"}),
            **self.reading.as_typed(),
            "test": self.test and self.test.name,
            "goal": options.goal,
            "accept": list(options.accept),
            "refuse": list(options.refuse),
            "choices": Path(options.choices).name if options.choices else None,
            "language": options.language,
        }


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
        has_test_table=bool(options.test),
    )


def choices_of(options: Options, cells: Cells, reading: ReadOptions) -> ResolvedChoices:
    """The options' choices. Raises `InputError` for anything asked that does not fit the table's header."""
    spec, file = target_spec(options), typed_path(options.choices) if options.choices else None
    return resolve_choices(cells.naming(spec.columns), spec, options.accept, options.refuse, file, reading)
