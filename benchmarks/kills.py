"""Kill or interrupt a run, `datavet serve`, the server or the page at seeded moments, and see what is left.

    uv run --group service --extra app python benchmarks/kills.py [MOMENTS [FIRST_SEED]]

It uses a data folder and a server of its own. A run is killed as a command or as a deployment, and the server under
either. Within a minute of each kill no command may hang, no run may stay Running, and the output must be whole or
absent. A rerun must then finish.

Ctrl-C goes to the process group of `serve` or of the page, which Chromium drives, while a study starts, works, waits or
resumes. No run may be stranded or keep its output, and a study that waited must complete with the same question.
"""

import json
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import httpx
import psutil
from playwright.sync_api import Page, sync_playwright

from datavet.storage.claims import claim_file
from datavet.storage.local_server import HOST, recorded_server, stored_password
from datavet.storage.run_owners import owners
from datavet.system.polling import poll
from datavet_cli.app.access import page_token
from datavet_cli.app.stored.runs import runs_in
from datavet_cli.app.stored.visitors import visitor_folder, visitor_name
from datavet_cli.server.local import stop_server
from datavet_cli.server.ports import free_port

DATAVET = str(Path(sys.executable).with_name("datavet"))
SAMPLE = Path(__file__).parents[1] / "data/samples/generated_customers.csv"
KILLED = ("a command", "the server under a command", "a deployed run", "serve", "the server under a deployed run")
INTERRUPTED = (
    ("serve", "starts"),
    ("serve", "works or waits"),
    ("serve", "resumes"),
    ("the page", "starts"),
    ("the page", "waits"),
    ("the page", "resumes"),
)
STARTING_SECONDS = 2
"""A run's process takes longer than this to import its libraries."""
MINUTE = 60


def api(route: str, body: dict[str, Any] | None = None) -> Any:
    """Return the server's answer, or None while it is down."""
    with suppress(httpx.HTTPError):
        if server := recorded_server():
            user, _, password = (stored_password() or "").partition(":")
            sent = httpx.request(
                "GET" if body is None else "POST",
                f"{server.url}/api/{route}",
                json=body,
                trust_env=False,
                auth=(user, password),
            )
            return sent.raise_for_status().json()
    return None


def started(*arguments: str) -> subprocess.Popen[bytes]:
    with Path(f"{arguments[0]}.log").open("wb") as log:
        return subprocess.Popen(
            [DATAVET, *arguments], stdout=log, stderr=log, stdin=subprocess.DEVNULL, start_new_session=True
        )


def press_ctrl_c(process: subprocess.Popen[bytes]) -> bool:
    """Return whether the command ended within a minute of a signal to its process group."""
    os.killpg(process.pid, signal.SIGINT)
    has_ended = poll(lambda: process.poll() is not None, 0.1, MINUTE)
    process.kill()
    return has_ended


def serving() -> subprocess.Popen[bytes]:
    serve = started("serve")
    poll(lambda: "Serving" in Path("serve.log").read_text(), 0.2, 3 * MINUTE)
    return serve


def command(out: str, *more: str) -> subprocess.Popen[bytes]:
    return started("readiness", "table.csv", "--target", "churned", "--out", out, *more)


def is_settled() -> bool:
    going = {"state": {"type": {"any_": ["SCHEDULED", "PENDING", "RUNNING", "CANCELLING"]}}}
    return bool(api("flow_runs/filter", {"flow_runs": going}) == [])


def state_of_output(out: Path) -> str:
    if not out.exists():
        return "absent"
    with suppress(OSError):
        run = json.loads((out / "run.json").read_text())
        if run["status"] == "completed" and all((out / name).stat().st_size for name in run["files"]):
            return "whole"
    return "BROKEN"


def state_of(run_id: str) -> str:
    return str((api(f"flow_runs/{run_id}") or {}).get("state_name"))


def reaches(run_id: str, *names: str) -> bool:
    return poll(lambda: state_of(run_id) in names, 0.05, 3 * MINUTE)


def approve(run_id: str) -> None:
    poll(lambda: api(f"flow_runs/{run_id}/resume", {"run_input": {"choice": "approve"}})["status"] == "ACCEPT", 1, 10)


@contextmanager
def the_page(visitor: str) -> Iterator[tuple[subprocess.Popen[bytes], Page]]:
    """Yield `datavet app`, and a browser at the visitor's Research tab."""
    port = free_port(HOST, 0)
    app = started("app", "--port", str(port))

    def answers() -> bool:
        with suppress(httpx.TransportError):
            return bool(httpx.get(f"http://{HOST}:{port}", trust_env=False))
        return False

    try:
        poll(answers, 0.2, 3 * MINUTE)
        with sync_playwright() as playwright:
            program = shutil.which("chromium-headless-shell") or shutil.which("chromium")
            page = playwright.chromium.launch(executable_path=program, args=["--disable-gpu"]).new_page()
            page.set_default_timeout(2_000 * MINUTE)
            page.goto(f"http://{HOST}:{port}/?token={page_token()}&tab=research&visitor={visitor}")
            yield app, page
    finally:
        app.terminate()
        app.wait()


def interrupt_the_page(when: str, chance: random.Random) -> tuple[float, dict[str, bool]]:
    """Return the moment of the Ctrl-C, and the checks. A study that waits has its server stopped too."""
    visitor = visitor_name(None)
    root = visitor_folder(visitor) / "research"
    with the_page(visitor) as (app, page):
        page.locator("input[type=file]").first.set_input_files("table.csv")
        page.get_by_role("button", name="Propose hypotheses").click()
        poll(lambda: runs_in(root), 0.02, MINUTE)
        [run] = runs_in(root)
        if when != "starts":
            page.get_by_role("button", name="Test these").wait_for()
        if when == "resumes":
            page.get_by_role("button", name="Test these").click()
            poll(lambda: not run.question, 0.02, MINUTE)
        time.sleep(moment := chance.uniform(0, STARTING_SECONDS))
        found = {"a command hangs": not press_ctrl_c(app)}
    poll(lambda: run.question or not run.is_running, 0.2, 3 * MINUTE)
    if when == "waits":
        stop_server()
        poll(lambda: not run.process, 0.2, MINUTE)
    if run.is_running:
        with the_page(visitor) as (app, page):
            page.get_by_role("button", name="Test these").click()
            poll(lambda: not run.is_running, 0.2, 3 * MINUTE)
    asked = [event["question"] for event in run.events() if "question" in event]
    is_whole = len(asked) == 1 and state_of_output(run.out) == "whole"
    return moment, found | {"a waiting run is lost": not is_whole, "a run is stranded": not poll(is_settled, 1, MINUTE)}


class Trial:
    def __init__(self) -> None:
        self.serve = serving()
        self.seconds = self.begin("a command", "timed", until_done=True)

    def begin(self, victim: str, out: str, until_done: bool = False) -> float:
        """Return once the run has a process, or with `until_done`, how long it took from then."""
        self.command = command(out, "--fresh") if "command" in victim else None
        if not self.command:
            parameters = {"file": "table.csv", "target": "churned", "out": out, "fresh": True}
            api(
                f"deployments/{api('deployments/name/readiness/readiness')['id']}/create_flow_run",
                {"parameters": parameters},
            )
        poll(lambda: any(not (owner.is_done or owner.is_gone) for owner in owners()), 0.02, MINUTE)
        start = time.monotonic()
        if until_done and self.command:
            self.command.wait()
        return time.monotonic() - start

    def kill(self, victim: str) -> None:
        if "server" in victim and (server := recorded_server()):
            pids = [server.pid]
        else:
            pids = [self.serve.pid] if victim == "serve" else [owner.pid for owner in owners() if not owner.is_gone]
        for pid in pids:
            with suppress(psutil.NoSuchProcess):
                psutil.Process(pid).kill()
        if victim == "serve":
            self.serve.wait()
            self.serve = serving()

    def interrupt_serve(self, when: str, out: str, chance: random.Random) -> tuple[float, dict[str, bool]]:
        """Return the moment of the Ctrl-C, and the checks. A study that crashed is retried, as in the UI."""
        route = f"deployments/{api('deployments/name/research/research')['id']}/create_flow_run"
        run_id = api(route, {"parameters": {"file": "table.csv", "out": out}})["id"]
        if when == "resumes":
            reaches(run_id, "Suspended")
            approve(run_id)
        reaches(run_id, *(["Running"] if when == "works or waits" else ["Pending", "Submitting"]))
        time.sleep(moment := chance.uniform(0, self.seconds if when == "works or waits" else STARTING_SECONDS))
        found = {"a command hangs": not press_ctrl_c(self.serve)}
        state, history = state_of(run_id), [past["name"] for past in api(f"flow_run_states/?flow_run_id={run_id}")]
        found["a run is stranded"] = state not in ("Crashed", "Suspended", "Completed")
        found["an output stays claimed"] = state != "Suspended" and claim_file(Path(out)).exists()
        found["a waiting run is lost"] = when != "resumes" and "Suspended" in history and state != "Suspended"
        self.serve = serving()
        if state == "Crashed":
            api(f"flow_runs/{run_id}/set_state", {"state": {"type": "SCHEDULED", "name": "AwaitingRetry"}})
        if reaches(run_id, "Suspended", "Completed", "Failed") and state_of(run_id) == "Suspended":
            approve(run_id)
            reaches(run_id, "Completed", "Failed")
        found["the rerun fails"] = state_of(run_id) != "Completed" or state_of_output(Path(out)) != "whole"
        return moment, found

    def faults(self, seed: int) -> list[str]:
        place = seed % (len(KILLED) + len(INTERRUPTED))
        if place < len(KILLED):
            return self.faults_of_a_kill(KILLED[place], seed)
        (victim, when), chance = INTERRUPTED[place - len(KILLED)], random.Random(seed)
        if victim == "serve":
            moment, found = self.interrupt_serve(when, f"out-{seed}", chance)
        else:
            moment, found = interrupt_the_page(when, chance)
        if self.serve.poll() is not None:
            self.serve = serving()
        faults = [name for name, is_found in found.items() if is_found]
        print(f"{seed}: Ctrl-C of {victim} while a study {when}, at {moment:.1f} s. {faults or 'ok'}", flush=True)
        return faults

    def faults_of_a_kill(self, victim: str, seed: int) -> list[str]:
        out = f"out-{seed}"
        self.begin(victim, out)
        time.sleep(moment := random.Random(seed).uniform(0, self.seconds))
        killed = time.monotonic()
        self.kill(victim)

        def has_ended() -> bool:
            return not self.command or self.command.poll() is not None

        poll(lambda: has_ended() and is_settled(), 0.5, MINUTE - (time.monotonic() - killed))
        took, output = time.monotonic() - killed, state_of_output(Path(out))
        found = {
            "a command hangs": not has_ended(),
            "a run stays Running": not is_settled(),
            "broken output": output == "BROKEN",
        }
        if self.command:
            self.command.kill()
            found["event dumps"] = len(Path("readiness.log").read_text().splitlines()) > 80
        shutil.rmtree(out, ignore_errors=True)
        found["the rerun fails"] = command(out).wait() != 0 or state_of_output(Path(out)) != "whole"
        found["leftovers"] = any(Path().glob(".*"))
        faults = [name for name, is_found in found.items() if is_found]
        print(
            f"{seed}: {victim} at {moment:.1f} s; settled in {took:.0f} s, output {output}. {faults or 'ok'}",
            flush=True,
        )
        return faults


def main(moments: str = "33", first_seed: str = "0") -> None:
    # A shell's background job ignores Ctrl-C, and the commands would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["DATAVET_HOME"] = str(Path(folder, "home"))
        os.chdir(folder)
        shutil.copyfile(SAMPLE, "table.csv")
        trial = Trial()
        try:
            found = [trial.faults(seed) for seed in range(int(first_seed), int(first_seed) + int(moments))]
        finally:
            trial.serve.terminate()
            trial.serve.wait()
            stop_server()
    faults = Counter(fault for after_one_kill in found for fault in after_one_kill)
    print(f"{found.count([])} of {len(found)} moments left no fault. {dict(faults)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
