"""A run's claim on its output, so that a second run with the same one is refused before it does any work."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from datavet.errors import InputError
from datavet.records import Record
from datavet.settings import private_folder
from datavet.storage.files import json_text, read_json, write_json
from datavet.storage.run_owners import Owner, this_process
from datavet.storage.scratch import BESIDE_OUTPUT, SETTLING_SECONDS, remove_abandoned
from datavet.text.translation import option


class Claim(Record):
    owner: Owner
    journal: Path | None = None
    """That of a suspended run, which has no process. The claim holds while the journal exists."""

    @property
    def holds(self) -> bool:
        return self.journal.exists() if self.journal else not self.owner.is_gone


def claim_file(out: Path) -> Path:
    """Return a hidden file beside the output or, where that cannot be written, inside it."""
    out = out.resolve()
    is_closed = out.is_dir() and (out == out.parent or not os.access(out.parent, os.W_OK))
    return out / f"{BESIDE_OUTPUT}claim" if is_closed else out.with_name(f".{out.name[:200]}.claim")


def _claim_on(out: Path) -> Claim | None:
    """Return the claim that holds, after deleting one that does not."""
    path = claim_file(out)
    with suppress(FileNotFoundError):
        # Another data folder's run, which shares no lock with ours, may be writing it.
        if not path.stat().st_size and time.time() - path.stat().st_mtime < SETTLING_SECONDS:
            time.sleep(SETTLING_SECONDS)
        with suppress(ValueError):
            if (claim := Claim.model_validate(read_json(path))).holds:
                return claim
        path.unlink()
    return None


def _lock() -> FileLock:
    return FileLock(private_folder("locks") / "claims")


def remove_leftovers(out: Path) -> None:
    """Delete what killed runs left in and beside this output."""
    for folder in (out, out.parent):
        remove_abandoned(folder)
    if claim_file(out).exists():
        with _lock():
            _claim_on(out)


def _taken(out: Path, claim: Claim) -> InputError:
    return InputError(
        f"{out} is taken by the run {claim.owner.run_id}, which is still going or waits for a decision. "
        f"Name another {option('--out')}, or end that run. If it is gone for good, delete {claim_file(out)}."
    )


def claimed_around(out: Path) -> list[Path]:
    """Return the folders around this output that have a claim file."""
    return [parent for parent in out.resolve().parents if claim_file(parent).exists()]


def check_not_inside_a_claim(out: Path) -> None:
    """Raise `InputError` if the output lies in another run's, which could then not be published."""
    for folder in claimed_around(out):
        with _lock():
            if found := _claim_on(folder):
                raise _taken(folder, found)


@contextmanager
def claiming(out: Path, run_id: str) -> Iterator[None]:
    """Hold the claim on `out` until the block ends, or longer after `hold_while_waiting`.

    Raises `InputError` if another run has it.
    """
    path, ours = claim_file(out), Claim(owner=this_process(run_id))
    path.parent.mkdir(parents=True, exist_ok=True)
    with _lock():
        while True:
            if (found := _claim_on(out)) and found.owner.run_id != run_id:
                raise _taken(out, found)
            with suppress(FileExistsError), path.open("w" if found else "x", encoding="utf-8") as file:
                file.write(json_text(ours.model_dump(mode="json")))
                break
        _pointer(run_id).unlink(missing_ok=True)
    try:
        yield
    finally:
        with suppress(OSError, ValueError):
            if not read_json(path)["journal"]:
                path.unlink()


def hold_while_waiting(out: Path, run_id: str, journal: Path) -> None:
    write_json(_pointer(run_id), {"claim": str(claim_file(out))})
    write_json(claim_file(out), Claim(owner=this_process(run_id), journal=journal).model_dump(mode="json"))


def _pointer(run_id: str) -> Path:
    """Return the file that says where a suspended run's claim is."""
    return private_folder("waiting") / f"{run_id}.claim"


def release_claim(run_id: str) -> None:
    """Free the output of a run that ended before a process took it up again. Its journal may stay, for a retry."""
    with _lock(), suppress(OSError, ValueError):
        path = Path(read_json(_pointer(run_id))["claim"])
        _pointer(run_id).unlink()
        if (claim := Claim.model_validate(read_json(path))).journal and claim.owner.run_id == run_id:
            path.unlink()
