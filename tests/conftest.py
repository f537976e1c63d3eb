import gc
import os

import pytest
from hypothesis import HealthCheck, settings

from tests.support.scripted import ScriptedModel

# Two workers whose linear algebra each takes every core are many times slower than with one thread each.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# As in the commands: the libraries make millions of objects that stay alive, and each collection walks them all.
gc.set_threshold(200_000, 20, 20)

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

OUTSIDE_SETTINGS = (
    "DATAVET_",
    "PREFECT_",
    "OPENAI_",
    "AZURE_OPENAI_",
    "ANTHROPIC_",
    "GOOGLE_API",
    "GROQ_",
    "OLLAMA_",
    "MODEL_",
    "LANGSMITH_",
)


@pytest.fixture(scope="session", autouse=True)
def isolated_session(tmp_path_factory):
    """No test can reach a real model, the user's Prefect server or the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(OUTSIDE_SETTINGS)]:
            patch.delenv(name)
        patch.setenv("DATAVET_STRICT", "true")
        patch.setenv("DATAVET_HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("PREFECT_HOME", str(tmp_path_factory.mktemp("prefect")))
        patch.chdir(tmp_path_factory.mktemp("work"))
        yield
        from datavet_cli.server.local import stop_server

        stop_server()


@pytest.fixture(autouse=True)
def working_folder(isolated_session, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def model(monkeypatch):
    with ScriptedModel() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        yield server
