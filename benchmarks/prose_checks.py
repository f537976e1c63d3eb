"""How often the check of a model's prose errs, on model-written and model-labelled sentences.

Usage: python benchmarks/prose_checks.py [development|held_out] [--show]

`prose/development.yaml` shaped the check. `prose/held_out.yaml` did not, so `--show` lists errors of the first only.
Every figure in them is typed. A figure that prose cites is filled in by code, and needs no check.
"""

import sys
from collections import Counter

import yaml
from prose.cases import CASES, HERE

PARTS = ("development", "held_out")
KINDS = ("right", "wrong")
LINE = "{flagged} of {right} true sentences flagged, {passed} of {wrong} false ones passed"


def main() -> None:
    for part in [part for part in PARTS if part in sys.argv] or PARTS:
        totals = Counter[str]()
        for case, sentences in yaml.safe_load((HERE / f"{part}.yaml").read_text(encoding="utf-8")).items():
            check = CASES[case]()
            alarms = [f"{sentence} {faults}" for sentence in sentences["right"] if (faults := check(sentence))]
            misses = [sentence for sentence in sentences["wrong"] if not check(sentence)]
            counts = Counter(flagged=len(alarms), passed=len(misses), **{kind: len(sentences[kind]) for kind in KINDS})
            totals.update(counts)
            print(f"{part}, {case}: {LINE.format_map(counts)}")
            if "--show" in sys.argv and part == "development":
                print(*(f"  flagged: {alarm}" for alarm in alarms), *(f"  passed: {miss}" for miss in misses), sep="\n")
        print(f"{part}: {LINE.format_map(totals)}")


if __name__ == "__main__":
    main()
