from datavet.storage import journal
from datavet.storage.journal import Journal


def test_an_upgrade_keeps_entries_and_has_the_rest_worked_out_again(monkeypatch, tmp_path):
    monkeypatch.setenv("DATAVET_HOME", str(tmp_path))

    def resumed(value):
        opened = Journal("run")
        found = opened.once("hypotheses", int, lambda: value), opened.until_upgrade("draft", int, lambda: value)
        opened.save()
        return found

    assert [resumed(1), resumed(2)] == [(1, 1), (1, 1)]
    monkeypatch.setattr(journal, "code_hash", lambda: "later")
    assert [resumed(3), resumed(4)] == [(1, 3), (1, 3)]
