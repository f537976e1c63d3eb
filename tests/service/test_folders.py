"""`apply` on a folder, with a real server and Dask workers."""

import json
from pathlib import Path

import pandas as pd

import datavet as library
from tests.support import cluster
from tests.support.commands import datavet
from tests.support.tables import parquet, plain_table, saved

FAULTS = '''
"""On this worker, one file fails once, and any file named `cursed` always."""
from functools import partial
from pathlib import Path

from datavet.recipes import apply


def prepare_or_fail(prepare, recipe, suite, file, *more):
    if "cursed" in file.name or (file.name == "1.csv" and not Path("failed").exists()):
        Path("failed").touch()
        raise ConnectionError("The disk went away.")
    return prepare(recipe, suite, file, *more)


apply.prepare_from_folder = partial(prepare_or_fail, apply.prepare_from_folder)
'''


def test_a_part_that_fails_on_dask_is_retried_and_the_output_is_whole_or_absent():
    library.vet(plain_table(), "y", choices=saved("rules: [x > 0]", "choices.yaml"), out="run")
    later = plain_table(600, seed=1)
    later.loc[450, "x"] = -1
    Path("month").mkdir()
    for at in range(3):
        saved(later[200 * at : 200 * (at + 1)], f"month/{at}.csv")
    with cluster.scheduler(), cluster.worker("--nthreads", 1, "--preload", saved(FAULTS, "faults.py"), cold=True):
        on_dask = ("--dask", cluster.address_with(workers=1), "--json")
        spread = datavet("apply", "run", "month", "--out", "spread.parquet", *on_dask)
        saved(later[:50], "month/cursed.csv")
        failed = datavet("apply", "run", "month", "--out", "absent.parquet", *on_dask)
    assert (spread.returncode, Path("failed").exists(), failed.returncode) == (1, True, 1)
    assert ("The disk went away" in failed.stderr, Path("absent.parquet").exists()) == (True, False)
    [alarm] = (alarm for alarm in json.loads(spread.stdout)["alarms"] if alarm["key"] == "rule:x")
    assert [(row["file"], row["line"]) for row in alarm["examples"]] == [("2.csv", 52)]

    Path("run/choices.yaml").write_text("rules: [x > -5]")
    whole = datavet("apply", "run", saved(later), "--out", "whole.parquet", "--report", "report.html", "--json")
    assert "rule:x" not in whole.stdout
    pd.testing.assert_frame_equal(parquet("spread.parquet"), parquet("whole.parquet"))
    assert "The history has 2 files" in Path("report.html").read_text()
