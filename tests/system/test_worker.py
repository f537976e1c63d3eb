"""The child process for libraries that are slow to import."""

import json
import operator
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
import pytest

import datavet
from datavet.learners.running import import_learners
from datavet.system import worker
from datavet.system.threads import in_threads
from datavet.system.worker import Sealed, SlowLibrary

ABSENT = SlowLibrary("a module that nobody imports", dict)


@pytest.fixture(autouse=True)
def _no_worker_is_left():
    yield
    worker._end()


def test_a_call_is_made_in_the_worker_unless_the_library_is_here():
    assert ABSENT.call(os.getpid) != os.getpid()
    assert SlowLibrary("sys", dict).call(os.getpid) == os.getpid()


def test_a_worker_that_died_is_replaced():
    first = ABSENT.call(os.getpid)
    worker._workers[os.getpid()].process.kill()
    worker._workers[os.getpid()].process.wait()
    assert ABSENT.call(os.getpid) not in (first, os.getpid())


def test_an_error_is_raised_here_as_it_is():
    with pytest.raises(ZeroDivisionError):
        ABSENT.call(operator.truediv, 1, 0)
    assert ABSENT.call(os.getpid) != os.getpid()


@pytest.mark.parametrize(
    ("name", "value"), [("executable", "/no/such/python"), ("executable", "/bin/cat"), ("frozen", True)]
)
def test_without_a_python_to_start_the_call_is_made_here(monkeypatch, name, value):
    monkeypatch.setattr(sys, name, value, raising=False)
    ABSENT.warm_up()
    assert not worker._workers
    assert ABSENT.call(os.getpid) == os.getpid()


def test_a_file_in_the_working_folder_replaces_no_module(tmp_path, monkeypatch):
    (tmp_path / "pickle.py").write_text("raise SystemExit")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", ["", *sys.path])
    assert ABSENT.call(os.getpid) != os.getpid()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows deletes no working folder.")
def test_a_run_needs_no_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tmp_path.rmdir()
    assert ABSENT.call(os.getpid) != os.getpid()
    assert datavet.vet(pd.DataFrame({"weight": ["2 kg", "500 g", "3 kg"]})).clean["weight"].tolist() == [2, 0.5, 3]


def test_what_a_library_prints_is_no_reply():
    pid = ABSENT.call(os.getpid)
    assert ABSENT.call(print, "noise", flush=True) is None
    assert ABSENT.call(os.getpid) == pid


def test_each_thread_gets_its_own_reply():
    texts = [str(number) * 100_000 for number in range(30)]
    assert in_threads(*(partial(ABSENT.call, operator.mul, text, 2) for text in texts), most=6) == [
        text * 2 for text in texts
    ]


def test_a_slow_call_holds_up_no_other():
    pid, slow = ABSENT.call(os.getpid), worker._workers[os.getpid()]
    with ThreadPoolExecutor(1) as thread:
        waiting = thread.submit(slow.reply_to, slow.send(dict, partial(time.sleep, 3_600)))
        assert ABSENT.call(os.getpid) == pid
        slow.process.kill()
        assert isinstance(waiting.exception(), EOFError)


def test_a_sealed_value_is_opened_only_where_it_is_used():
    sealed = ABSENT.call(Sealed, [1, 2])
    assert "value" not in vars(sealed)
    assert ABSENT.call(getattr, sealed, "value") == sealed.value == [1, 2]


FORKING = """
import os
from datavet.system import worker

library = worker.SlowLibrary("absent", dict)
first = library.call(os.getpid)
with worker._starting:
    is_the_fork = not os.fork()
    if is_the_fork:
        print(library.call(os.getpid) not in (first, os.getpid()))
if not is_the_fork:
    os.wait()
    print(library.call(os.getpid) == first)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows does not fork.")
def test_a_fork_starts_its_own_worker_and_leaves_its_parents_in_silence():
    done = subprocess.run([sys.executable, "-W", "error", "-c", FORKING], capture_output=True, text=True, timeout=60)
    assert (done.stdout.split(), done.stderr) == (["True", "True"], "")


SCRIPT = """
import json, sys
import datavet
from datavet.recipes.suite import gx_calls

result = datavet.vet(sys.argv[1], target="kind")
expectation = {"type": "expect_column_values_to_be_between", "kwargs": {"column": "a", "max_value": 2}}
print(json.dumps({
    "files": {name: open(f"{result.save(name)}/{name}").read() for name in ("findings.json", "recipe.json")},
    "unexpected": gx_calls.validate({"a": [1, 5, None]}, [expectation], True)[0]["partial_unexpected_list"],
    "imported": [name for name in ("sklearn", "great_expectations") if name in sys.modules],
}))
"""


def test_a_run_gives_the_same_files_with_its_learners_in_the_worker(tmp_path):
    import_learners()
    chance = np.random.default_rng(0)
    size, towns = chance.normal(size=400).round(3), chance.integers(120, size=400)
    is_large = (size > 0) ^ (chance.random(400) < 0.06)
    table = {"size": size, "town": [f"Town {town}" for town in towns], "kind": np.where(is_large, "large", "small")}
    pd.DataFrame(table).to_csv(path := tmp_path / "shops.csv", index=False)

    done = subprocess.run([sys.executable, "-c", SCRIPT, path], capture_output=True, check=True, cwd=tmp_path)
    there, here = json.loads(done.stdout), datavet.vet(path, target="kind").save(tmp_path / "here")
    assert (there["imported"], there["unexpected"]) == ([], [5])
    assert there["files"] == {name: (here / name).read_text() for name in there["files"]}
    assert "suspect_labels" in there["files"]["findings.json"]
    assert "town_spelling_1" in json.loads(there["files"]["recipe.json"])["features"]
