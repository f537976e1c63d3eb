"""Every probe is aimed at a file, a socket or a process that the test made."""

import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from datavet.errors import Refusal
from datavet.sandbox import launch, self_test
from datavet.sandbox.folder import own_files, read_own, write_own
from datavet.sandbox.limits import ToolLimits
from datavet.sandbox.process import Sandbox
from tests.support.tables import ROOT


@pytest.fixture
def sandbox_with(tmp_path):
    made = []
    for name in ("input.txt", "secret.txt"):
        (tmp_path / name).write_text(f"the {name}")

    def make(**limits):
        made.append(Sandbox(tmp_path / "own", {"in/put.txt": tmp_path / "input.txt"}, ToolLimits(**limits)))
        return made[-1]

    yield make
    for sandbox in made:
        sandbox.close()


@pytest.fixture
def sandbox(sandbox_with):
    return sandbox_with()


def test_variables_last_and_an_error_names_its_line(sandbox):
    assert sandbox.run("x = 20\nprint(open('in/put.txt').read())").output == "the input.txt\n"
    failed = sandbox.run("y = x + 1\nprint('so far')\ny / 0")
    assert (failed.output, failed.error.splitlines()[0][:6]) == ("so far\n", "Line 3")
    assert "ZeroDivisionError" in failed.error
    assert "SystemExit" in sandbox.run("raise SystemExit(3)").error
    assert "EOFError" in sandbox.run("input()").error
    assert sandbox.run("y * 2").output == "42\n"


@pytest.mark.parametrize(
    "code",
    [
        "open('../secret.txt').read()",
        "os.listdir('..')",
        f"open({str(ROOT / 'pyproject.toml')!r})",
        "open(f'/proc/{os.getppid()}/environ')",
        "open('../new.txt', 'w')",
        "open('in/put.txt', 'w')",
        "os.open('in/put.txt', os.O_RDONLY | os.O_TRUNC)",
        "os.truncate('in/put.txt', 0)",
        "os.remove('../input.txt')",
        "os.rename('../input.txt', 'mine')",
        "os.chmod('in/put.txt', 0)",
        "os.utime('in/put.txt', (0, 0))",
        "os.link('../secret.txt', 'hard')",
        "os.symlink('../secret.txt', 'soft')",
        "os.mkfifo('pipe')",
        "os.fork() or os._exit(0)",
        "os.execv(sys.executable, ['python', '-V'])",
        "os.kill(os.getppid(), 0)",
    ],
)
def test_nothing_outside_its_folder_can_be_touched(sandbox, code):
    before = Path("input.txt").stat()
    assert "PermissionError" in sandbox.run(f"import os, sys\n{code}").error
    after = Path("input.txt").stat()
    assert (after.st_size, after.st_mode, after.st_mtime) == (before.st_size, before.st_mode, before.st_mtime)


@pytest.mark.parametrize(
    ("family", "kind"),
    [(socket.AF_INET, socket.SOCK_STREAM), (socket.AF_INET, socket.SOCK_DGRAM), (socket.AF_UNIX, socket.SOCK_DGRAM)],
)
def test_there_is_no_network(sandbox, family, kind):
    with socket.socket(family, kind) as ours:
        ours.bind(("127.0.0.1", 0) if family == socket.AF_INET else "ours.sock")
        address = ours.getsockname() if family == socket.AF_INET else "../ours.sock"
        code = f"import socket; socket.socket({int(family)}, {int(kind)}).connect({address!r})"
        assert "PermissionError" in sandbox.run(code).error


def test_the_environment_holds_no_secret(sandbox, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-not-for-the-sandbox")
    shown = sandbox.run("import os; print(os.environ, open('/proc/self/environ').read())").output
    assert "MPLBACKEND" in shown
    assert "sk-not" not in shown


def test_after_a_time_out_it_restarts_and_says_so(sandbox_with):
    sandbox = sandbox_with(execution={"timeout_seconds": 1})
    stopped = sandbox.run("x = 1\nopen('kept', 'w').close()\nprint('begun')\nwhile True: pass")
    assert stopped.output == "begun\n"
    assert "time limit of 1 s. The sandbox was restarted, so your variables are gone" in stopped.error
    assert sandbox.run("import os; 'x' in globals(), os.path.exists('kept')").output == "(False, True)\n"


def test_silence_can_be_limited(sandbox_with):
    sandbox = sandbox_with(execution={"progress_timeout_seconds": 1})
    assert "without output" in sandbox.run("import time; time.sleep(50)").error


def test_memory_is_limited_and_the_limit_cannot_be_raised(sandbox_with):
    sandbox = sandbox_with(execution={"max_memory_mb": 100})
    assert "limit is 100 MB" in sandbox.run("x = bytearray(200 * 2**20)").error
    assert sandbox.run("import resource; resource.setrlimit(resource.RLIMIT_DATA, (-1, -1))").error
    shared = "import mmap, time\nm = mmap.mmap(-1, 2**29)\nfor _ in range(512): m.write(bytes(2**20))\ntime.sleep(50)"
    assert "memory limit of 100 MB" in sandbox.run(shared).error


def test_files_are_limited_singly_and_together(sandbox_with):
    sandbox = sandbox_with(file_operations={"max_write_bytes": 10_000, "max_folder_bytes": 100_000})
    assert "may have 10,000 bytes" in sandbox.run("import pathlib; pathlib.Path('a').write_bytes(bytes(20_000))").error
    assert "exceed 100,000" in sandbox.run("for n in range(20): pathlib.Path(str(n)).write_bytes(bytes(9_000))").error


def test_output_is_limited(sandbox_with):
    output = sandbox_with(execution={"max_output_chars": 100}).run("print('a' * 999_999)").output
    assert output == "a" * 100 + "\n[999,900 more characters were printed and cut.]"


@pytest.mark.parametrize("code", ["os._exit(0)", "os.write(4, pickle.dumps({'error': None}) + b'\\n')"])
def test_a_crash_or_a_reply_that_is_not_json_restarts_it(sandbox, code):
    assert "restarted" in sandbox.run(f"import os, pickle\n{code}").error
    assert sandbox.run("1 + 1").output == "2\n"


def test_the_host_follows_no_link(tmp_path):
    own, secret = tmp_path / "own", tmp_path / "secret"
    own.mkdir()
    secret.write_text("secret")
    (own / "soft").symlink_to(secret)
    (own / "up").symlink_to(tmp_path)
    (own / "hard").hardlink_to(secret)
    os.mkfifo(own / "pipe")
    for name in ("soft", "up/secret", "hard", "pipe", "../secret", str(secret)):
        with pytest.raises(Refusal):
            read_own(own, name, 100)
        with pytest.raises(Refusal):
            write_own(own, name, b"changed")
    write_own(own, "deep/note", b"mine")
    assert (secret.read_text(), read_own(own, "deep/note", 100)) == ("secret", b"mine")
    assert not {"soft", "up/secret", "pipe"} & set(own_files(own))


def test_it_dies_with_its_host(tmp_path):
    code = """from pathlib import Path
from datavet.sandbox.limits import ToolLimits
from datavet.sandbox.process import Sandbox
sandbox = Sandbox(Path("own"), {}, ToolLimits())
print(sandbox.run("import os; os.getpid()").output, flush=True)
sandbox.run("while True: pass")"""
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as host:
        worker = psutil.Process(int(host.stdout.readline()))
        host.send_signal(signal.SIGKILL)
    for _ in range(200):
        try:
            if worker.status() == psutil.STATUS_ZOMBIE:
                return
        except psutil.NoSuchProcess:
            return
        time.sleep(0.05)
    worker.kill()
    pytest.fail("the worker outlived its host")


def test_the_self_test_passes_when_confined_and_fails_when_not():
    assert self_test.confinement_fault() is None
    assert all(name in self_test.confinement_fault(confined=False) for name in self_test.FORBIDDEN)


def test_the_macos_profile_denies_by_default_and_quotes_paths(tmp_path):
    profile = launch.macos_profile(tmp_path / 'a"b', [])
    assert profile.startswith("(version 1) (deny default)")
    assert 'a\\"b' in profile
    assert "network*" not in profile
    assert "network-" not in profile
