import os

from datavet.storage import cache
from datavet.storage.blobs import Blob, store_text
from datavet.storage.journal import Journal
from datavet.storage.run_owners import owning


def test_the_least_recently_used_go_first_but_not_what_a_run_needs(monkeypatch, tmp_path):
    monkeypatch.setenv("DATAVET_HOME", str(tmp_path))
    monkeypatch.setenv("DATAVET_MAX_CACHE_MB", "2")
    waiting, reused, old, newer = blobs = [store_text(".txt", letter * 900_000) for letter in "abcd"]
    for age, each in enumerate(blobs):
        os.utime(each.path, (age, age))
    (journal := Journal("waits")).put("table", Blob, waiting)
    journal.save()
    cache.mark_as_used([reused.path])
    cache.trim()
    assert [each.path.exists() for each in (waiting, reused, old, newer)] == [True, True, False, True]
    monkeypatch.setenv("DATAVET_MAX_CACHE_MB", "0")
    with owning("running"):
        cache.trim()
    assert [each.path.exists() for each in (waiting, reused, newer)] == [True, True, False]
