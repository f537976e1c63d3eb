"""How often the check of a model's prose errs, on model-written and model-labelled sentences.

Usage: python benchmarks/prose_checks.py [--show]

`prose/development.yaml` shaped the check. `prose/held_out.yaml` did not, so `--show` lists errors of the first only.
"""

import sys
from collections.abc import Callable
from pathlib import Path

import pandas as pd
import yaml

from datavet.agents.figures import Fact, facts_in, unverified
from datavet.readiness.agents.prose import subjects_among, with_shares
from datavet.research.confirmation import estimate_planned, holm_corrected_results
from datavet.research.hypotheses.planning import plan_stated
from datavet.research.hypotheses.spec import Hypothesis
from datavet.research.hypotheses.variables import Columns
from datavet.research.report.prose_checks import prose_faults
from datavet.research.sealing import SplitRule
from datavet.research.team_state import TeamState

SENTENCES = Path(__file__).with_name("prose")
SAMPLES = Path(__file__).parents[1] / "data" / "samples"
NAMES = {
    "Body Mass (g)": "body_mass",
    "Flipper Length (mm)": "flipper_length",
    "Culmen Depth (mm)": "bill_depth",
    "Culmen Length (mm)": "bill_length",
    "Sex": "sex",
    "Species": "species",
    "Clutch Completion": "full_clutch",
}
HYPOTHESES = [
    Hypothesis(outcome="body_mass", exposure="flipper_length", adjust_for=["species"]),
    Hypothesis(outcome="body_mass", exposure="sex", contrast=["MALE", "FEMALE"]),
    Hypothesis(outcome="full_clutch", event="Yes", exposure="bill_length"),
    Hypothesis(outcome="body_mass", exposure="bill_depth", adjust_for=["species"], direction="negative"),
]
TRAINING_ROWS = 969


def research_check() -> Callable[[str], list[str]]:
    table = pd.read_csv(SAMPLES / "penguins.csv").rename(columns=NAMES)
    tests = plan_stated(HYPOTHESES, Columns(table, None), SplitRule())
    results = holm_corrected_results(tests, [estimate_planned(table, test)[0] for test in tests], [])
    return lambda text: prose_faults(text, results, TeamState(), [str(len(table))])


def readiness_check() -> Callable[[str], list[str]]:
    """Return the check against `prose/briefing.txt`, which the evaluator was shown of the generated sample."""
    rows, columns = (
        len(table := pd.read_csv(SAMPLES / "generated_customers.csv", sep=None, engine="python")),
        table.columns,
    )
    subjects = subjects_among(columns, "churned")
    shown = facts_in((SENTENCES / "briefing.txt").read_text(encoding="utf-8"), subjects)
    facts = with_shares([*shown, Fact(rows), Fact(len(columns))], (rows, TRAINING_ROWS))
    return lambda text: [figure.text for figure in unverified(text, facts, subjects)]


def main() -> None:
    for job, check in {"research": research_check(), "readiness": readiness_check()}.items():
        for part in ("development", "held_out"):
            sentences = yaml.safe_load((SENTENCES / f"{part}.yaml").read_text(encoding="utf-8"))[job]
            alarms = [f"{sentence} {faults}" for sentence in sentences["right"] if (faults := check(sentence))]
            misses = [sentence for sentence in sentences["wrong"] if not check(sentence)]
            print(
                f"{job}, {part}: {len(alarms)} of {len(sentences['right'])} true sentences flagged, "
                f"{len(misses)} of {len(sentences['wrong'])} false ones passed"
            )
            if "--show" in sys.argv and part == "development":
                print(*(f"  flagged: {alarm}" for alarm in alarms), *(f"  passed: {miss}" for miss in misses), sep="\n")


if __name__ == "__main__":
    main()
