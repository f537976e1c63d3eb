"""What a second readiness run reuses, against a real Prefect server."""

import os
from pathlib import Path

from datavet.storage.blobs import Blob
from datavet.storage.files import sha256_of
from tests.support.commands import datavet
from tests.support.readiness import AGENTS, OUTPUTS
from tests.support.research import loaded
from tests.support.scripted import Fails
from tests.support.service import in_this_process
from tests.support.tables import plain_table, saved


def test_a_second_run_calls_no_model_until_a_cell_or_a_prompt_changes(model, tmp_path):
    table = plain_table(60)

    def calls_made(out):
        model.script[:] = AGENTS
        before = len(model.requests)
        in_this_process("readiness", file=saved(table, "t.csv"), target="y", model="scripted", out=out)
        assert loaded(f"{out}/run.json")["model_calls"] == len(model.requests) - before
        assert {path.name for path in Path(out).iterdir()} == OUTPUTS | {
            "evaluator_agent.json",
            "transformer_agent.json",
        }
        return len(model.requests) - before

    assert calls_made("first") == 3
    Blob(sha256=sha256_of(Path("first/train.parquet")), suffix=".parquet").path.unlink()
    assert calls_made("second") == 0
    assert Path("second/train.parquet").read_bytes() == Path("first/train.parquet").read_bytes()
    table.loc[3, "x"] += 1
    assert calls_made("cell") == 3
    prompt = tmp_path / "config/agents/evaluator_agent/AGENT.md"
    prompt.parent.mkdir(parents=True)
    prompt.write_text("---\nname: evaluator_agent\ndescription: Mine.\n---\nBe brief.")
    assert calls_made("prompt") == 3
    assert "Be brief." in model.requests[-3]["messages"][0]["content"]


def test_a_failed_model_fails_the_run_and_the_next_one_continues(model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-very-secret-key")
    arguments = ("readiness", saved(plain_table(60, seed=3)), "--target", "y", "--model", "scripted", "--out", "out")
    model.will(*AGENTS[:2], Fails(400, "no good, sk-very-secret-key"))
    failed = datavet(*arguments)
    assert (failed.returncode, loaded("out/run.json")["status"]) == (1, "failed")
    assert not Path("out/findings.json").exists(), "rules never stand in for a model"
    assert "no good" in failed.stderr
    model.will(AGENTS[2])
    assert datavet(*arguments).returncode == 0
    assert len(model.requests) == 4
    written = [
        path.read_bytes()
        for root in ("out", os.environ["DATAVET_HOME"])
        for path in Path(root).rglob("*")
        if path.is_file() and "ui" not in path.parts
    ]
    assert not any(b"very-secret" in content for content in [*written, failed.stderr.encode()])
