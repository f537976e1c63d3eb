import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from datavet.errors import InputError
from datavet.storage.claims import check_not_inside_a_claim, claiming, hold_while_waiting, remove_leftovers
from datavet.storage.scratch import scratch_folder

OUT = Path("runs/out")
KILLED = """
import os
from pathlib import Path
from datavet.storage.claims import claiming
from datavet.storage.scratch import scratch_folder
with claiming(Path("runs/out"), "killed"), scratch_folder(Path("runs")) as draft:
    (draft / "clean.csv").write_text("a")
    os._exit(0)
"""


def is_free(run_id="second"):
    try:
        with claiming(OUT, run_id):
            return True
    except InputError:
        return False


def test_a_claim_holds_until_its_run_ends_and_leaves_nothing():
    with claiming(OUT, "first"), pytest.raises(InputError, match="taken by the run first"), claiming(OUT, "second"):
        pass
    assert (is_free(), list(OUT.parent.iterdir())) == (True, [])


def test_a_suspended_run_keeps_its_claim_while_it_has_a_journal():
    (journal := Path("journal.json").resolve()).touch()
    for resumes in (True, False):
        with claiming(OUT, "first"):
            hold_while_waiting(OUT, "first", journal)
        assert not is_free()
        assert is_free("first") if resumes else journal.unlink() is None
        assert is_free()


def test_what_a_killed_run_left_is_removed_and_nothing_else():
    subprocess.run([sys.executable, "-c", KILLED], check=True)
    (theirs := OUT.with_name(".partial-notes")).mkdir()
    (theirs / "mine.txt").touch()
    with scratch_folder(OUT.parent) as in_use:
        assert len(list(OUT.parent.iterdir())) == 4
        for path in OUT.parent.iterdir():
            os.utime(path, (time.time() - 60,) * 2)
        remove_leftovers(OUT)
        assert {path.name for path in OUT.parent.iterdir()} == {theirs.name, in_use.parent.name}


def test_a_claim_covers_what_is_inside_the_output():
    with claiming(OUT, "first"), pytest.raises(InputError, match="taken by the run first"):
        check_not_inside_a_claim(OUT / "march/features.csv")
