"""Score the rules' findings against labelled tables, and count false alarms on clean ones.

    uv run --group benchmarks python benchmarks/findings.py FOLDER [--verbose]

FOLDER holds the tables and a `cases.json`: a list of `file`, `target`, `task` and `known`, which is a list
of `kind` and `column`. A label is found if a finding has its kind and its column.
"""

import argparse
import json
import tempfile
from pathlib import Path

from runs import Run
from sklearn import datasets

HARD = {"disguised_missing", "numeric_as_text", "target_leakage", "inconsistent_categories"}
PROVABLE = {"disguised_missing", "numeric_as_text"}


def score_labelled(folder: Path, verbose: bool) -> None:
    labels, found, fixed, unlabelled = set(), set(), set(), set()
    for case in json.loads((folder / "cases.json").read_text(encoding="utf-8")):
        run = Run(folder / case["file"], case["target"], case.get("task"))
        ours = {(case["file"], finding["kind"], finding["column"]): finding for finding in run.findings}
        known = {(case["file"], each["kind"], each["column"] and each["column"].strip()) for each in case["known"]}
        labels |= known
        found |= known & ours.keys()
        fixed |= {key for key in known if run.states(*key[1:]) == {"fixed"}}
        unlabelled |= {key for key in ours.keys() - known if key[1] in HARD}
        print(f"{case['file']}: {len(known & ours.keys())} of {len(known)} labels, {len(run.findings)} findings")
        for key in sorted(known - fixed, key=str):
            if key not in ours or key[1] in PROVABLE:
                print(f"    {'offered' if key in ours else 'missed'}: {key[1]} in {key[2]}")
        for key in sorted(ours.keys() - known, key=str):
            if verbose or key[1] in HARD:
                print(f"    no label: {key[1]} in {key[2]} ({ours[key]['state']}): {ours[key]['evidence']}")
    provable = {label for label in labels if label[1] in PROVABLE}
    print(f"\nLabels found: {len(found)} of {len(labels)} ({len(found) / len(labels):.1%})")
    share = len(fixed & provable) / max(len(provable), 1)
    print(f"Missing codes and numbers as text fixed unasked: {len(fixed & provable)} of {len(provable)} ({share:.1%})")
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
            findings = Run(path, "target").findings
            described = ", ".join(f"{finding['key']} ({finding['severity']})" for finding in findings)
            print(f"Clean table {name}: {len(findings)} findings. {described}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--verbose", action="store_true", help="also list findings of other kinds with no label")
    arguments = parser.parse_args()
    score_labelled(arguments.folder, arguments.verbose)
    count_false_alarms()
