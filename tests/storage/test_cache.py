import os

from datavet.storage import cache
from datavet.storage.blobs import Blob, store_text
from datavet.storage.journal import Journal
from datavet.storage.run_owners import owning


def test_the_least_recently_used_go_first_but_not_what_a_run_needs(monkeypatch, tmp_path):
    monkeypatch.setenv("DATAVET_HOME", str(tmp_path))
    monkeypatch.setenv("DATAVET_MAX_CACHE_MB", "2")
    waiting, reused, old, newer = blobs = [store_text(".txt", letter * 900_000) for letter in "abcd"]
    for age, blob in enumerate(blobs):
        os.utime(blob.path, (age, age))
    (journal := Journal("waits")).put("table", Blob, waiting)
    journal.save()
    cache.mark_as_used([reused.path])
    cache.trim()
    assert [blob.path.exists() for blob in (waiting, reused, old, newer)] == [True, True, False, True]
    monkeypatch.setenv("DATAVET_MAX_CACHE_MB", "0")
    with owning("running"):
        cache.trim()
    assert [blob.path.exists() for blob in (waiting, reused, newer)] == [True, True, False]


def test_a_command_that_waits_holds_its_own_files_and_no_later_ones(monkeypatch, tmp_path):
    monkeypatch.setenv("DATAVET_HOME", str(tmp_path))
    monkeypatch.setenv("DATAVET_MAX_CACHE_MB", "0")
    with owning("waits"):
        own = store_text(".txt", "own")
        with cache.waiting_in_place("waits"):
            later = store_text(".txt", "later")
            cache.trim()
    assert (own.path.exists(), later.path.exists()) == (True, False)


def test_the_users_files_in_the_cache_folder_stay(monkeypatch, tmp_path):
    monkeypatch.setenv("DATAVET_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("DATAVET_CACHE", str(tmp_path))
    ours = store_text(".txt", "ours").path
    (theirs := ours.with_name("data.partial.csv")).touch()
    cache.trim()
    cache.clear()
    assert (theirs.exists(), ours.exists()) == (True, False)
