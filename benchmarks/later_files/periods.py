"""Sound periods, and the same periods with a planted fault."""

import json
import subprocess
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from faults import FAULTS, Sound
from tables import Table

import datavet
from datavet.recipes.contract.alarms import Report


@dataclass(frozen=True)
class Later:
    table: Table
    path: Path
    sound: Path
    fault: str = ""
    columns: frozenset[str] = frozenset()


def written(table: Table, data: Path, folder: Path, seed: int) -> Iterator[Later]:
    """Write the first table and the later files. Each kind of fault gets a random period and column."""
    first, cut = table.cut(data)
    periods, chance = dict(cut), np.random.default_rng([seed, len(first)])
    first.to_csv(folder / f"{table.name}.csv", index=False)
    paths = {name: folder / f"{table.name} {name[:10]}.csv" for name in periods}
    for name, rows in periods.items():
        rows.to_csv(paths[name], index=False)
        yield Later(table, paths[name], paths[name])
    for at, (fault, plant) in enumerate(FAULTS.items()):
        name = str(chance.choice(list(periods)))
        if planted := plant(Sound(table, first, periods[name], chance)):
            planted[0].to_csv(path := folder / f"{table.name} fault {at}.csv", index=False)
            yield Later(table, path, paths[name], fault, frozenset(planted[1]))


def is_caught(later: Later, report: Report) -> bool:
    raised = [alarm for alarm in report.alarms if alarm.level != "note"]
    return any(alarm.column in later.columns if later.columns else "repeated" in alarm.kind for alarm in raised)


def run(tables: Sequence[Table], data: Path, folder: Path, seed: int, with_time: bool, peers: str | None) -> None:
    files, reports = [], {}
    for table in tables:
        own = list(written(table, data, folder, seed))
        recipe = datavet.vet(folder / f"{table.name}.csv", table.target, time=table.time if with_time else None).recipe
        for later in own:
            report = reports[later.path] = recipe.check(later.path)
            if not is_caught(later, report) if later.fault else report.status != "ok":
                found = "; ".join(
                    str(alarm) for alarm in report.alarms if alarm.level != "note" or alarm.column in later.columns
                )
                print(f"  {later.sound.stem} {later.fault or 'sound'} {sorted(later.columns)}: {found or 'no alarm'}")
        statuses = Counter(reports[later.path].status for later in own if not later.fault)
        caught = [is_caught(later, reports[later.path]) for later in own if later.fault]
        print(f"{table.name}: {dict(statuses)}; {sum(caught)} of {len(caught)} faults caught", flush=True)
        files += own
    named = {
        str(path): [alarm.column or "(rows)" for alarm in report.alarms if alarm.level != "note"]
        for path, report in reports.items()
    }
    broken = sum(reports[later.path].status == "broken" for later in files if not later.fault)
    print(f"\nSound periods that datavet calls broken: {broken}")
    print("\n| Tool | Sound periods with no alarm | Faults caught | Caught, and silent on that column when sound |")
    print("| --- | --- | --- | --- |")
    _print_row("datavet", files, named, lambda later: is_caught(later, reports[later.path]))
    for tool, found in _by_peers(peers, tables, files, folder).items() if peers else ():
        _print_row(tool, files, found, lambda later, found=found: not later.columns.isdisjoint(found[str(later.path)]))


def _print_row(tool: str, files: Sequence[Later], named: dict[str, list[str]], catches: Callable[..., bool]) -> None:
    sound, faulty = [later for later in files if not later.fault], [later for later in files if later.fault]
    caught = list(filter(catches, faulty))
    told_apart = [later for later in caught if later.columns.isdisjoint(named[str(later.sound)])]
    quiet = sum(not named[str(later.path)] for later in sound)
    print(f"| {tool} | {quiet} of {len(sound)} | {len(caught)} of {len(faulty)} | {len(told_apart)} |")


def _by_peers(python: str, tables: Sequence[Table], files: Sequence[Later], folder: Path) -> dict[str, dict]:
    """The peers get no dates and no identifiers, since every later file has new ones, which they would flag."""
    jobs = [
        {
            "first": str(folder / f"{table.name}.csv"),
            "columns": list(dict.fromkeys([*table.numbers, *table.labels, table.target])),
            "later": [str(later.path) for later in files if later.table is table],
        }
        for table in tables
    ]
    (folder / "jobs.json").write_text(json.dumps(jobs), encoding="utf-8")
    command = [python, Path(__file__).with_name("peers.py"), folder / "jobs.json"]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
