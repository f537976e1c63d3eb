"""Score the detectors' findings against labelled tables, and count false alarms on clean ones.

    uv run --group benchmarks python benchmarks/findings.py FOLDER [--verbose]

FOLDER holds the tables and a `cases.json`: a list of `file`, `target`, `task` and `known`, which is a list
of `kind` and `column`. A label is found if a finding has its kind and its column.
"""

import argparse
import json
import tempfile
from pathlib import Path

from sklearn import datasets

from datavet.readiness.findings import Finding
from datavet.readiness.rules.engine import detect
from datavet.readiness.split import split_table
from datavet.readiness.target import Request, repair_target
from datavet.tables.options import ReadOptions
from datavet.tables.stored import read_text_table, source_file, type_table

HARD = {"disguised_missing", "numeric_as_text", "target_leakage", "inconsistent_categories"}


def findings_of(path: Path, target: str, task: str | None = None) -> list[Finding]:
    table = type_table(read_text_table(source_file(path), ReadOptions()), ReadOptions())
    return detect(table, split_table(table, repair_target(table, Request(target=target, task=task))))


def score_labelled(folder: Path, verbose: bool) -> None:
    labels, found, unlabelled = set(), set(), set()
    for case in json.loads((folder / "cases.json").read_text(encoding="utf-8")):
        findings = findings_of(folder / case["file"], case["target"], case.get("task"))
        ours = {(case["file"], each.kind, each.column): each for each in findings}
        known = {(case["file"], each["kind"], each["column"]) for each in case["known"]}
        labels |= known
        found |= known & ours.keys()
        unlabelled |= {key for key in ours.keys() - known if key[1] in HARD}
        print(f"{case['file']}: {len(known & ours.keys())} of {len(known)} labels, {len(findings)} findings")
        for _, kind, column in sorted(known - ours.keys(), key=str):
            print(f"    missed: {kind} in {column}")
        for key in sorted(ours.keys() - known, key=str):
            if verbose or key[1] in HARD:
                print(f"    no label: {key[1]} in {key[2]}: {ours[key].evidence} {list(ours[key].examples)}")
    hard = {label for label in labels if label[1] in HARD}
    print(f"\nAll labels: {len(found)} of {len(labels)} ({len(found) / len(labels):.1%})")
    print(f"Hard labels: {len(found & hard)} of {len(hard)} ({len(found & hard) / max(len(hard), 1):.1%})")
    print(f"Findings of the hard kinds with no label: {len(unlabelled)}\n")


def clean_tables() -> dict:
    tables = {
        name: getattr(datasets, f"load_{name}")(as_frame=True).frame
        for name in ("iris", "wine", "breast_cancer", "diabetes")
    }
    template = tables["iris"].iloc[:0, :0]
    for name, (features, target) in {
        "generated_classes": datasets.make_classification(3000, 20, n_informative=6, random_state=0),
        "generated_numbers": datasets.make_regression(3000, 20, noise=10, random_state=0),
    }.items():
        tables[name] = template.assign(**{f"x{at}": each for at, each in enumerate(features.T)}, target=target)
    return tables


def count_false_alarms() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for name, table in clean_tables().items():
            table.to_csv(path := Path(scratch, f"{name}.csv"), index=False)
            findings = findings_of(path, "target")
            described = ", ".join(f"{each.kind} in {each.column} ({each.severity})" for each in findings)
            print(f"Clean table {name}: {len(findings)} findings. {described}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--verbose", action="store_true", help="also list findings of other kinds with no label")
    arguments = parser.parse_args()
    score_labelled(arguments.folder, arguments.verbose)
    count_false_alarms()
