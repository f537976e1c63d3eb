"""Opt in by naming a model: `TEST_MODEL=smollm2 TEST_MODEL_URL=http://127.0.0.1:11434/v1 pytest -n0 -s`."""

import json
import os
from pathlib import Path

import pytest

from tests.support.agents import configured
from tests.support.commands import datavet
from tests.support.tables import PENGUINS

MODEL = os.environ.get("TEST_MODEL")
pytestmark = pytest.mark.skipif(not MODEL, reason="TEST_MODEL names no real model")


def test_readiness_ends_with_the_models_result_or_a_clear_failure():
    config = {"base_url": os.environ["TEST_MODEL_URL"], "context_tokens": 8192, "temperature": 0, "timeout": 600}
    configured("agent_models.yaml", {"defaults": {"model_config": config, "max_iterations": 6}})
    done = datavet("readiness", PENGUINS, "--target", "Species", "--model", MODEL, "--out", "out", timeout=4_000)
    print(done.stderr, done.stdout, f"The run is in {Path('out').resolve()}")
    run = json.loads(Path("out/run.json").read_text(encoding="utf-8"))
    assert run["model_calls"] > 0
    if done.returncode == 0:
        assert set(run["decided_by"].values()) == {MODEL}
    else:
        assert (done.returncode, run["status"]) == (1, "failed")
        assert f"({MODEL}) gave no valid answer" in done.stderr
        assert not Path("out/findings.json").exists()
