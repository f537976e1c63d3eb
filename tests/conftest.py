import gc
import os
from pathlib import Path

import certifi
import pytest
from hypothesis import HealthCheck, settings

from datavet_cli.server.local import stop_server
from tests.support.order import COMMANDS, MANUAL, SERVICE, in_order
from tests.support.scripted import ScriptedModel

# Two workers whose linear algebra each takes every core are many times slower than with one thread each.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# Nor may idle threads spin, on a core that the other worker needs.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")
# Dask's processes would sample their own stacks and clocks a hundred times a second.
os.environ.setdefault("DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED", "False")
os.environ.setdefault("DASK_DISTRIBUTED__ADMIN__TICK__INTERVAL", "500ms")
# As in the commands: the libraries make millions of objects that stay alive, and each collection walks them all.
gc.set_threshold(200_000, 20, 20)

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

LIBRARY_HOME = "library-home"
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


def pytest_addoption(parser):
    parser.addoption("--service", action="store_true", help="Also run tests/service, which needs a browser.")


def pytest_ignore_collect(collection_path, config):
    """A folder that is named on the command line is collected in any case."""
    return True if collection_path == SERVICE and not config.getoption("service") else None


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    items[:] = in_order(items, workers=getattr(config, "workerinput", {}).get("workercount", 1))


def pytest_collection_finish():
    gc.freeze()


@pytest.hookimpl(trylast=True)
def pytest_sessionfinish():
    """pytest then collects garbage ten times, which would walk all that the tests have imported."""
    gc.collect()
    gc.freeze()


def one_certificate(folder):
    """Each HTTP client loads all the trusted certificates, which takes 20 ms. The tests' servers have none."""
    first, end, _ = Path(certifi.where()).read_text(encoding="utf-8").partition("-----END CERTIFICATE-----\n")
    (path := folder / "trusted.pem").write_text(first + end, encoding="utf-8")
    return str(path)


@pytest.fixture(scope="session", autouse=True)
def isolated_session(tmp_path_factory):
    """No test can reach a real model, the user's Prefect server or the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(OUTSIDE_SETTINGS)]:
            patch.delenv(name)
        patch.setenv("DATAVET_STRICT", "true")
        patch.setenv("DATAVET_HOME", str(tmp_path_factory.mktemp("commands-home")))
        patch.setenv("PREFECT_HOME", str(tmp_path_factory.mktemp("prefect")))
        if "TEST_MODEL" not in os.environ:
            for name in ("SSL_CERT_FILE", "PREFECT_API_SSL_CERT_FILE"):
                patch.setenv(name, one_certificate(tmp_path_factory.getbasetemp()))
        patch.chdir(tmp_path_factory.mktemp("work"))
        yield
        stop_server()
        patch.setenv("DATAVET_HOME", str(tmp_path_factory.getbasetemp() / LIBRARY_HOME))
        stop_server()


@pytest.fixture(scope="module", autouse=True)
def data_folder(isolated_session, request, tmp_path_factory):
    """The library's tests keep their files and ledgers apart from those that the commands' tests search and clear."""
    with pytest.MonkeyPatch.context() as patch:
        if not any(map(request.path.is_relative_to, (SERVICE, COMMANDS, MANUAL))):
            # A worker's commands come before these tests, and their idle server would go on polling its database.
            stop_server()
            patch.setenv("DATAVET_HOME", str(tmp_path_factory.getbasetemp() / LIBRARY_HOME))
        yield


@pytest.fixture(scope="module")
def shared_work(data_folder):
    """A module's runs reuse each other's stages and columns, as the runs that follow from one by `choose` do.

    Not for a module that patches the library, changes a setting, or tests that a repeated run gives the same.
    """
    from datavet.readiness.stages import StageRunner
    from tests.support.tables import Run

    Run.shared_runner = StageRunner()
    yield
    Run.shared_runner = None


@pytest.fixture(autouse=True)
def working_folder(data_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def model(monkeypatch):
    with ScriptedModel() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        yield server
