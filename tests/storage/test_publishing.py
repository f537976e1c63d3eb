"""What is published is whole, and no more readable than its inputs. Temporary files go with their owner."""

import os
import stat
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
import pytest

import datavet
from datavet.errors import DatavetError
from datavet.python.inputs import Workspace
from datavet.storage.blobs import store_text
from datavet.storage.run_folders import RunRecord, publish_file

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="It needs permission bits, or fork.")


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def mode(path):
    return stat.S_IMODE(Path(path).stat().st_mode)


def source(file_mode, folder_mode=0o755):
    Path("data").mkdir(folder_mode)
    (path := Path("data/table.csv")).write_text("a,b\n1,2\n3,4\n")
    path.chmod(file_mode)
    return path


@posix_only
@pytest.mark.parametrize("exists", [False, True])
@pytest.mark.parametrize(
    ("modes", "expected"),
    [
        ((0o644,), (0o755, 0o644)),
        ((0o640,), (0o750, 0o640)),
        ((0o600,), (0o700, 0o600)),
        ((0o644, 0o700), (0o700, 0o600)),
    ],
)
def test_results_are_as_readable_as_their_input(modes, expected, exists):
    record, blob = RunRecord("readiness", "id"), store_text(".csv", "a\n1\n")
    record.sources.append(source(*modes))
    if exists:
        Path("out").mkdir()
    record.publish(Path("out"), "completed", {"clean.csv": blob})
    publish_file(blob, Path("later.csv"), record.sources)
    assert (mode("out"), *{mode(name) for name in ("out/clean.csv", "out/run.json", "later.csv")}) == expected


@posix_only
def test_vet_saves_a_frame_privately_and_a_file_as_that_is():
    path = source(0o644)
    assert (mode(datavet.vet(path).save("file")), mode(datavet.vet(pd.read_csv(path)).save("frame"))) == (0o755, 0o700)


def test_a_damaged_file_is_never_published():
    blob = store_text(".csv", "a\n1\n2\n")
    blob.path.write_text("a\n1\n")
    with pytest.raises(DatavetError, match=r"clean\.csv was damaged"):
        RunRecord("readiness", "id").publish(Path("out"), "completed", {"clean.csv": blob})
    assert (Path("out").exists(), blob.path.exists()) == (False, False)


OWNER = """import os, sys
from datavet.python.inputs import Workspace
from datavet.storage.blobs import store_text
from datavet.storage.scratch import remove_abandoned
workspace = Workspace()
with workspace.entered():
    path = store_text(".csv", "cells").path
if not os.fork():
    sys.exit()
os.wait()
os.utime(path.parents[1], (0, 0))
remove_abandoned()
print(path.exists(), flush=True)
os.kill(os.getpid(), 9)"""


@posix_only
def test_a_forked_child_leaves_the_files_and_the_next_run_removes_a_killed_ones(tmp_path, monkeypatch):
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    assert subprocess.run([sys.executable, "-c", OWNER], capture_output=True, text=True).stdout == "True\n"
    assert list(folder.rglob("*.csv"))
    Workspace().remove()
    assert not list(folder.iterdir())
