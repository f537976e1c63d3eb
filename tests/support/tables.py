"""Making small tables, and taking them through the library without Prefect."""

import json
import uuid
from contextlib import contextmanager
from functools import cache, cached_property, lru_cache
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd

from datavet.db.database import database
from datavet.options import Options
from datavet.readiness.inputs import Inputs
from datavet.readiness.stages import StageRunner
from datavet.readiness.vetting import Vetting
from datavet.recipes.apply import replay
from datavet.recipes.later_table import reading_options
from datavet.settings import settings
from datavet.tables.databases.address import Location
from datavet.tables.options import ReadOptions
from datavet.tables.profile import profile_cells, typed_query
from datavet.tables.reader import read_cells
from datavet.tables.stored import read_input

ROOT = Path(__file__).resolve().parents[2]
CUSTOMERS = ROOT / "data/samples/generated_customers.csv"
PENGUINS = ROOT / "data/samples/penguins.csv"


def saved(content, name=None):
    path = Path(name or f"{uuid.uuid4().hex}.csv").resolve()
    if isinstance(content, pd.DataFrame):
        content.to_csv(path, index=False)
    else:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


@lru_cache(maxsize=1)
def _runner_for(_settings):
    return StageRunner()


@contextmanager
def in_one_database():
    """Have the library reuse a database, as a run's stages do. Opening one takes longer than reading a short table.

    A database keeps the settings that it was opened with, so other settings get another.
    """
    with _runner_for(settings().model_dump_json()).session.entered():
        yield


class Read:
    """A file's profile, and its typed values by column."""

    def __init__(self, content, **options):
        path, options = content if isinstance(content, Location) else saved(content), ReadOptions(**options)
        with in_one_database(), database() as db:
            self.cells = read_cells(db, path, options)
            self.profile = profile_cells(db, self.cells, options)
            rows = db.rows(typed_query(db, self.cells, self.profile))
        self.values = {name: [row[at] for row in rows] for at, name in enumerate(self.cells.names, 1)}
        self.types = {column.name: column.type for column in self.profile.columns}
        self.notes = " ".join(self.profile.notes)


@cache
def _reader():
    """Opening a database takes longer than reading a short file. It has no threads, so that the process can fork."""
    return duckdb.connect(config={"threads": 1, "async_threads": 0, "enable_external_file_cache": False})


def parquet(path):
    with _reader().cursor() as connection:
        return connection.read_parquet(str(path)).df()


def plain_table(rows=400, seed=0, **columns):
    """A faultless table whose target `y` depends on `x`. A column may be a function of the table and a generator."""
    chance = np.random.default_rng(seed)
    x = chance.normal(50, 10, rows).round(3)
    table = pd.DataFrame({"x": x, "colour": chance.choice(["red", "green", "blue"], rows)})
    table["y"] = np.where(x + chance.normal(0, 15, rows) > 50, "yes", "no")
    for name, values in columns.items():
        table[name] = values(table, chance) if callable(values) else np.resize(np.array(values, dtype=object), rows)
    return table


class Run(Vetting):
    """`choices` is the text of a choices file. A test may set `evaluation` or `plan` before it reads what follows."""

    shared_runner = None
    """Set by the fixture `shared_work`."""

    def __init__(self, table, target="y", accept=(), refuse=(), choices=None, test=None, **options):
        self.path, reading = table if isinstance(table, Path) else saved(table), ReadOptions()
        choices, test, run_stage = (
            choices and saved(choices, "choices.yaml"),
            None if test is None else saved(test),
            self.shared_runner or StageRunner(),
        )
        with run_stage.session.entered():
            inputs = Inputs(read_input(self.path, reading), reading, test and read_input(test, reading))
        options = Options(target=target, accept=accept, refuse=refuse, choices=choices, test=test, **options)
        super().__init__(inputs, options, run_stage)
        assert self.split

    @property
    def found(self):
        return {(finding.kind, finding.column) for finding in self.evaluation.findings}

    def finding(self, kind, column):
        return next(finding for finding in self.evaluation.findings if (finding.kind, finding.column) == (kind, column))

    @cached_property
    def states(self):
        """The states of the findings, by kind and column."""
        states = {}
        for finding in self.evaluation.findings:
            states.setdefault(finding.wide_key, set()).add(self.prepared.outcomes[finding.id].state)
        return states

    @property
    def content(self):
        """That of findings.json."""
        return json.loads(self.report.files["findings.json"].text())

    def output(self, name):
        if name in ("clean", "changes"):
            return parquet((self.clean if name == "clean" else self.clean.changes).file.path)
        return parquet((self.features | (self.validation.files if self.split.test else {}))[f"{name}.parquet"].path)

    @property
    def parts(self):
        return parquet(self.split.file.path)

    @property
    def recipe_file(self):
        return self.contracted.file.path

    @in_one_database()
    def apply(self, table, **options):
        path = table if isinstance(table, Path) else saved(table)
        recipe = self.prepared.recipe()
        source = read_input(path, reading_options(recipe, options := ReadOptions(**options)), recipe.dialect)
        replayed = replay(self.recipe_file, self.validation.files["suite.json"].path, source, options, ".parquet")
        return parquet(replayed.file.path), {alarm.column for alarm in replayed.report.alarms if alarm.level != "note"}
