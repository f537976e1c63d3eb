"""Kill a run, `datavet serve` or the server at seeded moments, and see what is left.

    uv run python benchmarks/kills.py [MOMENTS [FIRST_SEED]]

It uses a data folder and a server of its own. A run is killed as a command or as a deployment, and the server under
either. Within a minute of each kill no command may hang, no run may stay Running, and the output must be whole or
absent. A rerun must then finish.
"""

import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

import httpx
import psutil

from datavet.storage.local_server import recorded_server, stored_password
from datavet.storage.run_owners import owners
from datavet.system.polling import poll
from datavet_cli.server.local import stop_server

DATAVET = str(Path(sys.executable).with_name("datavet"))
SAMPLE = Path(__file__).parents[1] / "data/samples/generated_customers.csv"
VICTIMS = ("a command", "the server under a command", "a deployed run", "serve", "the server under a deployed run")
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
        return subprocess.Popen([DATAVET, *arguments], stdout=log, stderr=log, stdin=subprocess.DEVNULL)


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

    def faults(self, seed: int) -> list[str]:
        victim, out = VICTIMS[seed % len(VICTIMS)], f"out-{seed}"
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


def main(moments: str = "30", first_seed: str = "0") -> None:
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
    print(f"{found.count([])} of {len(found)} kills left no fault. {dict(faults)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
