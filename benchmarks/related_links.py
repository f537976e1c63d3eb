"""How many of the links and times among related tables are found, with no schema given.

    python benchmarks/related_links.py [FOLDER]

FOLDER has a cases.json, which lists each case's folder, base table, links and times. The made-up schemas of
made_schemas.py are always run.
"""

import json
import re
import sys
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

from made_schemas import SCHEMAS, made

import datavet

Ends = tuple[str, tuple[str, ...], str, tuple[str, ...]]


def ends(link: Mapping[str, Any]) -> Ends:
    return link["child"], tuple(link["child_columns"]), link["parent"], tuple(link["parent_columns"])


def optional(case: Mapping[str, Any]) -> Iterator[Ends]:
    """The links that also hold, and are no errors."""
    for text in case.get("optional_links", ()):
        if found := re.fullmatch(r"(\w+) \((.*)\) -> (\w+) \((.*)\)", text):
            yield found[1], tuple(found[2].split(", ")), found[3], tuple(found[4].split(", "))


def scored(
    name: str, schema: Any, links: set[Ends], times: Mapping[str, str], allowed: Collection[Ends] = ()
) -> Counter[str]:
    found = set(map(ends, schema["links"])) - set(allowed)
    right = [table for table, time in times.items() if schema["times"].get(table) == time]
    print(f"{name}: {len(found & links)} of {len(links)} links, {len(right)} of {len(times)} times")
    for what, wrong in (("missed", links - found), ("false", found - links)):
        for link in sorted(wrong):
            print(f"  {what}: {link}")
    for table in sorted({*times, *schema["times"]} - set(right)):
        print(f"  time of {table}: {schema['times'].get(table)}, and not {times.get(table)}")
    return Counter(
        true=len(links),
        found=len(found),
        right=len(found & links),
        times=len(times),
        right_times=len(right),
        false_times=len(schema["times"]) - len(right),
    )


def real_cases(root: Path) -> Iterator[Counter[str]]:
    for case in json.loads((root / "cases.json").read_text(encoding="utf-8")):
        folder = root / case["folder"]
        schema = datavet.vet(folder / f"{case['base']}.csv", related=folder).schema
        yield scored(case["folder"], schema, set(map(ends, case["links"])), case["times"], set(optional(case)))


def made_cases() -> Iterator[Counter[str]]:
    for name in SCHEMAS:
        case = made(name)
        base = max(case.tables, key=lambda table: case.tables[table].shape[1])
        yield scored(
            name, datavet.vet(case.tables[base], table=base, related=case.tables).schema, case.links, case.times
        )


def summarise(title: str, total: Counter[str]) -> None:
    print(
        f"{title}: recall {total['right']}/{total['true']} = {total['right'] / total['true']:.2f}, "
        f"precision {total['right']}/{total['found']} = {total['right'] / total['found']:.2f}, "
        f"times {total['right_times']}/{total['times']} with {total['false_times']} false\n"
    )


if __name__ == "__main__":
    if sys.argv[1:]:
        summarise("Real tables", sum(real_cases(Path(sys.argv[1])), Counter()))
    summarise("Made-up schemas", sum(made_cases(), Counter()))
